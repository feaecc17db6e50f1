//! Imports the micromouse text format, in which walls are drawn between corner posts. Each post,
//! wall segment and room becomes one cell.
//!
//! ```text
//! +---+---+
//! | S   G |
//! +---+---+
//! ```

use std::{collections::BTreeSet, iter, ops::Range};

use super::{
    maze::{FLOOR, ImportedMaze, WALL, parse_endpoint_marker},
    text_grid::TextGrid,
};
use crate::{formats::level::grid::format_size_limit_error, storage::Diagnostic, world::Level};

const POST_SYMBOLS: [char; 2] = ['+', 'o'];

pub(super) fn parse_maze(text: &str) -> Result<Option<ImportedMaze>, Diagnostic> {
    let grid = TextGrid::from_text(text);
    let lines = grid.rows.iter().map(|row| (row.number, row.text.trim_end()));
    let is_top_border = |line: &str| {
        line.starts_with(POST_SYMBOLS)
            && line.contains('-')
            && line.chars().all(|symbol| POST_SYMBOLS.contains(&symbol) || "- ".contains(symbol))
    };
    let Some((first_line, _)) = lines.clone().next().filter(|(_, line)| is_top_border(line)) else {
        return Ok(None);
    };
    let mut post_columns = BTreeSet::new();
    for (_, line) in lines.clone().filter(|(_, line)| line.starts_with(POST_SYMBOLS)) {
        post_columns.extend(
            line.match_indices(POST_SYMBOLS).map(|(column, _)| column).take(Level::MAX_SIDE_LENGTH),
        );
        if post_columns.len() > Level::MAX_SIDE_LENGTH / 2 {
            return Err(Diagnostic::from_position(first_line, 1, format_size_limit_error()));
        }
    }
    let post_columns = Vec::from_iter(post_columns);
    // Each cell spans either the text column of one post, or the columns between two posts.
    let remaining_spans =
        post_columns.windows(2).flat_map(|pair| [pair[0] + 1..pair[1], pair[1]..pair[1] + 1]);
    let cell_spans: Vec<Range<usize>> = iter::once(0..1).chain(remaining_spans).collect();
    let text_width = post_columns.last().map_or(0, |column| column + 1);

    let mut maze = ImportedMaze::default();
    for (line_number, line) in lines {
        let invalid_character = line
            .char_indices()
            .find(|&(column, symbol)| column >= text_width || convert_symbol(symbol).is_none());
        if let Some((column, symbol)) = invalid_character {
            let cause = format!("unexpected character {symbol:?} in a micromouse maze");
            return Err(Diagnostic::from_position(line_number, column + 1, cause));
        }
        let parse_cell = |span: &Range<usize>| {
            let cell_text = line.get(span.start..span.end.min(line.len())).unwrap_or_default();
            let mut symbols = cell_text.chars().filter_map(convert_symbol);
            Ok(symbols.find(|&symbol| symbol != FLOOR).unwrap_or(FLOOR))
        };
        maze.add_row(line_number, cell_spans.iter().map(parse_cell))?;
    }
    Ok(Some(maze.with_endpoints_in_border_gaps()))
}

/// Returns the native symbol for the micromouse `symbol`, or `None` if it is not valid.
fn convert_symbol(symbol: char) -> Option<u8> {
    match symbol {
        '+' | 'o' | '-' | '|' => Some(WALL),
        // Solvers mark the solution path with `.` or `*`.
        ' ' | '.' | '*' => Some(FLOOR),
        _ => parse_endpoint_marker(symbol),
    }
}
