//! Converts the character grid of a level file to the cells of a [`Level`].

use bevy::{platform::collections::HashMap, prelude::*};

use super::EndpointOverrides;
use crate::{
    storage::Diagnostic,
    world::{Level, TeleportTarget, Tile},
};

/// The rows of a level, without surrounding blank lines or trailing spaces.
pub(super) struct LevelGrid<'a> {
    pub rows: Vec<&'a str>,
    pub size: IVec2,
    /// The 1-based line number of the first row.
    pub first_line: usize,
}

/// Creates a diagnostic at the file position of `cell`, in a grid that starts at `first_line`.
pub(super) fn create_cell_diagnostic(first_line: usize, cell: IVec2, cause: String) -> Diagnostic {
    Diagnostic::from_position(first_line + cell.y as usize, cell.x as usize + 1, cause)
}

pub(super) fn format_size_limit_error() -> String {
    format!("larger than the limit of {0}x{0} cells", Level::MAX_SIDE_LENGTH)
}

/// Formats a grid of `size` cells as newline-terminated rows, with `get_symbol(cell)` in each cell.
pub(super) fn format_rows(size: IVec2, get_symbol: impl Fn(IVec2) -> char) -> String {
    let mut text = String::new();
    for y in 0..size.y {
        text.extend((0..size.x).map(|x| get_symbol(IVec2::new(x, y))));
        text.push('\n');
    }
    text
}

impl<'a> LevelGrid<'a> {
    /// Splits `body` into rows. `body_first_line` is the line number of `body` in its file.
    pub fn new(body: &'a str, body_first_line: usize) -> Result<Self, Diagnostic> {
        let lines = body.trim_end().lines().map(|row| row.trim_end_matches([' ', '\r']));
        let blank_line_count = lines.clone().take_while(|row| row.trim().is_empty()).count();
        let first_line = body_first_line + blank_line_count;
        let rows: Vec<_> = lines.skip(blank_line_count).take(Level::MAX_SIDE_LENGTH + 1).collect();
        let mut width = 0;
        for (y, row) in rows.iter().enumerate() {
            width = width.max(row.chars().count());
            if width > Level::MAX_SIDE_LENGTH || y == Level::MAX_SIDE_LENGTH {
                let cause = format_size_limit_error();
                return Err(Diagnostic::from_position(first_line + y, 1, cause));
            }
        }
        if rows.is_empty() {
            return Err(Diagnostic::new("the file contains no grid"));
        }
        let size = IVec2::new(width as i32, rows.len() as i32);
        Ok(Self { rows, size, first_line })
    }

    /// Sets the cells, start, exits and teleport targets of `level`, whose `tiles` must already be
    /// resolved.
    pub fn populate_level(
        &self,
        mut level: Level,
        overrides: EndpointOverrides,
    ) -> Result<Level, Diagnostic> {
        for tile in level.tiles.iter_mut().filter(|tile| tile.is_exit && overrides.exit.is_some()) {
            tile.is_exit = false;
            tile.thing = None;
        }
        level.cells = self.parse_cells(&level.tiles)?.into();

        let create_error = |cell, cause| create_cell_diagnostic(self.first_line, cell, cause);
        if let Some((cell, _)) = level.cells_with(Tile::has_thing_or_light).nth(Level::MAX_THINGS) {
            let cause = format!("more than the limit of {} things and lights", Level::MAX_THINGS);
            return Err(create_error(cell, cause));
        }
        let find_cells =
            |predicate: fn(&Tile) -> bool| level.cells_with(predicate).map(|(cell, _)| cell);
        let starts: Vec<_> = find_cells(|tile| tile.is_start).take(2).collect();
        if let [first_start, second_start] = starts[..] {
            let line = self.first_line + first_start.y as usize;
            let column = first_start.x + 1;
            let cause = format!("duplicate start: the first is at line {line}, column {column}");
            return Err(create_error(second_start, cause));
        }
        for (endpoint_name, cell) in [("start", overrides.start), ("exit", overrides.exit)] {
            if let Some(cell @ IVec2 { x, y }) = cell.filter(|&cell| level.tile(cell).is_barrier())
            {
                return Err(match level.compute_cell_index(cell) {
                    Some(_) => {
                        create_error(cell, format!("the {endpoint_name} {x},{y} is in a wall"))
                    }
                    None => Diagnostic::new(format!(
                        "the {endpoint_name} {x},{y} is outside the {}x{} grid",
                        self.size.x, self.size.y
                    )),
                });
            }
        }
        let teleport_targets = self.resolve_teleport_targets(&level)?;
        let exits = overrides.exit.into_iter().chain(find_cells(|tile| tile.is_exit)).collect();
        let start =
            overrides.start.or(starts.first().copied()).or_else(|| level.find_default_start());
        level.start = start.ok_or(Diagnostic::new("there is no floor to start on"))?;
        level.exits = exits;
        for target in level.tiles.iter_mut().filter_map(|tile| tile.triggers.teleport.as_mut()) {
            target.cell = teleport_targets.get(&target.symbol).copied().unwrap_or(target.cell);
        }
        level.legend.clone_from(&level.tiles);
        level.build_mechanisms();
        Ok(level)
    }

    /// Returns the index in `tiles` of each cell, in row-major order. A space is equivalent to `.`,
    /// and short rows are padded with index 0, which is `#`.
    fn parse_cells(&self, tiles: &[Tile]) -> Result<Vec<u8>, Diagnostic> {
        let tile_indices: HashMap<char, u8> =
            tiles.iter().map(|tile| tile.symbol).zip(0..=255).collect();
        let find_tile_index =
            |symbol| tile_indices.get(&if symbol == ' ' { '.' } else { symbol }).copied();
        let ascii_table: [Option<u8>; 128] =
            std::array::from_fn(|code| find_tile_index(char::from(code as u8)));
        let mut cells = vec![0; self.size.element_product() as usize];
        for (y, (row, row_cells)) in
            self.rows.iter().zip(cells.chunks_mut(self.size.x as usize)).enumerate()
        {
            for (x, (symbol, cell)) in row.chars().zip(row_cells).enumerate() {
                let tile_index = ascii_table
                    .get(symbol as usize)
                    .copied()
                    .unwrap_or_else(|| find_tile_index(symbol));
                *cell = tile_index.ok_or_else(|| {
                    let cause = format_unknown_symbol_error(symbol, &self.rows);
                    Diagnostic::from_position(self.first_line + y, x + 1, cause)
                })?;
            }
        }
        Ok(cells)
    }

    /// Maps the target symbol of each teleporter in `level` to its cell. Returns an error unless
    /// that symbol occurs exactly once in the grid, and is or can become walkable.
    fn resolve_teleport_targets(&self, level: &Level) -> Result<HashMap<char, IVec2>, Diagnostic> {
        let mut targets = HashMap::new();
        if level.legend.iter().all(|tile| tile.triggers.teleport.is_none()) {
            return Ok(targets);
        }
        // Two occurrences of each tile are sufficient to detect a duplicate.
        let mut occurrences = vec![Vec::new(); level.legend.len()];
        for (cell, tile) in level.cells_with(|_| true) {
            let cells = &mut occurrences[tile.legend_index];
            cells.extend((cells.len() < 2).then_some(cell));
        }
        for (tile, cells) in level.legend.iter().zip(&occurrences) {
            let Some(&source_cell) = cells.first() else { continue };
            let teleports =
                level.iter_reachable_tiles(tile.symbol).filter_map(|tile| tile.triggers.teleport);
            for TeleportTarget { symbol, .. } in teleports {
                let create_error = |cell, problem: &str| {
                    let cause = format!("teleport target {symbol:?} {problem}");
                    Err(create_cell_diagnostic(self.first_line, cell, cause))
                };
                match occurrences[level.find_legend_tile(symbol).legend_index][..] {
                    [] => return create_error(source_cell, "is not in the grid"),
                    [cell] if level.iter_reachable_tiles(symbol).all(Tile::is_barrier) => {
                        return create_error(cell, "is not walkable");
                    }
                    [cell] => _ = targets.insert(symbol, cell),
                    [_, duplicate_cell, ..] => {
                        return create_error(duplicate_cell, "occurs more than once");
                    }
                }
            }
        }
        Ok(targets)
    }
}

fn format_unknown_symbol_error(symbol: char, rows: &[&str]) -> String {
    match symbol {
        '\t' => "unknown character: a tab. Use spaces or '.' for floor".to_owned(),
        '\0' => "unknown character: the file is not UTF-8 text".to_owned(),
        _ if rows.iter().any(|row| row.contains(" = ") || row.contains("=\"")) => format!(
            "unknown character {symbol:?}. A header must end with a line `---`, and not begin with \
             one"
        ),
        _ => format!("unknown character {symbol:?}"),
    }
}
