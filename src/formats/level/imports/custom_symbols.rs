//! Normalises a grid whose wall and floor characters are specified on the command line.

use super::{maze, text_grid::TextGrid};
use crate::storage::{Diagnostic, FileError, Source};

/// The character sets of the `--wall` and `--floor` options.
///
/// If only one set is specified, the other contains all remaining characters.
#[derive(Clone, Debug, Default)]
pub struct GridSymbols {
    /// The characters that represent walls.
    pub wall: Option<String>,
    /// The characters that represent floor.
    pub floor: Option<String>,
}

impl GridSymbols {
    /// Translates the grid in `file` to standard maze characters, preserving line numbers. Returns
    /// `file` unchanged if neither character set is specified.
    ///
    /// # Errors
    ///
    /// Returns an error if `file` is not text, a cell is in neither set, the start is duplicated,
    /// or the grid has no walls.
    pub fn normalise_source(&self, file: Source) -> Result<Source, FileError> {
        if self.wall.is_none() && self.floor.is_none() {
            return Ok(file);
        }
        let text = file.decode_text().and_then(|text| self.translate_grid(&text));
        let text = text.map_err(|diagnostic| diagnostic.into_file_error(&file.path))?;
        // These extensions would select a different importer.
        let has_reserved_extension =
            ["cub", "ber", "map", "png"].iter().any(|extension| file.has_extension(extension));
        let path = if has_reserved_extension { file.path.with_extension("txt") } else { file.path };
        Ok(Source::named(path, text))
    }

    fn translate_grid(&self, text: &str) -> Result<String, Diagnostic> {
        let mut output = String::new();
        let mut current_line = 1;
        let mut has_start = false;
        for (line, column, cell) in TextGrid::from_text(text).iter_cells() {
            output.extend(std::iter::repeat_n('\n', line - current_line));
            current_line = line;
            let create_error =
                |cause| Diagnostic::from_position(line, column, format!("'{cell:.20}' {cause}"));
            let symbol = self.translate_cell(cell);
            let symbol = symbol.ok_or_else(|| create_error("is in neither --wall nor --floor"))?;
            if symbol == 'S' && std::mem::replace(&mut has_start, true) {
                return Err(create_error(
                    "is a duplicate start. Remove it, or add it to --wall or --floor",
                ));
            }
            output.push(symbol);
        }
        match output.contains('X') {
            true => Ok(output),
            false => {
                Err(Diagnostic::new("no walls found with these --wall and --floor characters"))
            }
        }
    }

    fn translate_cell(&self, cell: &str) -> Option<char> {
        let symbol = cell.parse::<char>().ok();
        let is_in_set = |set: &Option<String>| {
            set.as_ref().zip(symbol).is_some_and(|(set, symbol)| set.contains(symbol))
        };
        match symbol {
            _ if is_in_set(&self.wall) => Some('X'),
            _ if is_in_set(&self.floor) => Some('.'),
            Some('@' | 'P') => Some('S'),
            Some('>') => Some('E'),
            _ if let Some(endpoint) = symbol.and_then(maze::parse_endpoint_marker) => {
                Some(if endpoint == maze::START { 'S' } else { 'E' })
            }
            _ if self.floor.is_none() => Some('.'),
            _ if self.wall.is_none() => Some('X'),
            Some(' ') => Some('.'),
            _ => None,
        }
    }
}
