//! The texture atlas, which stores the textures and tints of all block types.

use std::sync::Arc;

use fearless_simd::{mask32x8, prelude::*, u32x4, u32x8};

use crate::{
    canvas::{PackedSample, Rgb, lanes::get_clamped},
    render::Texture,
    world::Block,
};

/// The textures and the tint of one block type.
#[derive(Clone, Debug)]
pub struct BlockMaterial {
    /// The texture of the top and bottom faces.
    pub top_texture: Arc<Texture>,
    /// The texture of the four vertical faces.
    pub side_texture: Arc<Texture>,
    /// The colour by which both textures are multiplied.
    pub tint: Rgb,
}

/// All block textures in one array, so that each SIMD lane can sample a different texture.
pub(super) struct BlockAtlas {
    pub texels: Vec<PackedSample>,
    /// Two entries per block type, starting with air: the side texture, then the top texture. Each
    /// is `[texel_offset, width | height << 16, max_mip_level, tint]`.
    entries: Vec<[u32; 4]>,
}

/// The unpacked atlas entries of eight samples.
pub(super) struct AtlasEntries<S: Simd> {
    pub texel_offset: u32x8<S>,
    pub size: [u32x8<S>; 2],
    pub max_mip_level: u32x8<S>,
    pub tint: u32x8<S>,
}

impl BlockAtlas {
    pub fn new(materials: &[BlockMaterial]) -> Self {
        let mut atlas = Self { texels: vec![PackedSample::TRANSPARENT], entries: vec![[0; 4]; 2] };
        let mut texture_offsets: Vec<(&Arc<Texture>, u32)> = Vec::new();
        let textures = materials.iter().flat_map(|material| {
            [(&material.side_texture, material.tint), (&material.top_texture, material.tint)]
        });
        for (texture, tint) in textures {
            let existing = texture_offsets.iter().find(|(other, _)| Arc::ptr_eq(other, texture));
            let offset = existing.map(|&(_, offset)| offset).unwrap_or_else(|| {
                let offset = atlas.texels.len() as u32;
                atlas.texels.extend(&texture.texels);
                texture_offsets.push((texture, offset));
                offset
            });
            let size = texture.size.x | texture.size.y << 16;
            atlas.entries.push([offset, size, texture.max_mip_level, tint.0]);
        }
        atlas
    }

    pub fn get_tint(&self, block: Block) -> Rgb {
        let [.., tint] = get_clamped(&self.entries, u32::from(block.0) * 2);
        Rgb(tint)
    }

    /// Returns the entries for `blocks`: the top texture in the lanes where `is_horizontal` is set,
    /// and the side texture in the others.
    #[inline(always)]
    pub fn gather_entries<S: Simd>(
        &self,
        blocks: u32x8<S>,
        is_horizontal: mask32x8<S>,
    ) -> AtlasEntries<S> {
        let simd = blocks.token();
        let mut entries = [[0; 4]; 8];
        let indices =
            is_horizontal.select(blocks * 2 + 1, blocks * 2).min(self.entries.len() as u32 - 1);
        for (entry, index) in entries.iter_mut().zip(indices.to_array()) {
            *entry = self.entries[index as usize];
        }
        let low = u32x4::load_four_interleaved(simd, entries[..4].as_flattened());
        let high = u32x4::load_four_interleaved(simd, entries[4..].as_flattened());
        let size = low[1].combine(high[1]);
        AtlasEntries {
            texel_offset: low[0].combine(high[0]),
            size: [size & 0xffff, size >> 16],
            max_mip_level: low[2].combine(high[2]),
            tint: low[3].combine(high[3]),
        }
    }
}
