//! An upper bound on the cells that any player can reach, regardless of timing.
//!
//! The analysis is monotonic: a signal that can be sent once can be sent at any time, and a cell
//! is simultaneously every tile that it can become.

use std::collections::BTreeSet;

use bevy::prelude::*;

use super::SolverEntity;
use crate::{
    content::Id,
    world::{KeyColourSet, Level, Tile, grid::CARDINAL_DIRECTIONS},
};

/// The fixed point of the relaxed analysis: every obtainable key, signal, tile and cell.
pub(super) struct RelaxedReachability<'a> {
    level: &'a Level,
    /// For each of [`Level::tiles`], the legend index of every tile that it can become.
    pub tile_variants: Vec<Vec<usize>>,
    /// For each cell, whether the player can reach it.
    reached_by_player: Vec<bool>,
    /// For each cell, whether a shot or an enemy can travel between it and a reached cell.
    reached_by_shots: Vec<bool>,
    keys: KeyColourSet,
    signals: BTreeSet<Id>,
}

impl<'a> RelaxedReachability<'a> {
    pub fn analyse_level(level: &'a Level) -> Self {
        let mut analysis = Self {
            level,
            tile_variants: (0..level.legend.len()).map(|index| vec![index]).collect(),
            reached_by_player: Vec::new(),
            reached_by_shots: Vec::new(),
            keys: default(),
            signals: default(),
        };
        // The loop terminates because every iteration except the last adds a key or a signal.
        loop {
            let previous_keys = analysis.keys;
            let previous_signal_count = analysis.signals.len();
            analysis.expand_tile_variants();
            analysis.update_reached_cells();
            analysis.collect_keys_and_signals();
            if analysis.keys == previous_keys && analysis.signals.len() == previous_signal_count {
                return analysis;
            }
        }
    }

    /// Returns whether the player can reach `cell` under the relaxed rules.
    pub fn has_reached(&self, cell: IVec2) -> bool {
        self.level.compute_cell_index(cell).is_some_and(|index| self.reached_by_player[index])
    }

    /// Returns whether `cell` is reachable and can be an exit.
    pub fn is_reachable_exit(&self, cell: IVec2) -> bool {
        let is_exit =
            self.iter_variants(cell).any(|tile| tile.is_exit) || self.level.is_exit_override(cell);
        is_exit && self.has_reached(cell)
    }

    fn iter_variants(&self, cell: IVec2) -> impl Iterator<Item = &'a Tile> {
        self.tile_variants[self.level.tile_index(cell)]
            .iter()
            .map(|&index| &self.level.legend[index])
    }

    /// Extends `tile_variants` to its transitive closure under timers and `signals`.
    fn expand_tile_variants(&mut self) {
        for variants in &mut self.tile_variants {
            let mut cursor = 0;
            while let Some(&legend_index) = variants.get(cursor) {
                let triggers = &self.level.legend[legend_index].triggers;
                let signal_targets =
                    self.signals.iter().filter_map(|&signal| triggers.find_transition(signal));
                let timer_target = triggers.timed_transition.map(|(_, symbol)| symbol);
                for symbol in signal_targets.chain(timer_target) {
                    let variant = self.level.find_legend_tile(symbol).legend_index;
                    variants.extend((!variants.contains(&variant)).then_some(variant));
                }
                cursor += 1;
            }
        }
    }

    fn update_reached_cells(&mut self) {
        let level = self.level;
        let traversal_table = level.build_traversal_table(&self.tile_variants);
        let get_traversal = |cell| &traversal_table[level.tile_index(cell)];
        let mut reached_by_player = vec![false; level.cells.len()];
        let mut seeds = vec![level.start];
        let mut all_seeds = Vec::new();
        while !seeds.is_empty() {
            all_seeds.extend(&seeds);
            let mut teleport_targets = BTreeSet::new();
            level.run_flood_fill(&seeds, &mut reached_by_player, |cell, neighbour| {
                let traversal = get_traversal(neighbour);
                let can_enter = get_traversal(cell).can_traverse_to(traversal, self.keys);
                let targets = traversal.teleport_targets.iter().filter(|_| can_enter);
                teleport_targets.extend(targets.map(IVec2::to_array));
                // The player can walk across a teleporter only while its destination is blocked.
                let can_be_blocked =
                    |&target: &IVec2| self.iter_variants(target).any(Tile::is_barrier);
                can_enter
                    && (traversal.is_crossable
                        || traversal.teleport_targets.iter().any(can_be_blocked))
            });
            let is_unreached = |&cell: &IVec2| {
                level.compute_cell_index(cell).is_some_and(|index| !reached_by_player[index])
            };
            seeds = teleport_targets.into_iter().map(IVec2::from).filter(is_unreached).collect();
            seeds.retain(|&cell| get_traversal(cell).can_be_entered());
        }
        let mut reached_by_shots = vec![false; level.cells.len()];
        let is_transparent = |tile: &Tile| !tile.solid && self.keys.can_unlock(tile);
        level.run_flood_fill(&all_seeds, &mut reached_by_shots, |_, neighbour| {
            self.iter_variants(neighbour).any(is_transparent)
        });
        self.reached_by_player = reached_by_player;
        self.reached_by_shots = reached_by_shots;
    }

    /// Adds every key and signal that is obtainable from the reached cells.
    fn collect_keys_and_signals(&mut self) {
        let level = self.level;
        let has_key_or_signal = |tile: &Tile| {
            let mut variants =
                self.tile_variants[tile.legend_index].iter().map(|&index| &level.legend[index]);
            variants.any(|variant| {
                variant.triggers.output_signal.is_some()
                    || SolverEntity::iter_tile_entities(level, variant, &[IVec2::ZERO])
                        .next()
                        .is_some()
            })
        };
        let mut keys = self.keys;
        let mut signals = self.signals.clone();
        for (cell, _) in level.cells_with(has_key_or_signal) {
            let is_reached = self.has_reached(cell);
            let is_adjacent = is_reached
                || CARDINAL_DIRECTIONS.into_iter().any(|offset| self.has_reached(cell + offset));
            // An enemy can also die without being shot, from a hazard floor or a crushing ceiling.
            let can_kill_enemy =
                level.compute_cell_index(cell).is_some_and(|index| self.reached_by_shots[index])
                    || self.iter_variants(cell).any(|tile| {
                        tile.damage_per_second > 0 || !tile.is_walkable() && !tile.solid
                    });
            for tile in self.iter_variants(cell) {
                let is_teleporter = tile.triggers.teleport.is_some();
                let can_press_plate = is_reached || (is_teleporter && is_adjacent);
                signals.extend(tile.plate_signal().filter(|_| can_press_plate));
                signals.extend(tile.triggers.output_signal.filter(|_| tile.solid && is_adjacent));
                for entity in SolverEntity::iter_tile_entities(level, tile, &[cell]) {
                    let is_obtainable = if entity.is_enemy { can_kill_enemy } else { is_reached };
                    if is_obtainable {
                        keys = entity.key.map_or(keys, |key| keys.with_key(key));
                        signals.extend(entity.signal.into_iter().chain(entity.phase_signals));
                    }
                }
            }
        }
        self.keys = keys;
        self.signals = signals;
    }
}
