//! The bot's combat: target selection, weapon selection, and dodging by forward simulation.

use std::f32::consts::FRAC_PI_4;

use glyphdelve::prelude::*;
use rand::SeedableRng;
use rand_pcg::Pcg32;

use super::{
    InputCommand, Style,
    navigation::{has_current_or_future_tile, is_crushing},
    perception::{ObservedEnemy, PlayerSnapshot, ThreatObservation},
};

const MAX_AIM_ERROR_DEGREES: f32 = 5.0;
const AIM_ERROR_INTERVAL_TICKS: u32 = 20;
const DODGE_INTERVAL_TICKS: u32 = 8;
const WEAPON_SWITCH_COOLDOWN_TICKS: u32 = 40;
/// The probability of skipping a dodge update, which models human inattention.
const DODGE_SKIP_PROBABILITY: f64 = 0.4;
/// A target whose health is unchanged for this long is ignored for the same duration.
const TARGET_TIMEOUT_TICKS: u32 = 300;
/// Enemies beyond this distance, in cells, are ignored unless they block progress.
const MAX_TARGET_DISTANCE: f32 = 16.0;
const WEAPON_SLOT_KEYS: [Key; 7] =
    [Key::Digit1, Key::Digit2, Key::Digit3, Key::Digit4, Key::Digit5, Key::Digit6, Key::Digit7];
const HORIZONTAL_AXES: [Vec3; 4] = [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z];

/// The bot's aiming, firing and dodging state.
pub struct CombatController {
    /// The name of the weapon that overrides weapon selection. The wand replaces it while it has no
    /// ammunition.
    pub preferred_weapon: Option<&'static str>,
    rng: Pcg32,
    aim_error_radians: f32,
    dodge_direction: Vec2,
    next_weapon_switch_tick: u32,
    target: Option<TrackedTarget>,
}

/// The current target, with the state that [`TARGET_TIMEOUT_TICKS`] applies to.
#[derive(Clone, Copy)]
struct TrackedTarget {
    entity: Entity,
    health: u32,
    /// The tick on which `entity` or `health` last changed.
    last_change_tick: u32,
}

/// The distances, in cells, at which the bot fires a weapon.
struct WeaponRange {
    min: f32,
    preferred: f32,
    max: f32,
}

impl WeaponRange {
    fn from_weapon_name(name: &str) -> Self {
        match name {
            "blade" => Self { min: 0.0, preferred: 1.1, max: 1.8 },
            "scatter" => Self { min: 0.0, preferred: 3.5, max: 9.0 },
            "stinger" => Self { min: 0.0, preferred: 7.0, max: 22.0 },
            "firepot" => Self { min: 3.4, preferred: 7.0, max: 30.0 },
            "storm" => Self { min: 0.0, preferred: 8.0, max: 25.0 },
            "lance" => Self { min: 0.0, preferred: 8.0, max: 40.0 },
            _ => Self { min: 0.0, preferred: 7.0, max: 60.0 },
        }
    }
}

impl CombatController {
    pub fn new(seed: u64) -> Self {
        Self {
            preferred_weapon: None,
            rng: Pcg32::seed_from_u64(seed),
            aim_error_radians: 0.0,
            dodge_direction: Vec2::ZERO,
            next_weapon_switch_tick: 0,
            target: None,
        }
    }

    /// Overrides the navigation `command` with weapon switching, aiming, firing and dodging, if
    /// `observation` contains a target.
    pub fn plan_combat(
        &mut self,
        level: &Level,
        player: &PlayerSnapshot,
        observation: &ThreatObservation,
        style: Style,
        command: &mut InputCommand,
    ) {
        let Some(target) = self.select_target(player, observation) else { return };
        let target_offset = player.compute_horizontal_offset(target.body.position);
        let weapon_name = self.select_weapon(player, observation, target);
        if player.tick.is_multiple_of(AIM_ERROR_INTERVAL_TICKS) {
            self.aim_error_radians =
                self.rng.random_range(-MAX_AIM_ERROR_DEGREES..MAX_AIM_ERROR_DEGREES).to_radians();
        }
        let aim_direction = Vec2::from_angle(self.aim_error_radians).rotate(target_offset);
        let weapon = player.weapons.iter().find(|(kind, _)| *kind.name == *weapon_name);
        if let Some(slot) = weapon.and_then(|(kind, _)| kind.slot)
            && *player.equipped_weapon != *weapon_name
            && player.tick >= self.next_weapon_switch_tick
        {
            self.next_weapon_switch_tick = player.tick + WEAPON_SWITCH_COOLDOWN_TICKS;
            command.tapped_keys.push(WEAPON_SLOT_KEYS[slot as usize - 1]);
        }

        let range = WeaponRange::from_weapon_name(&player.equipped_weapon);
        let is_facing_nearby_keg = observation.keg_positions.iter().any(|&position| {
            let offset = player.compute_horizontal_offset(position);
            offset.length() < 3.2 && player.heading.angle_to(offset).abs() < 0.5
        });
        let distance = target_offset.length();
        let is_on_target = player.heading.angle_to(aim_direction).abs() < 0.15 + 0.3 / distance;
        if is_on_target && (range.min..range.max).contains(&distance) && !is_facing_nearby_keg {
            command.held_keys.push(Key::F);
        }
        command.look_direction = Some(aim_direction);

        // On a hazard or under a crusher, keep the navigation movement, which leaves the cell.
        if level.tile(player.cell()).damage_per_second > 0
            || has_current_or_future_tile(level, player.cell(), is_crushing)
        {
            return;
        }
        command.tapped_keys.retain(|&key| key != Key::Space);
        if player.tick.is_multiple_of(DODGE_INTERVAL_TICKS)
            && style == Style::Skilled
            && !self.rng.random_bool(DODGE_SKIP_PROBABILITY)
        {
            // A sentinel lowers its shield only to attack, so the bot must enter melee range.
            let is_shielded = target.kind.name == "sentinel"
                && !["lance", "firepot", "storm"].contains(&&*player.equipped_weapon);
            let preferred_distance =
                if is_shielded { range.preferred.min(1.4) } else { range.preferred };
            let directions = (0..8)
                .map(|octant| Vec2::from_angle(octant as f32 * FRAC_PI_4).rotate(player.heading));
            let compute_cost = |direction: Vec2| {
                // Prefer the previous direction, to avoid oscillation, and then the route's.
                let continuity_bonus = direction.dot(self.dodge_direction)
                    + direction.dot(command.move_direction.normalize_or_zero()) * 0.5;
                estimate_move_cost(
                    level,
                    player,
                    observation,
                    target,
                    preferred_distance,
                    direction,
                ) - continuity_bonus
            };
            let costs = directions
                .chain([Vec2::ZERO])
                .map(|direction| (compute_cost(direction), direction));
            self.dodge_direction = costs.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1;
        }
        let next_position = player.body.position + (self.dodge_direction * 0.6).extend(0.0).xzy();
        let is_safe = is_safe_position(level, player, next_position);
        command.move_direction = if is_safe { self.dodge_direction } else { Vec2::ZERO };
    }

    /// Returns the enemy with the lowest weighted distance, and records it in `target`. Returns
    /// `None` if that enemy has timed out ([`TARGET_TIMEOUT_TICKS`]) and is at least 3 cells away.
    fn select_target<'a>(
        &mut self,
        player: &PlayerSnapshot,
        observation: &'a ThreatObservation,
    ) -> Option<&'a ObservedEnemy> {
        let measure_distance =
            |enemy: &ObservedEnemy| player.compute_horizontal_offset(enemy.body.position).length();
        let compute_sort_key = |enemy: &ObservedEnemy| {
            let is_current = self.target.is_some_and(|target| target.entity == enemy.entity);
            let weight = match enemy.kind.name.as_str() {
                "bloat" | "shaman" => 0.5,
                _ if !enemy.kind.phases.is_empty() => 2.0,
                _ => 1.0,
            };
            (measure_distance(enemy) * weight * if is_current { 0.7 } else { 1.0 }).to_bits()
        };
        let candidates = observation.enemies.iter().filter(|enemy| {
            enemy.blocks_progress
                || (enemy.is_awake && measure_distance(enemy) < MAX_TARGET_DISTANCE)
        });
        let enemy = candidates.min_by_key(|enemy| compute_sort_key(enemy))?;
        let last_change_tick = self
            .target
            .filter(|target| target.entity == enemy.entity && target.health == enemy.health)
            .map_or(player.tick, |target| target.last_change_tick);
        self.target =
            Some(TrackedTarget { entity: enemy.entity, health: enemy.health, last_change_tick });
        let timeout_count = (player.tick - last_change_tick) / TARGET_TIMEOUT_TICKS;
        (timeout_count.is_multiple_of(2) || measure_distance(enemy) < 3.0).then_some(enemy)
    }

    /// Returns `preferred_weapon` if it is set, and otherwise the name of the first weapon that
    /// suits `target`. Returns "wand" if no such weapon has ammunition.
    fn select_weapon(
        &self,
        player: &PlayerSnapshot,
        observation: &ThreatObservation,
        target: &ObservedEnemy,
    ) -> &'static str {
        let has_ammo = |name: &str| {
            let mut weapons = player.weapons.iter();
            weapons.any(|(kind, rounds)| *kind.name == *name && *rounds >= kind.ammo_per_shot)
        };
        if let Some(name) = self.preferred_weapon {
            return if has_ammo(name) { name } else { "wand" };
        }
        let distance = player.compute_horizontal_offset(target.body.position).length();
        let is_near_target =
            |enemy: &&ObservedEnemy| enemy.body.position.distance(target.body.position) < 2.5;
        let cluster_size = observation.enemies.iter().filter(is_near_target).count();
        let awake_count = observation.enemies.iter().filter(|enemy| enemy.is_awake).count();
        let has_high_health = target.health > 45;
        let is_armoured = ["golem", "sentinel"].contains(&target.kind.name.as_str());
        let is_boss = !target.kind.phases.is_empty();
        let rules = [
            ("storm", awake_count > 5 || target.health > 300),
            ("firepot", (4.5..13.0).contains(&distance) && (cluster_size > 2 || has_high_health)),
            ("lance", is_armoured || (has_high_health && distance > 5.0)),
            ("scatter", distance < 6.0 && target.kind.name != "sentinel"),
            ("stinger", distance < 20.0 && !is_armoured),
            ("scatter", distance < 8.0),
            ("blade", distance < 2.0 && target.kind.name != "bloat" && !is_boss),
        ];
        let rule = rules.into_iter().find(|&(name, is_suitable)| is_suitable && has_ammo(name));
        rule.map_or("wand", |(name, _)| name)
    }
}

/// Returns whether a body at `position` avoids drops, hazards, teleporters, pressure plates and
/// crushers. The current cell of `player` is exempt.
fn is_safe_position(level: &Level, player: &PlayerSnapshot, position: Vec3) -> bool {
    let probe_positions = HORIZONTAL_AXES.map(|axis| position + axis * 0.28);
    probe_positions.map(Level::cell_at).into_iter().all(|cell| {
        let tile = level.tile(cell);
        let is_drop =
            tile.floor < player.body.position.y - Body::MAX_STEP_HEIGHT - Body::HEIGHT_EPSILON;
        let is_trap = tile.damage_per_second > 0
            || tile.triggers.teleport.is_some()
            || tile.plate_signal().is_some();
        cell == player.cell()
            || tile.is_barrier()
            || !(is_drop || is_trap || has_current_or_future_tile(level, cell, is_crushing))
    })
}

/// Returns the approximate cost, in health points, of moving in `direction` and then stopping.
///
/// It includes penalties for ending out of sight of `target`, away from `preferred_distance` to it,
/// or next to walls.
fn estimate_move_cost(
    level: &Level,
    player: &PlayerSnapshot,
    observation: &ThreatObservation,
    target: &ObservedEnemy,
    preferred_distance: f32,
    direction: Vec2,
) -> f32 {
    const STEP_COUNT: u32 = 14;
    /// The player moves during this many initial steps, and is stationary for the rest.
    const MOVING_STEP_COUNT: u32 = 7;
    const STEP_SECONDS: f32 = 0.05;
    const WALK_CELLS_PER_SECOND: f32 = 5.0;

    let mut body = player.body;
    let mut cost = 0.0;
    for step in 1..=STEP_COUNT {
        let elapsed_seconds = step as f32 * STEP_SECONDS;
        let displacement =
            direction * WALK_CELLS_PER_SECOND * STEP_SECONDS * f32::from(step <= MOVING_STEP_COUNT);
        let mut moved_body = body;
        moved_body.slide(level, displacement);
        let probe_position = moved_body.position + (direction * 0.5).extend(0.0).xzy();
        if is_safe_position(level, player, probe_position) {
            body = moved_body;
        } else {
            cost += 1.0;
        }
        for projectile in &observation.projectiles {
            let predicted_position = projectile.position + projectile.velocity * elapsed_seconds;
            let distance = (predicted_position - body.position).xz().length();
            if distance < projectile.radius + body.radius + 0.25
                && level.has_line_of_sight(projectile.position + Vec3::Y * 0.15, body.chest())
            {
                cost += 12.0 * (1.0 - elapsed_seconds);
            }
        }
    }
    for enemy in observation.enemies.iter().filter(|enemy| enemy.is_awake) {
        let Some(stats) = &enemy.kind.enemy else { continue };
        let distance = enemy.body.position.distance(body.position);
        for attack in stats.attacks.iter().filter(|attack| attack.shot.is_none()) {
            let damage = if attack.damage == 0 { 40.0 } else { attack.damage as f32 };
            cost += match attack.range {
                // A long-range attack with no projectile is avoided by breaking line of sight.
                4.0.. if enemy.wind_up_ticks > 25 => {
                    damage * f32::from(level.has_line_of_sight(enemy.body.chest(), body.chest()))
                }
                4.0.. => 0.0,
                range if enemy.wind_up_ticks > 0 || attack.damage == 0 => {
                    damage * (range + 1.3 - distance).clamp(0.0, 1.0)
                }
                _ => 0.0,
            };
        }
        // An attack that is winding up will travel straight at the player, so reward strafing.
        if enemy.wind_up_ticks > 0 {
            let enemy_direction =
                player.compute_horizontal_offset(enemy.body.position).normalize_or_zero();
            let lateral_fraction = direction.perp_dot(enemy_direction).abs();
            cost -= 2.0 * lateral_fraction * (body.position - player.body.position).length();
        }
    }
    let is_target_occluded =
        !level.has_line_of_sight(body.position + Vec3::Y * 0.6, target.body.chest());
    let wall_penalties = HORIZONTAL_AXES
        .map(|axis| f32::from(level.is_blocked(Level::cell_at(body.position + axis * 1.2))));
    let distance_error = (body.position.distance(target.body.position) - preferred_distance).abs();
    cost + distance_error * 1.5
        + 5.0 * f32::from(is_target_occluded)
        + wall_penalties.iter().sum::<f32>()
}
