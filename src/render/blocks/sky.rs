//! The sky gradient, which is also the fog colour.

use bevy::prelude::*;
use fearless_simd::{f32x8, prelude::*};
use macro_rules_attribute::apply;

use super::{projection::ColumnRays, vec3x8::Vec3x8};
use crate::{
    canvas::{
        Surface,
        lanes::{iter_vector_offsets, vectorised},
    },
    render::column_span::ColumnSpan,
};

const ZENITH_COLOUR: Vec3 = Vec3::new(38.0, 88.0, 178.0);
const HORIZON_COLOUR: Vec3 = Vec3::new(138.0, 172.0, 205.0);
const NADIR_COLOUR: Vec3 = Vec3::new(40.0, 56.0, 92.0);

#[apply(vectorised)]
pub(super) fn draw_sky<S: Simd>(simd: S, span: ColumnSpan, rays: ColumnRays) {
    let mut span = span;
    for offset in iter_vector_offsets(span.len()) {
        let samples = compute_sky_colours(rays.compute_directions(simd, offset)).to_packed_rgb()
            | Surface::Sky.to_sample_bits();
        span.store_vector(offset, samples, f32x8::splat(simd, f32::INFINITY));
    }
}

/// Returns the sky colour for each of `directions`, with channels in `0.0..=255.0`.
#[inline(always)]
pub(super) fn compute_sky_colours<S: Simd>(directions: Vec3x8<S>) -> Vec3x8<S> {
    let elevation = (directions.y.abs() * 2.2).min(1.0);
    let pole_colours = Vec3x8::select_lanes(directions.y.simd_gt(0.0), ZENITH_COLOUR, NADIR_COLOUR);
    Vec3x8::splat(directions.y.token(), HORIZON_COLOUR)
        .lerp(pole_colours, elevation * (-elevation + 2.0))
}
