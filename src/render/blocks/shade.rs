//! The deferred shading pass: applies texture, lighting and fog to each sample, or draws the sky.
//!
//! Texture coordinates come from the world position of each sample, so they are
//! perspective-correct.

use bevy::prelude::*;
use bytemuck::{cast, cast_slice};
use fearless_simd::{f32x8, mask32x8, prelude::*, u32x8};
use macro_rules_attribute::apply;

use super::{
    atlas::BlockAtlas,
    mesh::{FaceDirection, FaceTag, FaceTagx8},
    projection::{CameraProjection, ColumnRays},
    raster::VisibilityBuffer,
    shadows::ShadowMap,
    sky::{compute_sky_colours, draw_sky},
    vec3x8::{Vec3x8, to_f32x8, truncate_to_u32x8},
};
use crate::{
    canvas::{
        MaterialGlyph, PackedSample, Picture, Surface, hash_to_byte,
        lanes::{LANE_COUNT, gather_words, iter_vector_offsets, vectorised},
    },
    render::{
        column_span::ColumnSpan,
        texture::{compute_mip_levels, compute_texel_indices},
    },
};

/// The light intensity on faces whose normal is up, down, east or west, and north or south.
const FACE_INTENSITIES: [f32; 4] = [1.0, 0.75, 0.91, 0.85];
/// The per-channel light factor in shadow. It is blue because only the sky lights a shadow.
const SHADOW_TINT: Vec3 = Vec3::new(0.55, 0.58, 0.66);
/// The fraction of light that is removed from a fully enclosed face.
const ENCLOSURE_STRENGTH: f32 = 0.8;
/// The fraction of light that each occluding block removes at a corner.
const AMBIENT_OCCLUSION_STRENGTH: f32 = 0.14;

/// The projected block width, in samples, below which all faces are [`Surface::Ground`]. This
/// suppresses outlines between faces, which would cover distant terrain with strokes.
const MIN_OUTLINED_BLOCK_SIZE: f32 = 6.0;
/// The probability, in units of 1/256, that a distant top face has a blank glyph. A minified face
/// has a single glyph, so uniform terrain would otherwise appear static while the camera moves.
const BLANK_GLYPH_PROBABILITY: u32 = 110;
/// The period of the blank glyph pattern along x and z, in blocks.
const BLANK_PATTERN_PERIOD: u32 = 32;

/// The shading inputs that are constant during a frame.
#[derive(Clone, Copy)]
struct ShadingContext<'a> {
    atlas: &'a BlockAtlas,
    /// `eye_position` modulo [`BLANK_PATTERN_PERIOD`].
    wrapped_eye_position: Vec3,
    eye_position: Vec3,
    shadow_map: ShadowMap<'a>,
    /// The world-space area that one sample covers at a depth of 1.
    sample_area: f32,
    view_distance: f32,
}

impl<'a> ShadingContext<'a> {
    fn new(
        projection: &CameraProjection,
        atlas: &'a BlockAtlas,
        shadow_map: ShadowMap<'a>,
        view_distance: f32,
    ) -> Self {
        let eye_position = projection.eye_position;
        Self {
            atlas,
            wrapped_eye_position: eye_position.rem_euclid(Vec3::splat(BLANK_PATTERN_PERIOD as f32)),
            eye_position,
            shadow_map,
            sample_area: 1.0 / (projection.focal_length * projection.focal_length),
            view_distance,
        }
    }
}

/// Blends the faces in `buffer` into `picture` with `opacity`, where they pass the depth test.
pub(super) fn shade_translucent_faces(
    picture: &mut Picture,
    buffer: &VisibilityBuffer,
    atlas: &BlockAtlas,
    shadow_map: ShadowMap,
    view_distance: f32,
    opacity: f32,
) {
    /// The factor applied to the depths in `picture`, to prevent z-fighting with coplanar faces.
    const DEPTH_TOLERANCE_FACTOR: f32 = 1.001;
    let projection = buffer.projection;
    let height = projection.viewport_size.y as usize;
    let context = ShadingContext::new(&projection, atlas, shadow_map, view_distance);
    let scratch = &mut Vec::new();
    let mut overlay_samples = vec![PackedSample::TRANSPARENT; height];
    let mut overlay_depths = vec![0.0; height];
    for x in 0..projection.viewport_size.x as usize {
        let (tags, _) = buffer.column(x);
        let (samples, depths) = picture.column_mut(x);
        if tags.iter().fold(true, |all, &tag| all & (tag == FaceTag::SKY)) {
            continue;
        }
        let span = ColumnSpan::new(&mut overlay_samples, &mut overlay_depths, 0..height);
        let rays = ColumnRays::new(&projection, x, 0);
        shade_span(span, buffer.get_slices_from(x, 0), rays, &context, scratch);
        for y in (0..height).filter(|&y| overlay_depths[y] < depths[y] * DEPTH_TOLERANCE_FACTOR) {
            let overlay = overlay_samples[y];
            samples[y] = overlay.with_colour(samples[y].colour().mix(overlay.colour(), opacity));
        }
    }
}

/// Overwrites every sample and depth of `picture` with the shaded faces in `buffer`, or the sky.
pub(super) fn shade_opaque_faces(
    picture: &mut Picture,
    buffer: &VisibilityBuffer,
    atlas: &BlockAtlas,
    shadow_map: ShadowMap,
    view_distance: f32,
) {
    let projection = buffer.projection;
    let context = ShadingContext::new(&projection, atlas, shadow_map, view_distance);
    let scratch = &mut Vec::new();
    for x in 0..projection.viewport_size.x as usize {
        let (tags, _) = buffer.column(x);
        let (samples, depths) = picture.column_mut(x);
        let make_rays = |first_row| ColumnRays::new(&projection, x, first_row);
        // Leading and trailing vectors that contain only sky use the much cheaper `draw_sky`.
        let is_sky =
            |tags: &&[FaceTag]| tags.iter().fold(true, |all, &tag| all & (tag == FaceTag::SKY));
        let top = (tags.chunks(LANE_COUNT).take_while(is_sky).count() * LANE_COUNT).min(tags.len());
        let trailing_sky = tags[top..].chunks(LANE_COUNT).rev().take_while(is_sky);
        let bottom = tags.len() - trailing_sky.map(<[FaceTag]>::len).sum::<usize>();
        draw_sky(ColumnSpan::new(samples, depths, 0..top), make_rays(0));
        let span = ColumnSpan::new(samples, depths, top..bottom);
        shade_span(span, buffer.get_slices_from(x, top), make_rays(top), &context, scratch);
        draw_sky(ColumnSpan::new(samples, depths, bottom..tags.len()), make_rays(bottom));
    }
}

/// The attributes of one vector of samples that are computed before their texels are fetched.
#[derive(Clone, Copy, Default)]
struct SampleAttributes {
    depths: [f32; LANE_COUNT],
    texel_indices: [u32; LANE_COUNT],
    tints: [u32; LANE_COUNT],
    /// The light intensities, before shadows are applied.
    intensities: [f32; LANE_COUNT],
    is_sunlit: [i32; LANE_COUNT],
    has_blank_glyph: [i32; LANE_COUNT],
}

/// Shades `span` from `visibility`, which contains its tags and inverse depths.
///
/// It makes two passes, because a single loop would be limited by its long dependency chain.
#[apply(vectorised)]
fn shade_span<S: Simd>(
    simd: S,
    span: ColumnSpan,
    visibility: (&[FaceTag], &[f32]),
    rays: ColumnRays,
    context: &ShadingContext,
    scratch: &mut Vec<SampleAttributes>,
) {
    let mut span = span;
    let (tags, inverse_depths) = visibility;
    let tags = cast_slice(tags);
    scratch.resize(scratch.len().max(span.len().div_ceil(LANE_COUNT)), default());
    for (offset, attributes) in iter_vector_offsets(span.len()).zip(&mut *scratch) {
        let tags = FaceTagx8(u32x8::from_slice(simd, &tags[offset..offset + LANE_COUNT]));
        let depths = f32x8::from_slice(simd, &inverse_depths[offset..offset + LANE_COUNT]).recip();
        let directions = rays.compute_directions(simd, offset);
        *attributes = context.compute_attributes(tags, depths, directions);
    }
    for (offset, attributes) in iter_vector_offsets(span.len()).zip(&*scratch) {
        let tags = FaceTagx8(u32x8::from_slice(simd, &tags[offset..offset + LANE_COUNT]));
        let directions = rays.compute_directions(simd, offset);
        let samples = context.compute_samples(tags, attributes, directions);
        span.store_vector(offset, samples, attributes.depths.simd_into(simd));
    }
}

impl ShadingContext<'_> {
    /// Clamps `depths`, which are infinite for the sky, so that world positions are finite.
    #[inline(always)]
    fn clamp_depths<S: Simd>(&self, depths: f32x8<S>) -> f32x8<S> {
        depths.min(self.view_distance * 2.0)
    }

    #[inline(always)]
    fn compute_attributes<S: Simd>(
        &self,
        tags: FaceTagx8<S>,
        depths: f32x8<S>,
        directions: Vec3x8<S>,
    ) -> SampleAttributes {
        let simd = depths.token();
        let depth = self.clamp_depths(depths);
        let wrapped_positions = Vec3x8::splat(simd, self.wrapped_eye_position) + directions * depth;
        let points = FacePointx8::new(tags, wrapped_positions, directions);
        let entries = self.atlas.gather_entries(tags.blocks(), tags.has_normal_axis(1));
        let texel_counts = to_f32x8(entries.size[0] * entries.size[1]);
        let levels = compute_mip_levels(
            depth * depth * self.sample_area * texel_counts / points.incidence,
            entries.max_mip_level,
        );
        let hashes = u32x8::from_fn(simd, |lane| hash_to_byte(points.column_index[lane]));
        let is_randomly_blank = levels.simd_gt(0) & hashes.simd_lt(BLANK_GLYPH_PROBABILITY);
        let has_blank_glyph = tags.has_direction(FaceDirection::UP)
            & (is_randomly_blank | levels.simd_eq(entries.max_mip_level));
        let texel_indices = entries.texel_offset
            + compute_texel_indices(entries.size, levels, points.texture_coordinates);
        let positions = Vec3x8::splat(simd, self.eye_position) + directions * depth;
        let is_sunlit = self.shadow_map.compute_sunlit_mask(positions, tags);
        SampleAttributes {
            depths: depths.to_array(),
            // Lanes at infinite depth can have an out-of-bounds index.
            texel_indices: texel_indices.min(self.atlas.texels.len() as u32 - 1).to_array(),
            tints: entries.tint.to_array(),
            intensities: points.compute_intensities(tags).to_array(),
            is_sunlit: is_sunlit.to_vector().to_array(),
            has_blank_glyph: has_blank_glyph.to_vector().to_array(),
        }
    }

    /// Fetches the texels for `attributes`, applies light and fog, and returns packed [`PackedSample`]s.
    #[inline(always)]
    fn compute_samples<S: Simd>(
        &self,
        tags: FaceTagx8<S>,
        attributes: &SampleAttributes,
        directions: Vec3x8<S>,
    ) -> u32x8<S> {
        let simd = tags.0.token();
        let texels =
            gather_words(cast_slice(&self.atlas.texels), attributes.texel_indices.simd_into(simd));
        let is_sunlit = mask32x8::from_slice(simd, &attributes.is_sunlit);
        let light = Vec3x8::select_lanes(is_sunlit, Vec3::ONE, SHADOW_TINT)
            * (f32x8::load_array(simd, attributes.intensities) * (1.0 / 255.0));
        let colours = Vec3x8::from_packed_rgb(texels)
            * Vec3x8::from_packed_rgb(attributes.tints.simd_into(simd))
            * light;

        let depth = self.clamp_depths(f32x8::load_array(simd, attributes.depths));
        // The squared ratio of the distance to the view distance.
        let fog =
            (depth * depth * directions.length_squared() * self.view_distance.powi(-2)).min(1.0);
        let colours =
            colours.lerp(compute_sky_colours(directions), fog * (fog * 0.6 + 0.4)).to_packed_rgb();

        let min_outlined_area =
            self.sample_area * MIN_OUTLINED_BLOCK_SIZE * MIN_OUTLINED_BLOCK_SIZE;
        let is_distant = (depth * depth * min_outlined_area).simd_gt(1.0);
        let is_sky = fog.simd_ge(1.0);
        let face_samples = (tags.has_direction(FaceDirection::UP) | is_distant).select(
            colours | Surface::Ground.to_sample_bits(),
            colours | Surface::Wall.to_sample_bits(),
        );
        let samples = is_sky.select(colours | Surface::Sky.to_sample_bits(), face_samples);
        let blank_glyph_bits: u32 =
            cast(PackedSample::TRANSPARENT.with_material_glyph(MaterialGlyph::BLANK));
        (is_sky | mask32x8::from_slice(simd, &attributes.has_blank_glyph)).select(
            samples | blank_glyph_bits,
            samples | texels & PackedSample::MATERIAL_GLYPH_MASK,
        )
    }
}

/// Eight ray intersections with block faces, in face-local coordinates.
struct FacePointx8<S: Simd> {
    /// The coordinate along the first of [`FaceDirection::tangent_axes`], in `0.0..=1.0`.
    u: f32x8<S>,
    /// The coordinate along the second tangent axis, in `0.0..=1.0`.
    v: f32x8<S>,
    /// `u` and `v` in units of 1/65536, flipped so that the texture is upright and not mirrored.
    texture_coordinates: [u32x8<S>; 2],
    /// The absolute dot product of the ray direction and the face normal.
    incidence: f32x8<S>,
    /// The index of the block's `(x, z)` column in the blank glyph pattern.
    column_index: u32x8<S>,
}

impl<S: Simd> FacePointx8<S> {
    #[inline(always)]
    fn new(tags: FaceTagx8<S>, positions: Vec3x8<S>, directions: Vec3x8<S>) -> Self {
        let has_x_normal = tags.has_normal_axis(0);
        let has_y_normal = tags.has_normal_axis(1);
        let u = has_x_normal.select(positions.z, positions.x);
        let v = has_y_normal.select(positions.z, positions.y);
        let u = u - u.floor();
        let v = v - v.floor();
        let fixed_u = truncate_to_u32x8(u * 65_535.0);
        let fixed_v = truncate_to_u32x8(v * 65_535.0);
        let is_mirrored =
            tags.has_direction(FaceDirection::EAST) | tags.has_direction(FaceDirection::NORTH);
        let block_x = truncate_to_u32x8(positions.x.floor());
        let block_z = truncate_to_u32x8(positions.z.floor());
        Self {
            u,
            v,
            texture_coordinates: [
                is_mirrored.select(fixed_u ^ 0xffff, fixed_u),
                has_y_normal.select(fixed_v, fixed_v ^ 0xffff),
            ],
            incidence: has_x_normal
                .select(directions.x, has_y_normal.select(directions.y, directions.z))
                .abs(),
            column_index: (block_x & (BLANK_PATTERN_PERIOD - 1)) * BLANK_PATTERN_PERIOD
                + (block_z & (BLANK_PATTERN_PERIOD - 1)),
        }
    }

    /// Returns the light intensities from face direction, ambient occlusion and enclosure.
    #[inline(always)]
    fn compute_intensities(&self, tags: FaceTagx8<S>) -> f32x8<S> {
        let simd = tags.0.token();
        let [a, b, c, d] = tags.unpack_ambient_occlusions();
        let min_v_occlusion = a + (b - a) * self.u;
        let max_v_occlusion = c + (d - c) * self.u;
        let ambient_occlusion = min_v_occlusion + (max_v_occlusion - min_v_occlusion) * self.v;
        let enclosure = tags.unpack_enclosures() * (-tags.unpack_enclosures() + 2.0);
        let attenuation = (ambient_occlusion * -AMBIENT_OCCLUSION_STRENGTH + 1.0)
            * (enclosure * -ENCLOSURE_STRENGTH + 1.0);
        let [up, down, east_or_west, north_or_south] = FACE_INTENSITIES;
        let horizontal_intensities = tags
            .has_direction(FaceDirection::UP)
            .select(f32x8::splat(simd, up), f32x8::splat(simd, down));
        let vertical_intensities = tags
            .has_normal_axis(0)
            .select(f32x8::splat(simd, east_or_west), f32x8::splat(simd, north_or_south));
        tags.has_normal_axis(1).select(horizontal_intensities, vertical_intensities) * attenuation
    }
}
