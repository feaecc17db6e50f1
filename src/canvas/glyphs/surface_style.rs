//! Lookup tables for text rendering: glyphs, colour gains and edge thresholds for each surface.

use std::{array, sync::LazyLock};

use fearless_simd::{prelude::*, u8x16, u8x32};

use super::simd_i16::{FIXED_POINT_ONE, I16Lanes, Rgbx16, map_channels, multiply_fixed_point};
use crate::canvas::{MaterialGlyph, Surface};

/// The text rendering parameters of one [`Surface`].
struct SurfaceStyle {
    /// The background brightness relative to the sample colour, at each end of
    /// [`BACKGROUND_GAIN_LUMAS`]. The second value prevents snow and daylight from turning grey.
    background_gains: [f32; 2],
    /// The foreground brightness relative to the sample colour.
    foreground_gain: f32,
    /// The luma difference that an edge needs for a stroke, as a fraction of the cell's luma.
    edge_threshold: f32,
    /// The glyphs for samples with no material glyph, from dark to light.
    default_glyphs: &'static str,
}

const fn get_surface_style(surface: Surface) -> SurfaceStyle {
    let (background_gains, foreground_gain, edge_threshold, default_glyphs) = match surface {
        Surface::Sky => ([0.95, 1.0], 1.35, 0.16, " "),
        Surface::Backdrop => ([0.8, 0.9], 1.6, 0.2, " "),
        Surface::Ground => ([0.62, 0.96], 1.55, 0.2, " ..::;;;"),
        Surface::Wall => ([0.54, 0.68], 1.75, 0.36, ".:=+*#%@"),
        Surface::Hazard => ([0.95, 0.9], 2.2, 2.5, "~"),
        Surface::Feature => ([0.95, 0.7], 2.55, 2.5, "="),
        Surface::Figure | Surface::Letter => ([1.0, 1.0], 1.0, 2.5, " "),
    };
    SurfaceStyle { background_gains, foreground_gain, edge_threshold, default_glyphs }
}

/// The luma range over which the two [`SurfaceStyle::background_gains`] are interpolated.
const BACKGROUND_GAIN_LUMAS: [i16; 2] = [70, 175];
/// The luma below which a cell's glyph is a space.
const MIN_GLYPH_LUMA: u32 = 8;

/// A byte-shuffle lookup table from surface index to one field of [`SurfaceStyle`], in units of
/// 1/[`FIXED_POINT_ONE`].
#[derive(Clone, Copy)]
pub(super) struct SurfaceTable([u8; 16]);

macro_rules! build_surface_table {
    ($($field:tt)*) => {{
        let mut table = [0; 16];
        let mut index = 0;
        while index < Surface::ALL.len() {
            let value = get_surface_style(Surface::ALL[index]).$($field)*;
            table[index] = (value * FIXED_POINT_ONE as f32).round() as u8;
            index += 1;
        }
        SurfaceTable(table)
    }};
}

pub(super) const FOREGROUND_GAINS: SurfaceTable = build_surface_table!(foreground_gain);
pub(super) const EDGE_THRESHOLDS: SurfaceTable = build_surface_table!(edge_threshold);
const DARK_BACKGROUND_GAINS: SurfaceTable = build_surface_table!(background_gains[0]);
const BRIGHT_BACKGROUND_GAINS: SurfaceTable = build_surface_table!(background_gains[1]);

impl SurfaceTable {
    #[inline(always)]
    pub fn gather_values<S: Simd>(self, surfaces: I16Lanes<S>) -> I16Lanes<S> {
        let table = u8x32::block_splat(u8x16::load_array(surfaces.token(), self.0));
        // The high byte of each lane selects entry 15, which is 0, to zero-extend the result.
        table.swizzle_dyn_within_blocks((surfaces | 15 << 8).to_bytes()).bitcast()
    }
}

/// Returns the background colours for cells with the given `colours`, `lumas` and `surfaces`.
#[inline(always)]
pub(super) fn compute_backgrounds<S: Simd>(
    colours: Rgbx16<S>,
    lumas: I16Lanes<S>,
    surfaces: I16Lanes<S>,
) -> Rgbx16<S> {
    let [dark_luma, bright_luma] = BACKGROUND_GAIN_LUMAS;
    let slope = FIXED_POINT_ONE * FIXED_POINT_ONE / (bright_luma - dark_luma);
    let weights =
        (((lumas - dark_luma) * slope) >> FIXED_POINT_ONE.ilog2()).max(0).min(FIXED_POINT_ONE);
    let dark_gains = DARK_BACKGROUND_GAINS.gather_values(surfaces);
    let bright_gains = BRIGHT_BACKGROUND_GAINS.gather_values(surfaces);
    let gains = dark_gains
        + (((bright_gains - dark_gains) * weights + FIXED_POINT_ONE / 2)
            >> FIXED_POINT_ONE.ilog2());
    map_channels!(|colours| multiply_fixed_point(colours, gains))
}

/// A lookup table from a sample's tag (256 values) and luma (32 levels) to an ASCII glyph.
///
/// The second half maps each ASCII code to itself, so that strokes use the same lookup.
pub(super) struct GlyphTable(Box<[u8; 2 * Self::MATERIAL_ENTRY_COUNT]>);

impl GlyphTable {
    const MATERIAL_ENTRY_COUNT: usize = 256 * 32;

    /// Builds the table by calling `select_glyph(surface, luma, material_glyph)` for its entries.
    fn new(select_glyph: fn(Surface, u32, char) -> char) -> Self {
        Self(Box::new(array::from_fn(|index| {
            if let Some(ascii_code) = index.checked_sub(Self::MATERIAL_ENTRY_COUNT) {
                return ascii_code as u8;
            }
            let tag = index / 32;
            let luma = index as u32 % 32 * 8;
            let surface = Surface::ALL[tag >> MaterialGlyph::BIT_COUNT];
            let ramp = get_surface_style(surface).default_glyphs.as_bytes();
            let default_glyph = char::from(ramp[luma as usize * ramp.len() / 256]);
            let glyph = MaterialGlyph((tag % (1 << MaterialGlyph::BIT_COUNT)) as u8)
                .to_char()
                .unwrap_or(default_glyph);
            if luma < MIN_GLYPH_LUMA { b' ' } else { select_glyph(surface, luma, glyph) as u8 }
        })))
    }

    /// Returns the table indices for cells with the given `tags` and `lumas`.
    #[inline(always)]
    pub fn compute_material_indices<S: Simd>(tags: I16Lanes<S>, lumas: I16Lanes<S>) -> I16Lanes<S> {
        tags << 5 | lumas >> 3
    }

    /// Returns the table indices of `ascii_codes`.
    #[inline(always)]
    pub fn compute_ascii_indices<S: Simd>(ascii_codes: I16Lanes<S>) -> I16Lanes<S> {
        ascii_codes + Self::MATERIAL_ENTRY_COUNT as i16
    }

    #[inline(always)]
    pub fn glyph_at(&self, index: i16) -> char {
        self.0[index as usize % self.0.len()].into()
    }
}

pub(super) fn get_colour_glyph_table() -> &'static GlyphTable {
    static TABLE: LazyLock<GlyphTable> = LazyLock::new(|| GlyphTable::new(|_, _, glyph| glyph));
    &TABLE
}

/// Returns the table for monochrome output, which represents low luma with sparser glyphs.
pub(super) fn get_mono_glyph_table() -> &'static GlyphTable {
    static TABLE: LazyLock<GlyphTable> = LazyLock::new(|| {
        GlyphTable::new(|surface, luma, glyph| match (surface, luma) {
            (Surface::Hazard | Surface::Feature, _) => glyph,
            (Surface::Sky | Surface::Backdrop, ..72) | (Surface::Ground, ..32) | (_, ..16) => ' ',
            (Surface::Wall, ..32) => '.',
            (Surface::Wall, ..48) if glyph != ' ' => ':',
            _ => glyph,
        })
    });
    &TABLE
}
