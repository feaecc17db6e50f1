//! Applies the level edits that menus request: header values, grid resizing and wiring.

use bevy::prelude::*;
use serde_json::{Value, json};

use super::{editor::LevelEditor, wiring::WireConnection};
use crate::{
    engine::{GameSystems, Run},
    formats::{LevelText, StandardSymbol, classify_standard_symbol},
    modes::builder::{
        camera::cursor::BlockCursor,
        document::edited_level::EditedLevel,
        tools::{edit_messages::EditError, hotbar::Hotbar},
    },
    ui::MenuRequest,
    world::Level,
};

pub(super) fn plugin(app: &mut App) {
    app.add_message::<LevelEditRequest>().add_systems(
        PreUpdate,
        apply_level_edit_requests
            .after(GameSystems::Menus)
            .run_if(resource_exists::<EditedLevel>.and_then(on_message::<LevelEditRequest>)),
    );
}

/// A level edit from a menu. Level editing is not recorded in replays, so these are applied
/// immediately instead of on the next tick.
#[derive(Message, Clone)]
pub(super) enum LevelEditRequest {
    /// Writes each entry of a JSON object to a header section. A null value removes its key.
    SetHeaderValues(HeaderSection, Value),
    /// Adds a legend entry that inherits from this symbol, and selects it in the hotbar.
    DuplicateSymbol(char),
    /// Moves one edge of the grid outward by `cell_count`, or inward if that is negative.
    ResizeGrid { edge_normal: IVec2, cell_count: i32 },
    /// Adds the legend entries and cells of a signal connection.
    ConnectWire(WireConnection),
}

/// A TOML table in a level's header.
#[derive(Clone, Copy)]
pub(super) enum HeaderSection {
    Root,
    Fog,
    /// The legend entry of this symbol.
    Legend(char),
}

fn apply_level_edit_requests(
    mut requests: MessageReader<LevelEditRequest>,
    mut run: ResMut<Run>,
    mut editor: LevelEditor,
    mut cursors: Query<&mut BlockCursor>,
    mut menus: MessageWriter<MenuRequest>,
) {
    for request in requests.read() {
        // This call also causes the run to be saved again, although no tick has elapsed.
        run.disable_recording();
        let edited_level = &*editor.edited_level;
        match *request {
            LevelEditRequest::SetHeaderValues(section, ref values) => {
                editor.apply_text_edit(set_section_values(&edited_level.text, section, values));
            }
            LevelEditRequest::ResizeGrid { edge_normal, cell_count } => {
                if editor.apply_text_edit(resize_grid(edited_level, edge_normal, cell_count)) {
                    let offset = compute_resize_offset(edge_normal, cell_count).extend(0).xzy();
                    cursors.iter_mut().for_each(|mut cursor| cursor.position += offset);
                }
            }
            LevelEditRequest::ConnectWire(ref connection) => {
                editor.apply_text_edit(connection.apply_to_level(edited_level));
            }
            LevelEditRequest::DuplicateSymbol(base_symbol) => {
                let new_symbol = iter_unused_symbols(&edited_level.level).next();
                let text = new_symbol.ok_or(EditError::NoUnusedSymbol).and_then(|symbol| {
                    define_symbol(&edited_level.text, symbol, &json!({ "like": base_symbol }))
                });
                if editor.apply_text_edit(text)
                    && let Some(new_symbol) = new_symbol
                {
                    let block = editor.edited_level.get_block_for_symbol(new_symbol);
                    editor.commands.queue(move |world: &mut World| {
                        world.resource_mut::<Hotbar>().assign_slot(block, None)
                    });
                }
            }
        }
        menus.write(MenuRequest::Refresh);
    }
}

fn set_section_values(
    text: &LevelText,
    section: HeaderSection,
    values: &Value,
) -> Result<LevelText, EditError> {
    match section {
        HeaderSection::Root => set_table_values(text, &[], values),
        HeaderSection::Fog => set_table_values(text, &["fog"], values),
        HeaderSection::Legend(symbol) => extend_symbol(text, symbol, values),
    }
}

/// Returns `text` with the entries of the JSON object `values` in the legend entry of `symbol`.
pub(super) fn define_symbol(
    text: &LevelText,
    symbol: char,
    values: &Value,
) -> Result<LevelText, EditError> {
    set_table_values(text, &["legend", &symbol.to_string()], values)
}

/// Returns `text` with `values` added to the existing definition of `symbol`. A redefinable
/// standard symbol with no legend entry first gets a `like` key, to keep its standard properties.
fn extend_symbol(text: &LevelText, symbol: char, values: &Value) -> Result<LevelText, EditError> {
    if text.has_legend_entry(symbol)
        || classify_standard_symbol(symbol) == Some(StandardSymbol::Fixed)
    {
        return define_symbol(text, symbol, values);
    }
    define_symbol(&define_symbol(text, symbol, &json!({ "like": symbol }))?, symbol, values)
}

/// Returns `text` with the entries of the JSON object `values` in the header table `table_path`.
fn set_table_values(
    text: &LevelText,
    table_path: &[&str],
    values: &Value,
) -> Result<LevelText, EditError> {
    let mut entries = values.as_object().into_iter().flatten();
    Ok(entries.try_fold(text.clone(), |text, (key, value)| {
        text.with_header_value(&[table_path, &[key]].concat(), value)
    })?)
}

/// Iterates over the symbols that `level` does not define, the most legible first.
pub(super) fn iter_unused_symbols(level: &Level) -> impl Iterator<Item = char> {
    let candidates = ('1'..='9')
        .chain('A'..='Z')
        .chain('a'..='z')
        .chain("0=%&*:;?!^_/<(){}]".chars())
        .chain('À'..='ö');
    candidates.filter(|&symbol| level.find_legend_tile(symbol).symbol != symbol)
}

/// Returns the change in cell coordinates when the edge with `edge_normal` moves outward by
/// `cell_count`. It is zero for the right and bottom edges.
fn compute_resize_offset(edge_normal: IVec2, cell_count: i32) -> IVec2 {
    (-edge_normal).max(IVec2::ZERO) * cell_count
}

/// Returns the level's text with the edge with `edge_normal` moved outward by `cell_count`. New
/// cells are walls, as out-of-bounds cells are. Fails if the start cell would be removed.
fn resize_grid(
    edited_level: &EditedLevel,
    edge_normal: IVec2,
    cell_count: i32,
) -> Result<LevelText, EditError> {
    let level = &edited_level.level;
    let new_size = (level.size() + edge_normal.abs() * cell_count).max(IVec2::ONE);
    let offset = compute_resize_offset(edge_normal, cell_count);
    let new_start = level.start + offset;
    if level.tile(level.start).is_start
        && (new_start.min_element() < 0 || new_start.cmpge(new_size).any())
    {
        return Err(EditError::StartCellProtected);
    }
    Ok(edited_level.text.with_grid(level, new_size, |cell| level.tile(cell - offset).symbol))
}
