//! The raycaster's inner loops, which take nearly all of its time. They draw 8 samples at a time.

use bevy::prelude::*;
use bytemuck::{cast, cast_slice};
use fearless_simd::{f32x8, prelude::*, u32x8};
use macro_rules_attribute::apply;

use super::shade::{PackedShade, Shadex8};
use crate::{
    canvas::{
        PackedSample, Rgb, Surface,
        lanes::{
            LANE_COUNT, gather_words, gather_words_in_place, get_clamped, iter_vector_offsets,
            to_fixed_fraction_x8, vectorised,
        },
    },
    render::{
        column_span::ColumnSpan,
        texture::{Texture, compute_mip_levels, compute_texel_indices},
    },
};

/// Packs `colours`, the material glyphs of `texels`, and `surface` into [`PackedSample`]s.
#[inline(always)]
fn pack_samples<S: Simd>(colours: u32x8<S>, texels: u32x8<S>, surface: Surface) -> u32x8<S> {
    colours | texels & PackedSample::MATERIAL_GLYPH_MASK | surface.to_sample_bits()
}

/// The parameters for drawing a floor or a ceiling in one column.
pub(super) struct PlaneSpan<'a> {
    /// The vertical distance between the plane and the camera, in cells.
    pub eye_distance: f32,
    /// The texture coordinates at depth 0.
    pub origin: Vec2,
    pub ray_direction: Vec2,
    /// The number of texels that a sample covers, divided by the cube of its depth.
    pub texel_area_scale: f32,
    pub texture: &'a Texture,
    /// The depth of each row for an `eye_distance` of 1, followed by one vector of padding.
    pub row_depths: &'a [f32],
    /// The shade of each row, followed by one vector of padding.
    pub shades: &'a [PackedShade],
    pub fog_colour: Rgb,
    pub surface: Surface,
}

/// Draws `plane` into `span`. `scratch` must have at least one element per vector of `span`.
///
/// It makes three passes, because a single loop would be limited by its long dependency chain.
#[inline(always)]
pub(super) fn draw_plane_span<S: Simd>(
    simd: S,
    mut span: ColumnSpan,
    scratch: &mut [[u32; LANE_COUNT]],
    plane: &PlaneSpan,
) {
    let &PlaneSpan {
        eye_distance,
        origin,
        ray_direction,
        texel_area_scale,
        texture,
        row_depths,
        shades,
        fog_colour,
        surface,
    } = plane;
    let size = [u32x8::splat(simd, texture.size.x), u32x8::splat(simd, texture.size.y)];
    let max_mip_level = u32x8::splat(simd, texture.max_mip_level);
    let scratch = &mut scratch[..span.len().div_ceil(LANE_COUNT)];
    for (texel_indices, row_depths) in scratch.iter_mut().zip(row_depths.as_chunks().0) {
        let depths = f32x8::load_array_ref(simd, row_depths) * eye_distance;
        let u = depths * ray_direction.x + origin.x;
        let v = depths * ray_direction.y + origin.y;
        let levels = compute_mip_levels(depths * depths * depths * texel_area_scale, max_mip_level);
        compute_texel_indices(size, levels, [to_fixed_fraction_x8(u), to_fixed_fraction_x8(v)])
            .store_array(texel_indices);
    }
    gather_words_in_place(cast_slice(&texture.texels), scratch);
    let texels = scratch.as_flattened();
    let shades = cast_slice(shades);
    for offset in iter_vector_offsets(span.len()) {
        let rows = offset..offset + LANE_COUNT;
        let texels = u32x8::from_slice(simd, &texels[rows.clone()]);
        let colours = Shadex8::new(u32x8::from_slice(simd, &shades[rows.clone()]), fog_colour)
            .shade_texels(texels);
        let depths = f32x8::from_slice(simd, &row_depths[rows]) * eye_distance;
        span.store_vector(offset, pack_samples(colours, texels, surface), depths);
    }
}

/// The parameters for drawing a wall, a step or a door in one column.
#[derive(Clone, Copy)]
pub(super) struct WallSpan<'a> {
    /// One column of the texture.
    pub texels: &'a [PackedSample],
    /// The vertical texture coordinate of the first row, in units of 2^-32, so that integer
    /// overflow wraps the texture.
    pub v_start: u32,
    /// The increment of the vertical texture coordinate per row, in units of 2^-32.
    pub v_step: u32,
    pub depth: f32,
    pub shade: PackedShade,
    pub fog_colour: Rgb,
    pub surface: Surface,
}

impl WallSpan<'_> {
    /// Returns the indices into `texels` for eight consecutive rows, starting at row `offset`.
    #[inline(always)]
    fn compute_texel_rows<S: Simd>(&self, simd: S, offset: usize) -> u32x8<S> {
        let first_v = self.v_start.wrapping_add(self.v_step.wrapping_mul(offset as u32));
        let v = u32x8::from_fn(simd, |lane| lane as u32) * self.v_step + first_v;
        ((v >> 16) * self.texels.len() as u32) >> 16
    }
}

#[inline(always)]
pub(super) fn draw_wall_span<S: Simd>(simd: S, mut span: ColumnSpan, wall: &WallSpan) {
    let shades = Shadex8::from_uniform_shade(simd, wall.shade, wall.fog_colour);
    for offset in iter_vector_offsets(span.len()) {
        let texels = gather_words(cast_slice(wall.texels), wall.compute_texel_rows(simd, offset));
        let samples = pack_samples(shades.shade_texels(texels), texels, wall.surface);
        span.store_vector(offset, samples, f32x8::splat(simd, wall.depth));
    }
}

/// Draws `grate` into `span` with an alpha test. `source_pixels` is the unfiltered texture column,
/// and rows where it is transparent are left unchanged.
#[apply(vectorised)]
pub(super) fn draw_grate_span<S: Simd>(
    simd: S,
    span: ColumnSpan,
    grate: &WallSpan,
    source_pixels: &[PackedSample],
) {
    let shades = Shadex8::from_uniform_shade(simd, grate.shade, grate.fog_colour);
    let vectors = span.samples.chunks_mut(LANE_COUNT).zip(span.depths.chunks_mut(LANE_COUNT));
    for (index, (samples, depths)) in vectors.enumerate() {
        let texel_rows = grate.compute_texel_rows(simd, index * LANE_COUNT);
        let texels = gather_words(cast_slice(grate.texels), texel_rows);
        let pixels = gather_words(cast_slice(source_pixels), texel_rows).to_array();
        let shaded = pack_samples(shades.shade_texels(texels), texels, grate.surface).to_array();
        for (lane, (sample, depth)) in samples.iter_mut().zip(depths).enumerate() {
            if cast::<u32, PackedSample>(pixels[lane]) != PackedSample::TRANSPARENT {
                *sample = cast(shaded[lane]);
                *depth = grate.depth;
            }
        }
    }
}

/// Applies `shade` to the opaque `pixels`. The length must be a multiple of [`LANE_COUNT`].
#[apply(vectorised)]
pub(super) fn shade_pixels<S: Simd>(
    simd: S,
    pixels: &mut [PackedSample],
    shade: PackedShade,
    fog_colour: Rgb,
) {
    let shades = Shadex8::from_uniform_shade(simd, shade, fog_colour);
    for words in bytemuck::cast_slice_mut::<_, u32>(pixels).as_chunks_mut::<LANE_COUNT>().0 {
        let pixels = u32x8::load_array_ref(simd, words);
        let shaded = pixels & !Rgb::WHITE.0 | shades.shade_texels(pixels);
        pixels.simd_eq(0).select(pixels, shaded).store_array(words);
    }
}

/// Fills `samples` from `pixels`, one column of the sky art, and sets `depths` to infinity.
///
/// `y_start` is the source row of the first sample, and `y_step` is the increment per sample. Both
/// are in units of 1/4096 pixel.
#[apply(vectorised)]
pub(super) fn draw_sky_span(
    samples: &mut [PackedSample],
    depths: &mut [f32],
    pixels: &[PackedSample],
    y_start: i32,
    y_step: i32,
) {
    assert!(!pixels.is_empty(), "`pixels` must not be empty");
    let mut fixed_y = y_start;
    for (sample, depth) in samples.iter_mut().zip(depths) {
        let y = fixed_y.max(0) >> 12;
        let pixel = get_clamped(pixels, y as u32);
        // Row 0 is repeated above the art. Its glyphs are omitted, as they would form streaks.
        let glyph_source = if y > 0 { pixel } else { PackedSample::TRANSPARENT };
        *sample = pixel.colour().on(Surface::Sky).with_material_glyph_from(glyph_source);
        *depth = f32::INFINITY;
        fixed_y = fixed_y.wrapping_add(y_step);
    }
}
