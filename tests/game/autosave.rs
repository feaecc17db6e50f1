//! Autosave bounds the loss of progress. A failed write is reported, retried and never confirmed.

use std::fs;

use glyphdelve::{
    engine::{FileWriter, TICKS_PER_SECOND},
    prelude::*,
    storage::Source,
};
use tempfile::TempDir;

use crate::support::*;

/// Continues the saved run of `mode` in a new `Sim`, as a new process would after a kill. Panics
/// if `home` has no such run.
fn continue_after_kill(home: &TempDir, mode: ModeId) -> Sim {
    let mut sim = create_game_with_home(home);
    sim.execute_request(Request::Continue(mode.into())).unwrap();
    assert!(sim.app.world().resource::<Run>().is_continued(), "no saved run of {}", mode.0);
    sim
}

fn wait_for_writes(sim: &mut Sim) {
    // A builder world is written first, and its saved run on the next frame.
    for _ in 0..2 {
        sim.app.world().resource::<FileWriter>().wait_for_pending_writes();
        sim.screen();
    }
}

/// Creates a file at `directory` in `home`, so that every write below that path fails. The returned
/// function removes the file.
fn block_directory(home: &TempDir, directory: &str) -> impl FnOnce() + use<> {
    let path = home.path().join(directory);
    fs::write(&path, "not a directory").unwrap();
    || fs::remove_file(path).unwrap()
}

#[test]
fn pause_saves_run_in_every_mode() {
    for (mode, level) in
        [(maze::MODE, "endless"), (runner::MODE, "endless"), (builder::MODE, "platform")]
    {
        let home = tempfile::tempdir().unwrap();
        let mut sim = create_game_with_home(&home);
        sim.play_level(mode.0, level).unwrap();
        wait_for_writes(sim.play_script("tap E\nhold W 0.5\ntap Esc"));
        assert_eq!(continue_after_kill(&home, mode).report(), sim.report());
    }
}

#[test]
fn kill_loses_less_than_30_seconds_of_play() {
    for (mode, level) in [(maze::MODE, "room"), (builder::MODE, "platform")] {
        let home = tempfile::tempdir().unwrap();
        let mut sim = create_game_with_home(&home);
        sim.play_level(mode.0, level).unwrap();
        wait_for_writes(sim.play_script("tap E"));
        for _ in 0..3 {
            let tick = sim.play_script("wait 29.7").report()["tick"].as_u64().unwrap();
            let saved_tick = continue_after_kill(&home, mode).report()["tick"].as_u64().unwrap();
            assert!(
                tick - saved_tick < u64::from(30 * TICKS_PER_SECOND),
                "saved tick {saved_tick}, current tick {tick}"
            );
        }
    }
}

#[test]
fn death_in_descent_deletes_autosave() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = create_game_with_home(&home);
    sim.play_level("maze", "endless").unwrap();
    sim.play_script("wait 1\ntap Esc\ntap Esc");
    assert_eq!(list_saved_runs(&home).len(), 1);
    let world = sim.app.world_mut();
    let mut player_health = world.query_filtered::<&mut maze::Health, With<maze::Player>>();
    player_health.single_mut(world).unwrap().0 = 0;
    assert_eq!(sim.play_script("wait 0.1").get_state()["outcome"], "lost");
    assert_eq!(list_saved_runs(&home), [""; 0]);
}

#[test]
fn each_failed_quick_save_reports_error_instead_of_confirmation() {
    let home = tempfile::tempdir().unwrap();
    let _unblock = block_directory(&home, "runs");
    let mut sim = create_game_with_plugin(notice_log_plugin, &home);
    sim.play_level("maze", "room").unwrap();
    for failure_count in 1..=2 {
        assert!(!sim.play_script("hold W 0.1\ntap K").get_screen_text().contains("Saved"));
        assert_eq!(list_error_notices(&sim).len(), failure_count);
    }
}

/// Makes two quick saves at different positions fail, then unblocks `runs` and waits for the retry.
fn fail_and_retry_quick_save(home: &TempDir) -> Sim {
    let unblock = block_directory(home, "runs");
    let mut sim = create_game_with_home(home);
    sim.play_level("maze", "room").unwrap();
    sim.play_script(&"hold W 0.1\ntap K\n".repeat(2));
    unblock();
    sim.play_script("wait 5.2");
    sim
}

#[test]
fn retry_writes_latest_failed_quick_save() {
    let home = tempfile::tempdir().unwrap();
    let expected_y = fail_and_retry_quick_save(&home).get_state_number("y");
    assert_eq!(continue_after_kill(&home, maze::MODE).get_state_number("y"), expected_y);
}

#[test]
fn successful_retry_replaces_error_notice_with_confirmation() {
    let home = tempfile::tempdir().unwrap();
    let screen = fail_and_retry_quick_save(&home).get_screen_text();
    assert!(screen.contains("Saved on retry") && !screen.contains("Not saved"), "{screen}");
}

#[test]
fn quit_is_refused_until_failed_write_succeeds() {
    // "settings.toml/a" makes `settings.toml` a directory, so that writing the file fails.
    for (blocking_file, script) in
        [("runs", "wait 1"), ("replays", "hold W 2"), ("settings.toml/a", "tap M")]
    {
        let home = tempfile::tempdir().unwrap();
        write_files(&home, &[("a.txt", "@.>"), (blocking_file, "not a directory")]);
        let mut sim = create_game_with_home(&home);
        sim.activate_row("Maze").activate_row("a.txt").play_script(script);
        assert!(sim.execute_request(Request::Quit).is_err() && !sim.has_quit(), "{blocking_file}");
        let blocked_path = home.path().join(blocking_file.trim_suffix("/a"));
        fs::remove_file(&blocked_path).or_else(|_| fs::remove_dir_all(&blocked_path)).unwrap();
        sim.execute_request(Request::Quit).unwrap();
        assert!(sim.has_quit() && blocked_path.exists(), "{}", blocked_path.display());
    }
}

#[test]
fn exit_code_is_1_with_unsaved_changes() {
    let home = tempfile::tempdir().unwrap();
    let _unblock = block_directory(&home, "runs");
    let output = run_binary(&home, "sim maze --level room --home . --script -", "wait 1");
    assert_eq!(output.exit_code, 1);
    assert!(output.stderr.contains("unsaved changes"), "{}", output.stderr);
}

const CORRUPT_RUNNER_PROGRESS: &str = "version = 1\ncoins = [";

fn read_toml_table(home: &TempDir, file_name: &str) -> Result<toml::Table, toml::de::Error> {
    fs::read_to_string(home.path().join(file_name)).unwrap().parse()
}

/// Writes `progress` to `runner.toml`, then plays the runner with no input until the run is lost.
fn lose_run_with_progress(home: &TempDir, progress: &str) -> ProcessOutput {
    write_files(home, &[("runner.toml", progress)]);
    run_binary(home, "sim runner --level endless --home . --script - --fps 1", "wait 40")
}

#[test]
fn runner_progress_goes_to_spare_file_if_main_file_is_corrupt() {
    let home = tempfile::tempdir().unwrap();
    let output = lose_run_with_progress(&home, CORRUPT_RUNNER_PROGRESS);
    assert!(output.stderr.contains("runner.toml"), "{}", output.stderr);
    assert!(read_toml_table(&home, "runner.toml").is_err());
    let spare = read_toml_table(&home, "runner-spare.toml").unwrap();
    assert_eq!(spare["top"].as_array().unwrap().len(), 1);
}

#[test]
fn spare_runner_progress_is_merged_into_repaired_main_file() {
    let home = tempfile::tempdir().unwrap();
    lose_run_with_progress(&home, CORRUPT_RUNNER_PROGRESS);
    let spare = read_toml_table(&home, "runner-spare.toml").unwrap();
    let coins_per_run = spare["coins"].as_integer().unwrap();

    lose_run_with_progress(&home, "version = 1\ncoins = 100");
    let merged = read_toml_table(&home, "runner.toml").unwrap();
    assert_eq!(merged["coins"].as_integer(), Some(100 + 2 * coins_per_run));
    assert_eq!(merged["top"].as_array().unwrap().len(), 2);
    assert!(!home.path().join("runner-spare.toml").exists());
}

#[test]
fn closing_event_is_triggered_only_when_run_is_left() {
    #[derive(Resource, Default)]
    struct ClosingTicks(Vec<u32>);

    // With `_player`, the observer runs only if the run's entities still exist.
    fn record_closing_tick(
        _: On<Closing>,
        run: Res<Run>,
        _player: Single<&maze::Player>,
        mut ticks: ResMut<ClosingTicks>,
    ) {
        ticks.0.push(run.tick);
    }

    let mut app = glyphdelve::app();
    app.init_resource::<ClosingTicks>().add_observer(record_closing_tick);
    let mut sim = Sim::new(app);
    sim.play_level("maze", "room").unwrap();
    let invalid_launch = create_file_launch(maze::MODE, Source::named("a.txt", "@?"));
    assert!(sim.play_script("wait 1").start(invalid_launch).is_err());
    sim.execute_request(Request::Continue(maze::MODE.into())).unwrap();
    sim.play_script("wait 1").execute_request(Request::Restart).unwrap();
    sim.play_script("wait 0.5").execute_request(Request::Quit).unwrap();
    assert_eq!(sim.app.world().resource::<ClosingTicks>().0, [120, 30]);
}
