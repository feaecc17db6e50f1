//! Softlock detection: a backward search from the exits finds the nodes that cannot reach one.

use std::collections::VecDeque;

use bevy::prelude::*;
use fixedbitset::FixedBitSet;

use super::{SearchNode, StateSpaceSearch};
use crate::world::grid::CARDINAL_DIRECTIONS;

impl StateSpaceSearch<'_> {
    /// Returns the first cell, in row-major order, of any visited node that cannot reach an exit.
    pub fn find_softlock(mut self) -> Option<IVec2> {
        // For each state, the visited cells that are not yet known to reach an exit.
        let mut softlock_candidates: Vec<_> =
            self.state_data.iter().map(|data| data.visited_cells.clone()).collect();
        let mut timer_predecessors = vec![Vec::new(); self.state_data.len()];
        for (state_index, data) in self.state_data.iter().enumerate() {
            for &successor in &data.timer_successors {
                timer_predecessors[successor].push(state_index);
            }
        }
        let level = self.level;
        let mut queue = VecDeque::new();
        let mut mark_solvable = |(state_index, cell): SearchNode,
                                 queue: &mut VecDeque<SearchNode>| {
            let candidates = &mut softlock_candidates[state_index];
            if let Some(index) = level.compute_cell_index(cell).filter(|&index| candidates[index]) {
                candidates.remove(index);
                queue.push_back((state_index, cell));
            }
        };
        for exit in level.collect_possible_exits() {
            (0..self.state_data.len())
                .map(|state_index| (state_index, exit))
                .filter(|&node| self.is_exit(node))
                .for_each(|node| mark_solvable(node, &mut queue));
        }
        while let Some(node @ (state_index, cell)) = queue.pop_front() {
            for source in CARDINAL_DIRECTIONS.map(|direction| (state_index, cell + direction)) {
                if self.is_visited(source)
                    && self.simulate_step(source, cell).is_some_and(|(target, _)| target == node)
                {
                    mark_solvable(source, &mut queue);
                }
            }
            for &source in self.predecessors.get(&node).into_iter().flatten() {
                mark_solvable(source, &mut queue);
            }
            for &predecessor in &timer_predecessors[state_index] {
                mark_solvable((predecessor, cell), &mut queue);
            }
        }
        softlock_candidates
            .iter()
            .filter_map(FixedBitSet::minimum)
            .min()
            .map(|index| level.cell_from_index(index))
    }
}
