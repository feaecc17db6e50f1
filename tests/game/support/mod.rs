//! Shared test helpers: game set-up, state queries, temporary files and the game binary.

pub mod bot;
pub mod marcher;
mod notices;
pub mod solver;

use std::{
    io::Write,
    path::Path,
    process::{Command, Output, Stdio},
    sync::LazyLock,
    time::{Duration, Instant},
};

use glyphdelve::{
    engine::{SeedOverride, Settings},
    formats::{EndpointOverrides, LevelReader},
    modes::runner::{PatternRegistry, Piece, PieceKinds},
    prelude::*,
    storage::{FileError, HomeDirectory, Source},
    world::WeaponKinds,
};
pub use notices::*;
use proptest::{
    prelude::{Just, Strategy},
    prop_oneof,
    test_runner::{Config, RngSeed},
};
use serde_json::Value;

/// Creates a game on its main menu, with no home directory, so that it writes no files.
pub fn create_game() -> Sim {
    Sim::new(glyphdelve::app())
}

/// Creates a game on its main menu, with `home` as its home directory.
pub fn create_game_with_home(home: impl AsRef<Path>) -> Sim {
    let mut app = glyphdelve::app();
    app.insert_resource(HomeDirectory::from_path(home));
    Sim::new(app)
}

/// Starts a run of `mode` with seed 0.
pub fn start_mode(mode: &str) -> Sim {
    start_seeded_mode(mode, 0)
}

/// Starts a run of `mode` with `seed`.
pub fn start_seeded_mode(mode: &str, seed: u64) -> Sim {
    let mut sim = create_game();
    sim.app.insert_resource(SeedOverride(Some(seed)));
    sim.play(mode).unwrap();
    sim
}

/// Starts a maze run on the level whose file content is `level_text`.
pub fn start_maze(level_text: &str) -> Sim {
    let mut sim = create_game();
    sim.start(create_file_launch(maze::MODE, Source::named("test.txt", level_text))).unwrap();
    sim
}

/// Starts a maze run on `level_text` at `difficulty`: 0 is easy, 1 is normal and 2 is hard.
pub fn start_maze_with_difficulty(difficulty: i32, level_text: &str) -> Sim {
    let mut sim = create_game();
    sim.app.world_mut().resource_mut::<Settings>().set(maze::DIFFICULTY, difficulty);
    sim.start(create_file_launch(maze::MODE, Source::named("test.txt", level_text))).unwrap();
    sim
}

/// Equips the player with the weapon `name`, and adds `round_count` rounds of its ammunition.
pub fn equip_weapon(sim: &mut Sim, name: &str, round_count: u32) {
    let world = sim.app.world_mut();
    let kind = world.resource::<WeaponKinds>().find_by_name(name).unwrap().clone();
    let mut arsenal = world.query::<&mut maze::Arsenal>().single_mut(world).unwrap();
    arsenal.draw(kind.name);
    *arsenal.rounds_mut(kind.ammo()) += round_count;
    if !kind.is_starting_weapon {
        world.spawn((maze::MODE, maze::Weapon(kind)));
    }
}

/// Returns the health of each living maze enemy, in the order of the level file.
pub fn list_enemy_healths(sim: &mut Sim) -> Vec<u64> {
    let enemies = sim.get_state()["enemies"].take();
    enemies.as_array().unwrap().iter().map(|enemy| enemy["health"].as_u64().unwrap()).collect()
}

/// Starts a maze run on `assets/levels/room.txt`.
pub fn start_room_level() -> Sim {
    start_maze(include_str!("../../../assets/levels/room.txt"))
}

/// Creates a launch of `mode` that opens `file`.
pub fn create_file_launch(mode: ModeId, file: Source) -> Launch {
    Launch { file: Some(file), ..Launch::new(mode) }
}

/// Parses `bytes` as a level file called `name`, with the built-in things and art.
pub fn read_level(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Level, FileError> {
    thread_local!(static APP: App = glyphdelve::app());
    APP.with(|app| {
        let reader =
            LevelReader { things: app.world().resource(), gallery: app.world().resource() };
        reader.read(&Source::named(name, bytes), EndpointOverrides::default())
    })
}

/// The runner's built-in pattern and piece kind registries.
pub static RUNNER_REGISTRIES: LazyLock<(PatternRegistry, PieceKinds)> = LazyLock::new(|| {
    let app = glyphdelve::app();
    (
        app.world().resource::<PatternRegistry>().clone(),
        app.world().resource::<PieceKinds>().clone(),
    )
});

/// Creates a runner piece of the built-in kind `kind_name` that reaches the hero at `arrival_tick`.
pub fn create_piece(kind_name: &str, arrival_tick: u32, height: i32, duration_ticks: u32) -> Piece {
    Piece {
        kind: RUNNER_REGISTRIES.1.find_by_name(kind_name).unwrap().clone(),
        arrival: arrival_tick,
        height,
        duration_ticks,
        ..default()
    }
}

/// Starts a runner run with `pieces` ahead of the generated course. Each tuple holds the arguments
/// of [`create_piece`].
pub fn start_runner_with_pieces(pieces: &[(&str, u32, i32, u32)]) -> Sim {
    let mut sim = start_mode("runner");
    for &(kind_name, arrival_tick, height, duration_ticks) in pieces {
        let piece = create_piece(kind_name, arrival_tick, height, duration_ticks);
        sim.app.world_mut().spawn((runner::MODE, piece));
    }
    sim
}

/// Creates a game with `plugin` added, and with `home` as its home directory.
pub fn create_game_with_plugin(plugin: fn(&mut App), home: impl AsRef<Path>) -> Sim {
    let mut app = glyphdelve::app();
    plugin(&mut app);
    app.insert_resource(HomeDirectory::from_path(home));
    Sim::new(app)
}

/// Returns `text` with each `/` replaced by the platform's path separator.
pub fn convert_to_native_separators(text: &str) -> String {
    text.replace('/', std::path::MAIN_SEPARATOR_STR)
}

/// Returns the sorted file names of the saved runs in `home`.
pub fn list_saved_runs(home: impl AsRef<Path>) -> Vec<String> {
    let entries = std::fs::read_dir(home.as_ref().join("runs")).into_iter().flatten();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.filter(|name| name.ends_with(".run")).collect();
    names.sort();
    names
}

/// Copies the directory `source` recursively into a new temporary directory.
pub fn copy_directory(source: impl AsRef<Path>) -> tempfile::TempDir {
    let target = tempfile::tempdir().unwrap();
    for entry in walkdir::WalkDir::new(&source).min_depth(1).into_iter().map(Result::unwrap) {
        let target_path = target.path().join(entry.path().strip_prefix(&source).unwrap());
        match entry.file_type().is_dir() {
            true => std::fs::create_dir(target_path).unwrap(),
            false => _ = std::fs::copy(entry.path(), target_path).unwrap(),
        }
    }
    target
}

/// Polls `condition` until it is true. Panics with `description` after a 20-second timeout.
#[track_caller]
#[cfg_attr(not(unix), expect(dead_code, reason = "only tests of signals and pipes use it"))]
pub fn wait_until(description: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(20), "timed out waiting for {description}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Writes each `(relative path, text)` of `files` under `directory`, creating parent directories.
pub fn write_files(directory: impl AsRef<Path>, files: &[(&str, &str)]) {
    for (name, text) in files {
        let path = directory.as_ref().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
}

/// Returns a proptest strategy for one script step, using any of the modes' keys.
pub fn create_script_step_strategy() -> impl Strategy<Value = String> {
    let keys = "W A S D Left Right Up Down Space E F R G C Z Y Q B Tab 3";
    let arbitrary_key = || proptest::sample::select(keys.split(' ').collect::<Vec<_>>());
    let format_hold = |(first_key, second_key, tick_count): (_, _, i32)| {
        let keys = Vec::from_iter(std::collections::BTreeSet::from(["W", first_key, second_key]));
        format!("hold {} {}", keys.join("+"), f64::from(tick_count) / 60.0)
    };
    prop_oneof![
        4 => (arbitrary_key(), arbitrary_key(), 1..90).prop_map(format_hold),
        2 => arbitrary_key().prop_map(|key| format!("tap {key}")),
        2 => (-500..500, -300..300).prop_map(|(x, y)| format!("mouse {x} {y}")),
        1 => Just("tap Esc\nmouse 50 0\nwait 0.3\ntap Esc\nwait 1.8".to_owned()),
    ]
}

/// Returns `GLYPHDELVE_SOAK` (default 1), which multiplies the length of randomised tests.
pub fn get_soak_factor() -> u64 {
    std::env::var("GLYPHDELVE_SOAK").map_or(1, |factor| factor.parse().unwrap())
}

/// Creates a fixed-seed proptest configuration that runs `case_count * get_soak_factor()` cases.
pub fn create_proptest_config(case_count: u32) -> Config {
    let cases = case_count * get_soak_factor() as u32;
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Test helper methods for [`Sim`].
pub trait SimTestExt {
    /// Runs the input `script`, and returns `self` for chaining. Panics if the script fails.
    fn play_script(&mut self, script: &str) -> &mut Self;
    /// Returns the `state` object of the JSON report.
    fn get_state(&mut self) -> Value;
    /// Returns the numeric `field` of the report's `state` object.
    fn get_state_number(&mut self, field: &str) -> f64;
    /// Renders a frame, and returns its characters.
    fn get_screen_text(&mut self) -> String;
    /// Selects the menu row whose label starts with `label`, and presses Enter.
    fn activate_row(&mut self, label: &str) -> &mut Self;
    /// Presses Down until the selected row's label starts with `label`. Panics after 50 presses.
    fn select_row(&mut self, label: &str) -> &mut Self;
    /// Activates `mode` on the main menu, and then the default row of its page.
    fn start_mode_from_menu(&mut self, mode: &str) -> &mut Self {
        self.activate_row(mode).play_script("tap Enter")
    }
    /// Returns the number of enabled entities that have the component `C`.
    fn count_entities<C: Component>(&mut self) -> usize;
    /// Asserts that the rendered screen contains `text`.
    #[track_caller]
    fn assert_screen_contains(&mut self, text: &str) {
        let screen = self.get_screen_text();
        assert!(screen.contains(text), "no {text:?} in\n{screen}");
    }
}

impl SimTestExt for Sim {
    fn play_script(&mut self, script: &str) -> &mut Self {
        self.run(script).unwrap();
        self
    }

    fn get_state(&mut self) -> Value {
        self.report()["state"].take()
    }

    fn get_state_number(&mut self, field: &str) -> f64 {
        self.get_state()[field].as_f64().unwrap()
    }

    fn get_screen_text(&mut self) -> String {
        self.screen().text()
    }

    fn activate_row(&mut self, label: &str) -> &mut Self {
        self.select_row(label).play_script("tap Enter")
    }

    fn select_row(&mut self, label: &str) -> &mut Self {
        for _ in 0..50 {
            if self.get_screen_text().contains(&format!("│ > {label}")) {
                return self;
            }
            self.play_script("tap Down");
        }
        panic!("no row {label:?} in\n{}", self.get_screen_text());
    }

    fn count_entities<C: Component>(&mut self) -> usize {
        self.app.world_mut().query::<&C>().iter(self.app.world()).count()
    }
}

/// Asserts that `actual` differs from `expected` by at most `tolerance`.
#[track_caller]
pub fn assert_within_tolerance(actual: f64, expected: f64, tolerance: f64) {
    assert!(
        (actual - expected).abs() <= tolerance,
        "{actual} is not within {tolerance} of {expected}"
    );
}

/// Creates a command for the game binary with the whitespace-separated `args`, piped standard
/// streams, no display, and `directory` as both its working directory and `HOME`.
pub fn create_binary_command(directory: impl AsRef<Path>, args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_glyphdelve"));
    command.args(args.split_whitespace()).current_dir(&directory).env("HOME", directory.as_ref());
    for name in ["DISPLAY", "WAYLAND_DISPLAY", "NO_COLOR", "XDG_DATA_HOME", "CARGO_MANIFEST_DIR"] {
        command.env_remove(name);
    }
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// The exit code and captured output of a finished process.
pub struct ProcessOutput {
    pub exit_code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl ProcessOutput {
    /// Asserts that the exit code is 0, and parses `stdout` as JSON.
    #[track_caller]
    pub fn parse_json(&self) -> Value {
        assert_eq!(self.exit_code, 0, "{}", self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// Runs [`create_binary_command`] to completion, with `input` as its standard input.
pub fn run_binary(directory: impl AsRef<Path>, args: &str, input: &str) -> ProcessOutput {
    let mut child = create_binary_command(directory, args).spawn().unwrap();
    // Ignore a broken pipe: a command that fails early exits without reading `input`.
    _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
    ProcessOutput {
        exit_code: status.code().unwrap(),
        stdout: String::from_utf8(stdout).unwrap(),
        stderr: String::from_utf8(stderr).unwrap(),
    }
}

/// Creates a terminal emulator of `columns` by `rows` cells, with no scrollback.
pub fn create_emulator(columns: u16, rows: u16) -> vt100::Parser {
    vt100::Parser::new(rows.try_into().unwrap(), columns.try_into().unwrap(), 0)
}
