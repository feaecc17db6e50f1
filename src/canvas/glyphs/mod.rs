//! Converts the samples of a [`Picture`] to the cells of a [`Screen`], independently of the mode.
//!
//! Level geometry becomes text, and sprites become solid mosaics. Cells are processed in batches of
//! 16 vertically adjacent cells, with one SIMD lane per cell.

mod batch;
mod mono;
mod simd_i16;
mod solid;
mod strokes;
mod surface_style;
mod text;

use bevy::math::{IVec2, USizeVec2};
use fearless_simd::prelude::*;
use macro_rules_attribute::apply;
pub use mono::strip_colour;

use self::{
    batch::{CellBatch, SampleColumn},
    simd_i16::{BATCH_SIZE, iter_set_lanes},
    solid::MosaicBatch,
    text::TextBatch,
};
use super::{GlyphSet, Picture, Rgb, Screen, ScreenCell, Surface, lanes::vectorised};

/// The rendering style in which [`draw_glyphs`] converts a picture to characters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Style {
    /// ASCII text for the level, block characters for sprites
    #[default]
    Ascii,
    /// Block characters only, for the highest resolution
    Blocks,
    /// Monochrome
    Mono,
    /// Like ascii, but limited to printable ASCII
    Pure,
}

/// The background brightness of an overlay glyph, relative to the top left sample of its cell.
const OVERLAY_BACKGROUND_GAIN: f32 = 0.12;

/// Converts `picture` to glyphs in `style`, overwriting every cell of `screen`.
///
/// Mosaics use the highest resolution that `glyph_set` supports.
///
/// # Panics
///
/// Panics if the size of `picture` is not the size of `screen` times [`Picture::CELL_SIZE`].
pub fn draw_glyphs(picture: &Picture, style: Style, glyph_set: GlyphSet, screen: &mut Screen) {
    let expected_size = screen.size().as_uvec2() * Picture::CELL_SIZE;
    assert_eq!(picture.size(), expected_size, "picture size must equal screen size * CELL_SIZE");
    draw_batches(picture, style, glyph_set, screen.cells_mut());
}

#[apply(vectorised)]
fn draw_batches<S: Simd>(
    simd: S,
    picture: &Picture,
    style: Style,
    glyph_set: GlyphSet,
    cells: &mut [ScreenCell],
) {
    let USizeVec2 { x: width, y: height } = (picture.size() / Picture::CELL_SIZE).as_usizevec2();
    let get_samples = |x: usize, top: usize| &picture.column(x.min(2 * width - 1))[4 * top..];
    // The `next` column of one batch is the `left` column of the batch to its right, so each row of
    // batches double-buffers those two columns.
    let mut column_buffers = Vec::new();
    for top in (0..height).step_by(BATCH_SIZE) {
        column_buffers.push([SampleColumn::from_samples(simd, get_samples(0, top)); 2]);
    }
    for x in 0..width {
        for (batch_row, columns) in column_buffers.iter_mut().enumerate() {
            let top = batch_row * BATCH_SIZE;
            let right = &SampleColumn::from_samples(simd, get_samples(2 * x + 1, top));
            columns[(x + 1) % 2] = SampleColumn::from_samples(simd, get_samples(2 * x + 2, top));
            let batch = CellBatch { left: &columns[x % 2], right, next: &columns[(x + 1) % 2] };
            let mut writer = BatchWriter { cells: &mut cells[top * width + x..], stride: width };
            draw_batch(batch, style, glyph_set, &mut writer);
            let is_letter =
                batch.centre_samples().surface_indices().simd_eq(Surface::Letter as i16);
            for y in iter_set_lanes(is_letter) {
                let position = USizeVec2::new(x, top + y).as_ivec2();
                if let Some(cell) = make_overlay_cell(picture, position, style) {
                    writer.set_cell(y, cell);
                }
            }
        }
    }
}

/// Writes one batch to a column of the screen, and discards cells below the bottom row.
struct BatchWriter<'a> {
    /// The screen's cells, starting at the first cell of the batch.
    cells: &'a mut [ScreenCell],
    /// The number of cells per screen row.
    stride: usize,
}

impl BatchWriter<'_> {
    #[inline(always)]
    fn set_cell(&mut self, y: usize, cell: ScreenCell) {
        if let Some(destination) = self.cells.get_mut(y * self.stride) {
            *destination = cell;
        }
    }

    #[inline(always)]
    fn fill_cells(&mut self, get_cell: impl Fn(usize) -> ScreenCell) {
        for y in 0..BATCH_SIZE {
            let Some(destination) = self.cells.get_mut(y * self.stride) else { break };
            *destination = get_cell(y);
        }
    }
}

#[inline(always)]
fn draw_batch<S: Simd>(
    batch: CellBatch<S>,
    style: Style,
    glyph_set: GlyphSet,
    writer: &mut BatchWriter,
) {
    match style {
        Style::Ascii | Style::Pure => {
            let text = TextBatch::from_batch(batch, surface_style::get_colour_glyph_table());
            writer.fill_cells(|y| text.cell_at(y));
            if batch.compute_sprite_mask().any_true() {
                let mosaics = MosaicBatch::fit_sprite_samples(batch, glyph_set);
                iter_set_lanes(batch.compute_sprite_mask())
                    .for_each(|y| writer.set_cell(y, mosaics.cell_at(y)));
            }
        }
        Style::Blocks => {
            let mosaics = MosaicBatch::fit_all_samples(batch, glyph_set);
            writer.fill_cells(|y| mosaics.cell_at(y));
        }
        Style::Mono => {
            let cells = mono::render_cells(batch, glyph_set);
            writer.fill_cells(|y| cells[y]);
        }
    }
}

/// Returns the cell for the overlay glyph at `position`, in cells, or `None` if none is visible.
fn make_overlay_cell(picture: &Picture, position: IVec2, style: Style) -> Option<ScreenCell> {
    let (glyph, foreground) = picture.get_overlay_glyph(position)?;
    let (background_sample, _) = picture.get(position.as_uvec2() * Picture::CELL_SIZE)?;
    Some(match style {
        Style::Mono => mono::make_inverted_cell(glyph),
        _ => ScreenCell {
            glyph,
            foreground,
            background: Rgb::BLACK.mix(background_sample.colour(), OVERLAY_BACKGROUND_GAIN),
        },
    })
}
