//! A new obstacle for the runner: a boulder that bounces. Jump it when it is low, and run under it
//! when it is high.
//!
//! `cargo run --release --example runner_obstacle -- play runner`

use glyphdelve::{
    modes::runner::{Piece, PieceKind, RunnerSystems},
    prelude::*,
};
use serde::Deserialize;

fn main() -> std::process::ExitCode {
    let mut app = glyphdelve::app();
    app.add_plugins(plugin);
    glyphdelve::run(app)
}

pub(crate) fn plugin(app: &mut App) {
    app.register_art("boulder", BOULDER_ART)
        .register_behaviour::<PieceKind, BounceMotion>("bounces")
        .register_file("pieces.toml", PIECES_TOML)
        .register_file("patterns.toml", PATTERNS_TOML)
        .add_systems(FixedUpdate, update_bounce_heights.in_set(RunnerSystems::Move));
}

const PIECES_TOML: &str = r#"
[[piece]]
name = "low_boulder"
sprite = "boulder"
size = [10, 10]
speed = 30
damage = 1
behaviour.bounces = { height = 14, ticks = 36, lands_on_arrival = true }

[[piece]]
name = "high_boulder"
sprite = "boulder"
size = [10, 10]
speed = 30
damage = 1
behaviour.bounces = { height = 40, ticks = 60, lands_on_arrival = false }
"#;

const PATTERNS_TOML: &str = r#"
[[pattern]]
name = "rockfall"
from = 0
parts = [
  { kind = "high_boulder", at = 0 },
  { kind = "low_boulder", at = 70 }, { kind = "coin", at = 70, arc = true },
]
"#;

const BOULDER_ART: &str = r##"
k = "#0b0b10"
d = "#70647c"
g = "#a498b0"
w = "#e0d8e8"
---
....kkkkkk....
..kkggwwggkk..
.kggwwwwgggdk.
.kgwwwgggggdk.
kggwwggggggddk
kgggggggdggddk
kggggggddggddk
kggdggggggdddk
kgggdgggggdddk
.kggggggddddk.
.kdgggddddddk.
..kkddddddkk..
....kkkkkk....
"##;

/// The piece behaviour `bounces`: a periodic, parabolic vertical motion.
#[derive(Component, Deserialize)]
#[serde(deny_unknown_fields)]
struct BounceMotion {
    /// The peak height, in pixels.
    height: i32,
    #[serde(rename = "ticks")]
    period_ticks: i32,
    /// Whether the piece is on the ground when it reaches the hero. If false, it is at its peak.
    lands_on_arrival: bool,
}

/// Sets each boulder's `Piece::height`. Collision detection reads that field, so hits, near misses
/// and invulnerability need no further code.
fn update_bounce_heights(run: Res<Run>, mut boulders: Query<(&BounceMotion, &mut Piece)>) {
    for (motion, mut piece) in &mut boulders {
        let period = motion.period_ticks.max(2);
        let phase_offset = if motion.lands_on_arrival { 0 } else { period / 2 };
        let phase = (run.tick as i32 - piece.arrival as i32 + phase_offset).rem_euclid(period);
        piece.height = 4 * motion.height * phase / period * (period - phase) / period;
    }
}
