//! 16-lane `i16` arithmetic and colours, with one lane per cell of a batch.
//!
//! Each operation compiles to a few instructions at every SIMD level.

use std::{
    array,
    ops::{Add, Sub},
};

use fearless_simd::{f32x8, i16x16, i32x8, mask16x16, prelude::*, u32x8};

use crate::canvas::Rgb;

/// The number of cells in a batch, which is also the lane count.
pub(super) const BATCH_SIZE: usize = 16;
/// The fixed-point representation of 1.0, with 6 fractional bits.
pub(super) const FIXED_POINT_ONE: i16 = 64;

/// A vector with one `i16` per cell of a batch.
pub(super) type I16Lanes<S> = i16x16<S>;
/// A mask with one lane per cell of a batch.
pub(super) type LaneMask<S> = mask16x16<S>;

/// Multiplies `values` by `factors`, which are in units of 1/[`FIXED_POINT_ONE`]. The intermediate
/// product is unsigned, so it may use all 16 bits.
#[inline(always)]
pub(super) fn multiply_fixed_point<S: Simd>(
    values: I16Lanes<S>,
    factors: I16Lanes<S>,
) -> I16Lanes<S> {
    ((values * factors).cast_unsigned() >> FIXED_POINT_ONE.ilog2()).cast_signed()
}

/// Divides positive `dividends` by positive `divisors`, rounding down. It converts to `f32` because
/// there is no SIMD integer division.
#[inline(always)]
pub(super) fn divide_lanes<S: Simd>(dividends: I16Lanes<S>, divisors: I16Lanes<S>) -> I16Lanes<S> {
    let dividends: i32x8<S> = dividends.bitcast();
    let divisors: i32x8<S> = divisors.bitcast();
    let even = f32x8::float_from(dividends & 0xffff) / f32x8::float_from(divisors & 0xffff);
    let odd = f32x8::float_from(dividends >> 16) / f32x8::float_from(divisors >> 16);
    (i32x8::truncate_from(even) | i32x8::truncate_from(odd) << 16).bitcast()
}

/// Iterates over the indices of the lanes that are set in `mask`, in ascending order.
#[inline(always)]
pub(super) fn iter_set_lanes<S: Simd>(mask: LaneMask<S>) -> impl Iterator<Item = usize> {
    let mut bits = mask.to_bitmask();
    std::iter::from_fn(move || {
        let lane = bits.lowest_one()?;
        bits &= bits - 1;
        Some(lane as usize)
    })
}

/// 16 colours in planar layout. The channels may also hold sums or differences of colours.
#[derive(Clone, Copy)]
pub(super) struct Rgbx16<S: Simd> {
    pub red: I16Lanes<S>,
    pub green: I16Lanes<S>,
    pub blue: I16Lanes<S>,
}

/// Builds an [`Rgbx16`] by evaluating an expression once per channel. Each parameter names an
/// `Rgbx16` variable in scope, and is rebound to that variable's channel.
macro_rules! map_channels {
    (|$($colours:ident),*| $expression:expr) => {
        Rgbx16 {
            red: { $(let $colours = $colours.red;)* $expression },
            green: { $(let $colours = $colours.green;)* $expression },
            blue: { $(let $colours = $colours.blue;)* $expression },
        }
    };
}
pub(super) use map_channels;

impl<S: Simd> Rgbx16<S> {
    /// Returns the [`Rgb::luma`] of each lane.
    #[inline(always)]
    pub fn luma(self) -> I16Lanes<S> {
        let [red, green, blue] = Rgb::LUMA_WEIGHTS;
        (self.red * red as i16 + self.green * green as i16 + self.blue * blue as i16) >> 4
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> I16Lanes<S> {
        self.red * other.red + self.green * other.green + self.blue * other.blue
    }

    #[inline(always)]
    pub fn to_rgb_array(self) -> [Rgb; BATCH_SIZE] {
        let (low, high) = (self.green << 8 | self.blue).interleave(self.red);
        let words = low.bitcast::<u32x8<S>>().combine(high.bitcast::<u32x8<S>>()).to_array();
        array::from_fn(|lane| Rgb(words[lane]))
    }
}

impl<S: Simd> Add for Rgbx16<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, rhs: Self) -> Self {
        let lhs = self;
        map_channels!(|lhs, rhs| lhs + rhs)
    }
}

impl<S: Simd> Sub for Rgbx16<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, rhs: Self) -> Self {
        let lhs = self;
        map_channels!(|lhs, rhs| lhs - rhs)
    }
}
