//! The main menu's background: a camera that orbits the title level.

use bevy::prelude::*;

use super::LevelRenderer;
use crate::{
    canvas::{Picture, Rgb, Surface},
    engine::{GameSystems, Phase, Redraw, Settings, standard::REDUCE_MOTION},
    formats::{Gallery, LevelReader},
    modes::maze::campaign::level_registry::{LevelRegistry, TITLE_LEVEL_NAME},
    render::{Billboard, LightPatch, Viewpoint},
    world::{Level, ThingKinds},
};

pub(super) fn plugin(app: &mut App) {
    let systems = (
        advance_orbit.in_set(GameSystems::Watch),
        draw_menu_background.in_set(GameSystems::DrawWorld),
    );
    app.init_resource::<OrbitFrame>().add_systems(Update, systems.run_if(in_state(Phase::Title)));
}

/// The animation rate, which limits how often the menu is redrawn.
const FRAMES_PER_SECOND: f64 = 30.0;
const FRAMES_PER_ORBIT: u32 = 2700;
/// The camera's distance from the level's start cell, in cells.
const ORBIT_RADIUS: f32 = 4.0;

/// The current frame index, in `0..FRAMES_PER_ORBIT`.
#[derive(Resource, Default)]
struct OrbitFrame(u32);

/// Updates [`OrbitFrame`] from real time and requests a redraw when it changes. Does nothing if
/// `REDUCE_MOTION` is on.
fn advance_orbit(
    time: Res<Time<Real>>,
    settings: Res<Settings>,
    mut orbit_frame: ResMut<OrbitFrame>,
    mut redraw: ResMut<Redraw>,
) {
    let frame = (time.elapsed_secs_f64() * FRAMES_PER_SECOND) as u32 % FRAMES_PER_ORBIT;
    if frame != orbit_frame.0 && !settings.is_on(REDUCE_MOTION) {
        orbit_frame.0 = frame;
        redraw.request();
    }
}

fn draw_menu_background(
    orbit_frame: Res<OrbitFrame>,
    levels: Res<LevelRegistry>,
    things: Res<ThingKinds>,
    gallery: Res<Gallery>,
    mut picture: ResMut<Picture>,
    mut cached_level: Local<Option<(Level, LevelRenderer)>>,
) {
    if levels.is_changed() || gallery.is_changed() {
        *cached_level =
            load_title_level(&levels, LevelReader { things: &things, gallery: &gallery });
    }
    // A pack can make the title level invalid. The `check` command reports that error.
    let Some((level, renderer)) = &mut *cached_level else {
        let area = picture.area();
        return picture.fill(area, Rgb::BLACK.on(Surface::Backdrop));
    };
    let angle_degrees = orbit_frame.0 as f32 / FRAMES_PER_ORBIT as f32 * 360.0;
    let position = level.centre_of(level.start)
        + (Vec2::from_angle(angle_degrees.to_radians()) * ORBIT_RADIUS).extend(0.9).xzy();
    let view = Viewpoint { position, yaw: angle_degrees + 125.0, pitch: 4.0, field_of_view: 85.0 };
    renderer.raycaster.draw(&mut picture, level, &renderer.light_map, &view);
    let billboards = level.cells_with(|tile| tile.thing.is_some()).filter_map(|(cell, tile)| {
        let kind = tile.thing.as_ref()?;
        Some(Billboard {
            frame: gallery.get(&kind.sprite).frame(orbit_frame.0 / 4),
            feet: level.centre_of(cell),
            height: kind.height,
            flash: 0.0,
        })
    });
    Billboard::draw_all(billboards, &mut picture, &level.atmosphere, &renderer.light_map, &view);
}

/// Loads the title level and precomputes its lighting. Returns `None` if the level is missing or
/// invalid.
fn load_title_level(levels: &LevelRegistry, reader: LevelReader) -> Option<(Level, LevelRenderer)> {
    let level = reader.read(&levels.find_source(TITLE_LEVEL_NAME)?, default()).ok()?;
    let mut renderer = LevelRenderer::new(&level, reader.gallery);
    renderer.light_map.reset(level.start.as_vec2(), level.atmosphere.ambient.to_vec());
    for (cell, tile) in level.cells_with(|tile| !tile.solid) {
        if let Some(light) = tile.effective_light() {
            let patch = LightPatch::new(&level, level.centre_of(cell).xz(), light.radius);
            renderer.light_map.add_light(&patch, light.colour.to_vec());
        }
    }
    Some((level, renderer))
}
