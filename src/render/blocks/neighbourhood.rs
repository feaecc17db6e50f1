//! The opacity of a chunk and its margin, from which meshing computes ambient occlusion.

use std::cell::OnceCell;

use bevy::prelude::*;

use super::mesh::FaceDirection;
use crate::world::{Block, CHUNK_SIZE, Chunk, Voxels};

/// The edge length of the grid, in blocks: a chunk, its margin on both sides, and a leading layer
/// of air that pads the summed-area table.
const SIDE_LENGTH: i32 = CHUNK_SIZE + 2 * Chunk::INVALIDATION_MARGIN + 1;
const STRIDES: IVec3 = IVec3::new(1, SIDE_LENGTH * SIDE_LENGTH, SIDE_LENGTH);
const BLOCK_COUNT: usize = SIDE_LENGTH.pow(3) as usize;

/// The opacity class of a block. A face is exposed if its neighbour has a lower class.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum BlockOpacity {
    Air,
    Glass,
    Opaque,
}

/// A dense grid with the [`BlockOpacity`] of each block in a chunk and its margin.
pub(super) struct ChunkNeighbourhood {
    opacities: [BlockOpacity; BLOCK_COUNT],
    /// The number of opaque blocks in the box from the minimum corner to each index, inclusive.
    summed_area_table: OnceCell<Box<[u16; BLOCK_COUNT]>>,
}

/// The linear index of a block in a [`ChunkNeighbourhood`].
#[derive(Clone, Copy)]
pub(super) struct NeighbourhoodIndex(i32);

impl NeighbourhoodIndex {
    /// Returns the index of the block at `local_position`, which is relative to the chunk origin.
    pub fn new(local_position: IVec3) -> Self {
        Self((local_position + Chunk::INVALIDATION_MARGIN + 1).dot(STRIDES))
    }

    #[inline(always)]
    pub fn neighbour(self, direction: FaceDirection) -> Self {
        Self(self.0 + get_signed_stride(direction))
    }
}

#[inline(always)]
fn get_signed_stride(direction: FaceDirection) -> i32 {
    STRIDES[direction.axis()] * if direction.is_positive() { 1 } else { -1 }
}

impl ChunkNeighbourhood {
    /// The maximum result of [`ChunkNeighbourhood::compute_enclosure`].
    pub const MAX_ENCLOSURE: u32 = 31;

    /// Reads the chunk at `chunk_position` and its margin. Blocks above `max_layer` become air.
    pub fn new(voxels: &Voxels, chunk_position: IVec3, max_layer: i32) -> Self {
        let mut region = Chunk::block_bounds(chunk_position).grown(Chunk::INVALIDATION_MARGIN);
        region.max.y = region.max.y.min(max_layer);
        let mut opacities = [BlockOpacity::Air; BLOCK_COUNT];
        for (source_position, chunk) in voxels.iter_chunks_in(region) {
            let overlap = region.compute_intersection(Chunk::block_bounds(source_position));
            let row_length = overlap.size().x as usize;
            for row_start in overlap.iter_row_starts() {
                let blocks = &chunk.blocks[Chunk::block_index(row_start)..][..row_length];
                let offset = (row_start - region.min + 1).dot(STRIDES) as usize;
                for (opacity, &block) in opacities[offset..].iter_mut().zip(blocks) {
                    *opacity = match block {
                        Block::AIR => BlockOpacity::Air,
                        _ if voxels.is_opaque(block) => BlockOpacity::Opaque,
                        _ => BlockOpacity::Glass,
                    };
                }
            }
        }
        Self { opacities, summed_area_table: OnceCell::new() }
    }

    #[inline(always)]
    pub fn opacity_at(&self, index: NeighbourhoodIndex) -> BlockOpacity {
        self.opacities[index.0 as usize]
    }

    /// Returns the number of occluding blocks at each corner of the `direction` face of the block
    /// at `index`, packed with 2 bits per corner.
    pub fn compute_ambient_occlusion(
        &self,
        index: NeighbourhoodIndex,
        direction: FaceDirection,
    ) -> u32 {
        let front_index = index.neighbour(direction).0;
        let count_opaque = |offset| {
            let opacity = self.opacity_at(NeighbourhoodIndex(front_index + offset));
            u32::from(opacity == BlockOpacity::Opaque)
        };
        let [u, v] = direction.tangent_axes().map(|axis| STRIDES[axis]);
        let counts = [(-u, -v), (u, -v), (-u, v), (u, v)].map(|(u, v)| {
            match count_opaque(u) + count_opaque(v) {
                2 => 3,
                edge_count => edge_count + count_opaque(u + v),
            }
        });
        counts.iter().rev().fold(0, |bits, count| bits << 2 | count)
    }

    /// Returns the opaque fraction, scaled to `0..=MAX_ENCLOSURE`, of the box in front of the
    /// `direction` face of the block at `index`.
    ///
    /// The box extends as far as the margin. Ambient light comes from the sky, so the box excludes
    /// the blocks below a vertical face.
    pub fn compute_enclosure(&self, index: NeighbourhoodIndex, direction: FaceDirection) -> u32 {
        const RADIUS: i32 = Chunk::INVALIDATION_MARGIN;
        let negative_v_extent = if direction.axis() == 1 { RADIUS } else { 0 };
        let volume = RADIUS * (2 * RADIUS + 1) * (negative_v_extent + 1 + RADIUS);
        let table = self.summed_area_table.get_or_init(|| self.build_summed_area_table());
        let get_sum = |index: i32| i32::from(table[index as usize]);
        let [u_stride, v_stride] = direction.tangent_axes().map(|axis| STRIDES[axis]);
        let min_u = (-RADIUS - 1) * u_stride;
        let max_u = RADIUS * u_stride;
        let min_v = (-negative_v_extent - 1) * v_stride;
        let max_v = RADIUS * v_stride;
        let sum_rectangle = |centre| {
            get_sum(centre + max_u + max_v)
                - get_sum(centre + min_u + max_v)
                - get_sum(centre + max_u + min_v)
                + get_sum(centre + min_u + min_v)
        };
        let near_index = index.0 + get_signed_stride(direction).min(0);
        let far_index = near_index + RADIUS * get_signed_stride(direction);
        let opaque_count = (sum_rectangle(far_index) - sum_rectangle(near_index)).unsigned_abs();
        opaque_count * Self::MAX_ENCLOSURE / volume as u32
    }

    fn build_summed_area_table(&self) -> Box<[u16; BLOCK_COUNT]> {
        let mut sums =
            Box::new(self.opacities.map(|opacity| u16::from(opacity == BlockOpacity::Opaque)));
        for stride in STRIDES.to_array().map(|stride| stride as usize) {
            for slice in sums.chunks_exact_mut(stride * SIDE_LENGTH as usize) {
                for index in stride..slice.len() {
                    slice[index] += slice[index - stride];
                }
            }
        }
        sums
    }
}
