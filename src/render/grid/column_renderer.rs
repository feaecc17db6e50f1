//! Allocates the rows of one column from both ends, and computes the parameters of each span.

use std::{f32::consts::PI, ops::Range};

use bevy::{math::ops, prelude::*};
use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::{
    FrameContext,
    grate::GrateHit,
    shade::RowShadeCache,
    spans::{self, PlaneSpan, WallSpan},
};
use crate::{
    canvas::{
        PackedSample, Surface,
        lanes::{LANE_COUNT, to_fixed_fraction},
    },
    render::{column_span::ColumnSpan, texture::Texture},
};

/// The light factor for walls that face north or south. It makes corners visible.
const NORTH_SOUTH_LIGHT_FACTOR: f32 = 0.72;
/// The factor applied to a wall sample's texel area when selecting a mip level. Detail that is
/// smaller than a character cell would otherwise alias into glyph noise.
const WALL_MIP_AREA_FACTOR: f32 = 3.0;
/// The factor applied to a floor or ceiling sample's texel area when selecting a mip level. It
/// reduces temporal aliasing at a distance.
const PLANE_MIP_AREA_FACTOR: f32 = 2.0;
/// The tangent of the elevation angle of the top row of the sky art.
const SKY_TOP_SLOPE: f32 = 0.55;

/// An intersection of a ray with a vertical face.
#[derive(Clone, Copy)]
pub(super) struct WallHit {
    pub depth: f32,
    /// The horizontal texture coordinate, where 1 is the texture width.
    pub texture_u: f32,
    pub has_x_normal: bool,
    /// The world height of the bottom edge of the texture, in cells.
    pub texture_base_height: f32,
    pub surface: Surface,
}

/// The rendering state of one picture column and its ray.
pub(super) struct ColumnRenderer<'a, S> {
    pub simd: S,
    pub context: &'a FrameContext<'a>,
    pub ray_direction: Vec2,
    pub shade_cache: &'a mut RowShadeCache,
    /// The rows that have not been allocated to a span. The range shrinks from both ends.
    pub unpainted_rows: Range<usize>,
    pub samples: &'a mut [PackedSample],
    pub depths: &'a mut [f32],
    /// Scratch buffer with one `u32` per row.
    pub scratch: &'a mut [[u32; LANE_COUNT]],
    /// The grates that the ray has intersected, nearest first.
    pub grate_hits: &'a mut Vec<GrateHit>,
}

impl<S: Simd> ColumnRenderer<'_, S> {
    /// Returns the first row below the point at `height` and `depth`, clamped to `unpainted_rows`.
    pub fn project_to_row(&self, height: f32, depth: f32) -> usize {
        let projection = &self.context.projection;
        let y = projection.vanishing_point.y
            + (projection.eye_position.y - height) * (projection.focal_length / depth);
        ((y + 0.5) as u32 as usize).max(self.unpainted_rows.start).min(self.unpainted_rows.end)
    }

    /// Removes and returns the `unpainted_rows` below the point at `height` and `depth`.
    fn take_rows_below(&mut self, height: f32, depth: f32) -> Range<usize> {
        let rows = self.project_to_row(height, depth)..self.unpainted_rows.end;
        self.unpainted_rows.end = rows.start;
        rows
    }

    /// Removes and returns the `unpainted_rows` above the point at `height` and `depth`.
    fn take_rows_above(&mut self, height: f32, depth: f32) -> Range<usize> {
        let rows = self.unpainted_rows.start..self.project_to_row(height, depth);
        self.unpainted_rows.start = rows.end;
        rows
    }

    /// Draws a floor at `height` out to `max_depth`, both in cells, and removes its rows from
    /// `unpainted_rows`.
    pub fn draw_floor(&mut self, height: f32, max_depth: f32, texture: &Texture, surface: Surface) {
        let rows = self.take_rows_below(height, max_depth);
        if !rows.is_empty() {
            self.draw_plane_rows(self.simd, rows, height, max_depth, texture, surface);
        }
    }

    /// Draws a ceiling at `height` out to `max_depth`, both in cells, and removes its rows from
    /// `unpainted_rows`.
    pub fn draw_ceiling(&mut self, height: f32, max_depth: f32, texture: &Texture) {
        let rows = self.take_rows_above(height, max_depth);
        if !rows.is_empty() {
            self.draw_plane_rows(self.simd, rows, height, max_depth, texture, Surface::Backdrop);
        }
    }

    /// Draws the wall at `hit` into the `unpainted_rows` below `height`, which is in cells, and
    /// removes those rows from the range.
    pub fn draw_lower_wall(&mut self, height: f32, hit: WallHit, texture: &Texture) {
        let rows = self.take_rows_below(height, hit.depth);
        if !rows.is_empty() {
            self.draw_wall_rows(self.simd, rows, hit, texture);
        }
    }

    /// Draws the wall at `hit` into the `unpainted_rows` above `height`, which is in cells, and
    /// removes those rows from the range.
    pub fn draw_upper_wall(&mut self, height: f32, hit: WallHit, texture: &Texture) {
        let rows = self.take_rows_above(height, hit.depth);
        if !rows.is_empty() {
            self.draw_wall_rows(self.simd, rows, hit, texture);
        }
    }

    /// Calls `draw` with `unpainted_rows` restricted to the rows above the point at `height` and
    /// `depth`. Afterwards, `unpainted_rows` contains the rows below that point.
    pub fn draw_rows_above(&mut self, height: f32, depth: f32, draw: impl FnOnce(&mut Self)) {
        let rows_above = self.take_rows_above(height, depth);
        let rows_below = std::mem::replace(&mut self.unpainted_rows, rows_above);
        draw(self);
        self.unpainted_rows = rows_below;
    }

    /// Fills `unpainted_rows` with `sample`, at infinite depth.
    pub fn fill_unpainted_rows(&mut self, sample: PackedSample) {
        if !self.unpainted_rows.is_empty() {
            self.samples[self.unpainted_rows.clone()].fill(sample);
            self.depths[self.unpainted_rows.clone()].fill(f32::INFINITY);
        }
    }

    /// Draws the sky panorama into `rows`. The panorama repeats every 180° of yaw.
    pub fn draw_sky(&mut self, rows: Range<usize>) {
        if rows.is_empty() {
            return;
        }
        let projection = &self.context.projection;
        let frame = self.context.raycaster.sky.frame(0);
        let azimuth = ops::atan2(self.ray_direction.y, self.ray_direction.x);
        let pixels = frame.column((to_fixed_fraction(azimuth / PI) * frame.size.x) >> 16);
        let y_step = frame.size.y as f32
            / (SKY_TOP_SLOPE * projection.focal_length * self.ray_direction.length());
        let y_start =
            frame.size.y as f32 + (rows.start as f32 + 0.5 - projection.vanishing_point.y) * y_step;
        spans::draw_sky_span(
            &mut self.samples[rows.clone()],
            &mut self.depths[rows],
            pixels,
            (y_start * 4096.0) as i32,
            (y_step * 4096.0) as i32,
        );
    }

    /// Extends `rows`, which are adjacent to `unpainted_rows`, into that range towards a multiple
    /// of [`LANE_COUNT`]. The padding is overdrawn later, which is cheaper than a scalar remainder.
    fn pad_rows(&self, rows: &Range<usize>) -> Range<usize> {
        let padding =
            (rows.len().next_multiple_of(LANE_COUNT) - rows.len()).min(self.unpainted_rows.len());
        if rows.start == self.unpainted_rows.end {
            rows.start - padding..rows.end
        } else {
            rows.start..rows.end + padding
        }
    }

    #[simd]
    fn draw_plane_rows(
        &mut self,
        simd: S,
        rows: Range<usize>,
        height: f32,
        max_depth: f32,
        texture: &Texture,
        surface: Surface,
    ) {
        let projection = &self.context.projection;
        let padded_rows = self.pad_rows(&rows);
        let shades = self.shade_cache.update_row_shades(self.context, rows, height, max_depth);
        let eye_distance = (projection.eye_position.y - height).abs();
        let plane = PlaneSpan {
            eye_distance,
            origin: projection.eye_cell_offset,
            ray_direction: self.ray_direction,
            // On the plane, a sample is `depth / focal_length` cells wide. Its length is that width
            // times `depth / eye_distance`.
            texel_area_scale: texture.size.element_product() as f32 * PLANE_MIP_AREA_FACTOR
                / (projection.focal_length * projection.focal_length * eye_distance),
            texture,
            row_depths: &self.context.raycaster.row_depths[padded_rows.start..],
            shades: &shades[padded_rows.start..],
            fog_colour: self.context.level.atmosphere.fog_colour,
            surface,
        };
        let span = ColumnSpan::new(self.samples, self.depths, padded_rows);
        spans::draw_plane_span(simd, span, self.scratch, &plane);
    }

    #[simd]
    fn draw_wall_rows(&mut self, simd: S, rows: Range<usize>, hit: WallHit, texture: &Texture) {
        let rows = self.pad_rows(&rows);
        let wall = self.build_wall_span(rows.start, hit, texture);
        spans::draw_wall_span(simd, ColumnSpan::new(self.samples, self.depths, rows), &wall);
    }

    /// Returns the texturing and shading parameters for the wall at `hit`, starting at `first_row`.
    #[inline(always)]
    pub fn build_wall_span<'t>(
        &self,
        first_row: usize,
        hit: WallHit,
        texture: &'t Texture,
    ) -> WallSpan<'t> {
        let projection = &self.context.projection;
        let incidence = if hit.has_x_normal { self.ray_direction.x } else { self.ray_direction.y };
        let light_factor = if hit.has_x_normal { 1.0 } else { NORTH_SOUTH_LIGHT_FACTOR };
        let v_step = hit.depth / projection.focal_length;
        let texel_area =
            v_step * v_step * texture.size.element_product() as f32 * WALL_MIP_AREA_FACTOR
                / incidence.abs();
        let to_fixed_point = |value: f32| (value * 4_294_967_296.0) as i64 as u32;
        let hit_point = projection.eye_position.xz() + self.ray_direction * hit.depth;
        WallSpan {
            texels: &texture.texels[texture.compute_column_range(hit.texture_u, texel_area)],
            v_start: to_fixed_point(
                hit.texture_base_height - projection.eye_position.y
                    + (first_row as f32 + 0.5 - projection.vanishing_point.y) * v_step,
            ),
            v_step: to_fixed_point(v_step),
            depth: hit.depth,
            shade: match hit.surface {
                Surface::Feature => self.context.compute_emissive_shade(hit_point, hit.depth),
                _ => self.context.compute_shade(hit_point, hit.depth, light_factor),
            },
            surface: hit.surface,
            fog_colour: self.context.level.atmosphere.fog_colour,
        }
    }
}
