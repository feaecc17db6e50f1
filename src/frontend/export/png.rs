//! Rasterises a screen with the game's font and encodes it as a PNG.

use std::array;

use bevy::prelude::*;

use crate::{
    canvas::{
        Rgb, Screen, ScreenCell,
        font::{self, GLYPH_SIZE, GlyphBitmap},
    },
    storage::FileSignature,
};

/// Identifies the PNG files that [`png_of`] produces.
pub(crate) const PNG_SIGNATURE: FileSignature =
    FileSignature { name: "a PNG", matches_prefix: infer::image::is_png };

/// Returns the size of `screen` in pixels.
fn compute_image_size(screen: &Screen) -> UVec2 {
    screen.size().as_uvec2() * GLYPH_SIZE
}

/// Returns pixel row `y` of `bitmap`, with `foreground` for set pixels and `background` elsewhere.
#[inline]
pub(super) fn rasterise_glyph_row<T: Copy>(
    bitmap: GlyphBitmap,
    y: u32,
    [foreground, background]: [T; 2],
) -> [T; GLYPH_SIZE.x as usize] {
    array::from_fn(|x| if bitmap.is_pixel_set(x as u32, y) { foreground } else { background })
}

/// Returns the RGB pixels of `screen` in row-major order.
fn rasterise_screen(screen: &Screen) -> Vec<[u8; 3]> {
    let mut pixels = Vec::with_capacity(compute_image_size(screen).element_product() as usize);
    for row in screen.rows() {
        let get_bitmap_and_colours = |cell: &ScreenCell| {
            (font::get_bitmap(cell.glyph), [cell.foreground, cell.background].map(Rgb::channels))
        };
        let cells: Vec<_> = row.iter().map(get_bitmap_and_colours).collect();
        for y in 0..GLYPH_SIZE.y {
            cells.iter().for_each(|&(bitmap, colours)| {
                pixels.extend(rasterise_glyph_row(bitmap, y, colours))
            });
        }
    }
    pixels
}

/// Encodes `screen` as an RGB PNG with 8x16 pixels per cell, and returns the file contents.
pub fn png_of(screen: &Screen) -> Vec<u8> {
    let mut bytes = Vec::new();
    let size = compute_image_size(screen);
    let mut encoder = png::Encoder::new(&mut bytes, size.x, size.y);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    let pixels = rasterise_screen(screen);
    let result = encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(pixels.as_flattened()));
    result.expect("encoding a valid image into memory should not fail");
    bytes
}
