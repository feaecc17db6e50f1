//! Importers for external maze formats. Each importer converts one format to native level symbols.

mod character_grid;
mod cub;
mod custom_symbols;
mod hex_rooms;
mod maze;
mod micromouse;
mod moving_ai;
mod numeric_grid;
mod pixel_grid;
mod png_maze;
mod sanity_check;
mod so_long;
mod text_grid;

pub(super) use character_grid::{detect_format_ambiguity, diagnose_unknown_character};
pub use custom_symbols::GridSymbols;
pub(super) use maze::ImportedMaze;
pub use moving_ai::format_moving_ai_map;

use crate::{
    formats::header,
    storage::{Diagnostic, Source},
};

/// The file extensions of all supported level formats, without the dot.
pub const LEVEL_EXTENSIONS: [&str; 6] = ["txt", "csv", "map", "cub", "ber", "png"];

/// The suffix of every message about a grid that was rejected or may have been parsed incorrectly.
pub(super) const SYMBOL_OPTIONS_HINT: &str =
    "Specify its characters with --wall CHARS and --floor CHARS";

/// An importer that returns `Ok(None)` if the text is not in its format.
type MazeParser = fn(&str) -> Result<Option<ImportedMaze>, Diagnostic>;

/// The importers that are tried, in order, when the file extension does not identify the format.
const FALLBACK_PARSERS: [MazeParser; 4] = [
    micromouse::parse_maze,
    hex_rooms::parse_maze,
    numeric_grid::parse_maze,
    character_grid::parse_maze,
];

/// Imports `file` in the format that its extension or content indicates. Returns `None` if it must
/// be parsed as a native level.
pub(super) fn import_maze(file: &Source) -> Result<Option<ImportedMaze>, Diagnostic> {
    if file.has_extension("png") {
        return png_maze::decode_maze(&file.bytes).map(Some);
    }
    let text = file.decode_text()?;
    if file.has_extension("map") {
        return moving_ai::parse_maze(&text).map(Some);
    }
    let maze = if file.has_extension("cub") {
        Some(cub::parse_maze(&text)?)
    } else if file.has_extension("ber") {
        Some(so_long::parse_maze(&text)?)
    } else if is_native_format(&text) {
        None
    } else {
        FALLBACK_PARSERS.iter().find_map(|parser| parser(&text).transpose()).transpose()?
    };
    Ok(maze.map(|mut maze| {
        maze.ambiguity_warning =
            maze.ambiguity_warning.take().or_else(|| sanity_check::detect_suspect_layout(&maze));
        maze
    }))
}

/// Returns whether `text` contains an `@` or a header, either of which identifies a native level.
pub(super) fn is_native_format(text: &str) -> bool {
    text.contains('@') || header::split_sections(text).body_first_line > 1
}
