//! Enemy perception: line-of-sight checks, and hearing the player's weapon.

use bevy::prelude::*;

use super::{Enemy, FlowField};
use crate::{
    engine::Run,
    modes::maze::{Figure, Fired, Player, SpatialAudio, Weapon},
    world::{Body, Level},
};

/// The maximum [`FlowField::path_cost`] at which an enemy hears a shot.
const MAX_HEARING_PATH_COST: u32 = 100;
/// The interval between an enemy's line-of-sight checks, which are staggered by spawn index.
const SIGHT_CHECK_INTERVAL_TICKS: u32 = 6;

/// Updates each enemy's target, and wakes the enemies that see the player or hear a shot.
pub(super) fn update_perception(
    run: Res<Run>,
    level: Res<Level>,
    flow_field: Res<FlowField>,
    mut shots: MessageReader<Fired>,
    weapons: Query<&Weapon>,
    player: Single<&Body, With<Player>>,
    enemy_bodies: Query<&Body, With<Enemy>>,
    mut enemies: Query<(&mut Enemy, &Body, &Figure)>,
    mut audio: SpatialAudio,
) {
    let fired_weapons = weapons.iter_many(shots.read().map(|shot| shot.weapon));
    let has_audible_shot = fired_weapons.filter(|weapon| !weapon.silent).count() > 0;
    let eye_position = Player::compute_eye_position(&player);
    for (mut enemy, body, figure) in &mut enemies {
        let mut infighting_body =
            enemy.infighting_target.and_then(|target| enemy_bodies.get(target).ok());
        if (run.tick + enemy.spawn_index).is_multiple_of(SIGHT_CHECK_INTERVAL_TICKS) {
            enemy.sees_player = body.position.distance(player.position)
                < level.atmosphere.view_distance
                && figure
                    .compute_line_of_sight_points(body, &level)
                    .into_iter()
                    .any(|point| level.has_line_of_sight(point, eye_position));
            infighting_body = infighting_body
                .filter(|target| level.has_line_of_sight(body.chest(), target.chest()));
        }
        enemy.infighting_target = enemy.infighting_target.filter(|_| infighting_body.is_some());
        enemy.target_position = infighting_body.unwrap_or(*player).position;
        let can_hear_shot = || {
            has_audible_shot
                && flow_field
                    .path_cost(Level::cell_at(body.position))
                    .is_some_and(|cost| cost <= MAX_HEARING_PATH_COST)
        };
        if !enemy.is_awake() && (enemy.sees_player || can_hear_shot()) {
            enemy.wake_at_tick(run.tick);
            audio.play_sound_at("alert", body.position);
        }
    }
}
