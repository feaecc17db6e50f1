//! The character sets that displays support, and ASCII fallbacks for other characters.

use std::sync::LazyLock;

use bevy::prelude::*;

use super::{
    Rgb, Screen, ScreenCell, font,
    mosaic::{self, OctantMask},
};

/// The highest mosaic resolution that a display supports. The front end sets this resource.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum GlyphSet {
    /// Printable ASCII only, with no mosaic characters.
    Ascii,
    /// Half blocks (1x2 per cell), as on the Linux console.
    Halves,
    /// Quadrant blocks (2x2 per cell), which nearly all terminals support.
    Quadrants,
    /// Octant blocks (2x4 per cell), with one octant per sample.
    #[default]
    Octants,
}

/// The ASCII fallbacks for mosaic characters. Alphabetic glyphs are excluded as visual noise.
const MOSAIC_FALLBACK_GLYPHS: &str = "\"',-./:<=>[\\]^_`|";
/// The factor by which a fallback cell's background is mixed with its foreground, per unit of
/// mosaic coverage. It compensates for the ASCII glyph covering fewer pixels than the mosaic.
const COVERAGE_COMPENSATION: f32 = 0.6;
/// The background brightness of the `#` that replaces a full block, relative to its foreground.
const FULL_BLOCK_BACKGROUND_GAIN: f32 = 0.8;

/// Replaces every non-ASCII glyph in `screen` with an ASCII fallback. The colours of mosaic cells
/// are also adjusted, to compensate for the lower pixel coverage.
pub fn replace_non_ascii_glyphs(screen: &mut Screen) {
    for cell in screen.cells_mut().iter_mut().filter(|cell| !cell.glyph.is_ascii()) {
        match mosaic::find_octant_mask(cell.glyph) {
            Some(mask) => *cell = convert_mosaic_to_ascii(*cell, mask),
            None => cell.glyph = get_ascii_fallback(cell.glyph),
        }
    }
}

fn get_ascii_fallback(glyph: char) -> char {
    match glyph {
        '─' => '-',
        '│' => '|',
        '┌' | '┐' | '└' | '┘' | '╖' | '♥' => '+',
        '←' | '◀' => '<',
        '→' | '▶' | '»' => '>',
        '↑' | '▲' => '^',
        '↓' | '▼' => 'v',
        '♦' | '•' => '*',
        '°' => 'o',
        '≈' => '~',
        '░' => '.',
        '▒' => ':',
        '▓' => '%',
        _ => '?',
    }
}

/// Approximates `cell`, whose mosaic glyph fills the octants in `mask`, with an ASCII glyph.
///
/// The majority colour becomes the background, so that sprites stay solid. The remaining octants
/// become the glyph with the most similar shape.
fn convert_mosaic_to_ascii(cell: ScreenCell, mask: OctantMask) -> ScreenCell {
    static GLYPHS_BY_MASK: LazyLock<[char; 256]> =
        LazyLock::new(|| std::array::from_fn(|mask| find_closest_glyph(mask as OctantMask)));
    let (glyph_mask, foreground, background) = match mask.count_ones() {
        8 => {
            let background = Rgb::BLACK.mix(cell.foreground, FULL_BLOCK_BACKGROUND_GAIN);
            return ScreenCell { glyph: '#', background, ..cell };
        }
        5.. => (!mask, cell.background, cell.foreground),
        _ => (mask, cell.foreground, cell.background),
    };
    let coverage = glyph_mask.count_ones() as f32 / 8.0;
    let background = background.mix(foreground, coverage * COVERAGE_COMPENSATION);
    ScreenCell { glyph: GLYPHS_BY_MASK[usize::from(glyph_mask)], foreground, background }
}

/// Returns the glyph in [`MOSAIC_FALLBACK_GLYPHS`] whose bitmap correlates best with `mask`.
fn find_closest_glyph(mask: OctantMask) -> char {
    let compute_correlation = |glyph: char| {
        let bitmap = font::get_bitmap(glyph);
        // The coverage of one 4x4-pixel octant, minus the coverage of the whole bitmap.
        let compute_deviation = |octant: u32| {
            let pixels =
                (0..16).map(|pixel| (octant % 2 * 4 + pixel % 4, octant / 2 * 4 + pixel / 4));
            pixels.filter(|&(x, y)| bitmap.is_pixel_set(x, y)).count() as f32 / 16.0
                - bitmap.compute_coverage()
        };
        let masked_sum: f32 =
            (0..8).filter(|octant| mask >> octant & 1 == 1).map(compute_deviation).sum();
        masked_sum / (0..8).map(|octant| compute_deviation(octant).powi(2)).sum::<f32>().sqrt()
    };
    MOSAIC_FALLBACK_GLYPHS
        .chars()
        .max_by(|&a, &b| compute_correlation(a).total_cmp(&compute_correlation(b)))
        .unwrap_or(' ')
}
