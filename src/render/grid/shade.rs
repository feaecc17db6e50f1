//! Lighting and fog in a packed format, so that shading a texel takes a few integer operations.

use std::ops::Range;

use bevy::prelude::*;
use bytemuck::{Pod, Zeroable};
use fearless_simd::{prelude::*, u16x16, u32x8};
use macro_rules_attribute::apply;

use super::FrameContext;
use crate::canvas::{
    Rgb,
    lanes::{
        LANE_COUNT, MAX_LANE_COUNT, pack_rgb, round_to_u32, select_max_f32, select_min_f32, to_f32,
        vectorised,
    },
};

/// The light and the fog at one point, packed into a `u32`.
///
/// The low three bytes are RGB factors for the texel, where 128 is 1.0. The high byte is the weight
/// of the fog colour.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct PackedShade(u32);

impl PackedShade {
    /// Packs the RGB intensity `light` with the fog at `normalised_depth`, which is the depth
    /// divided by the view distance.
    #[inline(always)]
    pub fn new(light: Vec3, normalised_depth: f32) -> Self {
        let linear_visibility = select_max_f32(1.0 - normalised_depth, 0.0);
        let visibility = linear_visibility * linear_visibility;
        // The slope is halved above an intensity of 1, so that overlapping lights do not saturate.
        let tone_map = |intensity: f32| select_min_f32(intensity, intensity * 0.5 + 0.5);
        let light = Vec3::new(tone_map(light.x), tone_map(light.y), tone_map(light.z));
        let fog_weight = round_to_u32(255.0 - visibility * 255.0);
        Self(fog_weight << 24 | pack_rgb(light * (visibility * 128.0)).0)
    }

    /// Creates the shade for a sprite or a feature, which must be visible in any lighting. It
    /// clamps `light` to a narrow range and reduces the fog.
    pub fn new_emissive(light: Vec3, normalised_depth: f32) -> Self {
        const MIN_INTENSITY: f32 = 0.95;
        const MAX_INTENSITY: f32 = 1.3;
        const FOG_DEPTH_FACTOR: f32 = 0.35;
        let light = light.clamp(Vec3::splat(MIN_INTENSITY), Vec3::splat(MAX_INTENSITY));
        Self::new(light, normalised_depth * FOG_DEPTH_FACTOR)
    }

    /// Returns the per-byte mean of `self` and `other`, rounded down.
    #[inline(always)]
    fn compute_midpoint(self, other: Self) -> Self {
        Self((self.0 & other.0) + (((self.0 ^ other.0) >> 1) & 0x7f7f_7f7f))
    }
}

/// Eight shades, unpacked to 16 bits per channel. In each array, element 0 has the blue and red
/// channels, and element 1 has the green channel and an unused one.
#[derive(Clone, Copy)]
pub(super) struct Shadex8<S: Simd> {
    light_factors: [u16x16<S>; 2],
    fog_terms: [u16x16<S>; 2],
}

/// Zero-extends the bytes of `words` to 16 bits, and returns them as `[even_bytes, odd_bytes]`.
#[inline(always)]
fn widen_bytes<S: Simd>(words: u32x8<S>) -> [u16x16<S>; 2] {
    let pairs: u16x16<S> = words.bitcast();
    [pairs & 255, pairs >> 8]
}

impl<S: Simd> Shadex8<S> {
    #[inline(always)]
    pub fn new(shades: u32x8<S>, fog_colour: Rgb) -> Self {
        let fog_weights: u16x16<S> = (shades >> 24 | shades >> 24 << 16).bitcast();
        let [even, odd] = widen_bytes(u32x8::splat(shades.token(), fog_colour.0));
        Self {
            light_factors: widen_bytes(shades),
            fog_terms: [even * fog_weights, odd * fog_weights],
        }
    }

    #[inline(always)]
    pub fn from_uniform_shade(simd: S, shade: PackedShade, fog_colour: Rgb) -> Self {
        Self::new(u32x8::splat(simd, shade.0), fog_colour)
    }

    /// Applies light and fog to `texels`, and returns the colours packed as `0xRRGGBB`.
    #[inline(always)]
    pub fn shade_texels(self, texels: u32x8<S>) -> u32x8<S> {
        let [even, odd] = widen_bytes(texels);
        let even = even * self.light_factors[0];
        let odd = odd * self.light_factors[1];
        let even = even.saturating_add(even).saturating_add(self.fog_terms[0]);
        let odd = odd.saturating_add(odd).saturating_add(self.fog_terms[1]);
        (even >> 8).bitcast::<u32x8<S>>() | odd.bitcast::<u32x8<S>>() & 0xff00
    }
}

impl FrameContext<'_> {
    /// Returns the shade at `depth` for the xz `point`, with its light scaled by `light_factor`.
    #[inline(always)]
    pub fn compute_shade(&self, point: Vec2, depth: f32, light_factor: f32) -> PackedShade {
        PackedShade::new(
            self.lights.sample_light(point) * light_factor,
            depth / self.level.atmosphere.view_distance,
        )
    }

    /// Returns the [`PackedShade::new_emissive`] shade at `depth` for the xz `point`.
    pub fn compute_emissive_shade(&self, point: Vec2, depth: f32) -> PackedShade {
        PackedShade::new_emissive(
            self.lights.sample_light(point),
            depth / self.level.atmosphere.view_distance,
        )
    }
}

/// The number of rows per light sample on a floor or a ceiling. Light has a low spatial frequency.
const ROWS_PER_GROUP: usize = 4;
/// The number of adjacent columns that share their floor and ceiling light samples.
const COLUMNS_PER_GROUP: usize = 8;

/// The floor or ceiling shade of each row, cached for the current group of columns.
#[derive(Default)]
pub(super) struct RowShadeCache {
    /// The direction of the ray through the centre of the column group.
    ray_direction: Vec2,
    shades: Vec<[PackedShade; ROWS_PER_GROUP]>,
    /// The plane height that each element of `shades` was computed for, or NaN if it is invalid.
    plane_heights: Vec<f32>,
    /// The shades at the boundaries of the row groups, between which `shades` is interpolated.
    /// Scratch buffer, reused between frames.
    boundary_shades: Vec<PackedShade>,
}

impl RowShadeCache {
    /// Invalidates the cache and resizes it to `row_count` rows if column `x` starts a new group.
    pub fn begin_column(&mut self, context: &FrameContext, x: usize, row_count: usize) {
        if x.is_multiple_of(COLUMNS_PER_GROUP) {
            self.ray_direction =
                context.projection.compute_ray_direction((x + COLUMNS_PER_GROUP / 2) as f32);
            self.shades.resize((row_count + LANE_COUNT) / ROWS_PER_GROUP, default());
            self.boundary_shades.resize(row_count / ROWS_PER_GROUP + MAX_LANE_COUNT, default());
            self.plane_heights.clear();
            self.plane_heights.resize(row_count / ROWS_PER_GROUP, f32::NAN);
        }
    }

    /// Updates the shades of `rows` for a plane at `height` that extends to `max_depth`. Returns
    /// the shades of all rows of the column.
    #[inline(always)]
    pub fn update_row_shades(
        &mut self,
        context: &FrameContext,
        rows: Range<usize>,
        height: f32,
        max_depth: f32,
    ) -> &[PackedShade] {
        let mut groups = rows.start / ROWS_PER_GROUP..rows.end.div_ceil(ROWS_PER_GROUP);
        let is_cached = |cached_height: &&f32| **cached_height == height;
        let cached_heights = &self.plane_heights;
        if !cached_heights[groups.clone()].iter().fold(true, |all, cached| all & is_cached(&cached))
        {
            groups.start += cached_heights[groups.clone()].iter().take_while(is_cached).count();
            groups.end -= cached_heights[groups.clone()].iter().rev().take_while(is_cached).count();
            self.plane_heights[groups.clone()].fill(height);
            let boundaries =
                &mut self.boundary_shades[..(groups.len() + 1).next_multiple_of(MAX_LANE_COUNT)];
            compute_boundary_shades(
                boundaries,
                groups.start,
                context,
                self.ray_direction,
                (context.projection.eye_position.y - height).abs(),
                max_depth,
            );
            for ((shades, &top), &bottom) in
                self.shades[groups].iter_mut().zip(&*boundaries).zip(&boundaries[1..])
            {
                let centre = top.compute_midpoint(bottom);
                *shades =
                    [top, top.compute_midpoint(centre), centre, centre.compute_midpoint(bottom)];
            }
        }
        self.shades.as_flattened()
    }
}

/// Fills `shades` with the shade of the first row of each group, starting at `first_group`, for a
/// plane that is `eye_distance` cells above or below the camera and extends to `max_depth`.
#[apply(vectorised)]
fn compute_boundary_shades(
    shades: &mut [PackedShade],
    first_group: usize,
    context: &FrameContext,
    ray_direction: Vec2,
    eye_distance: f32,
    max_depth: f32,
) {
    let projection = context.projection;
    let light_map = context.lights.as_view();
    let inverse_view_distance = context.level.atmosphere.view_distance.recip();
    for (index, shade) in shades.iter_mut().enumerate() {
        let y = to_f32(((first_group + index) * ROWS_PER_GROUP) as u32) + 0.5;
        let horizon_offset = (y - projection.vanishing_point.y).abs();
        let depth =
            select_min_f32(eye_distance * projection.focal_length / horizon_offset, max_depth);
        let light = light_map.sample_light(projection.eye_position.xz() + ray_direction * depth);
        *shade = PackedShade::new(light, depth * inverse_view_distance);
    }
}
