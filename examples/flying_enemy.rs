//! A new enemy with custom movement: the wraith flies straight at the player, through walls.
//! Collecting a treasure spawns another wraith.
//!
//! `cargo run --release --example flying_enemy -- play maze --level haunted`

use glyphdelve::{
    modes::maze::{Enemy, MazeSystems, Player, SpawnThing, Touched},
    prelude::*,
    world::{EnemyKind, Pickup, Thing},
};
use serde::Deserialize;

fn main() -> std::process::ExitCode {
    let mut app = glyphdelve::app();
    app.add_plugins(plugin);
    glyphdelve::run(app)
}

pub(crate) fn plugin(app: &mut App) {
    app.register_art("wraith", WRAITH_ART)
        .register_behaviour::<ThingKind, FlyingChase>("haunts")
        .register_file("things.toml", THINGS_TOML)
        .register_file("levels/haunted.txt", LEVEL_TEXT)
        .add_systems(FixedUpdate, move_flying_enemies.in_set(MazeSystems::Move))
        .add_systems(FixedUpdate, spawn_wraith_on_treasure.in_set(MazeSystems::React));
}

const THINGS_TOML: &str = r##"
[[thing]]
name = "wraith"
symbol = "x"
sprite = "wraith"
height = 0.7
light = { colour = "#4060a0", radius = 3 }
behaviour = { chase = false, haunts = { height = 0.4 } }
[thing.enemy]
health = 20
speed = 2
radius = 0.3
flinches = true
score = 150
attacks = [{ range = 1.3, damage = 10, windup = 30, rest = 60 }]
"##;

const LEVEL_TEXT: &str = "
#############
#@.$.#...x..#
#....#......#
#....D....$>#
#############
";

const WRAITH_ART: &str = r##"
w = "#d8f0ff"
b = "#7898d0"
k = "#101830"
---
..wwww..
.wwwwww.
wwkwwkww
wwkwwkww
wwwwwwww
bwwkkwwb
bbwwwwbb
b.bb.b.b
"##;

/// The distance from the target, in cells, at which the enemy stops.
const STANDOFF_DISTANCE: f32 = 0.9;

/// The thing behaviour `haunts`: straight-line pursuit of the player, without collision.
#[derive(Component, Deserialize)]
#[serde(deny_unknown_fields)]
struct FlyingChase {
    /// The target's height above the player's feet, in cells.
    height: f32,
}

fn move_flying_enemies(
    time: Res<Time>,
    player: Single<&Body, With<Player>>,
    mut enemies: Query<(&FlyingChase, &Enemy, &EnemyKind, &mut Body), Without<Player>>,
) {
    for (chase, enemy, kind, mut body) in &mut enemies {
        let target = player.position + Vec3::Y * chase.height;
        // The pursuit needs no line of sight, so it also runs before the enemy is awake.
        let is_pursuing = enemy.is_hunting() || !enemy.is_awake();
        if is_pursuing && body.position.distance(target) > STANDOFF_DISTANCE {
            body.position = body.position.move_towards(target, kind.speed * time.delta_secs());
        }
    }
}

fn spawn_wraith_on_treasure(
    mut touches: MessageReader<Touched>,
    level: Res<Level>,
    things: Query<&Thing>,
    mut spawns: MessageWriter<SpawnThing>,
) {
    for thing in things.iter_many(touches.read().map(|touch| touch.0)) {
        if let (Some(Pickup::Treasure(_)), Some(&exit)) = (thing.pickup, level.exits.first()) {
            spawns.write(SpawnThing { name: "wraith".to_owned(), position: level.centre_of(exit) });
        }
    }
}
