//! Grates: alpha-tested walls, which are drawn back to front after the rest of their column.

use std::ops::Range;

use fearless_simd::Simd;

use super::{
    column_renderer::{ColumnRenderer, WallHit},
    spans::{self, WallSpan},
};
use crate::{render::column_span::ColumnSpan, world::Tile};

/// The maximum number of grates per ray. Any more overlapping grates would look opaque.
const MAX_GRATES_PER_RAY: usize = 4;
/// The height of a grate in a tile with no ceiling, in cells.
const OUTDOOR_GRATE_HEIGHT: f32 = 1.5;

/// An intersection of a ray with a grate, stored until the geometry behind it has been drawn.
pub(super) struct GrateHit {
    hit: WallHit,
    rows: Range<usize>,
    /// The index of the grate's tile in the level's legend.
    legend_index: usize,
}

impl<S: Simd> ColumnRenderer<'_, S> {
    /// Queues the grate of `tile` for [`Self::draw_grates`], clipped to `unpainted_rows`. Does
    /// nothing if no rows remain or [`MAX_GRATES_PER_RAY`] grates are already queued.
    pub fn record_grate_hit(&mut self, tile: &Tile, hit: WallHit) {
        let full_height =
            if tile.ceiling.is_finite() { tile.ceiling - tile.floor } else { OUTDOOR_GRATE_HEIGHT };
        let top = tile.floor + full_height * tile.closed_fraction.unwrap_or(1.0);
        let rows = self.project_to_row(top, hit.depth)..self.project_to_row(tile.floor, hit.depth);
        if self.grate_hits.len() < MAX_GRATES_PER_RAY && !rows.is_empty() {
            // The texture is anchored to the top edge, so it moves down as the grate opens.
            self.grate_hits.push(GrateHit {
                hit: WallHit { texture_base_height: top - full_height, ..hit },
                rows,
                legend_index: tile.legend_index,
            });
        }
    }

    /// Draws the queued grates from back to front, and empties the queue.
    pub fn draw_grates(&mut self) {
        while let Some(GrateHit { hit, rows, legend_index }) = self.grate_hits.pop() {
            let textures = &self.context.raycaster.tile_textures[legend_index];
            let Some(texture) = textures.grate.as_deref() else { continue };
            // Always use mip level 0, because the alpha mask has no mip levels.
            let column_range = texture.compute_column_range(hit.texture_u, 0.0);
            let texels = &texture.texels[column_range.clone()];
            let grate = WallSpan { texels, ..self.build_wall_span(rows.start, hit, texture) };
            spans::draw_grate_span(
                ColumnSpan::new(self.samples, self.depths, rows),
                &grate,
                &texture.source_pixels[column_range],
            );
        }
    }
}
