//! A new kind of thing for the maze: `^` in a level is a spring that launches the player upwards.
//!
//! `cargo run --release --example new_thing -- play maze examples/springs.txt`

use glyphdelve::{
    modes::maze::{MazeSystems, Player, Touched},
    prelude::*,
};

fn main() -> std::process::ExitCode {
    let mut app = glyphdelve::app();
    app.add_plugins(plugin);
    glyphdelve::run(app)
}

pub(crate) fn plugin(app: &mut App) {
    let spring = ThingKind {
        name: "spring".to_owned(),
        symbol: Some('^'),
        sprite: "spring".to_owned(),
        height: 0.35,
        ..default()
    };
    app.register_art("spring", SPRING_ART)
        .register_thing(spring, Spring { launch_speed: 8.0 })
        .add_systems(FixedUpdate, launch_player.in_set(MazeSystems::React));
}

const SPRING_ART: &str = r##"
r = "#ff5040"
s = "#e0e8f0"
---
rrrrrrrr
..ssss..
....sss.
..ssss..
.sss....
ssssssss
"##;

#[derive(Component, Clone)]
struct Spring {
    /// The vertical speed that the spring gives the player, in cells per second.
    launch_speed: f32,
}

fn launch_player(
    mut touches: MessageReader<Touched>,
    springs: Query<&Spring>,
    mut player: Single<&mut Body, With<Player>>,
    mut sounds: MessageWriter<PlaySound>,
) {
    for spring in springs.iter_many(touches.read().map(|touch| touch.0)) {
        if player.grounded {
            player.rise = spring.launch_speed;
            sounds.write(PlaySound::new("jump"));
        }
    }
}
