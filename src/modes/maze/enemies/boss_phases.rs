//! Boss phases. When a boss's health falls below a threshold, its stats and behaviours change, and
//! it can send a signal to the level's mechanisms.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::state::{Enemy, EnemyState};
use crate::{
    engine::Run,
    modes::maze::{Banner, Health, Signal, SpatialAudio},
    world::{Body, EnemyKind, Thing, ThingKind},
};

/// The duration of the flinch at each phase transition.
const PHASE_TRANSITION_TICKS: u32 = 40;

/// The number of phases that a boss has entered.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub(in crate::modes::maze) struct BossPhaseProgress(pub usize);

/// Enters, in order, each remaining phase whose threshold is above the boss's health. Each
/// transition writes the phase's signal, applies its stats, and makes the boss flinch for
/// [`PHASE_TRANSITION_TICKS`].
pub(super) fn advance_boss_phases(
    run: Res<Run>,
    mut enemies: Query<(
        Entity,
        &mut Enemy,
        &Thing,
        &mut EnemyKind,
        &Health,
        &Body,
        Option<&BossPhaseProgress>,
    )>,
    mut signals: MessageWriter<Signal>,
    mut banner: ResMut<Banner>,
    mut audio: SpatialAudio,
    mut commands: Commands,
) {
    let mut bosses: Vec<_> =
        enemies.iter_mut().filter(|(_, _, thing, ..)| thing.is_boss()).collect();
    bosses.sort_by_key(|(_, enemy, ..)| enemy.spawn_index);
    for (entity, mut enemy, thing, mut kind, health, body, progress) in bosses {
        // A boss that dies in one hit still enters every phase, because the path to the exit may
        // depend on their signals.
        let triggered_phases = (1..)
            .zip(&thing.phases)
            .skip(progress.map_or(0, |progress| progress.0))
            .take_while(|(_, phase)| health.0 < phase.health_threshold.max(1));
        for (phase_count, phase) in triggered_phases {
            signals.write_batch(phase.signal.map(Signal));
            kind.apply_phase(phase);
            commands.entity(entity).insert(BossPhaseProgress(phase_count));
            enemy.state = EnemyState::Flinching { end_tick: run.tick + PHASE_TRANSITION_TICKS };
            if health.0 > 0 {
                *banner = Banner::new(&format!("The {} rages", thing.format_label()), run.tick);
            }
            audio.play_sound_at("roar", body.position);
        }
    }
}

/// Inserts the behaviour components of every phase that the boss has entered.
pub(super) fn insert_phase_behaviours(
    event: On<Insert, BossPhaseProgress>,
    bosses: Query<(&Thing, &BossPhaseProgress)>,
    mut commands: Commands,
) {
    if let Ok((thing, progress)) = bosses.get(event.entity) {
        for phase in thing.phases.iter().take(progress.0) {
            commands
                .entity(event.entity)
                .queue_silenced(phase.behaviour.create_insert_command::<ThingKind>());
        }
    }
}
