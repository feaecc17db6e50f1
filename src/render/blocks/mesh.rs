//! Chunk meshing: lists the exposed faces of a chunk, with their ambient occlusion.

use bevy::{math::U8Vec3, prelude::*};
use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x8, mask32x8, prelude::*, u32x8};

use super::{
    neighbourhood::{BlockOpacity, ChunkNeighbourhood, NeighbourhoodIndex},
    vec3x8::to_f32x8,
};
use crate::world::{Block, CHUNK_SIZE, Chunk, Region, Voxels};

/// The direction of a face's normal, as an index: west, east, down, up, north, south.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct FaceDirection(pub u32);

impl FaceDirection {
    pub const ALL: [Self; 6] = [Self(0), Self(1), Self(2), Self(3), Self(4), Self(5)];
    pub const WEST: Self = Self(0);
    pub const EAST: Self = Self(1);
    pub const UP: Self = Self(3);
    pub const NORTH: Self = Self(4);
    pub const SOUTH: Self = Self(5);

    #[inline(always)]
    pub fn axis(self) -> usize {
        self.0 as usize / 2
    }

    #[inline(always)]
    pub fn is_positive(self) -> bool {
        self.0 % 2 == 1
    }

    /// Returns the two directions along `axis`, as `[negative, positive]`.
    #[inline(always)]
    pub fn get_axis_directions(axis: usize) -> [Self; 2] {
        [Self(2 * axis as u32), Self(2 * axis as u32 + 1)]
    }

    pub fn normal(self) -> IVec3 {
        IVec3::AXES[self.axis()] * if self.is_positive() { 1 } else { -1 }
    }

    /// Returns the two axes in the plane of the face. For a vertical face, the second axis is y.
    #[inline(always)]
    pub fn tangent_axes(self) -> [usize; 2] {
        [[2, 1], [0, 2], [0, 1]][self.axis()]
    }
}

/// The packed shading attributes of a face.
///
/// Bits 16 to 31 store the block type, 11 to 15 the enclosure, 8 to 10 the direction, and 0 to 7
/// the ambient occlusion, with 2 bits per corner.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct FaceTag(pub u32);

impl FaceTag {
    pub const SKY: Self = Self(0);

    #[inline(always)]
    pub fn block(self) -> Block {
        Block((self.0 >> 16) as u16)
    }

    #[inline(always)]
    pub fn direction(self) -> FaceDirection {
        FaceDirection(self.0 >> 8 & 7)
    }
}

/// The [`FaceTag`]s of eight samples, one per SIMD lane.
#[derive(Clone, Copy)]
pub(super) struct FaceTagx8<S: Simd>(pub u32x8<S>);

impl<S: Simd> FaceTagx8<S> {
    #[inline(always)]
    pub fn blocks(self) -> u32x8<S> {
        self.0 >> 16
    }

    /// Returns a mask of the lanes whose normal is `direction`.
    #[inline(always)]
    pub fn has_direction(self, direction: FaceDirection) -> mask32x8<S> {
        (self.0 & 7 << 8).simd_eq(direction.0 << 8)
    }

    /// Returns a mask of the lanes whose normal is parallel to `axis`, with either sign.
    #[inline(always)]
    pub fn has_normal_axis(self, axis: u32) -> mask32x8<S> {
        (self.0 & 3 << 9).simd_eq(axis << 9)
    }

    /// Returns the opaque fraction of the volume in front of each face, in `0.0..=1.0`.
    #[inline(always)]
    pub fn unpack_enclosures(self) -> f32x8<S> {
        to_f32x8(self.0 >> 11 & ChunkNeighbourhood::MAX_ENCLOSURE)
            * (1.0 / ChunkNeighbourhood::MAX_ENCLOSURE as f32)
    }

    /// Returns the number of occluding blocks, in `0..=3`, at each of the four corners. The corner
    /// index varies fastest along the first tangent axis.
    #[inline(always)]
    pub fn unpack_ambient_occlusions(self) -> [f32x8<S>; 4] {
        let bits = self.0;
        [
            to_f32x8(bits & 3),
            to_f32x8(bits >> 2 & 3),
            to_f32x8(bits >> 4 & 3),
            to_f32x8(bits >> 6 & 3),
        ]
    }
}

/// One exposed unit face of a block.
#[derive(Clone, Copy)]
pub(super) struct BlockFace {
    /// The minimum corner relative to the chunk origin, with one byte each for x, y and z.
    pub packed_corner: u32,
    pub tag: FaceTag,
}

impl BlockFace {
    /// The number of faces that are rasterised together. It is independent of the SIMD level, so
    /// that depth ties are resolved identically on every CPU.
    pub const BATCH_SIZE: usize = 8;

    fn new(corner: U8Vec3, tag: FaceTag) -> Self {
        Self { packed_corner: u32::from_le_bytes(corner.extend(0).into()), tag }
    }

    #[inline(always)]
    pub fn corner(self) -> U8Vec3 {
        U8Vec3::from_slice(&self.packed_corner.to_le_bytes())
    }
}

/// The exposed faces of one chunk. Faces are never merged, so there are no T-junction cracks.
#[derive(Default)]
pub(super) struct ChunkMesh {
    /// The result of [`ChunkMesh::compute_cache_key`] at the last build, or `None` if never built.
    pub cache_key: Option<(u32, i32)>,
    /// The bounding box of the blocks that have an exposed face, or `None` if there are none.
    pub bounds: Option<Region>,
    pub opaque_faces: FaceList,
    pub glass_faces: FaceList,
}

/// The faces of a chunk, grouped by [`MeshBrick`] for occlusion culling.
#[derive(Default)]
pub(super) struct FaceList {
    /// The faces, sorted by brick and then by direction, followed by one batch of padding.
    faces: Vec<BlockFace>,
    /// The bricks that have at least one face.
    pub bricks: Vec<MeshBrick>,
    /// The index in `bricks` of each brick of the chunk, sorted by y, then z, then x.
    brick_indices: Vec<Option<u8>>,
}

/// A 4x4x4 subvolume of a chunk, which is the unit of occlusion culling.
pub(super) struct MeshBrick {
    /// The inclusive minimum and maximum of the blocks with a face, relative to the chunk origin.
    pub bounds: [U8Vec3; 2],
    /// The start offset in [`FaceList::faces`] for each direction, followed by the end offset.
    face_offsets: [u16; 7],
}

impl MeshBrick {
    /// The edge length of a brick, in blocks.
    const SIDE_LENGTH: i32 = 4;
    /// The number of bricks along each axis of a chunk.
    const COUNT_PER_AXIS: i32 = CHUNK_SIZE / Self::SIDE_LENGTH;

    /// Returns `bounds` in world space, for a chunk whose minimum corner is `chunk_origin`.
    #[inline(always)]
    pub fn to_world_region(&self, chunk_origin: IVec3) -> Region {
        Region {
            min: chunk_origin + self.bounds[0].as_ivec3(),
            max: chunk_origin + self.bounds[1].as_ivec3(),
        }
    }
}

impl FaceList {
    pub const MAX_BRICKS: usize = MeshBrick::COUNT_PER_AXIS.pow(3) as usize;

    /// Iterates over indices into `bricks`, starting at the chunk corner nearest to `local_eye`,
    /// which is the camera position relative to the chunk origin.
    #[inline(always)]
    pub fn iter_bricks_front_to_back(&self, local_eye: IVec3) -> impl Iterator<Item = usize> {
        // Inverting the bits of a coordinate reverses the iteration order along its axis.
        let is_reversed = local_eye.cmpge(IVec3::splat(CHUNK_SIZE / 2));
        let masks =
            IVec3::select(is_reversed, IVec3::splat(MeshBrick::COUNT_PER_AXIS - 1), IVec3::ZERO);
        let xor_mask = ((masks.y * MeshBrick::COUNT_PER_AXIS + masks.z) * MeshBrick::COUNT_PER_AXIS
            + masks.x) as usize;
        let mut sorted_indices = [0; Self::MAX_BRICKS];
        let mut count = 0;
        for grid_index in 0..self.brick_indices.len() {
            let brick_index = self.brick_indices[grid_index ^ xor_mask];
            sorted_indices[count % Self::MAX_BRICKS] = brick_index.unwrap_or(0);
            count += usize::from(brick_index.is_some());
        }
        sorted_indices.into_iter().take(count).map(usize::from)
    }

    /// Iterates over the faces of `brick` that have `direction`. Each item is a batch and the
    /// number of valid faces at its start.
    #[inline(always)]
    pub fn iter_batches(
        &self,
        brick: &MeshBrick,
        direction: FaceDirection,
    ) -> impl Iterator<Item = (&[BlockFace; BlockFace::BATCH_SIZE], usize)> {
        let get_offset = |index: u32| usize::from(brick.face_offsets[index as usize]);
        let start = get_offset(direction.0);
        let count = get_offset(direction.0 + 1) - start;
        let batches = &self.faces[start..].as_chunks().0[..count.div_ceil(BlockFace::BATCH_SIZE)];
        batches.iter().enumerate().map(move |(index, batch)| {
            (batch, BlockFace::BATCH_SIZE.min(count - index * BlockFace::BATCH_SIZE))
        })
    }

    /// Appends the exposed faces of the blocks at `local_positions` in `chunk`, and a [`MeshBrick`] for
    /// them if there are any.
    fn add_brick(
        &mut self,
        local_positions: &[IVec3],
        chunk: &Chunk,
        neighbourhood: &ChunkNeighbourhood,
    ) {
        let mut face_offsets = [self.faces.len() as u16; 7];
        let mut bounds = [U8Vec3::MAX, U8Vec3::MIN];
        for direction in FaceDirection::ALL {
            for &position in local_positions {
                let index = NeighbourhoodIndex::new(position);
                if neighbourhood.opacity_at(index.neighbour(direction))
                    < neighbourhood.opacity_at(index)
                {
                    let block = chunk.blocks[Chunk::block_index(position)];
                    let shading_bits = neighbourhood.compute_enclosure(index, direction) << 11
                        | neighbourhood.compute_ambient_occlusion(index, direction);
                    self.faces.push(BlockFace::new(
                        (position + direction.normal().max(IVec3::ZERO)).as_u8vec3(),
                        FaceTag(u32::from(block.0) << 16 | direction.0 << 8 | shading_bits),
                    ));
                    bounds[0] = bounds[0].min(position.as_u8vec3());
                    bounds[1] = bounds[1].max(position.as_u8vec3());
                }
            }
            face_offsets[direction.0 as usize + 1] = self.faces.len() as u16;
        }
        let has_faces = face_offsets[0] < face_offsets[6];
        self.brick_indices.push(has_faces.then_some(self.bricks.len() as u8));
        self.bricks.extend(has_faces.then_some(MeshBrick { bounds, face_offsets }));
    }
}

impl ChunkMesh {
    /// Returns the revision of the chunk at `chunk_position`, and `max_layer` clamped to the
    /// highest layer that can affect its mesh.
    pub fn compute_cache_key(voxels: &Voxels, chunk_position: IVec3, max_layer: i32) -> (u32, i32) {
        (
            voxels.chunk_revision(chunk_position),
            max_layer.min(Chunk::block_bounds(chunk_position).max.y + Chunk::INVALIDATION_MARGIN),
        )
    }

    /// Meshes the chunk at `chunk_position`. Blocks above `max_layer` are treated as air.
    pub fn rebuild_faces(&mut self, voxels: &Voxels, chunk_position: IVec3, max_layer: i32) {
        let cache_key = Some(Self::compute_cache_key(voxels, chunk_position, max_layer));
        *self = Self { cache_key, ..default() };
        let Some(chunk) = voxels.chunk(chunk_position) else { return };
        let neighbourhood = ChunkNeighbourhood::new(voxels, chunk_position, max_layer);
        let mut local_positions = Vec::new();
        let brick_grid =
            Region::from_min_size(IVec3::ZERO, IVec3::splat(MeshBrick::COUNT_PER_AXIS));
        for brick_position in brick_grid.positions() {
            let brick_region = Region::from_min_size(
                brick_position * MeshBrick::SIDE_LENGTH,
                IVec3::splat(MeshBrick::SIDE_LENGTH),
            );
            for (opacity, face_list) in [
                (BlockOpacity::Opaque, &mut self.opaque_faces),
                (BlockOpacity::Glass, &mut self.glass_faces),
            ] {
                local_positions.clear();
                let matching_positions = brick_region.positions().filter(|&position| {
                    neighbourhood.opacity_at(NeighbourhoodIndex::new(position)) == opacity
                });
                matching_positions.for_each(|position| local_positions.push(position));
                face_list.add_brick(&local_positions, chunk, &neighbourhood);
            }
        }
        let padding = [BlockFace::new(U8Vec3::ZERO, FaceTag::SKY); BlockFace::BATCH_SIZE];
        for face_list in [&mut self.opaque_faces, &mut self.glass_faces] {
            face_list.faces.extend(padding);
        }
        let bricks = self.opaque_faces.bricks.iter().chain(&self.glass_faces.bricks);
        self.bounds = bricks
            .map(|brick| brick.to_world_region(chunk_position * CHUNK_SIZE))
            .reduce(Region::compute_union);
    }
}
