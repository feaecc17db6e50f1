//! Imports the A-Maze-ing format: one hexadecimal digit per room, which is a bitmask of its walls.
//!
//! The entry and the exit follow as `X,Y` lines. An optional solution line is ignored.

use super::{
    maze::{EXIT, FLOOR, ImportedMaze, START, WALL},
    text_grid::{SourceLine, collect_lines, parse_numbers},
};
use crate::{formats::level::grid::format_size_limit_error, storage::Diagnostic, world::Level};

const ALL_WALLS_MASK: u32 = 0xf;
/// `(bit, x_offset, y_offset)` for the north, east, south and west walls. The offsets locate the
/// wall cell relative to the top-left corner post of the room.
const WALL_BITS: [(u32, usize, usize); 4] = [(1, 1, 0), (2, 2, 1), (4, 1, 2), (8, 0, 1)];

pub(super) fn parse_maze(text: &str) -> Result<Option<ImportedMaze>, Diagnostic> {
    let lines = collect_lines(text);
    let is_hex =
        |line: &&SourceLine| line.text.trim().chars().all(|digit| digit.is_ascii_hexdigit());
    let (room_rows, footer) = lines.split_at(lines.iter().take_while(is_hex).count());
    let parse_endpoint = |line: &SourceLine| match parse_numbers(line.text)?[..] {
        [x, y] => Some((line.number, x, y)),
        _ => None,
    };
    let endpoints = match footer {
        [entry, exit] | [entry, exit, _] => parse_endpoint(entry).zip(parse_endpoint(exit)),
        _ => None,
    };
    // A grid of only 0 and 1 is not in this format, even if coordinates follow it.
    let has_wall_masks =
        room_rows.iter().any(|line| line.text.contains(|digit| !"01 ".contains(digit)));
    let Some((entry, exit)) = endpoints.filter(|_| has_wall_masks) else { return Ok(None) };

    let width = room_rows[0].text.trim().len();
    let height = room_rows.len();
    let first_line = room_rows[0].number;
    if 2 * width.max(height) >= Level::MAX_SIDE_LENGTH {
        return Err(Diagnostic::from_position(first_line, 1, format_size_limit_error()));
    }
    let mut rows = vec![vec![WALL; 2 * width + 1]; 2 * height + 1];
    for (y, line) in room_rows.iter().enumerate() {
        let digits = line.text.trim();
        if digits.len() != width {
            let cause =
                format!("row has {} rooms, expected {width} as in the first row", digits.len());
            return Err(Diagnostic::from_position(line.number, 1, cause));
        }
        for (x, wall_mask) in digits.chars().filter_map(|digit| digit.to_digit(16)).enumerate() {
            rows[2 * y + 1][2 * x + 1] = if wall_mask == ALL_WALLS_MASK { WALL } else { FLOOR };
            let open_sides = WALL_BITS.into_iter().filter(|(bit, ..)| wall_mask & bit == 0);
            for (_, x_offset, y_offset) in open_sides {
                rows[2 * y + y_offset][2 * x + x_offset] = FLOOR;
            }
        }
    }
    for ((line_number, x, y), symbol) in [(entry, START), (exit, EXIT)] {
        if x >= width || y >= height {
            let cause = format!("the room {x},{y} is outside the {width}x{height} maze");
            return Err(Diagnostic::from_position(line_number, 1, cause));
        }
        rows[2 * y + 1][2 * x + 1] = symbol;
    }
    Ok(Some(ImportedMaze { rows, first_line, ..ImportedMaze::default() }))
}
