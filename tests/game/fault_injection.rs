//! An I/O error or a kill at any file operation leaves either the old or the new progress on disk.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Output},
    sync::LazyLock,
};

use glyphdelve::{engine::HighScores, prelude::*};
use tempfile::TempDir;

use crate::support::*;

/// The shared library built from `support/fault_injection.c`, which documents the fault kinds.
static FAULT_LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fault_injection.so");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/game/support/fault_injection.c");
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", source, "-ldl", "-o"]).arg(&library);
    assert!(compiler.status().unwrap().success());
    library
});

/// The level name and the tick of a saved run.
type SavedRunSummary = (String, u32);

/// The tick at which [`create_home_with_saved_run`] saves its run.
const INITIAL_SAVE_TICK: u32 = 30;

/// Creates a home directory with a pack of two levels, and a saved run of `level`.
fn create_home_with_saved_run(level: &str) -> TempDir {
    let home = tempfile::tempdir().unwrap();
    let corridor = "@........>";
    write_files(
        home.path().join("packs/p"),
        &[("levels/a.txt", corridor), ("levels/b.txt", corridor)],
    );
    let mut sim = create_game_with_home(&home);
    sim.play_level("maze", level).unwrap();
    sim.play_script("hold W 0.5").execute_request(Request::Quit).unwrap();
    home
}

/// Runs the binary to continue the run in `home` with `script`, and injects a fault of `kind` at
/// the file operation numbered `index`.
fn run_binary_with_fault(home: &TempDir, script: &str, kind: &str, index: usize) -> Output {
    write_files(home, &[("script", script)]);
    create_binary_command(home, "sim maze --continue --home . --script script --fps 1 --size 8x4")
        .env("LD_PRELOAD", &*FAULT_LIBRARY)
        .env("FAULT_KIND", kind)
        .env("FAULT_INDEX", index.to_string())
        .output()
        .unwrap()
}

/// Returns the latest saved run, if any, and whether `level` has been won. Panics if loading any
/// file reports an error.
fn read_progress(home: &TempDir, level: &str) -> (Option<SavedRunSummary>, bool) {
    let mut sim = create_game_with_plugin(notice_log_plugin, home);
    let has_won = sim.app.world().resource::<HighScores>().has_won(maze::MODE, level);
    let state = (!list_saved_runs(home).is_empty()).then(|| {
        sim.execute_request(Request::Continue(maze::MODE.into())).unwrap();
        let run = sim.app.world().resource::<Run>();
        (run.launch.level.clone(), run.tick)
    });
    sim.screen();
    assert_eq!(list_error_notices(&sim), [""; 0]);
    (state, has_won)
}

/// Injects each kind of fault at each file operation of `script`. Afterwards the latest saved run
/// must be the old one or one of `new_states`, of which the last is the outcome without a fault.
/// `is_win` is whether `script` wins `level`.
fn assert_faults_preserve_progress(
    level: &str,
    script: &str,
    is_win: bool,
    new_states: &[Option<(&str, u32)>],
) {
    let to_owned =
        |state: &Option<(&str, u32)>| state.map(|(level, tick)| (level.to_owned(), tick));
    let new_states: Vec<_> = new_states.iter().map(to_owned).collect();
    let final_state = new_states.last().unwrap();
    let old_state = Some((level.to_owned(), INITIAL_SAVE_TICK));
    let template = create_home_with_saved_run(level);
    for kind in ["kill", "full", "stays"] {
        let mut seen_states = Vec::new();
        for index in 0.. {
            let home = copy_directory(&template);
            let output = run_binary_with_fault(&home, script, kind, index);
            let stderr = String::from_utf8_lossy(&output.stderr);
            let (state, has_won) = read_progress(&home, level);
            let context =
                format!("{kind} at operation {index}: {state:?}, {}\n{stderr}", output.status);
            assert!(state == old_state || new_states.contains(&state), "{context}");
            assert!(state == old_state || has_won == is_win, "score lost after {context}");
            if output.status.success() {
                assert_eq!(&state, final_state, "{context}");
            } else if kind != "kill" {
                assert!(
                    output.status.code() == Some(1) && stderr.contains("No space"),
                    "{context}"
                );
                assert_eq!(kind, "stays", "a retry must recover from a single failure: {context}");
            }
            seen_states.push(state);
            if !stderr.contains("fault injected") {
                break;
            }
        }
        assert!(seen_states.len() > 5, "{kind}: only {} operations", seen_states.len());
        assert_eq!(seen_states.contains(&old_state), kind != "full", "{kind}");
    }
}

#[test]
fn fault_during_win_keeps_old_run_or_advances_to_next_level() {
    assert_faults_preserve_progress("a", "hold W 3", true, &[Some(("b", 0))]);
}

#[test]
fn fault_during_final_win_keeps_old_run_or_score() {
    assert_faults_preserve_progress("b", "hold W 3", true, &[None]);
}

#[test]
fn fault_during_quit_keeps_old_or_new_run() {
    assert_faults_preserve_progress("a", "wait 1", false, &[Some(("a", INITIAL_SAVE_TICK + 60))]);
}

#[test]
fn fault_during_autosave_keeps_old_or_new_run() {
    let states = [Some(("a", INITIAL_SAVE_TICK + 60)), Some(("a", INITIAL_SAVE_TICK + 120))];
    assert_faults_preserve_progress("a", "wait 1\ntap Esc\ntap Esc\nwait 0.8", false, &states);
}

#[test]
fn save_succeeds_without_flock_or_fsync_support() {
    for kind in ["no-locks", "no-sync"] {
        let home = create_home_with_saved_run("a");
        let output = run_binary_with_fault(&home, "wait 1", kind, 0);
        assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b"fault injected\n"[..]));
        assert_eq!(
            read_progress(&home, "a").0,
            Some(("a".to_owned(), INITIAL_SAVE_TICK + 60)),
            "{kind}"
        );
        assert!(fs::exists(home.path().join(".lock")).unwrap());
    }
}
