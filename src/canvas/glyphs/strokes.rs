//! Edge detection: selects the ASCII stroke that matches the direction of the edge in each cell.
//!
//! The filter reads a cell's samples, the column to their right and the row below them. Each
//! boundary between two samples therefore belongs to exactly one cell, and lines are one cell wide.

use fearless_simd::prelude::*;

use super::{
    batch::CellBatch,
    simd_i16::{I16Lanes, LaneMask},
};
use crate::canvas::PackedSample;

/// The candidate stroke of each cell in a batch, before the edge threshold is applied.
pub(super) struct EdgeStrokes<S: Simd> {
    /// The ASCII code of the stroke.
    pub glyphs: I16Lanes<S>,
    /// The luma difference across the edge, or 0 if the cell must not have a stroke.
    pub luma_deltas: I16Lanes<S>,
    /// Whether the edge separates two surface classes.
    pub is_outline: LaneMask<S>,
}

impl<S: Simd> EdgeStrokes<S> {
    #[inline(always)]
    pub fn detect_edges(CellBatch { left, right, next }: CellBatch<S>) -> Self {
        let surfaces = left.rows[0].surface_indices();
        let is_outline = !(surfaces.simd_eq(next.rows[0].surface_indices())
            & surfaces.simd_eq(left.surfaces_below)
            & surfaces.simd_eq(next.surfaces_below));
        // Strokes are suppressed next to a sprite, because its art already has an outline.
        let max_surfaces_below =
            left.surfaces_below.max(right.surfaces_below).max(next.surfaces_below);
        let is_adjacent_to_figure = next
            .max_surface_indices()
            .max(max_surfaces_below)
            .simd_ge(PackedSample::FIRST_SPRITE_SURFACE_INDEX);

        let mut lumas = [[left.lumas_below, right.lumas_below, next.lumas_below]; 5];
        for (row, lumas) in lumas[..4].iter_mut().enumerate() {
            *lumas = [left.rows[row].luma, right.rows[row].luma, next.rows[row].luma];
        }
        let zero = I16Lanes::splat(surfaces.token(), 0);
        let mut gradient = LumaGradient {
            sum_x: zero,
            sum_y: zero,
            diagonal_sum: zero,
            centre_x: zero,
            row_weighted_sum_y: zero,
        };
        for row in 0..4 {
            gradient.add_row(row as i16, lumas[row], lumas[row + 1], is_outline);
        }
        let glyphs = gradient.select_strokes();
        let luma_deltas = (glyphs.simd_eq(0) | is_adjacent_to_figure)
            .select(zero, gradient.compute_luma_deltas());
        Self { glyphs, luma_deltas, is_outline }
    }
}

/// The luma gradient summed over the four rows of each cell, in units of 1/4 luma per sample.
#[derive(Clone, Copy)]
struct LumaGradient<S: Simd> {
    /// The sum of the absolute x components. `sum_x / sum_y` is the tangent of the edge's angle.
    sum_x: I16Lanes<S>,
    /// The sum of the absolute y components.
    sum_y: I16Lanes<S>,
    /// Positive for a `/` diagonal, negative for a `\` diagonal, and near 0 for a corner.
    diagonal_sum: I16Lanes<S>,
    /// The absolute x component between sample rows 1 and 2, the vertical centre of the cell.
    centre_x: I16Lanes<S>,
    /// The sum of the absolute y components, each multiplied by its row index.
    row_weighted_sum_y: I16Lanes<S>,
}

impl<S: Simd> LumaGradient<S> {
    /// Accumulates the gradient between the `upper` and `lower` rows of three lumas.
    ///
    /// A thin line, such as a mortar joint, has an edge on both sides. To produce one stroke, only
    /// edges that darken downwards or leftwards are accumulated, except where `is_outline` is set.
    #[inline(always)]
    fn add_row(
        &mut self,
        row: i16,
        upper: [I16Lanes<S>; 3],
        lower: [I16Lanes<S>; 3],
        is_outline: LaneMask<S>,
    ) {
        let x = (upper[2] - upper[0]) + (lower[2] - lower[0]);
        let y = (lower[0] + lower[1] * 2 + lower[2]) - (upper[0] + upper[1] * 2 + upper[2]);
        let is_vertical = x.abs().simd_gt(y.abs() * 4);
        let mask = (is_outline | is_vertical.select(x.simd_gt(0), y.simd_lt(0))).to_vector();
        let abs_x = x.abs() & mask;
        let abs_y = y.abs() & mask;
        self.sum_x += abs_x;
        self.sum_y += abs_y;
        self.diagonal_sum += (x ^ y).simd_lt(0).select(-abs_x.min(abs_y), abs_x.min(abs_y));
        self.row_weighted_sum_y += abs_y * row;
        if row == 1 {
            self.centre_x = abs_x;
        }
    }

    /// Returns the luma difference across each edge, independent of the edge's angle.
    #[inline(always)]
    fn compute_luma_deltas(&self) -> I16Lanes<S> {
        (self.sum_x.max(self.sum_y) + self.sum_y) >> 3
    }

    /// Returns the ASCII code of the stroke for each edge, or 0 if the edge has no dominant
    /// direction or belongs to an adjacent cell.
    #[inline(always)]
    fn select_strokes(&self) -> I16Lanes<S> {
        let Self { sum_x, sum_y, diagonal_sum, centre_x, row_weighted_sum_y } = *self;
        // An edge is horizontal up to 8°, shallow up to 34°, and diagonal up to 76°. The `/` glyph
        // has an angle of 63°.
        let is_horizontal = (sum_x * 7).simd_lt(sum_y);
        let is_shallow = (sum_x * 3).simd_lt(sum_y * 2);
        let is_vertical = sum_x.simd_gt(sum_y * 4);

        // The edge's mean row selects one of four glyphs, or one of two for a horizontal edge.
        let moment = row_weighted_sum_y * 2;
        let upper_glyphs = select_ascii_codes(is_horizontal | moment.simd_gt(sum_y), '-', '\'');
        let lower_glyphs = select_ascii_codes(is_horizontal | moment.simd_gt(sum_y * 5), '_', '.');
        let shallow_glyphs = moment.simd_lt(sum_y * 3).select(upper_glyphs, lower_glyphs);

        let is_diagonal = !is_vertical & (diagonal_sum.abs() * 5).simd_gt(sum_x.min(sum_y) * 3);
        let diagonal_glyphs = select_ascii_codes(diagonal_sum.simd_gt(0), '/', '\\');
        let steep_glyphs = is_diagonal
            .select(diagonal_glyphs, select_ascii_codes(sum_x.simd_gt(sum_y * 2), '|', '\0'));
        // A steep edge belongs to the cell whose centre row it crosses.
        is_shallow.select(shallow_glyphs, steep_glyphs & (centre_x * 5).simd_gt(sum_x).to_vector())
    }
}

#[inline(always)]
fn select_ascii_codes<S: Simd>(mask: LaneMask<S>, if_true: char, if_false: char) -> I16Lanes<S> {
    let simd = mask.token();
    mask.select(I16Lanes::splat(simd, if_true as i16), I16Lanes::splat(simd, if_false as i16))
}
