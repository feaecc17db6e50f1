//! The picture's pixel format: a colour, a material glyph and a surface class in one `u32`.
//!
//! Storing these in each sample lets one glyph stage serve every mode: it can distinguish a sprite
//! from the level, and the glyphs move with the level.

use bytemuck::{Pod, Zeroable};

use super::{MaterialGlyph, Rgb};

/// The class of a [`PackedSample`], which determines how it is converted to a glyph and two colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Surface {
    /// The sky, which is drawn almost without glyphs.
    Sky,
    /// Ceilings and background scenery, which are drawn with low contrast.
    Backdrop,
    /// Floors and other walkable surfaces.
    Ground,
    /// Walls and other surfaces that block movement.
    Wall,
    /// Floors that damage the player.
    Hazard,
    /// Interactive level geometry, such as a door or an exit. It has the brightest foreground.
    Feature,
    /// Sprites: heroes, enemies and pickups. They are drawn as solid mosaics instead of text.
    Figure,
    /// An overlay glyph, written by [`Picture::put_letter`](super::Picture::put_letter).
    Letter,
}

impl Surface {
    /// All variants, indexed by discriminant.
    pub(super) const ALL: [Self; 8] = {
        use Surface::*;
        [Sky, Backdrop, Ground, Wall, Hazard, Feature, Figure, Letter]
    };

    /// Returns the discriminant, shifted to the surface field of a [`PackedSample`].
    #[inline(always)]
    pub(crate) const fn to_sample_bits(self) -> u32 {
        (self as u32) << SURFACE_SHIFT
    }
}

/// One pixel of a [`Picture`](super::Picture): a colour, a material glyph and a [`Surface`].
///
/// Bits 0 to 23 store the colour, 24 to 28 the glyph index, and 29 to 31 the surface.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct PackedSample(u32);

const MATERIAL_GLYPH_SHIFT: u32 = 24;
const SURFACE_SHIFT: u32 = MATERIAL_GLYPH_SHIFT + MaterialGlyph::BIT_COUNT;

impl PackedSample {
    /// A transparent pixel in an [`PixelArt`](super::PixelArt).
    pub const TRANSPARENT: Self = Self(0);
    /// The bit mask of the material glyph field.
    pub(crate) const MATERIAL_GLYPH_MASK: u32 =
        ((1 << MaterialGlyph::BIT_COUNT) - 1) << MATERIAL_GLYPH_SHIFT;
    /// The lowest surface index that denotes a sprite or an overlay glyph, not level geometry.
    pub(super) const FIRST_SPRITE_SURFACE_INDEX: i16 = Surface::Figure as i16;

    #[inline]
    pub(super) const fn new(colour: Rgb, surface: Surface) -> Self {
        Self(colour.0 & 0xff_ffff | surface.to_sample_bits())
    }

    /// Returns the colour, which is stored in bits 0 to 23.
    #[inline]
    pub const fn colour(self) -> Rgb {
        Rgb(self.0 & 0xff_ffff)
    }

    /// Returns the surface class, which is stored in bits 29 to 31.
    #[inline]
    pub const fn surface(self) -> Surface {
        Surface::ALL[self.surface_index() as usize]
    }

    /// Returns a sample with `colour`, and with the surface and material glyph of `self`.
    #[inline]
    pub const fn with_colour(self, colour: Rgb) -> Self {
        Self(self.0 & 0xff00_0000 | colour.0)
    }

    /// Returns a sample with the material glyph of `source`, such as a texel, and with the colour
    /// and surface of `self`.
    #[inline(always)]
    pub const fn with_material_glyph_from(self, source: Self) -> Self {
        Self(self.0 & !Self::MATERIAL_GLYPH_MASK | source.0 & Self::MATERIAL_GLYPH_MASK)
    }

    #[inline(always)]
    pub(crate) const fn with_material_glyph(self, glyph: MaterialGlyph) -> Self {
        self.with_material_glyph_from(Self((glyph.0 as u32) << MATERIAL_GLYPH_SHIFT))
    }

    #[inline(always)]
    pub(super) const fn surface_index(self) -> u32 {
        self.0 >> SURFACE_SHIFT
    }

    /// Returns whether the surface is [`Surface::Figure`] or [`Surface::Letter`].
    #[inline(always)]
    pub(crate) const fn is_sprite_or_overlay(self) -> bool {
        self.surface_index() >= Self::FIRST_SPRITE_SURFACE_INDEX as u32
    }
}
