//! Resets the camera to a default view: on request, after a fall out of the world, or when no block
//! is within the view distance.

use bevy::prelude::*;

use super::{
    cursor::{BlockCursor, configure_look_controls},
    pilot::Pilot,
    target::Target,
};
use crate::{
    engine::{Actions, Facing, Notice},
    formats::SavedPose,
    modes::builder::{
        BuilderSystems,
        controls::RESET_CAMERA,
        document::{appearance::WorldAppearance, history::EditHistory},
    },
    render::Viewpoint,
    world::{Block, Region, Voxels},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        FixedUpdate,
        reset_camera.in_set(BuilderSystems::Move).after(configure_look_controls),
    );
}

// The slopes (offset per unit of depth) of the frustum that a model is fitted into, at the default
// field of view. The bottom slope is smaller, to leave space for the hotbar.
const TOP_LEFT_SLOPES: Vec2 = Vec2::new(0.72, 0.4);
const BOTTOM_RIGHT_SLOPES: Vec2 = Vec2::new(0.72, 0.31);

const YAW_DEGREES: f32 = 245.0;

// The overview contains every block. The close-up is used if the overview would exceed the view
// distance.
const OVERVIEW_PITCH_DEGREES: f32 = -22.0;
const OVERVIEW_MIN_DISTANCE_BLOCKS: f32 = 8.0;
const CLOSE_UP_PITCH_DEGREES: f32 = -18.0;
const CLOSE_UP_DISTANCE_BLOCKS: f32 = 42.0;

/// A camera pose that shows a world from the front, slightly to the right and above.
pub(crate) struct DefaultCameraView {
    /// The block position at the centre of the view.
    pub focus_position: IVec3,
    pub pose: SavedPose,
}

impl DefaultCameraView {
    /// Returns a view of all of `voxels` if they fit within `view_distance` blocks. Otherwise the
    /// view focuses on the top block of the column nearest to `last_edit_position`, which defaults
    /// to the centre of the blocks' bounding box.
    pub fn fit_to_voxels(
        voxels: &Voxels,
        view_distance: f32,
        last_edit_position: Option<IVec3>,
    ) -> Self {
        let bounds = voxels.compute_bounds().unwrap_or(Region::at(IVec3::new(512, 32, 512)));
        let centre = bounds.min.as_vec3() + bounds.size().as_vec3() / 2.0;
        let (focus, distance) = fit_frustum(voxels, centre);
        if distance + bounds.size().as_vec3().length() / 2.0 <= view_distance {
            return Self::from_focus(focus, OVERVIEW_PITCH_DEGREES, distance);
        }
        let column = last_edit_position.unwrap_or(centre.as_ivec3()).xz();
        let nearest_position = voxels
            .iter_blocks()
            .map(|(position, _)| position)
            .min_by_key(|position| (position.xz().distance_squared(column), -position.y));
        let focus = nearest_position.unwrap_or(bounds.min).as_vec3() + 0.5;
        let mut view = Self::from_focus(focus, CLOSE_UP_PITCH_DEGREES, CLOSE_UP_DISTANCE_BLOCKS);
        while voxels.get_block(Vec3::from(view.pose.eye_position).floor().as_ivec3()) != Block::AIR
        {
            view.pose.eye_position[1] += 4.0;
        }
        view
    }

    fn from_focus(focus: Vec3, pitch: f32, distance: f32) -> Self {
        let viewpoint = Viewpoint { yaw: YAW_DEGREES, pitch, ..default() };
        let eye_position = (focus - viewpoint.forward() * distance).into();
        let pose = SavedPose { eye_position, yaw: YAW_DEGREES, pitch, is_walking: false };
        Self { focus_position: focus.floor().as_ivec3(), pose }
    }
}

/// Returns the focus point and the camera distance, in blocks, at which `voxels` fill the frustum.
/// The distance is at least [`OVERVIEW_MIN_DISTANCE_BLOCKS`], and the focus point has the same
/// depth as `centre`.
fn fit_frustum(voxels: &Voxels, centre: Vec3) -> (Vec3, f32) {
    let camera_to_world =
        Viewpoint { yaw: YAW_DEGREES, pitch: OVERVIEW_PITCH_DEGREES, ..default() }
            .to_rotation_matrix();
    let world_to_camera = camera_to_world.transpose();
    // The offset of each frustum plane from `centre`, at its depth, that encloses every block.
    let mut top_left = Vec2::ZERO;
    let mut bottom_right = Vec2::ZERO;
    for (position, _) in voxels.iter_blocks() {
        let point = world_to_camera * (position.as_vec3() + 0.5 - centre);
        top_left = top_left.max(1.0 - point.xy() - TOP_LEFT_SLOPES * point.z);
        bottom_right = bottom_right.max(1.0 + point.xy() - BOTTOM_RIGHT_SLOPES * point.z);
    }
    let distance = ((top_left + bottom_right) / (TOP_LEFT_SLOPES + BOTTOM_RIGHT_SLOPES))
        .max_element()
        .max(OVERVIEW_MIN_DISTANCE_BLOCKS);
    let lateral_offset =
        (bottom_right - top_left + (TOP_LEFT_SLOPES - BOTTOM_RIGHT_SLOPES) * distance) / 2.0;
    (centre + camera_to_world * lateral_offset.extend(0.0), distance)
}

/// Returns whether `voxels` is non-empty and has no chunk within `view_distance` of `eye_position`.
pub(crate) fn is_world_out_of_range(
    voxels: &Voxels,
    eye_position: Vec3,
    view_distance: f32,
) -> bool {
    voxels.block_count() > 0 && !voxels.has_chunk_near(eye_position, view_distance)
}

pub(crate) fn reset_camera(
    actions: Res<Actions>,
    voxels: Res<Voxels>,
    appearance: Res<WorldAppearance>,
    history: Res<EditHistory>,
    target: Res<Target>,
    pilot: Single<(&mut Pilot, &mut Facing, Option<&mut BlockCursor>)>,
    mut notices: MessageWriter<Notice>,
) {
    let (mut pilot, mut facing, cursor) = pilot.into_inner();
    let view_distance = appearance.view_distance;
    if pilot.is_walking && pilot.eye_position.y < 0.0 {
        notices.write(Notice::Info("You fell off the world. Camera reset, now flying".to_owned()));
    } else if target.box_anchor.is_none()
        && is_world_out_of_range(&voxels, pilot.eye_position, view_distance)
    {
        notices.write(Notice::Info("No blocks in view. Camera reset".to_owned()));
    } else if !actions.pressed(RESET_CAMERA) {
        return;
    }
    let DefaultCameraView { focus_position, pose } =
        DefaultCameraView::fit_to_voxels(&voxels, view_distance, history.last_edit_centre());
    pilot.eye_position = pose.eye_position.into();
    pilot.is_walking = false;
    facing.face(pose.yaw, pose.pitch);
    if let Some(mut cursor) = cursor {
        *cursor = BlockCursor::new(focus_position, pilot.eye_position);
    }
}
