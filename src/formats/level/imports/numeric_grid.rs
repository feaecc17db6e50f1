//! Imports a grid of integers, in which 0 is floor and any other value is a wall type.
//!
//! Each row is a line of text, or an innermost array literal in source code.

use super::{
    SYMBOL_OPTIONS_HINT,
    maze::{EXIT, FLOOR, ImportedMaze, START, WALL, parse_endpoint_marker},
    text_grid::{CellSeparator, SourceLine, TextGrid},
};
use crate::{storage::Diagnostic, world::Level};

pub(super) fn parse_maze(text: &str) -> Result<Option<ImportedMaze>, Diagnostic> {
    let Some(grid) = find_grid(text) else { return Ok(None) };
    let mut maze = ImportedMaze::default();
    for &row in &grid.rows {
        let cells = grid.split_row(row).filter(|(_, cell)| *cell != " ");
        maze.add_row(row.number, cells.map(|(column, cell)| parse_cell(row.number, column, cell)))?;
    }
    let width = maze.rows[0].len();
    let ragged_row = maze.rows.iter().zip(&grid.rows).find(|(cells, _)| cells.len() != width);
    maze.ambiguity_warning = ragged_row.map(|(cells, row)| {
        let first_line = grid.rows[0].number;
        let ragged_line = row.number;
        let cell_count = cells.len();
        format!(
            "rows differ in length: line {first_line} has {width} cells and line {ragged_line} has \
             {cell_count}. Missing cells are treated as walls. Remove any line that is not a row"
        )
    });
    convert_unique_digits_to_endpoints(&mut maze);
    maze.define_numbered_walls();
    Ok(Some(maze.with_endpoints_in_border_gaps()))
}

fn find_grid(text: &str) -> Option<TextGrid<'_>> {
    let is_numeric_row = |row: &str| {
        row.contains(|character: char| character.is_ascii_digit())
            && row.chars().all(|character| {
                character.is_ascii_digit()
                    || ".,;+\" \t\r\n".contains(character)
                    || parse_endpoint_marker(character).is_some()
            })
    };
    let mut arrays = find_innermost_arrays(text).filter(|row| row.text.contains(',')).peekable();
    if arrays.peek().is_some_and(|row| is_numeric_row(row.text)) {
        return Some(TextGrid::from_lines(arrays.take(Level::MAX_SIDE_LENGTH + 1).collect()));
    }
    let grid = TextGrid::from_text(text);
    let is_numeric = is_numeric_row(grid.rows.first()?.text)
        && grid
            .rows
            .get(1)
            .is_none_or(|row| is_numeric_row(row.text) || row.text.starts_with(['0', '1']));
    (is_numeric && !has_spaces_for_floor(&grid)).then_some(grid)
}

/// Returns whether `grid` uses a single digit for walls and spaces for floor. The `character_grid`
/// importer handles that case.
fn has_spaces_for_floor(grid: &TextGrid) -> bool {
    let contains_digit = |digit| grid.rows.iter().any(|row| row.text.contains(digit));
    grid.separator == CellSeparator::None
        && grid.rows.iter().any(|row| row.text.trim().contains(' '))
        && ('0'..='9').filter(|&digit| contains_digit(digit)).count() == 1
}

/// Yields the content and the line number of each innermost `[...]` or `{...}` in `text`.
fn find_innermost_arrays(text: &str) -> impl Iterator<Item = SourceLine<'_>> {
    let mut next_line_number = 1;
    text.split(['{', '[']).enumerate().filter_map(move |(index, segment)| {
        let line_number = next_line_number;
        next_line_number += segment.matches('\n').count();
        let (content, _) = segment.split_once(['}', ']']).filter(|_| index > 0)?;
        Some(SourceLine { number: line_number, text: content.trim() })
    })
}

fn parse_cell(line: usize, column: usize, cell: &str) -> Result<u8, Diagnostic> {
    match cell.parse::<u32>() {
        Ok(0) => Ok(FLOOR),
        Err(_) if cell == "." => Ok(FLOOR),
        Ok(1) => Ok(WALL),
        Ok(wall_type) => Ok(b'2' + ((wall_type - 2) % 8) as u8),
        Err(_) => cell.parse().ok().and_then(parse_endpoint_marker).ok_or_else(|| {
            let cause =
                format!("invalid cell '{cell:.20}': expected a number. {SYMBOL_OPTIONS_HINT}");
            Diagnostic::from_position(line, column, cause)
        }),
    }
}

/// Converts a single 2 and a single 3 to the start and the exit, if every other cell of `maze` is 0
/// or 1. If only one of the two digits occurs, it is the exit.
fn convert_unique_digits_to_endpoints(maze: &mut ImportedMaze) {
    let cells = maze.rows.iter().flatten().copied();
    let mut special_cells: Vec<u8> =
        cells.filter(|cell| ![WALL, FLOOR].contains(cell)).take(3).collect();
    special_cells.sort_unstable();
    let replacements: &[(u8, u8)] = match special_cells[..] {
        [b'2', b'3'] => &[(b'2', START), (b'3', EXIT)],
        [digit @ (b'2' | b'3')] => &[(digit, EXIT)],
        _ => return,
    };
    for cell in maze.rows.iter_mut().flatten() {
        let replacement = replacements.iter().find(|(digit, _)| digit == cell);
        *cell = replacement.map_or(*cell, |&(_, endpoint)| endpoint);
    }
}
