//! Flood fill over a level's connected regions, and the default start cell and heading.

use std::collections::VecDeque;

use bevy::prelude::*;

use super::{CARDINAL_DIRECTIONS, KeyColourSet, Level};

impl Level {
    /// Returns a start cell in the largest connected region, near the centre of the map, or `None`
    /// if every cell is a barrier.
    ///
    /// It prefers a plain floor cell with a wall 9 cells to the east, so that the initial view is
    /// not empty.
    pub(crate) fn find_default_start(&self) -> Option<IVec2> {
        let mut visited = vec![false; self.cells.len()];
        let mut largest_region: Option<(usize, IVec2)> = None;
        // The cell with the lowest rank is preferred.
        let compute_rank = |cell: IVec2| {
            let has_view = self.tile(cell + IVec2::X * 9).solid
                && (1..9).all(|x| !self.tile(cell + IVec2::X * x).solid);
            (
                self.tile(cell).symbol != '.',
                self.tile(cell).door.is_some(),
                !has_view,
                cell.distance_squared(self.size / 2),
            )
        };
        for (seed, _) in self.cells_with(|tile| !tile.is_barrier()) {
            if self.compute_cell_index(seed).is_some_and(|index| !visited[index]) {
                let mut area = 1;
                let mut best_candidate = (compute_rank(seed), seed.to_array());
                self.run_flood_fill(&[seed], &mut visited, |_, cell| {
                    if self.tile(cell).is_barrier() {
                        return false;
                    }
                    area += 1;
                    best_candidate = best_candidate.min((compute_rank(cell), cell.to_array()));
                    true
                });
                largest_region = largest_region
                    .filter(|&(max_area, _)| max_area >= area)
                    .or(Some((area, best_candidate.1.into())));
            }
        }
        largest_region.map(|(_, cell)| cell)
    }

    /// Returns the 4-connected region around `cell` whose cells have the same symbol as `cell`.
    pub fn find_connected_cells(&self, cell: IVec2) -> Vec<IVec2> {
        let mut region = vec![cell];
        self.run_flood_fill(&[cell], &mut vec![false; self.cells.len()], |_, neighbour| {
            let has_same_tile = self.tile_index(neighbour) == self.tile_index(cell);
            region.extend(has_same_tile.then_some(neighbour));
            has_same_tile
        });
        region
    }

    /// Returns the heading, in degrees, of the first step from the start cell towards an exit. If
    /// there is no route, returns the heading of the first unblocked direction, or else 0 (east).
    pub(crate) fn compute_default_heading(&self) -> f32 {
        let open_directions: Vec<_> = CARDINAL_DIRECTIONS
            .into_iter()
            .filter(|&direction| !self.tile(self.start + direction).is_barrier())
            .collect();
        // The search is slow in a large maze, and unnecessary if only one direction is open.
        let path = (open_directions.len() > 1)
            .then(|| self.find_partial_path(self.start, &self.exits, KeyColourSet::FULL))
            .flatten();
        let first_step = path.and_then(|path| Some(*path.cells.get(1)? - self.start));
        let direction =
            first_step.or(open_directions.first().copied()).unwrap_or(IVec2::X).as_vec2();
        ops::atan2(direction.y, direction.x).to_degrees().round().rem_euclid(360.0)
    }

    /// Runs a breadth-first flood fill from `seeds`. It enters each neighbour that is not `visited`
    /// and for which `try_enter(cell, neighbour)` returns `true`.
    pub(super) fn run_flood_fill(
        &self,
        seeds: &[IVec2],
        visited: &mut [bool],
        mut try_enter: impl FnMut(IVec2, IVec2) -> bool,
    ) {
        for index in seeds.iter().filter_map(|&seed| self.compute_cell_index(seed)) {
            visited[index] = true;
        }
        let mut queue = VecDeque::from_iter(seeds.iter().copied());
        while let Some(cell) = queue.pop_front() {
            for neighbour in CARDINAL_DIRECTIONS.map(|direction| cell + direction) {
                let Some(index) = self.compute_cell_index(neighbour) else { continue };
                if !visited[index] && try_enter(cell, neighbour) {
                    visited[index] = true;
                    queue.push_back(neighbour);
                }
            }
        }
    }
}
