//! Per-texel glyphs, which distinguish materials in the text styles.
//!
//! Each texel stores a glyph index, which the renderers copy to the picture with its colour. The
//! glyph pattern is therefore fixed in world space and independent of lighting.

use bevy::math::UVec2;
use serde::Deserialize;

use super::{ArtFrame, PackedSample};

/// A 1-based index into the material glyph table, or 0 for [`MaterialGlyph::UNSPECIFIED`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MaterialGlyph(pub(super) u8);

impl MaterialGlyph {
    /// The width in bits of the index field in a [`PackedSample`], which limits the table to 31 glyphs.
    pub(super) const BIT_COUNT: u32 = 5;
    /// The glyph table, starting at index 1.
    const GLYPHS: &str = r#" .,:;'"-_=+*#%&@~^|/\<>()[]oOAD"#;
    /// No material glyph. The sample's surface and luma select the glyph instead.
    pub const UNSPECIFIED: Self = Self(0);
    /// The index of the space character, which leaves only the cell's background visible.
    pub const BLANK: Self = Self(1);

    pub(super) fn to_char(self) -> Option<char> {
        Self::GLYPHS.chars().nth(usize::from(self.0).checked_sub(1)?)
    }
}

/// A material's glyphs, ordered from its darkest texels to its lightest. Never empty.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct GlyphRamp(Vec<MaterialGlyph>);

impl TryFrom<String> for GlyphRamp {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let parse_glyph = |glyph| match MaterialGlyph::GLYPHS.find(glyph) {
            Some(index) => Ok(MaterialGlyph(index as u8 + 1)),
            None => Err(format!(
                "invalid material glyph {glyph:?}: expected a space or one of{}",
                MaterialGlyph::GLYPHS
            )),
        };
        let glyphs = text.chars().map(parse_glyph).collect::<Result<Vec<_>, _>>()?;
        Ok(Self(if glyphs.is_empty() { vec![MaterialGlyph::UNSPECIFIED] } else { glyphs }))
    }
}

impl Default for GlyphRamp {
    /// Returns the ramp for a wall, floor or background whose art does not specify one.
    fn default() -> Self {
        Self::try_from("  .:=+".to_owned()).expect("the default glyph ramp should be valid")
    }
}

impl GlyphRamp {
    /// Returns the glyph for `density`, which is in `0.0..=1.0`.
    pub fn select_glyph(&self, density: f32) -> MaterialGlyph {
        self.0[((density * self.0.len() as f32) as usize).min(self.0.len() - 1)]
    }
}

/// The parameters that control how an [`PixelArt`](super::PixelArt) is converted to glyphs.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct GlyphConfig {
    /// The material glyphs that are used when the art is a texture, a sky or a background.
    #[serde(rename = "glyphs")]
    pub glyph_ramp: GlyphRamp,
    /// The amplitude of the noise added to each pixel's ramp position, in `0.0..=1.0`.
    #[serde(rename = "scatter")]
    pub noise_amplitude: f32,
    /// The character that replaces the sprite when its projected size is too small.
    #[serde(rename = "letter")]
    pub lod_glyph: Option<char>,
}

/// The radius of the cross-shaped filter that computes the local mean luma, in pixels.
const FILTER_RADIUS: usize = 6;
/// The luma difference from the local mean that moves a pixel from the middle of a ramp to its end.
const FULL_CONTRAST_LUMA: f32 = 26.0;

impl GlyphConfig {
    /// Returns the ramp position of each pixel of `frame`, in `0.0..=1.0`, in column-major order.
    pub(crate) fn compute_densities(&self, frame: ArtFrame) -> Vec<f32> {
        let [width, height] = frame.size.as_usizevec2().to_array();
        // Each pixel becomes `(luma, count)`, so that a sum gives the mean of the opaque pixels.
        let to_luma_and_count = |&pixel: &PackedSample| match pixel {
            PackedSample::TRANSPARENT => UVec2::ZERO,
            _ => UVec2::new(pixel.colour().luma(), 1),
        };
        let columns: Vec<Vec<UVec2>> = (0..frame.size.x)
            .map(|x| frame.column(x).iter().map(to_luma_and_count).collect())
            .collect();
        // The noise is constant over 2x4 pixels (one cell), or per pixel in very small art.
        let [noise_width, noise_height] =
            if frame.size.min_element() > 8 { [2, 4] } else { [1, 1] };
        let mut densities = Vec::new();
        let mut sums = vec![UVec2::ZERO; height];
        for (x, column) in columns.iter().enumerate() {
            // The filter wraps horizontally and clamps to the edge vertically.
            let rows = (0..height + 2 * FILTER_RADIUS).map(|y| y.saturating_sub(FILTER_RADIUS));
            let padded_column: Vec<UVec2> = rows.map(|y| column[y.min(height - 1)]).collect();
            sums.fill(UVec2::ZERO);
            for offset in 0..=2 * FILTER_RADIUS {
                let horizontal_taps = &columns[(x + offset + (width - 1) * FILTER_RADIUS) % width];
                let vertical_taps = &padded_column[offset..];
                for ((sum, horizontal), vertical) in
                    sums.iter_mut().zip(horizontal_taps).zip(vertical_taps)
                {
                    *sum += horizontal + vertical;
                }
            }
            densities.extend(column.iter().zip(&sums).enumerate().map(|(y, (pixel, sum))| {
                let mean_luma = sum.x as f32 / sum.y as f32;
                let contrast = (pixel.x as f32 - mean_luma) / FULL_CONTRAST_LUMA / 2.0;
                let seed = (x / noise_width + y / noise_height * 1024) as u32;
                let noise = hash_to_byte(seed) as f32 / 255.0;
                let density = 0.5 + contrast + (noise - 0.5) * self.noise_amplitude;
                if pixel.y == 0 { 0.0 } else { density.clamp(0.0, 1.0) }
            }));
        }
        densities
    }
}

/// Hashes `seed` to a deterministic pseudorandom value in `0..=255`.
#[inline(always)]
pub fn hash_to_byte(seed: u32) -> u32 {
    let hash = seed.wrapping_mul(0x9e37_79b1);
    (hash ^ hash >> 15).wrapping_mul(0x85eb_ca6b) >> 24
}
