//! Parses levels from the native text format and from external maze formats.

mod grid;
mod header;
mod imports;
mod legend;
mod text;

use std::{
    io::BufRead,
    path::{Path, PathBuf},
};

use bevy::prelude::*;

pub use imports::{GridSymbols, LEVEL_EXTENSIONS, format_moving_ai_map};
pub use legend::{StandardSymbol, classify_standard_symbol};
pub use text::{LevelText, TextSplice};

use self::{grid::LevelGrid, header::LevelHeader, imports::ImportedMaze};
use super::{Gallery, format_detection::diagnose_unsupported_format, header::split_sections};
use crate::{
    storage::{Diagnostic, FileError, FileKind, Source, parse_toml},
    world::{Level, Solvability, ThingKinds},
};

/// Cell coordinates that override the start and the exits of a level file.
#[derive(Clone, Copy, Debug, Default)]
pub struct EndpointOverrides {
    /// The start cell, or `None` to use the start in the file.
    pub start: Option<IVec2>,
    /// The cell that replaces all exits, or `None` to use the exits in the file.
    pub exit: Option<IVec2>,
}

/// The level parser, which resolves the names in a level against two registries.
#[derive(Clone, Copy)]
pub struct LevelReader<'a> {
    /// The enemies, pickups and other things that a level can reference.
    pub things: &'a ThingKinds,
    /// The textures and skies that a level can reference.
    pub gallery: &'a Gallery,
}

impl LevelReader<'_> {
    /// Parses `file` as a native level or an external maze, and applies `overrides`.
    ///
    /// An unreachable exit is not an error. Use [`LevelReader::check_solvability`] to detect one.
    ///
    /// # Errors
    ///
    /// Returns an error if `file` is malformed, exceeds a size limit or references an unknown thing
    /// or texture, or if a cell of `overrides` is in a wall or outside the grid.
    pub fn read(self, file: &Source, overrides: EndpointOverrides) -> Result<Level, FileError> {
        self.parse_file(file, overrides).map(|(level, _)| level)
    }

    /// Converts the external maze in `file` to equivalent native level text, with `overrides`
    /// applied. Returns `None` if `file` is already a native level.
    ///
    /// # Errors
    ///
    /// Returns the same errors as [`LevelReader::read`].
    pub fn import_maze(
        self,
        file: &Source,
        overrides: EndpointOverrides,
    ) -> Result<Option<String>, FileError> {
        let (level, Some(maze)) = self.parse_file(file, overrides)? else { return Ok(None) };
        let get_symbol = |cell| match level.tile(cell).symbol {
            _ if Some(cell) == overrides.start => '@',
            _ if Some(cell) == overrides.exit => '>',
            '@' if overrides.start.is_some() => '.',
            '>' if overrides.exit.is_some() => '.',
            symbol => symbol,
        };
        let heading_line =
            if maze.has_heading { String::new() } else { format!("heading = {}\n", level.heading) };
        let rows = grid::format_rows(level.size, get_symbol);
        Ok(Some(format!("{heading_line}{}---\n{rows}", maze.header)))
    }

    /// Returns whether `file` is not a native level: an importer accepts it or reports an error in
    /// it, or its text cannot be decoded. This runs the importer.
    pub fn is_external_format(file: &Source) -> bool {
        !matches!(imports::import_maze(file), Ok(None))
    }

    /// Returns the `name` in the header of `file`, or `None` if it is absent or the header is
    /// invalid.
    pub fn parse_level_name(file: &Source) -> Option<String> {
        parse_toml::<LevelHeader>(split_sections(&file.decode_text().ok()?).header).ok()?.name
    }

    /// Returns the menu label of the level at `path`.
    ///
    /// This is the `name` in its header. It falls back to the file name if there is no `name`, if
    /// the font cannot draw it, or if the file exceeds 256 KiB.
    pub fn read_display_name(path: &Path) -> String {
        /// The size limit, in bytes. Larger files are not read, because a menu is built within one
        /// frame.
        const MAX_FILE_BYTES: u64 = 256 << 10;
        let is_small = path.metadata().is_ok_and(|metadata| metadata.len() <= MAX_FILE_BYTES);
        let name = is_small.then(|| Self::parse_level_name(&Source::read(path).ok()?)).flatten();
        let name = name.filter(|name| name.chars().all(crate::canvas::is_drawable));
        name.unwrap_or_else(|| path.file_name().unwrap_or_default().display().to_string())
    }

    /// Parses `file` in any supported format. For an external format, also returns the maze.
    fn parse_file(
        self,
        file: &Source,
        overrides: EndpointOverrides,
    ) -> Result<(Level, Option<ImportedMaze>), FileError> {
        let try_parse = || {
            let Some(maze) = imports::import_maze(file)? else {
                let text = file.decode_text()?;
                let refine_diagnostic = |mut diagnostic: Diagnostic| {
                    let is_bare_grid = !imports::is_native_format(&text) && !text.contains('=');
                    if is_bare_grid && diagnostic.cause.starts_with("unknown character") {
                        diagnostic.cause += &format!(". {}", imports::SYMBOL_OPTIONS_HINT);
                    }
                    imports::diagnose_unknown_character(&text).unwrap_or(diagnostic)
                };
                let level =
                    self.parse_text(&text, None, file, overrides).map_err(refine_diagnostic)?;
                let parse_warning = imports::detect_format_ambiguity(&text);
                return Ok((Level { parse_warning, ..level }, None));
            };
            let mut level =
                self.parse_text(&maze.to_text(), Some(maze.first_line), file, overrides)?;
            level.parse_warning =
                maze.ambiguity_warning.clone().filter(|_| overrides.exit.is_none());
            if !maze.has_heading {
                level.heading = level.compute_default_heading();
            }
            Ok((level, Some(maze)))
        };
        try_parse().map_err(|diagnostic| {
            diagnose_unsupported_format(file).unwrap_or(diagnostic).into_file_error(&file.path)
        })
    }

    /// Parses the native level `text`, which was decoded or converted from `file`.
    ///
    /// For converted text, `grid_first_line` is the line number of the first row in `file`, so that
    /// diagnostics refer to the original.
    fn parse_text(
        self,
        text: &str,
        grid_first_line: Option<usize>,
        file: &Source,
        overrides: EndpointOverrides,
    ) -> Result<Level, Diagnostic> {
        let sections = split_sections(text);
        let grid =
            LevelGrid::new(sections.body, grid_first_line.unwrap_or(sections.body_first_line))?;
        let header = LevelHeader::from_toml(sections.header, self)?;
        let is_in_grid = |symbol| grid.rows.iter().any(|row| row.contains(symbol));
        let tiles = legend::resolve_tiles(&header, sections.header, self.things, is_in_grid)?;
        let level = Level {
            name: header.name.clone().unwrap_or_else(|| file.stem()),
            heading: header.heading.0.rem_euclid(360.0),
            par_seconds: header.par_seconds,
            parse_warning: None,
            atmosphere: header.to_atmosphere(),
            legend: tiles.clone(),
            tiles,
            mechanisms: Vec::new(),
            first_row_line: grid.first_line,
            size: grid.size,
            cells: default(),
            start: IVec2::ZERO,
            exits: Vec::new(),
            door_open_fractions: default(),
            modified_cells: default(),
            revision: 0,
        };
        grid.populate_level(level, overrides)
    }

    /// Runs the solver on each difficulty variant of `level`, which was parsed from `file`.
    ///
    /// Returns [`Solvability::Solvable`] if every variant is solvable, and otherwise the last other
    /// result.
    ///
    /// # Errors
    ///
    /// Returns an error if the exit of a variant is provably unreachable. The error describes the
    /// obstruction and has its position in `file`.
    pub fn check_solvability(level: &Level, file: &Source) -> Result<Solvability, FileError> {
        let mut overall_solvability = Solvability::Solvable;
        for (difficulty, variant) in level.build_difficulty_variants() {
            let solvability = variant.check_solvability().map_err(|obstruction| {
                let difficulty_suffix =
                    difficulty.map_or_default(|difficulty| format!(" on {difficulty}"));
                let signal_warnings: String = variant
                    .lint_unmatched_signals()
                    .into_iter()
                    .map(|warning| format!("; {warning}"))
                    .collect();
                let cause = format!(
                    "the exit cannot be reached{difficulty_suffix}: {obstruction}{signal_warnings}"
                );
                grid::create_cell_diagnostic(variant.first_row_line, obstruction.cell(), cause)
                    .into_file_error(&file.path)
            })?;
            if solvability != Solvability::Solvable {
                overall_solvability = solvability;
            }
        }
        Ok(overall_solvability)
    }

    /// Creates the [`FileKind`] for writing a level to `path`. The extension of `path` selects the
    /// format: `.map` for a Moving AI map, and otherwise level text.
    pub fn create_file_kind(self, path: &Path) -> LevelFileKind {
        LevelFileKind {
            path: path.to_owned(),
            things: self.things.clone(),
            gallery: self.gallery.clone(),
        }
    }
}

/// The [`FileKind`] of level files, which validates content by parsing it with a [`LevelReader`].
pub struct LevelFileKind {
    path: PathBuf,
    things: ThingKinds,
    gallery: Gallery,
}

impl FileKind for LevelFileKind {
    fn validate_content(&self, content: &mut dyn BufRead) -> Result<(), Diagnostic> {
        let reader = LevelReader { things: &self.things, gallery: &self.gallery };
        Source::from_reader(&self.path, content, 0)
            .and_then(|file| reader.read(&file, default()))
            .map(drop)
            .map_err(|error| error.diagnostic)
    }
}
