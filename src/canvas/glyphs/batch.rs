//! Loads the samples of 16 vertically adjacent cells into SIMD vectors, with one lane per cell.

use fearless_simd::{prelude::*, u32x4};

use super::simd_i16::{BATCH_SIZE, I16Lanes, LaneMask, Rgbx16, map_channels};
use crate::canvas::{MaterialGlyph, PackedSample};

/// One sample per cell of a batch, all at the same octant of their cells.
#[derive(Clone, Copy)]
pub(super) struct SampleVector<S: Simd> {
    /// The low 16 bits of each [`PackedSample`].
    green_and_blue: I16Lanes<S>,
    /// The high 16 bits of each [`PackedSample`].
    tag_and_red: I16Lanes<S>,
    pub luma: I16Lanes<S>,
}

impl<S: Simd> SampleVector<S> {
    #[inline(always)]
    fn new([a, b, c, d]: [u32x4<S>; 4]) -> Self {
        let (green_and_blue, tag_and_red) = a
            .combine(b)
            .bitcast::<I16Lanes<S>>()
            .deinterleave(c.combine(d).bitcast::<I16Lanes<S>>());
        let samples = Self { green_and_blue, tag_and_red, luma: tag_and_red };
        Self { luma: samples.colours().luma(), ..samples }
    }

    #[inline(always)]
    pub fn colours(&self) -> Rgbx16<S> {
        let green = (self.green_and_blue.cast_unsigned() >> 8).cast_signed();
        Rgbx16 { red: self.tag_and_red & 255, green, blue: self.green_and_blue & 255 }
    }

    /// Returns the high byte of each sample: 3 bits of surface above 5 bits of material glyph.
    #[inline(always)]
    pub fn tags(&self) -> I16Lanes<S> {
        (self.tag_and_red.cast_unsigned() >> 8).cast_signed()
    }

    #[inline(always)]
    pub fn surface_indices(&self) -> I16Lanes<S> {
        self.tags() >> MaterialGlyph::BIT_COUNT
    }
}

/// One column of samples through a batch, with four samples per cell.
#[derive(Clone, Copy)]
pub(super) struct SampleColumn<S: Simd> {
    /// The samples, indexed by their row within the cell.
    pub rows: [SampleVector<S>; 4],
    /// The luma of the top sample of the cell below each cell.
    pub lumas_below: I16Lanes<S>,
    /// The surface index of the top sample of the cell below each cell.
    pub surfaces_below: I16Lanes<S>,
}

impl<S: Simd> SampleColumn<S> {
    /// Loads the first `4 * BATCH_SIZE + 1` of `samples`, padding with the last one if necessary.
    #[inline(always)]
    pub fn from_samples(simd: S, samples: &[PackedSample]) -> Self {
        let mut padded;
        let samples: &[PackedSample; 4 * BATCH_SIZE + 1] = match samples.first_chunk() {
            Some(samples) => samples,
            None => {
                padded = [samples[samples.len() - 1]; _];
                padded[..samples.len()].copy_from_slice(samples);
                &padded
            }
        };
        let words: &[u32] = bytemuck::cast_slice(samples);
        // Each load transposes four cells into one vector per row.
        let a = u32x4::load_four_interleaved(simd, &words[..16]);
        let b = u32x4::load_four_interleaved(simd, &words[16..32]);
        let c = u32x4::load_four_interleaved(simd, &words[32..48]);
        let d = u32x4::load_four_interleaved(simd, &words[48..64]);
        let rows = [
            SampleVector::new([a[0], b[0], c[0], d[0]]),
            SampleVector::new([a[1], b[1], c[1], d[1]]),
            SampleVector::new([a[2], b[2], c[2], d[2]]),
            SampleVector::new([a[3], b[3], c[3], d[3]]),
        ];
        let below = samples[4 * BATCH_SIZE];
        Self {
            rows,
            lumas_below: rows[0].luma.slide::<1>(below.colour().luma() as i16),
            surfaces_below: rows[0].surface_indices().slide::<1>(below.surface_index() as i16),
        }
    }

    /// Returns the maximum surface index of the four samples in each cell.
    #[inline(always)]
    pub fn max_surface_indices(&self) -> I16Lanes<S> {
        let [a, b, c, d] = &self.rows;
        a.tags().max(b.tags()).max(c.tags().max(d.tags())) >> MaterialGlyph::BIT_COUNT
    }

    #[inline(always)]
    fn sum_colours(&self) -> Rgbx16<S> {
        let [a, b, c, d] = &self.rows;
        a.colours() + b.colours() + c.colours() + d.colours()
    }
}

/// The two sample columns of a batch of cells, and the adjacent column for edge detection.
#[derive(Clone, Copy)]
pub(super) struct CellBatch<'a, S: Simd> {
    pub left: &'a SampleColumn<S>,
    pub right: &'a SampleColumn<S>,
    /// The left column of the batch to the right.
    pub next: &'a SampleColumn<S>,
}

impl<S: Simd> CellBatch<'_, S> {
    /// Returns each cell's sample at `octant`, which is in `0..8`, row-major from the top left.
    #[inline(always)]
    pub fn samples_at(&self, octant: usize) -> &SampleVector<S> {
        &[self.left, self.right][octant % 2].rows[octant / 2]
    }

    /// Returns the sample that determines each cell's surface and material glyph. It is also the
    /// sample that `Picture::put_letter` writes.
    #[inline(always)]
    pub fn centre_samples(&self) -> &SampleVector<S> {
        self.samples_at(5)
    }

    #[inline(always)]
    pub fn compute_mean_colours(&self) -> Rgbx16<S> {
        let left = self.left.sum_colours();
        let right = self.right.sum_colours();
        map_channels!(|left, right| (left + right) >> 3)
    }

    /// Returns a mask of the cells that contain at least one sprite or overlay glyph sample.
    #[inline(always)]
    pub fn compute_sprite_mask(&self) -> LaneMask<S> {
        self.left
            .max_surface_indices()
            .max(self.right.max_surface_indices())
            .simd_ge(PackedSample::FIRST_SPRITE_SURFACE_INDEX)
    }
}
