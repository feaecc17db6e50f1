//! Plays maze levels with the test suite's bots, and prints the result of each attempt.
//!
//! ```sh
//! cargo run --release --example playtest -- my-level.txt 2-the-cistern
//! cargo run --release --example playtest -- my-level.txt --frames out
//! ```

#[allow(dead_code, reason = "the tests use the other items")]
#[path = "../tests/game/support/bot/mod.rs"]
mod bot;

#[path = "common/sheet.rs"]
mod sheet;

use std::{
    fs,
    path::{Path, PathBuf},
};

use clap::Parser;
use glyphdelve::{engine::Settings, frontend::png_of, prelude::*, storage::Source};

use self::{
    bot::{Bot, Style},
    sheet::{CaptionedScreen, compose_sheet},
};

/// An attempt that has not ended after this many ticks is reported as stuck.
const TIMEOUT_TICKS: u32 = 8 * 60 * 60;
const FRAMES_PER_SHEET: usize = 12;
const SHEET_WIDTH_COLUMNS: i32 = 243;

#[derive(Parser)]
struct Options {
    /// Level files, or names of built-in levels
    levels: Vec<String>,
    /// Difficulty: 0 for easy, 1 for normal or 2 for hard
    #[arg(long, default_value_t = 1)]
    difficulty: i32,
    /// Number of attempts by the skilled bot at each level
    #[arg(long = "tries", value_name = "COUNT", default_value_t = 3)]
    attempt_count: u64,
    /// Write contact sheets of the first attempt to this directory
    #[arg(long = "frames", value_name = "DIRECTORY")]
    output_directory: Option<PathBuf>,
    /// Interval between captured frames
    #[arg(long = "every", value_name = "SECONDS", default_value_t = 4)]
    interval_seconds: u32,
}

fn main() -> Result {
    let options = Options::parse();
    let interval_ticks = options.interval_seconds.max(1) * 60;
    let mut sim = Sim::new(glyphdelve::app());
    sim.resize([80, 24]);
    sim.app.world_mut().resource_mut::<Settings>().set(maze::DIFFICULTY, options.difficulty);
    for level in &options.levels {
        println!("{level}");
        let skilled_attempts = (0..options.attempt_count).map(|seed| (Style::Skilled, seed));
        let attempts = skilled_attempts.chain([(Style::Stands, 0), (Style::Runs, 0)]);
        for (index, (style, seed)) in attempts.enumerate() {
            start_level(&mut sim, level)?;
            let mut bot = Bot::new(style, seed);
            let mut frames = Vec::new();
            let output_directory = options.output_directory.as_ref().filter(|_| index == 0);
            for tick in 0..TIMEOUT_TICKS {
                if output_directory.is_some() && tick.is_multiple_of(interval_ticks) {
                    frames.push((format_position_and_time(&mut sim), sim.screen().clone()));
                }
                if !bot.tick(&mut sim) {
                    break;
                }
            }
            bot.play(&mut sim, 0);
            let state = sim.report()["state"].take();
            println!(
                "  {style:?}: {} {}; lost {} health and has {}; killed {} and left {}; rounds {}",
                state["outcome"].as_str().unwrap_or("stuck"),
                format_position_and_time(&mut sim),
                bot.damage,
                state["health"],
                state["kills"],
                state["enemies"].as_array().map_or(0, Vec::len),
                state["rounds"],
            );
            if let Some(directory) = output_directory {
                write_sheets(&frames, directory)?;
            }
        }
    }
    Ok(())
}

/// Starts `level`, which is a file path if it contains a dot, and otherwise a level name.
fn start_level(sim: &mut Sim, level: &str) -> Result {
    if level.contains('.') {
        sim.start(Launch { file: Some(Source::read(level)?), ..Launch::new(maze::MODE) })?;
    } else {
        sim.play_level("maze", level)?;
    }
    Ok(())
}

fn format_position_and_time(sim: &mut Sim) -> String {
    let state = sim.report()["state"].take();
    let [x, y] = ["x", "y"].map(|axis| state[axis].as_f64().unwrap_or(0.0).floor());
    format!("at {x},{y} after {:.0} s", sim.app.world().resource::<Run>().seconds())
}

/// Writes `frames` to `directory` as contact sheets named `1.png`, `2.png` and so on.
fn write_sheets(frames: &[CaptionedScreen], directory: &Path) -> Result {
    fs::create_dir_all(directory)?;
    for (number, sheet_frames) in (1..).zip(frames.chunks(FRAMES_PER_SHEET)) {
        let sheet = compose_sheet(sheet_frames, SHEET_WIDTH_COLUMNS);
        fs::write(directory.join(format!("{number}.png")), png_of(&sheet))?;
    }
    Ok(())
}
