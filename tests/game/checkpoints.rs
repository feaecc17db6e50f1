//! The maze's save points: checkpoints and the quick save.

use std::fs;

use glyphdelve::{
    engine::{HighScores, RunSaveState, SaveKind},
    prelude::*,
    storage::Source,
};
use tempfile::TempDir;

use crate::support::*;

/// A corridor with a treasure, a checkpoint, two cells of lava and the exit.
const CHECKPOINT_LEVEL: &str = "[legend]\n1.checkpoint = true\n---\n@$1..~~.>";
/// Passes the checkpoint of [`LEVEL`], and stands in the lava until the player dies.
const DIE_IN_LAVA_SCRIPT: &str = "hold W 1.1\nwait 6";

fn start_checkpoint_level(home: &TempDir) -> Sim {
    let mut sim = create_game_with_home(home);
    sim.start(create_file_launch(maze::MODE, Source::named("a.txt", CHECKPOINT_LEVEL))).unwrap();
    sim
}

fn win_run_after_loading_checkpoint(home: &TempDir) -> Sim {
    let mut sim = start_checkpoint_level(home);
    sim.play_script(DIE_IN_LAVA_SCRIPT).play_script("tap Enter\nhold W 2");
    assert_eq!(sim.get_state()["outcome"], "won");
    sim
}

fn list_save_point_kinds(sim: &Sim) -> Vec<SaveKind> {
    sim.app.world().resource::<RunSaveState>().iter_save_points().map(|(kind, _)| kind).collect()
}

fn is_record_eligible(sim: &Sim) -> bool {
    sim.app.world().resource::<Run>().is_record_eligible
}

fn read_scores(home: &TempDir) -> String {
    fs::read_to_string(home.path().join("scores.toml")).unwrap()
}

#[test]
fn result_screen_names_cause_of_death() {
    let home = tempfile::tempdir().unwrap();
    start_checkpoint_level(&home)
        .play_script(DIE_IN_LAVA_SCRIPT)
        .assert_screen_contains("the lava");
}

#[test]
fn default_row_after_death_loads_checkpoint() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = start_checkpoint_level(&home);
    assert_eq!(sim.play_script(DIE_IN_LAVA_SCRIPT).get_state()["outcome"], "lost");
    let state = sim.play_script("tap Enter").get_state();
    assert_eq!([&state["health"], &state["score"]], [100, 250]);
    assert_within_tolerance(sim.get_state_number("x"), 2.0, 0.1);
}

#[test]
fn win_after_loading_checkpoint_sets_no_best_time() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = win_run_after_loading_checkpoint(&home);
    let scores = read_scores(&home);
    assert!(scores.contains("won = true") && !scores.contains("ticks"), "{scores}");
    // The result screen explains why there is no time.
    sim.assert_screen_contains("fresh start");
}

#[test]
fn replay_reproduces_run_that_loaded_checkpoint() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = win_run_after_loading_checkpoint(&home);
    let replayed = run_binary(&home, "replay replays/maze-last.replay --json", "").parse_json();
    assert_eq!(replayed["state"], sim.get_state());
}

#[test]
fn win_with_unused_save_points_sets_best_time() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = start_checkpoint_level(&home);
    let tick = sim.play_script("tap F5\nhold W 2").report()["tick"].take();
    let scores = read_scores(&home);
    assert!(is_record_eligible(&sim) && scores.contains(&format!("ticks = {tick}")), "{scores}");
}

#[test]
fn checkpoint_persists_without_clean_exit() {
    for script in [DIE_IN_LAVA_SCRIPT, "hold W 0.7"] {
        let home = tempfile::tempdir().unwrap();
        start_checkpoint_level(&home).play_script(script);
        let mut sim = create_game_with_home(&home);
        assert_eq!(sim.start_mode_from_menu("Maze").get_state_number("health"), 100.0);
        assert_within_tolerance(sim.get_state_number("x"), 2.0, 0.1);
        assert_eq!(list_save_point_kinds(&sim), [SaveKind::Checkpoint]);
        assert_eq!(sim.play_script("tap Esc\nhold W 2").get_state()["outcome"], "won");
        assert!(!is_record_eligible(&sim));
    }
}

#[test]
fn quick_load_without_save_point_shows_notice() {
    let home = tempfile::tempdir().unwrap();
    start_checkpoint_level(&home).play_script("tap F9").assert_screen_contains("no save");
}

#[test]
fn quick_save_shows_confirmation() {
    let home = tempfile::tempdir().unwrap();
    start_checkpoint_level(&home).play_script("hold W 0.2\ntap F5").assert_screen_contains("Saved");
}

#[test]
fn quick_load_prefers_quick_save_to_newer_checkpoint() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = start_checkpoint_level(&home);
    sim.play_script("hold W 0.2\ntap F5");
    assert_eq!(sim.play_script("hold W 0.5\ntap F9").get_state_number("x"), 1.5);
    assert_eq!(sim.play_script("hold W 0.9\nwait 6").get_state()["outcome"], "lost");
    assert_eq!(sim.play_script("tap F9").get_state_number("x"), 1.5);
}

#[test]
fn pause_menu_loads_either_save_point_after_quit() {
    let home = tempfile::tempdir().unwrap();
    start_checkpoint_level(&home)
        .play_script("hold W 0.2\ntap F5\nhold W 0.9\nwait 6\ntap F9\nhold W 0.5")
        .execute_request(Request::Quit)
        .unwrap();

    let mut sim = create_game_with_home(&home);
    sim.start_mode_from_menu("Maze").activate_row("Load quick save");
    assert_eq!(sim.get_state_number("x"), 1.5);
    sim.play_script("tap Esc").activate_row("Load checkpoint");
    assert_within_tolerance(sim.get_state_number("x"), 2.0, 0.1);
}

#[test]
fn checkpoint_heals_to_half_health_only_once() {
    let mut sim = start_maze("[legend]\n1.checkpoint = true\n---\n@~1");
    assert!(sim.play_script("hold W 0.2\nwait 3").get_state_number("health") < 35.0);
    assert_within_tolerance(
        sim.play_script("hold W 0.2\nwait 0.3").get_state_number("health"),
        47.0,
        3.0,
    );
    assert!(sim.play_script("hold S 0.2\nwait 1\nhold W 0.2").get_state_number("health") < 30.0);
}

#[test]
fn untimed_win_in_version_2_scores_advances_campaign() {
    let home = tempfile::tempdir().unwrap();
    write_files(&home, &[("scores.toml", include_str!("../fixtures/version-2/scores.toml"))]);
    let mut sim = create_game_with_home(&home);
    assert!(sim.app.world().resource::<HighScores>().has_won(maze::MODE, "2-the-cistern"));
    sim.assert_screen_contains("1-3  The Belfry");
}
