//! A bot that plays the maze through keyboard and mouse input.
//!
//! It has access to the level grid and the solver, but does not open secret doors to reach
//! pickups. The tests, the benchmarks and `examples/playtest.rs` all include this module.

mod combat;
mod navigation;
mod perception;

use glyphdelve::{
    engine::{Facing, Input},
    modes::maze::{Health, Player},
    prelude::*,
};

use self::{
    combat::CombatController, navigation::NavigationController, perception::ObservationQueue,
};

const MOUSE_COUNTS_PER_DEGREE: f32 = 1.0 / 0.12;
/// The fraction of the remaining heading error that is corrected in each tick.
const TURN_GAIN: f32 = 0.35;
const MAX_TURN_DEGREES_PER_TICK: f32 = 9.0;
/// A movement key is held if the cosine between its axis and the movement direction exceeds this.
/// It is about cos(67.5°), which quantises movement to eight directions.
const MIN_MOVEMENT_KEY_COSINE: f32 = 0.38;

/// The combat strategy of a [`Bot`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    /// Follows its route until it has a target, then fires without moving.
    Stands,
    /// Sprints to the exit without firing.
    Runs,
    /// Dodges, maintains range and selects weapons, with human reaction time and aim error.
    Skilled,
}

/// The input that the controllers request for one tick.
#[derive(Default)]
struct InputCommand {
    /// The direction to turn towards, in map coordinates. `None` keeps the current heading.
    look_direction: Option<Vec2>,
    /// The direction to move in, in map coordinates. Its length is ignored.
    move_direction: Vec2,
    held_keys: Vec<Key>,
    /// Keys that need a new press. One that is already held is released for this tick.
    tapped_keys: Vec<Key>,
}

/// A deterministic player for the maze run of a [`Sim`].
pub struct Bot {
    style: Style,
    perception: ObservationQueue,
    combat: CombatController,
    navigation: NavigationController,
    held_keys: Vec<Key>,
    /// The total health lost so far.
    pub damage: u32,
}

/// Runs a [`Style::Skilled`] bot until the run ends or `timeout_seconds` of game time elapse.
pub fn run_skilled_bot(sim: &mut Sim, timeout_seconds: u32) {
    Bot::new(Style::Skilled, 0).play(sim, timeout_seconds * 60);
}

impl Bot {
    /// Creates a bot whose aim error and missed dodges are generated from `seed`.
    pub fn new(style: Style, seed: u64) -> Self {
        Self {
            style,
            perception: default(),
            combat: CombatController::new(seed),
            navigation: default(),
            held_keys: Vec::new(),
            damage: 0,
        }
    }

    /// Makes the bot use the weapon `name` while it has ammunition, and the wand otherwise.
    pub fn with_preferred_weapon(mut self, name: &'static str) -> Self {
        self.combat.preferred_weapon = Some(name);
        self
    }

    /// Plays until the run ends or `max_ticks` elapse, then releases all keys.
    pub fn play(&mut self, sim: &mut Sim, max_ticks: u32) {
        for _ in 0..max_ticks {
            if !self.tick(sim) {
                break;
            }
        }
        self.set_held_keys(sim.app.world_mut(), Vec::new());
    }

    /// Sends input, advances `sim` by one tick and adds any health lost to `damage`. Returns
    /// `false`, without advancing `sim`, if the run has already ended.
    pub fn tick(&mut self, sim: &mut Sim) -> bool {
        let world = sim.app.world_mut();
        if world.resource::<Run>().is_over() {
            return false;
        }
        let player = self.perception.observe_world(world);
        let observation = self.perception.predict_observation();
        let level = world.resource::<Level>();
        let mut command = self.navigation.plan_movement(level, &player, &observation, self.style);
        if self.style != Style::Runs {
            self.combat.plan_combat(level, &player, &observation, self.style, &mut command);
        }
        self.execute_command(world, command);
        sim.advance(1);
        let world = sim.app.world_mut();
        let health = world.query_filtered::<&Health, With<Player>>().single(world).unwrap();
        self.damage += player.health.saturating_sub(health.0);
        true
    }

    /// Translates `command` into mouse and key [`Input`] messages.
    fn execute_command(&mut self, world: &mut World, command: InputCommand) {
        let InputCommand { look_direction, move_direction, mut held_keys, mut tapped_keys } =
            command;
        let (player, facing) = world.query::<(&Player, &Facing)>().single(world).unwrap();
        let heading = facing.heading();
        if player.is_sprinting != (self.style == Style::Runs) {
            tapped_keys.push(Key::R);
        }
        let key_axes = [
            (Key::W, heading),
            (Key::S, -heading),
            (Key::A, -heading.perp()),
            (Key::D, heading.perp()),
        ];
        for (key, axis) in key_axes {
            if move_direction.normalize_or_zero().dot(axis) > MIN_MOVEMENT_KEY_COSINE {
                held_keys.push(key);
            }
        }
        held_keys.extend(tapped_keys.into_iter().filter(|key| !self.held_keys.contains(key)));

        let error_degrees =
            look_direction.map_or(0.0, |direction| heading.angle_to(direction).to_degrees());
        let turn_degrees = (error_degrees * TURN_GAIN)
            .clamp(-MAX_TURN_DEGREES_PER_TICK, MAX_TURN_DEGREES_PER_TICK);
        let mouse_counts = turn_degrees * MOUSE_COUNTS_PER_DEGREE;
        world.write_message(Input::MouseMotion(Vec2::X * mouse_counts));
        self.set_held_keys(world, held_keys);
    }

    /// Sends the releases and presses that make `keys` the set of held keys.
    fn set_held_keys(&mut self, world: &mut World, keys: Vec<Key>) {
        let released_keys = self.held_keys.iter().filter(|key| !keys.contains(key));
        world.write_message_batch(released_keys.map(|&key| Input::Release(key)));
        let pressed_keys = keys.iter().filter(|key| !self.held_keys.contains(key));
        world.write_message_batch(pressed_keys.map(|&key| Input::Press(key)));
        self.held_keys = keys;
    }
}
