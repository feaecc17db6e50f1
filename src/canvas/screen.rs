//! The grid of character cells that every front end displays.

use bevy::prelude::*;

use super::{ColourDepth, Rgb, TerminalPalette, font};

/// A character cell of the [`Screen`]: a glyph with a foreground and a background colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScreenCell {
    /// The character that the cell displays.
    pub glyph: char,
    /// The colour of the glyph's pixels.
    pub foreground: Rgb,
    /// The colour of the pixels that the glyph does not cover.
    pub background: Rgb,
}

impl ScreenCell {
    /// A space on a black background.
    pub const BLANK: Self = Self { glyph: ' ', foreground: Rgb::WHITE, background: Rgb::BLACK };
}

/// The character frame buffer: a row-major grid of [`ScreenCell`]s, with the origin at the top left.
///
/// Out-of-bounds writes are ignored. Characters that the font lacks are replaced with `?`, so text
/// written to the screen cannot inject escape sequences or markup.
#[derive(Resource, Clone, Debug, Default, PartialEq, Eq)]
pub struct Screen {
    size: UVec2,
    cells: Vec<ScreenCell>,
}

impl Screen {
    /// The maximum number of columns and rows of a screen.
    pub const MAX_SIZE: UVec2 = UVec2::new(1000, 500);

    /// Creates a blank screen of `size` columns and rows, clamped to between 1x1 and
    /// [`Screen::MAX_SIZE`].
    pub fn new(size: UVec2) -> Self {
        let size = size.clamp(UVec2::ONE, Self::MAX_SIZE);
        Self { size, cells: vec![ScreenCell::BLANK; size.element_product() as usize] }
    }

    /// Returns the number of columns and rows.
    pub fn size(&self) -> IVec2 {
        self.size.as_ivec2()
    }

    /// Returns an iterator over the rows of cells, from top to bottom.
    pub fn rows(&self) -> std::slice::ChunksExact<'_, ScreenCell> {
        self.cells.chunks_exact(self.size.x.max(1) as usize)
    }

    pub(super) fn cells_mut(&mut self) -> &mut [ScreenCell] {
        &mut self.cells
    }

    fn compute_cell_index(&self, position: IVec2) -> Option<usize> {
        let is_in_bounds = position.as_uvec2().cmplt(self.size).all();
        is_in_bounds.then(|| (position.y * self.size().x + position.x) as usize)
    }

    /// Returns the cell at `position`, or `None` if `position` is out of bounds.
    pub fn get(&self, position: IVec2) -> Option<ScreenCell> {
        self.compute_cell_index(position).map(|index| self.cells[index])
    }

    /// Writes `cell` at `position`, or does nothing if `position` is out of bounds. A glyph that
    /// the font lacks is replaced with `?`.
    pub fn put(&mut self, position: IVec2, cell: ScreenCell) {
        if let Some(index) = self.compute_cell_index(position) {
            self.cells[index] = ScreenCell { glyph: font::sanitise_glyph(cell.glyph), ..cell };
        }
    }

    /// Fills the rectangle of `size` cells at `top_left` with spaces on `background`.
    pub fn fill_rect(&mut self, top_left: IVec2, size: IVec2, background: Rgb) {
        for y in 0..size.y {
            for x in 0..size.x {
                self.put(
                    top_left + IVec2::new(x, y),
                    ScreenCell { background, ..ScreenCell::BLANK },
                );
            }
        }
    }

    /// Writes one line of `text` starting at `position`, and returns the position after its end.
    pub fn print(
        &mut self,
        mut position: IVec2,
        text: &str,
        foreground: Rgb,
        background: Rgb,
    ) -> IVec2 {
        for glyph in text.chars().take(Self::MAX_SIZE.x as usize) {
            self.put(position, ScreenCell { glyph, foreground, background });
            position.x += 1;
        }
        position
    }

    /// Writes one line of `text`, centred horizontally in row `y`.
    pub fn print_centred_text(&mut self, y: i32, text: &str, foreground: Rgb, background: Rgb) {
        let x = (self.size().x - text.chars().count() as i32).max(0) / 2;
        self.print(IVec2::new(x, y), text, foreground, background);
    }

    /// Returns a copy of the screen with its colours quantised to the terminal palette of `depth`.
    pub fn reduced_to(&self, depth: ColourDepth) -> Self {
        let mut screen = self.clone();
        if let Some(palette) = TerminalPalette::from_depth(depth) {
            for cell in &mut screen.cells {
                [cell.foreground, cell.background] =
                    palette.quantise_cell(*cell).map(|index| palette.get_entry_colour(index));
            }
        }
        screen
    }

    /// Returns the screen's glyphs as plain text, with a newline after each row.
    pub fn text(&self) -> String {
        self.rows().flat_map(|row| row.iter().map(|cell| cell.glyph).chain(['\n'])).collect()
    }
}
