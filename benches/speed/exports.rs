//! Measures the file size and duration of GIF exports by the game binary.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use glyphdelve::{
    prelude::*,
    storage::{HomeDirectory, Source},
};

use crate::{record_replay, solver::play_solution, timing::measure_seconds};

pub fn run_benchmarks(_: &[Source]) {
    let home = tempfile::tempdir().unwrap();
    let maze_replay = record_replay(home.path(), "maze", "hold Right 10");
    benchmark_gif_export("10 s of turning in the maze", &maze_replay);
    benchmark_gif_export("the runner's course, won", &record_runner_course(home.path()));
}

/// Completes the runner's course with the solver, and returns the path of its replay in `home`.
fn record_runner_course(home: &Path) -> PathBuf {
    let mut app = glyphdelve::app();
    app.insert_resource(HomeDirectory::from_path(home));
    let mut sim = Sim::new(app);
    sim.play_level("runner", "course").unwrap();
    play_solution(&mut sim, 6000, runner::SolverGoal::AvoidHits);
    sim.run("wait 20").unwrap();
    home.join("replays/runner-last.replay")
}

fn benchmark_gif_export(label: &str, replay_path: &Path) {
    let gif_path = replay_path.with_extension("gif");
    let mut command = Command::new(env!("CARGO_BIN_EXE_glyphdelve"));
    command.arg("--home").arg(replay_path.with_file_name(""));
    command.arg("replay").arg(replay_path).arg("--gif").arg(&gif_path);
    let seconds = measure_seconds(|| assert!(command.status().unwrap().success()));
    let megabytes = fs::metadata(gif_path).unwrap().len() as f64 / 1e6;
    println!("  {label:32} {megabytes:5.1} MB in {seconds:.2} s");
}
