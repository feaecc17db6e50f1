//! The intermediate representation that every importer produces.

use std::ops::Range;

use bevy::prelude::*;

use crate::{formats::level::grid::format_size_limit_error, storage::Diagnostic, world::Level};

pub(super) const WALL: u8 = b'#';
pub(super) const FLOOR: u8 = b'.';
pub(super) const START: u8 = b'@';
pub(super) const EXIT: u8 = b'>';

/// The textures of the wall symbols `2` to `9`.
const NUMBERED_WALL_TEXTURES: [&str; 8] =
    ["brick", "stone", "wood", "hedge", "moss", "marble", "crystal", "metal"];

/// An external maze, converted to rows of native symbols and a generated level header.
#[derive(Clone)]
pub(in crate::formats::level) struct ImportedMaze {
    /// The TOML header. Its last table is `[legend]`, so that entries can be appended.
    pub header: String,
    /// Whether the format determines the player's initial heading. If so, `header` sets it.
    pub has_heading: bool,
    /// The 1-based line number of the first row in the source file.
    pub first_line: usize,
    /// A warning that the file may have been interpreted incorrectly.
    pub ambiguity_warning: Option<String>,
    /// The rows of native symbols. Cells beyond the end of a short row are walls.
    pub(super) rows: Vec<Vec<u8>>,
}

impl Default for ImportedMaze {
    fn default() -> Self {
        Self {
            header: include_str!("default_header.toml").to_owned(),
            has_heading: false,
            first_line: 1,
            ambiguity_warning: None,
            rows: Vec::new(),
        }
    }
}

/// Returns [`START`] or [`EXIT`] if `letter` is a conventional start or goal marker.
pub(super) fn parse_endpoint_marker(letter: char) -> Option<u8> {
    match letter {
        'S' | 's' | 'A' => Some(START),
        'E' | 'e' | 'G' | 'g' | 'F' | 'B' => Some(EXIT),
        _ => None,
    }
}

impl ImportedMaze {
    /// Appends the row of `cells` from source line `line_number`. Returns the first error in
    /// `cells`, or an error if the maze exceeds [`Level::MAX_SIDE_LENGTH`].
    pub(super) fn add_row(
        &mut self,
        line_number: usize,
        cells: impl Iterator<Item = Result<u8, Diagnostic>>,
    ) -> Result<(), Diagnostic> {
        let row = cells.take(Level::MAX_SIDE_LENGTH + 1).collect::<Result<Vec<u8>, _>>()?;
        if row.len() > Level::MAX_SIDE_LENGTH || self.rows.len() == Level::MAX_SIDE_LENGTH {
            return Err(Diagnostic::from_position(line_number, 1, format_size_limit_error()));
        }
        if self.rows.is_empty() {
            self.first_line = line_number;
        }
        self.rows.push(row);
        Ok(())
    }

    /// Appends a wall entry to the legend for each of the digits 2 to 9 that occurs in `rows`.
    pub(super) fn define_numbered_walls(&mut self) {
        for (digit, texture) in (b'2'..).zip(NUMBERED_WALL_TEXTURES) {
            if self.contains_symbol(digit) {
                self.header += &format!("\"{}\" = {{ wall = \"{texture}\" }}\n", char::from(digit));
            }
        }
    }

    pub(super) fn contains_symbol(&self, symbol: u8) -> bool {
        self.rows.iter().any(|row| row.contains(&symbol))
    }

    pub(super) fn compute_width(&self) -> usize {
        self.rows.iter().map(Vec::len).max().unwrap_or(0)
    }

    /// Assigns the missing endpoints to the border gaps, if there is exactly one gap for each. The
    /// start is assigned first, in row-major order.
    pub(super) fn with_endpoints_in_border_gaps(mut self) -> Self {
        let missing_endpoints: Vec<u8> =
            [START, EXIT].into_iter().filter(|&endpoint| !self.contains_symbol(endpoint)).collect();
        let gaps = self.find_border_gaps();
        if gaps.len() == missing_endpoints.len() {
            for (gap, endpoint) in gaps.into_iter().zip(missing_endpoints) {
                self.rows[gap.y as usize][gap.x as usize] = endpoint;
            }
        }
        self
    }

    /// Returns the centre cell of each border gap, in row-major order. A gap is a run of floor
    /// cells between two walls that contains no start or exit.
    pub(super) fn find_border_gaps(&self) -> Vec<IVec2> {
        let max_cell = IVec2::new(self.compute_width() as i32, self.rows.len() as i32) - 1;
        if max_cell.min_element() < 2 {
            return Vec::new();
        }
        let edges = [
            (IVec2::ZERO, IVec2::X),
            (IVec2::Y * max_cell.y, IVec2::X),
            (IVec2::ZERO, IVec2::Y),
            (IVec2::X * max_cell.x, IVec2::Y),
        ];
        let mut gaps = Vec::new();
        for (corner, direction) in edges {
            let get_symbol = |offset: i32| {
                let cell = (corner + direction * offset).as_usizevec2();
                self.rows[cell.y].get(cell.x).copied().unwrap_or(WALL)
            };
            let wall_offsets: Vec<i32> = (0..=max_cell.dot(direction))
                .filter(|&offset| ![FLOOR, START, EXIT].contains(&get_symbol(offset)))
                .collect();
            let open_spans = wall_offsets.windows(2).map(|pair| pair[0] + 1..pair[1]);
            let is_gap = |span: &Range<i32>| {
                !span.is_empty() && span.clone().all(|offset| get_symbol(offset) == FLOOR)
            };
            gaps.extend(
                open_spans
                    .filter(is_gap)
                    .map(|span| corner + direction * ((span.start + span.end - 1) / 2)),
            );
        }
        gaps.sort_by_key(|gap| (gap.y, gap.x));
        gaps
    }

    /// Formats the maze as native level text.
    pub fn to_text(&self) -> String {
        format!("{}---\n{}\n", self.header, String::from_utf8_lossy(&self.rows.join(&b'\n')))
    }
}
