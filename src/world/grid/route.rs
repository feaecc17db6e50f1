//! A* pathfinding on the grid, with eight directions and no corner cutting.

use std::{cmp::Reverse, collections::BinaryHeap, f64::consts::SQRT_2, iter};

use bevy::{platform::collections::HashMap, prelude::*};

use super::{CARDINAL_DIRECTIONS, KeyColourSet, Level, Tile, traversal::TraversalBounds};

/// A path through a level, from a start cell to a goal cell.
#[derive(Clone, Debug)]
pub struct Route {
    /// The path cost in cells, including any hazard penalties. A diagonal step costs √2.
    pub length: f64,
    /// The cells from the start to the goal. A teleporter is followed by its destination.
    pub cells: Vec<IVec2>,
}

/// The side length, in cells, of the square blocks in which search data is stored contiguously.
const STORAGE_BLOCK_SIZE: usize = 32;

/// The cost of a cardinal step. Costs are fixed-point, so that routes of equal length tie exactly.
const CARDINAL_COST: u64 = 1 << 32;
const DIAGONAL_COST: u64 = (CARDINAL_COST as f64 * SQRT_2) as u64;

/// The additional cost of entering a hazard or a pressure plate, in cells.
pub(super) const HAZARD_PENALTY: u64 = 10;

/// The cost function and the heuristic of a route search.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RouteStrategy {
    Shortest,
    /// Adds [`HAZARD_PENALTY`] for each hazard and each pressure plate.
    Safest,
    /// Uses the costs of `Safest` with a heuristic weight of 9/8, so the route can cost 1/8 more
    /// than the optimum. This avoids expanding the millions of near-optimal paths in open areas.
    ApproximateSafest,
}

impl Level {
    /// Iterates over the cells that are one step from `cell`, each with the cost of the step in
    /// units of 2⁻³² cells. `can_step(source, target)` decides whether a move is allowed.
    pub fn iter_neighbours(
        &self,
        cell: IVec2,
        can_step: impl Fn(&Tile, &Tile) -> bool,
    ) -> impl Iterator<Item = (IVec2, u64)> {
        iter_steps(cell, |cell| self.tile(cell), can_step)
    }

    /// Finds the shortest route from `start` to any of `goals` in the level's current state, for a
    /// player who holds `keys`. Returns `None` if no goal is reachable.
    pub fn find_route(&self, start: IVec2, goals: &[IVec2], keys: KeyColourSet) -> Option<Route> {
        let traversal_table: Vec<_> =
            self.tiles.iter().map(|tile| TraversalBounds::from_tiles([tile])).collect();
        self.run_a_star(&traversal_table, start, goals, keys, RouteStrategy::Shortest)
    }

    /// Finds a route from `start` to any of `goals` that avoids hazards and pressure plates, for a
    /// player who holds `keys`. Returns `None` if no goal is reachable.
    ///
    /// Each hazard and each plate costs 10 additional cells. Unlike [`Level::find_route`], the
    /// route can cross a mechanism that becomes passable if the player waits.
    pub fn find_safest_route(
        &self,
        start: IVec2,
        goals: &[IVec2],
        keys: KeyColourSet,
    ) -> Option<Route> {
        let traversal_table = self.build_eventual_traversal_table();
        self.run_a_star(&traversal_table, start, goals, keys, RouteStrategy::Safest)
    }

    /// Builds a [`TraversalBounds`] for each of [`Level::tiles`]. The entry of a mechanism covers
    /// every tile that it becomes without a further signal.
    pub(super) fn build_eventual_traversal_table(&self) -> Vec<TraversalBounds> {
        let mut traversal_table: Vec<_> =
            self.tiles.iter().map(|tile| TraversalBounds::from_tiles([tile])).collect();
        for mechanism in &self.mechanisms {
            let find_timed_successor =
                |tile: &&Tile| Some(self.find_legend_tile(tile.triggers.timed_transition?.1));
            let state = mechanism.state;
            let pending_tile = self.find_legend_tile(
                state.pending_transition.map_or(state.symbol, |pending| pending.symbol),
            );
            let future_tiles =
                iter::successors(Some(pending_tile), find_timed_successor).take(self.legend.len());
            traversal_table[mechanism.tile_index] = TraversalBounds::from_tiles(
                future_tiles.chain([self.find_legend_tile(state.symbol)]),
            );
        }
        traversal_table
    }

    /// Runs A* from `start` to any of `goals`. `traversal_table` has one entry for each of
    /// [`Level::tiles`].
    ///
    /// It uses flat arrays because a grid has up to 16 million cells, and the `pathfinding` crate
    /// would store each visited cell in a hash map.
    pub(super) fn run_a_star(
        &self,
        traversal_table: &[TraversalBounds],
        start: IVec2,
        goals: &[IVec2],
        keys: KeyColourSet,
        strategy: RouteStrategy,
    ) -> Option<Route> {
        let get_traversal = |cell| &traversal_table[self.tile_index(cell)];
        let has_teleporters =
            traversal_table.iter().any(|traversal| !traversal.teleport_targets.is_empty());
        // A teleporter makes any distance heuristic inadmissible, so the heuristic is then zero.
        let heuristic_scale = u64::from(!has_teleporters);
        let (&first_goal, other_goals) = goals.split_first()?;
        let (goals_min, goals_max) = other_goals
            .iter()
            .fold((first_goal, first_goal), |(min, max), &goal| (min.min(goal), max.max(goal)));
        let estimate_cost = |cell: IVec2| {
            let offset = (cell - cell.clamp(goals_min, goals_max)).abs().as_u64vec2();
            let octile_distance = offset.max_element() * CARDINAL_COST
                + offset.min_element() * (DIAGONAL_COST - CARDINAL_COST);
            let weighted_distance = match strategy {
                RouteStrategy::ApproximateSafest => octile_distance + octile_distance / 8,
                RouteStrategy::Shortest | RouteStrategy::Safest => octile_distance,
            };
            heuristic_scale * weighted_distance
        };
        let hazard_cost =
            if strategy == RouteStrategy::Shortest { 0 } else { HAZARD_PENALTY * CARDINAL_COST };
        let storage_length = self.compute_storage_length();
        let mut is_goal = vec![false; storage_length];
        for index in goals.iter().filter_map(|&goal| self.compute_storage_index(goal)) {
            is_goal[index] = true;
        }

        // Stores each path cost plus 1, so that zero-initialised memory means "not reached".
        let mut costs = vec![0; storage_length];
        let mut incoming_steps = vec![[0_i8; 2]; storage_length];
        // Maps each cell that was reached by teleport to `[previous cell, teleporter]`.
        let mut teleport_sources = HashMap::<IVec2, [IVec2; 2]>::new();
        costs[self.compute_storage_index(start)?] = 1;
        // Ties prefer the higher path cost. Otherwise an open area would be expanded completely.
        let mut open_set = BinaryHeap::from([(Reverse(0), 1, start.to_array())]);
        while let Some((_, cost, cell)) = open_set.pop()
            && !crate::cancellation::is_cancelled()
        {
            let cell = IVec2::from(cell);
            let index = self.compute_storage_index(cell)?;
            if cost > costs[index] {
                continue;
            }
            if is_goal[index] {
                let mut cells = vec![cell];
                while let Some(&cell) = cells.last().filter(|&&cell| cell != start) {
                    match teleport_sources.get(&cell) {
                        Some(&[previous, teleporter]) => cells.extend([teleporter, previous]),
                        None => {
                            let step = incoming_steps[self.compute_storage_index(cell)?];
                            cells.push(cell - IVec2::from(step.map(i32::from)));
                        }
                    }
                }
                cells.reverse();
                return Some(Route { length: (cost - 1) as f64 / CARDINAL_COST as f64, cells });
            }
            let current = get_traversal(cell);
            let walk_edges = iter_steps(cell, get_traversal, |source, target| {
                target.is_crossable && source.can_traverse_to(target, keys)
            })
            .map(|(neighbour, step_cost)| (neighbour, step_cost, None));
            let teleport_edges = CARDINAL_DIRECTIONS
                .map(|direction| cell + direction)
                .into_iter()
                .filter(|&neighbour| {
                    has_teleporters && current.can_traverse_to(get_traversal(neighbour), keys)
                })
                .flat_map(|teleporter| {
                    let targets = get_traversal(teleporter).teleport_targets.iter();
                    targets.map(move |&target| (target, CARDINAL_COST, Some(teleporter)))
                });
            for (successor, step_cost, teleporter) in walk_edges.chain(teleport_edges) {
                let index = self.compute_storage_index(successor)?;
                let traversal = get_traversal(successor);
                let cost = cost + step_cost + hazard_cost * u64::from(traversal.has_cost_penalty);
                if (costs[index] == 0 || cost < costs[index]) && traversal.can_be_entered() {
                    costs[index] = cost;
                    match teleporter {
                        Some(teleporter) => {
                            teleport_sources.insert(successor, [cell, teleporter]);
                        }
                        None => {
                            incoming_steps[index] = (successor - cell).as_i8vec2().into();
                            teleport_sources.remove(&successor);
                        }
                    }
                    let priority = Reverse(cost + estimate_cost(successor));
                    open_set.push((priority, cost, successor.to_array()));
                }
            }
        }
        None
    }

    /// Returns the index of `cell` in the search arrays, or `None` if it is out of bounds.
    ///
    /// The arrays are laid out in square blocks. In row-major order, a long path through a large
    /// level would access a new memory page at each step.
    fn compute_storage_index(&self, cell: IVec2) -> Option<usize> {
        self.compute_cell_index(cell)?;
        let cell = cell.as_usizevec2();
        let blocks_per_row = (self.size.x as usize).div_ceil(STORAGE_BLOCK_SIZE);
        let block = cell / STORAGE_BLOCK_SIZE;
        let offset = cell % STORAGE_BLOCK_SIZE;
        let block_index = block.y * blocks_per_row + block.x;
        Some((block_index * STORAGE_BLOCK_SIZE + offset.y) * STORAGE_BLOCK_SIZE + offset.x)
    }

    /// Returns the length of a search array: the cell count, padded to complete blocks.
    fn compute_storage_length(&self) -> usize {
        let size = self.size.as_usizevec2();
        size.map(|length| length.next_multiple_of(STORAGE_BLOCK_SIZE)).element_product()
    }
}

/// Iterates over the cells that are one step from `cell`, each with the cost of the step.
///
/// `get_tile` maps a cell to the value that `can_step(source, target)` tests. A diagonal step also
/// requires that the path through each of the two adjacent cardinal cells is allowed.
fn iter_steps<T: Copy>(
    cell: IVec2,
    get_tile: impl Fn(IVec2) -> T,
    can_step: impl Fn(T, T) -> bool,
) -> impl Iterator<Item = (IVec2, u64)> {
    let current = get_tile(cell);
    let neighbours = CARDINAL_DIRECTIONS
        .map(|direction| Some(get_tile(cell + direction)).filter(|&tile| can_step(current, tile)));
    let cardinal_steps = (0..4).filter_map(move |index| {
        neighbours[index].map(|_| (cell + CARDINAL_DIRECTIONS[index], CARDINAL_COST))
    });
    let diagonal_steps = (0..4).filter_map(move |index| {
        let target = cell + CARDINAL_DIRECTIONS[index] + CARDINAL_DIRECTIONS[(index + 1) % 4];
        let sources = [neighbours[index]?, neighbours[(index + 1) % 4]?, current];
        let is_allowed = sources.into_iter().all(|source| can_step(source, get_tile(target)));
        is_allowed.then_some((target, DIAGONAL_COST))
    });
    cardinal_steps.chain(diagonal_steps)
}
