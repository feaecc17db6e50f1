//! Melee, hitscan and projectile attacks. Each attack starts with a visible windup, which gives the
//! player time to dodge.

use bevy::{ecs::system::SystemParam, prelude::*};
use serde::Deserialize;

use super::state::{Enemy, EnemyState};
use crate::{
    content::BoundedF32,
    engine::Run,
    formats::Gallery,
    modes::maze::{
        Harm, Player, Shot, SpatialAudio,
        combat::{effects::Beam, explosions::Explosive},
        difficulty::DifficultyModifiers,
    },
    world::{Body, EnemyAttack, EnemyKind},
};

/// How far beyond its range a direct attack still hits at the end of the windup, in cells.
const HIT_RANGE_MARGIN: f32 = 0.25;
/// The maximum range of a melee attack, in cells. A direct attack with a longer range is a hitscan
/// attack: it is drawn as a beam, and is avoided by breaking line of sight.
const MAX_MELEE_RANGE: f32 = 4.0;

/// The `volleys` behaviour: sets an enemy's projectile speed and its number of volleys per attack.
#[derive(Component, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct VolleyBehaviour {
    /// The number of volleys per attack.
    count: u32,
    #[serde(rename = "gap")]
    interval_ticks: u32,
    /// The yaw offset of every second volley.
    #[serde(rename = "stagger")]
    stagger_degrees: BoundedF32<-180, 180>,
    /// The projectile speed, in cells per second.
    speed: BoundedF32<1, 30>,
}

impl Default for VolleyBehaviour {
    fn default() -> Self {
        Self {
            count: 1,
            interval_ticks: 15,
            stagger_degrees: BoundedF32(0.0),
            speed: BoundedF32(Shot::DEFAULT_SPEED),
        }
    }
}

/// The `alternates` behaviour: an enemy cycles through the attacks that are in range, instead of
/// always using the first.
#[derive(Component, Deserialize)]
pub(super) struct AlternatingAttacks;

/// The system parameters that are needed to execute an attack.
#[derive(SystemParam)]
pub(super) struct AttackParams<'w, 's> {
    run: Res<'w, Run>,
    gallery: Res<'w, Gallery>,
    player: Single<'w, 's, Entity, With<Player>>,
    harms: MessageWriter<'w, Harm>,
    audio: SpatialAudio<'w, 's>,
    commands: Commands<'w, 's>,
}

/// Advances each enemy's state machine: starts windups, executes attacks and ends timed states.
pub(super) fn update_attacks(
    mut enemies: Query<(
        Entity,
        &mut Enemy,
        &EnemyKind,
        &Body,
        Option<&VolleyBehaviour>,
        Option<&Explosive>,
        Has<AlternatingAttacks>,
    )>,
    mut params: AttackParams,
) {
    let difficulty = DifficultyModifiers::from_run(&params.run);
    let tick = params.run.tick;
    for (entity, mut enemy, kind, body, volleys, explosive, is_alternating) in &mut enemies {
        match enemy.state {
            EnemyState::Hunting if tick >= enemy.next_attack_tick => {
                if let Some(attack_index) = select_attack(&enemy, kind, body, is_alternating) {
                    let end_tick = tick + kind.attacks[attack_index].windup_ticks;
                    enemy.state =
                        EnemyState::WindingUp { attack_index, end_tick, fired_volley_count: 0 };
                    let sound_name = if explosive.is_some() { "hiss" } else { "windup" };
                    params.audio.play_sound_at(sound_name, body.position);
                }
            }
            // A boss phase transition or a pack reload can remove the attack during its windup.
            EnemyState::WindingUp { attack_index, .. } if attack_index >= kind.attacks.len() => {
                enemy.start_strike(tick)
            }
            EnemyState::WindingUp { attack_index, end_tick, .. } if tick < end_tick => {
                let attack = &kind.attacks[attack_index];
                params.spawn_hitscan_beam(attack, &enemy, body, Beam::new_attack_warning);
            }
            EnemyState::WindingUp { attack_index, fired_volley_count, .. } => {
                let attack = &kind.attacks[attack_index];
                let volleys = volleys.copied().unwrap_or_default();
                match &attack.shot {
                    _ if explosive.is_some_and(|explosive| explosive.explodes_on_attack) => {
                        params.harms.write(Harm::new_lethal(entity));
                    }
                    Some(sprite_name) => params.fire_volley(
                        entity,
                        &enemy,
                        body,
                        attack,
                        sprite_name,
                        volleys,
                        fired_volley_count,
                    ),
                    None => params.execute_direct_attack(entity, &enemy, body, attack),
                }
                if attack.shot.is_some() && fired_volley_count + 1 < volleys.count {
                    enemy.state = EnemyState::WindingUp {
                        attack_index,
                        end_tick: tick.saturating_add(volleys.interval_ticks),
                        fired_volley_count: fired_volley_count + 1,
                    };
                } else {
                    enemy.start_strike(tick);
                    enemy.next_attack_tick =
                        tick.saturating_add(difficulty.scale_cooldown(attack.cooldown_ticks));
                    enemy.attack_count += 1;
                }
            }
            EnemyState::Striking { end_tick }
            | EnemyState::Flinching { end_tick }
            | EnemyState::Stunned { end_tick }
                if tick >= end_tick =>
            {
                enemy.state = EnemyState::Hunting
            }
            // No ability system ended this state by `end_tick`, for example because the behaviour
            // component was removed.
            EnemyState::Preparing { end_tick, .. } | EnemyState::Charging { end_tick, .. }
                if tick > end_tick =>
            {
                enemy.state = EnemyState::Hunting
            }
            _ => {}
        }
    }
}

/// Returns the index of the attack to start, or `None` if the target is not visible or is out of
/// range.
fn select_attack(
    enemy: &Enemy,
    kind: &EnemyKind,
    body: &Body,
    is_alternating: bool,
) -> Option<usize> {
    let distance = body.position.distance(enemy.visible_target_position()?);
    let mut usable_indices =
        (0..kind.attacks.len()).filter(|&index| distance <= kind.attacks[index].range);
    let skip_count = if is_alternating {
        enemy.attack_count as usize % usable_indices.clone().count().max(1)
    } else {
        0
    };
    usable_indices.nth(skip_count)
}

impl AttackParams<'_, '_> {
    /// Spawns one projectile per spread angle of `attack`. An odd `volley_index` adds the stagger
    /// angle.
    fn fire_volley(
        &mut self,
        attacker: Entity,
        enemy: &Enemy,
        body: &Body,
        attack: &EnemyAttack,
        sprite_name: &str,
        volleys: VolleyBehaviour,
        volley_index: u32,
    ) {
        let damage = DifficultyModifiers::from_run(&self.run).scale_damage(attack.damage);
        let base_velocity =
            (enemy.target_position - body.position).normalize_or(Vec3::X) * *volleys.speed;
        let stagger_degrees = *volleys.stagger_degrees * (volley_index % 2) as f32;
        for spread_degrees in attack.spread_angles.iter() {
            let rotation = Vec2::from_angle((spread_degrees + stagger_degrees).to_radians());
            let velocity = rotation.rotate(base_velocity.xz()).extend(base_velocity.y).xzy();
            let shot = Shot::new(velocity, damage, attacker);
            self.commands.spawn(shot.into_bundle(body.chest(), self.gallery.get(sprite_name)));
        }
        self.audio.play_sound_at("cast", body.position);
    }

    /// Executes a melee or hitscan `attack`. It hits if the target is still visible and in range.
    fn execute_direct_attack(
        &mut self,
        attacker: Entity,
        enemy: &Enemy,
        body: &Body,
        attack: &EnemyAttack,
    ) {
        let is_hit = enemy.visible_target_position().is_some_and(|position| {
            position.distance(body.position) <= attack.range + HIT_RANGE_MARGIN
        });
        if is_hit {
            let damage = DifficultyModifiers::from_run(&self.run).scale_damage(attack.damage);
            let target = enemy.infighting_target.unwrap_or(*self.player);
            self.harms.write(Harm::new(target, damage, body.position).with_attacker(attacker));
            self.spawn_hitscan_beam(attack, enemy, body, Beam::new_enemy_attack);
        }
        if attack.range > MAX_MELEE_RANGE {
            self.audio.play_sound_at("beam", body.position);
        }
    }

    /// Spawns a beam to the enemy's target, if `attack` is a hitscan attack and the target is
    /// visible. `create_beam` takes the start position, the end position and the current tick.
    fn spawn_hitscan_beam(
        &mut self,
        attack: &EnemyAttack,
        enemy: &Enemy,
        body: &Body,
        create_beam: fn(Vec3, Vec3, u32) -> Beam,
    ) {
        let is_hitscan = attack.shot.is_none() && attack.range > MAX_MELEE_RANGE;
        if let Some(target_position) = enemy.visible_target_position().filter(|_| is_hitscan) {
            let beam = create_beam(body.chest(), target_position + Vec3::Y * 0.2, self.run.tick);
            self.commands.spawn(beam.into_bundle());
        }
    }
}
