//! The solver's representation of the pickups and enemies that affect solvability.

use bevy::prelude::*;

use crate::{
    content::Id,
    world::{KeyColour, Level, ThingKind, Tile},
};

/// A pickup or an enemy that affects solvability, because it has a key or sends a signal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SolverEntity {
    pub(super) cell: [i32; 2],
    pub(super) is_enemy: bool,
    pub(super) key: Option<KeyColour>,
    pub(super) signal: Option<Id>,
    /// The signals of the boss's remaining phases that the level handles, in phase order.
    pub(super) phase_signals: Vec<Id>,
}

impl SolverEntity {
    /// Creates the solver entity for a thing of `kind` in `cell`. Returns `None` if the thing has
    /// no key and sends no signal that affects the solvability of `level`.
    ///
    /// `signal` is sent when the thing is collected or destroyed. For a boss, the first
    /// `started_phase_count` phases are skipped.
    pub fn new(
        level: &Level,
        cell: IVec2,
        kind: &ThingKind,
        signal: Option<Id>,
        started_phase_count: usize,
    ) -> Option<Self> {
        let is_handled = |signal: &Id| {
            level.mechanisms.iter().any(|mechanism| {
                mechanism.affects_solvability && mechanism.handled_signals.contains(signal)
            })
        };
        let phases = kind.phases.iter().skip(started_phase_count);
        let entity = Self {
            cell: cell.into(),
            is_enemy: kind.enemy.is_some() || kind.is_breakable(),
            key: kind.key_colour(),
            signal: signal.filter(|_| kind.can_send_signal()).filter(is_handled),
            phase_signals: phases.filter_map(|phase| phase.signal).filter(is_handled).collect(),
        };
        (entity.key.is_some() || entity.has_signals()).then_some(entity)
    }

    /// Returns one entity for each of `cells` if the thing of `tile` affects solvability.
    pub(super) fn iter_tile_entities(
        level: &Level,
        tile: &Tile,
        cells: &[IVec2],
    ) -> impl Iterator<Item = Self> {
        let template = tile
            .thing
            .as_ref()
            .and_then(|kind| Self::new(level, IVec2::ZERO, kind, tile.triggers.output_signal, 0));
        template.into_iter().flat_map(move |template| {
            cells.iter().map(move |&cell| Self { cell: cell.into(), ..template.clone() })
        })
    }

    /// Returns the entities that `level` spawns at its start.
    pub(super) fn collect_initial_entities(level: &Level) -> Vec<Self> {
        let has_entity =
            |tile: &Tile| Self::iter_tile_entities(level, tile, &[IVec2::ZERO]).next().is_some();
        let cells = level.cells_with(has_entity);
        cells
            .filter_map(|(cell, tile)| Self::iter_tile_entities(level, tile, &[cell]).next())
            .collect()
    }

    pub(super) fn cell(&self) -> IVec2 {
        self.cell.into()
    }

    pub(super) fn has_signals(&self) -> bool {
        self.signal.is_some() || !self.phase_signals.is_empty()
    }
}
