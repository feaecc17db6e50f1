//! Recording, playing back, seeking and exporting replays.

use std::{fs, path::Path, thread, time::Duration};

use glyphdelve::{engine::Replay, prelude::*, storage::Source, world::Voxels};
use proptest::prelude::*;
use rand::{SeedableRng, seq::IndexedRandom};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::*;

/// A corridor with one enemy before the exit.
const DUEL_LEVEL: &str = "@.......g.>";
const WIN_DUEL_SCRIPT: &str = "hold F 1\nmouse 5 3\nhold W 3";

fn read_replay(path: impl AsRef<Path>) -> Replay {
    Replay::from_source(&Source::read(path).unwrap()).unwrap()
}

proptest! {
    #![proptest_config(create_proptest_config(3))]

    #[test]
    fn replay_reproduces_final_state_of_run(
        steps in prop::collection::vec(create_script_step_strategy(), 1..30),
        seed in 0..1000,
    ) {
        let directory = tempfile::tempdir().unwrap();
        // Only the recording process uses these settings and key bindings.
        let settings = "mouse_sensitivity = 170\n[maze]\ndifficulty = 'hard'\n\
                        [maze.keys]\nleft = 'D'\nright = 'A'\n";
        write_files(&directory, &[("settings.toml", settings)]);
        let options = "--home . --fps 7 --size 30x10 --script - --print json --record a.replay";
        for mode_args in ["maze --level endless", "runner --level endless", "builder"] {
            let args = format!("sim {mode_args} --seed {seed} {options}");
            let played = run_binary(&directory, &args, &steps.join("\n"));
            let replayed = run_binary(&directory, "replay a.replay --json", "");
            prop_assert_eq!(replayed.parse_json(), played.parse_json());
            prop_assert_eq!(replayed.stderr, "");
        }
    }

    #[test]
    fn watching_replay_does_not_affect_suspended_run(
        steps in prop::collection::vec(create_script_step_strategy(), 1..8),
    ) {
        let script = steps.join("\n");
        for (mode, file, row_label) in
            [(maze::MODE, "duel.txt", "Maze last"), (runner::MODE, "", "Runner last")]
        {
            let [with_replay, without_replay] = [true, false].map(|should_watch| {
                let home = tempfile::tempdir().unwrap();
                write_files(&home, &[("duel.txt", DUEL_LEVEL)]);
                let args = format!("sim {} {file} --home . --fps 1 --script -", mode.0);
                run_binary(&home, &args, "wait 40");
                let mut sim = create_game_with_home(&home);
                sim.play_level(mode.0, "endless").unwrap();
                sim.play_script(&script).play_script("mouse 70 20");
                sim.execute_request(Request::Leave).unwrap();
                if should_watch {
                    sim.activate_row("Replays").activate_row(row_label).play_script("wait 3");
                    sim.execute_request(Request::Leave).unwrap();
                }
                sim.execute_request(Request::Continue(mode.into())).unwrap();
                let resumed_screen = sim.get_screen_text();
                let resumed_report = sim.report();
                let final_report = sim.play_script(&script).play_script("wait 20").report();
                let replay_path = home.path().join(format!("replays/{}-last.replay", mode.0));
                (resumed_screen, resumed_report, final_report, fs::read(replay_path).unwrap())
            });
            prop_assert_eq!(with_replay, without_replay);
        }
    }
}

#[test]
fn replay_reproduces_long_combat_recorded_after_other_runs() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = create_game_with_home(&home);
    for (level, seconds) in [("endless", 300), ("room", 0), ("1-the-gate", 300)] {
        sim.play_level("maze", level).unwrap();
        bot::run_skilled_bot(&mut sim, seconds);
    }
    let output = run_binary(&home, "replay replays/maze-last.replay --json", "");
    assert_eq!(output.parse_json(), sim.report());
    assert_eq!(output.stderr, "");
    assert!(sim.get_state_number("kills") >= 3.0);
}

/// Wins [`DUEL_LEVEL`], then loses it, then deletes its file. Returns the home directory and the
/// report of the win.
fn create_home_with_duel_replays() -> (TempDir, Value) {
    let home = tempfile::tempdir().unwrap();
    write_files(&home, &[("duel.txt", DUEL_LEVEL)]);
    let args = "sim maze duel.txt --home . --script - --print json";
    let win_report = run_binary(&home, args, WIN_DUEL_SCRIPT).parse_json();
    run_binary(&home, args, "wait 40");
    fs::remove_file(home.path().join("duel.txt")).unwrap();
    (home, win_report)
}

fn watch_best_duel_replay(home: &TempDir) -> Sim {
    let mut sim = create_game_with_home(home);
    sim.activate_row("Replays").activate_row("Maze best: duel");
    sim
}

#[test]
fn replay_menu_shows_result_of_last_run() {
    let (home, _) = create_home_with_duel_replays();
    create_game_with_home(&home).activate_row("Replays").assert_screen_contains("lost, 0:");
}

#[test]
fn playback_keys_control_replay_speed() {
    let (home, _) = create_home_with_duel_replays();
    let mut sim = watch_best_duel_replay(&home);
    // Space toggles the pause, and Right doubles the speed.
    assert_eq!(sim.play_script("tap Space\nhold W 2").report()["tick"], 12);
    assert_eq!(sim.play_script("tap Right\ntap Space").report()["tick"], 12 + 24);
}

#[test]
fn best_replay_reaches_recorded_result_regardless_of_input() {
    let (home, win_report) = create_home_with_duel_replays();
    let mut sim = watch_best_duel_replay(&home);
    sim.play_script("tap Space\nhold W 2\ntap Right\ntap Space\nhold S 5");
    assert_eq!(sim.report(), win_report);
    assert!(sim.app.world().resource::<Run>().is_replay());
    assert_eq!(*sim.app.world().resource::<State<Phase>>(), Phase::Over);
}

#[test]
fn watching_replay_does_not_change_scores() {
    let (home, _) = create_home_with_duel_replays();
    let scores_path = home.path().join("scores.toml");
    let old_scores = fs::read(&scores_path).unwrap();
    assert_eq!(watch_best_duel_replay(&home).play_script("wait 5").get_state()["outcome"], "won");
    assert_eq!(fs::read(&scores_path).unwrap(), old_scores);
}

/// Records a win of [`DUEL_LEVEL`], replaces the first `pattern` in the file with `replacement`,
/// and runs `replay --json` on it. Returns the report of the win and the command's output.
fn run_modified_replay(pattern: &str, replacement: &str) -> (Value, ProcessOutput) {
    let directory = tempfile::tempdir().unwrap();
    write_files(&directory, &[("duel.txt", DUEL_LEVEL)]);
    let args = "sim maze duel.txt --script - --print json --record a.replay";
    let win_report = run_binary(&directory, args, WIN_DUEL_SCRIPT).parse_json();
    let path = directory.path().join("a.replay");
    let mut bytes = fs::read(&path).unwrap();
    let offset =
        bytes.windows(pattern.len()).position(|window| window == pattern.as_bytes()).unwrap();
    bytes.splice(offset..offset + pattern.len(), replacement.bytes());
    fs::write(path, bytes).unwrap();
    (win_report, run_binary(&directory, "replay a.replay --json", ""))
}

/// Asserts that `output` reports a mismatch with `stored_report` as the stored result. Returns the
/// report that the playback itself produced.
#[track_caller]
fn assert_reports_mismatch(output: &ProcessOutput, stored_report: &Value) -> Value {
    let mut report: Value = output.stdout.parse().unwrap();
    assert_eq!(output.exit_code, 3);
    assert_eq!(report["differs"], true);
    assert_eq!(report["tick"], stored_report["tick"]);
    assert_eq!(report["state"], stored_report["state"]);
    report["replayed"].take()
}

#[test]
fn replay_with_unknown_action_reports_mismatch() {
    let (win_report, output) = run_modified_replay("\"fire\"", "\"zap\"");
    for expected in ["rules have changed", "won, 0:02.9, 1100 points"] {
        assert!(output.stderr.contains(expected), "{}", output.stderr);
    }
    assert_eq!(assert_reports_mismatch(&output, &win_report)["state"]["kills"], 0);
}

#[test]
fn replay_of_unknown_mode_reports_only_stored_result() {
    let (win_report, output) = run_modified_replay("\"maze\"", "\"chess\"");
    assert!(assert_reports_mismatch(&output, &win_report).is_null());
}

#[test]
fn replay_with_newer_format_is_rejected() {
    let (_, output) = run_modified_replay("replay 2", "replay 3");
    assert!(output.stderr.contains("newer release"), "{}", output.stderr);
}

#[test]
fn different_enemy_position_is_reported_as_mismatch() {
    let home = tempfile::tempdir().unwrap();
    write_files(&home, &[("a.txt", ">@.......g")]);
    run_binary(&home, "sim maze a.txt --home . --script -", "wait 0.5\nhold S 1");
    let replay = read_replay(home.path().join("replays/maze-last.replay"));
    let mut sim = create_game();
    let offset_enemy = |mut body: Single<&mut Body, With<maze::Enemy>>| body.position.x += 0.001;
    sim.app.add_systems(FixedUpdate, offset_enemy.in_set(maze::MazeSystems::Settle));
    sim.execute_request(Request::Watch(replay.into())).unwrap();
    sim.play_script("wait 2").assert_screen_contains("rules have changed");
}

const CURRENT_RULES_FIXTURE_DIRECTORY: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/present-rules");

/// Plays `level` of `mode`, and copies its replay to `fixture_path`. The skilled bot plays the
/// maze, and a fixed script plays the other modes.
fn record_fixture(mode: &str, level: &str, fixture_path: &Path) {
    let home = tempfile::tempdir().unwrap();
    let replay_path = home.path().join("replays/maze-last.replay");
    if mode == "maze" {
        let mut sim = create_game_with_home(&home);
        sim.play_level(mode, level).unwrap();
        bot::run_skilled_bot(&mut sim, 300);
    } else {
        let script = if mode == "runner" {
            // The input ends before the run, because on the result screen it would restart the run.
            "tap Space\nwait 1\ntap S\nwait 1\n".repeat(5) + "wait 30"
        } else {
            "hold W+Right 1\ntap Space\ntap E\nwait 4\ntap S\nmouse 90 60\ntap F\n".repeat(8)
        };
        fs::create_dir(home.path().join("replays")).unwrap();
        let args =
            format!("sim {mode} --level {level} --script - --record {}", replay_path.display());
        run_binary(&home, &args, &script);
    }
    fs::copy(replay_path, fixture_path).unwrap();
}

/// Detects unintended changes to the game rules. After an intended change, record the fixtures
/// again with `GLYPHDELVE_RECORD=1 cargo test --test game present_rules`.
#[test]
fn present_rules_reproduce_fixture_replays() {
    for (mode, level) in [
        ("maze", "6-the-last-throne"),
        ("maze", "endless"),
        ("runner", "course"),
        ("builder", "terrain"),
    ] {
        let fixture_path =
            Path::new(CURRENT_RULES_FIXTURE_DIRECTORY).join(format!("{level}.replay"));
        if std::env::var_os("GLYPHDELVE_RECORD").is_some() {
            record_fixture(mode, level, &fixture_path);
        }
        let directory = tempfile::tempdir().unwrap();
        fs::copy(fixture_path, directory.path().join("a.replay")).unwrap();
        // A mismatch gives exit code 3, on which `parse_json` panics.
        let report = run_binary(&directory, "replay a.replay --json", "").parse_json();
        assert!(report["tick"].as_u64() > Some(600), "{level}");
    }
}

#[test]
fn builder_refuses_to_record_existing_file() {
    let directory = tempfile::tempdir().unwrap();
    write_files(&directory, &[("a.txt", DUEL_LEVEL)]);
    let output = run_binary(&directory, "sim builder a.txt --record a.replay", "");
    assert_eq!(output.exit_code, 2);
    assert!(output.stderr.contains("only a new world"), "{}", output.stderr);
    assert!(!directory.path().join("a.replay").exists());
}

/// Records one second of the builder, and exports it to `a.gif` and `a.cast` in `directory`, at
/// 60x20 cells and 10 fps. Returns the text of the run's last screen.
fn export_builder_replay(directory: &TempDir) -> String {
    let record_args = "sim builder --size 60x20 --script - --record a.replay";
    let last_screen = run_binary(directory, record_args, "hold W+Left 1").stdout;
    let export_args = "replay a.replay --gif a.gif --cast a.cast --size 60x20 --fps 10";
    assert_eq!(run_binary(directory, export_args, "").exit_code, 0);
    last_screen
}

fn read_gif_frames(path: impl AsRef<Path>) -> Vec<gif::Frame<'static>> {
    let decoder = gif::Decoder::new(fs::File::open(path).unwrap()).unwrap();
    decoder.into_iter().map(Result::unwrap).collect()
}

/// Returns the header and the events of `a.cast` in `directory`.
fn read_cast(directory: &TempDir) -> (Value, Vec<Value>) {
    let text = fs::read_to_string(directory.path().join("a.cast")).unwrap();
    let mut lines = text.lines().map(|line| line.parse().unwrap());
    let header = lines.next().unwrap();
    (header, lines.collect())
}

/// Feeds the output of the asciicast `events` to a terminal emulator of 60x21 cells.
fn emulate_cast(events: &[Value]) -> vt100::Parser {
    let mut terminal = create_emulator(60, 21);
    for event in events {
        terminal.process(event[2].as_str().unwrap().as_bytes());
    }
    terminal
}

#[test]
fn exported_gif_has_duration_of_run() {
    let directory = tempfile::tempdir().unwrap();
    export_builder_replay(&directory);
    let frames = read_gif_frames(directory.path().join("a.gif"));
    assert_eq!((frames.len(), frames[0].width, frames[0].height), (11, 360, 240));
    // A GIF's delays are in hundredths of a second.
    assert_eq!(frames[..10].iter().map(|frame| frame.delay).sum::<u16>(), 100);
}

#[test]
fn exported_cast_ends_on_last_frame_of_run() {
    let directory = tempfile::tempdir().unwrap();
    let last_screen = export_builder_replay(&directory);
    let (header, events) = read_cast(&directory);
    assert_eq!([&header["version"], &header["width"], &header["height"]], [2, 60, 20]);
    assert_eq!((events[10][0].as_f64(), events[10][1].as_str()), (Some(1.0), Some("o")));
    let terminal = emulate_cast(&events);
    assert_eq!(terminal.screen().cursor_position(), (20, 0), "the cast must end on a new line");
    assert_eq!(
        terminal.screen().rows(0, 60).take(19).collect::<Vec<_>>(),
        last_screen.lines().take(19).collect::<Vec<_>>()
    );
}

#[test]
fn replay_reproduces_run_of_zero_ticks() {
    let directory = tempfile::tempdir().unwrap();
    let args = "sim maze --script - --print json --record a.replay";
    let expected = run_binary(&directory, args, "mouse 750 0").parse_json();
    assert_eq!(run_binary(&directory, "replay a.replay --json", "").parse_json(), expected);
}

#[test]
fn seek_restores_state_of_target_tick() {
    const SEGMENT_SCRIPT: &str = "hold W+Right 3\nhold F 2\n";
    const SEGMENT_TICKS: usize = 300;
    // Every cell becomes an exit after 25 s.
    let level = "[legend]\n1 = { after = { seconds = 25, becomes = '>' } }\n\
                 '@' = { like = '1' }\n---\n111\n1@1\n111";
    let mut sim = start_maze(level);
    sim.play_script(&SEGMENT_SCRIPT.repeat(6)).activate_row("Watch").play_script("tap Space");
    for (seek_script, tick) in
        [("tap 0", 0), ("tap D\ntap D\ntap D", 900), ("tap A", 600), ("tap 0\ntap D", 300)]
    {
        let report = sim.play_script(seek_script).play_script("wait 1").report();
        let expected_state =
            start_maze(level).play_script(&SEGMENT_SCRIPT.repeat(tick / SEGMENT_TICKS)).get_state();
        assert_eq!(report["tick"], tick, "{seek_script}");
        assert_eq!(report["state"], expected_state, "{seek_script}");
    }
}

/// Creates a directory with `a.replay`, a recording of 5 s of the runner.
fn create_directory_with_runner_replay() -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    run_binary(&directory, "sim runner --script - --record a.replay", "wait 5");
    directory
}

#[test]
fn export_covers_only_requested_time_range() {
    let directory = create_directory_with_runner_replay();
    let args = "replay a.replay --cast a.cast --size 60x20 --fps 10 --from 0:01.5 --to 3";
    assert_eq!(run_binary(&directory, args, "").exit_code, 0);
    let (_, events) = read_cast(&directory);
    assert_eq!((events.len(), events[15][0].as_f64()), (16, Some(1.5)));
    let expected_screen =
        run_binary(&directory, "sim runner --size 60x20 --script -", "wait 3").stdout;
    assert_eq!(
        emulate_cast(&events).screen().rows(0, 60).nth(15).unwrap().trim_end(),
        expected_screen.lines().nth(15).unwrap().trim_end()
    );
}

#[test]
fn invalid_export_options_are_rejected() {
    let directory = create_directory_with_runner_replay();
    for (options, expected_error) in [
        ("--gif a.gif --from 9", "exceeds the replay duration"),
        ("--gif a.gif --from 2 --to 1", "before"),
        ("--from 1", "require --gif or --cast"),
        ("--cast a.cast --fine", "--gif"),
    ] {
        let output = run_binary(&directory, &format!("replay a.replay {options}"), "");
        assert_eq!(output.exit_code, 2, "{options}");
        assert!(output.stderr.contains(expected_error), "{}", output.stderr);
    }
}

#[test]
fn result_screen_exports_gif() {
    let home = tempfile::tempdir().unwrap();
    // The level is in a pack, which the export subprocess must load too.
    write_files(&home, &[("p/levels/a.txt", "@.>")]);
    // The rows are Restart, Main menu, Levels, Watch and Save GIF.
    let script = "hold W 1.5\ntap Down\ntap Down\ntap Down\ntap Down\ntap Enter";
    let screen = run_binary(&home, "sim maze p --home . --script -", script).stdout;
    assert!(screen.contains("Exporting the GIF") || screen.contains("Saved"), "{screen}");
    let path = home.path().join("screenshots/glyphdelve.gif");
    let is_exported = (0..600).any(|_| {
        thread::sleep(Duration::from_millis(100));
        path.exists()
    });
    assert!(is_exported, "timed out waiting for {}", path.display());
    assert!(read_gif_frames(path).len() > 3);
}

/// Returns two games that are paused at the start of the replay at `path`. Only the first has the
/// replay's keyframes.
fn open_replay_with_and_without_keyframes(path: &Path) -> [Sim; 2] {
    let directory = tempfile::tempdir().unwrap();
    let keyframes = create_binary_command(&directory, "keyframes")
        .stdin(fs::File::open(path).unwrap())
        .output()
        .unwrap()
        .stdout;
    let replay = read_replay(path);
    let [mut indexed, unindexed] = [(); 2].map(|()| {
        let mut sim = create_game();
        sim.execute_request(Request::Watch(replay.clone().into())).unwrap();
        sim.play_script("tap Space");
        sim
    });
    indexed.read_keyframes(&mut &keyframes[..]);
    [indexed, unindexed]
}

#[test]
fn seek_from_keyframe_matches_seek_from_start() {
    for level in ["6-the-last-throne", "course", "endless"] {
        let path = Path::new(CURRENT_RULES_FIXTURE_DIRECTORY).join(format!("{level}.replay"));
        let [mut indexed, mut unindexed] = open_replay_with_and_without_keyframes(&path);
        let mut has_used_keyframe = false;
        for seek_script in ["tap 9", "tap 6", "tap 1", "tap 8", "tap A", "tap D\ntap D\ntap D"] {
            let [actual, expected] = [&mut indexed, &mut unindexed]
                .map(|sim| sim.play_script(seek_script).play_script("wait 3").report());
            assert_eq!(actual, expected, "{level}: {seek_script}");
            has_used_keyframe |= indexed.app.world().resource::<Run>().is_continued();
        }
        assert!(has_used_keyframe, "{level}");
    }
}

/// Returns a script of builder edits from a fixed seed: 12 new colours, each with 14 random steps.
fn generate_builder_script() -> String {
    let mut rng = rand_pcg::Pcg32::seed_from_u64(1);
    let steps = [
        "tap E",
        "tap F",
        "hold E+D 1.3",
        "hold F+Left 0.9",
        "hold W 0.3",
        "hold S 0.3",
        "tap T",
        "tap Z",
        "tap Z\ntap Z\ntap Y",
        "tap C\nhold Right 0.2\ntap E",
        "tap C\nhold A 0.3\ntap V\ntap J",
        "tap I\nwait 0.5\ntap E",
        "tap Comma",
        "tap Slash",
        "tap Tab",
        "tap Home",
    ];
    let mut script = String::new();
    for colour_index in 0..12 {
        script += &format!("tap Enter\ntype #{:06x}\ntap Enter\ntap E\n", colour_index * 4099);
        script.extend((0..14).map(|_| format!("{}\nwait 0.1\n", steps.choose(&mut rng).unwrap())));
    }
    script
}

#[test]
fn builder_seek_from_keyframe_matches_seek_from_start() {
    let directory = tempfile::tempdir().unwrap();
    let args = "sim builder --level terrain --seed 1 --fps 1 --script - --record a.replay";
    let output = run_binary(&directory, args, &generate_builder_script());
    assert_eq!(output.exit_code, 0, "{}", output.stderr);
    let [mut indexed, mut unindexed] =
        open_replay_with_and_without_keyframes(&directory.path().join("a.replay"));
    let copy_voxels = |sim: &Sim| {
        let voxels = sim.app.world().resource::<Voxels>();
        (voxels.materials().to_vec(), Vec::from_iter(voxels.iter_blocks()))
    };
    let (initial_materials, initial_blocks) = copy_voxels(&unindexed);
    for seek_script in ["tap 9", "tap 3", "tap 6", "tap A", "tap 8"] {
        for sim in [&mut indexed, &mut unindexed] {
            // Playing 4 s after the seek also exercises the restored undo history and clipboard.
            sim.play_script(seek_script).play_script("wait 1\ntap Space\nwait 4\ntap Space");
        }
        assert_eq!(indexed.report(), unindexed.report(), "{seek_script}");
        let expected_voxels = copy_voxels(&unindexed);
        assert!(copy_voxels(&indexed) == expected_voxels, "{seek_script}: the voxels differ");
        let (materials, blocks) = expected_voxels;
        assert!(materials != initial_materials && blocks != initial_blocks, "{seek_script}");
        let screen = unindexed.get_screen_text();
        assert!(!screen.contains("not saved"), "the HUD shows unsaved edits in a replay");
        let has_used_keyframe = indexed.app.world().resource::<Run>().is_continued();
        assert!(has_used_keyframe, "{seek_script}: no keyframe was used");
    }
}
