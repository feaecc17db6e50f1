//! The edges of the search graph: stepping, collecting pickups, using switches, killing enemies
//! and waiting.

use std::collections::BTreeMap;

use bevy::prelude::*;

use super::{FrontierBatch, SearchNode, StateSpaceSearch};
use crate::world::{
    Body, KeyColourSet, Level, Objective, ObjectiveKind, SolverEntity,
    grid::{ray::trace_segment_through_tiles, solver::state::SolverState},
};

/// The maximum distance on each axis, in cells, from which an unreachable enemy is shot.
const MAX_SHOT_DISTANCE: i32 = 16;

impl StateSpaceSearch<'_> {
    /// Records the state-changing edge from `source` to `target`, and enqueues `target` if it has
    /// not been visited.
    pub(super) fn enqueue_transition(
        &mut self,
        source @ (source_state_index, _): SearchNode,
        target @ (state_index, cell): SearchNode,
        first_objective: Objective,
    ) {
        // A barrier does not rise until the player leaves its cell, so a real player can step out
        // from the old floor height. The search uses the new height.
        let old_tile = self.get_tile((source_state_index, cell));
        let new_tile = self.get_tile(target);
        self.is_exact &= !new_tile.is_barrier() || new_tile.floor == old_tile.floor;
        self.predecessors.entry(target).or_default().push(source);
        if !self.is_visited(target) {
            self.frontier.push_back(FrontierBatch {
                state_index,
                cells: vec![cell],
                first_objective: Some(first_objective),
            });
        }
    }

    /// Applies `modify_state` to a copy of the state of `node`, and enqueues the result at the same
    /// cell if it differs. `kind` describes the action if it is the first objective of the path.
    fn enqueue_action(
        &mut self,
        node @ (state_index, cell): SearchNode,
        first_objective: Option<Objective>,
        kind: ObjectiveKind,
        modify_state: impl FnOnce(&mut SolverState),
    ) {
        let mut state = self.states[state_index].clone();
        modify_state(&mut state);
        if let Some(new_index) = self.intern_state(state).filter(|&index| index != state_index) {
            let first_objective = first_objective.unwrap_or(Objective { cell, kind });
            self.enqueue_transition(node, (new_index, cell), first_objective);
        }
    }

    /// Simulates a step from `source` into the adjacent cell `neighbour`.
    ///
    /// Returns the resulting node and, if the state changed, the cause. Returns `None` if the step
    /// is blocked or a search limit is exceeded.
    pub(super) fn simulate_step(
        &mut self,
        source @ (state_index, source_cell): SearchNode,
        neighbour: IVec2,
    ) -> Option<(SearchNode, Option<ObjectiveKind>)> {
        let target_tile = self.get_tile((state_index, neighbour));
        if !self.get_tile(source).can_traverse_to(target_tile)
            || !self.states[state_index].keys.can_unlock(target_tile)
        {
            return None;
        }
        let teleport_target = target_tile
            .triggers
            .teleport
            .map(|teleport| teleport.cell)
            .filter(|&cell| !self.get_tile((state_index, cell)).is_barrier());
        if !self.can_change_state((state_index, neighbour))
            && !teleport_target.is_some_and(|cell| self.can_change_state((state_index, cell)))
        {
            return Some(((state_index, teleport_target.unwrap_or(neighbour)), None));
        }
        let mut state = self.states[state_index].clone();
        let mut cell = source_cell;
        for entered_cell in [neighbour].into_iter().chain(teleport_target) {
            let is_new_tile = self.level.tile_index(cell) != self.level.tile_index(entered_cell);
            if let Some(signal) =
                self.get_tile((state_index, entered_cell)).plate_signal().filter(|_| is_new_tile)
            {
                state.apply_signal(self.level, signal);
            }
            cell = entered_cell;
        }
        let kind = self.collect_pickups(&mut state, cell).unwrap_or(ObjectiveKind::Plate);
        let new_index = self.intern_state(state)?;
        Some(((new_index, cell), (new_index != state_index).then_some(kind)))
    }

    /// Returns whether entering `node` can change the state, through a pressure plate or a pickup.
    fn can_change_state(&self, node @ (state_index, cell): SearchNode) -> bool {
        let is_pickup_in_cell = |entity: &SolverEntity| !entity.is_enemy && entity.cell() == cell;
        let has_key_or_pickup = || {
            self.keys_by_cell.contains_key(&cell)
                || self.states[state_index].remaining_entities.iter().any(is_pickup_in_cell)
        };
        self.get_tile(node)
            .plate_signal()
            .is_some_and(|signal| self.state_data[state_index].handled_signals.contains(&signal))
            || (self.is_entity_cell(cell) && has_key_or_pickup())
    }

    /// Applies every pickup in `cell` to `state`. Returns the objective kind of the last key, or
    /// `Pickup` if there is no key, or `None` if `cell` has no pickup.
    pub(super) fn collect_pickups(
        &self,
        state: &mut SolverState,
        cell: IVec2,
    ) -> Option<ObjectiveKind> {
        let pickups: Vec<_> = state
            .remaining_entities
            .extract_if(.., |entity| !entity.is_enemy && entity.cell() == cell)
            .collect();
        let cell_keys = self.keys_by_cell.get(&cell).into_iter().flatten();
        let floor_keys = cell_keys.filter(|&&(_, is_on_enemy)| !is_on_enemy).map(|&(key, _)| key);
        let mut kind = pickups.first().map(|_| ObjectiveKind::Pickup);
        for key in floor_keys.chain(pickups.iter().filter_map(|pickup| pickup.key)) {
            state.keys = state.keys.with_key(key);
            kind = Some(ObjectiveKind::Key(key));
        }
        for signal in pickups.iter().filter_map(|pickup| pickup.signal) {
            state.apply_signal(self.level, signal);
        }
        kind
    }

    /// Enqueues the collection of each key in the cell of `node`. Killing an enemy is optional, so
    /// its key is a separate action instead of a side effect of the step.
    pub(super) fn enqueue_key_collection(
        &mut self,
        node @ (_, cell): SearchNode,
        first_objective: Option<Objective>,
    ) {
        for (key, _) in self.keys_by_cell.get(&cell).cloned().unwrap_or_default() {
            self.enqueue_action(node, first_objective, ObjectiveKind::Key(key), |state| {
                state.keys = state.keys.with_key(key);
            });
        }
    }

    /// Enqueues the use of the switch in `wall_cell` from `node`, if that cell is a switch.
    pub(super) fn enqueue_switch_action(
        &mut self,
        node @ (state_index, _): SearchNode,
        wall_cell: IVec2,
        first_objective: Option<Objective>,
    ) {
        let level = self.level;
        let tile = self.get_tile((state_index, wall_cell));
        if let Some(signal) = tile.triggers.output_signal.filter(|_| tile.solid) {
            self.enqueue_action(node, first_objective, ObjectiveKind::Switch, |state| {
                state.apply_signal(level, signal);
            });
        }
    }

    /// Enqueues the killing of each group of enemies whose members can all be shot from visited
    /// cells. Enemies with the same signal form one group, and any other enemy is its own group.
    pub(super) fn enqueue_enemy_kills(
        &mut self,
        state_index: usize,
        first_objective: Option<Objective>,
    ) {
        let mut groups = BTreeMap::<_, Vec<SolverEntity>>::new();
        for (index, entity) in self.states[state_index].remaining_entities.iter().enumerate() {
            let group_key = entity.signal.ok_or(index);
            groups.entry(group_key).or_default().extend(entity.is_enemy.then(|| entity.clone()));
        }
        for enemies in groups.into_values() {
            let firing_cells: Option<Vec<_>> = enemies
                .iter()
                .map(|enemy| self.find_firing_cell(state_index, enemy.cell()))
                .collect();
            if let Some(&cell) = firing_cells.as_ref().and_then(|cells| cells.first()) {
                let level = self.level;
                let node = (state_index, cell);
                self.enqueue_action(node, first_objective, ObjectiveKind::Enemies, |state| {
                    state.kill_enemies(level, &enemies);
                    // A key that is dropped in the player's cell is collected immediately.
                    let drops = state.remaining_entities.extract_if(.., |entity| {
                        !entity.has_signals() && !entity.is_enemy && entity.cell() == cell
                    });
                    state.keys = drops
                        .filter_map(|entity| entity.key)
                        .fold(state.keys, KeyColourSet::with_key);
                });
            }
        }
    }

    /// Returns a cell that is visited in the state `state_index`, and is `enemy_cell` or has a line
    /// of sight to it within [`MAX_SHOT_DISTANCE`].
    fn find_firing_cell(&self, state_index: usize, enemy_cell: IVec2) -> Option<IVec2> {
        let get_transparent_tile = |cell| {
            Some(self.get_tile((state_index, cell)))
                .filter(|tile| !tile.solid && tile.door.is_none())
        };
        let compute_aim_point = |cell: IVec2| {
            let floor = self.get_tile((state_index, cell)).floor;
            Body::new((cell.as_vec2() + 0.5).extend(floor).xzy(), 0.0).chest()
        };
        let has_line_of_sight = |cell| {
            let start = compute_aim_point(cell);
            let end = compute_aim_point(enemy_cell);
            trace_segment_through_tiles(start, end, get_transparent_tile) >= 1.0
        };
        [enemy_cell]
            .into_iter()
            .chain(Level::iter_cells_around(enemy_cell, MAX_SHOT_DISTANCE))
            .filter(|&cell| self.is_visited((state_index, cell)))
            .find(|&cell| cell == enemy_cell || has_line_of_sight(cell))
    }

    /// Enqueues each state that waiting produces, at each of `cells` that is walkable in it.
    pub(super) fn enqueue_timer_transitions(
        &mut self,
        state_index: usize,
        cells: &[IVec2],
        first_objective: Option<Objective>,
    ) {
        for successor in self.states[state_index].compute_timer_successors(self.level) {
            let Some(new_index) =
                self.intern_state(successor).filter(|&index| index != state_index)
            else {
                continue;
            };
            let cells = cells
                .iter()
                .copied()
                .filter(|&cell| !self.is_visited((new_index, cell)))
                .filter(|&cell| self.get_tile((new_index, cell)).is_walkable())
                .collect();
            let entry = FrontierBatch { state_index: new_index, cells, first_objective };
            self.frontier.push_back(entry);
            let timer_successors = &mut self.state_data[state_index].timer_successors;
            if !timer_successors.contains(&new_index) {
                timer_successors.push(new_index);
            }
        }
    }
}
