//! Rasterises a row of cells to palette indices, with transparent spans for unchanged pixels.
//!
//! A *segment* is one pixel row of one cell.

use std::ops::Range;

use super::palette::TRANSPARENT_INDEX;
use crate::{
    canvas::{ScreenCell, font::FontFace},
    frontend::export::png,
};

/// Estimated cost of a transparent span, in colour transitions. Unchanged segments that cost no
/// more than this are repainted instead.
const TRANSPARENT_SPAN_COST: usize = 2;
/// A run of this many segments costs as much as one colour transition.
const SEGMENTS_PER_TRANSITION: usize = 4;

/// Appends the scanlines of `cells` to `pixels`.
///
/// `colour_indices` holds the `[foreground, background]` palette indices of each cell, and
/// `previous_cells` is the same row in the previous frame.
pub(super) fn rasterise_row(
    face: FontFace,
    cells: &[ScreenCell],
    previous_cells: Option<&[ScreenCell]>,
    colour_indices: &[[u8; 2]],
    pixels: &mut Vec<u8>,
) {
    let glyph_width = face.glyph_size().x as usize;
    let bitmaps: Vec<_> = cells.iter().map(|cell| face.get_bitmap(cell.glyph)).collect();
    let unchanged_masks: Vec<u16> = match previous_cells {
        Some(previous_cells) => cells
            .iter()
            .zip(previous_cells)
            .map(|(&current, &previous)| compute_unchanged_mask(face, current, previous))
            .collect(),
        None => vec![0; cells.len()],
    };
    for y in 0..face.glyph_size().y {
        let mut span_start = pixels.len();
        for (&bitmap, &indices) in bitmaps.iter().zip(colour_indices) {
            let segment_end = pixels.len() + glyph_width;
            pixels.extend(png::rasterise_glyph_row(bitmap, y, indices));
            pixels.truncate(segment_end);
        }
        for run in unchanged_masks.chunk_by(|left, right| (left ^ right) >> y & 1 == 0) {
            let span = span_start..span_start + run.len() * glyph_width;
            span_start = span.end;
            if run[0] >> y & 1 == 1 && is_transparency_cheaper(pixels, span.clone(), run.len()) {
                pixels[span].fill(TRANSPARENT_INDEX);
            }
        }
    }
}

/// Returns a mask in which bit `y` is set if pixel row `y` is equal in `current` and `previous`.
fn compute_unchanged_mask(face: FontFace, current: ScreenCell, previous: ScreenCell) -> u16 {
    if current == previous {
        return u16::MAX;
    }
    let [current_bitmap, previous_bitmap] =
        [current, previous].map(|cell| face.get_bitmap(cell.glyph));
    let glyph_width = face.glyph_size().x as usize;
    let is_row_unchanged = |&y: &u32| {
        let current_row =
            png::rasterise_glyph_row(current_bitmap, y, [current.foreground, current.background]);
        let previous_row = png::rasterise_glyph_row(
            previous_bitmap,
            y,
            [previous.foreground, previous.background],
        );
        (0..current_row.len()).fold(true, |is_equal, x| {
            is_equal & ((x >= glyph_width) | (current_row[x] == previous_row[x]))
        })
    };
    (0..face.glyph_size().y).filter(is_row_unchanged).map(|y| 1 << y).sum()
}

/// Returns whether `span` of `pixels`, which covers `segment_count` segments, is estimated to
/// compress better as transparent pixels.
fn is_transparency_cheaper(pixels: &[u8], span: Range<usize>, segment_count: usize) -> bool {
    let Some(transition_budget) =
        TRANSPARENT_SPAN_COST.checked_sub(segment_count / SEGMENTS_PER_TRANSITION)
    else {
        return true;
    };
    let padded_span = span.start.saturating_sub(1)..pixels.len().min(span.end + 1);
    pixels[padded_span].chunk_by(u8::eq).nth(transition_budget + 1).is_some()
}
