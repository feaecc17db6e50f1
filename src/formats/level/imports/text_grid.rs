//! The tokeniser that the text importers share. It detects separators and skips header lines.

use std::collections::BTreeSet;

use super::maze::parse_endpoint_marker;
use crate::world::Level;

/// The maximum header length: a size line, and up to two lines of coordinates.
const MAX_HEADER_LINES: usize = 3;
/// The minimum number of ascending integers in a row of column headings, unless the grid has an
/// index column. A shorter row could be maze data.
const MIN_COLUMN_HEADINGS: usize = 4;
/// The minimum number of alphanumeric characters in a title that occur in no grid row. A maze row
/// rarely has this many.
const MIN_TITLE_SYMBOLS: usize = 3;
/// The length, in bytes, of the line prefix that title detection examines.
const MAX_TITLE_BYTES: usize = 80;
const DELIMITERS: [char; 3] = [',', ';', '\t'];

/// A line of the source file, without its line ending.
#[derive(Clone, Copy)]
pub(super) struct SourceLine<'a> {
    /// The 1-based line number.
    pub number: usize,
    pub text: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum CellSeparator {
    /// Each character is a cell.
    None,
    /// One space follows each cell. A cell can itself be a space.
    SingleSpace,
    /// Runs of whitespace separate numeric cells.
    Whitespace,
    /// Any character in [`DELIMITERS`] separates cells.
    Delimiter,
}

/// The rows of a text grid, with header lines and common indentation removed.
pub(super) struct TextGrid<'a> {
    pub rows: Vec<SourceLine<'a>>,
    pub separator: CellSeparator,
    /// Whether any header line was skipped.
    pub has_header: bool,
    /// Whether each row starts with its row index, as in a CSV file written by pandas.
    has_index_column: bool,
    indent_width: usize,
}

impl<'a> TextGrid<'a> {
    pub fn from_text(text: &'a str) -> Self {
        let mut lines = collect_lines(text);
        let title_line_count = count_title_lines(&lines);
        let skipped_line_count = title_line_count + count_header_lines(&lines[title_line_count..]);
        lines.drain(..skipped_line_count);
        let mut grid = Self::from_lines(lines);
        grid.has_header = skipped_line_count > 0;
        grid.skip_column_headings();
        grid
    }

    /// Creates a grid with one row for each of `lines`, without header detection.
    pub fn from_lines(mut lines: Vec<SourceLine<'a>>) -> Self {
        let indent_width = lines
            .iter()
            .filter(|line| !line.text.trim().is_empty())
            .map(|line| line.text.len() - line.text.trim_start_matches(' ').len())
            .min()
            .unwrap_or(0);
        for line in &mut lines {
            line.text = line.text.get(indent_width..).unwrap_or_default();
        }
        let separator = detect_separator(&lines);
        Self { rows: lines, separator, has_header: false, has_index_column: false, indent_width }
    }

    /// Yields the 1-based source column and the text of each cell in `row`.
    pub fn split_row(
        &self,
        row: SourceLine<'a>,
    ) -> impl Iterator<Item = (usize, &'a str)> + use<'a> {
        let first_column = self.indent_width + 1;
        split_cells(row.text, self.separator)
            .skip(usize::from(self.has_index_column))
            .map(move |(offset, cell)| (first_column + offset, cell))
    }

    /// Yields the line number, the column and the text of each cell, in row-major order.
    pub fn iter_cells(&self) -> impl Iterator<Item = (usize, usize, &'a str)> {
        let iter_row_cells = |&row: &SourceLine<'a>| {
            self.split_row(row).map(move |(column, cell)| (row.number, column, cell))
        };
        self.rows.iter().flat_map(iter_row_cells)
    }

    /// Removes a first row that contains the column indices from 0, and detects an index column.
    fn skip_column_headings(&mut self) {
        let Some(&first_row) = self.rows.first().filter(|_| self.separator != CellSeparator::None)
        else {
            return;
        };
        let has_index_column = first_row.text.starts_with(DELIMITERS);
        let headings = self.split_row(first_row).skip(usize::from(has_index_column));
        let headings: Vec<_> =
            headings.take(Level::MAX_SIDE_LENGTH + 1).map(|(_, cell)| cell).collect();
        let is_ascending =
            (0_usize..).zip(&headings).all(|(index, heading)| heading.parse() == Ok(index));
        if is_ascending && (has_index_column || headings.len() >= MIN_COLUMN_HEADINGS) {
            self.rows.remove(0);
            self.has_header = true;
            self.has_index_column = has_index_column;
        }
    }
}

/// Returns the non-blank lines of `text`, and each interior line of spaces that is at least as wide
/// as the previous non-blank line.
///
/// The result is truncated slightly above the row limit, so that the importer can report the limit.
pub(super) fn collect_lines(text: &str) -> Vec<SourceLine<'_>> {
    let mut previous_width = usize::MAX;
    let is_row = |line: &SourceLine| {
        let width = line.text.chars().count();
        let has_content = !line.text.trim().is_empty();
        previous_width = if has_content { width } else { previous_width };
        has_content || width >= previous_width.max(2)
    };
    let lines = (1..).zip(text.lines()).map(|(number, text)| SourceLine { number, text });
    let mut rows: Vec<_> =
        lines.filter(is_row).take(Level::MAX_SIDE_LENGTH + 3 * MAX_HEADER_LINES).collect();
    while rows.pop_if(|line| line.text.trim().is_empty()).is_some() {}
    rows
}

/// Parses a line such as `5 7`, `5,7` or `5x7`. Returns `None` unless `text` consists of one to
/// four integers.
pub(super) fn parse_numbers(text: &str) -> Option<Vec<usize>> {
    let tokens = text.split([' ', '\t', ',', 'x']).filter(|token| !token.is_empty());
    let numbers: Option<Vec<usize>> = tokens.take(5).map(|token| token.parse().ok()).collect();
    numbers.filter(|numbers| (1..=4).contains(&numbers.len()))
}

/// Counts the leading `lines` that contain a title or column names.
fn count_title_lines(lines: &[SourceLine]) -> usize {
    let is_title_prefix = |&line_count: &usize| {
        let (titles, rows) = lines.split_at(line_count);
        // A spreadsheet exports the empty row below a title as a line of delimiters.
        let is_empty = |line: &SourceLine| line.text.trim().trim_matches(DELIMITERS).is_empty();
        !is_empty(&titles[0])
            && titles.iter().all(|line| is_empty(line) || is_title(line.text, rows))
    };
    (1..=MAX_HEADER_LINES.min(lines.len().saturating_sub(2))).rfind(is_title_prefix).unwrap_or(0)
}

/// Returns whether `text`, which precedes the grid `rows`, is a title such as `# My maze`, `rows=7`
/// or `c0,c1,c2`.
fn is_title(text: &str, rows: &[SourceLine]) -> bool {
    let text = text[..text.floor_char_boundary(MAX_TITLE_BYTES)].trim();
    let has_words = text
        .contains(|symbol: char| symbol.is_alphabetic() && parse_endpoint_marker(symbol).is_none())
        && (text.chars().all(char::is_alphabetic)
            || text.contains([' ', '='])
            || text.contains(DELIMITERS));
    if !has_words {
        return false;
    }
    let mut title_symbols: BTreeSet<char> =
        text.chars().filter(|symbol| symbol.is_alphanumeric()).collect();
    title_symbols.retain(|&symbol| rows.iter().all(|row| !row.text.contains(symbol)));
    // A row with one invalid cell must not match, so that the importer reports that cell.
    let cells = split_cells(text, detect_separator(rows)).map(|(_, cell)| cell);
    let (title_cells, grid_cells): (Vec<_>, Vec<_>) = cells
        .filter(|cell| *cell != " ")
        .partition(|cell| cell.contains(|symbol| title_symbols.contains(&symbol)));
    title_symbols.len() >= MIN_TITLE_SYMBOLS && title_cells.len() >= grid_cells.len()
}

/// Counts the leading `lines` that contain the grid size and, optionally, endpoint coordinates.
fn count_header_lines(lines: &[SourceLine]) -> usize {
    let Some(size) = lines.first().and_then(|line| parse_numbers(line.text)) else { return 0 };
    let is_coordinate_pair =
        |line: &&SourceLine| parse_numbers(line.text).is_some_and(|numbers| numbers.len() == 2);
    let line_count =
        1 + lines[1..].iter().take(MAX_HEADER_LINES - 1).take_while(is_coordinate_pair).count();
    let rows = &lines[line_count..];
    let Some(first_row) = rows.first() else { return 0 };
    let width = split_cells(first_row.text, detect_separator(rows)).count();
    // A row of a numeric grid can resemble a size line, so there `size` must match the row count.
    let is_size_line = match first_row.text.contains(|symbol: char| symbol.is_ascii_digit()) {
        true => width > 2 && size.contains(&rows.len()) && (size.len() == 2 || size[0] < 100),
        false => size.iter().all(|&side| (2..=usize::from(u16::MAX)).contains(&side)),
    };
    if is_size_line && size.len() <= 2 { line_count } else { 0 }
}

fn detect_separator(lines: &[SourceLine]) -> CellSeparator {
    let iter_rows = || lines.iter().map(|line| line.text.trim_end());
    let first_row = iter_rows().next().unwrap_or_default().trim_start_matches(' ');
    let iter_tokens = || first_row.split_whitespace().map(normalise_cell);
    let has_alternating_spaces =
        |row: &str| row.chars().skip(1).step_by(2).all(|symbol| symbol == ' ');
    if first_row.contains(DELIMITERS) {
        CellSeparator::Delimiter
    } else if iter_rows().all(has_alternating_spaces) && iter_rows().any(|row| row.contains(' ')) {
        CellSeparator::SingleSpace
    } else if iter_rows().all(|row| row.trim().contains(' '))
        && iter_tokens().all(|token| token.len() <= 3)
        && iter_tokens().filter(|token| token.parse::<u32>().is_ok()).count() > 2
    {
        CellSeparator::Whitespace
    } else {
        CellSeparator::None
    }
}

/// Strips from `cell` any quotes, and the zero fraction that NumPy and spreadsheets write.
fn normalise_cell(cell: &str) -> &str {
    let cell = cell.trim();
    let cell = cell.strip_circumfix('"', '"').unwrap_or(cell);
    let mantissa = cell.trim_suffix("e+00").trim_suffix("E+00");
    let (integer, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
    if integer.parse::<u32>().is_ok() && fraction.parse::<u8>() == Ok(0) { integer } else { cell }
}

/// Splits `text` at `separator`, and yields the character offset and the text of each cell.
fn split_cells(
    text: &str,
    separator: CellSeparator,
) -> Box<dyn Iterator<Item = (usize, &str)> + '_> {
    let characters = text.split_inclusive(|_| true).enumerate();
    let mut next_offset = 0;
    let attach_offset = move |field| {
        let offset = next_offset;
        next_offset += str::chars(field).count() + 1;
        (offset, normalise_cell(field))
    };
    match separator {
        CellSeparator::None => Box::new(characters),
        CellSeparator::SingleSpace => Box::new(characters.step_by(2)),
        CellSeparator::Whitespace => {
            let cells = text.split([' ', '\t']).map(attach_offset);
            Box::new(cells.filter(|(_, cell)| !cell.is_empty()))
        }
        CellSeparator::Delimiter => {
            let text = text.trim_end_matches(' ');
            let fields = text.strip_suffix(DELIMITERS).unwrap_or(text).split(DELIMITERS);
            let cells = fields.map(attach_offset);
            Box::new(cells.map(|(offset, cell)| (offset, if cell.is_empty() { " " } else { cell })))
        }
    }
}
