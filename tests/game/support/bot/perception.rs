//! The bot's perception: observations are delayed by a reaction time, then extrapolated linearly.

use std::{collections::VecDeque, sync::Arc};

use glyphdelve::{
    content::Id,
    engine::Facing,
    modes::maze::{Armour, Arsenal, Enemy, Health, Keys, Player, Sends, Shot, Weapon},
    prelude::*,
    world::{KeyColourSet, SolverEntity, Thing, ThingKind, WeaponKind},
};

const REACTION_TICKS: usize = 15;
const HALF_FIELD_OF_VIEW_DEGREES: f32 = 40.0;
/// The distance, in cells, within which an enemy outside the field of view is detected.
const HEARING_DISTANCE: f32 = 5.0;
/// A displacement of at least this many cells in one tick is a teleport, and implies no velocity.
const MIN_TELEPORT_DISTANCE: f32 = 0.5;

/// The state of the player and of the level's objectives on the current tick, with no delay.
pub struct PlayerSnapshot {
    pub tick: u32,
    pub body: Body,
    pub heading: Vec2,
    pub health: u32,
    pub armour: u32,
    pub keys: KeyColourSet,
    pub equipped_weapon: Id,
    /// Each carried weapon, with its number of rounds.
    pub weapons: Vec<(Arc<WeaponKind>, u32)>,
    /// The entities that the solver needs to find the next objective.
    pub solver_entities: Vec<SolverEntity>,
    /// The cell and kind of every pickup in the level.
    pub pickups: Vec<(IVec2, Arc<ThingKind>)>,
}

/// A detected enemy, or a destructible object that sends a signal.
#[derive(Clone)]
pub struct ObservedEnemy {
    pub entity: Entity,
    pub kind: Arc<ThingKind>,
    pub body: Body,
    /// The velocity in cells per second, estimated from the previous observation.
    pub velocity: Vec3,
    pub health: u32,
    pub is_awake: bool,
    pub is_charging: bool,
    /// The number of consecutive ticks for which the enemy has been observed winding up an attack.
    pub wind_up_ticks: u32,
    /// Whether the enemy drops a key or sends a signal when it dies.
    pub blocks_progress: bool,
}

/// A hostile shot or a charging enemy, modelled as a circle with constant velocity.
#[derive(Clone, Copy)]
pub struct ObservedProjectile {
    pub position: Vec3,
    pub velocity: Vec3,
    pub radius: f32,
}

/// The enemies, projectiles and kegs that were detected on one tick.
#[derive(Clone, Default)]
pub struct ThreatObservation {
    pub enemies: Vec<ObservedEnemy>,
    pub projectiles: Vec<ObservedProjectile>,
    pub keg_positions: Vec<Vec3>,
}

/// A delay queue of the last `REACTION_TICKS + 1` observations, oldest first.
#[derive(Default)]
pub struct ObservationQueue(VecDeque<ThreatObservation>);

impl PlayerSnapshot {
    pub fn eye_position(&self) -> Vec3 {
        self.body.position + Vec3::Y * Player::EYE
    }

    pub fn cell(&self) -> IVec2 {
        Level::cell_at(self.body.position)
    }

    fn is_facing(&self, point: Vec3) -> bool {
        self.heading.angle_to(self.compute_horizontal_offset(point)).abs()
            < HALF_FIELD_OF_VIEW_DEGREES.to_radians()
    }

    /// Returns the XZ vector from the player to `point`, in cells.
    pub fn compute_horizontal_offset(&self, point: Vec3) -> Vec2 {
        (point - self.body.position).xz()
    }
}

impl ObservationQueue {
    /// Enqueues an observation of `world`, and returns the player's current state.
    pub fn observe_world(&mut self, world: &mut World) -> PlayerSnapshot {
        type ThingData<'a> =
            (Entity, &'a Body, &'a Thing, Option<&'a Health>, Option<&'a Enemy>, Option<&'a Sends>);

        let mut player_query =
            world.query::<(Entity, &Body, &Facing, &Health, &Armour, &Keys, &Arsenal)>();
        let mut thing_query = world.query::<ThingData>();
        let mut shot_query = world.query::<(&Body, &Shot)>();
        let mut weapon_query = world.query::<&Weapon>();
        let (player_entity, body, facing, health, armour, keys, arsenal) =
            player_query.single(world).unwrap();
        let level = world.resource::<Level>();
        let weapons = weapon_query
            .iter(world)
            .map(|weapon| (weapon.0.clone(), arsenal.rounds(weapon.ammo())));
        let mut player = PlayerSnapshot {
            tick: world.resource::<Run>().tick,
            body: *body,
            heading: facing.heading(),
            health: health.0,
            armour: armour.0,
            keys: keys.0,
            equipped_weapon: arsenal.equipped_weapon,
            weapons: weapons.collect(),
            solver_entities: Vec::new(),
            pickups: Vec::new(),
        };

        let mut observation = ThreatObservation::default();
        let previous_enemies = self.0.back().map_or(&[][..], |previous| &previous.enemies);
        for (entity, body, thing, health, enemy, sends) in thing_query.iter(world) {
            let cell = Level::cell_at(body.position);
            let health = health.map_or(0, |health| health.0);
            let signal = sends.map(|sends| sends.0);
            let entered_phase_count =
                thing.phases.iter().filter(|phase| health < phase.health_threshold).count();
            player.solver_entities.extend(SolverEntity::new(
                level,
                cell,
                thing,
                signal,
                entered_phase_count,
            ));
            player.pickups.extend(thing.pickup.map(|_| (cell, thing.0.clone())));

            let distance = player.compute_horizontal_offset(body.position).length();
            let is_visible = health > 0
                && distance < level.atmosphere.view_distance
                && level.has_line_of_sight(player.eye_position(), body.chest());
            if !is_visible {
                continue;
            }
            if enemy.is_none() && sends.is_none() {
                observation.keg_positions.push(body.position);
                continue;
            }
            let previous = previous_enemies.iter().find(|previous| previous.entity == entity);
            let is_winding_up = enemy.is_some_and(Enemy::is_winding_up);
            let is_audible = is_winding_up || distance < HEARING_DISTANCE;
            let blocks_progress = sends.is_some() || thing.key_colour().is_some();
            let is_detected = player.is_facing(body.position)
                || is_audible
                || previous.is_some()
                || blocks_progress;
            if !is_detected {
                continue;
            }
            let displacement =
                previous.map_or(Vec3::ZERO, |previous| body.position - previous.body.position);
            let has_teleported = displacement.length() >= MIN_TELEPORT_DISTANCE;
            observation.enemies.push(ObservedEnemy {
                entity,
                kind: thing.0.clone(),
                body: *body,
                velocity: if has_teleported { Vec3::ZERO } else { displacement * 60.0 },
                health,
                is_awake: enemy.is_some_and(Enemy::is_awake),
                is_charging: enemy.is_some_and(Enemy::is_charging),
                wind_up_ticks: previous
                    .filter(|_| is_winding_up)
                    .map_or(0, |previous| previous.wind_up_ticks + 1),
                blocks_progress,
            });
        }

        let hostile_shots = shot_query.iter(world).filter(|(body, shot)| {
            shot.shooter != Some(player_entity) && player.is_facing(body.position)
        });
        observation.projectiles.extend(hostile_shots.map(|(body, shot)| ObservedProjectile {
            position: body.position,
            velocity: shot.velocity,
            radius: body.radius,
        }));
        let charging_enemies = observation.enemies.iter().filter(|enemy| enemy.is_charging);
        observation.projectiles.extend(charging_enemies.map(|enemy| ObservedProjectile {
            position: enemy.body.position,
            velocity: enemy.velocity,
            radius: enemy.body.radius + 0.2,
        }));
        self.0.push_back(observation);
        self.0.drain(..self.0.len().saturating_sub(REACTION_TICKS + 1));
        player
    }

    /// Returns the observation from [`REACTION_TICKS`] ago, extrapolated to the current tick. It is
    /// empty until the queue is full.
    pub fn predict_observation(&self) -> ThreatObservation {
        let delay_seconds = REACTION_TICKS as f32 / 60.0;
        let mut observation =
            self.0.front().filter(|_| self.0.len() > REACTION_TICKS).cloned().unwrap_or_default();
        for enemy in &mut observation.enemies {
            enemy.body.position += enemy.velocity * delay_seconds;
        }
        for projectile in &mut observation.projectiles {
            projectile.position += projectile.velocity * delay_seconds;
        }
        observation
    }
}
