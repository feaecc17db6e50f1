//! Damage to enemies: hazards, flinching, death and key drops.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    flight::FlightBehaviour,
    key_drop::find_key_position,
    state::{Enemy, EnemyPose, EnemyState},
    support::SummonedMinion,
};
use crate::{
    engine::{Hit, Run, Scored, TICKS_PER_SECOND},
    formats::Gallery,
    modes::maze::{
        Figure, Health, Lamp, MODE, Player, SpatialAudio,
        combat::{effects::create_explosion_effect, explosions::Explosive},
        level::{spawn, stats::LevelStats},
    },
    world::{Body, EnemyKind, Level, Pickup, Thing, ThingKinds},
};

const FLINCH_TICKS: u32 = 10;
/// The interval between applications of floor damage.
const HAZARD_INTERVAL_TICKS: u32 = 15;
/// The duration of each frame of a death animation.
const DEATH_FRAME_TICKS: u32 = 9;
/// The factor by which a boss's death animation is lengthened.
const BOSS_DEATH_DURATION_MULTIPLIER: u32 = 3;

/// The `fireproof` behaviour: an enemy takes no damage from hazardous floors.
#[derive(Component, Deserialize)]
pub(super) struct HazardImmunity;

/// A message written when an enemy dies. Read it on the next tick, in
/// [`MazeSystems::Move`](crate::modes::maze::MazeSystems::Move).
#[derive(Message, Clone, Copy, Debug)]
pub struct Killed {
    /// The world position of the centre of the enemy's body.
    pub position: Vec3,
    /// Whether the enemy was a minion summoned by another enemy.
    pub was_summoned: bool,
}

/// Marks a dead enemy until its death animation has ended and its corpse is on the floor.
#[derive(Component, Serialize, Deserialize)]
pub(super) struct DeathAnimation {
    #[serde(rename = "since")]
    death_tick: u32,
    is_boss: bool,
}

/// Every [`HAZARD_INTERVAL_TICKS`], writes a [`Hit`] for each enemy without [`HazardImmunity`] that
/// stands on a tile with a positive `damage_per_second`.
pub(super) fn apply_hazard_damage(
    run: Res<Run>,
    level: Res<Level>,
    enemies: Query<(Entity, &Body), (With<Enemy>, Without<HazardImmunity>)>,
    mut hits: MessageWriter<Hit>,
) {
    for (target, body) in enemies.iter().filter(|_| run.tick.is_multiple_of(HAZARD_INTERVAL_TICKS))
    {
        let tile = level.tile_at(body.position);
        if tile.damage_per_second > 0 && body.position.y <= tile.floor {
            let damage =
                (tile.damage_per_second * HAZARD_INTERVAL_TICKS).div_ceil(TICKS_PER_SECOND);
            hits.write(Hit { target, damage, source_position: None });
        }
    }
}

/// Subtracts each hit's damage from its target enemy's health, and wakes the enemy. The enemy
/// flinches if its kind has `can_flinch`, the hit has a `source_position`, and it is not stunned.
pub(super) fn apply_enemy_hits(
    mut hits: MessageReader<Hit>,
    run: Res<Run>,
    mut enemies: Query<(&mut Enemy, &EnemyKind, &mut Health, &mut Figure, &Body)>,
    mut audio: SpatialAudio,
) {
    for hit in hits.read() {
        let Ok((mut enemy, kind, mut health, mut figure, body)) = enemies.get_mut(hit.target)
        else {
            continue;
        };
        health.0 = health.0.saturating_sub(hit.damage);
        figure.last_hit_tick = Some(run.tick);
        enemy.wake_at_tick(run.tick);
        // Hazard damage has no source position. It causes no flinch, which would stop the enemy on
        // the hazard.
        if kind.can_flinch && hit.source_position.is_some() && !enemy.is_stunned() {
            enemy.state = EnemyState::Flinching { end_tick: run.tick + FLINCH_TICKS };
        }
        if health.0 > 0 {
            audio.play_sound_at("strike", body.position);
        }
    }
}

/// Converts each enemy with zero health to a corpse, counts the kill and writes [`Killed`]. Awards
/// its score unless it was summoned, and spawns its explosion and its key, if any.
pub(super) fn handle_enemy_deaths(
    run: Res<Run>,
    level: Res<Level>,
    kinds: Res<ThingKinds>,
    gallery: Res<Gallery>,
    mut enemies: Query<
        (
            Entity,
            &Thing,
            &EnemyKind,
            &Health,
            &Body,
            &mut Figure,
            Option<&Explosive>,
            Has<SummonedMinion>,
        ),
        With<Enemy>,
    >,
    flying_enemies: Query<(), With<FlightBehaviour>>,
    player: Single<&Body, With<Player>>,
    mut stats: ResMut<LevelStats>,
    mut scores: MessageWriter<Scored>,
    mut kills: MessageWriter<Killed>,
    mut audio: SpatialAudio,
    mut commands: Commands,
) {
    let dead_enemies = enemies.iter_mut().filter(|(_, _, _, health, ..)| health.0 == 0);
    for (entity, thing, kind, _, body, mut figure, explosive, was_summoned) in dead_enemies {
        stats.kills.completed += 1;
        kills.write(Killed { position: body.chest(), was_summoned });
        scores.write_batch((!was_summoned).then_some(Scored(kind.score)));
        audio.play_sound_at("death", body.position);
        figure.art = gallery.get(&thing.sprite).clone();
        figure.last_hit_tick = Some(run.tick);
        if let Some(explosive) = explosive {
            commands.spawn(explosive.create_delayed_explosion(body, run.tick));
        }
        commands
            .entity(entity)
            .queue(spawn::remove_behaviours)
            .remove::<(Enemy, Thing, Lamp)>()
            .insert(DeathAnimation { death_tick: run.tick, is_boss: thing.is_boss() });
        let pickup = kind.dropped_key.map(Pickup::Key);
        if let Some(key_kind) = kinds.iter().find(|kind| pickup.is_some() && kind.pickup == pickup)
        {
            // Ground enemies stay in cells that have a return path, but flying enemies do not.
            let position = match flying_enemies.contains(entity) {
                true => find_key_position(&level, body.position, &player),
                false => body.position,
            };
            // Raise the key above the floor, so that the corpse does not occlude it.
            let key_height = level.tile_at(position).floor + spawn::KEY_DROP_HEIGHT;
            let body = Body { position: position.with_y(key_height), ..*body };
            spawn::insert_kind_components(&mut commands.spawn((MODE, body)), &gallery, key_kind);
        }
    }
}

/// Plays each corpse's death animation, if its sprite has one, and applies gravity. A boss also
/// spawns explosion effects during the animation. Removes [`DeathAnimation`] once the animation has ended
/// and the corpse is grounded.
pub(super) fn animate_deaths(
    run: Res<Run>,
    level: Res<Level>,
    time: Res<Time>,
    gallery: Res<Gallery>,
    mut corpses: Query<(Entity, &DeathAnimation, &mut Body, &mut Figure)>,
    mut commands: Commands,
) {
    for (entity, dying, mut body, mut figure) in &mut corpses {
        let elapsed_ticks = run.tick - dying.death_tick;
        let frame_ticks =
            DEATH_FRAME_TICKS * if dying.is_boss { BOSS_DEATH_DURATION_MULTIPLIER } else { 1 };
        let frame = Some(EnemyPose::Dying as u32 + elapsed_ticks / frame_ticks)
            .filter(|&frame| frame < figure.art.frame_count());
        figure.frame = frame.or(Some(EnemyPose::Dead as u32));
        body.fall(&level, time.delta_secs());
        if dying.is_boss && frame.is_some() && elapsed_ticks.is_multiple_of(DEATH_FRAME_TICKS) {
            let offset = Vec2::from_angle(elapsed_ticks as f32 * 2.4) * 0.5;
            let centre =
                body.position + offset.extend(figure.height * (0.5 + offset.x * 0.6)).xzy();
            commands.spawn(create_explosion_effect(&gallery, centre, 0.5, run.tick));
        }
        if frame.is_none() && body.grounded {
            commands.entity(entity).remove::<DeathAnimation>();
        }
    }
}
