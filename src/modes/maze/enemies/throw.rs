//! The throw ability: an enemy with no path to the player uses a ranged attack, so that an
//! unreachable ledge gives no immunity.

use std::ops::Range;

use bevy::prelude::*;
use serde::Deserialize;

use super::{Enemy, FlowField};
use crate::{
    content::Id,
    engine::Run,
    formats::Gallery,
    modes::maze::{Shot, SpatialAudio, difficulty::DifficultyModifiers},
    world::{Body, Level},
};

const THROW_ABILITY: Id = Id("throw");
/// The distances to the player at which an enemy throws, in cells.
const THROW_RANGE: Range<f32> = 1.2..16.0;
/// The speed of a thrown projectile, in cells per second.
const PROJECTILE_SPEED: f32 = 7.0;

/// The `throws` behaviour: the parameters of an enemy's fallback ranged attack.
#[derive(Component, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ThrowBehaviour {
    sprite: Id,
    damage: u32,
    #[serde(rename = "windup")]
    windup_ticks: u32,
    #[serde(rename = "rest")]
    cooldown_ticks: u32,
}

/// Starts the windup when the player is visible and in range but unreachable, and spawns the
/// projectile when it ends.
pub(super) fn throw_projectiles(
    run: Res<Run>,
    gallery: Res<Gallery>,
    flow_field: Res<FlowField>,
    mut throwers: Query<(Entity, &ThrowBehaviour, &mut Enemy, &Body)>,
    mut audio: SpatialAudio,
    mut commands: Commands,
) {
    let difficulty = DifficultyModifiers::from_run(&run);
    for (entity, behaviour, mut enemy, body) in &mut throwers {
        let cooldown_ticks = difficulty.scale_cooldown(behaviour.cooldown_ticks);
        let should_throw = || {
            enemy.infighting_target.is_none()
                && enemy
                    .visible_target_position()
                    .is_some_and(|position| THROW_RANGE.contains(&position.distance(body.position)))
                && flow_field.next_cell(Level::cell_at(body.position)).is_none()
        };
        if enemy.is_ability_ready(THROW_ABILITY, run.tick) && should_throw() {
            let end_tick = run.tick.saturating_add(behaviour.windup_ticks);
            enemy.start_ability_windup(THROW_ABILITY, end_tick);
            audio.play_sound_at("windup", body.position);
        } else if enemy.try_activate_ability(THROW_ABILITY, run.tick, cooldown_ticks) {
            // Aim at the head, because the edge of a ledge occludes the rest of the body.
            let direction =
                (enemy.target_position + Vec3::Y * 0.15 - body.position).normalize_or(Vec3::X);
            let damage = difficulty.scale_damage(behaviour.damage);
            let shot = Shot::new(direction * PROJECTILE_SPEED, damage, entity);
            commands.spawn(shot.into_bundle(body.chest(), gallery.get(&behaviour.sprite)));
            audio.play_sound_at("lob", body.position);
        }
    }
}
