//! Foreground and background colour pairs, and the SGR sequences that select them.

use std::{array, ops::Range};

use crate::canvas::{ColourDepth, Rgb, ScreenCell, TerminalPalette};

/// A foreground and a background colour, each stored as `[red, green, blue, palette_index]`.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct ColourPair([u8; 8]);

pub(super) const FOREGROUND_BYTES: Range<usize> = 0..4;
pub(super) const BACKGROUND_BYTES: Range<usize> = 4..8;

/// A set of acceptable [`ColourPair`]s, stored as an interval for each byte.
///
/// The first eight bytes are the lower bounds, and the last eight are the bitwise complements of
/// the upper bounds. This layout makes each test a single SIMD comparison.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ColourTolerance([u8; 16]);

impl ColourTolerance {
    /// The set that contains no colour pair.
    pub const EMPTY: Self = Self([u8::MAX; 16]);

    /// Returns the set of pairs whose channels differ from `colours` by at most `foreground_error`
    /// and `background_error`. Palette indices are unconstrained.
    #[inline]
    pub fn from_max_error(colours: ColourPair, foreground_error: u8, background_error: u8) -> Self {
        let max_errors = [
            foreground_error,
            foreground_error,
            foreground_error,
            u8::MAX,
            background_error,
            background_error,
            background_error,
            u8::MAX,
        ];
        let Self(bounds) = Self::from_exact_colours(colours);
        Self(array::from_fn(|index| bounds[index].saturating_sub(max_errors[index % 8])))
    }

    /// Returns the set that contains only `colours`.
    #[inline]
    pub fn from_exact_colours(colours: ColourPair) -> Self {
        let bits = u64::from_le_bytes(colours.0);
        Self((u128::from(bits) | u128::from(!bits) << 64).to_le_bytes())
    }

    /// Returns whether this set contains every pair in `other`.
    #[inline]
    pub fn is_superset(&self, other: &Self) -> bool {
        (0..16).fold(true, |is_superset, index| is_superset & (self.0[index] <= other.0[index]))
    }

    #[inline]
    pub fn contains_colours(&self, colours: ColourPair) -> bool {
        self.is_superset(&Self::from_exact_colours(colours))
    }

    /// Intersects this set with each of `others` in order, skipping any that would make it empty.
    pub fn intersect_sets_greedily(mut self, others: &[Self]) -> Self {
        // Two intervals overlap if each lower bound is at most the other's upper bound. Swapping
        // the bounds of one operand turns that into a superset test.
        let swap_bounds = |set: Self| Self(array::from_fn(|index| !set.0[(index + 8) % 16]));
        let mut swapped_bounds = swap_bounds(self);
        for other in others {
            if other.is_superset(&swapped_bounds) && *other != Self::EMPTY {
                self = Self(array::from_fn(|index| self.0[index].max(other.0[index])));
                swapped_bounds = swap_bounds(self);
            }
        }
        self
    }

    /// Returns the pair at the centre of each interval, or at a lower value with fewer digits.
    pub fn compute_midpoint(self) -> ColourPair {
        ColourPair(array::from_fn(|index| {
            let lower_bound = self.0[index];
            let upper_bound = !self.0[index + 8];
            let midpoint = lower_bound.midpoint(upper_bound);
            // Each omitted decimal digit saves one byte of output.
            [9, 99]
                .into_iter()
                .find(|value| (lower_bound..midpoint).contains(value))
                .unwrap_or(midpoint)
        }))
    }
}

impl ColourPair {
    /// Returns this pair with `layer`, which is [`FOREGROUND_BYTES`] or [`BACKGROUND_BYTES`],
    /// copied from `other`.
    pub fn with_layer(mut self, layer: Range<usize>, other: Self) -> Self {
        self.0[layer.clone()].copy_from_slice(&other.0[layer]);
        self
    }
}

/// The kind of SGR sequence used to encode colours.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SgrMode {
    Colour(ColourDepth),
    /// Reverse video only.
    Monochrome,
}

impl SgrMode {
    /// Returns the closest colour pair to `cell` that this mode can represent.
    #[inline]
    pub fn quantise_cell(self, cell: ScreenCell) -> ColourPair {
        let [(foreground, foreground_index), (background, background_index)] = match self {
            Self::Monochrome if cell.background == Rgb::BLACK => [(Rgb::BLACK, 0), (Rgb::BLACK, 0)],
            Self::Monochrome => [(Rgb::BLACK, 0), (Rgb::WHITE, 1)],
            Self::Colour(depth) => match TerminalPalette::from_depth(depth) {
                Some(palette) => palette
                    .quantise_cell(cell)
                    .map(|index| (palette.get_entry_colour(index), index)),
                None => [(cell.foreground, 0), (cell.background, 0)],
            },
        };
        let [foreground_red, foreground_green, foreground_blue] = foreground.channels();
        let [background_red, background_green, background_blue] = background.channels();
        ColourPair([
            foreground_red,
            foreground_green,
            foreground_blue,
            foreground_index,
            background_red,
            background_green,
            background_blue,
            background_index,
        ])
    }

    /// Appends to `output` the SGR sequence that changes the terminal's colours from `current` to
    /// `target`. If `current` is `None`, both layers are set.
    pub fn write_colour_change(
        self,
        current: Option<ColourPair>,
        target: ColourPair,
        output: &mut String,
    ) {
        let mut prefix = "\x1b[";
        for (layer, base_code) in [(FOREGROUND_BYTES, 30), (BACKGROUND_BYTES, 40)] {
            let [red, green, blue, index] = array::from_fn(|offset| target.0[layer.start + offset]);
            let is_unchanged =
                current.is_some_and(|current| current.with_layer(layer.clone(), target) == current);
            let parameters: &[u8] = match self {
                _ if is_unchanged => &[],
                Self::Monochrome if layer == FOREGROUND_BYTES => &[],
                Self::Monochrome => &[if index == 1 { 7 } else { 27 }],
                Self::Colour(ColourDepth::True) => &[base_code + 8, 2, red, green, blue],
                Self::Colour(ColourDepth::Xterm) => &[base_code + 8, 5, index],
                Self::Colour(_) => &[base_code + index % 8 + index / 8 * 60],
            };
            for &parameter in parameters {
                output.push_str(std::mem::replace(&mut prefix, ";"));
                push_decimal(parameter.into(), output);
            }
        }
        if prefix == ";" {
            output.push('m');
        }
    }
}

/// Appends `value` to `output` in decimal. This is several times faster than `write!`.
pub(super) fn push_decimal(value: usize, output: &mut String) {
    if value >= 10 {
        push_decimal(value / 10, output);
    }
    output.push(char::from(b'0' + (value % 10) as u8));
}
