//! The difference between a level and its file, which is all that a saved run stores of the level.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Level, LevelAtmosphere, Mechanism, SetCellError, mechanism::MechanismState};

/// A serialisable snapshot of the parts of a [`Level`] that can change during play.
#[derive(Serialize, Deserialize)]
pub struct LevelChanges {
    name: String,
    start: IVec2,
    heading: f32,
    exits: Vec<IVec2>,
    #[serde(rename = "par")]
    par_seconds: Option<u32>,
    atmosphere: LevelAtmosphere,
    /// Each modified cell, with its legend symbol.
    cells: Vec<(IVec2, char)>,
    #[serde(rename = "openings")]
    door_open_fractions: Vec<(IVec2, f32)>,
    /// The state of each mechanism, keyed by the mechanism's initial symbol.
    #[serde(default)]
    mechanisms: Vec<(char, MechanismState)>,
}

impl Level {
    /// Returns the changes that transform a freshly loaded copy of this level into its current
    /// state.
    pub fn collect_changes(&self) -> LevelChanges {
        let cells = self.modified_cells.iter().map(|&index| self.cell_from_index(index));
        LevelChanges {
            name: self.name.clone(),
            start: self.start,
            heading: self.heading,
            exits: self.exits.clone(),
            par_seconds: self.par_seconds,
            atmosphere: self.atmosphere.clone(),
            cells: cells.map(|cell| (cell, self.legend[self.tile_index(cell)].symbol)).collect(),
            door_open_fractions: self
                .door_open_fractions
                .iter()
                .map(|(&cell, &fraction)| (cell, fraction))
                .collect(),
            mechanisms: self
                .mechanisms
                .iter()
                .map(|mechanism| (self.legend[mechanism.tile_index].symbol, mechanism.state))
                .collect(),
        }
    }

    /// Applies `changes`, which [`Level::collect_changes`] returned for a level from the same file.
    ///
    /// # Errors
    ///
    /// Returns an error if `changes` refers to a cell, a symbol or a mechanism that this level does
    /// not have. The level can then be partially modified.
    pub fn apply_changes(&mut self, changes: LevelChanges) -> Result<(), SetCellError> {
        changes.cells.into_iter().try_for_each(|(cell, symbol)| self.set_cell(cell, symbol))?;
        for (symbol, state) in changes.mechanisms {
            let has_initial_symbol =
                |mechanism: &Mechanism| self.legend[mechanism.tile_index].symbol == symbol;
            let index = self.mechanisms.iter().position(has_initial_symbol);
            self.set_mechanism_state(index.ok_or(SetCellError::UnknownSymbol(symbol))?, state);
        }
        self.name = changes.name;
        self.start = changes.start;
        self.heading = changes.heading;
        self.exits = changes.exits;
        self.par_seconds = changes.par_seconds;
        self.atmosphere = changes.atmosphere;
        self.door_open_fractions = changes.door_open_fractions.into_iter().collect();
        Ok(())
    }
}
