//! Chunks: the fixed-size cubes in which a block world is stored.

use bevy::prelude::*;

use super::{Block, Region, Voxels};

/// The side length of a chunk, in blocks.
pub const CHUNK_SIZE: i32 = 16;

/// A cube of blocks, stored in the order of [`Region::positions`].
#[derive(Clone)]
pub struct Chunk {
    pub blocks: [Block; (CHUNK_SIZE * CHUNK_SIZE * CHUNK_SIZE) as usize],
    /// The number of non-air blocks in `blocks`.
    pub(super) block_count: u32,
}

impl Chunk {
    /// The maximum distance, in blocks, at which a block outside a chunk affects the appearance of
    /// the chunk's faces.
    pub const INVALIDATION_MARGIN: i32 = 4;
    pub(super) const EMPTY: Self = Self { blocks: [Block::AIR; _], block_count: 0 };

    /// Returns the index in `blocks` of `position`, which is in world coordinates.
    #[inline]
    pub fn block_index(position: IVec3) -> usize {
        let local = position & (CHUNK_SIZE - 1);
        ((local.y * CHUNK_SIZE + local.z) * CHUNK_SIZE + local.x) as usize
    }

    /// Returns the region, in block coordinates, of the chunk at `chunk_position`.
    pub fn block_bounds(chunk_position: IVec3) -> Region {
        let min = chunk_position * CHUNK_SIZE;
        Region { min, max: min + CHUNK_SIZE - 1 }
    }

    /// Clips `region` to the world bounds, and converts it from block to chunk coordinates.
    pub fn to_chunk_region(region: Region) -> Region {
        let Region { min, max } = region.compute_intersection(Voxels::BOUNDS);
        Region { min: min >> CHUNK_SIZE.ilog2(), max: max >> CHUNK_SIZE.ilog2() }
    }
}
