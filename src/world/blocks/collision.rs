//! Ray casts and swept bounding-box collision against blocks.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Block, Region, Voxels};

/// The minimum distance, in blocks, between a swept box and a block, so that rounding cannot cause
/// an overlap.
const COLLISION_MARGIN: f32 = 1.0 / 256.0;

/// The block and the face that a ray hits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlockHit {
    /// The position of the block.
    #[serde(rename = "block")]
    pub position: IVec3,
    /// The outward normal of the face.
    pub normal: IVec3,
}

impl Voxels {
    /// Returns a view of the world that treats every block above `max_y` as air.
    pub fn slice_at_height(&self, max_y: i32) -> VoxelSlice<'_> {
        VoxelSlice { voxels: self, max_y }
    }
}

/// A view of a block world for collision queries, which ignores the blocks above a given height.
///
/// Create one with [`Voxels::slice_at_height`].
#[derive(Clone, Copy)]
pub struct VoxelSlice<'a> {
    voxels: &'a Voxels,
    max_y: i32,
}

impl VoxelSlice<'_> {
    /// Returns whether the slice has a non-air block at `position`.
    pub fn is_solid(self, position: IVec3) -> bool {
        position.y <= self.max_y && self.voxels.get_block(position) != Block::AIR
    }

    /// Returns the first solid block within `max_distance` blocks of `origin` along the unit vector
    /// `direction`. The block that contains `origin` is not tested.
    pub fn cast_ray(self, origin: Vec3, direction: Vec3, max_distance: f32) -> Option<BlockHit> {
        let is_negative = direction.cmplt(Vec3::ZERO);
        let boundary_spacing = direction.abs().max(Vec3::splat(1e-20)).recip();
        let step = IVec3::select(is_negative, IVec3::NEG_ONE, IVec3::ONE);
        let mut position = origin.floor().as_ivec3();
        let mut boundary_distances =
            Vec3::select(is_negative, origin.fract_gl(), 1.0 - origin.fract_gl())
                * boundary_spacing;
        while boundary_distances.min_element() <= max_distance {
            let axis = boundary_distances.min_position();
            position[axis] += step[axis];
            boundary_distances[axis] += boundary_spacing[axis];
            if self.is_solid(position) {
                return Some(BlockHit { position, normal: -step * IVec3::AXES[axis] });
            }
        }
        None
    }

    /// Sweeps the bounding box from `min` to `max` by `motion`, sliding along blocks, and returns
    /// the resulting displacement. All vectors are in blocks.
    ///
    /// Blocks that already overlap the box are ignored, so it can leave a region that was filled
    /// around it.
    pub fn sweep_aabb(self, min: Vec3, max: Vec3, motion: Vec3) -> Vec3 {
        let mut displacement = Vec3::ZERO;
        for axis in [1, 0, 2] {
            let (leading_edge, sign) =
                if motion[axis] > 0.0 { (max[axis], 1) } else { (min[axis], -1) };
            let mut layer = Region::from_aabb(min + displacement, max + displacement);
            let mut coordinate = if sign > 0 { layer.max[axis] } else { layer.min[axis] };
            displacement[axis] = loop {
                coordinate += sign;
                let clearance = ((coordinate + i32::from(sign < 0)) as f32 - leading_edge).abs()
                    - COLLISION_MARGIN;
                if clearance >= motion[axis].abs() {
                    break motion[axis];
                }
                layer.min[axis] = coordinate;
                layer.max[axis] = coordinate;
                if layer.positions().any(|position| self.is_solid(position)) {
                    break clearance.max(0.0) * sign as f32;
                }
            };
        }
        displacement
    }
}
