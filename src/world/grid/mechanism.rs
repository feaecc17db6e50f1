//! Mechanisms: cells that transition between tiles on a signal or a timer.
//!
//! All cells with the same initial symbol receive the same signals at the same time, so their state
//! is always identical. They share one entry of [`Level::tiles`], and a transition modifies that
//! entry instead of the cells.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Level, Tile};
use crate::content::Id;

/// The speed of a transition whose tiles specify none, in cells per second.
const DEFAULT_TRANSITION_SPEED: f32 = 1.5;

/// A group of cells that have the same initial symbol and transition between tiles together.
#[derive(Clone, Debug)]
pub struct Mechanism {
    /// The index in [`Level::tiles`] of the tile that the cells share.
    pub tile_index: usize,
    /// The cells that belong to the mechanism.
    pub cells: Vec<IVec2>,
    pub(super) state: MechanismState,
    /// Whether a transition can affect which cells are reachable. It is `false` for a mechanism
    /// that only spawns an ordinary enemy, for example.
    pub(super) affects_solvability: bool,
    /// The signals that trigger a transition from any tile that the mechanism can become.
    pub(super) handled_signals: Vec<Id>,
}

/// The mutable state of a [`Mechanism`], as stored in a saved run.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct MechanismState {
    /// The symbol of the current tile or, during a transition, of the target tile.
    pub symbol: char,
    pub motion: Option<MechanismMotion>,
    #[serde(rename = "due")]
    pub pending_transition: Option<PendingTransition>,
}

/// The intermediate geometry of a mechanism during a transition.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct MechanismMotion {
    #[serde(rename = "from")]
    source_symbol: char,
    floor: f32,
    /// The ceiling height in cells, or `None` for an outdoor tile.
    ceiling: Option<f32>,
    /// The raised fraction of the grate, from 0 to 1.
    #[serde(rename = "grate")]
    grate_fraction: f32,
}

/// A transition to the tile `symbol` that starts when its delay expires.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct PendingTransition {
    #[serde(rename = "seconds")]
    remaining_seconds: f32,
    pub symbol: char,
    #[serde(rename = "by_signal")]
    pub is_signal_triggered: bool,
}

/// A state change of a [`Mechanism`], which is identified by its index in [`Level::mechanisms`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MechanismEvent {
    /// A transition has started.
    Started {
        /// The index in [`Level::mechanisms`].
        mechanism_index: usize,
        /// Whether a signal, rather than a timer, started the transition.
        is_signal_triggered: bool,
    },
    /// A transition has updated the floor height.
    FloorMoved {
        /// The index in [`Level::mechanisms`].
        mechanism_index: usize,
        /// The floor height before the update, in cells.
        old_height: f32,
        /// The floor height after the update, in cells.
        new_height: f32,
    },
    /// The mechanism with the given index has completed its transition.
    Completed(usize),
}

impl Mechanism {
    /// Returns whether a transition is in progress, or a signal has scheduled one.
    pub fn is_changing(&self) -> bool {
        self.state.motion.is_some()
            || self.state.pending_transition.is_some_and(|pending| pending.is_signal_triggered)
    }
}

impl MechanismEvent {
    /// Returns the index in [`Level::mechanisms`] of the mechanism that changed.
    pub fn mechanism_index(self) -> usize {
        let (Self::Started { mechanism_index, .. }
        | Self::FloorMoved { mechanism_index, .. }
        | Self::Completed(mechanism_index)) = self;
        mechanism_index
    }
}

impl MechanismState {
    /// Creates the stationary state for `tile`, with its timed transition scheduled.
    pub fn from_tile(tile: &Tile) -> Self {
        let timer = tile.triggers.timed_transition.filter(|&(_, symbol)| symbol != tile.symbol);
        let pending_transition = timer.map(|(remaining_seconds, symbol)| PendingTransition {
            remaining_seconds,
            symbol,
            is_signal_triggered: false,
        });
        Self { symbol: tile.symbol, motion: None, pending_transition }
    }
}

impl MechanismMotion {
    /// Returns the geometry of `tile` in a transition to or from `other`. A wall is modelled as a
    /// floor that is raised to the ceiling.
    fn from_endpoint(tile: &Tile, other: &Tile) -> Self {
        let ceiling = Some(if tile.solid { other.ceiling } else { tile.ceiling })
            .filter(|ceiling| ceiling.is_finite());
        let floor = match tile.solid {
            true => ceiling.unwrap_or(tile.height).max(other.floor),
            false => tile.floor,
        };
        let grate_fraction = f32::from(tile.grate_texture.is_some());
        Self { source_symbol: tile.symbol, floor, ceiling, grate_fraction }
    }

    /// Moves the floor and the ceiling towards `target` by at most `max_delta` cells, and the grate
    /// by at most that fraction. Returns whether all three have reached `target`.
    fn move_towards_target(&mut self, target: Self, max_delta: f32) -> bool {
        let step_value = |start: f32, end: f32| match (end - start).abs() <= max_delta {
            true => end,
            false => start + max_delta.copysign(end - start),
        };
        self.floor = step_value(self.floor, target.floor);
        self.grate_fraction = step_value(self.grate_fraction, target.grate_fraction);
        self.ceiling =
            target.ceiling.map(|end| self.ceiling.map_or(end, |start| step_value(start, end)));
        self.floor == target.floor
            && self.ceiling == target.ceiling
            && self.grate_fraction == target.grate_fraction
    }
}

impl Level {
    /// Returns the level's mechanisms: one for each legend tile that has a transition.
    pub fn mechanisms(&self) -> &[Mechanism] {
        &self.mechanisms
    }

    /// Returns the legend tile that the mechanism at `mechanism_index` is transitioning to, or its
    /// current tile if it is stationary.
    ///
    /// # Panics
    ///
    /// Panics if `mechanism_index` is out of range for [`Level::mechanisms`].
    pub fn find_target_tile(&self, mechanism_index: usize) -> &Tile {
        self.find_legend_tile(self.mechanisms[mechanism_index].state.symbol)
    }

    /// Creates a mechanism for each tile that has a transition. `cells` must already be filled.
    pub(crate) fn build_mechanisms(&mut self) {
        let has_transitions = |tile: &Tile| tile.triggers.iter_successor_symbols().next().is_some();
        let mut cells_by_tile = vec![Vec::new(); self.tiles.len()];
        if self.tiles.iter().any(has_transitions) {
            self.cells_with(has_transitions)
                .for_each(|(cell, tile)| cells_by_tile[tile.legend_index].push(cell));
        }
        self.mechanisms = self
            .tiles
            .iter()
            .zip(cells_by_tile)
            .filter(|(tile, _)| has_transitions(tile))
            .map(|(tile, cells)| Mechanism {
                tile_index: tile.legend_index,
                handled_signals: self
                    .iter_reachable_tiles(tile.symbol)
                    .flat_map(|variant| &variant.triggers.signal_transitions)
                    .map(|&(signal, _)| signal)
                    .collect(),
                affects_solvability: !cells.is_empty()
                    && !self
                        .iter_reachable_tiles(tile.symbol)
                        .all(|variant| is_irrelevant_to_solver(tile, variant)),
                cells,
                state: MechanismState::from_tile(tile),
            })
            .collect();
    }

    /// Starts the transition of each mechanism that handles `signal`, or schedules it if the tile
    /// has a delay. Returns an event for each transition that started immediately.
    pub fn dispatch_signal(&mut self, signal: Id) -> Vec<MechanismEvent> {
        let mut events = Vec::new();
        for mechanism_index in 0..self.mechanisms.len() {
            let tile = self.find_target_tile(mechanism_index);
            let Some(symbol) =
                tile.triggers.find_transition(signal).filter(|&target| target != tile.symbol)
            else {
                continue;
            };
            let delay_seconds = tile.triggers.delay_seconds;
            let pending = &mut self.mechanisms[mechanism_index].state.pending_transition;
            if delay_seconds == 0.0 {
                self.start_transition(mechanism_index, symbol);
                events.push(MechanismEvent::Started { mechanism_index, is_signal_triggered: true });
            } else if !pending
                .is_some_and(|pending| pending.is_signal_triggered && pending.symbol == symbol)
            {
                *pending = Some(PendingTransition {
                    remaining_seconds: delay_seconds,
                    symbol,
                    is_signal_triggered: true,
                });
            }
        }
        events
    }

    /// Sets each mechanism that handles `signal` to its target tile, with no delay or animation.
    pub fn apply_signal_immediately(&mut self, signal: Id) {
        for index in 0..self.mechanisms.len() {
            if let Some(symbol) = self.find_target_tile(index).triggers.find_transition(signal) {
                let state = MechanismState::from_tile(self.find_legend_tile(symbol));
                self.set_mechanism_state(index, state);
            }
        }
    }

    /// Advances every timer and transition by `delta_seconds`, and returns the resulting events.
    ///
    /// A transition to a barrier, such as a wall or a grate, pauses while `player_cell` belongs to
    /// its mechanism.
    pub fn update_mechanisms(
        &mut self,
        delta_seconds: f32,
        player_cell: IVec2,
    ) -> Vec<MechanismEvent> {
        let mut events = Vec::new();
        for mechanism_index in 0..self.mechanisms.len() {
            if let Some(pending) = &mut self.mechanisms[mechanism_index].state.pending_transition {
                pending.remaining_seconds -= delta_seconds;
                if pending.remaining_seconds <= 0.0 {
                    let PendingTransition { symbol, is_signal_triggered, .. } = *pending;
                    self.start_transition(mechanism_index, symbol);
                    events.push(MechanismEvent::Started { mechanism_index, is_signal_triggered });
                }
            }
            let Mechanism { tile_index, state, .. } = self.mechanisms[mechanism_index];
            let Some(mut motion) = state.motion else { continue };
            let target = self.find_target_tile(mechanism_index);
            if target.is_barrier() && self.tile_index(player_cell) == tile_index {
                continue;
            }
            let source = self.find_legend_tile(motion.source_symbol);
            let old_height = motion.floor;
            let speed =
                target.triggers.speed.or(source.triggers.speed).unwrap_or(DEFAULT_TRANSITION_SPEED);
            let is_complete = (source.solid && target.solid)
                || motion.move_towards_target(
                    MechanismMotion::from_endpoint(target, source),
                    speed * delta_seconds,
                );
            let state = match is_complete {
                true => MechanismState {
                    pending_transition: state
                        .pending_transition
                        .or(MechanismState::from_tile(target).pending_transition),
                    motion: None,
                    ..state
                },
                false => MechanismState { motion: Some(motion), ..state },
            };
            self.set_mechanism_state(mechanism_index, state);
            events.push(MechanismEvent::FloorMoved {
                mechanism_index,
                old_height,
                new_height: motion.floor,
            });
            events.extend(is_complete.then_some(MechanismEvent::Completed(mechanism_index)));
        }
        events
    }

    /// Starts a transition to the tile `symbol`, from the mechanism's current geometry. This
    /// cancels any pending transition, and closes the doors in the mechanism's cells.
    fn start_transition(&mut self, mechanism_index: usize, symbol: char) {
        let Mechanism { tile_index, state, .. } = self.mechanisms[mechanism_index];
        let stationary_geometry = MechanismMotion::from_endpoint(
            self.find_legend_tile(state.symbol),
            self.find_legend_tile(symbol),
        );
        let motion = state.motion.map_or(stationary_geometry, |motion| MechanismMotion {
            source_symbol: state.symbol,
            ..motion
        });
        self.set_mechanism_state(
            mechanism_index,
            MechanismState { symbol, motion: Some(motion), pending_transition: None },
        );
        // Reset the door state, so that a cell that becomes a door starts closed.
        let door_cells =
            self.door_open_fractions.keys().filter(|&&cell| self.tile_index(cell) == tile_index);
        for cell in door_cells.copied().collect::<Vec<_>>() {
            self.door_open_fractions.remove(&cell);
        }
    }

    /// Sets the `state` of a mechanism, and updates its shared tile, `revision` and `exits`.
    pub(super) fn set_mechanism_state(&mut self, mechanism_index: usize, state: MechanismState) {
        let target = self.find_legend_tile(state.symbol);
        let transition =
            state.motion.map(|motion| (motion, self.find_legend_tile(motion.source_symbol)));
        let tile = match transition {
            Some((motion, source)) if !(source.solid && target.solid) => {
                build_intermediate_tile(source, target, motion)
            }
            _ => target.clone(),
        };
        let mechanism = &mut self.mechanisms[mechanism_index];
        mechanism.state = state;
        let tile_index = mechanism.tile_index;
        let old_tile = std::mem::replace(&mut self.tiles[tile_index], tile);
        let new_tile = &self.tiles[tile_index];
        if old_tile.solid != new_tile.solid
            || old_tile.door != new_tile.door
            || old_tile.is_barrier() != new_tile.is_barrier()
        {
            self.revision = self.revision.wrapping_add(1);
        }
        if old_tile.is_exit != new_tile.is_exit {
            let mut exits = std::mem::take(&mut self.exits);
            exits.retain(|&exit| self.tile_index(exit) != tile_index);
            if new_tile.is_exit {
                exits.extend(&self.mechanisms[mechanism_index].cells);
            }
            self.exits = exits;
        }
    }
}

/// Returns whether `variant` has the same traversal properties as `initial`, and has no signal, key
/// or boss that a solution could need.
fn is_irrelevant_to_solver(initial: &Tile, variant: &Tile) -> bool {
    let get_traversal_key = |tile: &Tile| {
        let Tile { solid, floor, ceiling, door, is_exit, .. } = *tile;
        (tile.is_barrier(), solid, floor, ceiling, door, is_exit, tile.triggers.teleport)
    };
    let has_boss = variant.thing.as_ref().is_some_and(|kind| kind.is_boss());
    get_traversal_key(initial) == get_traversal_key(variant)
        && variant.triggers.output_signal.is_none()
        && variant.key_colour().is_none()
        && !has_boss
}

/// Builds the tile for a transition from `source` to `target`, with the geometry of `motion`.
fn build_intermediate_tile(source: &Tile, target: &Tile, motion: MechanismMotion) -> Tile {
    let barrier =
        [source, target].into_iter().find(|tile| tile.solid || tile.grate_texture.is_some());
    let texture_source = barrier.unwrap_or(target);
    Tile {
        solid: false,
        floor: motion.floor,
        ceiling: motion.ceiling.unwrap_or(f32::INFINITY).max(motion.floor),
        door: target.door.filter(|_| barrier.is_none()),
        grate_texture: texture_source.grate_texture.clone(),
        legend_index: texture_source.legend_index,
        closed_fraction: barrier.map(|_| motion.grate_fraction),
        ..target.clone()
    }
}
