//! A dense 3D array of blocks, for the clipboard and for selection transforms.

use std::sync::Arc;

use bevy::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::world::{Block, Region, Voxels};

/// An immutable 3D array of blocks. Clones share the storage.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct BlockBuffer {
    pub size: IVec3,
    /// In the order of [`Region::positions`]: X varies fastest, then Z, then Y.
    #[serde(serialize_with = "serialise_blocks", deserialize_with = "deserialise_blocks")]
    blocks: Arc<Vec<Block>>,
}

impl BlockBuffer {
    pub fn from_fn(size: IVec3, compute_block: impl Fn(IVec3) -> Block) -> Self {
        let region = Region::from_min_size(IVec3::ZERO, size);
        let mut blocks = Vec::with_capacity(region.volume() as usize);
        region.positions().for_each(|offset| blocks.push(compute_block(offset)));
        Self { size, blocks: Arc::new(blocks) }
    }

    pub fn from_region(voxels: &Voxels, region: Region) -> Self {
        Self::from_fn(region.size(), |offset| voxels.get_block(region.min + offset))
    }

    /// Returns whether `size` is in range and matches the block count. A buffer from a corrupt save
    /// file can fail this check.
    pub fn is_valid(&self) -> bool {
        let is_size_in_range =
            self.size.min_element() > 0 && self.size.max_element() <= Voxels::SIDE_LENGTH;
        is_size_in_range && self.size.as_usizevec3().element_product() == self.block_count()
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// Returns the block at `offset` from the minimum corner.
    pub fn get(&self, offset: IVec3) -> Block {
        self.blocks[((offset.y * self.size.z + offset.z) * self.size.x + offset.x) as usize]
    }

    /// Returns a copy in which each air block is replaced by the block of `background`.
    pub fn composite_over_background(&self, background: &Self) -> Self {
        let pairs = self.blocks.iter().zip(background.blocks.iter());
        let blocks = pairs.map(|(&front, &back)| if front == Block::AIR { back } else { front });
        Self { size: self.size, blocks: Arc::new(blocks.collect()) }
    }

    /// Returns a copy rotated 90 degrees about the Y axis, clockwise as seen from above.
    pub fn to_rotated(&self) -> Self {
        Self::from_fn(self.size.zyx(), |offset| {
            self.get(IVec3::new(offset.z, offset.y, self.size.z - 1 - offset.x))
        })
    }

    /// Returns a copy reversed along each non-zero component of `axis`.
    pub fn to_mirrored(&self, axis: IVec3) -> Self {
        let axis_mask = axis.cmpne(IVec3::ZERO);
        Self::from_fn(self.size, |offset| {
            self.get(IVec3::select(axis_mask, self.size - 1 - offset, offset))
        })
    }
}

/// The character that encodes block 0. A buffer is serialised as a string with one character per
/// block, whose code point is this one plus the block number. A JSON array of a million numbers
/// would take several frames to write or parse.
const BASE_CHARACTER: char = '0';

fn serialise_blocks<S: Serializer>(blocks: &[Block], serializer: S) -> Result<S::Ok, S::Error> {
    let encode_block = |block: &Block| {
        char::from_u32(BASE_CHARACTER as u32 + u32::from(block.0)).unwrap_or(BASE_CHARACTER)
    };
    serializer.serialize_str(&blocks.iter().map(encode_block).collect::<String>())
}

fn deserialise_blocks<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Arc<Vec<Block>>, D::Error> {
    let decode_block = |character: char| {
        u16::try_from((character as u32).checked_sub(BASE_CHARACTER as u32)?).ok().map(Block)
    };
    let text = String::deserialize(deserializer)?;
    let blocks: Option<Vec<_>> = text.chars().map(decode_block).collect();
    blocks.map(Arc::new).ok_or(de::Error::custom("invalid block character in `blocks`"))
}
