//! The colour and depth buffer that a mode renders its world into.

use std::ops::Range;

use bevy::prelude::*;
use macro_rules_attribute::apply;

use super::{
    ArtFrame, PackedSample, Rgb, Surface, font,
    lanes::{MAX_LANE_COUNT, vectorised},
};

/// A colour and depth buffer of square [`PackedSample`]s, with 2x4 samples per character cell.
///
/// Storage is column-major, because the raycaster renders by column. Coordinates are in samples,
/// with the origin at the top left. All drawing is clipped to the bounds.
#[derive(Resource, Default)]
pub struct Picture {
    size: UVec2,
    samples: Vec<PackedSample>,
    depths: Vec<f32>,
    /// The last overlay glyph written to each cell. It is visible until its sample is overwritten.
    overlay_glyphs: Vec<char>,
}

impl Picture {
    /// The width and height of one character cell, in samples.
    pub const CELL_SIZE: UVec2 = UVec2::new(2, 4);

    /// Creates a black picture for a screen of `screen_size` columns and rows.
    pub fn new(screen_size: UVec2) -> Self {
        let size = screen_size.max(UVec2::ONE) * Self::CELL_SIZE;
        let sample_count = size.element_product() as usize;
        let letters = vec![' '; sample_count / Self::CELL_SIZE.element_product() as usize];
        Self {
            size,
            samples: vec![PackedSample::TRANSPARENT; sample_count],
            depths: vec![f32::INFINITY; sample_count],
            overlay_glyphs: letters,
        }
    }

    /// Returns the width and height of the picture, in samples.
    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// Returns the sample at `position` and its depth along the view axis, or `None` if `position`
    /// is out of bounds.
    pub fn get(&self, position: UVec2) -> Option<(PackedSample, f32)> {
        let is_in_bounds = position.cmplt(self.size).all();
        let index = is_in_bounds.then(|| (position.x * self.size.y + position.y) as usize)?;
        Some((self.samples[index], self.depths[index]))
    }

    /// Writes `glyph` in `colour` as the overlay glyph of the cell that contains `position`, which
    /// is in samples.
    ///
    /// Does nothing if the cell's centre sample is a sprite or an overlay glyph that is nearer than
    /// `depth`. Overwriting that sample later hides the glyph.
    pub fn put_letter(&mut self, position: Vec2, glyph: char, colour: Rgb, depth: f32) {
        let cell = (position / Self::CELL_SIZE.as_vec2()).floor().as_ivec2();
        let Some((sample_index, letter_index)) = self.compute_overlay_indices(cell) else { return };
        if !self.samples[sample_index].is_sprite_or_overlay() || depth <= self.depths[sample_index]
        {
            self.samples[sample_index] = colour.on(Surface::Letter);
            self.depths[sample_index] = depth;
            self.overlay_glyphs[letter_index] = font::sanitise_glyph(glyph);
        }
    }

    /// Returns the overlay glyph that is visible in `cell` and its colour, if there is one.
    pub fn get_overlay_glyph(&self, cell: IVec2) -> Option<(char, Rgb)> {
        let (sample_index, letter_index) = self.compute_overlay_indices(cell)?;
        let sample = self.samples[sample_index];
        (sample.surface() == Surface::Letter)
            .then(|| (self.overlay_glyphs[letter_index], sample.colour()))
    }

    /// Returns the index of the centre sample of `cell` and the index of its overlay glyph, or
    /// `None` if `cell` is out of bounds.
    fn compute_overlay_indices(&self, cell: IVec2) -> Option<(usize, usize)> {
        let cell = cell.as_uvec2();
        let screen_size = self.size / Self::CELL_SIZE;
        cell.cmplt(screen_size).all().then(|| {
            let position = cell * Self::CELL_SIZE + UVec2::new(1, 2);
            let sample_index = (position.x * self.size.y + position.y) as usize;
            let letter_index = (cell.x * screen_size.y + cell.y) as usize;
            (sample_index, letter_index)
        })
    }

    /// Returns all samples as a mutable slice, in column-major order.
    pub fn samples_mut(&mut self) -> &mut [PackedSample] {
        &mut self.samples
    }

    #[inline]
    pub(crate) fn column(&self, x: usize) -> &[PackedSample] {
        &self.samples[x * self.size.y as usize..][..self.size.y as usize]
    }

    /// Returns the samples and the depths of column `x`, from top to bottom.
    #[inline]
    pub(crate) fn column_mut(&mut self, x: usize) -> (&mut [PackedSample], &mut [f32]) {
        let range = x * self.size.y as usize..(x + 1) * self.size.y as usize;
        (&mut self.samples[range.clone()], &mut self.depths[range])
    }

    /// Returns the column range and the row range of the samples whose centres are in `area`.
    #[inline]
    pub(crate) fn compute_sample_ranges(&self, area: Rect) -> (Range<usize>, Range<usize>) {
        let round_corner = |corner: Vec2| (corner + 0.5).as_uvec2().min(self.size).as_usizevec2();
        let min = round_corner(area.min);
        let max = round_corner(area.max);
        (min.x..max.x, min.y..max.y.max(min.y))
    }

    /// Sets every sample in `area`, which is in samples, to `sample`. Depths are unchanged.
    pub fn fill(&mut self, area: Rect, sample: PackedSample) {
        let (columns, rows) = self.compute_sample_ranges(area);
        for x in columns {
            self.column_mut(x).0[rows.clone()].fill(sample);
        }
    }

    /// Fills the whole picture with [`Surface::Sky`] samples, using `get_colour(y)` for row `y`.
    pub fn fill_rows(&mut self, get_colour: impl Fn(f32) -> Rgb) {
        let height = self.size.y as usize;
        let (first_column, other_columns) = self.samples.split_at_mut(height);
        for (y, sample) in first_column.iter_mut().enumerate() {
            *sample = get_colour(y as f32).on(Surface::Sky);
        }
        for column in other_columns.chunks_exact_mut(height) {
            column.copy_from_slice(first_column);
        }
    }

    /// Interpolates every sample in `area` towards `colour` by `amount`, in `0.0..=1.0`.
    pub fn tint(&mut self, area: Rect, colour: Rgb, amount: f32) {
        let (columns, rows) = self.compute_sample_ranges(area);
        for x in columns {
            tint_samples(&mut self.column_mut(x).0[rows.clone()], colour, amount);
        }
    }

    /// Returns the bounds of the whole picture, in samples.
    pub fn area(&self) -> Rect {
        Rect::from_corners(Vec2::ZERO, self.size.as_vec2())
    }

    /// Draws the opaque pixels of `frame`, scaled to fill `area` (in samples), with no depth test.
    pub fn draw(&mut self, frame: ArtFrame, area: Rect) {
        self.draw_recoloured_frame(frame, area, |pixel| pixel);
    }

    /// Draws `frame` scaled to fill `area`, writing `blend(pixel, existing_sample)` for each opaque
    /// pixel.
    #[inline]
    pub fn draw_blended_frame(
        &mut self,
        frame: ArtFrame,
        area: Rect,
        blend: impl Fn(PackedSample, PackedSample) -> PackedSample,
    ) {
        self.blit_scaled_frame(
            frame,
            area,
            |_| {},
            |pixels, samples, _| {
                for (&pixel, sample) in pixels
                    .iter()
                    .zip(samples)
                    .filter(|(pixel, _)| **pixel != PackedSample::TRANSPARENT)
                {
                    *sample = blend(pixel, *sample);
                }
            },
        );
    }

    /// Draws `frame` scaled to fill `area`, writing `recolour(pixel)` for each opaque pixel.
    ///
    /// For magnified art this is much faster than [`Picture::draw_blended_frame`], because each source
    /// column is recoloured only once.
    pub fn draw_recoloured_frame(
        &mut self,
        frame: ArtFrame,
        area: Rect,
        recolour: impl Fn(PackedSample) -> PackedSample,
    ) {
        let recolour_column = |pixels: &mut [PackedSample]| {
            for pixel in pixels.iter_mut().filter(|pixel| **pixel != PackedSample::TRANSPARENT) {
                *pixel = recolour(*pixel);
            }
        };
        self.blit_scaled_frame(frame, area, recolour_column, |pixels, samples, _| {
            copy_opaque_pixels(pixels, samples)
        });
    }

    /// Draws `frame` scaled to fill `area`, with a depth test at `depth`. Returns whether any
    /// sample passed the test.
    ///
    /// `recolour_column` receives one source column at a time, padded with transparent pixels to a
    /// multiple of [`MAX_LANE_COUNT`].
    pub(crate) fn draw_frame_at_depth(
        &mut self,
        frame: ArtFrame,
        area: Rect,
        depth: f32,
        recolour_column: impl Fn(&mut [PackedSample]),
    ) -> bool {
        let (columns, rows) = self.compute_sample_ranges(area);
        let has_unoccluded_row = |x| {
            let depths = &self.column_mut(x).1[rows.clone()];
            depths.iter().fold(false, |any, &stored_depth| any | (depth < stored_depth))
        };
        let mut is_visible = false;
        if columns.into_iter().any(has_unoccluded_row) {
            self.blit_scaled_frame(frame, area, recolour_column, |pixels, samples, depths| {
                copy_depth_tested_pixels(pixels, depth, samples, depths, &mut is_visible)
            });
        }
        is_visible
    }

    /// Scales `frame` to `area` with nearest-neighbour sampling, and calls
    /// `write_column(pixels, samples, depths)` for each destination column.
    fn blit_scaled_frame(
        &mut self,
        frame: ArtFrame,
        area: Rect,
        recolour_column: impl Fn(&mut [PackedSample]),
        mut write_column: impl FnMut(&[PackedSample], &mut [PackedSample], &mut [f32]),
    ) {
        let (columns, rows) = self.compute_sample_ranges(area);
        let step = frame.size.as_vec2() / area.size();
        let to_source_row = |y: usize| {
            (((y as f32 + 0.5 - area.min.y) * step.y) as usize).min(frame.size.y as usize - 1)
        };
        let source_rows: Vec<usize> = rows.clone().map(to_source_row).collect();
        let mut pixels = vec![
            PackedSample::TRANSPARENT;
            (frame.size.y as usize).next_multiple_of(MAX_LANE_COUNT)
        ];
        let mut cached_source_x = None;
        let mut scaled_pixels = Vec::new();
        let mut opaque_rows = 0..0;
        for x in columns {
            let source_x = ((x as f32 + 0.5 - area.min.x) * step.x) as u32;
            if cached_source_x.replace(source_x) != Some(source_x) {
                let column = frame.column(source_x);
                pixels[..column.len()].copy_from_slice(column);
                recolour_column(&mut pixels);
                // Skip the leading and trailing transparent pixels, often half of the column.
                let is_opaque = |&pixel: &PackedSample| pixel != PackedSample::TRANSPARENT;
                let source_start = column.iter().position(is_opaque).unwrap_or(0);
                let source_end = column.iter().rposition(is_opaque).map_or(0, |last| last + 1);
                let [start, end] = [source_start, source_end]
                    .map(|bound| source_rows.partition_point(|&row| row < bound));
                scaled_pixels.clear();
                scaled_pixels.extend(source_rows[start..end].iter().map(|&row| pixels[row]));
                opaque_rows = rows.start + start..rows.start + end;
            }
            let (samples, depths) = self.column_mut(x);
            write_column(
                &scaled_pixels,
                &mut samples[opaque_rows.clone()],
                &mut depths[opaque_rows.clone()],
            );
        }
    }
}

#[apply(vectorised)]
fn tint_samples(samples: &mut [PackedSample], colour: Rgb, amount: f32) {
    samples
        .iter_mut()
        .for_each(|sample| *sample = sample.with_colour(sample.colour().mix(colour, amount)));
}

/// Writes the opaque `pixels` to `samples`, and `depth` to `depths`, where `depth` is less than the
/// stored depth. Sets `is_visible` if any pixel was written.
#[apply(vectorised)]
fn copy_depth_tested_pixels(
    pixels: &[PackedSample],
    depth: f32,
    samples: &mut [PackedSample],
    depths: &mut [f32],
    is_visible: &mut bool,
) {
    let mut any_passed = false;
    for ((sample, stored_depth), &pixel) in samples.iter_mut().zip(depths).zip(pixels) {
        let passed = (pixel != PackedSample::TRANSPARENT) & (depth < *stored_depth);
        let new_sample = if passed { pixel } else { *sample };
        let new_depth = if passed { depth } else { *stored_depth };
        *sample = new_sample;
        *stored_depth = new_depth;
        any_passed |= passed;
    }
    *is_visible |= any_passed;
}

#[apply(vectorised)]
fn copy_opaque_pixels(pixels: &[PackedSample], samples: &mut [PackedSample]) {
    for (sample, &pixel) in samples.iter_mut().zip(pixels) {
        *sample = if pixel == PackedSample::TRANSPARENT { *sample } else { pixel };
    }
}
