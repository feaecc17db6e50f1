//! The maze mode: a first-person shooter in which the player finds keys, fights enemies and
//! reaches the exit.
//!
//! The [`Level`] is a resource. The player, enemies, pickups and projectiles are entities with a
//! [`Body`]. Each tick runs the [`MazeSystems`] sets in order, and a plugin extends the maze by
//! adding systems to them:
//!
//! - Read [`Touched`], [`Fired`] and [`Killed`] to react to gameplay.
//! - Write [`Harm`], [`SpawnThing`], [`FireWeapon`], [`OpenDoor`] and [`Signal`] to affect it.
//! - Query [`Player`], [`Enemy`], [`Health`] and [`Arsenal`] for the current state.
//!
//! # Examples
//!
//! A rule that limits the player's health to 25, run in a headless simulation:
//!
//! ```
//! use glyphdelve::prelude::*;
//!
//! fn limit_health(mut health: Single<&mut maze::Health, With<maze::Player>>) {
//!     health.0 = health.0.min(25);
//! }
//!
//! let mut app = glyphdelve::app();
//! app.add_systems(FixedUpdate, limit_health.in_set(maze::MazeSystems::React));
//! let mut sim = Sim::new(app);
//! sim.play("maze")?;
//! sim.advance(2);
//!
//! let world = sim.app.world_mut();
//! let mut query = world.query_filtered::<&maze::Health, With<maze::Player>>();
//! assert_eq!(query.single(world)?.0, 25);
//! # Ok::<(), BevyError>(())
//! ```

mod campaign;
mod combat;
pub mod controls;
mod difficulty;
mod enemies;
mod launch_options;
mod level;
mod player;
mod spatial_audio;
mod view;
mod weapons;

use bevy::prelude::*;
use serde_json::{Value, json};

pub use campaign::level_select::find_pack_start_level;
pub use combat::damage::Harm;
pub use combat::explosions::Explosion;
pub use combat::projectiles::Shot;
pub use difficulty::DIFFICULTY;
pub use enemies::{Chase, Enemy, FlowField, Killed};
pub use launch_options::{
    CellCoordinates, DEPTH, EXIT_CELL, ParseCellCoordinatesError, START_CELL,
};
pub use level::appearance::{Figure, Lamp, create_spark};
pub use level::doors::OpenDoor;
pub use level::spawn::SpawnThing;
pub use level::triggers::{Sends, Signal};
pub use player::banner::Banner;
pub use player::boosts::{Armour, Boosts};
pub use player::health::Health;
pub use player::movement::{Keys, Player};
pub use player::pickups::Touched;
pub use player::upgrades::Upgrades;
pub use spatial_audio::SpatialAudio;
pub use weapons::{Arsenal, FireWeapon, Fired, Hitscan, Weapon};

use crate::{
    engine::{Facing, GameSystems, Mode, ModeId, Ranking, RegisterMode, RegisterSaved, walking},
    world::{AmmoKind, AmmoKinds, Body, KeyColour, Level, Thing},
};

/// The identifier of the maze mode.
pub const MODE: ModeId = ModeId("maze");

/// The system sets of one maze tick, in execution order. They run in `FixedUpdate`.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MazeSystems {
    /// Moves the player.
    Move,
    /// Handles the player's interactions: touching things, using doors and firing weapons.
    Act,
    /// Updates enemies and other things. Read [`Touched`] and write [`Hit`](crate::engine::Hit)
    /// here.
    React,
    /// Subtracts the damage of hits from health, and checks whether the run has ended.
    Settle,
}

/// The plugin that registers the maze mode and its systems.
pub struct MazePlugin;

impl Plugin for MazePlugin {
    fn build(&self, app: &mut App) {
        use MazeSystems::*;
        let mode = Mode::loading(
            MODE,
            "Maze",
            level::loading::create_level_loader,
            level::loading::start_run,
        )
        .about("Find the keys, fight, and reach the exit.")
        .actions(&walking::ACTIONS)
        .actions(&Facing::ACTIONS)
        .actions(&controls::ACTIONS)
        .setting(DIFFICULTY)
        .music(campaign::music::DEFAULT_MUSIC)
        .ranking(Ranking::Time)
        .choices("Levels", campaign::level_select::list_level_choices)
        .with_keyframes()
        .report(build_report)
        .opens_files()
        .level_option(START_CELL)
        .level_option(EXIT_CELL)
        .with_on_demand_redraw();
        app.register_mode(mode)
            .configure_sets(
                FixedUpdate,
                (Move, Act, React, Settle).chain().in_set(MODE.set(GameSystems::Simulate)),
            )
            .add_plugins((
                player::plugin,
                weapons::plugin,
                enemies::plugin,
                combat::plugin,
                level::plugin,
                campaign::plugin,
                view::plugin,
            ))
            // `EDIT` is rarely used. Registering it last lists it last on the key bindings page.
            .register_action(MODE, controls::EDIT)
            .register_saved(MODE)
            .resource_as("level", Level::collect_changes, |changes, level| {
                Ok(level.apply_changes(changes)?)
            });
    }
}

/// Builds the maze's part of the JSON report: the state of the player and of each enemy.
fn build_report(
    player: Single<(&Body, &Facing, &Health, &Armour, &Keys, &Arsenal, &Upgrades), With<Player>>,
    enemies: Query<(&Enemy, &Thing, &Body, &Health)>,
    stats: Res<level::stats::LevelStats>,
    ammo_kinds: Res<AmmoKinds>,
) -> Value {
    let (body, facing, health, armour, keys, arsenal, upgrades) = *player;
    let key_names: Vec<_> = KeyColour::ALL
        .into_iter()
        .filter(|&key| keys.contains_key(key))
        .map(|key| key.to_string())
        .collect();
    let serialise_enemy = |(_, thing, body, health): (&Enemy, &Thing, &Body, &Health)| {
        let Vec3 { x, z, .. } = body.position;
        json!({ "kind": thing.name, "x": x, "y": z, "health": health.0 })
    };
    let ammo_counts = ammo_kinds.iter().map(|kind| (kind.name.0, arsenal.rounds(kind.name)));
    let ammo_counts = ammo_counts.filter(|&(_, count)| count > 0);
    let sorted_enemies = enemies.iter().sort_by_key::<&Enemy, _>(|enemy| enemy.spawn_index);
    json!({
        "x": body.position.x,
        "y": body.position.z,
        "height": body.position.y,
        "heading": facing.yaw(),
        "pitch": facing.pitch(),
        "health": health.0,
        "armour": armour.0,
        "weapon": arsenal.equipped_weapon,
        "ammo": arsenal.rounds(AmmoKind::CHARGES),
        "rounds": ammo_counts.collect::<Value>(),
        "keys": key_names,
        "upgrades": upgrades.acquired_names,
        "kills": stats.kills.completed,
        "secrets": stats.secrets.completed,
        "enemies": sorted_enemies.map(serialise_enemy).collect::<Value>(),
    })
}
