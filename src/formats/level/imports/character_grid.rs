//! Imports a grid with one wall character, dots or spaces for floor, and letters for the endpoints:
//!
//! ```text
//! #######
//! #S..#E#
//! ```
//!
//! Some of those letters have a different meaning in the native format, so a grid can be ambiguous.

use std::collections::BTreeMap;

use super::{
    SYMBOL_OPTIONS_HINT, is_native_format,
    maze::{EXIT, FLOOR, ImportedMaze, WALL, parse_endpoint_marker},
    text_grid::{CellSeparator, TextGrid},
};
use crate::storage::Diagnostic;

/// The candidate wall symbols, in priority order. The first that occurs in the grid is used.
const WALL_CANDIDATES: [char; 9] = ['#', 'X', 'x', '*', '%', '█', '■', '1', '0'];
/// The candidate floor symbols, in priority order. The first that occurs in the grid and is not the
/// wall symbol is used. Spaces are always floor.
const FLOOR_CANDIDATES: [char; 5] = ['.', '*', '0', 'o', '-'];
/// Each start marker, with its corresponding goal markers.
const ENDPOINT_MARKERS: [(char, &str); 3] = [('S', "EGF"), ('s', "eg"), ('A', "B")];

/// The roles inferred for the characters of one grid.
struct DetectedSymbols {
    wall: char,
    floor: Option<char>,
    start: char,
    start_count: usize,
    has_goal: bool,
    /// The non-space characters that have no inferred role.
    unknown_symbols: Vec<char>,
}

impl DetectedSymbols {
    fn from_grid(grid: &TextGrid) -> Self {
        let mut counts = count_characters(grid);
        let wall = WALL_CANDIDATES.into_iter().find(|wall| counts.remove(wall).is_some());
        let floor = FLOOR_CANDIDATES.into_iter().find(|floor| counts.remove(floor).is_some());
        let (start, goal_markers) = ENDPOINT_MARKERS
            .into_iter()
            .find(|(start, _)| counts.contains_key(start))
            .unwrap_or(ENDPOINT_MARKERS[0]);
        let start_count = counts.remove(&start).unwrap_or(0);
        // Without a start marker, goal letters other than `E` are symbols of the native format.
        let goal_markers = if start_count == 0 { "E" } else { goal_markers };
        let (goals, unknown_symbols): (Vec<char>, _) =
            counts.into_keys().partition(|&symbol| goal_markers.contains(symbol));
        let has_goal = !goals.is_empty();
        Self { wall: wall.unwrap_or('#'), floor, start, start_count, has_goal, unknown_symbols }
    }
}

/// Counts the occurrences of each character in `grid`, except spaces and delimiters. The counts of
/// `#` and `.` are capped at 1, which avoids a map lookup for most cells of a large grid.
fn count_characters(grid: &TextGrid) -> BTreeMap<char, usize> {
    let mut counts = BTreeMap::new();
    let iter_rows = || grid.rows.iter().map(|row| row.text);
    let is_delimiter =
        |symbol| grid.separator == CellSeparator::Delimiter && matches!(symbol, ',' | ';' | '\t');
    let symbols = iter_rows().flat_map(str::chars);
    for symbol in symbols.filter(|symbol| !matches!(symbol, '#' | '.' | ' ')) {
        *counts.entry(symbol).or_default() += 1;
    }
    counts.retain(|&symbol, _| !is_delimiter(symbol));
    let common_symbols =
        ['#', '.'].into_iter().filter(|&symbol| iter_rows().any(|row| row.contains(symbol)));
    counts.extend(common_symbols.map(|symbol| (symbol, 1)));
    counts
}

pub(super) fn parse_maze(text: &str) -> Result<Option<ImportedMaze>, Diagnostic> {
    let grid = TextGrid::from_text(text);
    let symbols = DetectedSymbols::from_grid(&grid);
    match (symbols.start_count, symbols.has_goal) {
        _ if !symbols.unknown_symbols.is_empty() => return Ok(None),
        // In a native level with no exit, `S` is a secret wall and `s` is a sentinel.
        (2.., false) => return Ok(None),
        (_, false) if symbols.start == 's' => return Ok(None),
        (2.., true) => return Err(create_duplicate_start_error(text, symbols.start)),
        _ => {}
    }

    let has_floor_symbol = symbols.floor.is_some();
    let mut maze = ImportedMaze::default();
    let widths = grid.rows.iter().map(|row| row.text.trim_end().chars().count());
    let max_width = widths.max().unwrap_or(0);
    for &(mut row) in &grid.rows {
        // If spaces are the only floor symbol, trailing spaces are cells, up to `max_width`.
        let end = row.text.char_indices().nth(max_width).map_or(row.text.len(), |(end, _)| end);
        row.text = if has_floor_symbol { row.text.trim_end() } else { &row.text[..end] };
        let parse_cell = |(column, cell): (usize, &str)| match cell.parse::<char>() {
            Ok(symbol) if symbol == symbols.wall => Ok(WALL),
            Ok(symbol) => Ok(parse_endpoint_marker(symbol).unwrap_or(FLOOR)),
            Err(_) => Err(Diagnostic::from_position(
                row.number,
                column,
                format!("invalid cell '{cell:.20}': expected one character"),
            )),
        };
        maze.add_row(row.number, grid.split_row(row).map(parse_cell))?;
    }
    let has_no_markers = symbols.start_count == 0 && !symbols.has_goal;
    let has_native_syntax = !grid.has_header
        && grid.separator == CellSeparator::None
        && symbols.wall == '#'
        && symbols.floor.map_or(!text.contains(' '), |floor| floor == '.');
    if has_no_markers && has_native_syntax && maze.find_border_gaps().len() != 2 {
        return Ok(None);
    }
    let maze = if has_floor_symbol {
        maze.with_endpoints_in_border_gaps()
    } else {
        infer_endpoints_with_padding(maze)
    };
    Ok(Some(maze).filter(|maze| maze.compute_width() > 0))
}

/// Returns a diagnostic for the first unknown character in `text`, if `text` contains a wall or
/// endpoint symbol that is specific to external mazes.
pub fn diagnose_unknown_character(text: &str) -> Option<Diagnostic> {
    let is_external_maze = !is_native_format(text)
        && !text.contains('=')
        && text.contains(['X', '*', '%', '█', '■', 'E', 'A']);
    let grid = is_external_maze.then(|| TextGrid::from_text(text))?;
    let DetectedSymbols { wall, unknown_symbols, .. } = DetectedSymbols::from_grid(&grid);
    let (line, column, symbol) = grid.iter_cells().find_map(|(line, column, cell)| {
        let symbol = cell.chars().find(|symbol| unknown_symbols.contains(symbol))?;
        Some((line, column, symbol))
    })?;
    let cause = format!(
        "unknown character {symbol:?}: a maze has only walls ({wall:?}), one kind of floor, S for \
         the start and E or G for goals. {SYMBOL_OPTIONS_HINT}"
    );
    Some(Diagnostic::from_position(line, column, cause))
}

/// Assigns the endpoints of `maze` to border gaps. If that yields no exit, tries again with short
/// rows padded with floor, because editors that trim trailing spaces remove a right-hand gap.
fn infer_endpoints_with_padding(maze: ImportedMaze) -> ImportedMaze {
    let mut padded_maze = maze.clone();
    let width = maze.compute_width();
    padded_maze.rows.iter_mut().for_each(|row| row.resize(width, FLOOR));
    let padded_maze = padded_maze.with_endpoints_in_border_gaps();
    let maze = maze.with_endpoints_in_border_gaps();
    if !maze.contains_symbol(EXIT) && padded_maze.contains_symbol(EXIT) {
        padded_maze
    } else {
        maze
    }
}

fn create_duplicate_start_error(text: &str, start_marker: char) -> Diagnostic {
    let offset = text.match_indices(start_marker).nth(1).map_or(0, |(offset, _)| offset);
    let cause = format!(
        "ambiguous format: duplicate start {start_marker:?}. Remove it to import a maze, or add an \
         `@` or a first line `---` to load a Glyphdelve level"
    );
    Diagnostic::from_offset(text, offset, cause)
}

/// Returns a warning if `text`, which was parsed as a native level, has no `@` or header and
/// contains a letter that is an endpoint marker in external mazes.
pub fn detect_format_ambiguity(text: &str) -> Option<String> {
    let ambiguous_letters = [
        ('S', "a secret wall", "the start"),
        ('G', "a golem", "a goal"),
        ('B', "a blue door", "a goal"),
    ];
    let (letter, native_meaning, external_meaning) = ambiguous_letters
        .into_iter()
        .find(|(letter, ..)| !is_native_format(text) && text.contains(*letter))?;
    Some(format!(
        "ambiguous format: {letter} is parsed as {native_meaning}, not as {external_meaning}. A \
         maze has only walls, floor, one S and its goals, and a Glyphdelve level has an `@`"
    ))
}
