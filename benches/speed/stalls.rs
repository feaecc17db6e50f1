//! Measures the longest frame that a single key press can cause, with real-time pacing.

use std::{
    fs::{self, File},
    process::Command,
    thread,
    time::{Duration, Instant},
};

use glyphdelve::{
    engine::{Choice, Input, Pacing, Replay, TICK_DURATION},
    prelude::*,
    storage::{HomeDirectory, Source},
    world::{Block, Region, Voxels},
};
use tempfile::TempDir;

use crate::{record_replay, scale::create_square_level, timing::measure_seconds};

const OPERATION_TIMEOUT: Duration = Duration::from_secs(60);
/// The number of frames that are still measured once an operation has completed.
const TRAILING_FRAME_COUNT: u32 = 20;

pub fn run_benchmarks(_: &[Source]) {
    benchmark_large_levels();
    benchmark_long_run_saves();
    benchmark_long_replays();
    benchmark_large_edits();
    benchmark_large_pack();
}

/// A 120x40 simulation with [`Pacing::Live`] and a temporary home directory.
struct RealTimeSim {
    sim: Sim,
    home: TempDir,
}

impl RealTimeSim {
    fn new() -> Self {
        Self::from_home_directory(tempfile::tempdir().unwrap())
    }

    fn from_home_directory(home: TempDir) -> Self {
        let mut app = glyphdelve::app();
        app.insert_resource(HomeDirectory::from_path(&home)).insert_resource(Pacing::Live);
        Self { sim: Sim::new(app), home }
    }

    /// Writes `file` to the home directory, and measures the `Request::Start` that opens it.
    fn measure_file_load(&mut self, label: &str, mode: ModeId, file: Source) {
        let path = self.home.path().join(&file.path);
        fs::write(&path, &file.bytes).unwrap();
        let choice = Choice { launch: Launch::new(mode), path: Some(path), ..default() };
        self.measure_request(label, Request::Start(choice));
    }

    fn measure_request(&mut self, label: &str, request: Request) {
        self.sim.app.world_mut().write_message(request);
        self.measure_frames_until(label, is_virtual_time_running);
    }

    fn measure_key_press(&mut self, label: &str, key: Key, is_complete: impl Fn(&Sim) -> bool) {
        self.sim.app.world_mut().write_message_batch([Input::Press(key), Input::Release(key)]);
        self.measure_frames_until(label, is_complete);
    }

    /// Runs frames at 60 Hz until `is_complete` returns true, and for `TRAILING_FRAME_COUNT` frames
    /// from then on. Prints the time to completion and the longest frame.
    fn measure_frames_until(&mut self, label: &str, is_complete: impl Fn(&Sim) -> bool) {
        let start_time = Instant::now();
        let mut completion_seconds = None;
        let mut max_frame_seconds = 0.0_f64;
        let mut remaining_frames = TRAILING_FRAME_COUNT;
        while remaining_frames > 0 {
            let frame_deadline = Instant::now() + TICK_DURATION;
            let frame_seconds = measure_seconds(|| self.sim.run_frame(TICK_DURATION));
            max_frame_seconds = max_frame_seconds.max(frame_seconds);
            completion_seconds = completion_seconds
                .or(is_complete(&self.sim).then(|| start_time.elapsed().as_secs_f64()));
            remaining_frames -= u32::from(completion_seconds.is_some());
            assert!(
                start_time.elapsed() < OPERATION_TIMEOUT,
                "{label}: timed out after {OPERATION_TIMEOUT:?}. Screen:\n{}",
                self.sim.screen().text()
            );
            thread::sleep(frame_deadline.saturating_duration_since(Instant::now()));
        }
        println!(
            "  {label:52} done in     {:7.1} ms, longest frame {:6.1}",
            completion_seconds.unwrap() * 1e3,
            max_frame_seconds * 1e3
        );
    }

    fn run_idle_frames(&mut self, seconds: u32) {
        for _ in 0..seconds * 60 {
            self.sim.run_frame(TICK_DURATION);
            thread::sleep(TICK_DURATION);
        }
    }
}

/// Returns a predicate that is true when the screen contains `text`.
fn make_text_predicate(text: &str) -> impl Fn(&Sim) -> bool {
    move |sim| sim.app.world().resource::<Screen>().text().contains(text)
}

/// Returns whether virtual time is running. It is paused during `LongWork`.
fn is_virtual_time_running(sim: &Sim) -> bool {
    !sim.app.world().resource::<Time<Virtual>>().is_paused()
}

fn benchmark_large_levels() {
    let mut game = RealTimeSim::new();
    let floor_rows = (".".repeat(4096) + "\n").repeat(2047);
    let grid = format!("@{}{}.\n{floor_rows}>", &floor_rows[1..], "#".repeat(4095));
    let divided_level = Source::named("wall.txt", grid);
    game.measure_file_load("4096x4096, with a dividing wall", maze::MODE, divided_level);
    game.run_idle_frames(2);
    game.measure_key_press("  guide", Key::G, make_text_predicate("Follow the lights"));
    game.measure_key_press("  quick save", Key::F5, make_text_predicate("Saved"));
    game.measure_key_press("  quick load", Key::F9, is_virtual_time_running);

    let locked_level = create_square_level(4096, |cell| match cell.to_array() {
        [1, 1] => 'r',
        [4000, 9] => 'y',
        [9, 4000] => 'b',
        [4095, 4095] => '>',
        [4092..4095, 4094] => '#',
        [4092..4095, 4095] => ['R', 'Y', 'B'][cell.x as usize - 4092],
        [4095, 4094] => '#',
        _ => '.',
    });
    game.measure_file_load("4096x4096, with three keys", maze::MODE, locked_level);
    game.run_idle_frames(3);

    game.measure_file_load("a PNG maze of 4001x4001", maze::MODE, create_png_maze(4001));
    game.run_idle_frames(2);
    game.measure_key_press("  guide", Key::G, make_text_predicate("Follow the lights"));
    game.measure_key_press("  map", Key::Tab, is_virtual_time_running);
}

/// Returns a PNG of a binary-tree maze, `side` by `side` pixels. Each cell opens north or west.
fn create_png_maze(side: usize) -> Source {
    let mut pixels = vec![0_u8; side * side];
    let mut rng = <rand_pcg::Pcg32 as rand::SeedableRng>::seed_from_u64(1);
    for (x, y) in (1..side).step_by(2).flat_map(|y| (1..side).step_by(2).map(move |x| (x, y))) {
        let opens_north = x == 1 || (y > 1 && rng.random_bool(0.5));
        pixels[y * side + x] = 255;
        pixels[y * side + x - if opens_north { side } else { 1 }] = 255;
    }
    pixels[side * side - 2] = 255;
    let mut bytes = Vec::new();
    let encoder = png::Encoder::new(&mut bytes, side as u32, side as u32);
    encoder.write_header().unwrap().write_image_data(&pixels).unwrap();
    Source::named("maze.png", bytes)
}

/// Measures a quick save and load after one hour. The mouse moves on every tick, which is the worst
/// case for the size of the replay.
fn benchmark_long_run_saves() {
    let mut game = RealTimeSim::new();
    game.sim.play("maze").unwrap();
    for tick in 0..3600 * 60 {
        let motion = Vec2::X * compute_mouse_delta(tick) as f32;
        game.sim.app.world_mut().write_message(Input::MouseMotion(motion));
        game.sim.advance(1);
    }
    game.measure_key_press("one-hour run: quick save", Key::F5, make_text_predicate("Saved"));
    game.measure_key_press("  quick load", Key::F9, is_virtual_time_running);
}

/// Returns a deterministic mouse delta in `-20..=20` for `step`.
fn compute_mouse_delta(step: i32) -> i32 {
    step * 7919 % 41 - 20
}

fn benchmark_long_replays() {
    let maze_script: String = (0..36_000)
        .map(|step| format!("mouse {} 0\nwait 0.1\n", compute_mouse_delta(step)))
        .collect();
    benchmark_replay_seek("maze", &maze_script);
    // Fly around the terrain, and press one editing key per second.
    let keys = ["E", "E", "T", "E", "F", "E", "Z"];
    let builder_script: String = (0..3600)
        .map(|second| format!("hold {} 0.1\nhold W+Right 0.4\nhold D 0.5\n", keys[second % 7]))
        .collect();
    benchmark_replay_seek("builder --level terrain", &builder_script);
}

/// Records `script` with `glyphdelve sim` and `args`, and then prints the durations of keyframe
/// indexing and of two seeks in the replay.
fn benchmark_replay_seek(args: &str, script: &str) {
    let mut game = RealTimeSim::new();
    let replay_path = record_replay(game.home.path(), args, script);
    let mut command = Command::new(env!("CARGO_BIN_EXE_glyphdelve"));
    command.arg("--home").arg(game.home.path()).arg("keyframes");
    command.stdin(File::open(&replay_path).unwrap());
    let mut keyframes = Vec::new();
    let indexing_seconds = measure_seconds(|| keyframes = command.output().unwrap().stdout);
    let label = format!("one hour of the {args}: indexing");
    println!("  {label:52} done in     {:7.1} ms", indexing_seconds * 1e3);
    let replay = Replay::from_source(&Source::read(replay_path).unwrap()).unwrap();
    game.sim.execute_request(Request::Watch(replay.into())).unwrap();
    game.sim.read_keyframes(&mut &keyframes[..]);
    let is_near_tick = |tick: u32| {
        move |sim: &Sim| (tick..tick + 60).contains(&sim.app.world().resource::<Run>().tick)
    };
    game.measure_key_press("  seek to minute 54", Key::Digit9, is_near_tick(54 * 3600));
    game.run_idle_frames(4);
    let target_tick = game.sim.app.world().resource::<Run>().tick - 300;
    game.measure_key_press("  seek back five seconds", Key::A, is_near_tick(target_tick));
}

fn benchmark_large_edits() {
    for side in [100, 250] {
        let mut game = RealTimeSim::new();
        game.sim.play_level("builder", "canvas").unwrap();
        let region = Region::from_min_size(IVec3::new(512, 32, 512), IVec3::splat(side));
        let mut block_count = 0_u32;
        let mut voxels = game.sim.app.world_mut().resource_mut::<Voxels>();
        let generate_hashed_block = |_| {
            block_count += 1;
            Block((block_count.wrapping_mul(2_654_435_761) >> 29) as u16)
        };
        voxels.replace_blocks(region, generate_hashed_block).unwrap();
        let cursor_moves = "tap W\ntap B\ntap D\n".repeat(side as usize - 1);
        game.sim.run(&format!("tap Tab\ntap C\n{cursor_moves}tap V")).unwrap();
        game.run_idle_frames(1);
        let label = format!("{} million mixed blocks: copy", region.volume() / 1_000_000);
        game.measure_key_press(&label, Key::J, is_virtual_time_running);
        for (label, key) in [
            ("  start the paste preview", Key::I),
            ("  paste", Key::E),
            ("  rotate", Key::Comma),
            ("  hollow", Key::Backslash),
            ("  undo", Key::Z),
        ] {
            game.measure_key_press(label, key, is_virtual_time_running);
        }
        game.measure_request("  leave to the main menu", Request::Leave);
        let mut game = RealTimeSim::from_home_directory(game.home);
        game.run_idle_frames(1);
        game.measure_request("  continue from disk", Request::Continue(builder::MODE.into()));
    }
    let mut game = RealTimeSim::new();
    game.sim.play_level("builder", "canvas").unwrap();
    let slab = Region::from_min_size(IVec3::new(300, 32, 300), IVec3::new(490, 1, 490));
    game.sim.app.world_mut().resource_mut::<Voxels>().replace_blocks(slab, |_| Block(2)).unwrap();
    game.sim.run("tap Tab").unwrap();
    game.run_idle_frames(1);
    game.measure_key_press("a flood fill of 240,000 blocks", Key::Digit0, is_virtual_time_running);
}

fn benchmark_large_pack() {
    let home = tempfile::tempdir().unwrap();
    let levels_directory = home.path().join("packs/many/levels");
    fs::create_dir_all(&levels_directory).unwrap();
    for index in 0..100 {
        let exit_cell = IVec2::splat(index % 60);
        let file = create_square_level(128, |cell| if cell == exit_cell { '>' } else { '.' });
        fs::write(levels_directory.join(format!("level-{index}.txt")), file.bytes).unwrap();
    }
    let start_time = Instant::now();
    let mut game = RealTimeSim::from_home_directory(home);
    game.sim.run_frame(TICK_DURATION);
    let startup_seconds = start_time.elapsed().as_secs_f64();
    let label = "a pack of 100 levels: main menu";
    println!("  {label:52} first frame {:7.1} ms", startup_seconds * 1e3);
    game.measure_key_press("  level menu", Key::Enter, is_virtual_time_running);
}
