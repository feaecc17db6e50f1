//! Builds the palette of a GIF frame.

use macro_rules_attribute::apply;

use crate::canvas::{Rgb, ScreenCell, lanes::vectorised};

/// Maximum [`WeightedColour::compute_error`], equal to an RGB distance of 12 at full weight.
pub(super) const MAX_COLOUR_ERROR: u32 = 12 * 12 * WeightedColour::FULL_WEIGHT;
/// Palette index of transparent pixels, which keep the previous frame's colour.
pub(super) const TRANSPARENT_INDEX: u8 = 0;

/// A target colour and the weight of its squared error.
#[derive(Clone, Copy)]
pub(super) struct WeightedColour {
    pub colour: Rgb,
    /// From 0 (invisible) to [`Self::FULL_WEIGHT`].
    pub weight: u32,
}

impl WeightedColour {
    pub const FULL_WEIGHT: u32 = 16;

    /// Returns the `[foreground, background]` colours of `cell`. The foreground of an ASCII glyph
    /// has a lower weight, since it covers few pixels.
    pub fn from_cell(cell: ScreenCell) -> [Self; 2] {
        let (foreground_weight, background_weight) = match cell.glyph {
            ' ' => (0, Self::FULL_WEIGHT),
            '█' => (Self::FULL_WEIGHT, 0),
            '!'..='~' => (3, Self::FULL_WEIGHT),
            _ => (Self::FULL_WEIGHT, Self::FULL_WEIGHT),
        };
        [
            Self { colour: cell.foreground, weight: foreground_weight },
            Self { colour: cell.background, weight: background_weight },
        ]
    }

    /// Returns the squared Euclidean RGB distance to `colour`.
    #[inline(always)]
    pub fn compute_distance_squared(self, colour: Rgb) -> u32 {
        let diff_channel =
            |shift: u32| (self.colour.0 >> shift & 255).abs_diff(colour.0 >> shift & 255);
        diff_channel(0).pow(2) + diff_channel(8).pow(2) + diff_channel(16).pow(2)
    }

    /// Returns the squared distance to `colour` in hue and saturation only, excluding brightness.
    #[inline(always)]
    pub fn compute_chroma_distance_squared(self, colour: Rgb) -> u32 {
        let sum_channels =
            |colour: Rgb| (colour.0 >> 16) + (colour.0 >> 8 & 255) + (colour.0 & 255);
        // 85 / 256 approximates 1 / 3 and compiles to a shift instead of a division.
        self.compute_distance_squared(colour)
            - sum_channels(self.colour).abs_diff(sum_channels(colour)).pow(2) * 85 / 256
    }

    /// Returns the weighted squared distance to `colour`.
    #[inline(always)]
    fn compute_error(self, colour: Rgb) -> u32 {
        self.compute_distance_squared(colour) * self.weight
    }
}

/// Builds a palette of up to 256 entries that approximates each of `targets` within
/// [`MAX_COLOUR_ERROR`] if possible.
///
/// This is farthest-point sampling: each new entry is the target with the largest remaining error.
/// Quantisers for photographs weight by area, and would merge a small green enemy into the wall
/// colour. A sufficiently close entry of `previous_palette` is preferred, so that static cells keep
/// their colours.
pub(super) fn build_palette(targets: &[WeightedColour], previous_palette: &[Rgb]) -> Vec<Rgb> {
    let mut palette = vec![Rgb::BLACK];
    let mut errors = vec![u32::MAX; targets.len()];
    let mut max_error = u32::MAX;
    while max_error > MAX_COLOUR_ERROR && palette.len() <= u8::MAX.into() {
        let Some(target_index) = errors.iter().position(|&error| error == max_error) else { break };
        let target = targets[target_index];
        let colour = previous_palette
            .iter()
            .copied()
            .min_by_key(|&colour| target.compute_distance_squared(colour))
            .filter(|&colour| target.compute_error(colour) <= MAX_COLOUR_ERROR)
            .unwrap_or(target.colour);
        palette.push(colour);
        max_error = update_errors(colour, targets, &mut errors);
    }
    palette
}

/// Updates the `errors` of `targets` after `colour` is added to the palette. Returns the largest
/// remaining error.
#[apply(vectorised)]
fn update_errors(colour: Rgb, targets: &[WeightedColour], errors: &mut [u32]) -> u32 {
    let mut max_error = 0;
    for (target, error) in targets.iter().zip(errors) {
        *error = target.compute_error(colour).min(*error);
        max_error = max_error.max(*error);
    }
    max_error
}

/// Returns only the entries of `palette` that `indices` references, after the transparent entry.
/// Remaps `indices` to the returned palette.
pub(super) fn compact_palette(palette: &[Rgb], indices: &mut [u8]) -> Vec<Rgb> {
    let mut used_colours = vec![Rgb::BLACK];
    let mut index_map = [None; 256];
    for index in indices {
        *index = *index_map[usize::from(*index)].get_or_insert_with(|| {
            used_colours.push(palette[usize::from(*index)]);
            (used_colours.len() - 1) as u8
        });
    }
    used_colours
}
