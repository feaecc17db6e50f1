//! Encodes screens as compact ANSI escape sequences.
//!
//! Only cells that differ from the terminal's contents are sent. A colour change costs up to 36
//! bytes and a cursor movement about 4, so cells are grouped by colour pair rather than sent in
//! row order. Moving frames allow a small colour error, which lets more cells share each pair.

mod cursor;
mod sgr;

use bevy::prelude::*;

use self::{
    cursor::CursorTracker,
    sgr::{BACKGROUND_BYTES, ColourPair, ColourTolerance, FOREGROUND_BYTES, SgrMode},
};
use crate::canvas::{ColourDepth, Screen, Style};

/// Allowed error per 8-bit channel for moving frames in 24-bit colour.
const DEFAULT_ERROR_LIMIT: u8 = 6;
/// Largest error per 8-bit channel used to fit a byte budget, at any colour depth.
const MAX_ERROR_LIMIT: u8 = 22;
/// Additional foreground error allowed in ASCII glyphs for each unit of error limit above
/// [`DEFAULT_ERROR_LIMIT`]. Their foreground covers few pixels, so it is degraded first.
const TEXT_FOREGROUND_ERROR_FACTOR: u8 = 3;
/// Number of dirty cells searched for matches with each colour pair.
const LOOK_AHEAD_CELLS: usize = 4096;
/// Search window for exact colours, which match too few cells to justify a longer search.
const EXACT_LOOK_AHEAD_CELLS: usize = 256;
/// Rewriting a gap of up to this many cells is cheaper than moving the cursor over it.
const MAX_REWRITTEN_GAP_CELLS: usize = 3;

/// A cell whose colours are quantised to the terminal's colour depth.
#[derive(Clone, Copy)]
struct TerminalCell {
    glyph: char,
    colours: ColourPair,
}

impl TerminalCell {
    /// Returns the colour pairs that can represent this cell within `error_limit`.
    fn compute_tolerance(self, error_limit: u8) -> ColourTolerance {
        let foreground_error = match self.glyph {
            ' ' => u8::MAX,
            '!'..='~' => {
                error_limit
                    + error_limit.saturating_sub(DEFAULT_ERROR_LIMIT) * TEXT_FOREGROUND_ERROR_FACTOR
            }
            _ => error_limit,
        };
        ColourTolerance::from_max_error(self.colours, foreground_error, error_limit)
    }
}

/// Differential encoder that converts each [`Screen`] into ANSI escape sequences.
///
/// It tracks the terminal's contents, so all of its output must be written to the terminal in
/// order.
pub struct AnsiEncoder {
    depth: ColourDepth,
    sgr_mode: SgrMode,
    screen_size: IVec2,
    /// The terminal's contents, in row-major order.
    displayed_cells: Vec<TerminalCell>,
    /// The terminal's active SGR colours, or `None` if they are unknown.
    active_colours: Option<ColourPair>,
    /// The error limit predicted to fit the next frame into its byte budget.
    predicted_error_limit: u8,
}

impl AnsiEncoder {
    /// Creates an encoder for a terminal with colour depth `depth` and unknown contents.
    pub fn new(depth: ColourDepth) -> Self {
        Self {
            depth,
            sgr_mode: SgrMode::Colour(depth),
            screen_size: IVec2::ZERO,
            displayed_cells: Vec::new(),
            active_colours: None,
            predicted_error_limit: 0,
        }
    }

    /// Discards the tracked terminal contents, so that the next frame is a full repaint.
    pub fn invalidate_screen(&mut self) {
        self.screen_size = IVec2::ZERO;
    }

    /// Appends to `output` the sequences that update the terminal to `screen`.
    ///
    /// Appends nothing if the terminal is up to date. Unless `is_exact` is set, each channel of a
    /// 24-bit colour may have an error of up to 6.
    pub fn encode_screen(
        &mut self,
        screen: &Screen,
        style: Style,
        is_exact: bool,
        output: &mut String,
    ) {
        let target_cells = self.prepare_frame(screen, style, output);
        let error_limit = if is_exact { 0 } else { self.min_error_limit() };
        self.write_dirty_cells(&target_cells, error_limit, usize::MAX, output);
    }

    /// Appends an update to `screen` to `output`, reducing colour accuracy to fit `budget_bytes`.
    ///
    /// Glyphs are always exact, so the update exceeds the budget if the maximum colour error is
    /// insufficient. Call [`AnsiEncoder::refine_colours`] once the screen stops changing.
    pub fn encode_screen_within_budget(
        &mut self,
        screen: &Screen,
        style: Style,
        budget_bytes: usize,
        output: &mut String,
    ) {
        let target_cells = self.prepare_frame(screen, style, output);
        let initial_cells = self.displayed_cells.clone();
        let initial_colours = self.active_colours;
        let initial_length = output.len();
        loop {
            let error_limit = self.predicted_error_limit.max(self.min_error_limit());
            self.write_dirty_cells(&target_cells, error_limit, usize::MAX, output);
            // Output size decreases as the error limit increases. Target 5% below the budget.
            let budget_ratio = (output.len() - initial_length) as f32 / budget_bytes.max(1) as f32;
            let estimated_limit =
                (f32::from(error_limit) + 1.0) * (budget_ratio * 1.05).clamp(0.5, 4.0) - 0.5;
            self.predicted_error_limit = (estimated_limit as u8)
                .max(if budget_ratio > 1.0 { error_limit + 1 } else { 0 })
                .min(MAX_ERROR_LIMIT);
            if budget_ratio <= 1.0 || error_limit == MAX_ERROR_LIMIT {
                return;
            }
            output.truncate(initial_length);
            self.displayed_cells = initial_cells.clone();
            self.active_colours = initial_colours;
        }
    }

    /// Appends to `output` about `budget_bytes` of updates that replace approximate colours with
    /// the exact colours of `screen`. Returns whether every cell is now exact.
    pub fn refine_colours(
        &mut self,
        screen: &Screen,
        style: Style,
        budget_bytes: usize,
        output: &mut String,
    ) -> bool {
        let target_cells = self.prepare_frame(screen, style, output);
        self.write_dirty_cells(&target_cells, 0, output.len().saturating_add(budget_bytes), output)
    }

    /// Returns `screen` as newline-terminated rows with SGR colours and no cursor movement, for
    /// printing as ordinary output.
    pub fn encode_lines(&mut self, screen: &Screen, style: Style) -> String {
        let sgr_mode = self.select_sgr_mode(style);
        let mut output = String::new();
        for row in screen.rows() {
            let mut active_colours = None;
            for &cell in row {
                let colours = sgr_mode.quantise_cell(cell);
                sgr_mode.write_colour_change(active_colours.replace(colours), colours, &mut output);
                output.push(cell.glyph);
            }
            output.push_str("\x1b[0m\n");
        }
        self.invalidate_screen();
        output
    }

    fn select_sgr_mode(&self, style: Style) -> SgrMode {
        if style == Style::Mono { SgrMode::Monochrome } else { SgrMode::Colour(self.depth) }
    }

    fn min_error_limit(&self) -> u8 {
        if self.sgr_mode == SgrMode::Colour(ColourDepth::True) { DEFAULT_ERROR_LIMIT } else { 0 }
    }

    /// Returns the quantised cells of `screen`. If the size or SGR mode has changed, first resets
    /// the tracked state and appends an SGR reset to `output`.
    fn prepare_frame(
        &mut self,
        screen: &Screen,
        style: Style,
        output: &mut String,
    ) -> Vec<TerminalCell> {
        let sgr_mode = self.select_sgr_mode(style);
        if self.screen_size != screen.size() || self.sgr_mode != sgr_mode {
            self.screen_size = screen.size();
            self.sgr_mode = sgr_mode;
            self.active_colours = None;
            let unknown_cell = TerminalCell { glyph: '\0', colours: default() };
            self.displayed_cells = vec![unknown_cell; self.screen_size.element_product() as usize];
            output.push_str("\x1b[0m");
        }
        let cells = screen.rows().flatten();
        cells
            .map(|&cell| TerminalCell { glyph: cell.glyph, colours: sgr_mode.quantise_cell(cell) })
            .collect()
    }

    /// Writes the `target_cells` that are not already displayed within `error_limit`, stopping once
    /// `output` reaches `max_output_bytes`. Returns whether all of them were written.
    fn write_dirty_cells(
        &mut self,
        target_cells: &[TerminalCell],
        error_limit: u8,
        max_output_bytes: usize,
        output: &mut String,
    ) -> bool {
        // Parallel arrays. A cell's tolerance is set to `EMPTY` once the cell is written.
        let mut dirty_indices = Vec::new();
        let mut tolerances = Vec::new();
        for (index, (target, displayed)) in
            target_cells.iter().zip(&self.displayed_cells).enumerate()
        {
            if displayed.glyph != target.glyph
                || !target.compute_tolerance(error_limit).contains_colours(displayed.colours)
            {
                dirty_indices.push(index);
                tolerances.push(target.compute_tolerance(error_limit));
            }
        }
        let window_length =
            if error_limit == 0 { EXACT_LOOK_AHEAD_CELLS } else { LOOK_AHEAD_CELLS };
        let mut cursor = CursorTracker::from_column_count(self.screen_size.x as usize);
        for start in 0..dirty_indices.len() {
            if tolerances[start] == ColourTolerance::EMPTY {
                continue;
            } else if output.len() >= max_output_bytes {
                return false;
            }
            let window = &mut tolerances[start..dirty_indices.len().min(start + window_length)];
            let colours = self.select_colours(target_cells[dirty_indices[start]].colours, window);
            let previous_colours = self.active_colours.replace(colours);
            self.sgr_mode.write_colour_change(previous_colours, colours, output);
            let selected_set = ColourTolerance::from_exact_colours(colours);
            for (tolerance, &index) in window.iter_mut().zip(&dirty_indices[start..]) {
                if tolerance.is_superset(&selected_set) {
                    *tolerance = ColourTolerance::EMPTY;
                    self.write_cell(index, target_cells, error_limit, &mut cursor, output);
                }
            }
        }
        true
    }

    /// Writes the cell at `cell_index` with the active colours. A short gap before it is rewritten
    /// too, if that avoids a cursor movement.
    fn write_cell(
        &mut self,
        cell_index: usize,
        target_cells: &[TerminalCell],
        error_limit: u8,
        cursor: &mut CursorTracker,
        output: &mut String,
    ) {
        let colours = self.active_colours.unwrap_or_default();
        let can_rewrite = |cell: &TerminalCell| {
            cell.glyph.is_ascii() && cell.compute_tolerance(error_limit).contains_colours(colours)
        };
        let start_index = cursor
            .find_gap_to(cell_index)
            .filter(|gap| gap.len() <= MAX_REWRITTEN_GAP_CELLS)
            .filter(|gap| target_cells[gap.clone()].iter().all(can_rewrite))
            .map_or(cell_index, |gap| gap.start);
        for (index, &cell) in (start_index..).zip(&target_cells[start_index..=cell_index]) {
            cursor.write_glyph(index, cell.glyph, output);
            self.displayed_cells[index] = TerminalCell { colours, ..cell };
        }
    }

    /// Returns a colour pair within `tolerances[0]` and, greedily, within many of the other
    /// `tolerances`. `exact_colours` is the first cell's pair. The active foreground or background
    /// is kept if possible.
    fn select_colours(
        &self,
        exact_colours: ColourPair,
        tolerances: &[ColourTolerance],
    ) -> ColourPair {
        let (mut colours, intersection) = match self.sgr_mode {
            SgrMode::Colour(ColourDepth::True) => {
                let intersection = tolerances[0].intersect_sets_greedily(tolerances);
                (intersection.compute_midpoint(), intersection)
            }
            _ => (exact_colours, tolerances[0]),
        };
        for layer in [FOREGROUND_BYTES, BACKGROUND_BYTES] {
            let candidate = self.active_colours.map(|active| colours.with_layer(layer, active));
            colours =
                candidate.filter(|&pair| intersection.contains_colours(pair)).unwrap_or(colours);
        }
        colours
    }
}
