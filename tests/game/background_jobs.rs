//! Work that takes longer than a frame, and runs on worker threads under `Pacing::Live`.

use std::{
    sync::{Arc, Mutex, mpsc},
    thread,
    time::Duration,
};

use glyphdelve::{
    engine::{FileWriter, Input, Job, LongWork, Pacing, TICK_DURATION},
    prelude::*,
    storage::{HomeDirectory, Source},
    world::{Block, KeyColourSet, Region, Solvability},
};
use proptest::prelude::*;
use rand::SeedableRng;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::*;

fn enable_live_pacing(mut sim: Sim) -> Sim {
    sim.app.insert_resource(Pacing::Live);
    sim
}

/// Runs a frame every 10 ms until `condition` holds, and panics after 3000 frames.
#[track_caller]
fn run_frames_until(sim: &mut Sim, condition: impl Fn(&mut Sim) -> bool) {
    let is_satisfied = (0..3000).any(|_| {
        thread::sleep(Duration::from_millis(10));
        sim.run_frame(TICK_DURATION);
        condition(sim)
    });
    assert!(is_satisfied, "timed out on this screen:\n{}", sim.get_screen_text());
}

/// Returns the state of the saved maze run in `home`, as a new process would find it after a crash.
fn read_saved_maze_state(home: &TempDir) -> Value {
    let mut sim = create_game_with_home(home);
    sim.execute_request(Request::Continue(maze::MODE.into())).unwrap();
    sim.get_state()
}

/// A mutex that the background work acquires, so that a test can block the work by holding it.
#[derive(Resource, Clone, Default)]
struct WorkerLock(Arc<Mutex<()>>);

fn enqueue_score_work(run: Res<Run>, lock: Res<WorkerLock>, mut work: LongWork) {
    if run.tick == 10 {
        let lock = lock.clone();
        work.enqueue_work("Counting", move || {
            drop(lock.0.lock());
            |world: &mut World| world.resource_mut::<Run>().score += 7
        });
    }
}

/// Starts a run that enqueues long work on tick 10, and checks that no tick runs while the work is
/// blocked. Returns once ticks have resumed after the work's completion or cancellation.
fn play_run_with_long_work(home: &TempDir, should_cancel: bool) -> Sim {
    let lock = WorkerLock::default();
    let mut app = glyphdelve::app();
    app.insert_resource(lock.clone()).insert_resource(HomeDirectory::from_path(home));
    app.add_systems(FixedUpdate, enqueue_score_work.in_set(maze::MODE.set(GameSystems::Simulate)));
    let mut sim = enable_live_pacing(Sim::new(app));
    let guard = lock.0.lock().unwrap();
    sim.start(create_file_launch(maze::MODE, Source::named("a.txt", "@..>"))).unwrap();
    run_frames_until(sim.play_script("wait 1"), |sim| sim.get_screen_text().contains("Counting"));
    assert_eq!(sim.report()["tick"], 11);
    if should_cancel {
        sim.play_script("tap Esc").assert_screen_contains("Cancelled");
    }
    drop(guard);
    run_frames_until(&mut sim, |sim| sim.report()["tick"] != 11);
    sim
}

#[test]
fn long_work_result_is_applied_unless_cancelled() {
    for (should_cancel, expected_score) in [(false, 7), (true, 0)] {
        let home = tempfile::tempdir().unwrap();
        let mut sim = play_run_with_long_work(&home, should_cancel);
        assert_eq!(sim.get_state()["score"], expected_score);
    }
}

#[test]
fn replay_reproduces_completed_or_cancelled_long_work() {
    for should_cancel in [false, true] {
        let home = tempfile::tempdir().unwrap();
        let mut sim = play_run_with_long_work(&home, should_cancel);
        let expected_state = sim.play_script("hold W 2").get_state();
        sim.play_script("wait 1").activate_row("Watch").play_script("wait 3");
        assert_eq!(sim.get_state(), expected_state);
    }
}

const SLOW_MODE: ModeId = ModeId("slow");

/// Starts the maze in a game that also has [`SLOW_MODE`]. That mode cannot load while `lock` is
/// held, and starts with its seed as its score.
fn start_maze_with_slow_mode(home: &TempDir, lock: &WorkerLock) -> Sim {
    let create_loader = |world: &World, launch: Launch| {
        let lock = world.resource::<WorkerLock>().clone();
        move || {
            drop(lock.0.lock());
            launch.seed as u32
        }
    };
    let set_score = |In(score): In<u32>, mut run: ResMut<Run>| run.score = score;
    let mut app = glyphdelve::app();
    app.insert_resource(lock.clone()).insert_resource(HomeDirectory::from_path(home));
    app.register_mode(Mode::loading(SLOW_MODE, "Slow", create_loader, set_score));
    let mut sim = enable_live_pacing(Sim::new(app));
    sim.play("maze").unwrap();
    sim
}

/// Requests [`SLOW_MODE`] with seed 42 during a maze run, and checks that input has no effect while
/// it loads. Cancels the load if `should_cancel`. Once ticks have resumed, returns the game and the
/// maze's state before the request.
fn request_slow_mode(home: &TempDir, should_cancel: bool) -> (Sim, Value) {
    let lock = WorkerLock::default();
    let mut sim = start_maze_with_slow_mode(home, &lock);
    let guard = lock.0.lock().unwrap();
    let mut old_report = sim.play_script("hold W 0.5").report();
    let launch = Launch { seed: 42, ..Launch::new(SLOW_MODE) };
    sim.app.world_mut().write_message(Request::Start(launch.into()));
    run_frames_until(&mut sim, |sim| sim.get_screen_text().contains("Loading"));
    assert_eq!(sim.play_script("mouse 300 0\nhold W 0.5\ntap H").report(), old_report);
    if should_cancel {
        sim.play_script("tap Esc").assert_screen_contains("Cancelled");
    }
    drop(guard);
    run_frames_until(&mut sim, |sim| sim.report()["tick"] != old_report["tick"]);
    (sim, old_report["state"].take())
}

#[test]
fn background_load_switches_run_after_saving_previous_run() {
    let home = tempfile::tempdir().unwrap();
    let (sim, old_state) = request_slow_mode(&home, false);
    let run = sim.app.world().resource::<Run>();
    assert_eq!((run.mode, run.score), (SLOW_MODE, 42));
    sim.app.world().resource::<FileWriter>().wait_for_pending_writes();
    assert_eq!(read_saved_maze_state(&home), old_state);
}

#[test]
fn cancelled_load_resumes_previous_run() {
    let home = tempfile::tempdir().unwrap();
    let (mut sim, old_state) = request_slow_mode(&home, true);
    let run = sim.app.world().resource::<Run>();
    assert_eq!((run.mode, run.score), (maze::MODE, 0));

    let paused_state = sim.play_script("tap Esc").get_state();
    // The tolerance is for momentum. The input sent while loading would add 2.5 cells and 36°.
    for field in ["x", "y", "heading"] {
        let actual = paused_state[field].as_f64().unwrap();
        let expected = old_state[field].as_f64().unwrap();
        assert!((actual - expected).abs() < 0.5, "{field} is {actual}, expected {expected}");
    }
    sim.app.world().resource::<FileWriter>().wait_for_pending_writes();
    assert_eq!(read_saved_maze_state(&home), paused_state);
}

#[test]
fn queued_requests_are_executed_in_order() {
    #[derive(Resource, Default)]
    struct StartedModes(Vec<ModeId>);

    let home = tempfile::tempdir().unwrap();
    let mut sim = start_maze_with_slow_mode(&home, &WorkerLock::default());
    let old_state = sim.play_script("hold W 0.5").get_state();
    let requests = [
        Request::Start(Launch::new(SLOW_MODE).into()),
        Request::Continue(maze::MODE.into()),
        Request::Restart,
    ];
    sim.app.init_resource::<StartedModes>().add_observer(
        |started: On<Started>, mut modes: ResMut<StartedModes>| modes.0.push(started.0),
    );
    sim.app.world_mut().write_message_batch(requests);
    run_frames_until(&mut sim, |sim| sim.get_state() != old_state);
    let run = sim.app.world().resource::<Run>();
    assert!(run.mode == maze::MODE && run.tick < 5, "{}", sim.report());
    assert_eq!(sim.app.world().resource::<StartedModes>().0, [SLOW_MODE, maze::MODE]);
}

#[test]
fn leaving_during_large_redo_saves_complete_edit() {
    let home = tempfile::tempdir().unwrap();
    let mut sim = enable_live_pacing(create_game_with_home(&home));
    sim.play_level("builder", "canvas").unwrap();
    let region = Region::from_min_size(IVec3::new(520, 0, 400), IVec3::splat(200));
    sim.app.world_mut().write_message(builder::Fill { region, block: Block(1) });
    run_frames_until(&mut sim, |sim| sim.get_state_number("blocks") == 8e6);
    run_frames_until(sim.play_script("tap Z"), |sim| sim.get_state_number("blocks") == 0.0);
    sim.play_script("tap Y").app.world_mut().write_message(Request::Leave);
    run_frames_until(&mut sim, |sim| !sim.app.world().contains_resource::<Run>());
    let report = run_binary(&home, "check worlds/world-1.world --json", "").parse_json();
    assert_eq!(report["blocks"], 8_000_000);
}

/// Sends a quick save under `Pacing::Live`, walks for 0.5 s, and sends a quick load. Returns the
/// game and the state at the quick save.
fn send_quick_save_and_load(home: &TempDir) -> (Sim, Value) {
    let mut sim = enable_live_pacing(create_game_with_home(home));
    sim.play("maze").unwrap();
    let saved_state = sim.play_script("hold W 0.5").get_state();
    sim.send(Input::Press(Key::F5));
    sim.play_script("hold W 0.5").send(Input::Press(Key::F9));
    (sim, saved_state)
}

#[test]
fn background_quick_save_can_be_loaded_immediately() {
    let home = tempfile::tempdir().unwrap();
    let (mut sim, saved_state) = send_quick_save_and_load(&home);
    run_frames_until(&mut sim, |sim| sim.get_state() == saved_state);
}

#[test]
fn background_quick_save_is_written_to_disk() {
    let home = tempfile::tempdir().unwrap();
    let (mut sim, saved_state) = send_quick_save_and_load(&home);
    run_frames_until(&mut sim, |_| !list_saved_runs(&home).is_empty());
    assert_eq!(read_saved_maze_state(&home), saved_state);
}

/// Starts a level of a million cells, divided by a wall that ends in the cell `gap_symbol`, and
/// presses the guide key.
fn request_guide_in_large_level(gap_symbol: char) -> Sim {
    let floor = (".".repeat(1000) + "\n").repeat(500);
    let level = format!("@\n{floor}{}{gap_symbol}\n{floor}>", "#".repeat(999));
    let mut sim = enable_live_pacing(create_game());
    sim.start(create_file_launch(maze::MODE, Source::named("a.txt", level))).unwrap();
    sim.play_script("tap G");
    sim
}

#[test]
fn guide_finds_exit_of_large_level_during_play() {
    let mut sim = request_guide_in_large_level('.');
    run_frames_until(&mut sim, |sim| sim.get_screen_text().contains("lights to the exit"));
}

#[test]
fn unreachable_exit_of_large_level_is_reported_during_play() {
    let mut sim = request_guide_in_large_level('#');
    run_frames_until(&mut sim, |sim| sim.get_screen_text().contains("cannot be reached"));
}

proptest! {
    #![proptest_config(create_proptest_config(12))]

    #[test]
    fn partial_paths_reach_exit_within_30_percent_of_shortest_route(
        seed: u64,
        wall_density in 0.0..0.36,
    ) {
        let mut rng = rand_pcg::Pcg32::seed_from_u64(seed);
        let mut choose_symbol = |x, y| match (x, y) {
            (5, 5) => '@',
            (250, 290) => '>',
            (100, 140) => '1',
            (104, 156) if seed % 2 == 0 => '2',
            (104, 136) if seed % 2 == 1 => '2',
            (300, _) => '\n',
            (..280, 150) => '#',
            _ if rng.random_bool(wall_density) => '#',
            _ => '.',
        };
        let grid: String =
            (0..301 * 300).map(|index| choose_symbol(index % 301, index / 301)).collect();
        let header = "[legend]\n1.teleport = '2'\n2.floor = 0\n---\n";
        let level = read_level("a.txt", header.to_owned() + &grid).unwrap();
        let shortest_route = level.find_route(level.start, &level.exits, KeyColourSet::FULL);
        let mut position = level.start;
        let mut step_count = 0;
        while position != level.exits[0] && step_count < 10_000 {
            let Some(path) = level.find_partial_path(position, &level.exits, KeyColourSet::FULL) else {
                break;
            };
            // Like a player, follow up to 40 cells of the path before requesting the next one.
            let cells = &path.cells[1..path.cells.len().min(41)];
            let end_index = cells.iter().rposition(|&cell| level.tile(cell).symbol != '1').unwrap();
            position = cells[end_index];
            step_count += end_index + 1;
        }
        prop_assert_eq!(position == level.exits[0], shortest_route.is_some());
        prop_assert!(
            shortest_route.is_none_or(|route| step_count as f64 <= route.length * 1.3),
            "{} steps",
            step_count
        );
    }
}

#[test]
fn dropping_job_cancels_solvability_search() {
    // Walls on every other row leave a single serpentine route to the exit.
    let rows = [
        ".".repeat(1024),
        "#".repeat(1023) + ".",
        ".".repeat(1024),
        ".".to_owned() + &"#".repeat(1023),
    ];
    let text = format!("@\n{}>", (rows.join("\n") + "\n").repeat(8));
    let level = read_level("a.txt", text).unwrap();
    assert_eq!(level.check_solvability(), Ok(Solvability::Solvable));

    let barrier = std::sync::Arc::new(std::sync::Barrier::new(2));
    let job_barrier = barrier.clone();
    let (result_sender, result_receiver) = mpsc::channel();
    let job = Job::spawn_work(Pacing::Live, move || {
        job_barrier.wait();
        job_barrier.wait();
        result_sender.send(level.check_solvability()).unwrap();
    });
    // A job that is dropped before it starts never runs, so drop it between the two barriers.
    barrier.wait();
    drop(job);
    barrier.wait();
    assert_eq!(result_receiver.recv().unwrap(), Ok(Solvability::TooManyStates));
}
