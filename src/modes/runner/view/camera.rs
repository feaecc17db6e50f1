//! Vertical camera tracking, and the ghost's horizontal offset from the hero.

use bevy::prelude::*;

use crate::{
    engine::{GameSystems, Run},
    modes::runner::{
        Hero, MIN_VISIBLE_PIXELS, MODE, Piece, RunnerSystems, UNITS_PER_PIXEL,
        progression::ghost::{ActiveGhost, ScoreSplits},
    },
};

pub(super) fn plugin(app: &mut App) {
    let camera_system = update_camera_and_ghost_lead
        .in_set(MODE.set(GameSystems::Simulate))
        .after(RunnerSystems::Settle);
    app.register_required_components::<Hero, RunnerCamera>()
        .add_systems(FixedUpdate, camera_system);
}

/// The fraction of the floor height by which the camera rises.
const FLOOR_FOLLOW_RATIO: f32 = 0.6;
/// The maximum height of the hero's feet above the camera height.
const MAX_FEET_HEIGHT_PIXELS: f32 = 60.0;
/// The per-tick interpolation factor of the camera height towards its target.
const CAMERA_SMOOTHING: f32 = 0.1;
/// The per-tick interpolation factor of the ghost's lead towards its target.
const GHOST_SMOOTHING: f32 = 0.04;
/// The score difference that offsets the ghost by one tick.
const POINTS_PER_LEAD_TICK: f32 = 10.0;
/// The `[min, max]` lead of a losing ghost, which keeps it on screen and clear of the hero.
const GHOST_BEHIND_TICKS: [f32; 2] = [-9.0, -8.0];
/// The `[min, max]` lead of a winning ghost, which keeps it on screen and clear of the hero.
const GHOST_AHEAD_TICKS: [f32; 2] = [14.0, 40.0];

/// Smoothed view state, stored on the hero entity.
#[derive(Component)]
pub(super) struct RunnerCamera {
    /// The camera height on the previous and current ticks, in pixels.
    heights: [f32; 2],
    /// The height of the floor that the hero last stood on, in pixels.
    floor_height: f32,
    /// The ghost's offset ahead of the hero, in ticks. Negative is behind.
    pub ghost_lead_ticks: f32,
}

impl Default for RunnerCamera {
    fn default() -> Self {
        Self { heights: [0.0; 2], floor_height: 0.0, ghost_lead_ticks: GHOST_BEHIND_TICKS[1] }
    }
}

impl RunnerCamera {
    pub fn interpolate_height(&self, blend: f32) -> f32 {
        self.heights[0].lerp(self.heights[1], blend)
    }
}

fn update_camera_and_ghost_lead(
    run: Res<Run>,
    ghost: Res<ActiveGhost>,
    splits: Res<ScoreSplits>,
    pieces: Query<&Piece>,
    hero: Single<(&Hero, &mut RunnerCamera)>,
) {
    let (hero, mut camera) = hero.into_inner();
    let feet_height = (hero.height() / UNITS_PER_PIXEL) as f32;
    camera.floor_height =
        if hero.is_grounded() { feet_height } else { camera.floor_height.min(feet_height) };
    // Limit the camera height so that every approaching hazard stays visible.
    let is_ahead = |piece: &&Piece| !piece.kind.is_gap() || piece.arrival > run.tick;
    let upcoming_hazards = pieces.iter().filter(|piece| piece.kind.is_hazard()).filter(is_ahead);
    let upcoming_hazards =
        upcoming_hazards.map(|piece| piece.compute_bounds(run.tick)).filter(|bounds| {
            bounds.max.x > 0 && bounds.min.x < 2 * MIN_VISIBLE_PIXELS * UNITS_PER_PIXEL
        });
    let target_height = upcoming_hazards
        .map(|bounds| (bounds.min.y / UNITS_PER_PIXEL) as f32)
        .fold(camera.floor_height * FLOOR_FOLLOW_RATIO, f32::min);
    let smoothed_height = camera.heights[1].lerp(target_height, CAMERA_SMOOTHING);
    camera.heights = [
        camera.heights[1],
        smoothed_height.max(feet_height - MAX_FEET_HEIGHT_PIXELS).min(feet_height).max(0.0),
    ];

    let target_lead_ticks =
        match -ghost.compute_score_lead(&splits).unwrap_or(0) as f32 / POINTS_PER_LEAD_TICK {
            ticks if ticks > 0.0 => (GHOST_AHEAD_TICKS[0] + ticks).min(GHOST_AHEAD_TICKS[1]),
            ticks => (GHOST_BEHIND_TICKS[1] + ticks).max(GHOST_BEHIND_TICKS[0]),
        };
    camera.ghost_lead_ticks = camera.ghost_lead_ticks.lerp(target_lead_ticks, GHOST_SMOOTHING);
}
