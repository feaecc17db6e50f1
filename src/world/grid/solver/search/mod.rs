//! Breadth-first search over pairs of a level state and a cell.
//!
//! The simulated player waits for each transition to finish before moving, and for each delay to
//! expire before sending another signal. Waiting for a timer is optional. The player collects each
//! pickup on entering its cell, and can kill any enemy that is reachable or visible.

mod moves;
mod softlocks;

use std::collections::VecDeque;

use bevy::{
    platform::{
        collections::{HashMap, HashSet},
        hash::FixedHasher,
    },
    prelude::*,
};
use fixedbitset::FixedBitSet;
use indexmap::IndexSet;

use super::{Objective, ObjectiveKind, SolverEntity, state::SolverState};
use crate::{
    content::Id,
    world::{KeyColour, KeyColourSet, Level, Tile, grid::CARDINAL_DIRECTIONS},
};

// The limits of one search. The totals are summed over all states. A level of the maximum size
// with no signals is within these limits.
const MAX_STATES: usize = 4096;
const MAX_TOTAL_CELLS: usize = 8 * Level::MAX_SIDE_LENGTH * Level::MAX_SIDE_LENGTH;
const MAX_TOTAL_ENTITIES: usize = 1 << 19;

/// Whether a search stops at the first exit, or visits every reachable node.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SearchScope {
    FirstSolution,
    Exhaustive,
}

/// A node of the search graph: an index into `states`, and the player's cell.
type SearchNode = (usize, IVec2);

/// The derived data and the search progress for one [`SolverState`].
struct ExploredState {
    /// For each of [`Level::tiles`], the legend index of its tile in this state.
    legend_indices: Vec<usize>,
    /// The signals that trigger a transition in this state.
    handled_signals: HashSet<Id>,
    visited_cells: FixedBitSet,
    /// The indices of the states that waiting produces from this state.
    timer_successors: Vec<usize>,
}

/// A queued set of cells to expand, all in the same state.
struct FrontierBatch {
    state_index: usize,
    cells: Vec<IVec2>,
    /// The first objective on the path from the start to `cells`.
    first_objective: Option<Objective>,
}

/// The working data and the result of one breadth-first search over level states and cells.
pub(super) struct StateSpaceSearch<'a> {
    level: &'a Level,
    states: IndexSet<SolverState, FixedHasher>,
    /// The data of each state, with the same indices as `states`.
    state_data: Vec<ExploredState>,
    /// The keys of entities that send no signal, by cell. The flag is set if an enemy has the key.
    keys_by_cell: HashMap<IVec2, Vec<(KeyColour, bool)>>,
    /// The cells that are in `keys_by_cell`, or that have an entity in any state.
    entity_cells: FixedBitSet,
    total_entity_count: usize,
    has_switches: bool,
    has_timers: bool,
    frontier: VecDeque<FrontierBatch>,
    /// For each node, the nodes that lead to it by a teleport or a state change.
    predecessors: HashMap<SearchNode, Vec<SearchNode>>,
    /// The first objective of the solution with the fewest objectives, or `None` if none was found.
    pub first_objective: Option<Objective>,
    /// Whether the search stayed within its limits and was not cancelled.
    pub is_complete: bool,
    /// Whether the simulated player reaches every cell that a real player can. It is `false` if
    /// precise timing or avoiding a pickup could reach more.
    pub is_exact: bool,
}

impl<'a> StateSpaceSearch<'a> {
    /// Searches from the start cell of `level`, with no keys and the initial entities.
    pub fn search_from_start(level: &'a Level, scope: SearchScope) -> Self {
        let entities = SolverEntity::collect_initial_entities(level);
        Self::search_from_cell(level, level.start, KeyColourSet::default(), entities, scope)
    }

    /// Searches from `start`, for a player who holds `keys`, with the remaining `entities`.
    pub fn search_from_cell(
        level: &'a Level,
        start: IVec2,
        keys: KeyColourSet,
        entities: Vec<SolverEntity>,
        scope: SearchScope,
    ) -> Self {
        let mut search = Self {
            level,
            states: default(),
            state_data: Vec::new(),
            keys_by_cell: default(),
            entity_cells: FixedBitSet::with_capacity(level.cells.len()),
            total_entity_count: 0,
            has_switches: level.legend.iter().any(Tile::is_switch),
            has_timers: level.legend.iter().any(|tile| {
                tile.triggers.timed_transition.is_some() || tile.triggers.delay_seconds > 0.0
            }),
            frontier: default(),
            predecessors: default(),
            first_objective: None,
            is_complete: true,
            is_exact: has_only_instant_transitions(level),
        };
        let (signal_entities, key_entities): (Vec<_>, Vec<_>) =
            entities.into_iter().partition(SolverEntity::has_signals);
        for entity in key_entities {
            search.entity_cells.extend(level.compute_cell_index(entity.cell()));
            let cell_keys = search.keys_by_cell.entry(entity.cell()).or_default();
            cell_keys.extend(entity.key.map(|key| (key, entity.is_enemy)));
        }
        let mut state = SolverState::new(level, keys, signal_entities);
        search.collect_pickups(&mut state, start);
        if let Some(state_index) = search.intern_state(state) {
            let entry = FrontierBatch { state_index, cells: vec![start], first_objective: None };
            search.frontier.push_back(entry);
        }
        while let Some(entry) = search.frontier.pop_front()
            && search.is_complete
            && (search.first_objective.is_none() || scope == SearchScope::Exhaustive)
        {
            search.expand_batch(entry, scope);
        }
        search
    }

    /// Returns whether the search has visited `cell` in any state.
    pub fn has_reached(&self, cell: IVec2) -> bool {
        (0..self.state_data.len()).any(|state_index| self.is_visited((state_index, cell)))
    }

    /// Returns, for each of [`Level::tiles`], the legend indices that it has across all states.
    pub fn collect_tile_variants(&self) -> Vec<Vec<usize>> {
        let collect_variants = |tile_index: usize| {
            let variants: IndexSet<_> =
                self.state_data.iter().map(|data| data.legend_indices[tile_index]).collect();
            variants.into_iter().collect()
        };
        (0..self.level.tiles.len()).map(collect_variants).collect()
    }

    fn get_tile(&self, (state_index, cell): SearchNode) -> &'a Tile {
        &self.level.legend[self.state_data[state_index].legend_indices[self.level.tile_index(cell)]]
    }

    fn is_visited(&self, (state_index, cell): SearchNode) -> bool {
        self.level
            .compute_cell_index(cell)
            .is_some_and(|index| self.state_data[state_index].visited_cells[index])
    }

    fn is_entity_cell(&self, cell: IVec2) -> bool {
        self.level.compute_cell_index(cell).is_some_and(|index| self.entity_cells[index])
    }

    fn is_exit(&self, node @ (_, cell): SearchNode) -> bool {
        self.get_tile(node).is_exit || self.level.is_exit_override(cell)
    }

    /// Returns the index of `state`, inserting it if it is new. Returns `None` and clears
    /// `is_complete` if the insertion would exceed a search limit.
    fn intern_state(&mut self, state: SolverState) -> Option<usize> {
        if let Some(index) = self.states.get_index_of(&state) {
            return Some(index);
        }
        let level = self.level;
        let state_count = self.state_data.len() + 1;
        self.total_entity_count += state.remaining_entities.len();
        self.is_complete &= state_count <= MAX_STATES
            && state_count * level.cells.len() <= MAX_TOTAL_CELLS
            && self.total_entity_count <= MAX_TOTAL_ENTITIES;
        self.is_complete.then_some(())?;
        let mut legend_indices: Vec<_> = (0..level.tiles.len()).collect();
        for (mechanism, &(symbol, _)) in level.mechanisms.iter().zip(&state.mechanism_symbols) {
            legend_indices[mechanism.tile_index] = level.find_legend_tile(symbol).legend_index;
        }
        self.entity_cells.extend(
            state
                .remaining_entities
                .iter()
                .filter_map(|entity| level.compute_cell_index(entity.cell())),
        );
        self.is_exact &= !state.remaining_entities.iter().any(SolverEntity::has_signals);
        self.state_data.push(ExploredState {
            legend_indices,
            handled_signals: state.iter_handled_signals(level).collect(),
            visited_cells: FixedBitSet::with_capacity(level.cells.len()),
            timer_successors: Vec::new(),
        });
        Some(self.states.insert_full(state).0)
    }

    /// Visits every cell that is reachable from `entry` without a state change, and adds each
    /// possible state change to the frontier.
    fn expand_batch(&mut self, entry: FrontierBatch, scope: SearchScope) {
        let FrontierBatch { state_index, cells, first_objective } = entry;
        let mut queue = VecDeque::new();
        let mut expanded_cells = Vec::new();
        queue.extend(cells.into_iter().filter(|&cell| self.mark_node_visited((state_index, cell))));
        let has_new_cells = !queue.is_empty();
        while let Some(cell) = queue.pop_front() {
            if crate::cancellation::is_cancelled() {
                self.is_complete = false;
                return;
            }
            let node = (state_index, cell);
            // Entering an exit ends the run, so an exit node has no successors.
            if self.is_exit(node) {
                let exit = Objective { cell, kind: ObjectiveKind::Exit };
                self.first_objective.get_or_insert(first_objective.unwrap_or(exit));
                match scope {
                    SearchScope::FirstSolution => return,
                    SearchScope::Exhaustive => continue,
                }
            }
            expanded_cells.extend(self.has_timers.then_some(cell));
            let tile_index = self.level.tile_index(cell);
            let is_plain_floor = self.is_plain_floor(node);
            for neighbour in CARDINAL_DIRECTIONS.map(|direction| cell + direction) {
                // Fast path: most steps are between plain floor cells with the same tile.
                if is_plain_floor
                    && self.level.tile_index(neighbour) == tile_index
                    && !self.is_entity_cell(neighbour)
                {
                    queue.extend(
                        self.mark_node_visited((state_index, neighbour)).then_some(neighbour),
                    );
                    continue;
                }
                match self.simulate_step(node, neighbour) {
                    Some((target @ (_, target_cell), None)) => {
                        if target_cell != neighbour {
                            self.predecessors.entry(target).or_default().push(node);
                        }
                        queue.extend(self.mark_node_visited(target).then_some(target_cell));
                    }
                    Some((target @ (_, target_cell), Some(kind))) => {
                        let objective = Objective { cell: target_cell, kind };
                        self.enqueue_transition(node, target, first_objective.unwrap_or(objective));
                    }
                    None if self.has_switches => {
                        self.enqueue_switch_action(node, neighbour, first_objective)
                    }
                    None => {}
                }
            }
            if self.is_entity_cell(cell) {
                self.enqueue_key_collection(node, first_objective);
            }
        }
        if has_new_cells {
            self.enqueue_enemy_kills(state_index, first_objective);
            self.enqueue_timer_transitions(state_index, &expanded_cells, first_objective);
        }
    }

    /// Returns whether the tile of `node` is walkable and has no door, teleporter or signal.
    fn is_plain_floor(&self, node: SearchNode) -> bool {
        let tile = self.get_tile(node);
        tile.door.is_none()
            && tile.triggers.teleport.is_none()
            && tile.triggers.output_signal.is_none()
            && tile.is_walkable()
    }

    /// Marks a node as visited. Returns `true` if it is in bounds and was not already visited.
    fn mark_node_visited(&mut self, (state_index, cell): SearchNode) -> bool {
        self.level
            .compute_cell_index(cell)
            .is_some_and(|index| !self.state_data[state_index].visited_cells.put(index))
    }
}

/// Returns whether every transition in `level` affects traversal immediately. A transition to or
/// from a wall does. A moving floor or ceiling, a delay and a timer do not.
fn has_only_instant_transitions(level: &Level) -> bool {
    level
        .mechanisms
        .iter()
        .filter(|mechanism| !mechanism.cells.is_empty())
        .flat_map(|mechanism| level.iter_reachable_tiles(level.legend[mechanism.tile_index].symbol))
        .all(|tile| {
            let is_instant = |target: &Tile| {
                let has_same_heights = tile.floor == target.floor && tile.ceiling == target.ceiling;
                has_same_heights || tile.solid || target.solid
            };
            let mut targets =
                tile.triggers.iter_successor_symbols().map(|symbol| level.find_legend_tile(symbol));
            tile.triggers.timed_transition.is_none()
                && tile.triggers.delay_seconds == 0.0
                && targets.all(is_instant)
        })
}
