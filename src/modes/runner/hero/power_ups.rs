//! Power-ups: the shield, magnet and health pickups.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    engine::{PlaySound, RegisterSaved, Run},
    modes::runner::{Health, MODE, PieceKind, RunnerSystems, Taken, score::CoinPickup},
    packs::RegisterPackContent,
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        FixedUpdate,
        (expire_magnet, apply_power_ups).chain().in_set(RunnerSystems::React),
    )
    .register_behaviour::<PieceKind, ShieldPickup>("shields")
    .register_behaviour::<PieceKind, MagnetPickup>("magnetises")
    .register_behaviour::<PieceKind, HealthPickup>("heals")
    .register_saved(MODE)
    .component::<ShieldPowerUp>("shield")
    .component::<MagnetPowerUp>("magnet");
}

/// Behaviour of a prize that inserts [`ShieldPowerUp`] on the hero.
#[derive(Component, Deserialize)]
pub(crate) struct ShieldPickup;

/// Behaviour of a prize that inserts [`MagnetPowerUp`] on the hero for `duration_ticks`.
#[derive(Component, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct MagnetPickup {
    #[serde(rename = "ticks")]
    duration_ticks: u32,
}

/// Behaviour of a prize that restores `health`, up to [`Health::FULL`].
#[derive(Component, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct HealthPickup {
    health: u32,
}

/// Absorbs the next hit, which then neither reduces health nor resets the multiplier.
#[derive(Component, Serialize, Deserialize)]
pub(crate) struct ShieldPowerUp;

/// Extends the hero's coin collection range. The field is the expiry tick.
#[derive(Component, Serialize, Deserialize)]
pub(crate) struct MagnetPowerUp(pub u32);

pub(crate) fn apply_power_ups(
    prizes: Query<
        (Has<ShieldPickup>, Option<&MagnetPickup>, Option<&HealthPickup>, Has<CoinPickup>),
        With<Taken>,
    >,
    run: Res<Run>,
    hero: Single<(Entity, &mut Health)>,
    mut sounds: MessageWriter<PlaySound>,
    mut commands: Commands,
) {
    let (hero, mut health) = hero.into_inner();
    for (is_shield_pickup, magnet_pickup, health_pickup, is_coin) in &prizes {
        if is_shield_pickup {
            commands.entity(hero).insert(ShieldPowerUp);
        }
        if let Some(magnet_pickup) = magnet_pickup {
            commands
                .entity(hero)
                .insert(MagnetPowerUp(run.tick.saturating_add(magnet_pickup.duration_ticks)));
        }
        if let Some(health_pickup) = health_pickup {
            health.0 = (health.0 + health_pickup.health).min(Health::FULL);
        }
        if !is_coin {
            sounds.write(PlaySound::new("pickup"));
        }
    }
}

fn expire_magnet(run: Res<Run>, hero: Single<(Entity, &MagnetPowerUp)>, mut commands: Commands) {
    let (hero, magnet) = *hero;
    if run.tick >= magnet.0 {
        commands.entity(hero).remove::<MagnetPowerUp>();
    }
}
