//! Perspective projection from world space through camera space to viewport space, whose unit is
//! one picture sample and whose y axis points down.

use bevy::prelude::*;
use fearless_simd::{f32x8, prelude::*};

use super::vec3x8::Vec3x8;
use crate::{render::Viewpoint, world::Region};

/// The depth of the near clipping plane, in blocks.
pub(super) const NEAR_PLANE: f32 = 0.004;

/// The view and projection of one frame. In camera space, x is right, y is down and z is forward.
#[derive(Clone, Copy, Default)]
pub(super) struct CameraProjection {
    pub eye_position: Vec3,
    /// The rotation from world space to camera space.
    pub view_rotation: Mat3A,
    pub focal_length: f32,
    pub viewport_size: UVec2,
    pub viewport_centre: Vec2,
}

/// A box's projected bounding rectangle, in samples, and its minimum depth, in blocks.
#[derive(Clone, Copy)]
pub(super) struct ViewportBounds {
    pub area: Rect,
    pub min_depth: f32,
}

impl CameraProjection {
    pub fn new(view: &Viewpoint, viewport_size: UVec2) -> Self {
        Self {
            eye_position: view.position,
            view_rotation: view.to_rotation_matrix().transpose().into(),
            focal_length: view.compute_focal_length(viewport_size.x),
            viewport_size,
            viewport_centre: viewport_size.as_vec2() / 2.0,
        }
    }

    /// Transforms `point` from world space to camera space.
    #[inline(always)]
    pub fn transform_to_camera_space(self, point: Vec3) -> Vec3A {
        self.view_rotation * Vec3A::from(point - self.eye_position)
    }

    /// Projects the camera-space `point`, which must be beyond the near plane, to a viewport
    /// position in samples.
    #[inline(always)]
    pub fn project_to_viewport(self, point: Vec3A) -> Vec2 {
        self.viewport_centre + point.xy() * (self.focal_length / point.z)
    }

    /// Returns the world-space direction of the ray through `screen_point`, which is in samples,
    /// scaled to a depth of 1.
    #[inline(always)]
    pub fn compute_ray_direction(&self, screen_point: Vec2) -> Vec3 {
        self.view_rotation.transpose()
            * ((screen_point - self.viewport_centre) / self.focal_length).extend(1.0)
    }

    /// Returns the projected bounds of `region`, or `None` if any corner is not beyond the near
    /// plane.
    #[inline(always)]
    pub fn project_region(&self, region: Region) -> Option<ViewportBounds> {
        let origin = self.transform_to_camera_space(region.min.as_vec3());
        let size = region.size().as_vec3();
        let edge_x = self.view_rotation.x_axis * size.x;
        let edge_y = self.view_rotation.y_axis * size.y;
        let edge_z = self.view_rotation.z_axis * size.z;
        // Returns the camera-space coordinate on `axis` of each of the four bottom corners.
        let compute_bottom = |axis: usize| {
            Vec4::new(0.0, edge_x[axis], edge_z[axis], edge_x[axis] + edge_z[axis]) + origin[axis]
        };
        let bottom_depths = compute_bottom(2);
        let top_depths = compute_bottom(2) + edge_y.z;
        // Returns the minimum and the maximum viewport coordinate on `axis`, in samples.
        let compute_range = |axis: usize| {
            let bottom = compute_bottom(axis) / bottom_depths;
            let top = (compute_bottom(axis) + edge_y[axis]) / top_depths;
            Vec2::new(bottom.min(top).min_element(), bottom.max(top).max_element())
                * self.focal_length
                + self.viewport_centre[axis]
        };
        let Vec2 { x: min_x, y: max_x } = compute_range(0);
        let Vec2 { x: min_y, y: max_y } = compute_range(1);
        let area = Rect { min: Vec2::new(min_x, min_y), max: Vec2::new(max_x, max_y) };
        let min_depth = bottom_depths.min(top_depths).min_element();
        (min_depth > NEAR_PLANE).then_some(ViewportBounds { area, min_depth })
    }

    /// Returns whether a world-space sphere may intersect the frustum. The test is conservative.
    pub fn intersects_sphere(&self, centre: Vec3, radius: f32) -> bool {
        let centre = self.transform_to_camera_space(centre);
        self.compute_frustum_normals().iter().all(|normal| normal.normalize().dot(centre) > -radius)
    }

    /// Clips the camera-space segment from `start` to `end` to the frustum. Returns its endpoints
    /// with x and y in samples and `1 / depth` as z, or `None` if it is entirely outside.
    pub fn clip_line(&self, mut start: Vec3A, mut end: Vec3A) -> Option<(Vec3, Vec3)> {
        let side_planes = self.compute_frustum_normals().into_iter().map(|normal| (normal, 0.0));
        for (normal, offset) in side_planes.chain([(Vec3A::Z, NEAR_PLANE)]) {
            let start_distance = normal.dot(start) - offset;
            let end_distance = normal.dot(end) - offset;
            let intersection = start.lerp(end, start_distance / (start_distance - end_distance));
            match (start_distance < 0.0, end_distance < 0.0) {
                (true, true) => return None,
                (true, false) => start = intersection,
                (false, true) => end = intersection,
                (false, false) => {}
            }
        }
        let [start, end] =
            [start, end].map(|point| self.project_to_viewport(point).extend(point.z.recip()));
        Some((start, end))
    }

    /// Returns the unnormalised inward normals of the four side planes, in camera space.
    fn compute_frustum_normals(&self) -> [Vec3A; 4] {
        let slope = self.viewport_centre / self.focal_length;
        [(1.0, 0.0, slope.x), (-1.0, 0.0, slope.x), (0.0, 1.0, slope.y), (0.0, -1.0, slope.y)]
            .map(Vec3A::from)
    }
}

/// The ray directions of one column of samples, as a linear function of the row.
#[derive(Clone, Copy)]
pub(super) struct ColumnRays {
    first_direction: Vec3,
    step_per_row: Vec3,
}

impl ColumnRays {
    /// Creates the rays of column `x`, starting at `first_row`.
    pub fn new(projection: &CameraProjection, x: usize, first_row: usize) -> Self {
        let sample_centre = Vec2::new(x as f32, first_row as f32) + 0.5;
        Self {
            first_direction: projection.compute_ray_direction(sample_centre),
            step_per_row: Vec3::from(projection.view_rotation.row(1)) / projection.focal_length,
        }
    }

    /// Returns the directions of eight consecutive rows, starting `offset` rows after the first.
    #[inline(always)]
    pub fn compute_directions<S: Simd>(self, simd: S, offset: usize) -> Vec3x8<S> {
        let rows = f32x8::from_fn(simd, |lane| lane as f32) + offset as i32 as f32;
        Vec3x8::splat(simd, self.first_direction) + Vec3x8::splat(simd, self.step_per_row) * rows
    }
}
