//! Approximates the 2x4 samples of a cell with a mosaic glyph and two colours.
//!
//! The algorithm is two iterations of 2-means clustering, initialised by splitting the channel with
//! the widest range at its midpoint.

use std::{array, sync::LazyLock};

use fearless_simd::prelude::*;

use super::{
    batch::CellBatch,
    simd_i16::{BATCH_SIZE, I16Lanes, LaneMask, Rgbx16, divide_lanes, map_channels},
    surface_style,
};
use crate::canvas::{
    GlyphSet, Rgb, ScreenCell,
    mosaic::{self, OctantMask},
};

/// The sum of absolute channel differences below which a cell's two colours are merged.
const MIN_COLOUR_DISTANCE: i16 = 10;

/// The colours of the eight octants of each cell, in row-major order from the top left.
type OctantColours<S> = [Rgbx16<S>; 8];

/// The octant mask and the two colours of each cell in a batch.
pub(super) struct MosaicBatch {
    masks: [i16; BATCH_SIZE],
    foregrounds: [Rgb; BATCH_SIZE],
    backgrounds: [Rgb; BATCH_SIZE],
    glyphs_by_mask: &'static [(char, bool); 256],
}

/// For each octant mask, its character and whether that character draws the mask's complement.
static GLYPHS_BY_MASK: LazyLock<[(char, bool); 256]> = LazyLock::new(|| {
    array::from_fn(|mask| match mosaic::GLYPHS[mask] {
        Some(glyph) => (glyph, false),
        None => (mosaic::GLYPHS[255 - mask].unwrap_or(' '), true),
    })
});

impl MosaicBatch {
    /// Fits mosaics to the unmodified colours of `batch`. A uniform cell becomes a space.
    #[inline(always)]
    pub fn fit_all_samples<S: Simd>(batch: CellBatch<S>, glyph_set: GlyphSet) -> Self {
        let mut octants = [batch.samples_at(0).colours(); 8];
        for (index, colours) in octants.iter_mut().enumerate() {
            *colours = batch.samples_at(index).colours();
        }
        Self::fit_mosaics(&octants, glyph_set, 0)
    }

    /// Fits mosaics to the sprite samples in `batch`. A uniform cell becomes a full block.
    ///
    /// Other samples are darkened like the backgrounds of the adjacent text cells, which prevents a
    /// halo around the sprite.
    #[inline(always)]
    pub fn fit_sprite_samples<S: Simd>(batch: CellBatch<S>, glyph_set: GlyphSet) -> Self {
        let mut octants = [batch.samples_at(0).colours(); 8];
        for (index, colours) in octants.iter_mut().enumerate() {
            // `Surface::Figure` has a background gain of 1, so its colours are unchanged.
            let samples = batch.samples_at(index);
            *colours = surface_style::compute_backgrounds(
                samples.colours(),
                samples.luma,
                samples.surface_indices(),
            );
        }
        Self::fit_mosaics(&octants, glyph_set, OctantMask::MAX)
    }

    /// Fits mosaics at the resolution of `glyph_set`. A uniform cell gets `uniform_mask`.
    #[inline(always)]
    fn fit_mosaics<S: Simd>(
        octants: &OctantColours<S>,
        glyph_set: GlyphSet,
        uniform_mask: OctantMask,
    ) -> Self {
        let mut total = octants[0];
        for &colours in &octants[1..] {
            total = total + colours;
        }
        let distances = SplitPlane::from_widest_channel(octants).compute_distances(octants);
        let [foreground, background] = compute_centroids(octants, total, &distances);
        let mut distances =
            SplitPlane::from_centroids(foreground, background).compute_distances(octants);
        // Octants that must share a colour are classified by their mean distance.
        if matches!(glyph_set, GlyphSet::Quadrants | GlyphSet::Halves) {
            average_octant_pairs(&mut distances, 2);
        }
        if glyph_set == GlyphSet::Halves {
            average_octant_pairs(&mut distances, 1);
        }
        let [foreground, background] = compute_centroids(octants, total, &distances);

        let simd = total.red.token();
        let mut masks = I16Lanes::splat(simd, 0);
        for (octant, distance) in distances.iter().enumerate() {
            masks |= distance.simd_gt(0).to_vector() & 1 << octant;
        }
        let difference = map_channels!(|foreground, background| (foreground - background).abs());
        let is_uniform =
            (difference.red + difference.green + difference.blue).simd_lt(MIN_COLOUR_DISTANCE);
        Self {
            masks: is_uniform.select(I16Lanes::splat(simd, uniform_mask.into()), masks).to_array(),
            foregrounds: map_channels!(|foreground, background| {
                is_uniform.select(background, foreground)
            })
            .to_rgb_array(),
            backgrounds: background.to_rgb_array(),
            glyphs_by_mask: &GLYPHS_BY_MASK,
        }
    }

    #[inline(always)]
    pub fn cell_at(&self, index: usize) -> ScreenCell {
        let foreground = self.foregrounds[index];
        let background = self.backgrounds[index];
        match self.glyphs_by_mask[usize::from(self.masks[index] as OctantMask)] {
            (glyph, false) => ScreenCell { glyph, foreground, background },
            (glyph, true) => ScreenCell { glyph, foreground: background, background: foreground },
        }
    }
}

/// The plane in RGB space that separates a cell's foreground cluster from its background cluster.
struct SplitPlane<S: Simd> {
    point: Rgbx16<S>,
    normal: Rgbx16<S>,
}

impl<S: Simd> SplitPlane<S> {
    #[inline(always)]
    fn from_widest_channel(octants: &OctantColours<S>) -> Self {
        let mut min = octants[0];
        let mut max = octants[0];
        for colours in &octants[1..] {
            min = map_channels!(|min, colours| min.min(colours));
            max = map_channels!(|max, colours| max.max(colours));
        }
        let Rgbx16 { red, green, blue } = max - min;
        let is_red = red.simd_ge(green.max(blue));
        let is_green = !is_red & green.simd_ge(blue);
        let normal = Rgbx16 {
            red: to_zero_or_one(is_red),
            green: to_zero_or_one(is_green),
            blue: to_zero_or_one(!is_red & !is_green),
        };
        Self { point: map_channels!(|min, max| (min + max) >> 1), normal }
    }

    /// Returns the perpendicular bisector of the centroids `foreground` and `background`.
    #[inline(always)]
    fn from_centroids(foreground: Rgbx16<S>, background: Rgbx16<S>) -> Self {
        Self {
            point: map_channels!(|foreground, background| (foreground + background) >> 1),
            // Divided by 8, so that the dot product fits in 16 bits.
            normal: map_channels!(|foreground, background| (foreground - background + 4) >> 3),
        }
    }

    /// Returns each octant's signed distance from the plane, scaled by the length of the normal.
    /// It is positive on the foreground side.
    #[inline(always)]
    fn compute_distances(&self, octants: &OctantColours<S>) -> [I16Lanes<S>; 8] {
        let mut distances = [self.point.dot(self.normal); 8];
        for (distance, colours) in distances.iter_mut().zip(octants) {
            *distance = colours.dot(self.normal) - *distance;
        }
        distances
    }
}

/// Returns 1 in the lanes where `mask` is set, and 0 in the others.
#[inline(always)]
fn to_zero_or_one<S: Simd>(mask: LaneMask<S>) -> I16Lanes<S> {
    -mask.to_vector()
}

/// Replaces the `distances` of each pair of octants that are `stride` apart with their mean.
#[inline(always)]
fn average_octant_pairs<S: Simd>(distances: &mut [I16Lanes<S>; 8], stride: usize) {
    for octant in (0..8).filter(|octant| octant & stride == 0) {
        distances[octant] = (distances[octant] >> 1) + (distances[octant + stride] >> 1);
        distances[octant + stride] = distances[octant];
    }
}

/// Returns the mean colour of the octants with positive `distances`, and that of the other octants.
/// `total` is the sum of all eight colours.
#[inline(always)]
fn compute_centroids<S: Simd>(
    octants: &OctantColours<S>,
    total: Rgbx16<S>,
    distances: &[I16Lanes<S>; 8],
) -> [Rgbx16<S>; 2] {
    let mut count = I16Lanes::splat(total.red.token(), 0);
    let mut sum = Rgbx16 { red: count, green: count, blue: count };
    for (colours, distance) in octants.iter().zip(distances) {
        let is_foreground = distance.simd_gt(0);
        sum = map_channels!(|sum, colours| sum + (colours & is_foreground.to_vector()));
        count += to_zero_or_one(is_foreground);
    }
    [compute_mean(sum, count, total), compute_mean(total - sum, -count + 8, total)]
}

/// Returns `sum / count`, or `total / 8` in the lanes where `count` is 0.
#[inline(always)]
fn compute_mean<S: Simd>(sum: Rgbx16<S>, count: I16Lanes<S>, total: Rgbx16<S>) -> Rgbx16<S> {
    let is_empty = count.simd_eq(0);
    let sum = map_channels!(|sum, total| is_empty.select(total, sum));
    let count = count | is_empty.to_vector() & 8;
    // `1 / count` in units of 1/4096. Its high and low bits are multiplied separately, so that each
    // product fits in 16 bits.
    let reciprocal = divide_lanes((count >> 1) + 4096, count);
    map_channels!(|sum| {
        let mean_times_256 = sum * (reciprocal >> 4) + ((sum * (reciprocal & 15)) >> 4) + 128;
        (mean_times_256.cast_unsigned() >> 8).cast_signed()
    })
}
