//! Decodes [`PixelArt`] from PNGs and from the text format of `assets/art`.

use std::{collections::HashMap, io::Cursor};

use bevy::math::UVec2;
use serde::Deserialize;

use super::header;
use crate::{
    canvas::{GlyphConfig, PackedSample, PixelArt, Rgb, Surface},
    storage::{Diagnostic, parse_toml},
};

/// The maximum width and height of one frame, in pixels.
const MAX_SIDE_PIXELS: u32 = 512;
const MAX_FRAME_COUNT: u32 = 32;

#[derive(Deserialize)]
struct ArtHeader {
    #[serde(flatten)]
    glyph_config: GlyphConfig,
    #[serde(flatten)]
    palette: HashMap<char, Rgb>,
}

/// Parses text art: a TOML header that maps characters to colours, then frames separated by blank
/// lines. `.` is transparent.
pub(super) fn parse_text(text: &str) -> Result<PixelArt, Diagnostic> {
    let sections = header::split_sections(text);
    let ArtHeader { glyph_config, palette } = parse_toml(sections.header)?;
    let mut frames: Vec<Vec<Vec<PackedSample>>> = vec![Vec::new()];
    // Append a blank line, so that the last frame is terminated like the others.
    let rows = sections.body.lines().map(str::trim_end).chain([""]);
    for (line_number, row) in (sections.body_first_line..).zip(rows) {
        let parse_pixel = |(column, symbol)| match palette.get(&symbol) {
            Some(colour) => Ok(colour.on(Surface::Figure)),
            None if symbol == '.' => Ok(PackedSample::TRANSPARENT),
            None => Err(Diagnostic::from_position(
                line_number,
                column,
                format!("{symbol:?} has no colour in the header"),
            )),
        };
        let create_row_error = |cause| Err(Diagnostic::from_position(line_number, 1, cause));
        let width = row.chars().count();
        let height = frames.last().map_or(0, Vec::len);
        if width > 0
            && (width.max(height + 1) > MAX_SIDE_PIXELS as usize
                || frames.len() > MAX_FRAME_COUNT as usize)
        {
            return create_row_error(format!(
                "exceeds the limit of {MAX_FRAME_COUNT} frames of \
                 {MAX_SIDE_PIXELS}x{MAX_SIDE_PIXELS} pixels"
            ));
        }
        let expected_width = frames[0].first().map(Vec::len);
        let expected_height = frames[0].len();
        match (frames.last_mut(), expected_width) {
            (_, Some(expected_width)) if width > 0 && width != expected_width => {
                return create_row_error(format!(
                    "row has {width} pixels, expected {expected_width} as in the first row"
                ));
            }
            (Some(frame), _) if width > 0 => {
                frame.push((1..).zip(row.chars()).map(parse_pixel).collect::<Result<_, _>>()?)
            }
            _ if height == 0 => {}
            _ if height == expected_height => frames.push(Vec::new()),
            _ => {
                return create_row_error(format!(
                    "frame has {height} rows, expected {expected_height} as in the first frame"
                ));
            }
        }
    }
    frames.retain(|frame| !frame.is_empty());
    let first_frame = frames.first().ok_or(Diagnostic::new("the file contains no frames"))?;
    let frame_size = UVec2::new(first_frame[0].len() as u32, first_frame.len() as u32);
    let get_pixel = |frame_index, x, y| frames[frame_index as usize][y as usize][x as usize];
    Ok(PixelArt::from_fn(frame_size, frames.len() as u32, get_pixel)
        .with_glyph_config(glyph_config))
}

/// Decodes `bytes` as a horizontal sprite sheet of `frame_count` frames. Pixels with an alpha below
/// 128 are transparent.
pub(super) fn decode_png(bytes: &[u8], frame_count: u32) -> Result<PixelArt, Diagnostic> {
    let convert_png_error = |error| Diagnostic::new(format!("not a readable PNG: {error}"));
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::ALPHA | png::Transformations::STRIP_16);
    let mut reader = decoder.read_info().map_err(convert_png_error)?;
    let (width, height) = reader.info().size();
    if !(1..=MAX_FRAME_COUNT).contains(&frame_count) || width % frame_count != 0 {
        return Err(Diagnostic::new(format!(
            "cannot split a width of {width} pixels into {frame_count} equal frames (maximum \
             {MAX_FRAME_COUNT} frames)"
        )));
    }
    let frame_size = UVec2::new(width / frame_count, height);
    if frame_size.max_element() > MAX_SIDE_PIXELS {
        return Err(Diagnostic::new(format!(
            "larger than the limit of {MAX_SIDE_PIXELS}x{MAX_SIDE_PIXELS} pixels per frame"
        )));
    }
    let mut pixels = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let channel_count =
        reader.next_frame(&mut pixels).map_err(convert_png_error)?.color_type.samples();
    Ok(PixelArt::from_fn(frame_size, frame_count, |frame_index, x, y| {
        let pixel_index = (y * width + frame_index * frame_size.x + x) as usize;
        match pixels[pixel_index * channel_count..][..channel_count] {
            [red, green, blue, 128..=255] => Rgb::new([red, green, blue]).on(Surface::Figure),
            [grey, 128..=255] => Rgb::new([grey; 3]).on(Surface::Figure),
            _ => PackedSample::TRANSPARENT,
        }
    }))
}
