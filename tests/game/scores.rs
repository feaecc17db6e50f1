//! Best scores and times, and compatibility with a version 1 home directory.

use std::{fs, path::Path};

use glyphdelve::{prelude::*, storage::Source};
use tempfile::TempDir;

use crate::support::*;

/// Starts a level named `file_name`, waits for `delay_seconds`, and wins it 0.9 s later.
fn win_level(sim: &mut Sim, file_name: &str, delay_seconds: u32) {
    sim.start(create_file_launch(maze::MODE, Source::named(file_name, "@....>"))).unwrap();
    sim.play_script(&format!("wait {delay_seconds}\nhold W 1"));
}

fn read_scores(home: &TempDir) -> String {
    fs::read_to_string(home.path().join("scores.toml")).unwrap()
}

#[track_caller]
fn assert_shows_row(sim: &mut Sim, label: &str, value: &str) {
    let screen = sim.get_screen_text();
    let has_row = screen.lines().any(|line| line.contains(label) && line.contains(value));
    assert!(has_row, "no row with label {label:?} and value {value:?} in\n{screen}");
}

#[test]
fn result_screen_shows_best_time_across_sessions() {
    let home = tempfile::tempdir().unwrap();
    for (delay_seconds, label, best_time) in
        [(5, "New best time!", "0:05.9"), (7, "Best ", "0:05.9"), (2, "New best time!", "0:02.9")]
    {
        let mut sim = create_game_with_home(&home);
        win_level(&mut sim, "a.txt", delay_seconds);
        assert_shows_row(&mut sim, label, best_time);
    }
}

#[test]
fn main_menu_shows_best_runner_score() {
    let home = tempfile::tempdir().unwrap();
    let score = create_game_with_home(&home)
        .activate_row("Runner")
        .activate_row("Classic")
        .play_script("wait 6.8\nhold S 1\nwait 40")
        .get_state_number("score");
    create_game_with_home(&home).assert_screen_contains(&format!("best score {score}"));
}

#[test]
fn best_time_and_best_score_may_come_from_different_runs() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = create_game_with_home(&home);
    // The first run collects the treasure, and the second is faster.
    for script in ["hold S 0.2\nhold W 2", "hold W 2"] {
        sim.play_level("maze", "1-the-gate").unwrap();
        let launch = sim.app.world().resource::<Run>().launch.clone();
        sim.start(Launch { file: Some(Source::named("a.txt", "$@....>")), ..launch }).unwrap();
        sim.play_script(script);
    }
    assert_shows_row(&mut sim, "Best score", "1250");
    create_game_with_home(&home)
        .activate_row("Maze")
        .assert_screen_contains("best time 0:00.9, best score 1250");
}

#[test]
fn empty_scores_file_is_treated_as_missing() {
    let home = tempfile::tempdir().unwrap();
    write_files(&home, &[("scores.toml", "")]);
    win_level(&mut create_game_with_home(&home), "a.txt", 0);
    assert!(read_scores(&home).contains("ticks"));
    assert!(!home.path().join("scores-spare.toml").exists());
}

#[test]
fn concurrent_games_lose_no_score() {
    const GAME_COUNT: usize = 4;
    const LEVEL_COUNT: usize = 8;
    let home = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        for game_index in 0..GAME_COUNT {
            let home = &home;
            scope.spawn(move || {
                let mut sim = create_game_with_home(home);
                for level_index in 0..LEVEL_COUNT {
                    win_level(&mut sim, &format!("{game_index}-{level_index}.txt"), 0);
                }
            });
        }
    });
    assert_eq!(read_scores(&home).matches("ticks").count(), GAME_COUNT * LEVEL_COUNT);
}

/// Contents of `scores.toml` that cannot be loaded, each with a part of its error message.
const UNREADABLE_SCORES: [(&str, &str); 3] = [
    ("version = 1\n[maze.a\n", "scores.toml:2:"),
    ("[maze]\n", "missing field `version`"),
    ("version = 9\nshape = 1\n", "newer release"),
];

#[test]
fn unreadable_scores_file_is_reported_at_startup() {
    for (text, expected_error) in UNREADABLE_SCORES {
        let home = tempfile::tempdir().unwrap();
        write_files(&home, &[("scores.toml", text)]);
        let output = run_binary(&home, "sim --home .", "");
        assert!(output.stderr.contains(expected_error), "{}", output.stderr);
    }
}

#[test]
fn new_score_persists_without_overwriting_unreadable_scores_file() {
    for (text, _) in UNREADABLE_SCORES {
        let home = tempfile::tempdir().unwrap();
        write_files(&home, &[("scores.toml", text)]);
        win_level(&mut create_game_with_home(&home), "a.txt", 1);
        assert_eq!(read_scores(&home), text);
        let mut sim = create_game_with_home(&home);
        win_level(&mut sim, "a.txt", 3);
        sim.assert_screen_contains("0:01.9");
    }
}

/// Creates a game whose home directory cannot be created, because its parent is a file.
fn create_game_with_unwritable_home(directory: &TempDir) -> Sim {
    write_files(directory, &[("file", "")]);
    create_game_with_plugin(notice_log_plugin, directory.path().join("file/home"))
}

#[test]
fn unwritable_home_directory_is_reported_at_each_win() {
    let directory = tempfile::tempdir().unwrap();
    let mut sim = create_game_with_unwritable_home(&directory);
    for delay_seconds in [0, 10] {
        let old_error_count = list_error_notices(&sim).len();
        win_level(&mut sim, "a.txt", delay_seconds);
        let new_errors = &list_error_notices(&sim)[old_error_count..];
        assert!(new_errors.iter().any(|error| error.contains("Not saved")), "{new_errors:?}");
    }
}

#[test]
fn best_time_is_kept_in_memory_if_home_directory_is_unwritable() {
    let directory = tempfile::tempdir().unwrap();
    let mut sim = create_game_with_unwritable_home(&directory);
    win_level(&mut sim, "a.txt", 0);
    win_level(&mut sim, "a.txt", 10);
    sim.assert_screen_contains("0:00.9");
}

/// Copies the version 1 fixtures into a new home directory. They represent files that players have
/// stored and must always load, so never edit them.
fn create_version_1_home() -> TempDir {
    let home = tempfile::tempdir().unwrap();
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/version-1");
    for relative_path in [
        "settings.toml",
        "scores.toml",
        "worlds/hut.world",
        "replays/maze-last.replay",
        "ghosts/course-0.ghost",
    ] {
        let target_path = home.path().join(relative_path);
        fs::create_dir_all(target_path.parent().unwrap()).unwrap();
        fs::copy(fixtures.join(relative_path), target_path).unwrap();
    }
    home
}

#[test]
fn version_1_key_bindings_are_loaded() {
    let home = create_version_1_home();
    let output = run_binary(&home, "sim runner --home . --script - --print json", "tap J");
    assert_eq!(output.stderr, "");
    assert_eq!(output.parse_json()["state"]["hero"], "jumping");
}

#[test]
fn version_1_world_is_loaded() {
    let home = create_version_1_home();
    let output = run_binary(&home, "check worlds/hut.world --json", "");
    assert_eq!(output.parse_json(), json!({ "blocks": 9618, "extent": [96, 96, 8] }));
}

/// The stored result is reported whether or not the current rules reproduce it.
#[test]
fn version_1_replay_reports_stored_result() {
    let home = create_version_1_home();
    let output = run_binary(&home, "replay replays/maze-last.replay --json", "");
    let report: serde_json::Value = output.stdout.parse().unwrap();
    let has_mismatch = report["differs"] == true;
    assert_eq!(output.exit_code, if has_mismatch { 3 } else { 0 });
    assert_eq!(output.stderr.contains("rules have changed"), has_mismatch);
    assert_eq!(report["state"]["outcome"], "won");
    assert_eq!(report["state"]["kills"], 1);
}

#[test]
fn version_1_scores_are_loaded() {
    let home = create_version_1_home();
    create_game_with_home(&home).assert_screen_contains("best score 70");
}

#[test]
fn version_1_ghost_is_drawn() {
    let home = create_version_1_home();
    // The ghost is of the classic course, which the menu preselects once it has a saved run.
    run_binary(&home, "sim runner --home . --script -", "tap J");
    let mut sim = create_game_with_home(&home);
    sim.start_mode_from_menu("Runner").screen();
    let mut picture = sim.app.world_mut().resource_mut::<Picture>();
    assert!(
        picture.samples_mut().iter().any(|sample| sample.surface() == Surface::Wall),
        "no sample has the ghost's `Surface::Wall`"
    );
}
