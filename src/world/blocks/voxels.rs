//! Block storage in copy-on-write chunks, which snapshots share.

use std::sync::Arc;

use bevy::prelude::*;
use fixedbitset::FixedBitSet;

use super::{Block, CHUNK_SIZE, Chunk, Material, ModelPalette, Region, VoxelEdit};

const CHUNKS_PER_SIDE: i32 = Voxels::SIDE_LENGTH / CHUNK_SIZE;
/// The maximum number of non-empty chunks, which limits block storage to 512 MiB.
const MAX_CHUNKS: usize = 1 << 16;

/// The error for a block world or an edit that exceeds a size limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum VoxelLimitError {
    /// The world exceeds [`Voxels::SIDE_LENGTH`] on an axis.
    #[error("larger than the limit of {} blocks per side", Voxels::SIDE_LENGTH)]
    SideTooLong,
    /// The world would have more than 65,536 non-empty chunks.
    #[error(
        "the world would exceed the limit of {MAX_CHUNKS} chunks of {CHUNK_SIZE}x{CHUNK_SIZE}x{CHUNK_SIZE}"
    )]
    TooManyChunks,
    /// The region of an edit exceeds [`VoxelEdit::MAX_VOLUME`].
    #[error("the box exceeds the limit of {} blocks", VoxelEdit::MAX_VOLUME)]
    EditTooLarge,
}

/// A sparse 3D grid of [`Block`]s, with its material table.
///
/// Cloning is cheap, because chunks are shared and copied on write.
#[derive(Resource, Clone, Default)]
pub struct Voxels {
    /// The chunk slots, indexed by chunk y. A layer is not allocated until it is first written.
    layers: Vec<Arc<[ChunkSlot]>>,
    /// Incremented by each call of `replace_blocks`.
    revision: u32,
    pub(super) materials: Vec<Material>,
    /// The set of block ids whose material is glass.
    pub(super) glass_blocks: FixedBitSet,
    /// The bounding box, in chunk coordinates, of every chunk that has ever been non-empty.
    allocated_chunk_bounds: Option<Region>,
    chunk_count: usize,
    block_count: u64,
    /// The minimum region of an export, in block coordinates, such as the declared bounding box of
    /// an imported model.
    pub(crate) min_export_bounds: Option<Region>,
    pub(crate) model_palette: Option<Arc<ModelPalette>>,
}

/// The storage for one chunk position. `chunk` is `None` if all of its blocks are air.
#[derive(Clone, Default)]
struct ChunkSlot {
    chunk: Option<Arc<Chunk>>,
    /// The world revision of the last write within [`Chunk::INVALIDATION_MARGIN`] of this chunk.
    revision: u32,
}

impl Voxels {
    /// The side length of the world, in blocks.
    pub const SIDE_LENGTH: i32 = 2048;
    /// The region of all valid block positions.
    pub const BOUNDS: Region =
        Region { min: IVec3::ZERO, max: IVec3::splat(Self::SIDE_LENGTH - 1) };

    /// Returns the number of non-air blocks.
    pub fn block_count(&self) -> u64 {
        self.block_count
    }

    /// Returns the block at `position`, or [`Block::AIR`] if `position` is out of bounds.
    #[inline]
    pub fn get_block(&self, position: IVec3) -> Block {
        self.chunk(position >> CHUNK_SIZE.ilog2())
            .map_or(Block::AIR, |chunk| chunk.blocks[Chunk::block_index(position)])
    }

    /// Sets the block at `position`. An out-of-bounds `position` is ignored.
    ///
    /// # Errors
    ///
    /// Returns [`VoxelLimitError::TooManyChunks`] if a new chunk would exceed the chunk limit.
    pub fn set_block(&mut self, position: IVec3, block: Block) -> Result<(), VoxelLimitError> {
        self.replace_blocks(Region::at(position), |_| block)
    }

    /// Replaces each block of `region` with `map_block(block)`, in a deterministic order.
    ///
    /// # Errors
    ///
    /// Returns [`VoxelLimitError::TooManyChunks`] if allocating every chunk of `region` would
    /// exceed the chunk limit. The world is then unchanged.
    pub fn replace_blocks(
        &mut self,
        region: Region,
        mut map_block: impl FnMut(Block) -> Block,
    ) -> Result<(), VoxelLimitError> {
        let chunk_region = Chunk::to_chunk_region(region);
        if self.chunk_count + chunk_region.volume() as usize > MAX_CHUNKS {
            let new_chunk_count =
                chunk_region.positions().filter(|&position| self.chunk(position).is_none()).count();
            (self.chunk_count + new_chunk_count <= MAX_CHUNKS)
                .ok_or(VoxelLimitError::TooManyChunks)?;
        }
        for chunk_position in chunk_region.positions() {
            let layer_index = chunk_position.y as usize;
            self.layers.resize_with(self.layers.len().max(layer_index + 1), default);
            let layer = &mut self.layers[layer_index];
            if layer.is_empty() {
                *layer = vec![ChunkSlot::default(); CHUNKS_PER_SIDE.pow(2) as usize].into();
            }
            let slot = &mut Arc::make_mut(layer)[compute_slot_index(chunk_position)].chunk;
            self.chunk_count += usize::from(slot.is_none());
            let chunk = Arc::make_mut(slot.get_or_insert_with(|| Arc::new(Chunk::EMPTY)));
            self.block_count -= u64::from(chunk.block_count);
            let overlap = region.compute_intersection(Chunk::block_bounds(chunk_position));
            let row_length = overlap.size().x as usize;
            for row_start in overlap.iter_row_starts() {
                for block in &mut chunk.blocks[Chunk::block_index(row_start)..][..row_length] {
                    let old_block = std::mem::replace(block, map_block(*block));
                    chunk.block_count = chunk.block_count + u32::from(*block != Block::AIR)
                        - u32::from(old_block != Block::AIR);
                }
            }
            self.block_count += u64::from(chunk.block_count);
            if chunk.block_count == 0 {
                *slot = None;
                self.chunk_count -= 1;
            } else {
                let added = Region::at(chunk_position);
                self.allocated_chunk_bounds = Some(
                    self.allocated_chunk_bounds.map_or(added, |bounds| bounds.compute_union(added)),
                );
            }
        }
        self.revision += 1;
        let invalidated = Chunk::to_chunk_region(region.grown(Chunk::INVALIDATION_MARGIN));
        for chunk_position in invalidated.positions() {
            if let Some(layer) = self.layers.get_mut(chunk_position.y as usize)
                && !layer.is_empty()
            {
                Arc::make_mut(layer)[compute_slot_index(chunk_position)].revision = self.revision;
            }
        }
        Ok(())
    }

    /// Returns a copy of the world that has the same materials and only the blocks of `region`.
    /// An export of the copy covers at least `region`.
    ///
    /// # Errors
    ///
    /// Returns [`VoxelLimitError::EditTooLarge`] if `region`, clipped to the world bounds, exceeds
    /// [`VoxelEdit::MAX_VOLUME`].
    pub fn crop_to_region(&self, region: Region) -> Result<Self, VoxelLimitError> {
        let mut cropped = Self {
            materials: self.materials.clone(),
            glass_blocks: self.glass_blocks.clone(),
            min_export_bounds: Some(VoxelEdit::clip_region(region)?),
            model_palette: self.model_palette.clone(),
            ..default()
        };
        VoxelEdit::from_fn(region, |position| self.get_block(position))?
            .apply_to_voxels(&mut cropped)?;
        Ok(cropped)
    }

    /// Computes the edits that transform `snapshot` into the current state. `snapshot` must be an
    /// earlier clone of this world.
    ///
    /// # Errors
    ///
    /// Propagates the error of [`VoxelEdit::from_fn`]. Each edit covers at most one chunk, which
    /// is within its limit.
    pub fn compute_edits_since(&self, snapshot: &Self) -> Result<Vec<VoxelEdit>, VoxelLimitError> {
        let find_changed_region = |chunk_position: IVec3| {
            let [new_blocks, old_blocks] = [self, snapshot]
                .map(|voxels| &voxels.chunk(chunk_position).unwrap_or(&Chunk::EMPTY).blocks);
            let positions = (new_blocks != old_blocks)
                .then(|| Chunk::block_bounds(chunk_position).positions())?;
            let changed_positions = positions.filter(|&position| {
                let index = Chunk::block_index(position);
                new_blocks[index] != old_blocks[index]
            });
            changed_positions.map(Region::at).reduce(Region::compute_union)
        };
        self.iter_chunks_changed_since(snapshot.revision)
            .filter_map(find_changed_region)
            .map(|region| VoxelEdit::from_fn(region, |position| self.get_block(position)))
            .collect()
    }

    /// Iterates over the position and the id of every non-air block.
    pub fn iter_blocks(&self) -> impl Iterator<Item = (IVec3, Block)> {
        self.iter_chunks().flat_map(|(chunk_position, chunk)| {
            let solid_blocks =
                chunk.blocks.iter().zip(0..).filter(|&(&block, _)| block != Block::AIR);
            solid_blocks.map(move |(&block, index)| {
                let local_position = IVec3::new(
                    index % CHUNK_SIZE,
                    index / (CHUNK_SIZE * CHUNK_SIZE),
                    index / CHUNK_SIZE % CHUNK_SIZE,
                );
                (chunk_position * CHUNK_SIZE + local_position, block)
            })
        })
    }

    /// Computes the bounding box of the non-air blocks. Returns `None` if the world is empty.
    pub fn compute_bounds(&self) -> Option<Region> {
        self.iter_blocks().map(|(position, _)| Region::at(position)).reduce(Region::compute_union)
    }

    /// Returns whether `region` contains a non-air block.
    pub fn has_block_in(&self, region: Region) -> bool {
        self.iter_chunks_in(region).any(|(chunk_position, chunk)| {
            region
                .compute_intersection(Chunk::block_bounds(chunk_position))
                .positions()
                .any(|position| chunk.blocks[Chunk::block_index(position)] != Block::AIR)
        })
    }

    /// Returns whether a non-empty chunk is less than `distance` blocks from `point`.
    pub fn has_chunk_near(&self, point: Vec3, distance: f32) -> bool {
        let search_region = Region::from_aabb(point - distance, point + distance);
        self.iter_chunks_in(search_region).any(|(chunk_position, _)| {
            let bounds = Chunk::block_bounds(chunk_position);
            point.distance(point.clamp(bounds.corner(0), bounds.corner(7))) < distance
        })
    }

    /// Iterates over every non-empty chunk, with its position in chunk coordinates.
    pub(crate) fn iter_chunks(&self) -> impl Iterator<Item = (IVec3, &Chunk)> {
        self.iter_chunks_in(Self::BOUNDS)
    }

    /// Iterates over every non-empty chunk that overlaps `region`, with its position in chunk
    /// coordinates. `region` is in block coordinates.
    pub(crate) fn iter_chunks_in(&self, region: Region) -> impl Iterator<Item = (IVec3, &Chunk)> {
        self.iter_slots_in(region)
            .filter_map(|(chunk_position, slot)| Some((chunk_position, slot.chunk.as_deref()?)))
    }

    /// Returns the chunk at `chunk_position`, or `None` if it is empty or out of bounds.
    #[inline]
    pub(crate) fn chunk(&self, chunk_position: IVec3) -> Option<&Chunk> {
        self.get_slot(chunk_position)?.chunk.as_deref()
    }

    /// Returns a chunk-aligned bounding box of every block that the world has ever contained.
    pub(crate) fn allocated_bounds(&self) -> Option<Region> {
        self.allocated_chunk_bounds.map(|bounds| {
            Chunk::block_bounds(bounds.min).compute_union(Chunk::block_bounds(bounds.max))
        })
    }

    /// Returns a counter that increases with each write to the world.
    pub(crate) fn revision(&self) -> u32 {
        self.revision
    }

    /// Returns the [`Voxels::revision`] of the last write that can have changed the faces of the
    /// chunk at `chunk_position`.
    pub(crate) fn chunk_revision(&self, chunk_position: IVec3) -> u32 {
        self.get_slot(chunk_position).map_or(0, |slot| slot.revision)
    }

    /// Iterates over the positions of the chunks that were invalidated after `revision`.
    pub(crate) fn iter_chunks_changed_since(&self, revision: u32) -> impl Iterator<Item = IVec3> {
        self.iter_slots_in(Self::BOUNDS)
            .filter(move |(_, slot)| slot.revision > revision)
            .map(|(chunk_position, _)| chunk_position)
    }

    fn iter_slots_in(&self, region: Region) -> impl Iterator<Item = (IVec3, &ChunkSlot)> {
        let chunk_region = self
            .allocated_chunk_bounds
            .map(|bounds| Chunk::to_chunk_region(region).compute_intersection(bounds));
        chunk_region.into_iter().flat_map(Region::iter_row_starts).flat_map(move |row_start| {
            let row_length = chunk_region.map_or(0, |region| region.size().x as usize);
            let row = self.layers[row_start.y as usize].get(compute_slot_index(row_start)..);
            let row = row.unwrap_or_default().iter().take(row_length);
            row.zip(row_start.x..).map(move |(slot, x)| (row_start.with_x(x), slot))
        })
    }

    #[inline]
    fn get_slot(&self, chunk_position: IVec3) -> Option<&ChunkSlot> {
        let is_in_bounds = ((chunk_position.x | chunk_position.z) as u32) < CHUNKS_PER_SIDE as u32;
        let layer = self.layers.get(chunk_position.y as usize).filter(|_| is_in_bounds)?;
        layer.get(compute_slot_index(chunk_position))
    }
}

/// Returns the index of the slot for `chunk_position` within its layer.
#[inline]
fn compute_slot_index(chunk_position: IVec3) -> usize {
    (chunk_position.z * CHUNKS_PER_SIDE + chunk_position.x) as usize
}
