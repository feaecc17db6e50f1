//! Selects a reachable position for the key that a flying enemy drops.

use bevy::prelude::*;
use pathfinding::directed::bfs::bfs_reach;

use crate::world::{Body, Level, Tile};

/// The maximum number of cells that the breadth-first search visits. It covers a corridor as long
/// as the longest weapon range, or a room of 128x128 cells.
const MAX_SEARCHED_CELLS: usize = 1 << 14;

/// Returns the point nearest to `position` that has a non-damaging floor and that `player` can walk
/// to and return from. Returns `position` if the search finds none.
pub(super) fn find_key_position(level: &Level, position: Vec3, player: &Body) -> Vec3 {
    let is_reversible = |a: &Tile, b: &Tile| a.can_traverse_to(b) && b.can_traverse_to(a);
    let list_neighbours = |&cell: &IVec2| {
        let neighbours = level.iter_neighbours(cell, is_reversible).map(|(neighbour, _)| neighbour);
        neighbours.filter(|&neighbour| !level.is_blocked(neighbour))
    };
    let nearest_cell = bfs_reach(find_standing_cell(level, player), list_neighbours)
        .take(MAX_SEARCHED_CELLS)
        .filter(|&cell| level.tile(cell).damage_per_second == 0)
        .min_by_key(|&cell| cell.distance_squared(Level::cell_at(position)));
    match nearest_cell.filter(|&cell| cell != Level::cell_at(position)) {
        Some(cell) => level.centre_of(cell),
        None => position,
    }
}

/// Returns the cell of `player` or, during a jump over a pit, the nearest cell whose floor is
/// within climbing height.
fn find_standing_cell(level: &Level, player: &Body) -> IVec2 {
    let player_cell = Level::cell_at(player.position);
    let is_within_climb_height = |&cell: &IVec2| {
        let height_above_floor = player.position.y - level.tile(cell).floor;
        !level.is_blocked(cell)
            && height_above_floor.abs() <= Body::MAX_CLIMB_HEIGHT + Body::HEIGHT_EPSILON
    };
    let nearby_cells = (-2..=2).flat_map(|y| (-2..=2).map(move |x| player_cell + IVec2::new(x, y)));
    nearby_cells
        .filter(is_within_climb_height)
        .min_by_key(|cell| cell.distance_squared(player_cell))
        .unwrap_or(player_cell)
}
