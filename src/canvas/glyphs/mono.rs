//! The `mono` style: black and white text, with sprites drawn as white silhouettes.

use std::array;

use fearless_simd::prelude::*;

use super::{
    batch::CellBatch,
    simd_i16::{BATCH_SIZE, I16Lanes, iter_set_lanes},
    surface_style,
    text::TextBatch,
};
use crate::canvas::{
    GlyphSet, PackedSample, Rgb, Screen, ScreenCell, Surface,
    mosaic::{self, OctantMask},
};

/// The luma above which a sprite's sample is white. Darker details, such as outlines, are black.
const SILHOUETTE_LUMA_THRESHOLD: i16 = 48;

/// Returns the monochrome cells of `batch`. In a cell that contains a sprite, all other samples
/// are black, which gives the sprite a dark border.
#[inline(always)]
pub(super) fn render_cells<S: Simd>(
    batch: CellBatch<S>,
    glyph_set: GlyphSet,
) -> [ScreenCell; BATCH_SIZE] {
    let text = TextBatch::from_batch(batch, surface_style::get_mono_glyph_table());
    let mut cells =
        array::from_fn(|y| ScreenCell { glyph: text.cell_at(y).glyph, ..ScreenCell::BLANK });
    let surfaces = batch.centre_samples().surface_indices();
    let is_inverted =
        surfaces.simd_eq(Surface::Feature as i16) | surfaces.simd_eq(Surface::Hazard as i16);
    for y in iter_set_lanes(is_inverted) {
        cells[y] = make_inverted_cell(cells[y].glyph);
    }
    let mut masks = I16Lanes::splat(surfaces.token(), 0);
    for octant in 0..8 {
        let samples = batch.samples_at(octant);
        let is_white = samples.surface_indices().simd_ge(PackedSample::FIRST_SPRITE_SURFACE_INDEX)
            & samples.luma.simd_gt(SILHOUETTE_LUMA_THRESHOLD);
        masks |= is_white.to_vector() & 1 << octant;
    }
    for y in iter_set_lanes(batch.compute_sprite_mask()) {
        let glyph = select_silhouette_glyph(masks[y] as OctantMask, glyph_set);
        cells[y] = ScreenCell { glyph, ..ScreenCell::BLANK };
    }
    cells
}

/// Returns the mosaic character for `mask` at the resolution of `glyph_set`, or at quadrant
/// resolution if `mask` has no octant character. A half or a quadrant is filled if at least half of
/// its octants are set.
fn select_silhouette_glyph(mask: OctantMask, glyph_set: GlyphSet) -> char {
    let downsample_mask = |quadrant_masks: &[u8]| {
        let regions = quadrant_masks.iter().copied().map(mosaic::expand_quadrant_mask);
        let filled_mask: OctantMask =
            regions.filter(|region| (mask & region).count_ones() * 2 >= region.count_ones()).sum();
        mosaic::GLYPHS[usize::from(filled_mask)].unwrap_or(' ')
    };
    match (glyph_set, mosaic::GLYPHS[usize::from(mask)]) {
        (GlyphSet::Octants | GlyphSet::Ascii, Some(glyph)) => glyph,
        (GlyphSet::Halves, _) => downsample_mask(&[0b0011, 0b1100]),
        _ => downsample_mask(&[1, 2, 4, 8]),
    }
}

/// Returns `glyph` in black on white, which highlights overlay glyphs, features and hazards.
pub(super) fn make_inverted_cell(glyph: char) -> ScreenCell {
    ScreenCell { glyph, foreground: Rgb::BLACK, background: Rgb::WHITE }
}

/// Converts every cell of `screen` to white on black, or to black on white if its background luma
/// exceeds both 96 and its foreground luma.
pub fn strip_colour(screen: &mut Screen) {
    for cell in screen.cells_mut() {
        let is_inverted = cell.background.luma() > cell.foreground.luma().max(96);
        cell.foreground = if is_inverted { Rgb::BLACK } else { Rgb::WHITE };
        cell.background = if is_inverted { Rgb::WHITE } else { Rgb::BLACK };
    }
}
