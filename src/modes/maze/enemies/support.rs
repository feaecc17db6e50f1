//! Support abilities: healing other enemies and summoning minions.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::Enemy;
use crate::{
    content::{BoundedF32, Id},
    engine::Run,
    modes::maze::{
        Health, SpatialAudio, combat::effects::Beam, difficulty::DifficultyModifiers,
        level::spawn::ThingSpawner,
    },
    world::{Body, EnemyKind, Level, Thing},
};

const HEAL_ABILITY: Id = Id("heal");
const SUMMON_ABILITY: Id = Id("summon");

/// The `heals` behaviour: the parameters of an enemy's healing ability.
#[derive(Component, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct HealBehaviour {
    /// The health points restored to each target.
    health: u32,
    /// The maximum distance to a target, in cells.
    radius: BoundedF32<1, 60>,
    #[serde(rename = "windup")]
    windup_ticks: u32,
    #[serde(rename = "rest")]
    cooldown_ticks: u32,
}

/// The `summons` behaviour: the parameters of an enemy's summoning ability.
#[derive(Component, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SummonBehaviour {
    /// The name of the thing kind to spawn.
    #[serde(rename = "thing")]
    minion_kind: Id,
    /// The number of minions per activation.
    count: usize,
    /// The maximum number of living minions per summoner.
    #[serde(rename = "most")]
    max_minions: usize,
    #[serde(rename = "windup")]
    windup_ticks: u32,
    #[serde(rename = "rest")]
    cooldown_ticks: u32,
}

/// Marks a minion spawned by an enemy. A minion awards no score and cannot summon.
#[derive(Component, Serialize, Deserialize)]
pub(super) struct SummonedMinion {
    #[entities]
    #[serde(rename = "by")]
    summoner: Entity,
}

/// Starts the windup when another damaged enemy is in range and in line of sight, and heals all
/// such enemies when it ends.
pub(super) fn heal_allies(
    run: Res<Run>,
    level: Res<Level>,
    mut healers: Query<(Entity, &HealBehaviour, &mut Enemy, &Body)>,
    mut allies: Query<(Entity, &EnemyKind, &Body, &mut Health), With<Enemy>>,
    mut audio: SpatialAudio,
    mut commands: Commands,
) {
    let difficulty = DifficultyModifiers::from_run(&run);
    let damaged_allies: Vec<_> = allies
        .iter()
        .filter(|(_, kind, _, health)| health.0 < kind.health)
        .map(|(ally, _, body, _)| (ally, *body))
        .collect();
    let sorted_healers = healers.iter_mut().sort_by_key::<&Enemy, _>(|enemy| enemy.spawn_index);
    for (healer, behaviour, mut enemy, body) in sorted_healers {
        let cooldown_ticks = difficulty.scale_cooldown(behaviour.cooldown_ticks);
        let mut targets = damaged_allies.iter().filter(|(ally, ally_body)| {
            *ally != healer
                && ally_body.position.distance(body.position) < *behaviour.radius
                && level.has_line_of_sight(body.chest(), ally_body.chest())
        });
        if enemy.is_ability_ready(HEAL_ABILITY, run.tick) && targets.next().is_some() {
            let end_tick = run.tick.saturating_add(behaviour.windup_ticks);
            enemy.start_ability_windup(HEAL_ABILITY, end_tick);
            audio.play_sound_at("windup", body.position);
        } else if enemy.try_activate_ability(HEAL_ABILITY, run.tick, cooldown_ticks) {
            for &(ally, ally_body) in targets {
                if let Ok((_, kind, _, mut health)) = allies.get_mut(ally) {
                    health.0 = health.0.saturating_add(behaviour.health).min(kind.health);
                    let beam = Beam::new_healing(body.chest(), ally_body.chest(), run.tick);
                    commands.spawn(beam.into_bundle());
                }
            }
            audio.play_sound_at("heal", body.position);
        }
    }
}

/// Starts the windup when the player is visible and the summoner is below its minion limit. When it
/// ends, spawns minions in the adjacent walkable cells that are nearest to the target.
pub(super) fn summon_minions(
    run: Res<Run>,
    level: Res<Level>,
    mut summoners: Query<(Entity, &SummonBehaviour, &mut Enemy, &Body), Without<SummonedMinion>>,
    minions: Query<&SummonedMinion, With<Thing>>,
    mut spawner: ThingSpawner,
    mut audio: SpatialAudio,
) {
    let difficulty = DifficultyModifiers::from_run(&run);
    let sorted_summoners = summoners.iter_mut().sort_by_key::<&Enemy, _>(|enemy| enemy.spawn_index);
    for (summoner, behaviour, mut enemy, body) in sorted_summoners {
        let cooldown_ticks = difficulty.scale_cooldown(behaviour.cooldown_ticks);
        let count_free_slots = || {
            let minion_count = minions.iter().filter(|minion| minion.summoner == summoner).count();
            behaviour.max_minions.saturating_sub(minion_count)
        };
        if enemy.is_ability_ready(SUMMON_ABILITY, run.tick)
            && enemy.sees_player
            && count_free_slots() > 0
        {
            let end_tick = run.tick.saturating_add(behaviour.windup_ticks);
            enemy.start_ability_windup(SUMMON_ABILITY, end_tick);
            audio.play_sound_at("windup", body.position);
        } else if enemy.try_activate_ability(SUMMON_ABILITY, run.tick, cooldown_ticks) {
            let Some(kind) = spawner.find_kind(&behaviour.minion_kind) else { continue };
            let summoner_cell = Level::cell_at(body.position);
            let mut spawn_cells: Vec<_> = level
                .iter_neighbours(summoner_cell, |tile, neighbour| tile.can_walk_between(neighbour))
                .map(|(cell, _)| cell)
                .filter(|&cell| !level.is_blocked(cell))
                .collect();
            spawn_cells.sort_by_key(|&cell| {
                level.centre_of(cell).distance(enemy.target_position).to_bits()
            });
            for cell in spawn_cells.into_iter().take(behaviour.count.min(count_free_slots())) {
                spawner
                    .spawn_thing_with_effect(&kind, level.centre_of(cell), run.tick)
                    .insert(SummonedMinion { summoner });
            }
            audio.play_sound_at("summon", body.position);
        }
    }
}
