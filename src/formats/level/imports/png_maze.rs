//! Imports a maze from a PNG in which dark pixels are walls. A cell can be any number of pixels.

use std::io::Cursor;

use bevy::math::USizeVec2;

use super::{
    maze::{EXIT, FLOOR, ImportedMaze, START, WALL},
    pixel_grid::find_cell_centres,
};
use crate::{canvas::Rgb, storage::Diagnostic};

const MAX_SIDE_PIXELS: u32 = 16_384;

/// The pixel class of a possible start marker.
const GREEN: u8 = 1;
/// The pixel class of a possible exit marker.
const RED: u8 = 2;
/// The pixel class of bright blue, which is either a wall or a solution path.
const BLUE: u8 = 3;

pub(super) fn decode_maze(bytes: &[u8]) -> Result<ImportedMaze, Diagnostic> {
    let (mut pixels, width) = decode_pixel_classes(bytes)?;
    let marker_positions = extract_endpoint_markers(&mut pixels, width);
    let (crop_origin, rows) = crop_to_maze(&pixels, width)
        .ok_or(Diagnostic::new("no walls found: the image has no dark pixels"))?;
    let [column_centres, row_centres] = find_cell_centres(&rows);

    let mut maze = ImportedMaze::default();
    for (row_number, &y) in (1..).zip(&row_centres) {
        maze.add_row(row_number, column_centres.iter().map(|&x| Ok(rows[y][x])))
            .map_err(|diagnostic| Diagnostic::new(diagnostic.cause))?;
    }
    for (position, symbol) in marker_positions.into_iter().flatten().zip([START, EXIT]) {
        let find_nearest_cell = |centres: &[usize], coordinate: usize| {
            (0..centres.len()).min_by_key(|&index| centres[index].abs_diff(coordinate))
        };
        let position = position.saturating_sub(crop_origin);
        if let Some(x) = find_nearest_cell(&column_centres, position.x)
            && let Some(y) = find_nearest_cell(&row_centres, position.y)
        {
            maze.rows[y][x] = symbol;
        }
    }
    let maze = maze.with_endpoints_in_border_gaps();
    let warning = "no exit found. Dark pixels are walls, and the start and exit are two gaps in \
                   the border, or a green and a red marker";
    let ambiguity_warning = (!maze.contains_symbol(EXIT)).then(|| warning.to_owned());
    Ok(ImportedMaze { ambiguity_warning, ..maze })
}

/// Reduces every class in `pixels` to [`WALL`] or [`FLOOR`]. Returns the centroids of the green and
/// red pixels, in pixel coordinates, if they are endpoint markers.
fn extract_endpoint_markers(pixels: &mut [u8], width: usize) -> Option<[USizeVec2; 2]> {
    let count_pixels = |class| pixels.iter().filter(|&&pixel| pixel == class).count();
    let black_count = count_pixels(WALL);
    let green_count = count_pixels(GREEN);
    let red_count = count_pixels(RED);
    let blue_count = count_pixels(BLUE);
    let has_blue_walls = blue_count > black_count;
    let dark_count = if has_blue_walls { black_count + blue_count } else { black_count };
    let compute_centroid = |class, pixel_count| {
        let indices = (0..pixels.len()).filter(|&index| pixels[index] == class);
        let positions = indices.map(|index| USizeVec2::new(index % width, index / width));
        positions.sum::<USizeVec2>() / pixel_count
    };
    // A large green area is the wall colour, and a large red area is a solution path.
    let has_markers = green_count < dark_count && (1..=2 * green_count).contains(&red_count);
    let centroids = has_markers
        .then(|| [compute_centroid(GREEN, green_count), compute_centroid(RED, red_count)]);
    let has_green_walls = green_count > dark_count;
    let is_wall = |pixel| {
        pixel == WALL || (pixel == GREEN && has_green_walls) || (pixel == BLUE && has_blue_walls)
    };
    pixels.iter_mut().for_each(|pixel| *pixel = if is_wall(*pixel) { WALL } else { FLOOR });
    centroids
}

/// Crops `pixels` to the longest run of rows that contain walls, which excludes margins and
/// captions. Returns the top-left corner and the cropped rows, or `None` if there are no walls.
fn crop_to_maze(pixels: &[u8], width: usize) -> Option<(USizeVec2, Vec<&[u8]>)> {
    let all_rows: Vec<(usize, &[u8])> = pixels.chunks(width).enumerate().collect();
    let maze_rows =
        all_rows.split(|(_, row)| !row.contains(&WALL)).max_by_key(|rows| rows.len())?;
    let is_wall = |&pixel: &u8| pixel == WALL;
    let left = maze_rows.iter().filter_map(|(_, row)| row.iter().position(is_wall)).min()?;
    let right = maze_rows.iter().filter_map(|(_, row)| row.iter().rposition(is_wall)).max()?;
    Some((
        USizeVec2::new(left, maze_rows[0].0),
        maze_rows.iter().map(|(_, row)| &row[left..=right]).collect(),
    ))
}

/// Decodes the PNG in `bytes`. Returns the class of each pixel in row-major order, and the width.
fn decode_pixel_classes(bytes: &[u8]) -> Result<(Vec<u8>, usize), Diagnostic> {
    let convert_png_error = |error| Diagnostic::new(format!("not a readable PNG: {error}"));
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info().map_err(convert_png_error)?;
    let (width, height) = reader.info().size();
    let channel_count = reader.output_color_type().0.samples();
    if width.max(height) > MAX_SIDE_PIXELS {
        return Err(Diagnostic::new(format!(
            "larger than the limit of {MAX_SIDE_PIXELS}x{MAX_SIDE_PIXELS} pixels"
        )));
    }
    let width = width as usize;
    let mut row_offset = 0;
    let mut pixels = vec![0; width * height as usize];
    while let Some(row) = reader.next_interlaced_row().map_err(convert_png_error)? {
        let classes: Vec<u8> = row.data().chunks_exact(channel_count).map(classify_pixel).collect();
        match row.interlace() {
            png::InterlaceInfo::Adam7(pass) => {
                png::expand_interlaced_row(&mut pixels, width, &classes, pass, 8)
            }
            png::InterlaceInfo::Null(_) => {
                let destination = pixels[row_offset..].iter_mut();
                destination.zip(&classes).for_each(|(pixel, &class)| *pixel = class);
                row_offset = pixels.len().min(row_offset + width);
            }
        }
    }
    Ok((pixels, width))
}

/// Returns the class of the pixel with the 8-bit `channels`. Transparent pixels are floor.
fn classify_pixel(channels: &[u8]) -> u8 {
    match *channels {
        [0..128] | [0..128, 128..=255] => WALL,
        [_, _, _, 0..128] => FLOOR,
        [192..=255, 0..100, 0..100, ..] => RED,
        [0..100, 100..=255, 0..100, ..] => GREEN,
        [0..100, 0..150, 192..=255, ..] => BLUE,
        [red, green, blue, ..] if Rgb::new([red, green, blue]).luma() < 128 => WALL,
        _ => FLOOR,
    }
}
