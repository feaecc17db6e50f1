//! Applies damage from hits and floor hazards to the player's health.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::pickups::collect_pickups;
use crate::{
    engine::{Hit, PlaySound, RegisterSaved, Run, TICKS_PER_SECOND},
    modes::maze::{
        Armour, Banner, Boosts, MODE, MazeSystems, Player, Upgrades,
        level::mechanisms::MechanismSystems,
    },
    world::{Body, Level},
};

pub(super) fn plugin(app: &mut App) {
    app.register_required_components::<Player, PendingHazardDamage>()
        .register_required_components::<Player, LastAttacker>()
        .add_systems(
            FixedUpdate,
            apply_hazard_damage.in_set(MazeSystems::React).before(collect_pickups),
        )
        .add_systems(
            FixedUpdate,
            apply_player_hits.in_set(MazeSystems::Settle).after(MechanismSystems),
        )
        .register_saved(MODE)
        .component::<Health>("health")
        .component::<LastHit>("wounded")
        .component::<PendingHazardDamage>("burning");
}

/// Minimum interval between hazard hits. Hazard damage accumulates during the interval.
const HAZARD_HIT_INTERVAL_TICKS: u32 = 15;

/// Invulnerability duration after an extra life revives the player.
const REVIVE_INVULNERABILITY_TICKS: u32 = 3 * TICKS_PER_SECOND;

/// The remaining hit points of the player, an enemy or a destructible object.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Health(pub u32);

impl Health {
    /// The player's initial health, which is also the maximum without upgrades.
    pub const PLAYER: u32 = 100;
}

/// The tick and source position of the most recent hit on the player.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct LastHit {
    pub tick: u32,
    #[serde(rename = "from")]
    pub source_position: Option<Vec3>,
}

/// The kind name of the enemy whose attack last reached the player, or its sprite name if it had
/// already died. `None` if that attack had no enemy attacker.
#[derive(Component, Default)]
pub(crate) struct LastAttacker(pub Option<String>);

/// Hazard damage that has accumulated but has not been applied yet.
#[derive(Component, Default, Serialize, Deserialize)]
pub(crate) struct PendingHazardDamage {
    /// The damage in units of `1 / TICKS_PER_SECOND` hit points, so that a hazard adds its
    /// `damage_per_second` on each tick.
    #[serde(rename = "owed")]
    scaled_damage: u32,
    #[serde(rename = "next_hit_at")]
    next_hit_tick: u32,
}

/// Accumulates damage while the player stands on a hazard tile, and writes it as a [`Hit`] at most
/// once every [`HAZARD_HIT_INTERVAL_TICKS`].
pub(crate) fn apply_hazard_damage(
    run: Res<Run>,
    level: Res<Level>,
    player: Single<(Entity, &Body, &Upgrades, &mut PendingHazardDamage)>,
    mut hits: MessageWriter<Hit>,
) {
    let (target, body, upgrades, mut pending) = player.into_inner();
    let tile = level.tile_at(body.position);
    if body.position.y <= tile.floor {
        pending.scaled_damage += upgrades.apply_fire_resistance(tile.damage_per_second);
    }
    let damage = pending.scaled_damage / TICKS_PER_SECOND;
    if damage > 0 && run.tick >= pending.next_hit_tick {
        hits.write(Hit { target, damage, source_position: None });
        *pending = PendingHazardDamage {
            scaled_damage: pending.scaled_damage % TICKS_PER_SECOND,
            next_hit_tick: run.tick + HAZARD_HIT_INTERVAL_TICKS,
        };
    }
}

/// Subtracts this tick's hits from the player's armour and health and updates [`LastHit`], unless
/// the player is invulnerable. At zero health, consumes an extra life if one is available, which
/// restores half of the maximum health and grants [`REVIVE_INVULNERABILITY_TICKS`].
pub(crate) fn apply_player_hits(
    mut hits: MessageReader<Hit>,
    run: Res<Run>,
    player: Single<(Entity, &mut Health, &mut Armour, &mut Boosts, &mut Upgrades), With<Player>>,
    mut banner: ResMut<Banner>,
    mut sounds: MessageWriter<PlaySound>,
    mut commands: Commands,
) {
    let (player, mut health, mut armour, mut boosts, mut upgrades) = player.into_inner();
    let is_vulnerable = boosts.remaining_ward_ticks(run.tick) == 0;
    let mut was_hit = false;
    // Sum the hits first, so that armour absorption does not depend on their order.
    let mut total_damage = 0_u32;
    let mut source_position = None;
    for hit in hits.read().filter(|hit| hit.target == player && is_vulnerable) {
        was_hit = true;
        total_damage = total_damage.saturating_add(hit.damage);
        source_position = hit.source_position.or(source_position);
    }
    if was_hit {
        health.0 = health.0.saturating_sub(armour.absorb_damage(total_damage));
        commands.entity(player).insert(LastHit { tick: run.tick, source_position });
        sounds.write(PlaySound::new("hit"));
    }
    if health.0 == 0 && upgrades.try_consume_life() {
        health.0 = upgrades.max_health() / 2;
        boosts.ward_end_tick = run.tick + REVIVE_INVULNERABILITY_TICKS;
        *banner = Banner::new("A second wind!", run.tick);
        sounds.write(PlaySound::new("power"));
    }
}
