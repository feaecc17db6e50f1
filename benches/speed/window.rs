//! Compares the game window with a minimal `bevy_ascii_terminal` app that only fills the same grid.
//!
//! A process can create only one event loop, so each scenario runs in a child process.

use std::{
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use bevy::{window::PresentMode, winit::WinitSettings};
use bevy_ascii_terminal::{Terminal, TerminalCamera, TerminalFont, TerminalPlugins, Tile};
use glyphdelve::{engine::Input, prelude::*, storage::Source};

use crate::{SCREEN_SIZE, timing::compute_median_and_max};

const WARM_UP_DURATION: Duration = Duration::from_secs(4);
const FRAME_COUNT: u32 = 120;

pub fn run_benchmarks(_: &[Source]) {
    let create_command = |scenario: &str| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.arg(scenario).stderr(Stdio::null());
        command
    };
    let measure_frame_ms = |scenario| {
        String::from_utf8(create_command(scenario).output().unwrap().stdout)
            .unwrap()
            .trim()
            .parse::<f64>()
            .expect("the child process should open a window and print its frame time")
    };
    let rounds = [(); 3].map(|()| ["window-stock", "window-game"].map(measure_frame_ms));
    let [stock_ms, game_ms] =
        [0, 1].map(|index| compute_median_and_max(rounds.map(|round| round[index])).0);
    println!(
        "  stock {stock_ms:.1} ms/frame, Glyphdelve {game_ms:.1}   {:.2}x",
        stock_ms / game_ms
    );

    #[cfg(target_os = "linux")]
    for (scenario, label) in [("window-paused", "paused"), ("window-still", "idle builder")] {
        let mut child = create_command(scenario).spawn().unwrap();
        std::thread::sleep(WARM_UP_DURATION + Duration::from_secs(2));
        let cpu_percent = crate::terminal::measure_cpu_percent(child.id());
        println!("  {label:22} {cpu_percent:.2}% of a core");
        child.kill().and_then(|()| child.wait()).unwrap();
    }
}

/// Runs `scenario` in this process. `window-stock` and `window-game` print their mean frame time in
/// milliseconds and exit. The other scenarios run until they are killed.
pub fn run_window_scenario(scenario: &str) {
    if scenario == "window-stock" {
        let mut app = App::new();
        app.add_plugins((DefaultPlugins, TerminalPlugins))
            .insert_resource(WinitSettings::continuous());
        app.world_mut().spawn((Terminal::new(SCREEN_SIZE), TerminalFont::Px4378x16));
        app.world_mut().spawn(TerminalCamera::new());
        app.add_systems(Startup, configure_window)
            .add_systems(Update, (fill_terminal, report_mean_frame_time))
            .run();
        return;
    }
    let home = tempfile::tempdir().unwrap();
    let mut app = glyphdelve::app();
    let press_key =
        |key| move |mut inputs: MessageWriter<Input>| _ = inputs.write(Input::Press(key));
    app.add_systems(Startup, configure_window);
    match scenario {
        "window-game" => app.add_systems(Update, (press_key(Key::Right), report_mean_frame_time)),
        "window-paused" => app.add_systems(Startup, press_key(Key::Esc)),
        _ => &mut app,
    };
    let mode = if scenario == "window-still" { "builder" } else { "maze" };
    _ = glyphdelve::run_with_args(
        app,
        ["game", "--window", "--home", home.path().to_str().unwrap(), "play", mode],
    );
}

fn configure_window(mut window: Single<&mut Window>) {
    window.resolution.set_physical_resolution(SCREEN_SIZE.x * 8, SCREEN_SIZE.y * 16);
    window.present_mode = PresentMode::AutoNoVsync;
}

fn fill_terminal(mut terminal: Single<&mut Terminal>, time: Res<Time>) {
    let background = LinearRgba::rgb(time.elapsed_secs().fract(), 0.3, 0.1);
    terminal.tiles_mut().fill(Tile::new('#', LinearRgba::WHITE, background));
}

fn report_mean_frame_time(
    time: Res<Time<Real>>,
    mut start_time: Local<Option<Instant>>,
    mut frame_index: Local<u32>,
    mut exit: MessageWriter<AppExit>,
) {
    if time.elapsed() > WARM_UP_DURATION {
        let start_time = start_time.get_or_insert_with(Instant::now);
        if *frame_index == FRAME_COUNT {
            println!("{}", start_time.elapsed().as_secs_f64() * 1e3 / f64::from(FRAME_COUNT));
            exit.write(AppExit::Success);
        }
        *frame_index += 1;
    }
}
