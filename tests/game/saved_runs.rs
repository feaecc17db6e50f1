//! Quitting saves the current run, and continuing restores it exactly.

use std::{fs, path::Path};

use glyphdelve::{prelude::*, storage::Source};
use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::*;

const ARENA_LEVEL: &str = "..+.$.D..h.\n@w.a..#.r.G\n..g~~.S..W.\n.t.h..R...>";

/// Plays each of `scripts` in its own process. The first process starts a run with `start_args`,
/// and the others continue it.
///
/// Returns the last report and the replay file, or `None` if the run ends before the last script.
fn play_sessions(start_args: &str, scripts: &[String]) -> Option<(Value, Vec<u8>)> {
    let home = tempfile::tempdir().unwrap();
    write_files(&home, &[("arena.txt", ARENA_LEVEL)]);
    let mut last_report: Option<Value> = None;
    for script in scripts {
        let run_args = match &last_report {
            None => start_args.to_owned(),
            Some(report) if !report["state"]["outcome"].is_null() => return None,
            Some(report) => format!("{} --continue", report["mode"].as_str().unwrap()),
        };
        let options = "--home . --fps 3 --size 30x10 --script - --print json --record a.replay";
        let output = run_binary(&home, &format!("sim {run_args} {options}"), script);
        assert_eq!(output.stderr, "");
        last_report = Some(output.parse_json());
    }
    Some((last_report.unwrap(), fs::read(home.path().join("a.replay")).unwrap()))
}

/// Runs `glyphdelve sim ARGS --continue` with no input, and returns the tick of the continued run.
fn read_saved_tick(home: &TempDir, args: &str) -> u64 {
    let output = run_binary(home, &format!("sim {args} --continue --home . --print json"), "");
    output.parse_json()["tick"].as_u64().unwrap()
}

proptest! {
    #![proptest_config(create_proptest_config(4))]

    #[test]
    fn continued_run_matches_uninterrupted_run(
        sessions in prop::collection::vec(
            prop::collection::vec(create_script_step_strategy(), 0..6),
            2..4,
        ),
        seed in 0..1000,
    ) {
        let scripts: Vec<_> = sessions.iter().map(|steps| steps.join("\n")).collect();
        for mode_args in
            ["maze arena.txt", "maze --level endless", "runner --level endless", "builder"]
        {
            let start_args = format!("{mode_args} --seed {seed}");
            let continued = play_sessions(&start_args, &scripts);
            let uninterrupted = play_sessions(&start_args, &[scripts.join("\n")]);
            if continued.is_some() {
                prop_assert_eq!(continued, uninterrupted, "{}", mode_args);
            }
        }
    }
}

/// Compares the screens too, because they show state that the report omits.
#[test]
fn combat_restored_on_every_tick_matches_uninterrupted_combat() {
    let home = tempfile::tempdir().unwrap();
    let mut uninterrupted = create_game();
    let mut restored = create_game_with_home(&home);
    for sim in [&mut uninterrupted, &mut restored] {
        sim.start(create_file_launch(maze::MODE, Source::named("arena.txt", ARENA_LEVEL))).unwrap();
        sim.play_script("hold W 1\nhold A 0.2\ntap E\nhold W 0.5\ntap G\ntap Tab");
    }
    for tick in 0..100 {
        restored.execute_request(Request::Quit).unwrap();
        restored = create_game_with_home(&home);
        // The first request loads the run paused, and the second resumes it.
        for _ in 0..2 {
            restored.execute_request(Request::Continue(maze::MODE.into())).unwrap();
        }
        for sim in [&mut uninterrupted, &mut restored] {
            sim.play_script(if tick == 50 { "hold Space 0.017" } else { "wait 0.017" });
        }
        assert_eq!(restored.report(), uninterrupted.report());
        // The shadows of a projectile are not recomputed on every frame, so a few cells may differ.
        let mismatch_count = restored
            .get_screen_text()
            .chars()
            .zip(uninterrupted.get_screen_text().chars())
            .filter(|(actual, expected)| actual != expected)
            .count();
        assert!(mismatch_count < 12, "{mismatch_count} cells differ on tick {tick}");
    }
    assert!(restored.get_state_number("health") < 100.0);
}

/// Saves a run of The Gate at tick 60, then one of the room at tick 30, whose report it returns.
fn save_runs_of_two_levels(home: &TempDir) -> Value {
    run_binary(home, "sim maze --home . --script -", "hold W 1");
    run_binary(home, "sim maze --level room --home . --script - --print json", "hold W 0.5")
        .parse_json()
}

#[test]
fn each_level_has_separate_saved_run() {
    let home = tempfile::tempdir().unwrap();
    save_runs_of_two_levels(&home);
    assert_eq!(list_saved_runs(&home), ["maze-empty-room.run", "maze-the-gate.run"]);
}

#[test]
fn main_menu_continues_latest_run_paused() {
    let home = tempfile::tempdir().unwrap();
    let saved_report = save_runs_of_two_levels(&home);
    let mut sim = create_game_with_home(&home);
    sim.assert_screen_contains("continue Empty room");
    let report = sim.start_mode_from_menu("Maze").play_script("wait 1").report();
    assert_eq!([&report["paused"], &report["tick"]], [&json!(true), &json!(30)]);
    assert_eq!(report["state"], saved_report["state"]);
}

#[test]
fn restart_replaces_only_saved_run_of_current_level() {
    let home = tempfile::tempdir().unwrap();
    save_runs_of_two_levels(&home);
    let mut sim = create_game_with_home(&home);
    sim.start_mode_from_menu("Maze").activate_row("Levels").activate_row("1-1  The Gate");
    assert_eq!(sim.report()["tick"], 60);
    assert_eq!(sim.activate_row("Restart").report()["tick"], 12);
    sim.execute_request(Request::Quit).unwrap();
    assert_eq!(read_saved_tick(&home, "maze"), 12);
    assert_eq!(read_saved_tick(&home, "maze --level room"), 30);
}

/// Creates a home directory with the level `a.txt`, and a run of it that is saved at tick 30.
fn create_home_with_corridor_run() -> TempDir {
    let home = tempfile::tempdir().unwrap();
    write_files(&home, &[("a.txt", "@......>")]);
    run_binary(&home, "sim maze a.txt --home . --script -", "hold W 0.5");
    home
}

fn continue_corridor_run_to_exit(home: &TempDir) -> Value {
    run_binary(home, "sim maze --continue --home . --script - --print json", "hold W 2")
        .parse_json()
}

#[test]
fn saved_run_ignores_changes_to_level_file() {
    let home = create_home_with_corridor_run();
    write_files(&home, &[("a.txt", "@.#")]);
    assert_eq!(continue_corridor_run_to_exit(&home)["state"]["outcome"], "won");
}

#[test]
fn win_replaces_saved_run_with_score() {
    let home = create_home_with_corridor_run();
    continue_corridor_run_to_exit(&home);
    assert!(list_saved_runs(&home).is_empty() && home.path().join("scores.toml").exists());
}

#[test]
fn continue_flag_fails_after_run_has_ended() {
    let home = create_home_with_corridor_run();
    continue_corridor_run_to_exit(&home);
    let output = run_binary(&home, "sim maze --continue --home .", "");
    assert_eq!(output.exit_code, 1);
    assert!(output.stderr.contains("no unfinished maze run"), "{}", output.stderr);
    assert!(list_saved_runs(&home).is_empty());
}

#[test]
fn unreadable_saved_run_is_preserved_when_new_run_starts() {
    const VERSION_OFFSET: usize = "glyphdelve run ".len();
    let cases: [(fn(&mut Vec<u8>), _); 2] = [
        (|bytes| bytes.truncate(bytes.len() - 9), "corrupt"),
        (|bytes| bytes[VERSION_OFFSET] = b'2', "newer release"),
    ];
    for (modify_file, expected_error) in cases {
        let home = tempfile::tempdir().unwrap();
        run_binary(&home, "sim runner --home . --script -", "wait 1");
        let path = home.path().join("runs/runner-classic-course.run");
        let mut bytes = fs::read(&path).unwrap();
        modify_file(&mut bytes);
        fs::write(&path, &bytes).unwrap();
        let mut sim = create_game_with_plugin(notice_log_plugin, &home);
        assert_reports_error(sim.start_mode_from_menu("Runner"), expected_error);
        assert_eq!(sim.report()["tick"], 12);
        sim.execute_request(Request::Quit).unwrap();
        assert_eq!(fs::read(&path).unwrap(), bytes);
        assert_eq!(list_saved_runs(&home).len(), 2);
    }
}

/// Runs `script` in the builder with the command-line `args`, and returns the final block count.
fn play_builder(home: &TempDir, args: &str, script: &str) -> u64 {
    let output = run_binary(home, &format!("sim builder {args} --script - --print json"), script);
    output.parse_json()["state"]["blocks"].as_u64().unwrap()
}

#[test]
fn saved_builder_run_keeps_undo_history() {
    let home = tempfile::tempdir().unwrap();
    let block_count = play_builder(&home, "--home .", "tap E\ntap E");
    assert_eq!(play_builder(&home, "--home . --continue", "tap Z"), block_count - 1);
}

#[test]
fn external_change_to_world_discards_saved_undo_history() {
    let home = tempfile::tempdir().unwrap();
    let block_count = play_builder(&home, "--home .", "tap E");
    assert_eq!(play_builder(&home, "worlds/world-1.world", "tap E\ntap E\ntap K"), block_count + 2);
    let mut sim = create_game_with_home(&home);
    sim.start_mode_from_menu("Builder")
        .play_script("tap Esc\ntap Z")
        .assert_screen_contains("Nothing to undo");
    assert_eq!(sim.get_state()["blocks"], block_count + 2);
}

#[derive(Component, Serialize, Deserialize)]
struct Pet {
    #[entities]
    owner: Entity,
    age_ticks: u32,
}

/// Registers [`Pet`] as a saved component. On [`Started`], spawns one and scores 7 points. Adds a
/// wall at x = 3 when `age_ticks` reaches 5.
fn pet_plugin(app: &mut App) {
    fn spawn_pet(
        _: On<Started>,
        player: Single<Entity, With<maze::Player>>,
        mut commands: Commands,
    ) {
        commands.spawn((maze::MODE, Pet { owner: *player, age_ticks: 0 }));
        commands.write_message(Scored(7));
    }
    fn update_pet(mut pet: Single<&mut Pet>, mut level: ResMut<Level>) {
        pet.age_ticks += 1;
        if pet.age_ticks == 5 {
            level.set_cell(IVec2::new(3, 0), '#').unwrap();
        }
    }
    app.add_observer(spawn_pet)
        .add_systems(FixedUpdate, update_pet.in_set(maze::MazeSystems::React));
    app.register_saved(maze::MODE).component::<Pet>("pet");
}

fn create_corridor_launch() -> Launch {
    create_file_launch(maze::MODE, Source::named("a.txt", "@.....>"))
}

fn create_home_with_pet_run() -> TempDir {
    let home = tempfile::tempdir().unwrap();
    let mut sim = create_game_with_plugin(pet_plugin, &home);
    sim.start(create_corridor_launch()).unwrap();
    sim.play_script("wait 1").execute_request(Request::Quit).unwrap();
    home
}

/// Continues the run of [`create_home_with_pet_run`], and checks its wall, its score and its pet.
fn assert_pet_run_is_restored(home: &TempDir) {
    let mut sim = create_game_with_plugin(pet_plugin, home);
    let report = sim.start_mode_from_menu("Maze").play_script("tap Esc\nhold W 2").report();
    assert_eq!([&report["state"]["x"], &report["state"]["score"]], [2.75, 7.0]);
    let world = sim.app.world_mut();
    let pet = world.query::<&Pet>().single(world).unwrap();
    assert_eq!(report["tick"], pet.age_ticks);
    assert!(world.get::<maze::Player>(pet.owner).is_some());
}

#[test]
fn saved_run_restores_plugin_state() {
    assert_pet_run_is_restored(&create_home_with_pet_run());
}

#[test]
fn game_without_plugin_ignores_run_saved_with_it() {
    let home = create_home_with_pet_run();
    let mut sim = create_game_with_home(&home);
    assert!(!sim.get_screen_text().contains("continue"));
    sim.start(create_corridor_launch()).unwrap();
    assert_eq!(sim.play_script("hold W 2").get_state()["outcome"], "won");
    assert_pet_run_is_restored(&home);
}

const COUNT_MODE: ModeId = ModeId("count");

#[derive(Component)]
struct TickCounter(u32);

/// Registers a mode that has no saved types, and whose first run is won on tick 30.
fn count_mode_plugin(app: &mut App) {
    // `tick_count` persists across runs, so replaying a run's input cannot restore its `TickCounter`.
    fn increment_counter(
        mut counter: Single<&mut TickCounter>,
        mut tick_count: Local<u32>,
        mut commands: Commands,
    ) {
        *tick_count += 1;
        counter.0 = *tick_count;
        if *tick_count == 30 {
            commands.write_message(Finished::from(Outcome::Won));
        }
    }
    let spawn_counter = |mut commands: Commands| _ = commands.spawn((COUNT_MODE, TickCounter(0)));
    let mode = Mode::new(COUNT_MODE, "Count", spawn_counter)
        .report(|counter: Single<&TickCounter>| json!({ "count": counter.0 }));
    app.register_mode(mode)
        .add_systems(FixedUpdate, increment_counter.in_set(COUNT_MODE.set(GameSystems::Simulate)));
}

/// Wins a run of [`COUNT_MODE`], suspends a second at a count of 42, watches the replay of the
/// first, and continues the second.
fn continue_count_run_after_replay(home: &TempDir) -> Sim {
    let mut sim = create_game_with_plugin(count_mode_plugin, home);
    sim.activate_row("Count")
        .play_script("wait 2")
        .activate_row("Restart")
        .execute_request(Request::Leave)
        .unwrap();
    sim.activate_row("Replays")
        .activate_row("Count last")
        .play_script("wait 1")
        .execute_request(Request::Leave)
        .unwrap();
    sim.execute_request(Request::Continue(COUNT_MODE.into())).unwrap();
    sim
}

#[test]
fn run_without_saved_types_stays_suspended_during_replay() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = continue_count_run_after_replay(&home);
    assert_eq!(sim.get_state_number("count"), 42.0);
    assert_eq!(sim.count_entities::<TickCounter>(), 1);
}

#[test]
fn run_without_saved_types_is_not_written_on_quit() {
    let home = tempfile::tempdir().unwrap();
    continue_count_run_after_replay(&home).execute_request(Request::Quit).unwrap();
    assert!(list_saved_runs(&home).is_empty());
}

/// The fixtures were written with format version 1, and must never be regenerated.
#[test]
fn version_1_saved_runs_can_be_continued() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/runs-1");
    let home = copy_directory(&fixtures);
    for mode in ["maze", "runner", "builder"] {
        let expected = fs::read(fixtures.join(format!("{mode}.json"))).unwrap();
        let expected: Value = serde_json::from_slice(&expected).unwrap();
        let args = format!("sim {mode} --home . --continue");
        let report = run_binary(&home, &format!("{args} --print json"), "").parse_json();
        assert_eq!(report["tick"], expected["tick"]);
        for (field, value) in expected["state"].as_object().unwrap() {
            assert_eq!(&report["state"][field], value, "field {field} of mode {mode}");
        }
        let output = run_binary(&home, &format!("{args} --script -"), "hold W+F+Z 3");
        assert_eq!((output.exit_code, &*output.stderr), (0, ""));
    }
}

#[test]
fn idle_game_does_not_overwrite_progress_of_another_process() {
    let home = tempfile::tempdir().unwrap();
    run_binary(&home, "sim maze --level room --home . --script -", "wait 1");
    let mut idle_game = create_game_with_home(&home);
    idle_game.start_mode_from_menu("Maze");
    run_binary(&home, "--home . sim maze --continue --script -", "wait 1");
    idle_game.execute_request(Request::Quit).unwrap();
    assert_eq!(read_saved_tick(&home, "maze"), 120);
}

#[test]
fn saved_run_of_another_difficulty_has_separate_menu_row() {
    let home = tempfile::tempdir().unwrap();
    write_files(&home, &[("settings.toml", "[maze]\ndifficulty = 'hard'")]);
    run_binary(&home, "sim maze --level room --home . --script -", "wait 1");
    write_files(&home, &[("settings.toml", "")]);
    let mut sim = create_game_with_home(&home);
    assert_eq!(sim.activate_row("Maze").activate_row("Empty room, hard").report()["tick"], 60);
}

#[test]
fn saving_non_finite_number_reports_error() {
    fn set_infinite_velocity(mut body: Single<&mut Body, With<maze::Player>>) {
        body.rise = f32::NEG_INFINITY;
    }
    fn plugin(app: &mut App) {
        app.add_plugins(notice_log_plugin)
            .add_systems(FixedUpdate, set_infinite_velocity.in_set(maze::MazeSystems::Settle));
    }
    let home = tempfile::tempdir().unwrap();
    let mut sim = create_game_with_plugin(plugin, &home);
    sim.start_mode_from_menu("Maze")
        .activate_row("Normal")
        .execute_request(Request::Leave)
        .unwrap();
    assert_reports_error(sim.play_script("wait 0.1"), "infinite");
}

#[test]
fn restored_observer_sees_saved_score() {
    #[derive(Resource)]
    struct ObservedScore(u32);

    fn add_score_observer(app: &mut App) {
        app.add_observer(|_: On<Restored>, run: Res<Run>, mut commands: Commands| {
            commands.insert_resource(ObservedScore(run.score));
        });
    }

    let home = tempfile::tempdir().unwrap();
    let mut sim = create_game_with_home(&home);
    sim.start(create_corridor_launch()).unwrap();
    sim.app.world_mut().write_message(Scored(70));
    sim.play_script("wait 0.1").execute_request(Request::Quit).unwrap();

    let mut sim = create_game_with_plugin(add_score_observer, &home);
    sim.execute_request(Request::Continue(maze::MODE.into())).unwrap();
    assert_eq!(sim.app.world().resource::<ObservedScore>().0, 70);
}
