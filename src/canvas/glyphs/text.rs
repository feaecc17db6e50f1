//! Renders level geometry as bright text on a darker background.
//!
//! A cell that contains an edge gets a stroke glyph. Any other cell gets its material glyph.

use fearless_simd::prelude::*;

use super::{
    batch::CellBatch,
    simd_i16::{
        BATCH_SIZE, FIXED_POINT_ONE, I16Lanes, Rgbx16, divide_lanes, map_channels,
        multiply_fixed_point,
    },
    strokes::EdgeStrokes,
    surface_style::{self, GlyphTable},
};
use crate::canvas::{Rgb, ScreenCell};

/// The luma difference that an edge must exceed to get a stroke in a black cell. The threshold
/// increases with the cell's luma, and is halved for an edge between two surface classes.
const BASE_EDGE_THRESHOLD: i16 = 8;
/// The offset added to each foreground channel after the gain, so that dark text stays visible.
const FOREGROUND_OFFSET: i16 = 14;
/// The additional foreground gain of a stroke, in units of 1/[`FIXED_POINT_ONE`].
const STROKE_GAIN: i16 = 77;
/// The fraction of clipped gain that mixes the colour with white, in units of
/// 1/[`FIXED_POINT_ONE`].
const OVERFLOW_DESATURATION: i16 = 39;

/// The text glyph and the two colours of each cell in a batch.
pub(super) struct TextBatch {
    glyph_table: &'static GlyphTable,
    /// The index of each cell's glyph in `glyph_table`.
    glyph_indices: [i16; BATCH_SIZE],
    foregrounds: [Rgb; BATCH_SIZE],
    backgrounds: [Rgb; BATCH_SIZE],
}

impl TextBatch {
    #[inline(always)]
    pub fn from_batch<S: Simd>(batch: CellBatch<S>, glyph_table: &'static GlyphTable) -> Self {
        let colours = batch.compute_mean_colours();
        let strokes = EdgeStrokes::detect_edges(batch);
        let lumas = colours.luma();
        let surfaces = batch.centre_samples().surface_indices();
        let thresholds =
            multiply_fixed_point(lumas, surface_style::EDGE_THRESHOLDS.gather_values(surfaces))
                + BASE_EDGE_THRESHOLD;
        let has_stroke =
            strokes.luma_deltas.simd_gt(strokes.is_outline.select(thresholds >> 1, thresholds));
        let gains = surface_style::FOREGROUND_GAINS.gather_values(surfaces);
        let stroke_gains = multiply_fixed_point(gains, I16Lanes::splat(gains.token(), STROKE_GAIN));
        let material_indices =
            GlyphTable::compute_material_indices(batch.centre_samples().tags(), lumas);
        Self {
            glyph_table,
            glyph_indices: has_stroke
                .select(GlyphTable::compute_ascii_indices(strokes.glyphs), material_indices)
                .to_array(),
            foregrounds: apply_gains(colours, has_stroke.select(stroke_gains, gains))
                .to_rgb_array(),
            backgrounds: surface_style::compute_backgrounds(colours, lumas, surfaces)
                .to_rgb_array(),
        }
    }

    #[inline(always)]
    pub fn cell_at(&self, index: usize) -> ScreenCell {
        let glyph = self.glyph_table.glyph_at(self.glyph_indices[index]);
        ScreenCell {
            glyph,
            foreground: self.foregrounds[index],
            background: self.backgrounds[index],
        }
    }
}

/// Multiplies `colours` by `gains`, in units of 1/[`FIXED_POINT_ONE`], preserving hue.
#[inline(always)]
fn apply_gains<S: Simd>(colours: Rgbx16<S>, gains: I16Lanes<S>) -> Rgbx16<S> {
    let max_channels = colours.red.max(colours.green).max(colours.blue);
    let max_product = I16Lanes::splat(gains.token(), (255 - FOREGROUND_OFFSET) * FIXED_POINT_ONE);
    // Fast path: usually no lane overflows, so no division is needed.
    if multiply_fixed_point(max_channels, gains).simd_lt(255 - FOREGROUND_OFFSET).all_true() {
        return map_channels!(|colours| multiply_fixed_point(colours, gains) + FOREGROUND_OFFSET);
    }
    let clamped_gains = gains.min(divide_lanes(max_product, max_channels.max(1)));
    let scaled =
        map_channels!(|colours| multiply_fixed_point(colours, clamped_gains) + FOREGROUND_OFFSET);
    let white_fractions = divide_lanes((gains - clamped_gains) * OVERFLOW_DESATURATION, gains);
    map_channels!(|scaled| scaled + multiply_fixed_point(scaled ^ 255, white_fractions))
}
