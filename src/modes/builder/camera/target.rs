//! Computes the [`Target`] from the crosshair, the block cursor or the mouse ray.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{cursor::BlockCursor, pilot::Pilot, reset::reset_camera, slice_plane::SlicePlane};
use crate::{
    engine::{Facing, RegisterSaved},
    modes::builder::{BuilderSystems, MODE, document::appearance::WorldAppearance},
    render::Viewpoint,
    world::{BlockHit, Region, VoxelSlice, Voxels},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(FixedUpdate, update_target.in_set(BuilderSystems::Move).after(reset_camera))
        // Update again after the edits, so that a removed block is never outlined.
        .add_systems(FixedUpdate, update_target.in_set(BuilderSystems::Settle))
        .register_saved(MODE)
        .resource::<Target>("target");
}

/// The distance from the eye to [`Target::spot`] when the crosshair ray hits no block.
const MISS_DISTANCE_BLOCKS: f32 = 6.0;

/// The block position under the builder's crosshair or cursor, which the tools act on.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// The targeted block and face, or `None` if no block is targeted within the view distance.
    #[serde(rename = "aim")]
    pub hit: Option<BlockHit>,
    /// The position of `hit`. Without a hit, it is the cursor's position, or the position 6 blocks
    /// along the crosshair ray if there is no cursor.
    pub spot: IVec3,
    /// The position for a new block: adjacent to the face that the ray hit, or otherwise `spot`.
    #[serde(default, rename = "place")]
    pub placement_position: IVec3,
    /// The first corner of the box that the player is marking, if any.
    #[serde(rename = "corner")]
    pub box_anchor: Option<IVec3>,
}

impl Target {
    /// Casts a ray of up to `max_distance` blocks from `eye_position` in the direction of `facing`.
    pub(crate) fn cast_crosshair_ray(
        blocks: VoxelSlice,
        eye_position: Vec3,
        facing: &Facing,
        max_distance: f32,
    ) -> Self {
        let forward = Viewpoint { yaw: facing.yaw(), pitch: facing.pitch(), ..default() }.forward();
        let hit = blocks.cast_ray(eye_position, forward, max_distance);
        let miss_position = (eye_position + forward * MISS_DISTANCE_BLOCKS).floor().as_ivec3();
        let spot = hit.map_or(miss_position, |hit| hit.position);
        Self {
            hit,
            spot,
            placement_position: spot + hit.map_or(IVec3::ZERO, |hit| hit.normal),
            box_anchor: None,
        }
    }

    fn from_cursor(blocks: VoxelSlice, position: IVec3) -> Self {
        let hit = blocks.is_solid(position).then_some(BlockHit { position, normal: IVec3::Y });
        Self { hit, spot: position, placement_position: position, box_anchor: None }
    }

    /// Casts a ray from `eye_position` along `direction`. On a miss, it targets the intersection
    /// with the horizontal plane of `cursor`, or the cursor's position if that intersection is
    /// beyond `max_distance` blocks or nearer than 70% of the orbit distance.
    fn cast_mouse_ray(
        blocks: VoxelSlice,
        eye_position: Vec3,
        direction: Vec3,
        max_distance: f32,
        cursor: &BlockCursor,
    ) -> Self {
        let Some(hit) = blocks.cast_ray(eye_position, direction, max_distance) else {
            let distance = (cursor.position.y as f32 + 0.5 - eye_position.y) / direction.y;
            let intersection = (cursor.orbit_distance * 0.7..max_distance)
                .contains(&distance)
                .then(|| (eye_position + direction * distance).floor().as_ivec3());
            return Self::from_cursor(blocks, intersection.unwrap_or(cursor.position));
        };
        Self {
            hit: Some(hit),
            spot: hit.position,
            placement_position: hit.position + hit.normal,
            box_anchor: None,
        }
    }

    /// Returns the box between `box_anchor` and `spot`, or `None` if there is no anchor.
    pub fn box_region(&self) -> Option<Region> {
        self.box_anchor.map(|anchor| Region::from_corners(anchor, self.spot))
    }
}

fn update_target(
    voxels: Res<Voxels>,
    slice_plane: Res<SlicePlane>,
    appearance: Res<WorldAppearance>,
    pilot: Single<(&Pilot, &Facing, Option<&mut BlockCursor>)>,
    mut target: ResMut<Target>,
) {
    let (pilot, facing, cursor) = pilot.into_inner();
    let blocks = voxels.slice_at_height(slice_plane.max_visible_y());
    let max_distance = appearance.view_distance;
    let new_target = match cursor {
        Some(mut cursor) if let Some(slope) = cursor.mouse_ray_slope => {
            let rotation = Viewpoint { yaw: facing.yaw(), pitch: facing.pitch(), ..default() }
                .to_rotation_matrix();
            let direction = (rotation * slope.extend(1.0)).normalize();
            let mouse_target = Target::cast_mouse_ray(
                blocks,
                pilot.eye_position,
                direction,
                max_distance,
                &cursor,
            );
            cursor.position = mouse_target.spot.clamp(Voxels::BOUNDS.min, Voxels::BOUNDS.max);
            mouse_target
        }
        Some(cursor) => Target::from_cursor(blocks, cursor.position),
        None => Target::cast_crosshair_ray(blocks, pilot.eye_position, facing, max_distance),
    };
    target.set_if_neq(Target { box_anchor: target.box_anchor, ..new_target });
}
