//! Unicode block mosaic characters (halves, quadrants and octants) and their 2x4 bit masks.

use std::{collections::HashMap, sync::LazyLock};

/// One bit per octant of a cell, in row-major order from the top left, as Unicode numbers them.
pub type OctantMask = u8;

/// The first code point of the Unicode 16 octant characters. They are sorted by mask, and omit the
/// masks that already had a character.
const FIRST_OCTANT_CODE_POINT: u32 = 0x1_cd00;
/// The quadrant characters, indexed by a 4-bit quadrant mask.
const QUADRANTS: [char; 16] =
    [' ', '▘', '▝', '▀', '▖', '▌', '▞', '▛', '▗', '▚', '▐', '▜', '▄', '▙', '▟', '█'];
const LOWER_BLOCKS: [(OctantMask, char); 2] = [(0xc0, '▂'), (0xfc, '▆')];
/// The masks whose characters are in other Unicode ranges, which some terminals with octant support
/// lack. Each is drawn as its complement, with foreground and background swapped.
const UNSUPPORTED_MASKS: [OctantMask; 8] = [0x01, 0x02, 0x40, 0x80, 0x03, 0x3f, 0x14, 0x28];

/// The mosaic characters, indexed by [`OctantMask`]. `None` for the [`UNSUPPORTED_MASKS`].
pub static GLYPHS: LazyLock<[Option<char>; 256]> = LazyLock::new(|| {
    let mut glyphs = [None; 256];
    let quadrants = (0..).zip(QUADRANTS).map(|(mask, glyph)| (expand_quadrant_mask(mask), glyph));
    for (mask, glyph) in quadrants.chain(LOWER_BLOCKS) {
        glyphs[usize::from(mask)] = Some(glyph);
    }
    let mut octants = (FIRST_OCTANT_CODE_POINT..).filter_map(char::from_u32);
    for mask in (0..=OctantMask::MAX).filter(|mask| !UNSUPPORTED_MASKS.contains(mask)) {
        glyphs[usize::from(mask)].get_or_insert_with(|| octants.next().unwrap_or('█'));
    }
    glyphs
});

/// Converts a 4-bit `quadrant_mask`, in row-major order from the top left, to an octant mask.
pub fn expand_quadrant_mask(quadrant_mask: u8) -> OctantMask {
    (quadrant_mask & 3) * 0b0101 + (quadrant_mask >> 2) * 0b0101_0000
}

/// Returns the mask of `glyph`, or `None` if it is not in [`GLYPHS`].
pub fn find_octant_mask(glyph: char) -> Option<OctantMask> {
    static MASKS_BY_GLYPH: LazyLock<HashMap<char, OctantMask>> = LazyLock::new(|| {
        GLYPHS
            .iter()
            .zip(0..=OctantMask::MAX)
            .filter_map(|(glyph, mask)| Some(((*glyph)?, mask)))
            .collect()
    });
    MASKS_BY_GLYPH.get(&glyph).copied()
}
