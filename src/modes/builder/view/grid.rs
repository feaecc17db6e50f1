//! Draws a level as a top-down grid of its symbols, with the result of the level check.

use bevy::{platform::collections::HashMap, prelude::*};

use super::hotbar::{FOOTER_HEIGHT, draw_slot_numbers_and_separators};
use crate::{
    canvas::{Picture, Rgb, Screen, ScreenCell},
    engine::GameSystems,
    formats::Gallery,
    modes::builder::{
        MODE,
        camera::target::Target,
        document::edited_level::{EditedLevel, describe_tile},
        level_editor::{grid_cursor::is_grid_view_active, validation::LevelCheckResult},
    },
    ui::theme::{BLUE, GOLD, GREEN, MUTED_TEXT, PANEL_BACKGROUND, RED, TEXT},
    world::{DoorType, Level, Tile},
};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<GridViewport>()
        .add_systems(
            Update,
            clear_picture
                .run_if(is_grid_view_active)
                .in_set(MODE.set(GameSystems::DrawWorld))
                .before(super::draw_blocks),
        )
        .add_systems(
            Update,
            (
                (draw_grid, draw_cell_description).chain().run_if(is_grid_view_active),
                draw_check_summary.run_if(resource_exists::<EditedLevel>),
            )
                .chain()
                .in_set(MODE.set(GameSystems::DrawHud))
                .before(draw_slot_numbers_and_separators),
        );
}

/// The size of a level cell in screen characters. Two columns make it approximately square.
const CELL_SIZE: IVec2 = IVec2::new(2, 1);
/// The screen position of the viewport's top-left corner, below the check summary.
const VIEWPORT_OFFSET: IVec2 = IVec2::Y;

/// The scroll position of the grid view.
#[derive(Resource, Default)]
pub(super) struct GridViewport {
    /// The level cell at the viewport's top-left corner.
    origin: IVec2,
}

impl GridViewport {
    /// Returns the viewport's size in level cells for `screen_size`.
    fn compute_size(screen_size: IVec2) -> IVec2 {
        ((screen_size - VIEWPORT_OFFSET - IVec2::Y * (FOOTER_HEIGHT + 1)) / CELL_SIZE)
            .max(IVec2::ONE)
    }

    /// Returns the level cell at `screen_position`, or `None` if that is outside the viewport.
    pub fn find_cell_at(&self, screen_position: IVec2, screen_size: IVec2) -> Option<IVec2> {
        let offset = (screen_position - VIEWPORT_OFFSET).div_euclid(CELL_SIZE);
        let is_visible = offset.as_uvec2().cmplt(Self::compute_size(screen_size).as_uvec2()).all();
        is_visible.then_some(self.origin + offset)
    }

    /// Updates the origin on each axis: centres the level if `level_size` fits in `viewport_size`,
    /// and otherwise re-centres on `cursor_cell` when it leaves the viewport.
    fn scroll_to_cursor(&mut self, cursor_cell: IVec2, level_size: IVec2, viewport_size: IVec2) {
        let is_visible = (cursor_cell - self.origin).as_uvec2().cmplt(viewport_size.as_uvec2());
        let max_origin = level_size - viewport_size;
        let scrolled_origin =
            IVec2::select(is_visible, self.origin, cursor_cell - viewport_size / 2)
                .min(max_origin)
                .max(IVec2::ZERO);
        self.origin =
            IVec2::select(level_size.cmple(viewport_size), max_origin / 2, scrolled_origin);
    }
}

fn clear_picture(mut picture: ResMut<Picture>) {
    picture.fill_rows(|_| PANEL_BACKGROUND);
}

fn draw_grid(
    edited_level: Res<EditedLevel>,
    target: Res<Target>,
    check_result: Option<Res<LevelCheckResult>>,
    gallery: Res<Gallery>,
    mut viewport: ResMut<GridViewport>,
    mut screen: ResMut<Screen>,
) {
    let level = &*edited_level.level;
    let cursor_cell = target.spot.xz();
    let viewport_size = GridViewport::compute_size(screen.size());
    viewport.scroll_to_cursor(cursor_cell, level.size(), viewport_size);
    let background_size = screen.size() - IVec2::Y * FOOTER_HEIGHT;
    screen.fill_rect(IVec2::ZERO, background_size, PANEL_BACKGROUND);
    let mut style_by_symbol = HashMap::new();
    let offsets =
        (0..viewport_size.y).flat_map(|y| (0..viewport_size.x).map(move |x| IVec2::new(x, y)));
    for offset in offsets {
        let cell = viewport.origin + offset;
        let Some(tile) = level.compute_cell_index(cell).map(|_| level.tile(cell)) else { continue };
        let mut style = *style_by_symbol
            .entry(tile.symbol)
            .or_insert_with(|| compute_tile_style(tile, &gallery));
        let is_in_box = target
            .box_region()
            .is_some_and(|region| region.contains_position(cell.extend(region.min.y).xzy()));
        if is_in_box {
            style.foreground = PANEL_BACKGROUND;
            style.background = style.background.mix(GOLD, 0.7);
        } else if edited_level.wire_source == Some(cell)
            || has_signal_connection(level.tile(cursor_cell), tile)
        {
            style.foreground = PANEL_BACKGROUND;
            style.background = BLUE;
        }
        let second_glyph = match tile.symbol {
            _ if tile.is_switch() => '!',
            '#' => '#',
            _ => ' ',
        };
        screen.print(
            VIEWPORT_OFFSET + offset * CELL_SIZE,
            &format!("{}{second_glyph}", style.glyph),
            style.foreground,
            style.background,
        );
    }

    // A marker uses the second column of its cell, so that the cell's symbol stays visible.
    let mut draw_marker = |cell: IVec2, glyph, foreground, highlight: Option<Rgb>| {
        let offset = cell - viewport.origin;
        let symbol = level.tile(cell).symbol;
        let position = VIEWPORT_OFFSET + offset * CELL_SIZE;
        let is_visible = offset.as_uvec2().cmplt(viewport_size.as_uvec2()).all();
        let Some(existing) = screen.get(position).filter(|_| is_visible) else { return };
        if let Some(background) = highlight {
            screen.put(position, ScreenCell { glyph: symbol, foreground, background });
        }
        let background = highlight.unwrap_or(existing.background);
        screen.put(position + IVec2::X, ScreenCell { glyph, foreground, background });
    };
    if let Some(result) = check_result {
        result.shortest_route.iter().for_each(|&cell| draw_marker(cell, '•', GREEN, None));
        result.problem_cell.inspect(|&cell| draw_marker(cell, '!', TEXT, Some(Rgb(0xc0_1818))));
    }
    draw_marker(cursor_cell, '<', PANEL_BACKGROUND, Some(TEXT));
}

/// Returns whether either tile emits a signal for which the other has a transition.
fn has_signal_connection(first: &Tile, second: &Tile) -> bool {
    let is_connected = |sender: &Tile, receiver: &Tile| {
        let signal = sender.triggers.output_signal;
        signal.and_then(|signal| receiver.triggers.find_transition(signal)).is_some()
    };
    is_connected(first, second) || is_connected(second, first)
}

/// Returns the glyph and colours of `tile`, derived from the mean colours of its textures. Walls
/// are light and floors are dark, and a floor's brightness increases with its height.
fn compute_tile_style(tile: &Tile, gallery: &Gallery) -> ScreenCell {
    let compute_mean = |name: &str| gallery.resolve_texture(name).frame(0).compute_mean_colour();
    let brighten_colour = |colour: Rgb| {
        Rgb::from_vec(colour.to_vec() / (colour.to_vec().max_element() + 0.01))
            .mix(Rgb::WHITE, 0.25)
    };
    let background = match tile.solid || tile.door == Some(DoorType::Secret) {
        true => compute_mean(&tile.side_texture).mix(MUTED_TEXT, 0.35),
        false => PANEL_BACKGROUND
            .mix(compute_mean(&tile.floor_texture), (0.35 + tile.floor * 0.2).clamp(0.1, 0.9)),
    };
    let foreground = match tile {
        Tile { symbol: '#' | '.', .. } => background.mix(TEXT, 0.2),
        Tile { is_start: true, .. } | Tile { is_exit: true, .. } => GREEN,
        Tile { thing: Some(kind), .. } => brighten_colour(compute_mean(&kind.sprite)),
        Tile { door: Some(_), .. } => brighten_colour(compute_mean(&tile.side_texture)),
        Tile { light: Some(light), .. } => brighten_colour(light.colour),
        _ => TEXT,
    };
    ScreenCell { glyph: tile.symbol, foreground, background }
}

fn draw_cell_description(
    edited_level: Res<EditedLevel>,
    target: Res<Target>,
    mut screen: ResMut<Screen>,
) {
    let level: &Level = &edited_level.level;
    let y = screen.size().y - FOOTER_HEIGHT - 1;
    let tile = level.tile(target.spot.xz());
    let output_text = tile.triggers.output_signal.map(|signal| format!("; sends signal {signal}"));
    let transition_texts = tile.triggers.signal_transitions.iter().map(|&(signal, symbol)| {
        let label = describe_tile(level.find_legend_tile(symbol));
        format!("; on signal {signal} becomes {symbol} {label}")
    });
    let signal_text = String::from_iter(output_text.into_iter().chain(transition_texts));
    screen.print_centred_text(
        y,
        &format!("{} {}{signal_text}", tile.symbol, describe_tile(tile)),
        MUTED_TEXT,
        PANEL_BACKGROUND,
    );
}

fn draw_check_summary(check_result: Option<Res<LevelCheckResult>>, mut screen: ResMut<Screen>) {
    let (summary, foreground) = match &check_result {
        Some(result) => (&*result.summary, if result.has_problem { RED } else { GREEN }),
        None => ("checking", MUTED_TEXT),
    };
    // Abbreviate the solver's message, so that its details fit on one line.
    let summary = summary
        .strip_prefix("the exit cannot be reached")
        .map_or(summary.to_owned(), |details| format!("unsolvable{details}"));
    screen.print_centred_text(0, &format!(" {summary} "), foreground, PANEL_BACKGROUND);
}
