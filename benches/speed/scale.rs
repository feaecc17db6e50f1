//! Measures how time and memory scale with screen size, level size, entity count and edit size.

use std::collections::HashMap;

use glyphdelve::{
    engine::{Input, TICK_DURATION},
    modes::maze::{Enemy, Health, Player},
    prelude::*,
    storage::{HomeDirectory, Source},
    world::{Block, Region},
};

use crate::{
    SCREEN_SIZE,
    hall_level::create_hall_level,
    start_sim,
    timing::{compute_median_and_max, measure_seconds},
};

pub fn run_benchmarks(files: &[Source]) {
    report_duration("start-up, to the first frame of the title", || {
        _ = Sim::new(glyphdelve::app()).screen();
    });
    let mut sim = start_sim(maze::MODE, None, SCREEN_SIZE);
    for mode in [runner::MODE, builder::MODE, maze::MODE] {
        report_duration(&format!("switch to the {}, and first frame", mode.0), || {
            sim.execute_request(Request::Continue(mode.into())).unwrap();
            sim.run_frame(TICK_DURATION);
        });
    }
    for size in [UVec2::new(80, 24), UVec2::new(120, 40), SCREEN_SIZE, UVec2::new(480, 135)] {
        for mode in [maze::MODE, runner::MODE, builder::MODE] {
            let label = format!("{} at {}x{}", mode.0, size.x, size.y);
            report_frame_times(&label, &mut start_sim(mode, None, size));
        }
    }
    benchmark_level_sizes();
    benchmark_entity_counts();
    benchmark_moving_floors();
    for file in files {
        let mode = if file.has_extension("vox") { builder::MODE } else { maze::MODE };
        report_duration(&format!("{}: load and first frame", file.stem()), || {
            sim.start(Launch { file: Some(file.clone()), ..Launch::new(mode) }).unwrap();
            sim.run_frame(TICK_DURATION);
        });
        report_frame_times(&file.stem(), &mut sim);
    }
    benchmark_block_edits();
    #[cfg(target_os = "linux")]
    benchmark_memory_growth();
}

/// Prints the median and maximum duration of 300 frames, with the Right key held.
fn report_frame_times(label: &str, sim: &mut Sim) {
    sim.send(Input::Press(Key::Right));
    let (median, max) =
        compute_median_and_max((0..300).map(|_| measure_seconds(|| sim.run_frame(TICK_DURATION))));
    println!("  {label:52} frame {:6.2} ms, max {:6.2}", median * 1e3, max * 1e3);
}

/// Prints the median and maximum duration of 900 ticks, without rendering.
fn report_tick_times(label: &str, sim: &mut Sim) {
    let (median, max) =
        compute_median_and_max((0..900).map(|_| measure_seconds(|| sim.advance(1))));
    println!("  {label:52} tick  {:6.2} ms, max {:6.2}", median * 1e3, max * 1e3);
}

fn report_duration(label: &str, operation: impl FnOnce()) {
    println!("  {label:52} {:12.2} ms", measure_seconds(operation) * 1e3);
}

/// Returns a level of `side` by `side` cells with the start at its centre. `get_symbol` supplies
/// every other cell.
pub fn create_square_level(side: i32, get_symbol: impl Fn(IVec2) -> char) -> Source {
    let get_symbol = |cell| if cell == IVec2::splat(side / 2) { '@' } else { get_symbol(cell) };
    let grid =
        (0..side).flat_map(|y| (0..side).map(move |x| get_symbol(IVec2::new(x, y))).chain(['\n']));
    Source::named("big.txt", grid.collect::<String>())
}

#[cfg(target_os = "linux")]
fn benchmark_memory_growth() {
    let mut sim = Sim::new(glyphdelve::app());
    sim.app.add_systems(FixedFirst, |mut health: Single<&mut runner::Health>| {
        health.0 = runner::Health::FULL
    });
    sim.play_level("runner", "endless").unwrap();
    sim.set_fps(1);
    let [initial_megabytes, final_megabytes] = [5, 55].map(|minutes| {
        sim.run(&"tap Space\nwait 0.8\n".repeat(60 * minutes)).unwrap();
        crate::terminal::read_memory_megabytes(std::process::id(), "VmRSS")
    });
    let label = "endless runner, from minute 5 to minute 60";
    println!("  {label:52} {:+12.2} MB", final_megabytes - initial_megabytes);
}

fn benchmark_level_sizes() {
    for side in [16, 128, 1024, 4096] {
        for (is_dense, layout) in [(false, "open"), (true, "densely walled")] {
            let label = format!("{side}x{side} level, {layout}");
            let is_wall = |IVec2 { x, y }| {
                is_dense && x % 2 == 1 && (y % 2 == 1 || (x * 7 + y * 13) % 5 == 0)
            };
            let file = create_square_level(side, |cell| match cell {
                IVec2::ZERO => '>',
                _ if is_wall(cell) => '#',
                _ => '.',
            });
            let mut sim = start_sim(maze::MODE, Some(create_hall_level()), SCREEN_SIZE);
            report_duration(&format!("{label}: load and validate"), || {
                sim.start(Launch { file: Some(file), ..Launch::new(maze::MODE) }).unwrap()
            });
            report_frame_times(&label, &mut sim);
        }
    }
}

/// Starts a level of `side` by `side` cells with `thing_count` entities in a sector east of the
/// start, whose map symbols cycle through `symbols`. Sets the player's health to `u32::MAX` and the
/// view distance to 60 cells.
fn start_populated_level(side: i32, thing_count: usize, symbols: &str) -> Sim {
    let offsets = (3..).flat_map(|x| (-x * 2 / 3..=x * 2 / 3).map(move |y| IVec2::new(x, y)));
    let cells = offsets.take(thing_count).map(|offset| offset + side / 2);
    let symbols_by_cell: HashMap<_, _> = cells.zip(symbols.chars().cycle()).collect();
    let file = create_square_level(side, |cell| symbols_by_cell.get(&cell).copied().unwrap_or('.'));
    let mut sim = start_sim(maze::MODE, Some(file), SCREEN_SIZE);
    let world = sim.app.world_mut();
    world.resource_mut::<Level>().atmosphere.view_distance = 60.0;
    world.query_filtered::<&mut Health, With<Player>>().single_mut(world).unwrap().0 = u32::MAX;
    sim
}

fn benchmark_entity_counts() {
    for sprite_count in [1, 100, 1000] {
        let mut sim = start_populated_level(128, sprite_count, "$");
        let durations = (0..100).map(|frame_index| {
            // Alternate the pitch to force a redraw while the sprites stay in view.
            let motion = Vec2::Y * if frame_index % 2 == 0 { 1.0 } else { -1.0 };
            sim.app.world_mut().write_message(Input::MouseMotion(motion));
            measure_seconds(|| sim.run_frame(TICK_DURATION))
        });
        let label = format!("{sprite_count} sprites in view");
        println!("  {label:52} frame {:6.2} ms", compute_median_and_max(durations).0 * 1e3);
    }
    for (description, symbols) in [("gnashers", "g"), ("enemies of all eight kinds", "ghGcvsem")] {
        let mut sim = start_populated_level(1024, 1000, symbols);
        let world = sim.app.world_mut();
        world.query::<&mut Enemy>().iter_mut(world).for_each(|mut enemy| enemy.wake_at_tick(0));
        report_tick_and_frame_times(&format!("1000 {description}, on 1024x1024"), sim);
    }
}

fn report_tick_and_frame_times(label: &str, mut sim: Sim) {
    report_tick_times(label, &mut sim);
    report_frame_times("  with rendering", &mut sim);
}

fn benchmark_moving_floors() {
    /// The number of legend symbols, each with a separate timer. The limit is about 200.
    const SYMBOL_COUNT: i32 = 160;
    const SINGLE_FLOOR_LEGEND: &str = "'.'.ceiling = 3
1.after = { seconds = 0, becomes = '2' }
2 = { floor = 1, after = { seconds = 0, becomes = '1' } }
";
    let start_level = |file_name: &str, legend: &str, grid: Source| {
        let text = format!("[legend]\n{legend}---\n{}", grid.decode_text().unwrap());
        start_sim(maze::MODE, Some(Source::named(file_name, text)), SCREEN_SIZE)
    };
    for side in [32, 1024] {
        let sim = start_level("lift.txt", SINGLE_FLOOR_LEGEND, create_square_level(side, |_| '1'));
        report_tick_and_frame_times(&format!("a moving floor of {side}x{side}"), sim);
    }

    let get_symbol = |index: i32| char::from_u32(0x100 + index as u32).unwrap();
    let format_legend_entry = |index: i32| {
        let symbol = get_symbol(index);
        let next_symbol = get_symbol(index ^ 1);
        let floor = index % 2;
        let seconds = index as f32 / 100.0;
        let trigger = format!("{{ seconds = {seconds}, becomes = '{next_symbol}' }}");
        format!("'{symbol}' = {{ floor = {floor}, after = {trigger} }}\n")
    };
    let legend: String = (0..SYMBOL_COUNT).map(format_legend_entry).collect();
    let grid = create_square_level(32, |cell| get_symbol((cell.y * 32 + cell.x) % SYMBOL_COUNT));
    let sim = start_level("lifts.txt", &legend, grid);
    report_tick_and_frame_times("1,000 moving floors with 160 timers", sim);
}

fn benchmark_block_edits() {
    let home = tempfile::tempdir().unwrap();
    let mut app = glyphdelve::app();
    app.insert_resource(HomeDirectory::from_path(&home));
    let mut sim = Sim::new(app);
    sim.resize(SCREEN_SIZE);
    report_duration("new terrain, and first frame", || {
        sim.play_level("builder", "terrain").unwrap();
        sim.run_frame(TICK_DURATION);
    });
    let fill_cube = |sim: &mut Sim, min: [i32; 3], side: i32| {
        sim.app.world_mut().write_message(builder::Fill {
            region: Region::from_corners(min.into(), IVec3::from(min) + side - 1),
            block: Block(3),
        });
        sim.run_frame(TICK_DURATION);
    };
    report_duration("fill a million blocks in view, and render", || {
        fill_cube(&mut sim, [540, 20, 460], 100);
    });
    sim.send(Input::Press(Key::Z));
    report_duration("undo the fill, and render", || sim.run_frame(TICK_DURATION));
    fill_cube(&mut sim, [0, 0, 0], 256);
    report_frame_times("terrain while 18 million blocks autosave", &mut sim);
    report_duration("leave, waiting for the save", || sim.execute_request(Request::Leave).unwrap());
}
