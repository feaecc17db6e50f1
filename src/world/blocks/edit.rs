//! Reversible edits of a block world. Applying an edit returns its inverse.

use std::iter;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Block, Chunk, Region, VoxelLimitError, Voxels};

/// Replacement blocks for a [`Region`], run-length encoded so that a uniform fill stays small.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VoxelEdit {
    region: Region,
    runs: Vec<(Block, u32)>,
}

impl VoxelEdit {
    /// The maximum number of blocks in the region of one edit.
    pub const MAX_VOLUME: u64 = 1 << 24;

    /// Creates an edit that fills `region`, clipped to the world bounds, with `block`.
    ///
    /// # Errors
    ///
    /// Returns [`VoxelLimitError::EditTooLarge`] if the clipped region exceeds
    /// [`VoxelEdit::MAX_VOLUME`].
    pub fn from_fill(region: Region, block: Block) -> Result<Self, VoxelLimitError> {
        let region = Self::clip_region(region)?;
        Ok(Self { region, runs: vec![(block, region.volume() as u32)] })
    }

    /// Creates an edit that sets each position of `region`, clipped to the world bounds, to
    /// `get_block(position)`.
    ///
    /// # Errors
    ///
    /// Returns [`VoxelLimitError::EditTooLarge`] if the clipped region exceeds
    /// [`VoxelEdit::MAX_VOLUME`].
    pub fn from_fn(
        region: Region,
        get_block: impl Fn(IVec3) -> Block,
    ) -> Result<Self, VoxelLimitError> {
        let mut edit = Self { region: Self::clip_region(region)?, runs: Vec::new() };
        // The iteration order must match that of `Voxels::replace_blocks`.
        for chunk_position in Chunk::to_chunk_region(region).positions() {
            region
                .compute_intersection(Chunk::block_bounds(chunk_position))
                .positions()
                .for_each(|position| edit.push_block(get_block(position)));
        }
        Ok(edit)
    }

    /// Returns the intersection of `region` and [`Voxels::BOUNDS`].
    ///
    /// # Errors
    ///
    /// Returns [`VoxelLimitError::EditTooLarge`] if the intersection exceeds
    /// [`VoxelEdit::MAX_VOLUME`].
    pub fn clip_region(region: Region) -> Result<Region, VoxelLimitError> {
        let region = region.compute_intersection(Voxels::BOUNDS);
        (region.volume() <= Self::MAX_VOLUME).then_some(region).ok_or(VoxelLimitError::EditTooLarge)
    }

    fn push_block(&mut self, block: Block) {
        match self.runs.last_mut() {
            Some((last_block, run_length)) if *last_block == block => *run_length += 1,
            _ => self.runs.push((block, 1)),
        }
    }

    /// Returns the region that the edit overwrites.
    pub fn region(&self) -> Region {
        self.region
    }

    /// Returns the number of runs of equal blocks, which determines the edit's memory use.
    pub fn run_count(&self) -> usize {
        self.runs.len()
    }

    /// Counts the positions at which this edit and `other` have different blocks. Both must cover
    /// the same region.
    pub fn count_differences(&self, other: &Self) -> u64 {
        let mut other_runs = other.runs.iter().copied();
        let mut other_run = (Block::AIR, 0);
        let mut difference_count = 0;
        for &(block, mut remaining) in &self.runs {
            while remaining > 0 {
                if other_run.1 == 0 {
                    let Some(next_run) = other_runs.next() else { return difference_count };
                    other_run = next_run;
                }
                let overlap = remaining.min(other_run.1);
                difference_count += u64::from(overlap) * u64::from(block != other_run.0);
                remaining -= overlap;
                other_run.1 -= overlap;
            }
        }
        difference_count
    }

    /// Applies the edit to `voxels`, and returns the inverse edit.
    ///
    /// # Errors
    ///
    /// Returns [`VoxelLimitError::TooManyChunks`] if the edit could exceed the chunk limit.
    /// `voxels` is then unchanged.
    pub fn apply_to_voxels(&self, voxels: &mut Voxels) -> Result<Self, VoxelLimitError> {
        let mut new_blocks =
            self.runs.iter().flat_map(|&(block, count)| iter::repeat_n(block, count as usize));
        let mut inverse = Self { region: self.region, runs: Vec::new() };
        voxels.replace_blocks(self.region, |old_block| {
            inverse.push_block(old_block);
            new_blocks.next().unwrap_or(old_block)
        })?;
        Ok(inverse)
    }
}
