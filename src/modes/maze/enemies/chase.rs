//! Ground movement: enemies follow the flow field around walls, through doors and up ledges, and
//! are pushed apart when they overlap.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Enemy, FlowField};
use crate::{
    engine::Run,
    modes::maze::{difficulty::DifficultyModifiers, level::doors::OpenDoor},
    world::{Body, DoorType, EnemyKind, Level},
};

/// The `chase` behaviour: an enemy walks towards its target. Every enemy has it, unless its kind
/// sets `chase = false`.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Chase;

/// The distance at which an enemy stops approaching, as a fraction of its first attack's range.
const STOP_RANGE_FRACTION: f32 = 0.7;
/// The vertical speed when climbing or descending a ledge, in cells per second.
const CLIMB_SPEED: f32 = 2.0;
/// The distance, in cells, that an enemy keeps from a target on an unclimbable ledge, so that the
/// edge does not block its line of sight.
const LEDGE_STANDOFF_DISTANCE: f32 = 3.5;

/// Moves each hunting enemy that has [`Chase`] towards its waypoint, and writes [`OpenDoor`] for an
/// unlocked door on its path. Other awake enemies only move vertically, towards the floor.
pub(super) fn chase_targets(
    run: Res<Run>,
    level: Res<Level>,
    flow_field: Res<FlowField>,
    time: Res<Time>,
    mut enemies: Query<(&Enemy, &EnemyKind, &mut Body), With<Chase>>,
    mut door_requests: MessageWriter<OpenDoor>,
) {
    let scaled_delta_secs =
        DifficultyModifiers::from_run(&run).speed_multiplier * time.delta_secs();
    for (enemy, kind, mut body) in enemies.iter_mut().filter(|(enemy, ..)| enemy.is_awake()) {
        let waypoint = enemy
            .is_hunting()
            .then(|| find_waypoint(enemy, kind, &body, &level, &flow_field, &mut door_requests))
            .flatten();
        let direction = waypoint
            .map_or(Vec2::ZERO, |waypoint| (waypoint - body.position).xz().normalize_or_zero());
        adjust_height(&mut body, &level, direction, CLIMB_SPEED * time.delta_secs());
        move_body_on_ground(&mut body, &level, direction * kind.speed * scaled_delta_secs);
    }
}

/// Returns the position that a hunting enemy moves towards, or `None` if it should stop. Writes to
/// `door_requests` if the next cell is a closed door without a lock.
pub(super) fn find_waypoint(
    enemy: &Enemy,
    kind: &EnemyKind,
    body: &Body,
    level: &Level,
    flow_field: &FlowField,
    door_requests: &mut MessageWriter<OpenDoor>,
) -> Option<Vec3> {
    let visible_target = enemy.visible_target_position();
    let target_offset = enemy.target_position - body.position;
    let stop_distance =
        kind.attacks.first().map_or(0.0, |attack| attack.range * STOP_RANGE_FRACTION);
    match flow_field.next_cell(Level::cell_at(body.position)) {
        _ if visible_target.is_some() && target_offset.length() < stop_distance => None,
        _ if enemy.infighting_target.is_some() => visible_target,
        // Follow the flow field until the player is visible in an adjacent, unblocked cell.
        Some(next_cell)
            if next_cell != Level::cell_at(enemy.target_position)
                || level.is_blocked(next_cell)
                || visible_target.is_none() =>
        {
            if level.is_blocked(next_cell) && level.tile(next_cell).door == Some(DoorType::Plain) {
                door_requests.write(OpenDoor(next_cell));
            }
            Some(level.centre_of(next_cell))
        }
        None if target_offset.y > Body::MAX_CLIMB_HEIGHT
            && target_offset.xz().length() < LEDGE_STANDOFF_DISTANCE =>
        {
            visible_target.is_none().then(|| body.position - target_offset)
        }
        // The player is shooting from beyond both sight range and the flow field. Approach in a
        // straight line if nothing obstructs it.
        None if visible_target.is_none()
            && target_offset.length() >= FlowField::RANGE_CELLS - 1.0 =>
        {
            level
                .has_line_of_sight(body.chest(), body.chest() + target_offset)
                .then_some(enemy.target_position)
        }
        _ => visible_target,
    }
}

/// Moves `body` vertically by at most `max_step` cells: towards the top of a climbable ledge in
/// `direction`, or else towards the floor of its own tile.
fn adjust_height(body: &mut Body, level: &Level, direction: Vec2, max_step: f32) {
    let current_tile = level.tile_at(body.position);
    let probe_position = body.position + (direction * (body.radius + 0.1)).extend(0.0).xzy();
    let next_tile = level.tile_at(probe_position);
    let is_ledge = next_tile.floor > current_tile.floor + Body::MAX_STEP_HEIGHT
        && current_tile.can_traverse_to(next_tile);
    let target_height = if is_ledge { next_tile.floor } else { current_tile.floor };
    body.position.y += (target_height - body.position.y).clamp(-max_step, max_step);
}

/// Moves `body` horizontally by `displacement`, unless the floor height would change by more than
/// it can climb. An enemy may drop a key, so it must not enter an area that has no return path.
pub(super) fn move_body_on_ground(body: &mut Body, level: &Level, displacement: Vec2) {
    let mut moved_body = *body;
    moved_body.slide(level, displacement);
    let old_floor_height = level.tile_at(body.position).floor;
    let new_floor_height = level.tile_at(moved_body.position).floor;
    let height_difference = (new_floor_height - old_floor_height).abs();
    if height_difference <= Body::MAX_CLIMB_HEIGHT + Body::HEIGHT_EPSILON {
        moved_body.position.y = moved_body.position.y.max(new_floor_height);
        *body = moved_body;
    }
}

/// An enemy's sort key, `(row, column, spawn_index)`, and its body.
type SpatialIndexEntry = ((i32, i32, u32), Body);

/// Pushes overlapping enemies apart. A list sorted by cell limits the overlap tests to the 3x3
/// cells around each enemy.
pub(super) fn separate_enemies(
    level: Res<Level>,
    mut enemies: Query<(&Enemy, &mut Body), With<Chase>>,
    mut spatial_index: Local<Vec<SpatialIndexEntry>>,
) {
    let compute_key =
        |body: &Body, spawn_index| (body.position.z as i32, body.position.x as i32, spawn_index);
    spatial_index.clear();
    spatial_index.extend(
        enemies
            .iter()
            .filter(|(enemy, _)| enemy.is_awake())
            .map(|(enemy, body)| (compute_key(body, enemy.spawn_index), *body)),
    );
    spatial_index.sort_unstable_by_key(|&(key, _)| key);
    for (enemy, mut body) in enemies.iter_mut().filter(|(enemy, _)| enemy.is_awake()) {
        let (row, column, _) = compute_key(&body, 0);
        let neighbours = (row - 1..=row + 1).flat_map(|row| {
            let start_index = spatial_index.partition_point(|&(key, _)| key < (row, column - 1, 0));
            spatial_index[start_index..]
                .iter()
                .take_while(move |&&(key, _)| key < (row, column + 2, 0))
        });
        let compute_separation = |&((.., other_index), other): &SpatialIndexEntry| {
            let offset = (body.position - other.position).xz();
            let overlap = (body.radius + other.radius - offset.length()).max(0.0);
            // Enemies at the same position separate along X by spawn index. For the enemy's own
            // entry the indices are equal, so the result is zero.
            let fallback_direction = Vec2::X * enemy.spawn_index.cmp(&other_index) as i32 as f32;
            offset.normalize_or(fallback_direction) * overlap / 2.0
        };
        let separation: Vec2 = neighbours.map(compute_separation).sum();
        if separation != Vec2::ZERO {
            move_body_on_ground(&mut body, &level, separation.clamp_length_max(0.1));
        }
    }
}
