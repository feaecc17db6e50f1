//! Flying movement. A flying enemy crosses pits, ledges and hazards, oscillates laterally,
//! approaches to attack, and retreats during its cooldown.

use bevy::{math::ops, prelude::*};
use serde::Deserialize;

use super::{Enemy, FlowField, chase::find_waypoint};
use crate::{
    content::BoundedF32,
    engine::Run,
    modes::maze::{OpenDoor, difficulty::DifficultyModifiers},
    world::{Body, EnemyKind, Level},
};

/// The maximum vertical speed, in cells per second.
const CLIMB_SPEED: f32 = 2.5;
/// The angular frequency of the lateral oscillation, in radians per second.
const STRAFE_ANGULAR_FREQUENCY: f32 = 4.0;
/// The minimum distance to keep from the target during the attack cooldown, in cells.
const RETREAT_DISTANCE: f32 = 3.5;
/// The minimum height above the floor, in cells.
const FLOOR_CLEARANCE: f32 = 0.15;

/// The `flies` behaviour: the parameters of an enemy's flight.
#[derive(Component, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FlightBehaviour {
    /// The preferred height above the target's base position, in cells.
    height: BoundedF32<0, 8>,
    /// The peak lateral speed, as a fraction of the enemy's speed.
    #[serde(rename = "weave")]
    strafe_amplitude: BoundedF32<0, 2>,
}

/// Steers each flying enemy relative to its visible target, or else towards its waypoint, and keeps
/// it between the floor and the ceiling.
pub(super) fn move_flying_enemies(
    run: Res<Run>,
    level: Res<Level>,
    flow_field: Res<FlowField>,
    time: Res<Time>,
    mut enemies: Query<(&FlightBehaviour, &Enemy, &EnemyKind, &mut Body)>,
    mut door_requests: MessageWriter<OpenDoor>,
) {
    let scaled_delta_secs =
        DifficultyModifiers::from_run(&run).speed_multiplier * time.delta_secs();
    for (behaviour, enemy, kind, mut body) in &mut enemies {
        let steering = match enemy.visible_target_position() {
            _ if !enemy.is_hunting() => Vec2::ZERO,
            Some(target_position) => {
                let target_offset = (target_position - body.position).xz();
                let attack_distance = kind.attacks.first().map_or(0.0, |attack| attack.range * 0.6);
                let preferred_distance = if run.tick < enemy.next_attack_tick {
                    attack_distance.max(RETREAT_DISTANCE)
                } else {
                    attack_distance
                };
                let forward = target_offset.normalize_or_zero();
                let phase = run.seconds() * STRAFE_ANGULAR_FREQUENCY + enemy.spawn_index as f32;
                let strafe = ops::sin(phase) * *behaviour.strafe_amplitude;
                forward * (target_offset.length() - preferred_distance).clamp(-1.0, 1.0)
                    + forward.perp() * strafe
            }
            None => find_waypoint(enemy, kind, &body, &level, &flow_field, &mut door_requests)
                .map_or(Vec2::ZERO, |waypoint| (waypoint - body.position).xz().normalize_or_zero()),
        };
        let current_tile = level.tile_at(body.position);
        let probe_position = body.position + (steering.normalize_or_zero() * 0.7).extend(0.0).xzy();
        let next_tile = Some(level.tile(Level::cell_at(probe_position)))
            .filter(|tile| !tile.is_barrier())
            .unwrap_or(current_tile);
        let floor_height = current_tile.floor.max(next_tile.floor);
        let ceiling_height = current_tile.ceiling.min(next_tile.ceiling);
        let base_height = enemy
            .visible_target_position()
            .filter(|_| enemy.is_awake())
            .map_or(current_tile.floor, |position| position.y);
        let target_height = (base_height + *behaviour.height)
            .max(floor_height + FLOOR_CLEARANCE)
            .min(ceiling_height - Body::HEIGHT)
            .max(current_tile.floor);
        let max_step = CLIMB_SPEED * time.delta_secs();
        body.position.y += (target_height - body.position.y).clamp(-max_step, max_step);
        body.slide(&level, steering.clamp_length_max(1.0) * kind.speed * scaled_delta_secs);
    }
}
