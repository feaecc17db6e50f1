//! Reference voxel ray marcher: one ray per sample, traversing a flat block array by 3D DDA.
//!
//! It shares no code with the polygon renderer, so it serves as that renderer's test oracle and
//! benchmark baseline.

use glyphdelve::{
    prelude::*,
    render::{BlockRenderer, Viewpoint},
    world::{Block, BlockHit, Voxels},
};

/// A dense copy of a voxel world for ray casting. `blocks` is indexed by y, then z, then x.
pub struct RayMarcher {
    min_corner: IVec3,
    size: IVec3,
    blocks: Vec<Block>,
}

/// Generates the camera ray through each point of a picture.
pub struct RayGenerator {
    forward: Vec3,
    right: Vec3,
    down: Vec3,
    centre: Vec2,
}

impl RayGenerator {
    /// Creates a generator for a picture of `size` samples that is rendered from `view`.
    pub fn new(view: &Viewpoint, size: UVec2) -> Self {
        // The base direction is east (+X). Pitch rotates it up, and then yaw towards south (+Z).
        let rotation = Quat::from_rotation_y(-view.yaw.to_radians())
            * Quat::from_rotation_z(view.pitch.to_radians());
        let sample_width = (view.field_of_view.to_radians() / 2.0).tan() / (size.x as f32 / 2.0);
        Self {
            forward: rotation * Vec3::X,
            right: rotation * Vec3::Z * sample_width,
            down: rotation * Vec3::NEG_Y * sample_width,
            centre: size.as_vec2() / 2.0,
        }
    }

    /// Returns the unit direction of the ray through `point`, which is in sample coordinates.
    pub fn compute_direction(&self, point: Vec2) -> Vec3 {
        (self.forward
            + self.right * (point.x - self.centre.x)
            + self.down * (point.y - self.centre.y))
            .normalize()
    }
}

impl RayMarcher {
    /// Copies the bounding box of `voxels`, which must not be empty.
    pub fn new(voxels: &Voxels) -> Self {
        let bounds = voxels.compute_bounds().unwrap();
        Self {
            min_corner: bounds.min,
            size: bounds.size(),
            blocks: bounds.positions().map(|position| voxels.get_block(position)).collect(),
        }
    }

    /// Returns whether a block occludes the sun from `point`, which lies on the face `hit`.
    pub fn is_shadowed(&self, point: Vec3, hit: BlockHit) -> bool {
        let adjacent_cell = (hit.position + hit.normal).as_vec3();
        let start = point.clamp(adjacent_cell + 0.001, adjacent_cell + 0.999);
        self.cast_ray(start, BlockRenderer::SUN_DIRECTION.as_vec3().normalize(), f32::MAX).is_some()
    }

    /// Returns the first block that the ray from `origin` along `direction` hits within
    /// `max_distance`, with the face that it hits and the distance.
    pub fn cast_ray(
        &self,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
    ) -> Option<(Block, BlockHit, f32)> {
        let origin = origin - self.min_corner.as_vec3();
        // Clip the ray to the bounding box, padded by one block.
        let [min_plane_distances, max_plane_distances] =
            [Vec3::splat(-1.0), self.size.as_vec3() + 1.0]
                .map(|bound| (bound - origin) / direction);
        let entry_distance = min_plane_distances.min(max_plane_distances).max_element().max(0.0);
        let exit_distance =
            min_plane_distances.max(max_plane_distances).min_element().min(max_distance);
        let step = direction.signum().as_ivec3();
        let distance_per_cell = direction.abs().recip();
        let mut cell = (origin + direction * entry_distance).floor().as_ivec3();
        let mut boundary_distances =
            ((cell + step.max(IVec3::ZERO)).as_vec3() - origin) / direction;
        loop {
            let axis = if boundary_distances.x < boundary_distances.y
                && boundary_distances.x < boundary_distances.z
            {
                0
            } else if boundary_distances.y < boundary_distances.z {
                1
            } else {
                2
            };
            let distance = boundary_distances[axis];
            if distance > exit_distance || entry_distance > exit_distance {
                return None;
            }
            cell[axis] += step[axis];
            boundary_distances[axis] += distance_per_cell[axis];
            if cell.as_uvec3().cmplt(self.size.as_uvec3()).all() {
                let block =
                    self.blocks[((cell.y * self.size.z + cell.z) * self.size.x + cell.x) as usize];
                if block != Block::AIR {
                    return Some((
                        block,
                        BlockHit {
                            position: cell + self.min_corner,
                            normal: -step * IVec3::AXES[axis],
                        },
                        distance,
                    ));
                }
            }
        }
    }
}
