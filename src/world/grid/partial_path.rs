//! Two-level pathfinding, which finds the first segment of a near-optimal route to a distant goal
//! much faster than a full A* search.
//!
//! A coarse search treats each horizontal span of cells with the same tile as one node, so open
//! areas are cheap. A* then runs only as far as one waypoint of the coarse path.

use std::{cmp::Reverse, collections::BinaryHeap, ops::Range};

use bevy::prelude::*;
use fixedbitset::FixedBitSet;

use super::{
    KeyColourSet, Level,
    route::{HAZARD_PENALTY, RouteStrategy},
    traversal::TraversalBounds,
};

/// The maximum cell count of a level for which the coarse search is skipped.
const MAX_EXACT_SEARCH_CELLS: usize = 256 * 256;
/// The minimum path cost of the waypoint, in cells. The waypoint is the first turn of the coarse
/// path that reaches this cost.
const MIN_WAYPOINT_COST: u64 = 100;

/// The first segment of a route, as returned by [`Level::find_partial_path`].
#[derive(Clone, Debug)]
pub struct PartialPath {
    /// The cells of the segment, beginning with the start cell, as in a [`Route`](super::Route).
    pub cells: Vec<IVec2>,
    /// The goal at which the complete route ends.
    pub goal: IVec2,
}

/// A node of the coarse search: the cell at which a path enters a span. Indices are row-major.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SpanNode {
    /// The path cost in cells. It is the first field so that nodes are ordered by cost.
    cost: u64,
    cell_index: usize,
    /// The cell index of the waypoint, if the path has already passed it.
    waypoint_index: Option<usize>,
}

impl Level {
    /// Finds the first segment of a safe route from `start` to any of `goals`, for a player who
    /// holds `keys`. Returns `None` if no goal is reachable.
    ///
    /// In a small level the result is the complete route of [`Level::find_safest_route`]. In a
    /// large level it is a prefix of a near-optimal route.
    pub fn find_partial_path(
        &self,
        start: IVec2,
        goals: &[IVec2],
        keys: KeyColourSet,
    ) -> Option<PartialPath> {
        if self.cells.len() <= MAX_EXACT_SEARCH_CELLS {
            let cells = self.find_safest_route(start, goals, keys)?.cells;
            return Some(PartialPath { goal: *cells.last()?, cells });
        }
        let traversal_table = self.build_eventual_traversal_table();
        let goal_node = self.run_coarse_search(&traversal_table, start, goals, keys)?;
        let waypoint =
            self.cell_from_index(goal_node.waypoint_index.unwrap_or(goal_node.cell_index));
        let strategy = RouteStrategy::ApproximateSafest;
        let segment = self.run_a_star(&traversal_table, start, &[waypoint], keys, strategy)?;
        Some(PartialPath { cells: segment.cells, goal: self.cell_from_index(goal_node.cell_index) })
    }

    /// Runs Dijkstra's algorithm over spans, and returns the node of the cheapest of `goals`.
    fn run_coarse_search(
        &self,
        traversal_table: &[TraversalBounds],
        start: IVec2,
        goals: &[IVec2],
        keys: KeyColourSet,
    ) -> Option<SpanNode> {
        let width = self.size.x as usize;
        let get_traversal = |index: usize| &traversal_table[usize::from(self.cells[index])];
        let mut goal_indices: Vec<usize> =
            goals.iter().filter_map(|&goal| self.compute_cell_index(goal)).collect();
        goal_indices.sort_unstable();
        let mut visited = FixedBitSet::with_capacity(self.cells.len());
        let start_node =
            SpanNode { cost: 0, cell_index: self.compute_cell_index(start)?, waypoint_index: None };
        let mut open_set = BinaryHeap::from([Reverse(start_node)]);
        let mut best_goal = None::<SpanNode>;
        while let Some(Reverse(node)) = open_set.pop()
            && best_goal.is_none_or(|goal| node.cost < goal.cost)
        {
            if visited[node.cell_index] {
                continue;
            }
            let current = get_traversal(node.cell_index);
            let row_start = node.cell_index / width * width;
            let span = self.find_span(node.cell_index, row_start..row_start + width, current, keys);
            visited.insert_range(span.clone());
            // Extends the path along the span to `via_index`, and then to `target_index`.
            let create_successor = |via_index: usize, target_index: usize| {
                let step_count = (via_index.abs_diff(node.cell_index) + 1) as u64;
                let cost = node.cost
                    + step_count * (1 + HAZARD_PENALTY * u64::from(current.has_cost_penalty));
                let is_waypoint = via_index != node.cell_index && cost >= MIN_WAYPOINT_COST;
                let waypoint_index = node.waypoint_index.or(is_waypoint.then_some(target_index));
                SpanNode { cost, cell_index: target_index, waypoint_index }
            };
            let first_goal = goal_indices.partition_point(|&goal| goal < span.start);
            let span_goals = goal_indices[first_goal..].iter().take_while(|&&goal| goal < span.end);
            best_goal = span_goals.map(|&goal| create_successor(goal, goal)).chain(best_goal).min();

            let mut enqueue_neighbour = |via_index: usize, target_index: usize| {
                let target = get_traversal(target_index);
                if !visited[target_index] && current.can_traverse_to(target, keys) {
                    let destinations = target
                        .teleport_targets
                        .iter()
                        .filter_map(|&cell| self.compute_cell_index(cell))
                        .chain(target.is_crossable.then_some(target_index))
                        .filter(|&index| get_traversal(index).can_be_entered());
                    open_set.extend(
                        destinations.map(|index| Reverse(create_successor(via_index, index))),
                    );
                }
            };
            if span.start > row_start {
                enqueue_neighbour(span.start, span.start - 1);
            }
            if span.end < row_start + width {
                enqueue_neighbour(span.end - 1, span.end);
            }
            let adjacent_starts = [span.start.checked_sub(width), Some(span.start + width)];
            for adjacent_start in
                adjacent_starts.into_iter().flatten().filter(|&index| index < self.cells.len())
            {
                let mut offset = 0;
                while offset < span.len() {
                    let equal_count = count_leading_equal_cells(
                        &self.cells[adjacent_start + offset..adjacent_start + span.len()],
                    );
                    let nearest_offset =
                        (node.cell_index - span.start).clamp(offset, offset + equal_count - 1);
                    enqueue_neighbour(span.start + nearest_offset, adjacent_start + nearest_offset);
                    offset += equal_count;
                }
            }
        }
        best_goal
    }

    /// Returns the contiguous range of `row` around `cell_index` whose cells have the same tile. If
    /// that tile is a teleporter or is not walkable, the range contains only `cell_index`.
    fn find_span(
        &self,
        cell_index: usize,
        row: Range<usize>,
        traversal: &TraversalBounds,
        keys: KeyColourSet,
    ) -> Range<usize> {
        if !(traversal.teleport_targets.is_empty() && traversal.can_traverse_to(traversal, keys)) {
            return cell_index..cell_index + 1;
        }
        let preceding = self.cells[row.start..cell_index].iter().rev();
        let preceding_count = preceding.take_while(|&&tile| tile == self.cells[cell_index]).count();
        let following_count = count_leading_equal_cells(&self.cells[cell_index..row.end]);
        cell_index - preceding_count..cell_index + following_count
    }
}

/// Counts the leading elements of `cells` that equal the first element.
fn count_leading_equal_cells(cells: &[u8]) -> usize {
    // Complete chunks are compared first, because the comparison within a chunk is branchless.
    const CHUNK_LENGTH: usize = 32;
    let is_uniform = |chunk: &&[u8; CHUNK_LENGTH]| {
        chunk.iter().fold(true, |all_equal, &tile| all_equal & (tile == cells[0]))
    };
    let prefix_length = cells.as_chunks().0.iter().take_while(is_uniform).count() * CHUNK_LENGTH;
    prefix_length + cells[prefix_length..].iter().take_while(|&&tile| tile == cells[0]).count()
}
