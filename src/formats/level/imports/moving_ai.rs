//! Imports and exports Moving AI grid maps: the header lines `type octile`, `height H`, `width W`
//! and `map`, followed by the rows.

use super::maze::{FLOOR, ImportedMaze, WALL};
use crate::{
    formats::level::grid::{LevelGrid, format_rows, format_size_limit_error},
    storage::Diagnostic,
    world::Level,
};

pub(super) fn parse_maze(text: &str) -> Result<ImportedMaze, Diagnostic> {
    let mut width = None;
    let mut height = None;
    let mut body_offset = 0;
    for (line_number, line) in (1..).zip(text.split_inclusive('\n')) {
        body_offset += line.len();
        let create_error = |cause: &str| Diagnostic::from_position(line_number, 1, cause);
        let parse_dimension = |value: &str| match value.parse::<u64>() {
            Ok(cell_count) if cell_count > Level::MAX_SIDE_LENGTH as u64 => {
                Err(create_error(&format_size_limit_error()))
            }
            Ok(cell_count) => Ok(cell_count as usize),
            Err(_) => Err(create_error(&format!("{value:?} is not a number of cells"))),
        };
        match (&line.split_whitespace().take(3).collect::<Vec<_>>()[..], width.zip(height)) {
            ([] | ["type", _], _) => {}
            (["width", value], _) => width = Some(parse_dimension(value)?),
            (["height", value], _) => height = Some(parse_dimension(value)?),
            (["map"], Some((width, height))) => {
                return parse_rows(&text[body_offset..], line_number + 1, width, height);
            }
            _ => {
                return Err(create_error(
                    "a Moving AI map begins with `type`, `height`, `width` and `map` lines",
                ));
            }
        }
    }
    Err(Diagnostic::new("unexpected end of file before the `map` line of a Moving AI map"))
}

/// Parses `body`, and checks that it has the `width` and `height` that the header declares.
fn parse_rows(
    body: &str,
    body_first_line: usize,
    width: usize,
    height: usize,
) -> Result<ImportedMaze, Diagnostic> {
    let grid = LevelGrid::new(body, body_first_line)?;
    let mut row_widths = grid.rows.iter().map(|row| row.chars().count()).enumerate();
    if let Some((y, row_width)) = row_widths.find(|&(_, row_width)| row_width != width) {
        let cause = format!("row has {row_width} cells, but the header declares {width}");
        let column = row_width.min(width) + 1;
        return Err(Diagnostic::from_position(grid.first_line + y, column, cause));
    }
    let row_count = grid.rows.len();
    if row_count != height {
        let cause = format!("found {row_count} rows, but the header declares {height}");
        return Err(Diagnostic::from_position(grid.first_line + row_count.min(height), 1, cause));
    }
    let header = include_str!("moving_ai.toml").to_owned();
    let mut maze = ImportedMaze { header, has_heading: true, ..ImportedMaze::default() };
    for (line_number, row) in (grid.first_line..).zip(grid.rows) {
        let parse_cell = |(column, symbol)| match symbol {
            '.' | 'G' => Ok(FLOOR),
            '@' | 'O' => Ok(WALL),
            'S' | 'T' | 'W' => Ok(symbol as u8),
            _ => {
                let cause = format!("unknown character {symbol:?}");
                Err(Diagnostic::from_position(line_number, column, cause))
            }
        };
        maze.add_row(line_number, (1..).zip(row.chars()).map(parse_cell))?;
    }
    Ok(maze)
}

/// Serialises the walls and floor of `level` as a Moving AI map.
pub fn format_moving_ai_map(level: &Level) -> String {
    let rows =
        format_rows(level.size, |cell| if level.tile(cell).is_barrier() { '@' } else { '.' });
    format!("type octile\nheight {}\nwidth {}\nmap\n{rows}", level.size.y, level.size.x)
}
