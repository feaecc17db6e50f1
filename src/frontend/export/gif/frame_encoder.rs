//! Converts consecutive screens into indexed-colour GIF delta frames.

use std::mem;

use super::{
    GifQuality,
    palette::{self, TRANSPARENT_INDEX, WeightedColour},
    quantiser::{ColourSample, QuantisationCosts, RowQuantiser},
    scanlines,
};
use crate::canvas::{Rgb, Screen, ScreenCell};

/// A cell that is unchanged for this many frames is considered static.
const STATIC_FRAME_THRESHOLD: u8 = 2;

/// Encodes each screen relative to the previous frame.
pub(super) struct GifFrameEncoder {
    quality: GifQuality,
    /// Cells of the latest frame before quantisation. Empty until the first frame.
    source_cells: Vec<ScreenCell>,
    /// Cells of the latest frame after quantisation. Empty until the first frame.
    quantised_cells: Vec<ScreenCell>,
    /// Number of frames for which each cell has been unchanged.
    cell_ages: Vec<u8>,
    palette: Vec<Rgb>,
}

impl GifFrameEncoder {
    pub fn new(quality: GifQuality) -> Self {
        Self {
            quality,
            source_cells: Vec::new(),
            quantised_cells: Vec::new(),
            cell_ages: Vec::new(),
            palette: Vec::new(),
        }
    }

    /// Encodes `screen` as the next frame. If `is_last` is set, it is quantised as a static image,
    /// because the last frame has a long delay.
    pub fn encode_frame(&mut self, screen: &Screen, is_last: bool) -> gif::Frame<'static> {
        let column_count = screen.size().x as usize;
        let face = self.quality.font_face();
        let changed_glyph_count = self.update_source_cells(screen);
        let motion_fraction = match self.quality {
            GifQuality::Small if !is_last => {
                changed_glyph_count as f32 / self.source_cells.len() as f32
            }
            _ => 0.0,
        };
        let previous_cells = mem::take(&mut self.quantised_cells);
        let costs = QuantisationCosts::from_motion_fraction(motion_fraction);
        let mut colour_indices = self.quantise_cells(column_count, &previous_cells, costs);
        let palette = palette::compact_palette(&self.palette, colour_indices.as_flattened_mut());

        let has_row_changed = |y: &usize| {
            let row = y * column_count..(y + 1) * column_count;
            previous_cells.get(row.clone()) != Some(&self.quantised_cells[row])
        };
        // Crop to the changed rows. A GIF frame must contain at least one row.
        let rows = 0..screen.size().y as usize;
        let top = rows.clone().find(has_row_changed).unwrap_or(0);
        let bottom = rows.rev().find(has_row_changed).unwrap_or(0) + 1;
        let mut pixels = Vec::new();
        for row in (top..bottom).map(|y| y * column_count..(y + 1) * column_count) {
            let cells = &self.quantised_cells[row.clone()];
            let previous_row = previous_cells.get(row.clone());
            scanlines::rasterise_row(face, cells, previous_row, &colour_indices[row], &mut pixels);
        }
        gif::Frame {
            top: (top as u32 * face.glyph_size().y) as u16,
            width: (column_count as u32 * face.glyph_size().x) as u16,
            height: ((bottom - top) as u32 * face.glyph_size().y) as u16,
            buffer: pixels.into(),
            palette: Some(palette.iter().flat_map(|colour| colour.channels()).collect()),
            transparent: Some(TRANSPARENT_INDEX),
            dispose: gif::DisposalMethod::Keep,
            ..Default::default()
        }
    }

    /// Stores the cells of `screen`, and returns the number of changed glyphs. Motion is measured
    /// by glyphs only, since torch flicker changes the colours of a static scene.
    fn update_source_cells(&mut self, screen: &Screen) -> usize {
        let previous_cells =
            mem::replace(&mut self.source_cells, screen.rows().flatten().copied().collect());
        self.cell_ages.resize(self.source_cells.len(), u8::MAX);
        let cell_pairs = previous_cells.iter().zip(&self.source_cells);
        for (age, (previous, current)) in self.cell_ages.iter_mut().zip(cell_pairs.clone()) {
            *age = if previous == current { age.saturating_add(1) } else { 0 };
        }
        cell_pairs.filter(|(previous, current)| previous.glyph != current.glyph).count()
    }

    /// Rebuilds the palette and fills `quantised_cells`. Returns the `[foreground, background]`
    /// palette indices of each cell.
    fn quantise_cells(
        &mut self,
        column_count: usize,
        previous_cells: &[ScreenCell],
        costs: QuantisationCosts,
    ) -> Vec<[u8; 2]> {
        let targets: Vec<_> =
            self.source_cells.iter().map(|&cell| WeightedColour::from_cell(cell)).collect();
        self.palette = palette::build_palette(targets.as_flattened(), &self.palette);
        let [foreground_indices, background_indices] = [0, 1].map(|layer| {
            let mut quantiser = RowQuantiser::new(&self.palette, costs);
            let get_sample = |index: usize| ColourSample {
                target: targets[index][layer],
                previous_colour: previous_cells
                    .get(index)
                    .map(|cell| [cell.foreground, cell.background][layer]),
                is_static: self.cell_ages[index] >= STATIC_FRAME_THRESHOLD,
            };
            let row_starts = (0..targets.len()).step_by(column_count);
            let rows = row_starts.map(|start| start..start + column_count);
            Vec::from_iter(rows.flat_map(|row| quantiser.quantise_row(row.map(get_sample))))
        });
        let colour_indices: Vec<_> =
            foreground_indices.into_iter().zip(background_indices).map(<[u8; 2]>::from).collect();
        for (&ScreenCell { glyph, .. }, indices) in self.source_cells.iter().zip(&colour_indices) {
            let [foreground, background] = indices.map(|index| self.palette[usize::from(index)]);
            // Normalise invisible colours, so that they do not register as changes.
            self.quantised_cells.push(match glyph {
                ' ' => ScreenCell { glyph, foreground: background, background },
                '█' => ScreenCell { glyph, foreground, background: foreground },
                _ => ScreenCell { glyph, foreground, background },
            });
        }
        colour_indices
    }
}
