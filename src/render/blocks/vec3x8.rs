//! An 8-lane SIMD vector type for positions, directions and colours.

use std::ops::{Add, Mul, Sub};

use bevy::math::Vec3;
use fearless_simd::{f32x8, i32x8, mask32x8, prelude::*, u32x8};

/// Eight [`Vec3`]s in structure-of-arrays layout. For colours, the components are red, green and
/// blue in `0.0..=255.0`.
#[derive(Clone, Copy)]
pub(super) struct Vec3x8<S: Simd> {
    pub x: f32x8<S>,
    pub y: f32x8<S>,
    pub z: f32x8<S>,
}

/// Converts `values`, which must not exceed `i32::MAX`, to floats.
#[inline(always)]
pub(super) fn to_f32x8<S: Simd>(values: u32x8<S>) -> f32x8<S> {
    values.cast_signed().to_float()
}

/// Truncates `values`, which must be in the range of `i32`, and reinterprets them as unsigned.
#[inline(always)]
pub(super) fn truncate_to_u32x8<S: Simd>(values: f32x8<S>) -> u32x8<S> {
    values.to_int::<i32x8<S>>().cast_unsigned()
}

impl<S: Simd> Vec3x8<S> {
    #[inline(always)]
    pub fn splat(simd: S, Vec3 { x, y, z }: Vec3) -> Self {
        Self { x: f32x8::splat(simd, x), y: f32x8::splat(simd, y), z: f32x8::splat(simd, z) }
    }

    #[inline(always)]
    pub fn select_lanes(mask: mask32x8<S>, if_true: Vec3, if_false: Vec3) -> Self {
        let simd = mask.token();
        let if_true = Self::splat(simd, if_true);
        let if_false = Self::splat(simd, if_false);
        Self {
            x: mask.select(if_true.x, if_false.x),
            y: mask.select(if_true.y, if_false.y),
            z: mask.select(if_true.z, if_false.z),
        }
    }

    /// Unpacks the colour channels from the low 24 bits of each of `words`.
    #[inline(always)]
    pub fn from_packed_rgb(words: u32x8<S>) -> Self {
        Self {
            x: to_f32x8(words >> 16 & 255),
            y: to_f32x8(words >> 8 & 255),
            z: to_f32x8(words & 255),
        }
    }

    /// Rounds and packs each colour as `0xRRGGBB`. The channels must be in `0.0..=255.0`.
    #[inline(always)]
    pub fn to_packed_rgb(self) -> u32x8<S> {
        truncate_to_u32x8(self.x + 0.5) << 16
            | truncate_to_u32x8(self.y + 0.5) << 8
            | truncate_to_u32x8(self.z + 0.5)
    }

    #[inline(always)]
    pub fn length_squared(self) -> f32x8<S> {
        self.x * self.x + self.y * self.y + self.z * self.z
    }

    #[inline(always)]
    pub fn lerp(self, other: Self, amount: f32x8<S>) -> Self {
        self + (other - self) * amount
    }
}

macro_rules! impl_componentwise_operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<S: Simd> $operator for Vec3x8<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let Self { x, y, z } = self;
                Self { x: x.$method(other.x), y: y.$method(other.y), z: z.$method(other.z) }
            }
        }
    )*};
}
impl_componentwise_operators!(Add add, Sub sub, Mul mul);

impl<S: Simd> Mul<f32x8<S>> for Vec3x8<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f32x8<S>) -> Self {
        self * Self { x: factor, y: factor, z: factor }
    }
}
