//! Enemy pathfinding: a flow field of the shortest paths to the player.

use bevy::{platform::hash::FixedHasher, prelude::*};
use indexmap::IndexMap;
use pathfinding::directed::dijkstra::dijkstra_reach;
use serde::{Deserialize, Serialize};

use super::Enemy;
use crate::{
    engine::Run,
    modes::maze::Player,
    world::{Body, DoorType, Level, Tile},
};

/// The cost at which the search stops. All path costs are in tenths of a cell.
const MAX_PATH_COST: u32 = 260;
const ORTHOGONAL_STEP_COST: u32 = 10;
const DIAGONAL_STEP_COST: u32 = 14;
/// The additional cost of entering a closed door.
const DOOR_COST: u32 = 60;
/// The additional cost of entering a damaging floor or a teleporter.
const HAZARD_COST: u32 = 40;
/// The interval between rebuilds while the player stays in one cell. Opened doors and moved floors
/// also change the shortest paths.
const REBUILD_INTERVAL_TICKS: u32 = 60;

/// The shortest paths to the player from every nearby cell.
///
/// All enemies share one bounded Dijkstra search from the player's cell, so the cost does not
/// depend on the size of the level.
#[derive(Resource, Default, Serialize, Deserialize)]
pub struct FlowField {
    /// The player's cell at the last rebuild.
    #[serde(rename = "from")]
    origin: Option<IVec2>,
    /// Maps each reached cell to the next cell on its path and the total path cost.
    #[serde(with = "indexmap::map::serde_seq", rename = "ways")]
    paths: IndexMap<IVec2, (IVec2, u32), FixedHasher>,
}

impl FlowField {
    /// The extent of the field along a straight, unobstructed corridor.
    pub(super) const RANGE_CELLS: f32 = (MAX_PATH_COST / ORTHOGONAL_STEP_COST) as f32;

    /// Returns the next cell on the path from `cell` to the player, or `None` if `cell` is outside
    /// the field.
    pub fn next_cell(&self, cell: IVec2) -> Option<IVec2> {
        self.paths.get(&cell).map(|&(next_cell, _)| next_cell)
    }

    /// Returns the cost of the path from `cell` to the player in tenths of a cell, or `None` if
    /// `cell` is outside the field.
    pub(super) fn path_cost(&self, cell: IVec2) -> Option<u32> {
        self.paths.get(&cell).map(|&(_, cost)| cost)
    }
}

/// Rebuilds the flow field when the player changes cell and every [`REBUILD_INTERVAL_TICKS`],
/// provided that an enemy is within [`FlowField::RANGE_CELLS`] of the player.
pub(super) fn update_flow_field(
    run: Res<Run>,
    level: Res<Level>,
    player: Single<&Body, With<Player>>,
    enemies: Query<&Body, With<Enemy>>,
    mut flow_field: ResMut<FlowField>,
) {
    let origin = Level::cell_at(player.position);
    let is_in_range = |body: &Body| {
        body.position.distance_squared(player.position)
            < FlowField::RANGE_CELLS * FlowField::RANGE_CELLS
    };
    let is_stale =
        flow_field.origin != Some(origin) || run.tick.is_multiple_of(REBUILD_INTERVAL_TICKS);
    if !is_stale || !enemies.iter().any(is_in_range) {
        return;
    }
    let level = &*level;
    let is_reversible = |a: &Tile, b: &Tile| a.can_traverse_to(b) && b.can_traverse_to(a);
    let list_successors = |&cell: &IVec2| {
        level.iter_neighbours(cell, is_reversible).filter_map(move |(neighbour, _)| {
            let is_orthogonal = (neighbour - cell).length_squared() == 1;
            let step_cost = if is_orthogonal { ORTHOGONAL_STEP_COST } else { DIAGONAL_STEP_COST };
            let tile = level.tile(neighbour);
            if level.is_blocked(neighbour) {
                (tile.door == Some(DoorType::Plain)).then_some((neighbour, step_cost + DOOR_COST))
            } else {
                let is_hazard = tile.damage_per_second > 0 || tile.triggers.teleport.is_some();
                Some((neighbour, step_cost + HAZARD_COST * u32::from(is_hazard)))
            }
        })
    };
    let paths = dijkstra_reach(&origin, list_successors)
        .take_while(|item| item.total_cost <= MAX_PATH_COST)
        .map(|item| (item.node, (item.parent.unwrap_or(origin), item.total_cost)));
    flow_field.origin = Some(origin);
    flow_field.paths.clear();
    flow_field.paths.extend(paths);
}
