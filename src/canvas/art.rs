//! Pixel data for sprites, textures and backgrounds.

use std::sync::OnceLock;

use bevy::math::{UVec2, Vec3A};

use super::{GlyphConfig, PackedSample, Rgb, Surface};

/// A pixel image with one or more animation frames of equal size.
#[derive(Debug)]
pub struct PixelArt {
    name: String,
    size: UVec2,
    /// The pixels of all frames, frame by frame, each in column-major order.
    samples: Vec<PackedSample>,
    glyph_config: GlyphConfig,
    /// The foreground colour of the glyph that replaces the sprite at small projected sizes.
    lod_glyph_colour: Rgb,
    /// A half-size copy, computed on first use.
    next_mip_level: OnceLock<Box<Self>>,
}

impl PixelArt {
    /// Creates art by calling `get_pixel(frame_index, x, y)` for each pixel.
    ///
    /// `frame_count` and both dimensions of `size` are clamped to a minimum of 1.
    pub fn from_fn(
        size: UVec2,
        frame_count: u32,
        mut get_pixel: impl FnMut(u32, u32, u32) -> PackedSample,
    ) -> Self {
        let size = size.max(UVec2::ONE);
        let mut samples = Vec::new();
        for frame_index in 0..frame_count.max(1) {
            for x in 0..size.x {
                samples.extend((0..size.y).map(|y| get_pixel(frame_index, x, y)));
            }
        }
        let letter_colour = compute_dominant_colour(&samples[..size.element_product() as usize]);
        Self {
            name: String::new(),
            size,
            samples,
            glyph_config: GlyphConfig::default(),
            lod_glyph_colour: letter_colour,
            next_mip_level: OnceLock::new(),
        }
    }

    pub(crate) fn with_name(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    /// Returns the name under which the `Gallery` stores the art, or `""` if it is not from there.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Stores `glyph_config` and assigns a glyph from its ramp to each opaque pixel.
    pub(crate) fn with_glyph_config(mut self, glyph_config: GlyphConfig) -> Self {
        let densities: Vec<f32> = (0..self.frame_count())
            .flat_map(|index| glyph_config.compute_densities(self.frame(index)))
            .collect();
        for (sample, density) in self.samples.iter_mut().zip(densities) {
            if *sample != PackedSample::TRANSPARENT {
                *sample = sample.with_material_glyph(glyph_config.glyph_ramp.select_glyph(density));
            }
        }
        Self { glyph_config, ..self }
    }

    pub(crate) fn glyph_config(&self) -> &GlyphConfig {
        &self.glyph_config
    }

    /// Returns the number of animation frames, which is at least 1.
    pub fn frame_count(&self) -> u32 {
        self.samples.len() as u32 / self.size.element_product()
    }

    /// Returns the frame at `index` modulo [`PixelArt::frame_count`].
    pub fn frame(&self, index: u32) -> ArtFrame<'_> {
        let pixel_count = self.size.element_product() as usize;
        let offset = (index % self.frame_count()) as usize * pixel_count;
        ArtFrame {
            size: self.size,
            lod_glyph: self.glyph_config.lod_glyph,
            lod_glyph_colour: self.lod_glyph_colour,
            is_labelled: false,
            samples: &self.samples[offset..][..pixel_count],
            art: self,
            index,
        }
    }

    /// Downsamples every frame to half size. Pixels are weighted by brightness, so that a dark
    /// outline does not dominate a small sprite.
    fn build_next_mip_level(&self) -> Self {
        Self::from_fn((self.size + 1) / 2, self.frame_count(), |index, x, y| {
            let get_pixel = |(offset_x, offset_y): (u32, u32)| {
                self.frame(index).column(2 * x + offset_x).get((2 * y + offset_y) as usize)
            };
            let pixels = [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter().filter_map(get_pixel);
            let mut opaque_count = 0;
            let mut colour_sum = Vec3A::ZERO;
            let mut weight_sum = 0.0;
            for pixel in pixels.filter(|&&pixel| pixel != PackedSample::TRANSPARENT) {
                let colour = pixel.colour().to_vec();
                let weight = 0.1 + colour.max_element();
                opaque_count += 1;
                colour_sum += colour * weight;
                weight_sum += weight;
            }
            if opaque_count < 2 {
                PackedSample::TRANSPARENT
            } else {
                Rgb::from_vec(colour_sum / weight_sum).on(Surface::Figure)
            }
        })
    }
}

/// Returns the chroma-weighted mean colour of `pixels`, normalised to full brightness.
fn compute_dominant_colour(pixels: &[PackedSample]) -> Rgb {
    /// The fraction of white in the result. Pure blue or red text is too dark to read.
    const WHITE_FRACTION: f32 = 0.15;
    let weighted_colours = pixels.iter().map(|pixel| {
        let colour = pixel.colour().to_vec();
        colour * (0.01 + (colour.max_element() - colour.min_element()).powi(2))
    });
    let sum = weighted_colours.sum::<Vec3A>() + 1e-6;
    Rgb::from_vec(sum / sum.max_element()).mix(Rgb::WHITE, WHITE_FRACTION)
}

/// A borrowed view of one animation frame of an [`PixelArt`].
#[derive(Clone, Copy, Debug)]
pub struct ArtFrame<'a> {
    /// The width and height of the frame, in pixels.
    pub size: UVec2,
    /// The character, if any, that replaces the sprite when its projected size is too small.
    pub lod_glyph: Option<char>,
    /// The foreground colour of [`ArtFrame::lod_glyph`].
    pub lod_glyph_colour: Rgb,
    /// Whether [`ArtFrame::lod_glyph`] is also drawn as a label above the sprite at small sizes.
    pub is_labelled: bool,
    samples: &'a [PackedSample],
    art: &'a PixelArt,
    index: u32,
}

impl<'a> ArtFrame<'a> {
    /// Returns the pixels of column `x`, from top to bottom. `x` is clamped to the last column.
    #[inline]
    pub fn column(&self, x: u32) -> &'a [PackedSample] {
        let height = self.size.y as usize;
        &self.samples[x.min(self.size.x - 1) as usize * height..][..height]
    }

    /// Returns the mip level of this frame for drawing it `target_height` samples high.
    pub(crate) fn select_mip_level(self, target_height: f32) -> Self {
        /// The maximum minification along one axis before the next mip level is used.
        const MAX_PIXELS_PER_SAMPLE: f32 = 2.3;
        if self.size.y > 1 && self.size.y as f32 > target_height * MAX_PIXELS_PER_SAMPLE {
            self.art
                .next_mip_level
                .get_or_init(|| Box::new(self.art.build_next_mip_level()))
                .frame(self.index)
                .select_mip_level(target_height)
        } else {
            self
        }
    }

    /// Returns the mean colour of the frame's pixels. Transparent pixels count as black.
    pub fn compute_mean_colour(&self) -> Rgb {
        let sum: Vec3A = self.samples.iter().map(|sample| sample.colour().to_vec()).sum();
        Rgb::from_vec(sum / self.samples.len() as f32)
    }
}
