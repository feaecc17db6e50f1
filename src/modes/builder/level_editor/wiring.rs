//! Connects a switch, a pressure plate or a thing to the cells that its signal changes.
//!
//! Triggers belong to legend entries and apply to every cell with that symbol, so a connection
//! allocates new symbols for its sender and its receivers.

use std::collections::{BTreeMap, btree_map::Entry};

use bevy::prelude::*;
use serde_json::{Value, json};

use super::{
    edit_requests::{LevelEditRequest, define_symbol, iter_unused_symbols},
    menu_rows::build_choice_row,
};
use crate::{
    formats::LevelText,
    modes::builder::{
        document::edited_level::{EditedLevel, describe_tile},
        tools::edit_messages::EditError,
    },
    ui::MenuRow,
    world::{Level, Region, Tile},
};

/// The height that [`SignalEffect::RaiseFloor`] adds to a cell's floor and ceiling.
const LIFT_HEIGHT_CELLS: f32 = 1.0;

/// A connection in which a signal from `source_cell` applies `effect` to `target_region`.
#[derive(Clone)]
pub(super) struct WireConnection {
    source_cell: IVec2,
    target_region: Region,
    effect: SignalEffect,
}

/// The change to a cell when it receives the signal.
#[derive(Clone, Copy)]
enum SignalEffect {
    SetSymbol(char),
    RaiseFloor,
}

/// Returns the menu that selects the effect of a wire from `source_cell` to `target_region`. One
/// option changes the target cells to `selected_symbol`.
pub(super) fn build_effect_menu(
    level: &Level,
    source_cell: IVec2,
    target_region: Region,
    selected_symbol: char,
) -> MenuRow {
    let selected_label = describe_tile(level.find_legend_tile(selected_symbol));
    let effects = [
        ("Opens: becomes floor".to_owned(), SignalEffect::SetSymbol('.')),
        (
            format!("Becomes the selected character: {selected_symbol} {selected_label}"),
            SignalEffect::SetSymbol(selected_symbol),
        ),
        ("Closes: becomes wall".to_owned(), SignalEffect::SetSymbol('#')),
        ("Rises: a lift or a bridge".to_owned(), SignalEffect::RaiseFloor),
    ];
    let rows = effects.map(|(label, effect)| {
        let connection = WireConnection { source_cell, target_region, effect };
        build_choice_row(label, LevelEditRequest::ConnectWire(connection))
    });
    MenuRow::new("Signal effect").with_submenu(move || rows.to_vec())
}

/// Allocates unused symbols and adds their legend entries to a level's text.
struct LegendBuilder<'a> {
    text: LevelText,
    unused_symbols: Box<dyn Iterator<Item = char> + 'a>,
}

impl LegendBuilder<'_> {
    /// Adds a legend entry that inherits from `base_tile` and overrides `values`. Returns its newly
    /// allocated symbol.
    fn add_legend_entry(&mut self, base_tile: &Tile, values: Value) -> Result<char, EditError> {
        let symbol = self.unused_symbols.next().ok_or(EditError::NoUnusedSymbol)?;
        let text = define_symbol(&self.text, symbol, &json!({ "like": base_tile.symbol }))?;
        self.text = define_symbol(&text, symbol, &values)?;
        Ok(symbol)
    }

    /// Adds a variant of `tile` that emits `signal`, and returns its symbol. A wall becomes a
    /// lever, and a floor without a thing becomes a pressure plate.
    fn add_sender(&mut self, tile: &Tile, signal: &str) -> Result<char, EditError> {
        let values = if tile.solid {
            let activated_symbol = self.add_legend_entry(tile, json!({ "panel": "switch_on" }))?;
            let transitions = merge_transitions(tile, signal, activated_symbol);
            json!({ "sends": signal, "panel": "switch_off", "on": transitions })
        } else {
            json!({ "sends": signal, "floor_texture": tile.thing.is_none().then_some("plate") })
        };
        self.add_legend_entry(tile, values)
    }

    /// Adds a variant of `tile` that applies `effect` on `signal`, and returns its symbol.
    fn add_receiver(
        &mut self,
        tile: &Tile,
        signal: &str,
        effect: SignalEffect,
    ) -> Result<char, EditError> {
        let new_symbol = match effect {
            SignalEffect::SetSymbol(symbol) => symbol,
            SignalEffect::RaiseFloor if tile.solid => return Err(EditError::CannotRaiseWall),
            SignalEffect::RaiseFloor => {
                let floor = tile.floor + LIFT_HEIGHT_CELLS;
                let ceiling = tile.ceiling.is_finite().then_some(tile.ceiling + LIFT_HEIGHT_CELLS);
                self.add_legend_entry(tile, json!({ "floor": floor, "ceiling": ceiling }))?
            }
        };
        self.add_legend_entry(tile, json!({ "on": merge_transitions(tile, signal, new_symbol) }))
    }
}

/// Returns the signal transitions of `tile`, with `signal` mapped to `new_symbol`.
fn merge_transitions<'a>(
    tile: &Tile,
    signal: &'a str,
    new_symbol: char,
) -> BTreeMap<&'a str, char> {
    tile.triggers
        .signal_transitions
        .iter()
        .map(|&(name, symbol)| (name.0, symbol))
        .chain([(signal, new_symbol)])
        .collect()
}

impl WireConnection {
    /// Returns the text of `edited_level` with this connection added to its legend and grid.
    pub fn apply_to_level(&self, edited_level: &EditedLevel) -> Result<LevelText, EditError> {
        let Self { source_cell, target_region, effect } = *self;
        let level = &*edited_level.level;
        let mut legend = LegendBuilder {
            text: edited_level.text.clone(),
            unused_symbols: Box::new(iter_unused_symbols(level)),
        };
        let sender = level.tile(source_cell);
        let signal = sender
            .triggers
            .output_signal
            .map_or_else(|| find_unused_signal_name(level), |name| name.to_string());
        let is_self_loop = target_region.volume() == 1 && target_region.min.xz() == source_cell;
        let sender_symbol = match sender.triggers.output_signal {
            _ if is_self_loop => {
                let symbol = legend.add_receiver(sender, &signal, effect)?;
                legend.text = define_symbol(&legend.text, symbol, &json!({ "sends": signal }))?;
                symbol
            }
            Some(_) => sender.symbol,
            None => legend.add_sender(sender, &signal)?,
        };
        let mut receiver_by_old_symbol = BTreeMap::new();
        let target_cells = edited_level.iter_cells_in_region(target_region);
        for cell in target_cells.filter(|&cell| cell != source_cell) {
            let tile = level.tile(cell);
            if let Entry::Vacant(entry) = receiver_by_old_symbol.entry(tile.symbol) {
                entry.insert(legend.add_receiver(tile, &signal, effect)?);
            }
        }
        let get_symbol = |cell: IVec2| match level.tile(cell).symbol {
            _ if cell == source_cell => sender_symbol,
            old_symbol
                if target_region.contains_position(cell.extend(target_region.min.y).xzy()) =>
            {
                receiver_by_old_symbol[&old_symbol]
            }
            old_symbol => old_symbol,
        };
        Ok(edited_level.text.with_cells(level, get_symbol).with_header(legend.text.header()))
    }
}

/// Returns the first name of the form `wire_N` that no tile of `level` emits or receives.
fn find_unused_signal_name(level: &Level) -> String {
    let list_signals = |tile: &Tile| {
        let input_signals = tile.triggers.signal_transitions.iter().map(|&(signal, _)| signal);
        Vec::from_iter(input_signals.chain(tile.triggers.output_signal))
    };
    let is_used =
        |name: &str| level.legend().iter().flat_map(list_signals).any(|signal| signal.0 == name);
    (1_u32..).map(|number| format!("wire_{number}")).find(|name| !is_used(name)).unwrap_or_default()
}
