//! Damage resolution: converts each [`Harm`] to a [`Hit`] by applying shields, damage reduction,
//! fury and upgrades, and starts infighting between enemies.

use bevy::{ecs::query::QueryData, prelude::*};

use crate::{
    engine::{GameSystems, Hit, Run},
    modes::maze::{
        Enemy, Figure, Health, MODE, MazeSystems, SpatialAudio, Upgrades, create_spark,
        enemies::{DamageReduction, ShieldBehaviour, ShieldDirection},
        player::{boosts::Boosts, health::LastAttacker},
        weapons::WeaponSystems,
    },
    world::{Body, EnemyKind, Perk, Thing},
};

pub(super) fn plugin(app: &mut App) {
    // The system runs twice per tick, so that systems in `React` can read the player's hits.
    app.add_message::<Harm>().add_systems(
        FixedUpdate,
        (
            resolve_damage
                .in_set(PlayerDamageSystems)
                .in_set(MazeSystems::Act)
                .after(WeaponSystems),
            resolve_damage
                .in_set(MODE.set(GameSystems::Simulate))
                .after(MazeSystems::React)
                .before(MazeSystems::Settle),
        ),
    );
}

/// The system set that resolves the damage dealt by the player's weapons in `MazeSystems::Act`.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PlayerDamageSystems;

const FURY_DAMAGE_MULTIPLIER: f32 = 3.0;
const STUNNED_DAMAGE_MULTIPLIER: u32 = 2;

/// A message for an attack that has reached its target, before damage modifiers are applied.
///
/// Write it no later than [`MazeSystems::React`]. It is converted to a [`Hit`] in the same tick,
/// unless a shield blocks it. To bypass all modifiers, write a `Hit` directly.
#[derive(Message, Clone, Copy, Debug)]
pub struct Harm {
    /// The entity to damage: the player, an enemy or a destructible object.
    pub target: Entity,
    /// The base damage, in health points.
    pub damage: u32,
    /// The world position that the attack comes from, or `None` if it has no direction.
    pub source_position: Option<Vec3>,
    /// The attacking entity, if any. An enemy damaged by an enemy of another kind targets the
    /// attacker, unless the damaged enemy is a boss.
    pub attacker: Option<Entity>,
    /// Whether the attack ignores shields.
    pub pierces_shields: bool,
}

impl Harm {
    /// Creates an attack on `target` from `source_position` that has no attacker and that shields
    /// can block.
    pub fn new(target: Entity, damage: u32, source_position: Vec3) -> Self {
        Self {
            target,
            damage,
            source_position: Some(source_position),
            attacker: None,
            pierces_shields: false,
        }
    }

    /// Attributes the attack to `attacker`.
    pub fn with_attacker(self, attacker: Entity) -> Self {
        Self { attacker: Some(attacker), ..self }
    }

    /// Creates an unblockable attack that deals the maximum damage to `target`.
    pub(crate) fn new_lethal(target: Entity) -> Self {
        Self {
            target,
            damage: u32::MAX,
            source_position: None,
            attacker: None,
            pierces_shields: true,
        }
    }
}

/// The player components that damage resolution uses.
#[derive(QueryData)]
#[query_data(mutable)]
struct PlayerDamageQuery {
    entity: Entity,
    health: &'static Health,
    boosts: &'static Boosts,
    upgrades: &'static Upgrades,
    last_attacker: &'static mut LastAttacker,
}

impl PlayerDamageQueryItem<'_, '_> {
    /// Returns the multiplier that perks and fury apply to the player's damage at `current_tick`.
    fn compute_damage_multiplier(&self, current_tick: u32, is_target_undamaged: bool) -> f32 {
        let has_low_health = self.health.0 < self.upgrades.max_health() / 2;
        let perks = [
            (Perk::Damage, true),
            (Perk::FirstStrike, is_target_undamaged),
            (Perk::LastStand, has_low_health),
        ];
        let perk_multipliers = perks
            .into_iter()
            .filter(|&(_, is_active)| is_active)
            .map(|(perk, _)| self.upgrades.perk_multiplier(perk));
        let has_fury = self.boosts.remaining_fury_ticks(current_tick) > 0;
        perk_multipliers.product::<f32>() * if has_fury { FURY_DAMAGE_MULTIPLIER } else { 1.0 }
    }
}

/// Drains the [`Harm`] messages, and writes a [`Hit`] for each one that is not blocked by a shield
/// and deals damage. Also updates [`LastAttacker`] and each target's `infighting_target`, and
/// reflects [`Perk::Thorns`] damage to an enemy that hits the player.
fn resolve_damage(
    run: Res<Run>,
    mut harms: ResMut<Messages<Harm>>,
    mut player: Single<PlayerDamageQuery>,
    things: Query<&Thing>,
    figures: Query<&Figure>,
    mut enemies: Query<(
        &mut Enemy,
        &EnemyKind,
        &Health,
        &Body,
        Option<&DamageReduction>,
        Option<(&ShieldBehaviour, &ShieldDirection)>,
    )>,
    mut hits: MessageWriter<Hit>,
    mut audio: SpatialAudio,
    mut commands: Commands,
) {
    let mut harms: Vec<_> = harms.drain().collect();
    // The messages are written in query iteration order, which a replay must not depend on.
    harms.sort_by_key(|harm| {
        (harm.damage, harm.source_position.map(|position| position.to_array().map(f32::to_bits)))
    });
    for Harm { target, mut damage, source_position, attacker, pierces_shields } in harms {
        let attacker = attacker.filter(|&attacker| attacker != target);
        let enemy_attacker = attacker.filter(|&attacker| enemies.contains(attacker));
        if target == player.entity {
            // An attacker that has already died has no `Thing`, so fall back to its sprite name.
            let figure = attacker.and_then(|attacker| figures.get(attacker).ok());
            player.last_attacker.0 = figure.map(|figure| {
                let thing = enemy_attacker.and_then(|attacker| things.get(attacker).ok());
                thing.map_or(figure.art.name(), |thing| &thing.name).to_owned()
            });
            if pierces_shields {
                damage = player.upgrades.apply_fire_resistance(damage);
            }
            let reflected_damage =
                Some(player.upgrades.perk_amount(Perk::Thorns)).filter(|&amount| amount > 0);
            hits.write_batch(enemy_attacker.zip(reflected_damage).map(|(target, damage)| Hit {
                target,
                damage,
                source_position: None,
            }));
        }
        if let Ok((mut enemy, kind, health, body, reduction, shield)) = enemies.get_mut(target) {
            let is_player_attack = attacker == Some(player.entity);
            let ignores_defences =
                is_player_attack && player.upgrades.perk_amount(Perk::Piercing) > 0;
            if let Some(((shield, shield_direction), source_position)) =
                shield.zip(source_position).filter(|_| !pierces_shields && !ignores_defences)
                && shield.is_blocking(shield_direction, &enemy, body, source_position)
            {
                let impact_position = body.chest().move_towards(source_position, body.radius);
                commands.spawn(create_spark(impact_position, run.tick));
                audio.play_sound_at("clang", body.position);
                continue;
            }
            if is_player_attack {
                let multiplier =
                    player.compute_damage_multiplier(run.tick, health.0 >= kind.health);
                damage = (damage as f32 * multiplier).round() as u32;
            }
            damage = reduction
                .filter(|_| !ignores_defences)
                .map_or(damage, |reduction| damage.saturating_sub(reduction.0).max(1));
            if enemy.is_stunned() {
                damage = damage.saturating_mul(STUNNED_DAMAGE_MULTIPLIER);
            }
            // A boss always targets the player, and enemies of the same kind never infight.
            let can_retaliate = |&attacker: &Entity| {
                things.get_many([target, attacker]).is_ok_and(|[target_thing, attacker_thing]| {
                    !target_thing.is_boss() && target_thing.name != attacker_thing.name
                })
            };
            if attacker.is_some() {
                enemy.infighting_target = enemy_attacker.filter(can_retaliate);
            }
        }
        hits.write_batch((damage > 0).then_some(Hit { target, damage, source_position }));
    }
}
