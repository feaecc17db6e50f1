//! Rendering of the runner. These systems never modify gameplay state.

mod camera;
mod heroes;
mod hud;
mod landscape;
mod particles;
mod pieces;

use bevy::{math::ops, prelude::*};

use super::{MIN_VISIBLE_PIXELS, MODE, Pace, Piece, UNITS_PER_PIXEL, hero::control::LastHitTick};
use crate::{
    canvas::{ArtFrame, Picture},
    engine::{Blend, GameSystems, Run, Settings, standard::REDUCE_MOTION},
};

pub(super) fn plugin(app: &mut App) {
    let draw_systems = (
        update_viewport,
        landscape::draw_landscape,
        pieces::draw_pieces,
        pieces::draw_best_distance_marker,
        heroes::draw_hero_and_ghost,
        particles::draw_particles,
    );
    app.init_resource::<RunnerViewport>()
        .add_plugins((camera::plugin, particles::plugin))
        .add_systems(Update, draw_systems.chain().in_set(MODE.set(GameSystems::DrawWorld)))
        .add_systems(
            Update,
            (landscape::draw_stars, hud::draw_hud).chain().in_set(MODE.set(GameSystems::DrawHud)),
        );
}

/// The minimum visible area, in sprite pixels.
const MIN_VIEW_SIZE: Vec2 = Vec2::new(160.0, 96.0);
/// The maximum visible distance ahead of the hero.
const MAX_VISIBLE_PIXELS: f32 = 300.0;
/// The thickness of the ground drawn below the hero's feet.
const GROUND_DEPTH_PIXELS: f32 = 12.0;
const SHAKE_TICKS: f32 = 16.0;

/// The transform from course coordinates to the `Picture`, and the time of the current frame.
#[derive(Resource, Default)]
struct RunnerViewport {
    /// The position of the ground under the hero, in samples.
    origin: Vec2,
    /// Samples per sprite pixel.
    scale: f32,
    /// The most recently simulated tick.
    tick: u32,
    /// The interpolation factor from `tick - 1` (0) to `tick` (1).
    blend: f32,
    pace: Pace,
}

impl RunnerViewport {
    /// Converts `point` from pixels relative to the origin, with y up, to picture samples.
    fn project_point(&self, point: Vec2) -> Vec2 {
        self.origin + Vec2::new(point.x, -point.y) * self.scale
    }

    /// Returns the rectangle of `frame` in picture samples, anchored at `bottom_centre` in course
    /// pixels.
    fn compute_sprite_rect(&self, frame: ArtFrame, bottom_centre: Vec2) -> Rect {
        // Snap to whole samples, so that a moving sprite is not distorted by resampling.
        let size = frame.size.as_vec2();
        let corner = self.project_point(bottom_centre + Vec2::new(-size.x / 2.0, size.y)).round();
        Rect::from_corners(corner, corner + size * self.scale)
    }

    /// Returns the interpolated scroll distance, in pixels.
    fn compute_scroll_distance(&self) -> f64 {
        let previous = self.pace.compute_distance(self.tick.saturating_sub(1)) as f64;
        let current = self.pace.compute_distance(self.tick) as f64;
        (previous + (current - previous) * f64::from(self.blend)) / f64::from(UNITS_PER_PIXEL)
    }
}

/// Recomputes the `RunnerViewport` from the picture size, camera height and screen shake.
fn update_viewport(
    run: Res<Run>,
    blend: Res<Blend>,
    settings: Res<Settings>,
    picture: Res<Picture>,
    pace: Res<Pace>,
    camera: Single<&camera::RunnerCamera>,
    pieces: Query<&Piece>,
    last_hit: Option<Single<&LastHitTick>>,
    mut viewport: ResMut<RunnerViewport>,
) {
    let size = picture.size().as_vec2();
    let scale = (size / MIN_VIEW_SIZE).min_element();
    let ticks_since_hit = last_hit
        .filter(|_| !settings.is_on(REDUCE_MOTION) && !run.is_over())
        .map_or(f32::MAX, |hit| (run.tick - hit.0) as f32);
    let shake_offset = if ticks_since_hit < SHAKE_TICKS {
        ops::sin(ticks_since_hit * 2.2) * (1.0 - ticks_since_hit / SHAKE_TICKS) * 3.0
    } else if pieces.iter().any(|piece| piece.kind.is_chaser && piece.is_active_at(run.tick))
        && !settings.is_on(REDUCE_MOTION)
    {
        ops::sin(run.tick as f32 * 1.3)
    } else {
        0.0
    };
    let pixels_behind_hero = (MIN_VIEW_SIZE.x - MIN_VISIBLE_PIXELS as f32)
        .max((size.x / scale - MIN_VISIBLE_PIXELS as f32) / 2.5)
        .max(size.x / scale - MAX_VISIBLE_PIXELS);
    let origin = Vec2::new(
        (pixels_behind_hero + shake_offset) * scale,
        size.y
            - (GROUND_DEPTH_PIXELS - camera.interpolate_height(**blend) - shake_offset / 2.0)
                * scale,
    )
    .round();
    *viewport = RunnerViewport { origin, scale, tick: run.tick, blend: **blend, pace: *pace };
}
