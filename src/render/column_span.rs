//! A range of rows in one picture column, written one SIMD vector at a time.

use std::ops::Range;

use fearless_simd::{f32x8, prelude::*, u32x8};

use crate::canvas::{PackedSample, lanes::LANE_COUNT};

/// The samples and depths of consecutive rows in one column. Both slices have the same length.
pub(super) struct ColumnSpan<'a> {
    pub samples: &'a mut [PackedSample],
    pub depths: &'a mut [f32],
}

impl<'a> ColumnSpan<'a> {
    #[inline(always)]
    pub fn new(samples: &'a mut [PackedSample], depths: &'a mut [f32], rows: Range<usize>) -> Self {
        Self { samples: &mut samples[rows.clone()], depths: &mut depths[rows] }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.samples.len()
    }

    /// Writes `samples` and `depths` at `offset`, discarding the lanes beyond a short span.
    ///
    /// `offset` must come from [`iter_vector_offsets`](crate::canvas::lanes::iter_vector_offsets).
    #[inline(always)]
    pub fn store_vector<S: Simd>(&mut self, offset: usize, samples: u32x8<S>, depths: f32x8<S>) {
        let samples: [PackedSample; LANE_COUNT] = bytemuck::cast(samples.to_array());
        if self.len() >= LANE_COUNT {
            self.samples[offset..offset + LANE_COUNT].copy_from_slice(&samples);
            depths.store_slice(&mut self.depths[offset..offset + LANE_COUNT]);
        } else {
            self.samples.copy_from_slice(&samples[..self.len()]);
            self.depths.copy_from_slice(&depths.to_array()[..self.len()]);
        }
    }
}
