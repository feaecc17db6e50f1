//! Renders contact sheets for visual review: every frame of every thing and projectile at three
//! distances, each weapon and attack in flight, the start of every level, the runner's landscapes
//! and the builder.
//!
//! ```sh
//! cargo run --release --example contact_sheets -- sheets --size 80x24 --style ascii --colours 256
//! ```
//!
//! If `--size`, `--style` or `--colours` is omitted, sheets are rendered for each of its values.

#[path = "common/sheet.rs"]
mod sheet;

use std::{fs, path::PathBuf};

use clap::{Parser, ValueEnum};
use glyphdelve::{
    canvas::{ColourDepth, Style},
    engine::{
        Input, Redraw, Settings,
        standard::{MOSAICS, STYLE},
    },
    frontend::png_of,
    prelude::*,
    storage::Source,
    world::{Thing, ThingKinds, WeaponKinds},
};

use self::sheet::{CaptionedScreen, blit_screen, compose_sheet};

#[derive(Parser)]
struct Options {
    /// Directory to write the PNG files to
    output_directory: PathBuf,
    /// Screen size, in columns and rows
    #[arg(long, value_parser = ["80x24", "160x45"], default_values = ["80x24", "160x45"])]
    size: Vec<String>,
    /// Rendering style
    #[arg(long, default_values = ["ascii", "blocks", "mono", "pure"])]
    style: Vec<Style>,
    /// Colour depth
    #[arg(long, default_values = ["24bit", "256", "16"])]
    colours: Vec<ColourDepth>,
    /// Subdivisions per cell: 2 for halves, 4 for quadrants or 8 for octants
    #[arg(long, default_value_t = 8)]
    mosaics: u32,
}

/// The sheet width, in columns, that fits three 80x24 screens.
const SMALL_SHEET_WIDTH: i32 = 243;
/// The sheet width, in columns, that fits two 160x45 screens.
const LARGE_SHEET_WIDTH: i32 = 322;
/// The distances from the camera at which each sprite is rendered, in cells.
const CAMERA_DISTANCES: [f32; 3] = [3.0, 10.0, 15.0];
const WINDUP_TIMEOUT_TICKS: u32 = 600;

fn main() -> Result {
    let options = Options::parse();
    fs::create_dir_all(&options.output_directory)?;
    for size in &options.size {
        let (screen_size, sheet_width) = match size.as_str() {
            "80x24" => ([80, 24], SMALL_SHEET_WIDTH),
            _ => ([160, 45], LARGE_SHEET_WIDTH),
        };
        for &style in &options.style {
            let mut sim = Sim::new(glyphdelve::app());
            sim.resize(screen_size);
            let mut settings = sim.app.world_mut().resource_mut::<Settings>();
            settings.set(STYLE, style as i32);
            settings.set(MOSAICS, options.mosaics.max(1).ilog2() as i32);
            let categories: [(_, fn(&mut Sim) -> Result<Vec<CaptionedScreen>>); _] = [
                ("things", capture_things),
                ("weapons", capture_weapons),
                ("attacks", capture_attacks),
                ("levels", capture_levels),
                ("runner", capture_landscapes),
                ("builder", capture_worlds),
            ];
            for (category, capture_screens) in categories {
                let sheet = compose_sheet(&capture_screens(&mut sim)?, sheet_width);
                for &depth in &options.colours {
                    let style_name = get_value_name(style);
                    let depth_name = get_value_name(depth);
                    let file_name = format!("{category}-{size}-{style_name}-{depth_name}.png");
                    let png = png_of(&sheet.reduced_to(depth));
                    fs::write(options.output_directory.join(file_name), png)?;
                }
            }
        }
    }
    Ok(())
}

/// Returns the command-line name of `value`.
fn get_value_name(value: impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

fn capture_things(sim: &mut Sim) -> Result<Vec<CaptionedScreen>> {
    let rows = format!("{}\n", ".".repeat(18)).repeat(6);
    let hall = format!("[legend]\n'#'.wall = 'stone'\n'.'.ceiling = 3\n---\n{rows}@{}", &rows[1..]);
    sim.start(Launch { file: Some(Source::named("hall.txt", hall)), ..Launch::new(maze::MODE) })?;
    sim.run("wait 3")?;

    // Each entry is a sprite name, a height, and a thing kind, which is `None` for a projectile.
    let mut sprites = Vec::new();
    for kind in sim.app.world().resource::<ThingKinds>().iter() {
        sprites.push((kind.sprite.clone(), kind.height, Some(kind.clone())));
        let projectiles =
            kind.enemy.iter().flat_map(|enemy| &enemy.attacks).flat_map(|attack| &attack.shot);
        sprites.extend(projectiles.map(|sprite| (sprite.clone(), maze::Shot::HEIGHT, None)));
    }
    sprites.dedup_by(|a, b| a.0 == b.0);

    let mut screens = Vec::new();
    for distance in CAMERA_DISTANCES {
        for (sprite, height, kind) in &sprites {
            let art = sim.app.world().resource::<Gallery>().get(sprite).clone();
            for frame_index in 0..art.frame_count() {
                let base_height = if kind.is_some() { 0.0 } else { 0.35 };
                let body = Body::new(Vec3::new(0.5 + distance, base_height, 6.5), 0.3);
                let figure =
                    maze::Figure { frame: Some(frame_index), ..maze::Figure::new(&art, *height) };
                let mut entity = sim.app.world_mut().spawn((body, figure));
                if let Some(kind) = kind {
                    entity.insert(Thing(kind.clone()));
                }
                let entity = entity.id();
                sim.app.world_mut().resource_mut::<Redraw>().request();
                let caption = if frame_index == 0 { sprite.clone() } else { String::new() };
                let aspect = art.frame(0).size.x as f32 / art.frame(0).size.y as f32;
                let cropped = crop_to_sprite(sim.screen(), base_height, *height, aspect, distance);
                screens.push((caption, cropped));
                sim.app.world_mut().despawn(entity);
            }
        }
    }
    Ok(screens)
}

/// Crops `screen` to a sprite that is `distance` straight ahead, with its bottom edge at
/// `base_height`. Lengths are in level cells, and `aspect` is width divided by `height`.
fn crop_to_sprite(
    screen: &Screen,
    base_height: f32,
    height: f32,
    aspect: f32,
    distance: f32,
) -> Screen {
    // Screen columns per level cell, at the default field of view of 75°.
    let scale = screen.size().x as f32 * 0.65 / distance;
    let size = Vec2::new(height * aspect * scale + 3.0, height * scale / 2.0 + 4.0).as_ivec2();
    let base_row = screen.size().y / 2 + ((maze::Player::EYE - base_height) * scale / 2.0) as i32;
    let top_left = IVec2::new((screen.size().x - size.x) / 2, base_row + 2 - size.y);
    let mut cropped = Screen::new(size.as_uvec2());
    blit_screen(screen, &mut cropped, -top_left);
    cropped
}

/// Starts a 14x7 level with `centre_row` in the middle, and `side_row` two rows to each side of it.
fn start_hall(sim: &mut Sim, centre_row: &str, side_row: &str) -> Result {
    let [centre, side, empty] = [centre_row, side_row, ""].map(|row| format!("{row:.<14}\n"));
    let grid = format!("{empty}{side}{empty}{centre}{empty}{side}{empty}");
    let hall = format!("name = ''\n[legend]\n'#'.wall = 'stone'\n'.'.ceiling = 3\n---\n{grid}");
    sim.start(Launch { file: Some(Source::named("hall.txt", hall)), ..Launch::new(maze::MODE) })?;
    Ok(())
}

fn capture_weapons(sim: &mut Sim) -> Result<Vec<CaptionedScreen>> {
    let mut screens = Vec::new();
    for kind in sim.app.world().resource::<WeaponKinds>().clone().iter() {
        start_hall(sim, if kind.silent { ".@G" } else { ".@.....G" }, ".......g")?;
        let world = sim.app.world_mut();
        world.spawn((maze::MODE, maze::Weapon(kind.clone())));
        let mut arsenal = world.query::<&mut maze::Arsenal>().single_mut(world)?;
        arsenal.draw(kind.name);
        *arsenal.rounds_mut(kind.ammo()) = 2;
        sim.send(Input::Press(Key::F));
        sim.send(Input::Release(Key::F));
        for (ticks, label) in [(kind.windup + 2, "fired"), (11, "in flight"), (17, "after")] {
            sim.advance(ticks);
            screens.push((format!("{}, {label}", kind.name), sim.screen().clone()));
        }
    }
    Ok(screens)
}

fn capture_attacks(sim: &mut Sim) -> Result<Vec<CaptionedScreen>> {
    let mut screens = Vec::new();
    for kind in sim.app.world().resource::<ThingKinds>().clone().iter() {
        let Some(symbol) = kind.symbol.filter(|_| kind.enemy.is_some()) else { continue };
        for gap_cells in if kind.phases.is_empty() { &[5][..] } else { &[4, 9] } {
            start_hall(sim, &format!(".@{}{symbol}", ".".repeat(*gap_cells)), "")?;
            let mut capture_screen = |sim: &mut Sim, is_winding_up, delay_ticks, label| {
                wait_for_windup_state(sim, is_winding_up);
                sim.advance(delay_ticks);
                screens.push((format!("{}, {label}", kind.name), sim.screen().clone()));
            };
            capture_screen(sim, true, 12, "warning");
            capture_screen(sim, false, 14, "in flight");
            let world = sim.app.world_mut();
            world
                .query_filtered::<&mut maze::Health, With<maze::Enemy>>()
                .iter_mut(world)
                .for_each(|mut health| health.0 = 0);
            capture_screen(sim, false, 14, "dying");
        }
    }
    Ok(screens)
}

/// Advances `sim` until some enemy is winding up an attack, or until none is if `is_winding_up` is
/// false. Returns after `WINDUP_TIMEOUT_TICKS` at the latest.
fn wait_for_windup_state(sim: &mut Sim, is_winding_up: bool) {
    let mut enemies = sim.app.world_mut().query::<&maze::Enemy>();
    for _ in 0..WINDUP_TIMEOUT_TICKS {
        if enemies.iter(sim.app.world()).any(maze::Enemy::is_winding_up) == is_winding_up {
            break;
        }
        sim.advance(1);
    }
}

fn capture_levels(sim: &mut Sim) -> Result<Vec<CaptionedScreen>> {
    let mut screens = Vec::new();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/levels"))? {
        let file = Source::read(entry?.path())?;
        sim.start(Launch { file: Some(file.clone()), ..Launch::new(maze::MODE) })?;
        screens.push((file.stem(), sim.screen().clone()));
    }
    screens.sort_by(|a, b| a.0.cmp(&b.0));
    for depth in 1..=4 {
        sim.start(Launch::new(maze::MODE).with(maze::DEPTH, depth))?;
        screens.push((format!("endless, depth {depth}"), sim.screen().clone()));
    }
    Ok(screens)
}

fn capture_landscapes(sim: &mut Sim) -> Result<Vec<CaptionedScreen>> {
    sim.play_level("runner", "endless")?;
    let mut screens = Vec::new();
    for seconds in [6, 22, 34, 46, 62, 80, 100, 130, 160] {
        while sim.app.world().resource::<Run>().seconds() < seconds as f32 {
            // The hero gets no input, so reset its health to keep the run from ending.
            let world = sim.app.world_mut();
            world.query::<&mut runner::Health>().single_mut(world)?.0 = runner::Health::FULL;
            sim.advance(10);
        }
        screens.push((format!("{seconds} s"), sim.screen().clone()));
    }
    Ok(screens)
}

fn capture_worlds(sim: &mut Sim) -> Result<Vec<CaptionedScreen>> {
    let views = [
        ("platform", "hold W 0.5"),
        ("platform", "hold W 1\nmouse -150 80\ntap C\nmouse 280 -160\nwait 0.1"),
        ("terrain", "hold B 0.5"),
        ("terrain", "hold B 2\nmouse 900 100\nwait 0.1"),
    ];
    let mut screens = Vec::new();
    for (level, script) in views {
        sim.play_level("builder", level)?;
        sim.run(script)?;
        screens.push((level.to_owned(), sim.screen().clone()));
    }
    Ok(screens)
}
