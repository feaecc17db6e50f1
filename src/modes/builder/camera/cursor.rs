//! The block cursor, which moves one block per step while the camera orbits it. The mouse can also
//! position the cursor, in which case the camera does not follow.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    pilot::{Pilot, move_pilot},
    target::Target,
};
use crate::{
    engine::{Actions, Facing, RegisterSaved},
    modes::builder::{
        BuilderSystems, MODE,
        controls::*,
        document::{appearance::WorldAppearance, edited_level::EditedLevel},
        key_repeat::ActionRepeater,
        mouse_cues::MouseMoveEvent,
    },
    render::Viewpoint,
    world::Voxels,
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        FixedUpdate,
        (
            toggle_cursor,
            move_cursor_and_camera.run_if(not(resource_exists::<EditedLevel>)),
            configure_look_controls,
        )
            .chain()
            .in_set(BuilderSystems::Move)
            .after(move_pilot),
    )
    .register_saved(MODE)
    .component::<BlockCursor>("cursor");
}

const REPEAT_INTERVAL_TICKS: u32 = 4;
/// The minimum distance from the eye to the orbit centre, in blocks.
const MIN_ORBIT_DISTANCE: f32 = 4.0;
/// The factor by which one zoom step scales the orbit distance.
const ZOOM_FACTOR: f32 = 1.25;
/// The fraction of the remaining distance to the cursor that the orbit centre moves per tick.
const SMOOTHING_FACTOR: f32 = 0.3;

/// A component on the [`Pilot`] entity while the movement keys control the cursor.
#[derive(Component, Serialize, Deserialize)]
pub(crate) struct BlockCursor {
    #[serde(rename = "at")]
    pub position: IVec3,
    /// The distance from the eye to the orbit centre, in blocks.
    #[serde(rename = "distance")]
    pub orbit_distance: f32,
    /// The orbit centre on the previous tick and on the current tick, for interpolation.
    #[serde(rename = "focus")]
    orbit_centres: [Vec3; 2],
    /// The slope from the latest [`MouseMoveEvent`], or `None` once a key has moved the cursor.
    #[serde(default, rename = "pointer")]
    pub mouse_ray_slope: Option<Vec2>,
}

impl BlockCursor {
    /// Creates a cursor at `position`, clamped to the world bounds, with its distance from
    /// `compute_eye_position` as the orbit distance.
    pub fn new(position: IVec3, eye_position: Vec3) -> Self {
        let position = position.clamp(Voxels::BOUNDS.min, Voxels::BOUNDS.max);
        let centre = position.as_vec3() + 0.5;
        Self {
            position,
            orbit_distance: centre.distance(eye_position).max(MIN_ORBIT_DISTANCE),
            orbit_centres: [centre; 2],
            mouse_ray_slope: None,
        }
    }

    /// Returns the orbiting eye's position for `yaw` and `pitch`, in degrees. `blend` interpolates
    /// from the previous tick (0) to the current tick (1).
    pub fn compute_eye_position(&self, yaw: f32, pitch: f32, blend: f32) -> Vec3 {
        let forward = Viewpoint { yaw, pitch, ..default() }.forward();
        self.orbit_centres[0].lerp(self.orbit_centres[1], blend) - forward * self.orbit_distance
    }
}

/// Returns the unit vector along ±X or ±Z that is closest to the direction of `facing`.
pub(crate) fn compute_forward_axis(facing: &Facing) -> IVec3 {
    let quarter_turns = (facing.yaw() / 90.0).round() as usize;
    [IVec3::X, IVec3::Z, IVec3::NEG_X, IVec3::NEG_Z][quarter_turns % 4]
}

fn toggle_cursor(
    actions: Res<Actions>,
    target: Res<Target>,
    edited_level: Option<Res<EditedLevel>>,
    pilot: Single<(Entity, &mut Pilot, Has<BlockCursor>)>,
    mut commands: Commands,
) {
    let (entity, mut pilot, has_cursor) = pilot.into_inner();
    if actions.pressed(TOGGLE_CURSOR) && has_cursor {
        commands.entity(entity).remove::<BlockCursor>();
    } else if actions.pressed(TOGGLE_CURSOR) {
        pilot.is_walking = false;
        let position = if target.box_anchor.is_some() || edited_level.is_some() {
            target.spot
        } else {
            target.placement_position
        };
        commands.entity(entity).insert(BlockCursor::new(position, pilot.eye_position));
    }
}

/// Releases the mouse pointer and disables fine aiming while there is a cursor.
pub(crate) fn configure_look_controls(pilot: Single<(&mut Facing, Has<BlockCursor>)>) {
    let (mut facing, has_cursor) = pilot.into_inner();
    facing.is_cursor_free = has_cursor;
    facing.has_fine_aim = !has_cursor;
}

fn move_cursor_and_camera(
    actions: Res<Actions>,
    repeater: Res<ActionRepeater>,
    appearance: Res<WorldAppearance>,
    pilot: Single<(&mut Pilot, &mut BlockCursor, &Facing)>,
) {
    let (mut pilot, mut cursor, facing) = pilot.into_inner();
    if let Some(MouseMoveEvent::RaySlope(slope)) = actions.cues().last() {
        cursor.mouse_ray_slope = Some(slope.as_vec2() / MouseMoveEvent::FIXED_POINT_SCALE);
    }
    let forward = compute_forward_axis(facing);
    let right = forward.cross(IVec3::Y);
    for (action, direction) in [
        (FORWARD, forward),
        (BACK, -forward),
        (RIGHT, right),
        (LEFT, -right),
        (FLY_UP, IVec3::Y),
        (JUMP, IVec3::Y),
        (FLY_DOWN, IVec3::NEG_Y),
    ] {
        if repeater.is_triggered(action, REPEAT_INTERVAL_TICKS) {
            cursor.mouse_ray_slope = None;
            cursor.position =
                (cursor.position + direction).clamp(Voxels::BOUNDS.min, Voxels::BOUNDS.max);
        }
    }
    for (action, factor) in [(ZOOM_IN, ZOOM_FACTOR.recip()), (ZOOM_OUT, ZOOM_FACTOR)] {
        if repeater.is_triggered(action, REPEAT_INTERVAL_TICKS) {
            // Beyond 70% of the view distance, fog would hide the cursor.
            cursor.orbit_distance = (cursor.orbit_distance * factor)
                .clamp(MIN_ORBIT_DISTANCE, appearance.view_distance * 0.7);
        }
    }
    let previous_centre = cursor.orbit_centres[1];
    let target_centre = match cursor.mouse_ray_slope {
        Some(_) => previous_centre,
        None => cursor.position.as_vec3() + 0.5,
    };
    let next_centre = if previous_centre.distance(target_centre) < 0.01 {
        target_centre
    } else {
        previous_centre.lerp(target_centre, SMOOTHING_FACTOR)
    };
    cursor.orbit_centres = [previous_centre, next_centre];
    pilot.eye_position = cursor.compute_eye_position(facing.yaw(), facing.pitch(), 1.0);
}
