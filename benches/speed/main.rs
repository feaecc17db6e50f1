//! Benchmarks against other libraries and on large inputs. `docs/performance.md` has the results.
//!
//! Usage: `cargo bench -- [SECTION...] [FILE.vox...] [FILE.map...]`. With no section, it runs all
//! except `window`, which needs a display. `hall` and `bytes` need `--features bench-peers`.

mod blocks;
#[cfg(feature = "bench-peers")]
#[path = "../../tests/game/support/bot/mod.rs"]
#[expect(dead_code, reason = "the tests use the other items")]
mod bot;
#[cfg(feature = "bench-peers")]
mod bytes;
mod exports;
#[cfg(feature = "bench-peers")]
mod hall;
mod hall_level;
#[path = "../../tests/game/support/marcher.rs"]
mod marcher;
#[cfg(target_os = "linux")]
#[path = "../../tests/terminal/pty.rs"]
#[expect(dead_code, reason = "the tests use the other items")]
mod pty;
mod scale;
#[path = "../../tests/game/support/solver.rs"]
mod solver;
mod stalls;
#[cfg(target_os = "linux")]
mod terminal;
mod timing;
mod window;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use glyphdelve::{prelude::*, storage::Source};

/// The screen size of most benchmarks, in columns and rows.
const SCREEN_SIZE: UVec2 = UVec2::new(240, 67);

fn main() {
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let (paths, requested): (Vec<_>, Vec<_>) = args.iter().partition(|arg| arg.contains('.'));
    let files: Vec<Source> = paths.into_iter().map(|path| Source::read(path).unwrap()).collect();
    if let [scenario] = requested[..]
        && scenario.starts_with("window-")
    {
        return window::run_window_scenario(scenario);
    }
    let sections: &[(&str, fn(&[Source]))] = &[
        #[cfg(feature = "bench-peers")]
        ("hall", hall::run_benchmarks),
        ("blocks", blocks::run_benchmarks),
        #[cfg(feature = "bench-peers")]
        ("bytes", bytes::run_benchmarks),
        ("exports", exports::run_benchmarks),
        ("scale", scale::run_benchmarks),
        ("stalls", stalls::run_benchmarks),
        #[cfg(target_os = "linux")]
        ("terminal", terminal::run_benchmarks),
        ("window", window::run_benchmarks),
    ];
    let is_section = |name: &str| sections.iter().any(|&(section, _)| section == name);
    if let Some(name) = requested.iter().find(|name| !is_section(name)) {
        eprintln!(
            "unknown section {name:?} in this build: `hall` and `bytes` need --features bench-peers"
        );
        std::process::exit(2);
    }
    for (section, run_section) in sections {
        let is_requested = requested.iter().any(|name| name == section);
        if is_requested || (requested.is_empty() && *section != "window") {
            println!("\n{section}");
            run_section(&files);
        }
    }
}

/// Returns a simulation of `mode` at `screen_size`. If `file` is `None`, it plays the mode's
/// default level.
fn start_sim(mode: ModeId, file: Option<Source>, screen_size: UVec2) -> Sim {
    let mut sim = Sim::new(glyphdelve::app());
    sim.resize(screen_size);
    match file {
        Some(_) => sim.start(Launch { file, ..Launch::new(mode) }).unwrap(),
        None => sim.play(mode.0).unwrap(),
    }
    sim
}

/// Runs `glyphdelve sim` with the space-separated `args` and `script`, and returns the path of the
/// replay that it records in `directory`.
fn record_replay(directory: &Path, args: &str, script: &str) -> PathBuf {
    let script_path = directory.join("played.script");
    let replay_path = directory.join("played.replay");
    fs::write(&script_path, script).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_glyphdelve"));
    command.args(["sim", "--fps", "1"]).args(args.split(' '));
    command.arg("--script").arg(script_path).arg("--record").arg(&replay_path);
    assert!(command.output().unwrap().status.success());
    replay_path
}
