//! The bitmap font: Spleen by Frederic Cambus, extended with all mosaic characters.

use std::sync::LazyLock;

use bevy::{math::UVec2, platform::collections::HashMap};
use spleen_font::PSF2Font;

use super::mosaic::{self, OctantMask};

/// The width and height of a glyph in the large face, in pixels.
pub const GLYPH_SIZE: UVec2 = UVec2::new(8, 16);

/// The 1-bit image of a glyph: one byte per row, with the leftmost pixel in the highest bit.
#[derive(Clone, Copy)]
pub struct GlyphBitmap([u8; 16]);

impl GlyphBitmap {
    pub fn is_pixel_set(self, x: u32, y: u32) -> bool {
        self.0[y as usize] & (0x80 >> x) != 0
    }

    /// Returns whether the pixel at `position` is set when the bitmap is scaled to `size`.
    ///
    /// When downscaling, a pixel is set if any source row that it covers is set, which preserves
    /// thin strokes.
    pub fn is_scaled_pixel_set(self, size: UVec2, position: UVec2) -> bool {
        let start = position * GLYPH_SIZE / size;
        let end = ((position + 1) * GLYPH_SIZE / size).max(start + 1);
        (start.y..end.y).any(|y| self.is_pixel_set(start.x, y))
    }

    fn from_fn(size: UVec2, is_set: impl Fn(UVec2) -> bool) -> Self {
        let mut rows = [0; 16];
        for (y, row) in (0..size.y).zip(&mut rows) {
            *row = (0..size.x).filter(|&x| is_set(UVec2::new(x, y))).map(|x| 0x80 >> x).sum();
        }
        Self(rows)
    }

    fn from_octant_mask(mask: OctantMask) -> Self {
        Self(std::array::from_fn(|y| [0, 0xf0, 0x0f, 0xff][usize::from(mask >> (y / 4 * 2) & 3)]))
    }

    /// Returns the fraction of pixels that are set, in `0.0..=1.0`.
    pub fn compute_coverage(self) -> f32 {
        u128::from_le_bytes(self.0).count_ones() as f32 / 128.0
    }
}

/// The 8x16 bitmaps, keyed by character.
///
/// `spleen-font` parses only PSF2, but its 8x16 face is PSF1: a 4-byte header, 512 bitmaps, and
/// then the UTF-16 code points of each bitmap, terminated by `0xffff`.
static LARGE_BITMAPS: LazyLock<HashMap<char, GlyphBitmap>> = LazyLock::new(|| {
    let (bitmaps, unicode_table) = spleen_font::FONT_8X16[4..].split_at(512 * 16);
    let code_units: Vec<u16> =
        unicode_table.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
    let entries = code_units.split(|&unit| unit == 0xffff).zip(bitmaps.as_chunks().0);
    let mosaics = mosaic::GLYPHS
        .iter()
        .zip(0..=u8::MAX)
        .filter_map(|(glyph, mask)| Some(((*glyph)?, GlyphBitmap::from_octant_mask(mask))));
    entries
        .flat_map(|(codes, &rows)| codes.iter().map(move |&code| (code, GlyphBitmap(rows))))
        .filter_map(|(code, bitmap)| Some((char::from_u32(code.into())?, bitmap)))
        // The width of the soft hyphen and of the typographic spaces varies between terminals.
        .filter(|&(glyph, _)| {
            glyph == ' ' || !(glyph.is_control() || glyph.is_whitespace() || glyph == '\u{ad}')
        })
        .chain(mosaics)
        .collect()
});

/// Iterates over every character of the font and its 8x16 bitmap, in a deterministic order.
pub fn iter_glyphs() -> impl Iterator<Item = (char, GlyphBitmap)> {
    LARGE_BITMAPS.iter().map(|(&glyph, &bitmap)| (glyph, bitmap))
}

/// Returns `glyph` if the font contains it, or `'?'` otherwise.
#[inline]
pub fn sanitise_glyph(glyph: char) -> char {
    if is_drawable(glyph) { glyph } else { '?' }
}

/// Returns whether the font contains `glyph`.
#[inline]
pub fn is_drawable(glyph: char) -> bool {
    matches!(glyph, ' '..='~') || LARGE_BITMAPS.contains_key(&glyph)
}

/// Returns the 8x16 bitmap of `glyph`, or of `'?'` if the font does not contain it.
pub fn get_bitmap(glyph: char) -> GlyphBitmap {
    LARGE_BITMAPS[&sanitise_glyph(glyph)]
}

/// One of the two pixel sizes of the font.
#[derive(Clone, Copy)]
pub enum FontFace {
    /// 8x16 pixels ([`GLYPH_SIZE`]).
    Large,
    /// 6x12 pixels, stored in the top left corner of each [`GlyphBitmap`].
    Small,
}

/// Spleen's 6x12 bitmaps, keyed by character. Missing ones are downscaled from the 8x16 face.
static SMALL_BITMAPS: LazyLock<HashMap<char, GlyphBitmap>> = LazyLock::new(|| {
    let size = FontFace::Small.glyph_size();
    let mut font = PSF2Font::new(spleen_font::FONT_6X12).expect("FONT_6X12 should be valid PSF2");
    let mut load_small_bitmap = |glyph: char, large_bitmap: GlyphBitmap| {
        let Some(rows) = font.glyph_for_utf8(glyph.to_string().as_bytes()) else {
            return GlyphBitmap::from_fn(size, |position| {
                large_bitmap.is_scaled_pixel_set(size, position)
            });
        };
        let rows: Vec<Vec<bool>> = rows.map(Iterator::collect).collect();
        GlyphBitmap::from_fn(size, |position| rows[position.y as usize][position.x as usize])
    };
    iter_glyphs().map(|(glyph, bitmap)| (glyph, load_small_bitmap(glyph, bitmap))).collect()
});

impl FontFace {
    /// Returns the width and height of a glyph, in pixels.
    pub fn glyph_size(self) -> UVec2 {
        match self {
            Self::Large => GLYPH_SIZE,
            Self::Small => UVec2::new(6, 12),
        }
    }

    /// Returns the bitmap of `glyph` in this face, or of `'?'` if the font does not contain it.
    pub fn get_bitmap(self, glyph: char) -> GlyphBitmap {
        match self {
            Self::Large => get_bitmap(glyph),
            Self::Small => SMALL_BITMAPS[&sanitise_glyph(glyph)],
        }
    }
}
