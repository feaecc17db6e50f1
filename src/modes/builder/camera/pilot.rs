//! First-person flight and walking, both with collision against blocks.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{cursor::BlockCursor, slice_plane::SlicePlane};
use crate::{
    engine::{Actions, Facing, Interpolate, PlaySound, RegisterSaved, walking},
    modes::builder::{BuilderSystems, MODE, controls::*},
    world::{Region, Voxels},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        FixedUpdate,
        (toggle_gravity_and_detect_first_input, move_pilot).chain().in_set(BuilderSystems::Move),
    )
    .interpolate::<Pilot>(|pilot| pilot.eye_position)
    .register_saved(MODE)
    .component::<Pilot>("pilot");
}

// The corners of the pilot's bounding box, in blocks relative to the eye.
const AABB_MIN_OFFSET: Vec3 = Vec3::new(-0.3, -1.6, -0.3);
const AABB_MAX_OFFSET: Vec3 = Vec3::new(0.3, 0.2, 0.3);

// Speeds, in blocks per second.
const WALK_SPEED: f32 = 5.0;
const FLIGHT_SPEED: f32 = 8.0;
const JUMP_SPEED: f32 = 8.6;
const MAX_FALL_SPEED: f32 = 50.0;

/// The downward acceleration while walking, in blocks per second squared.
const GRAVITY: f32 = 28.0;
/// Continuous flight accelerates after this delay, up to [`MAX_FLIGHT_SPEED_MULTIPLIER`].
const FLIGHT_ACCELERATION_DELAY_SECONDS: f32 = 1.5;
const MAX_FLIGHT_SPEED_MULTIPLIER: f32 = 4.0;
/// The maximum distance of the eye outside the world bounds, on each axis. It is large enough for
/// the biggest world to fit in the view.
const BOUNDS_MARGIN_BLOCKS: f32 = 6000.0;

/// The builder's player component: the camera position and the movement state.
#[derive(Component, Serialize, Deserialize)]
pub struct Pilot {
    /// The camera position in world space, in blocks.
    #[serde(rename = "eye")]
    pub eye_position: Vec3,
    /// Whether the pilot walks under gravity instead of flying.
    #[serde(rename = "walking")]
    pub is_walking: bool,
    /// True until the first input of the run. The HUD shows the tutorial until then.
    #[serde(rename = "is_untried")]
    pub(crate) is_awaiting_first_input: bool,
    /// The vertical velocity while walking, in blocks per second. Positive is up.
    #[serde(rename = "rise")]
    vertical_velocity: f32,
    #[serde(rename = "grounded")]
    is_grounded: bool,
    /// The duration of the current uninterrupted flight movement.
    #[serde(rename = "moving_for")]
    flight_seconds: f32,
}

impl Pilot {
    pub(crate) fn new(eye_position: Vec3, is_walking: bool) -> Self {
        Self {
            eye_position: Self::clamp_position(eye_position),
            is_walking,
            is_awaiting_first_input: true,
            vertical_velocity: 0.0,
            is_grounded: false,
            flight_seconds: 0.0,
        }
    }

    /// Returns the block positions that the pilot's bounding box overlaps.
    pub fn occupied_region(&self) -> Region {
        Region::from_aabb(self.eye_position + AABB_MIN_OFFSET, self.eye_position + AABB_MAX_OFFSET)
    }

    fn clamp_position(eye_position: Vec3) -> Vec3 {
        eye_position.clamp(
            Vec3::splat(-BOUNDS_MARGIN_BLOCKS),
            Vec3::splat(Voxels::SIDE_LENGTH as f32 + BOUNDS_MARGIN_BLOCKS),
        )
    }
}

pub(super) fn toggle_gravity_and_detect_first_input(
    actions: Res<Actions>,
    pilot: Single<(&mut Pilot, Has<BlockCursor>)>,
) {
    let (mut pilot, has_cursor) = pilot.into_inner();
    pilot.is_awaiting_first_input &= !actions.is_any_held();
    if actions.pressed(TOGGLE_GRAVITY) && !has_cursor {
        pilot.is_walking = !pilot.is_walking;
        pilot.vertical_velocity = 0.0;
    }
}

pub(super) fn move_pilot(
    actions: Res<Actions>,
    voxels: Res<Voxels>,
    time: Res<Time>,
    slice_plane: Res<SlicePlane>,
    pilot: Single<(&mut Pilot, &Facing), Without<BlockCursor>>,
    mut sounds: MessageWriter<PlaySound>,
) {
    let (mut pilot, facing) = pilot.into_inner();
    let delta_seconds = time.delta_secs();
    let horizontal_direction = walking::direction(&actions, facing);
    let velocity = if pilot.is_walking {
        if pilot.is_grounded && actions.held(JUMP) {
            pilot.vertical_velocity = JUMP_SPEED;
            sounds.write(PlaySound::new("jump"));
        }
        pilot.vertical_velocity =
            (pilot.vertical_velocity - GRAVITY * delta_seconds).max(-MAX_FALL_SPEED);
        (horizontal_direction * WALK_SPEED).extend(pilot.vertical_velocity).xzy()
    } else {
        let direction = horizontal_direction
            .extend(
                (actions.get_axis_value(FLY_DOWN, FLY_UP) + f32::from(actions.held(JUMP))).min(1.0),
            )
            .xzy();
        pilot.flight_seconds =
            if direction == Vec3::ZERO { 0.0 } else { pilot.flight_seconds + delta_seconds };
        let speed_multiplier = (1.0 + pilot.flight_seconds - FLIGHT_ACCELERATION_DELAY_SECONDS)
            .clamp(1.0, MAX_FLIGHT_SPEED_MULTIPLIER);
        direction * FLIGHT_SPEED * speed_multiplier
    };
    let requested_displacement = velocity * delta_seconds;
    let displacement = voxels.slice_at_height(slice_plane.max_visible_y()).sweep_aabb(
        pilot.eye_position + AABB_MIN_OFFSET,
        pilot.eye_position + AABB_MAX_OFFSET,
        requested_displacement,
    );
    pilot.is_grounded = displacement.y > requested_displacement.y;
    if displacement.y != requested_displacement.y {
        pilot.vertical_velocity = 0.0;
    }
    pilot.eye_position = Pilot::clamp_position(pilot.eye_position + displacement);
}
