//! Compares the raycaster and complete frames with the `raycaster` crate, and glyph conversion with
//! chafa.
//!
//! The scene is a 32x32 hall with pillars, textured walls, floor and ceiling, lights and fog. The
//! camera is near its centre, and rotates through 360°.

use std::{
    hint::black_box,
    process::{Command, Stdio},
    sync::Arc,
    time::Instant,
};

use glyphdelve::{
    canvas::{GlyphSet, Style, draw_glyphs},
    engine::{Input, TICK_DURATION},
    formats::LevelReader,
    prelude::*,
    render::{LightMap, LightPatch, Raycaster, Texture, Viewpoint},
    storage::Source,
};
use tempfile::NamedTempFile;

use crate::{
    SCREEN_SIZE,
    bot::{self, Bot},
    hall_level::{create_hall_level, get_symbol, iter_cells},
    start_sim,
    timing::{compute_median_and_max, measure_interleaved_operations},
};

/// The number of 10° steps in a full rotation.
const STEP_COUNT: u32 = 36;
/// The horizontal field of view, which equals that of the `raycaster` crate.
const FIELD_OF_VIEW_DEGREES: f32 = 66.85;

pub fn run_benchmarks(_: &[Source]) {
    let app = glyphdelve::app();
    let gallery = app.world().resource::<Gallery>();
    let level = LevelReader { things: app.world().resource(), gallery }
        .read(&create_hall_level(), default())
        .unwrap();
    let mut raycaster = Raycaster::new(&level, gallery.get("day").clone(), |name| {
        Arc::new(Texture::new(gallery.get(name)))
    });
    let torches: Vec<_> = iter_cells()
        .filter(|&cell| get_symbol(cell) == 't')
        .map(|cell| LightPatch::new(&level, cell.as_vec2() + 0.5, 6.0))
        .collect();
    let mut picture = Picture::new(SCREEN_SIZE);
    let mut lights = LightMap::default();
    let size = picture.size().as_usizevec2();
    let mut draw_hall = |step: u32, picture: &mut Picture| {
        let view = Viewpoint {
            position: Vec3::new(14.5, 0.5, 15.5),
            yaw: 10.0 * step as f32,
            pitch: 0.0,
            field_of_view: FIELD_OF_VIEW_DEGREES,
        };
        lights.reset(view.position.xz(), Vec3A::splat(0.7));
        torches.iter().for_each(|torch| lights.add_light(torch, Vec3A::new(1.0, 0.65, 0.3)));
        raycaster.draw(picture, &level, &lights, &view);
    };

    let (mut baseline, mut map) = create_baseline_raycaster(gallery);
    let mut pixels = vec![0; size.element_product() * 4];
    let mut draw_baseline = |_| {
        baseline.turn_by(10.0);
        baseline.render(black_box(&mut pixels), (0, 0, size.x, size.y), size.x, &mut map);
    };
    let mut maze_sim = start_sim(maze::MODE, Some(create_hall_level()), SCREEN_SIZE);
    let mut runner_sim = start_sim(runner::MODE, None, SCREEN_SIZE);
    runner_sim.run("wait 7").unwrap();
    let mut run_maze_frame = |_| {
        maze_sim.app.world_mut().write_message(Input::MouseMotion(Vec2::X * 83.0));
        maze_sim.run_frame(TICK_DURATION);
    };
    let mut run_runner_frame = |_| runner_sim.run_frame(TICK_DURATION);
    // The `raycaster` crate prints a line to standard output for each frame.
    let stdout_guard = gag::Gag::stdout();
    let [baseline_seconds, raycaster_seconds, maze_seconds, runner_seconds] =
        measure_interleaved_operations(
            STEP_COUNT,
            [
                &mut draw_baseline,
                &mut |step| draw_hall(step, &mut picture),
                &mut run_maze_frame,
                &mut run_runner_frame,
            ],
        );
    drop(stdout_guard);

    let ns_per_sample_factor = 1e9 / size.element_product() as f64;
    println!("  raycaster crate      {:7.2} ns/sample", baseline_seconds * ns_per_sample_factor);
    println!(
        "  Glyphdelve raycaster {:7.2} ns/sample   {:.1}x",
        raycaster_seconds * ns_per_sample_factor,
        baseline_seconds / raycaster_seconds
    );
    let format_frame_time = |seconds: f64| {
        let ratio = seconds / baseline_seconds;
        format!("{:7.3} ms          {ratio:.3} of the crate's render time", seconds * 1e3)
    };
    println!("  full maze frame      {}", format_frame_time(maze_seconds));
    println!("  full runner frame    {}", format_frame_time(runner_seconds));
    let (level_name, fight_seconds) = find_slowest_level();
    println!("  slowest fight        {}, in {level_name}", format_frame_time(fight_seconds));
    draw_hall(3, &mut picture);
    benchmark_glyph_conversion(&picture);
}

/// Builds the hall scene for the `raycaster` crate.
fn create_baseline_raycaster(
    gallery: &Gallery,
) -> (raycaster::prelude::Raycaster, raycaster::WorldMap) {
    let mut map = raycaster::WorldMap::new();
    let [wall, floor, ceiling] = ["brick", "flagstone", "slab"].map(|name| {
        let frame = gallery.get(name).frame(0);
        let pixels = (0..32 * 32).flat_map(|index| {
            let texel = frame.column(index % 32)[index as usize / 32];
            texel.colour().channels().into_iter().chain([255])
        });
        raycaster::Tile::textured(map.add_image(pixels.collect(), 32, 32), (0, 0, 32, 32))
    });
    map.set_default_floor(floor);
    map.set_default_ceiling(ceiling);
    iter_cells()
        .filter(|&cell| get_symbol(cell) == '#')
        .for_each(|cell| map.set_wall(cell.x, cell.y, wall.clone()));
    iter_cells()
        .filter(|&cell| get_symbol(cell) == 't')
        .for_each(|cell| map.add_light(cell.x, cell.y, 2));
    map.set_fog([6, 7, 14, 255], 30.0);
    map.compute_lighting();
    let mut raycaster = raycaster::prelude::Raycaster::new();
    raycaster.set_pos(14.5, 15.5);
    (raycaster, map)
}

#[derive(Resource)]
struct FrameTimer {
    frame_start: Instant,
    /// The duration of each frame that changed the screen, in seconds.
    frame_seconds: Vec<f64>,
}

fn start_frame_timer(mut timer: ResMut<FrameTimer>) {
    timer.frame_start = Instant::now();
}

fn record_frame_time(screen: Res<Screen>, mut timer: ResMut<FrameTimer>) {
    let seconds = timer.frame_start.elapsed().as_secs_f64();
    timer.frame_seconds.extend(screen.is_changed().then_some(seconds));
}

/// Plays each campaign level with the bot. Returns the name of the level with the slowest
/// two-second interval, and the median frame time of that interval in seconds.
fn find_slowest_level() -> (String, f64) {
    let entries = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/levels")).unwrap();
    entries
        .map(|entry| Source::read(entry.unwrap().path()).unwrap())
        .filter(|file| file.has_extension("txt"))
        .map(|file| (file.stem(), measure_slowest_interval(file)))
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .unwrap()
}

/// Plays `level_file` with the bot, and returns the highest median frame time, in seconds, of its
/// 120-frame intervals.
fn measure_slowest_interval(level_file: Source) -> f64 {
    let mut sim = start_sim(maze::MODE, Some(level_file), SCREEN_SIZE);
    sim.app
        .insert_resource(FrameTimer { frame_start: Instant::now(), frame_seconds: Vec::new() })
        .add_systems(First, start_frame_timer)
        .add_systems(Last, record_frame_time);
    sim.set_fps(60);
    Bot::new(bot::Style::Skilled, 0).play(&mut sim, 300 * 60);
    let (intervals, _) = sim.app.world().resource::<FrameTimer>().frame_seconds.as_chunks::<120>();
    intervals.iter().map(|&interval| compute_median_and_max(interval).0).fold(0.0, f64::max)
}

fn benchmark_glyph_conversion(picture: &Picture) {
    const ASCII_REPEAT_COUNT: u32 = 50;
    let ns_per_cell_factor = 1e9 / f64::from(SCREEN_SIZE.element_product());
    let mut screen = Screen::new(SCREEN_SIZE);
    for style in [Style::Blocks, Style::Mono] {
        let [seconds] = measure_interleaved_operations(
            STEP_COUNT,
            [&mut |_| draw_glyphs(black_box(picture), style, GlyphSet::Octants, &mut screen)],
        );
        let style_name = format!("{style:?}");
        println!("  glyphs, {style_name:12} {:7.2} ns/cell", seconds * ns_per_cell_factor);
    }

    let png_file = write_temporary_png(picture);
    let run_chafa = |size: &str| {
        let options = "--format symbols --symbols ascii --colors full --threads 1 --stretch --size";
        Command::new("chafa")
            .args(options.split(' '))
            .arg(size)
            .arg(png_file.path())
            .stdout(Stdio::null())
            .status()
            .is_ok_and(|status| status.success())
    };
    let mut draw_ascii = |_| {
        for _ in 0..ASCII_REPEAT_COUNT {
            draw_glyphs(black_box(picture), Style::Ascii, GlyphSet::Octants, &mut screen);
        }
    };
    // A 1x1 output measures chafa's start-up and PNG decoding, which are subtracted as overhead.
    let [chafa_seconds, overhead_seconds, ascii_seconds] = measure_interleaved_operations(
        2,
        [&mut |_| _ = run_chafa("240x67"), &mut |_| _ = run_chafa("1x1"), &mut draw_ascii],
    );
    let chafa_ns = (chafa_seconds - overhead_seconds) * ns_per_cell_factor;
    let ascii_ns = ascii_seconds / f64::from(ASCII_REPEAT_COUNT) * ns_per_cell_factor;
    if run_chafa("1x1") {
        println!("  chafa                {chafa_ns:7.0} ns/cell");
        println!("  glyphs, Ascii        {ascii_ns:7.2} ns/cell     {:.0}x", chafa_ns / ascii_ns);
    } else {
        println!("  glyphs, Ascii        {ascii_ns:7.2} ns/cell (chafa is not installed)");
    }
}

fn write_temporary_png(picture: &Picture) -> NamedTempFile {
    let file = tempfile::Builder::new().suffix(".png").tempfile().unwrap();
    let size = picture.size();
    let pixels = (0..size.element_product()).flat_map(|index| {
        picture.get(UVec2::new(index % size.x, index / size.x)).unwrap().0.colour().channels()
    });
    let mut encoder = png::Encoder::new(file.as_file(), size.x, size.y);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().unwrap().write_image_data(&pixels.collect::<Vec<_>>()).unwrap();
    file
}
