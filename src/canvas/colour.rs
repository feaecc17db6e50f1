//! sRGB colours, each packed into a `u32` so that per-pixel loops can be vectorised.

use std::str::FromStr;

use bevy::math::Vec3A;
use serde::{Deserialize, Serialize};

use super::{PackedSample, Surface};

/// An sRGB colour packed as `0xRRGGBB`, such as `Rgb(0xff8800)`.
///
/// It is parsed from and serialised as a `#rrggbb` string.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Rgb(pub u32);

impl Rgb {
    /// The colour `#000000`.
    pub const BLACK: Self = Self(0);
    /// The colour `#ffffff`.
    pub const WHITE: Self = Self(0xff_ffff);
    /// The weights of red, green and blue in [`Rgb::luma`], in units of 1/16.
    pub(super) const LUMA_WEIGHTS: [u32; 3] = [5, 9, 2];

    /// Creates a colour from its 8-bit red, green and blue channels.
    #[inline]
    pub const fn new([red, green, blue]: [u8; 3]) -> Self {
        Self((red as u32) << 16 | (green as u32) << 8 | blue as u32)
    }

    /// Returns the 8-bit channels as `[red, green, blue]`.
    #[inline]
    pub const fn channels(self) -> [u8; 3] {
        [(self.0 >> 16) as u8, (self.0 >> 8) as u8, self.0 as u8]
    }

    /// Returns the approximate perceived brightness, in `0..=255`.
    #[inline]
    pub const fn luma(self) -> u32 {
        let [red, green, blue] = Self::LUMA_WEIGHTS;
        ((self.0 >> 16 & 255) * red + (self.0 >> 8 & 255) * green + (self.0 & 255) * blue) >> 4
    }

    /// Interpolates linearly from `self` to `other`. `amount` is clamped to `0.0..=1.0`.
    #[inline]
    pub fn mix(self, other: Self, amount: f32) -> Self {
        self.mix_fixed_point(other, ((amount * 256.0) as u32).min(256))
    }

    /// Interpolates linearly from `self` to `other` by `weight / 256`, for `weight` in `0..=256`.
    #[inline(always)]
    pub(crate) fn mix_fixed_point(self, other: Self, weight: u32) -> Self {
        let mix_channels = |mask: u32| {
            (((self.0 & mask) * (256 - weight) + (other.0 & mask) * weight) >> 8) & mask
        };
        Self(mix_channels(0xff_00ff) | mix_channels(0xff00))
    }

    /// Returns the per-channel mean of four colours, rounded down.
    #[inline]
    pub(crate) fn average_colours([a, b, c, d]: [Self; 4]) -> Self {
        let average_channels =
            |mask: u32| (((a.0 & mask) + (b.0 & mask) + (c.0 & mask) + (d.0 & mask)) >> 2) & mask;
        Self(average_channels(0xff_00ff) | average_channels(0xff00))
    }

    /// Converts the colour to a vector of red, green and blue, each in `0.0..=1.0`.
    #[inline]
    pub fn to_vec(self) -> Vec3A {
        Vec3A::from_array(self.channels().map(f32::from)) / 255.0
    }

    /// Creates a colour from red, green and blue `channels`, each clamped to `0.0..=1.0`.
    #[inline]
    pub fn from_vec(channels: Vec3A) -> Self {
        Self::new((channels * 255.0 + 0.5).to_array().map(|channel| channel as u8))
    }

    /// Returns a [`PackedSample`] with this colour, the class `surface` and no material glyph.
    #[inline]
    pub const fn on(self, surface: Surface) -> PackedSample {
        PackedSample::new(self, surface)
    }
}

/// The error returned when a string parsed as an [`Rgb`] is not in `#rrggbb` format.
#[derive(Debug, thiserror::Error)]
#[error("invalid colour {0:?}: expected \"#rrggbb\"")]
pub struct ParseColourError(String);

impl FromStr for Rgb {
    type Err = ParseColourError;

    fn from_str(text: &str) -> Result<Self, ParseColourError> {
        text.strip_prefix('#')
            .filter(|digits| {
                digits.len() == 6 && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
            })
            .and_then(|digits| u32::from_str_radix(digits, 16).ok())
            .map(Self)
            .ok_or_else(|| ParseColourError(text.to_owned()))
    }
}

impl TryFrom<String> for Rgb {
    type Error = ParseColourError;

    fn try_from(text: String) -> Result<Self, ParseColourError> {
        text.parse()
    }
}

impl From<Rgb> for String {
    fn from(colour: Rgb) -> Self {
        format!("#{:06x}", colour.0)
    }
}
