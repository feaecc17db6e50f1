//! The charge ability: an enemy runs in a straight line, faster than the player, and is stunned if
//! it collides with a wall.

use bevy::prelude::*;
use serde::Deserialize;

use super::{
    FlowField,
    chase::move_body_on_ground,
    state::{Enemy, EnemyState},
};
use crate::{
    content::{BoundedF32, Id},
    engine::Run,
    modes::maze::{Harm, Health, SpatialAudio, create_spark, difficulty::DifficultyModifiers},
    world::{Body, Level},
};

const CHARGE_ABILITY: Id = Id("charge");
/// The minimum distance to the target, in cells. A shorter charge would leave no time to dodge.
const MIN_CHARGE_DISTANCE: f32 = 3.0;
/// The distance that a charge continues past the target's position, in cells.
const OVERSHOOT_DISTANCE: f32 = 6.0;
/// The margin added to a charging enemy's radius for hit detection, in cells.
const HITBOX_MARGIN: f32 = 0.15;

/// The `charges` behaviour: the parameters of an enemy's charge attack.
#[derive(Component, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ChargeBehaviour {
    /// The charge speed, in cells per second.
    speed: BoundedF32<1, 30>,
    /// The maximum distance to the target at which a charge starts, in cells.
    range: BoundedF32<3, 60>,
    damage: u32,
    #[serde(rename = "windup")]
    windup_ticks: u32,
    #[serde(rename = "rest")]
    cooldown_ticks: u32,
    /// The duration of the stun after a wall collision.
    #[serde(rename = "daze")]
    stun_ticks: u32,
}

/// Starts the windup when a visible target is in range at a similar height, and starts the charge
/// when the windup ends.
pub(super) fn start_charges(
    run: Res<Run>,
    time: Res<Time>,
    flow_field: Res<FlowField>,
    mut chargers: Query<(&ChargeBehaviour, &mut Enemy, &Body)>,
    mut audio: SpatialAudio,
) {
    let difficulty = DifficultyModifiers::from_run(&run);
    for (behaviour, mut enemy, body) in &mut chargers {
        let cooldown_ticks = difficulty.scale_cooldown(behaviour.cooldown_ticks);
        let target_offset = (enemy.target_position - body.position).xz();
        let can_charge = enemy
            .visible_target_position()
            .is_some_and(|position| (position.y - body.position.y).abs() <= Body::MAX_STEP_HEIGHT)
            && (MIN_CHARGE_DISTANCE..*behaviour.range).contains(&target_offset.length())
            && flow_field.next_cell(Level::cell_at(body.position)).is_some();
        if can_charge && enemy.is_ability_ready(CHARGE_ABILITY, run.tick) {
            let end_tick = run.tick.saturating_add(behaviour.windup_ticks);
            enemy.start_ability_windup(CHARGE_ABILITY, end_tick);
            audio.play_sound_at("charge", body.position);
        } else if enemy.try_activate_ability(CHARGE_ABILITY, run.tick, cooldown_ticks) {
            let step_length = *behaviour.speed * time.delta_secs();
            let duration_ticks = (target_offset.length() + OVERSHOOT_DISTANCE) / step_length;
            enemy.state = EnemyState::Charging {
                direction: target_offset.normalize_or(Vec2::X),
                end_tick: run.tick.saturating_add(duration_ticks as u32),
            };
        }
    }
}

/// Moves each charging enemy, damages the entities that it hits, and stuns it if it is obstructed.
pub(super) fn update_charges(
    run: Res<Run>,
    level: Res<Level>,
    time: Res<Time>,
    mut chargers: Query<(Entity, &ChargeBehaviour, &mut Enemy)>,
    mut bodies: Query<(Entity, &mut Body), With<Health>>,
    mut harms: MessageWriter<Harm>,
    mut audio: SpatialAudio,
    mut commands: Commands,
) {
    let difficulty = DifficultyModifiers::from_run(&run);
    let sorted_chargers = chargers.iter_mut().sort_by_key::<&Enemy, _>(|enemy| enemy.spawn_index);
    for (entity, behaviour, mut enemy) in sorted_chargers {
        let EnemyState::Charging { direction, end_tick } = enemy.state else { continue };
        let Ok((_, mut body)) = bodies.get_mut(entity) else { continue };
        let previous_position = body.position;
        let step_length = *behaviour.speed * time.delta_secs();
        move_body_on_ground(&mut body, &level, direction * step_length);
        // Extend the charge while the target is directly ahead, so that it cannot be outrun.
        let target_offset = (enemy.target_position - body.position).xz();
        if target_offset.dot(direction) > 0.0
            && target_offset.perp_dot(direction).abs() < body.radius * 2.0
        {
            let end_tick = end_tick.max(run.tick + (OVERSHOOT_DISTANCE / step_length) as u32);
            enemy.state = EnemyState::Charging { direction, end_tick };
        }
        let hitbox = Body { radius: body.radius + HITBOX_MARGIN, ..*body };
        let is_ahead = |other: &Body| (other.position - hitbox.position).xz().dot(direction) > 0.0;
        let targets = bodies.iter().filter(|(_, other)| is_ahead(other) && hitbox.touches(other));
        for (target, _) in targets {
            let damage = difficulty.scale_damage(behaviour.damage);
            harms.write(Harm::new(target, damage, previous_position).with_attacker(entity));
            enemy.start_strike(run.tick);
        }
        let distance_moved = (hitbox.position - previous_position).xz().dot(direction);
        if enemy.is_charging() && distance_moved < step_length / 2.0 {
            enemy.state =
                EnemyState::Stunned { end_tick: run.tick.saturating_add(behaviour.stun_ticks) };
            commands.spawn(create_spark(hitbox.chest(), run.tick));
            audio.play_sound_at("thud", hitbox.position);
        }
    }
}
