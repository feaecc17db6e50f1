//! The shadow map for sunlight.
//!
//! The sun direction is a space diagonal of the block grid. Projected along it, every face covers
//! exactly two triangles of a regular grid, and each triangle is either fully lit or fully in
//! shadow. The map is therefore exact at any distance. For each triangle, it stores the
//! light-space height of the block that is nearest to the sun.

use std::time::{Duration, Instant};

use bevy::{platform::collections::HashSet, prelude::*};
use fearless_simd::{mask32x8, prelude::*};

use super::{
    mesh::{FaceDirection, FaceTagx8},
    vec3x8::{Vec3x8, truncate_to_u32x8},
};
use crate::{
    canvas::lanes::gather_words,
    world::{CHUNK_SIZE, Chunk, Region, Voxels},
};

/// The direction towards the sun, not normalised: west, up and south.
pub(super) const SUN_DIRECTION: IVec3 = IVec3::new(-1, 1, 1);

/// The edge length of the square of the map that one chunk projects into, in texels.
const FOOTPRINT_SIZE: usize = 2 * CHUNK_SIZE as usize;
/// The bounds of the map are rounded outwards to a multiple of this number of texels.
const BOUNDS_ALIGNMENT: i32 = 128;

/// The shadow map of one world, which is updated incrementally when chunks change.
#[derive(Default)]
pub(super) struct ShadowCache {
    /// The light-space bounds of the map, in texels. The maximum is exclusive.
    bounds: IRect,
    /// The texels in row-major order. Each packs the 16-bit heights of its two triangles, as
    /// returned by [`compute_light_space_height`].
    texels: Vec<u32>,
    /// The world revision and the maximum visible layer at the last update.
    cache_key: (u32, i32),
    /// The positions of the chunks that have not been rasterised yet, with the highest last.
    pending_chunks: Vec<IVec3>,
}

/// Returns the map coordinates of the minimum corner of the block at `position`. They are equal
/// for all blocks on one line along [`SUN_DIRECTION`].
fn project_to_light_space(position: IVec3) -> IVec2 {
    IVec2::new(-1 - position.x, position.z) - position.y
}

/// Returns the coordinate of the block at `position` along [`SUN_DIRECTION`], offset to be
/// positive, because 0 denotes no block.
fn compute_light_space_height(position: IVec3) -> u32 {
    (position.dot(SUN_DIRECTION) + Voxels::SIDE_LENGTH) as u32
}

/// Returns the minimum texel of the footprint of the chunk at `chunk_position`.
fn compute_footprint_origin(chunk_position: IVec3) -> IVec2 {
    project_to_light_space(chunk_position) * CHUNK_SIZE - CHUNK_SIZE
}

impl ShadowCache {
    /// Updates the map from the blocks of `voxels` at or below `max_layer`, stopping when
    /// `time_budget` is exceeded. Returns whether the map is up to date.
    pub fn update_map(&mut self, voxels: &Voxels, max_layer: i32, time_budget: Duration) -> bool {
        let start_time = Instant::now();
        self.invalidate_changed_chunks(voxels, max_layer);
        while let Some(chunk_position) = self.pending_chunks.pop() {
            if let Some(chunk) = voxels.chunk(chunk_position) {
                self.rasterise_chunk(voxels, chunk_position, chunk, max_layer);
            }
            if start_time.elapsed() > time_budget {
                break;
            }
        }
        self.pending_chunks.is_empty()
    }

    /// Clears the footprints of the changed chunks, and queues every chunk that overlaps them. A
    /// change of the bounds or of `max_layer` invalidates the whole map.
    fn invalidate_changed_chunks(&mut self, voxels: &Voxels, max_layer: i32) {
        let (old_revision, old_max_layer) =
            std::mem::replace(&mut self.cache_key, (voxels.revision(), max_layer));
        let Some(Region { min, max }) = voxels.allocated_bounds() else { return };
        let [min_texel, max_texel] =
            [max.with_z(min.z), min.with_z(max.z)].map(project_to_light_space);
        let align_down =
            |texel: IVec2| texel.div_euclid(IVec2::splat(BOUNDS_ALIGNMENT)) * BOUNDS_ALIGNMENT;
        let bounds =
            IRect { min: align_down(min_texel - 1), max: align_down(max_texel) + BOUNDS_ALIGNMENT };
        if bounds != self.bounds || max_layer != old_max_layer {
            self.bounds = bounds;
            self.texels = vec![0; bounds.size().element_product() as usize];
            self.pending_chunks = voxels.iter_chunks().map(|(position, _)| position).collect();
        } else if old_revision != voxels.revision() {
            let changed_origins: HashSet<IVec2> = voxels
                .iter_chunks_changed_since(old_revision)
                .map(compute_footprint_origin)
                .collect();
            let mut dirty_origins: HashSet<_> =
                self.pending_chunks.iter().copied().map(compute_footprint_origin).collect();
            for origin in changed_origins {
                self.iter_footprint_rows(origin).for_each(|row| row.fill(0));
                let offsets = (0..9).map(|index| IVec2::new(index % 3, index / 3) - 1);
                dirty_origins.extend(offsets.map(|offset| origin + offset * CHUNK_SIZE));
            }
            self.pending_chunks = voxels
                .iter_chunks()
                .map(|(position, _)| position)
                .filter(|&position| dirty_origins.contains(&compute_footprint_origin(position)))
                .collect();
        }
    }

    /// Iterates over the texel rows of the footprint whose minimum texel is `origin`.
    fn iter_footprint_rows(&mut self, origin: IVec2) -> impl Iterator<Item = &mut [u32]> {
        let offset = (origin - self.bounds.min).as_usizevec2();
        let rows = self.texels.chunks_mut(self.bounds.width() as usize).skip(offset.y);
        rows.take(FOOTPRINT_SIZE).map(move |row| &mut row[offset.x..][..FOOTPRINT_SIZE])
    }

    /// Adds the opaque blocks of `chunk` that are at or below `max_layer` to the map.
    fn rasterise_chunk(
        &mut self,
        voxels: &Voxels,
        chunk_position: IVec3,
        chunk: &Chunk,
        max_layer: i32,
    ) {
        // The maximum height of the opaque blocks on each line along `SUN_DIRECTION`.
        let mut heights = [[0; FOOTPRINT_SIZE + 1]; FOOTPRINT_SIZE + 1];
        let origin = compute_footprint_origin(chunk_position);
        let chunk_bounds = Chunk::block_bounds(chunk_position);
        for row_start in chunk_bounds.iter_row_starts().take_while(|start| start.y <= max_layer) {
            let offset = (project_to_light_space(row_start) - origin).as_usizevec2();
            let blocks = &chunk.blocks[Chunk::block_index(row_start)..][..CHUNK_SIZE as usize];
            for (x, &block) in blocks.iter().enumerate() {
                if voxels.is_opaque(block) {
                    heights[offset.y][offset.x - x] =
                        compute_light_space_height(row_start) - x as u32;
                }
            }
        }
        // A ray through a triangle intersects the three lines of blocks at the triangle's vertices.
        for (y, row) in self.iter_footprint_rows(origin).enumerate() {
            for (x, texel) in row.iter_mut().enumerate() {
                let diagonal_height = heights[y][x].max(heights[y + 1][x + 1]);
                let low_half = diagonal_height.max(heights[y][x + 1]).max(*texel & 0xffff);
                let high_half = diagonal_height.max(heights[y + 1][x]).max(*texel >> 16);
                *texel = high_half << 16 | low_half;
            }
        }
    }

    pub fn as_shadow_map(&self) -> ShadowMap<'_> {
        ShadowMap {
            texels: if self.texels.is_empty() { &[0] } else { &self.texels },
            origin: self.bounds.min.as_vec2(),
            width: self.bounds.width() as u32,
        }
    }
}

/// A read-only view of a [`ShadowCache`] for the shading pass.
#[derive(Clone, Copy)]
pub(super) struct ShadowMap<'a> {
    /// Has at least one element, so that a clamped index is always valid.
    texels: &'a [u32],
    origin: Vec2,
    width: u32,
}

impl ShadowMap<'_> {
    /// Returns a mask of the `positions` that are in sunlight. `tags` describes their faces.
    #[inline(always)]
    pub fn compute_sunlit_mask<S: Simd>(
        self,
        positions: Vec3x8<S>,
        tags: FaceTagx8<S>,
    ) -> mask32x8<S> {
        // Negating x makes the sun direction (1, 1, 1).
        let x = -positions.x;
        let y = positions.y;
        let z = positions.z;
        let u = x - y - self.origin.x;
        let v = z - y - self.origin.y;
        let column = u.floor();
        let row = v.floor();
        let indices = (truncate_to_u32x8(row) * self.width + truncate_to_u32x8(column))
            .min(self.texels.len() as u32 - 1);
        let texels = gather_words(self.texels, indices);
        let occluder_heights = (u - column).simd_gt(v - row).select(texels & 0xffff, texels >> 16);
        let faces_west = tags.has_direction(FaceDirection::WEST);
        let faces_up = tags.has_direction(FaceDirection::UP);
        let faces_south = tags.has_direction(FaceDirection::SOUTH);
        // The light-space height of the air block in front of each face, without its offset.
        let receiver_heights = faces_west.select(x + 0.5, x).floor()
            + faces_up.select(y + 0.5, y).floor()
            + faces_south.select(z + 0.5, z).floor();
        (faces_west | faces_up | faces_south)
            & occluder_heights
                .simd_le(truncate_to_u32x8(receiver_heights) + (Voxels::SIDE_LENGTH + 1) as u32)
    }
}
