//! Tiling, mipmapped textures and their texel addressing.

use std::ops::Range;

use bevy::math::UVec2;
use fearless_simd::{f32x8, prelude::*, u32x8};

use crate::canvas::{PackedSample, PixelArt, Rgb, Surface, lanes::to_fixed_fraction};

/// The mip level offset of a texel's glyph from its colour, because a glyph covers 2x4 samples.
const GLYPH_MIP_BIAS: usize = 1;

/// A tiling texture with mip levels.
///
/// Each level doubles the filter width of the previous one but keeps the full resolution, so texel
/// addressing is the same at every level.
#[derive(Clone, Debug)]
pub struct Texture {
    pub(super) size: UVec2,
    pub(super) max_mip_level: u32,
    /// The texels of all mip levels, starting at level 0, each in column-major order.
    pub(super) texels: Vec<PackedSample>,
    /// The unfiltered pixels, whose transparency is the alpha mask of a grate.
    pub(super) source_pixels: Vec<PackedSample>,
}

impl Texture {
    /// Creates a texture from the first frame of `art`, and computes its mip levels.
    pub fn new(art: &PixelArt) -> Self {
        let frame = art.frame(0);
        let glyph_config = art.glyph_config();
        let size = frame.size;
        let max_mip_level = size.max_element().next_power_of_two().ilog2();
        let pixels = (0..size.x).flat_map(|x| frame.column(x));
        let colours = pixels.clone().map(|pixel| pixel.colour()).collect();
        let colours = build_mip_chain(colours, size, max_mip_level, Rgb::average_colours);
        let average_densities = |densities: [f32; 4]| densities.iter().sum::<f32>() / 4.0;
        let densities = glyph_config.compute_densities(frame);
        let densities = build_mip_chain(densities, size, max_mip_level, average_densities);
        let texel_count = size.element_product() as usize;
        let make_texel = |(index, colour): (usize, Rgb)| {
            // Level 0 has no bias, because a magnified texel can be larger than a cell.
            let glyph_level = if index < texel_count {
                0
            } else {
                (index / texel_count + GLYPH_MIP_BIAS).min(max_mip_level as usize)
            };
            let density = densities[glyph_level * texel_count + index % texel_count];
            let glyph = glyph_config.glyph_ramp.select_glyph(density);
            colour.on(Surface::Wall).with_material_glyph(glyph)
        };
        Self {
            size,
            max_mip_level,
            source_pixels: pixels.copied().collect(),
            texels: colours.into_iter().enumerate().map(make_texel).collect(),
        }
    }

    /// Returns the range in `texels` of the column at the wrapping texture coordinate `u`, in the
    /// mip level for samples that each cover `texel_area` texels.
    #[inline(always)]
    pub(super) fn compute_column_range(&self, u: f32, texel_area: f32) -> Range<usize> {
        let level = ((texel_area as u32).max(1).ilog2() / 2).min(self.max_mip_level);
        let x = (to_fixed_fraction(u) * self.size.x) >> 16;
        let start = ((level * self.size.x + x) * self.size.y) as usize;
        start..start + self.size.y as usize
    }
}

/// Appends mip levels `1..=max_mip_level` to `values`, a column-major image of `size`. Each value
/// is the `average` of four taps in the previous level, which wrap at the edges.
fn build_mip_chain<T: Copy>(
    mut values: Vec<T>,
    size: UVec2,
    max_mip_level: u32,
    average: impl Fn([T; 4]) -> T,
) -> Vec<T> {
    let width = size.x as usize;
    let height = size.y as usize;
    for level in 0..max_mip_level as usize {
        let negative_offset = (1 << level) / 2;
        let positive_offset = (1_usize << level).div_ceil(2);
        let compute_taps = |centre: usize, length: usize| {
            [
                (centre + length - negative_offset % length) % length,
                (centre + positive_offset) % length,
            ]
        };
        for x in 0..width {
            for y in 0..height {
                let [left, right] = compute_taps(x, width);
                let [top, bottom] = compute_taps(y, height);
                let taps = [(left, top), (left, bottom), (right, top), (right, bottom)];
                values.push(average(taps.map(|(x, y)| values[(level * width + x) * height + y])));
            }
        }
    }
    values
}

/// Returns the mip levels for samples that cover `texel_areas` texels, clamped to `max_levels`.
///
/// Each level covers four times the area of the previous one, so the level is half of the float's
/// exponent.
#[inline(always)]
pub(super) fn compute_mip_levels<S: Simd>(texel_areas: f32x8<S>, max_levels: u32x8<S>) -> u32x8<S> {
    ((texel_areas.max(1.0).to_bits() - 1_f32.to_bits()) >> 24).min(max_levels)
}

/// Returns the texel indices for the texture coordinates `u` and `v`, in units of 1/65536, in the
/// mip `levels` of textures of `width` by `height` texels.
#[inline(always)]
pub(super) fn compute_texel_indices<S: Simd>(
    [width, height]: [u32x8<S>; 2],
    levels: u32x8<S>,
    [u, v]: [u32x8<S>; 2],
) -> u32x8<S> {
    (levels * width + ((u * width) >> 16)) * height + ((v * height) >> 16)
}
