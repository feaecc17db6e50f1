//! The visibility buffer, with a SIMD rasteriser for small faces and a scanline rasteriser for
//! large ones.
//!
//! Two large faces compute a shared edge from the same endpoints in the same order, so each sample
//! on that edge belongs to exactly one face.

use std::{hint::select_unpredictable, ops::Range};

use bevy::prelude::*;
use fearless_simd::{f32x8, i32x8, mask32x8, prelude::*, u32x8};

use super::{
    mesh::{BlockFace, FaceTag},
    projection::{CameraProjection, ViewportBounds},
};
use crate::canvas::lanes::{LANE_COUNT, iter_vector_offsets, make_prefix_mask};

/// The tag and the inverse depth of the nearest face at each sample, in column-major order.
#[derive(Default)]
pub(super) struct VisibilityBuffer {
    pub projection: CameraProjection,
    tags: Vec<FaceTag>,
    /// `1 / depth`, which is linear in viewport space across a face. It is 0 for the sky.
    inverse_depths: Vec<f32>,
    /// The rows at which the two edges of the current polygon cross each column.
    edge_rows: [Vec<u32>; 2],
    fragments: Box<FragmentQueue>,
}

/// A batch of faces whose projected width and height are at most
/// [`VisibilityBuffer::MAX_SMALL_FACE_SIZE`].
pub(super) struct SmallFaceBatch<S: Simd> {
    /// The lanes that contain a face to rasterise.
    pub active_mask: mask32x8<S>,
    /// The projected x and y coordinates of the face centres, in samples.
    pub projected_centres: [f32x8<S>; 2],
    /// Three plane equations, evaluated as a dot product with `(x, y, 1)`: `1 / depth`,
    /// `u / depth` and `v / depth`. `u` and `v` are tangent offsets from the face centre.
    pub planes: [[f32x8<S>; 3]; 3],
    pub tags: u32x8<S>,
}

/// The fragments of small faces that have not been depth-tested yet, in structure-of-arrays layout.
struct FragmentQueue {
    count: usize,
    sample_indices: [u32; Self::CAPACITY],
    inverse_depths: [f32; Self::CAPACITY],
    tags: [u32; Self::CAPACITY],
}

impl FragmentQueue {
    const CAPACITY: usize = BlockFace::BATCH_SIZE
        * (VisibilityBuffer::MAX_SMALL_FACE_SIZE * VisibilityBuffer::MAX_SMALL_FACE_SIZE) as usize;
}

impl Default for FragmentQueue {
    fn default() -> Self {
        Self { count: 0, sample_indices: [0; _], inverse_depths: [0.0; _], tags: [0; _] }
    }
}

impl VisibilityBuffer {
    /// The maximum projected width and height of a small face, in samples.
    pub const MAX_SMALL_FACE_SIZE: u32 = 14;

    /// Resizes the buffer to the viewport of `projection`, and resets every sample to sky.
    pub fn reset_samples(&mut self, projection: CameraProjection) {
        // The padding keeps a vector load in bounds when it starts near the end of the last column.
        let length = projection.viewport_size.element_product() as usize + LANE_COUNT;
        self.projection = projection;
        self.tags.clear();
        self.tags.resize(length, FaceTag::SKY);
        self.inverse_depths.clear();
        self.inverse_depths.resize(length, 0.0);
        for rows in &mut self.edge_rows {
            rows.resize(projection.viewport_size.x as usize, 0);
        }
    }

    /// Clears the tags and copies the depths of `other`, so that its faces occlude new ones.
    pub fn reset_with_copied_depths(&mut self, other: &Self) {
        self.reset_samples(other.projection);
        self.inverse_depths.copy_from_slice(&other.inverse_depths);
    }

    /// Returns the tags and inverse depths of column `x`, which are empty if `x` is out of bounds.
    #[inline(always)]
    pub fn column(&self, x: usize) -> (&[FaceTag], &[f32]) {
        let size = self.projection.viewport_size;
        let height = if x < size.x as usize { size.y as usize } else { 0 };
        let range = x * height..(x + 1) * height;
        (
            self.tags.get(range.clone()).unwrap_or_default(),
            self.inverse_depths.get(range).unwrap_or_default(),
        )
    }

    /// Returns the tags and inverse depths from sample `(x, y)` to the end of the buffer. Each
    /// slice has at least [`LANE_COUNT`] elements.
    pub fn get_slices_from(&self, x: usize, y: usize) -> (&[FaceTag], &[f32]) {
        let start = x * self.projection.viewport_size.y as usize + y;
        (&self.tags[start..], &self.inverse_depths[start..])
    }

    /// Returns whether every sample in `area` already has a depth less than `min_depth`.
    #[inline(always)]
    pub fn is_occluded<S: Simd>(
        &self,
        simd: S,
        ViewportBounds { area, min_depth }: ViewportBounds,
    ) -> bool {
        let size = self.projection.viewport_size;
        let threshold = min_depth.recip();
        let columns = compute_sample_range(area.min.x, area.max.x, size.x);
        let rows = compute_sample_range(area.min.y, area.max.y, size.y);
        for offset in iter_vector_offsets(rows.len()) {
            let mut farthest = f32x8::splat(simd, f32::INFINITY);
            for x in columns.clone() {
                let start = x * size.y as usize + rows.start + offset;
                farthest = farthest
                    .min(f32x8::from_slice(simd, &self.inverse_depths[start..start + LANE_COUNT]));
            }
            if (farthest.simd_le(threshold) & make_prefix_mask(simd, rows.len())).any_true() {
                return false;
            }
        }
        true
    }

    /// Rasterises `faces`, one per lane, by testing each sample within `half_extent` of their
    /// centres. For small faces this is much faster than scan-converting their edges.
    ///
    /// The fragments are queued until the queue is full or [`VisibilityBuffer::flush_fragments`] is
    /// called.
    #[inline(always)]
    pub fn rasterise_small_faces<S: Simd>(&mut self, faces: SmallFaceBatch<S>, half_extent: Vec2) {
        /// Half of a face's edge length, in blocks, plus an overlap that prevents cracks.
        const PADDED_HALF_SIZE: f32 = 0.5001;
        let SmallFaceBatch { active_mask, projected_centres: [x, y], planes, tags } = faces;
        let size = self.projection.viewport_size.as_ivec2();
        let window_size = ((2.0 * half_extent).as_ivec2() + 1).min(size);
        let max_corner = (size - window_size).as_vec2();
        let left = (x - half_extent.x).round_ties_even().max(0.0).min(max_corner.x);
        let top = (y - half_extent.y).round_ties_even().max(0.0).min(max_corner.y);
        let corner_indices =
            (i32x8::truncate_from(left) * size.y + i32x8::truncate_from(top)).to_bytes();
        let mut top_row_values = [left; 3];
        for (value, plane) in top_row_values.iter_mut().zip(planes) {
            *value = plane[0] * left + plane[1] * top + plane[2];
        }

        if self.fragments.count + BlockFace::BATCH_SIZE * window_size.element_product() as usize
            > FragmentQueue::CAPACITY
        {
            self.flush_fragments();
        }
        let mut count = self.fragments.count;
        let fragments = &mut *self.fragments;
        for column in 0..window_size.x {
            let [mut inverse_depths, mut u_over_depth, mut v_over_depth] = top_row_values;
            let mut sample_indices = u32x8::from_bytes(corner_indices) + (column * size.y) as u32;
            for _ in 0..window_size.y {
                let max_offsets = u_over_depth.abs().max(v_over_depth.abs());
                let is_covered =
                    active_mask & max_offsets.simd_le(inverse_depths * PADDED_HALF_SIZE);
                let covered_count = is_covered.to_bitmask().count_ones() as usize;
                let covered_indices = sample_indices.compress(is_covered);
                let covered_inverse_depths = inverse_depths.compress(is_covered);
                let covered_tags = tags.compress(is_covered);
                let range = count..count + BlockFace::BATCH_SIZE;
                covered_indices.store_slice(&mut fragments.sample_indices[range.clone()]);
                covered_inverse_depths.store_slice(&mut fragments.inverse_depths[range.clone()]);
                covered_tags.store_slice(&mut fragments.tags[range]);
                count += covered_count;
                inverse_depths += planes[0][1];
                u_over_depth += planes[1][1];
                v_over_depth += planes[2][1];
                sample_indices += 1;
            }
            for (value, plane) in top_row_values.iter_mut().zip(planes) {
                *value += plane[0];
            }
        }
        fragments.count = count;
    }

    /// Depth-tests the queued fragments, writes those that pass, and empties the queue.
    #[inline(always)]
    pub fn flush_fragments(&mut self) {
        let count = std::mem::take(&mut self.fragments.count);
        let queue = &*self.fragments;
        let inverse_depths = &mut self.inverse_depths[..self.tags.len()];
        let tags = &mut self.tags[..];
        for ((&index, inverse_depth), &tag) in
            queue.sample_indices[..count].iter().zip(&queue.inverse_depths).zip(&queue.tags)
        {
            let index = index as usize;
            // Positive floats have the same ordering as their bit patterns.
            let new_bits = inverse_depth.to_bits();
            let old_bits = inverse_depths[index].to_bits();
            tags[index] = select_unpredictable(new_bits > old_bits, FaceTag(tag), tags[index]);
            inverse_depths[index] = f32::from_bits(new_bits.max(old_bits));
        }
    }

    /// Rasterises the convex polygon with `vertices`, in samples, with a depth test.
    ///
    /// The dot product of `depth_plane` and `(x, y, 1)` is the inverse depth at sample `(x, y)`.
    #[inline(always)]
    pub fn rasterise_polygon(&mut self, vertices: &[Vec2], depth_plane: Vec3A, tag: FaceTag) {
        let size = self.projection.viewport_size;
        let (min, max) = vertices
            .iter()
            .fold((Vec2::MAX, Vec2::MIN), |(min, max), &vertex| (min.min(vertex), max.max(vertex)));
        let columns = compute_sample_range(min.x, max.x, size.x);
        if columns.is_empty() || compute_sample_range(min.y, max.y, size.y).is_empty() {
            return;
        }
        let mut previous = vertices[vertices.len() - 1];
        for &vertex in vertices {
            let is_rightward = previous.x < vertex.x;
            let (left, right) = if is_rightward { (previous, vertex) } else { (vertex, previous) };
            let slope = (right.y - left.y) / (right.x - left.x);
            for x in compute_sample_range(left.x, right.x, size.x) {
                let y = left.y + (x as i32 as f32 + 0.5 - left.x) * slope;
                self.edge_rows[usize::from(is_rightward)][x] = round_to_sample_index(y, size.y);
            }
            previous = vertex;
        }
        for x in columns {
            let row_a = self.edge_rows[0][x];
            let row_b = self.edge_rows[1][x];
            let top_inverse_depth = depth_plane.z + depth_plane.x * x as i32 as f32;
            for y in row_a.min(row_b)..row_a.max(row_b) {
                let index = x * size.y as usize + y as usize;
                let inverse_depth = top_inverse_depth + depth_plane.y * y as i32 as f32;
                if inverse_depth > self.inverse_depths[index] {
                    self.inverse_depths[index] = inverse_depth;
                    self.tags[index] = tag;
                }
            }
        }
    }
}

/// Returns the index of the first sample whose centre is after `coordinate`. The result is clamped
/// to `0..=sample_count`, which clips polygons to the viewport.
#[inline(always)]
fn round_to_sample_index(coordinate: f32, sample_count: u32) -> u32 {
    ((coordinate + 0.5) as i32).max(0).min(sample_count as i32) as u32
}

/// Returns the indices in `0..sample_count` of the samples with centres between `min` and `max`.
#[inline(always)]
fn compute_sample_range(min: f32, max: f32, sample_count: u32) -> Range<usize> {
    let start = round_to_sample_index(min, sample_count);
    let end = round_to_sample_index(max, sample_count);
    start as usize..end as usize
}
