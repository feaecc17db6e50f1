//! Block ids, and the material table that they index.

use serde::{Deserialize, Serialize};

use super::Voxels;
use crate::canvas::Rgb;

/// A block id: 0 for air, or a 1-based index into [`Voxels::materials`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Block(pub u16);

impl Block {
    /// The id of an empty position.
    pub const AIR: Self = Self(0);
}

/// The appearance of a block: a texture, a solid colour or tinted glass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Material {
    /// The textures of the [`BlockKind`](super::BlockKind) with the given name.
    Textured(String),
    /// An opaque solid colour.
    Plain(Rgb),
    /// Transparent glass with the given tint. It casts no shadow.
    Glass(Rgb),
}

impl Voxels {
    /// The maximum number of materials in a saved world.
    pub const MAX_MATERIALS: usize = 4096;

    /// Returns the block id of `material`, adding it to the material table if it is new.
    ///
    /// If the table already has [`Voxels::MAX_MATERIALS`] entries, a new material maps to the
    /// entry with the nearest colour.
    pub fn block_of(&mut self, material: Material) -> Block {
        let index = match self.materials.iter().position(|existing| *existing == material) {
            Some(index) => index,
            None if self.materials.len() < Self::MAX_MATERIALS => {
                return self.add_material(material);
            }
            None => {
                let compute_distance = |&index: &usize| match (&self.materials[index], &material) {
                    (Material::Plain(existing), Material::Plain(requested))
                    | (Material::Glass(existing), Material::Glass(requested)) => {
                        existing.to_vec().distance(requested.to_vec()).to_bits()
                    }
                    _ => u32::MAX,
                };
                (0..self.materials.len()).min_by_key(compute_distance).unwrap_or(0)
            }
        };
        Block(index as u16 + 1)
    }

    /// Appends `material` to the table, even if it is a duplicate, and returns its block id.
    pub(crate) fn add_material(&mut self, material: Material) -> Block {
        if matches!(material, Material::Glass(_)) {
            self.glass_blocks.grow_and_insert(self.materials.len() + 1);
        }
        self.materials.push(material);
        Block(self.materials.len() as u16)
    }

    /// Returns whether `block` is neither air nor glass.
    #[inline]
    pub fn is_opaque(&self, block: Block) -> bool {
        block != Block::AIR && !self.glass_blocks.contains(block.0.into())
    }

    /// Returns the material table. Index `n` holds the material of `Block(n + 1)`.
    pub fn materials(&self) -> &[Material] {
        &self.materials
    }

    /// Returns the material of `block`, or `None` for air or an unknown id.
    pub fn material(&self, block: Block) -> Option<&Material> {
        self.materials.get(usize::from(block.0).checked_sub(1)?)
    }
}
