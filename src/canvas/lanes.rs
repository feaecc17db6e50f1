//! SIMD dispatch and helpers for per-sample loops.
//!
//! The hottest loops use explicit vector types from `fearless_simd`. Every function that they call
//! must be `#[inline(always)]`, or it is compiled without the detected target features.
//! Vectors have the same length on every processor, so the picture is identical on all of them.
//!
//! Simple loops rely on auto-vectorisation, which requires a body with no panics and no calls.
//! Float-to-integer `as` casts, `floor` and `f32::min` all prevent it, so this module provides
//! replacements.

use std::cell::Cell;

use bevy::math::Vec3;
use fearless_simd::{Level, f32x8, i32x8, mask32x8, prelude::*, u32x8};

use super::Rgb;

/// The number of 32-bit lanes in the widest supported vector.
pub const MAX_LANE_COUNT: usize = 16;
/// The number of lanes in the explicit vector types that the renderers use, such as `f32x8`.
pub const LANE_COUNT: usize = 8;

/// Compiles a function once per SIMD level, and dispatches to the highest level that the CPU
/// supports. Use it as `#[apply(vectorised)]`.
///
/// A function that uses explicit vector types starts its signature with `<S: Simd>(simd: S, ...`.
/// Callers omit the `simd` argument.
macro_rules! vectorised {
    (
        $(#[$attribute:meta])*
        $vis:vis fn $name:ident<$s:ident: Simd>($simd:ident: $_:ty, $($arg:ident: $type:ty),* $(,)?)
        $(-> $result:ty)?
        $body:block
    ) => {
        $(#[$attribute])*
        $vis fn $name($($arg: $type),*) $(-> $result)? {
            // The compiler knows that slices do not alias only when they are function parameters.
            #[inline(never)]
            #[fearless_simd_macros::simd]
            fn run_kernel<$s: fearless_simd::Simd>($simd: $s, $($arg: $type),*) $(-> $result)? $body

            fearless_simd::dispatch!(
                $crate::canvas::lanes::detect_simd_level(),
                simd => run_kernel(simd, $($arg),*)
            )
        }
    };
    ($(#[$attribute:meta])* $vis:vis fn $name:ident($($arguments:tt)*) $(-> $result:ty)? $body:block) => {
        vectorised! {
            $(#[$attribute])* $vis fn $name<S: Simd>(_simd: S, $($arguments)*) $(-> $result)? $body
        }
    };
}
pub(crate) use vectorised;

thread_local! {
    static USE_BASELINE: Cell<bool> = const { Cell::new(false) };
}

/// Calls `draw` with this thread limited to the target's baseline SIMD instructions (SSE2 on
/// x86-64), so that a test or a benchmark can compare them with the widest available.
pub fn run_with_baseline_simd<T>(draw: impl FnOnce() -> T) -> T {
    let previous = USE_BASELINE.replace(true);
    let result = draw();
    USE_BASELINE.set(previous);
    result
}

/// Returns the highest SIMD level that the CPU supports, or the baseline level inside
/// [`run_with_baseline_simd`].
#[inline(always)]
pub fn detect_simd_level() -> Level {
    if USE_BASELINE.get() { Level::baseline() } else { Level::new() }
}

/// Converts `value`, which must not exceed `i32::MAX`, with a signed conversion that vectorises.
#[inline(always)]
pub fn to_f32(value: u32) -> f32 {
    value as i32 as f32
}

/// Rounds `value`, which must be in `0.0..=65535.0`, to the nearest integer.
#[inline(always)]
pub fn round_to_u32(value: f32) -> u32 {
    // Adding 2^23 shifts the integer part into the low bits of the mantissa.
    (value + 8_388_608.0).to_bits() & 0xffff
}

/// Returns the fractional part of `value`, which must be in `-64.0..64.0`, in units of 1/65536.
#[inline(always)]
pub fn to_fixed_fraction(value: f32) -> u32 {
    (value + 192.0).to_bits() & 0xffff
}

/// Applies [`to_fixed_fraction`] to each lane of `values`.
#[inline(always)]
pub fn to_fixed_fraction_x8<S: Simd>(values: f32x8<S>) -> u32x8<S> {
    (values + 192.0).to_bits() & 0xffff
}

#[inline(always)]
pub fn select_min_f32(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline(always)]
pub fn select_max_f32(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// Returns the element at `index`, clamped to the last element. `items` must not be empty.
#[inline(always)]
pub fn get_clamped<T: Copy>(items: &[T], index: u32) -> T {
    // Masking the index lets the compiler gather with 32-bit lanes, which doubles the lane count.
    items[(index as usize & 0x3fff_ffff).min(items.len() - 1)]
}

/// Loads the elements of `words` at the eight `indices`. Panics if an index is out of bounds.
#[inline(always)]
pub fn gather_words<S: Simd>(words: &[u32], indices: u32x8<S>) -> u32x8<S> {
    let [a, b, c, d, e, f, g, h] = indices.to_array();
    let load = |index: u32| words[index as usize];
    [load(a), load(b), load(c), load(d), load(e), load(f), load(g), load(h)]
        .simd_into(indices.token())
}

/// Replaces each index in `index_vectors` with the element of `words` at that index.
///
/// This is faster than [`gather_words`] for more than a few vectors.
#[inline(always)]
pub fn gather_words_in_place(words: &[u32], index_vectors: &mut [[u32; LANE_COUNT]]) {
    for indices in index_vectors {
        for index in indices {
            *index = words[*index as usize];
        }
    }
}

/// Returns a mask with lanes `0..count` set.
#[inline(always)]
pub fn make_prefix_mask<S: Simd>(simd: S, count: usize) -> mask32x8<S> {
    i32x8::from_fn(simd, |lane| lane as i32).simd_lt(count as i32)
}

/// Iterates over the start offsets of the vectors that cover `count` elements.
///
/// The last vector overlaps the previous one if `count` is not a multiple of [`LANE_COUNT`].
#[inline(always)]
pub fn iter_vector_offsets(count: usize) -> impl Iterator<Item = usize> {
    let last_offset = count.saturating_sub(LANE_COUNT);
    (0..count.div_ceil(LANE_COUNT)).map(move |index| last_offset.min(index * LANE_COUNT))
}

/// Returns the red, green and blue channels of `colour`, each in `0.0..=255.0`.
#[inline(always)]
pub fn unpack_rgb(colour: Rgb) -> Vec3 {
    Vec3::new(to_f32(colour.0 >> 16 & 255), to_f32(colour.0 >> 8 & 255), to_f32(colour.0 & 255))
}

/// Packs red, green and blue `channels`, each of which must be in `0.0..=255.0`.
#[inline(always)]
pub fn pack_rgb(channels: Vec3) -> Rgb {
    Rgb(round_to_u32(channels.x) << 16 | round_to_u32(channels.y) << 8 | round_to_u32(channels.z))
}
