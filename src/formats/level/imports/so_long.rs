//! Imports so_long `.ber` maps: 1 is wall, 0 is floor, P is the start, E the exit and C treasure.

use super::{
    SYMBOL_OPTIONS_HINT,
    maze::{EXIT, FLOOR, ImportedMaze, START, WALL},
    text_grid::TextGrid,
};
use crate::storage::Diagnostic;

const TREASURE: u8 = b'$';

pub(super) fn parse_maze(text: &str) -> Result<ImportedMaze, Diagnostic> {
    let grid = TextGrid::from_text(text);
    let mut maze = ImportedMaze::default();
    for &(mut row) in &grid.rows {
        row.text = row.text.trim_end();
        let parse_cell = |(column, cell)| match cell {
            "1" => Ok(WALL),
            "0" => Ok(FLOOR),
            "P" => Ok(START),
            "E" => Ok(EXIT),
            "C" => Ok(TREASURE),
            _ => {
                let cause =
                    format!("'{cell:.20}' is not a cell of a so_long map. {SYMBOL_OPTIONS_HINT}");
                Err(Diagnostic::from_position(row.number, column, cause))
            }
        };
        maze.add_row(row.number, grid.split_row(row).map(parse_cell))?;
    }
    Ok(maze)
}
