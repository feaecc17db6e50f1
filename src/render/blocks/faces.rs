//! Culls, transforms and clips the faces of a chunk mesh for rasterisation, nearest brick first.

use bevy::{math::U8Vec3, prelude::*};
use fearless_simd::{f32x8, i32x8, mask32x8, prelude::*, u32x8};
use macro_rules_attribute::apply;

use super::{
    mesh::{BlockFace, FaceDirection, FaceList, MeshBrick},
    projection::{CameraProjection, NEAR_PLANE, ViewportBounds},
    raster::{SmallFaceBatch, VisibilityBuffer},
};
use crate::{
    canvas::lanes::{make_prefix_mask, vectorised},
    world::Region,
};

/// Rasterises the front-facing `faces` of the chunk whose minimum corner is `chunk_origin`.
#[apply(vectorised)]
pub(super) fn rasterise_faces<S: Simd>(
    simd: S,
    buffer: &mut VisibilityBuffer,
    faces: &FaceList,
    chunk_origin: IVec3,
) {
    let rasteriser = ChunkRasteriser::new(simd, buffer.projection, chunk_origin);
    // All bricks are projected first, so that the occlusion tests do not stall on the projection.
    let mut brick_bounds = [None; FaceList::MAX_BRICKS];
    for (bounds, brick) in brick_bounds.iter_mut().zip(&faces.bricks) {
        *bounds = rasteriser.projection.project_region(brick.to_world_region(chunk_origin));
    }
    let local_eye = rasteriser.projection.eye_position.as_ivec3() - chunk_origin;
    for brick_index in faces.iter_bricks_front_to_back(local_eye) {
        let brick = &faces.bricks[brick_index];
        let bounds = brick_bounds[brick_index];
        if let Some(bounds) = bounds
            && buffer.is_occluded(simd, bounds)
        {
            continue;
        }
        // Each axis is monomorphised, so that its array indices are constants.
        rasteriser.rasterise_axis_faces::<0>(buffer, faces, brick, bounds);
        rasteriser.rasterise_axis_faces::<1>(buffer, faces, brick, bounds);
        rasteriser.rasterise_axis_faces::<2>(buffer, faces, brick, bounds);
        buffer.flush_fragments();
    }
}

/// Returns whether the faces that are already in `buffer` occlude all of `region`.
#[apply(vectorised)]
pub(super) fn is_region_occluded<S: Simd>(
    simd: S,
    buffer: &VisibilityBuffer,
    region: Region,
) -> bool {
    let Some(bounds) = buffer.projection.project_region(region) else { return false };
    buffer.is_occluded(simd, bounds)
}

/// The transform state that is shared by all faces of one chunk.
struct ChunkRasteriser<S> {
    simd: S,
    projection: CameraProjection,
    /// The minimum corner of the chunk, in world space.
    chunk_origin: Vec3,
    /// One plane equation per world axis. Its dot product with `(x, y, 1)` is the component on that
    /// axis of the ray direction through sample `(x, y)`.
    ray_planes: [Vec3A; 3],
}

impl<S: Simd> ChunkRasteriser<S> {
    #[inline(always)]
    fn new(simd: S, projection: CameraProjection, chunk_origin: IVec3) -> Self {
        let compute_ray_plane = |normal: Vec3A| {
            let slopes = normal.xy() / projection.focal_length;
            Vec3A::from(slopes.extend(normal.z + slopes.dot(0.5 - projection.viewport_centre)))
        };
        let Mat3A { x_axis, y_axis, z_axis } = projection.view_rotation;
        let ray_planes =
            [compute_ray_plane(x_axis), compute_ray_plane(y_axis), compute_ray_plane(z_axis)];
        Self { simd, projection, chunk_origin: chunk_origin.as_vec3(), ray_planes }
    }

    /// Returns the vector from the camera to the chunk-local `corner`. The result is bit-identical
    /// in every chunk that shares the corner.
    #[inline(always)]
    fn compute_eye_offset(&self, corner: U8Vec3) -> Vec3 {
        self.chunk_origin + corner.as_vec3() - self.projection.eye_position
    }

    /// Returns the offset along `axis` from the camera to the minimum corner of each of `faces`.
    #[inline(always)]
    fn compute_axis_offsets(
        &self,
        faces: &[BlockFace; BlockFace::BATCH_SIZE],
        axis: usize,
    ) -> f32x8<S> {
        let corners = i32x8::from_fn(self.simd, |lane| faces[lane].packed_corner as i32);
        f32x8::float_from(corners >> (8 * axis as u32) & 255) + self.chunk_origin[axis]
            - self.projection.eye_position[axis]
    }

    /// Rasterises the front faces of `brick` whose normals are parallel to `AXIS`. `bounds` is
    /// `None` if the brick is not wholly beyond the near plane.
    #[inline(always)]
    fn rasterise_axis_faces<const AXIS: usize>(
        &self,
        buffer: &mut VisibilityBuffer,
        faces: &FaceList,
        brick: &MeshBrick,
        bounds: Option<ViewportBounds>,
    ) {
        let half_extent = bounds.map(|bounds| self.compute_max_half_extent::<AXIS>(bounds));
        let small_half_extent = half_extent.filter(|half_extent| {
            2.0 * half_extent.max_element() < VisibilityBuffer::MAX_SMALL_FACE_SIZE as f32
        });
        let directions = FaceDirection::get_axis_directions(AXIS);
        for (direction, sign) in directions.into_iter().zip([1.0, -1.0]) {
            let is_front_facing = |corner| self.compute_eye_offset(corner)[AXIS] * sign > 0.0;
            if !is_front_facing(brick.bounds[0]) && !is_front_facing(brick.bounds[1] + 1) {
                continue;
            }
            for (batch, count) in faces.iter_batches(brick, direction) {
                if let Some(half_extent) = small_half_extent {
                    let active_mask = make_prefix_mask(self.simd, count)
                        & (self.compute_axis_offsets(batch, AXIS) * sign).simd_gt(0.0);
                    let small_faces = self.project_small_faces::<AXIS>(batch, active_mask);
                    buffer.rasterise_small_faces(small_faces, half_extent);
                    continue;
                }
                for face in batch[..count].iter().filter(|face| is_front_facing(face.corner())) {
                    self.rasterise_large_face::<AXIS>(buffer, face);
                }
            }
        }
    }

    /// Returns an upper bound, in samples, on half the projected width and height of a face that is
    /// perpendicular to `AXIS`, within `area`, and no nearer than `min_depth`.
    #[inline(always)]
    fn compute_max_half_extent<const AXIS: usize>(
        &self,
        ViewportBounds { area, min_depth }: ViewportBounds,
    ) -> Vec2 {
        let projection = &self.projection;
        let slopes = (Vec4::from((area.min, area.max)) - projection.viewport_centre.xyxy())
            / projection.focal_length;
        let project_edge = |axis: usize| {
            let edge = projection.view_rotation.col(axis);
            (edge.xyxy() - slopes * edge.z).abs()
        };
        let [u_axis, v_axis] = FaceDirection::get_axis_directions(AXIS)[0].tangent_axes();
        let half_extents = (project_edge(u_axis) + project_edge(v_axis))
            * (0.5 * projection.focal_length / min_depth);
        half_extents.xy().max(half_extents.zw())
    }

    #[inline(always)]
    fn project_small_faces<const AXIS: usize>(
        &self,
        faces: &[BlockFace; BlockFace::BATCH_SIZE],
        active_mask: mask32x8<S>,
    ) -> SmallFaceBatch<S> {
        let projection = &self.projection;
        let [u_axis, v_axis] = FaceDirection::get_axis_directions(AXIS)[0].tangent_axes();
        // The components of the vector from the camera to the centre of each face.
        let normal_offsets = self.compute_axis_offsets(faces, AXIS);
        let u_offsets = self.compute_axis_offsets(faces, u_axis) + 0.5;
        let v_offsets = self.compute_axis_offsets(faces, v_axis) + 0.5;
        let mut camera_space_centres = [normal_offsets; 3];
        for (index, coordinate) in camera_space_centres.iter_mut().enumerate() {
            let row = projection.view_rotation.row(index);
            *coordinate =
                normal_offsets * row[AXIS] + u_offsets * row[u_axis] + v_offsets * row[v_axis];
        }
        let [x, y, depth] = camera_space_centres;
        let scale = depth.recip() * projection.focal_length;
        let inverse_normal_offsets = normal_offsets.recip();
        let mut planes = [[normal_offsets; 3]; 3];
        for k in 0..3 {
            let depth_coefficient = inverse_normal_offsets * self.ray_planes[AXIS][k];
            planes[0][k] = depth_coefficient;
            planes[1][k] = depth_coefficient * u_offsets - self.ray_planes[u_axis][k];
            planes[2][k] = depth_coefficient * v_offsets - self.ray_planes[v_axis][k];
        }
        SmallFaceBatch {
            active_mask,
            projected_centres: [
                x * scale + projection.viewport_centre.x,
                y * scale + projection.viewport_centre.y,
            ],
            planes,
            tags: u32x8::from_fn(self.simd, |lane| faces[lane].tag.0),
        }
    }

    #[inline(always)]
    fn rasterise_large_face<const AXIS: usize>(
        &self,
        buffer: &mut VisibilityBuffer,
        face: &BlockFace,
    ) {
        let [u_axis, v_axis] = FaceDirection::get_axis_directions(AXIS)[0].tangent_axes();
        let u = U8Vec3::AXES[u_axis];
        let v = U8Vec3::AXES[v_axis];
        let to_camera = |offset: U8Vec3| {
            self.projection.view_rotation
                * Vec3A::from(self.compute_eye_offset(face.corner() + offset))
        };
        let quad = [to_camera(U8Vec3::ZERO), to_camera(u), to_camera(u + v), to_camera(v)];
        let mut vertices = [Vec2::ZERO; 8];
        let vertex_count = clip_to_near_plane(quad, |index, vertex| {
            vertices[index] = self.projection.project_to_viewport(vertex);
        });
        if vertex_count >= 3 {
            let depth_plane = self.ray_planes[AXIS] / self.compute_eye_offset(face.corner())[AXIS];
            buffer.rasterise_polygon(&vertices[..vertex_count], depth_plane, face.tag);
        }
    }
}

/// Clips the camera-space `quad` to the near plane. Calls `emit_vertex(index, vertex)` for each
/// vertex of the clipped polygon, and returns the vertex count.
#[inline(always)]
fn clip_to_near_plane(quad: [Vec3A; 4], mut emit_vertex: impl FnMut(usize, Vec3A)) -> usize {
    let mut count = 0;
    let mut previous = quad[3];
    for vertex in quad {
        if (previous.z < NEAR_PLANE) != (vertex.z < NEAR_PLANE) {
            let (inside, outside) =
                if vertex.z < NEAR_PLANE { (previous, vertex) } else { (vertex, previous) };
            let fraction = (inside.z - NEAR_PLANE) / (inside.z - outside.z);
            emit_vertex(count, inside.lerp(outside, fraction).with_z(NEAR_PLANE));
            count += 1;
        }
        if vertex.z >= NEAR_PLANE {
            emit_vertex(count, vertex);
            count += 1;
        }
        previous = vertex;
    }
    count
}
