//! Moves the terminal cursor between cells with the shortest control sequences.

use std::ops::Range;

use super::sgr::push_decimal;

/// Tracks the terminal's cursor position as a row-major cell index.
pub(super) struct CursorTracker {
    column_count: usize,
    /// `None` if the position is unknown.
    index: Option<usize>,
}

impl CursorTracker {
    /// Creates a tracker for a screen of `column_count` columns, with an unknown cursor position.
    pub fn from_column_count(column_count: usize) -> Self {
        Self { column_count, index: None }
    }

    /// Returns the cell range from the cursor up to `target_index`, or `None` unless `target_index`
    /// is at or after the cursor in the same row.
    pub fn find_gap_to(&self, target_index: usize) -> Option<Range<usize>> {
        let target_column = target_index % self.column_count;
        self.index
            .filter(|&index| index <= target_index && target_index - index <= target_column)
            .map(|index| index..target_index)
    }

    /// Appends a cursor movement to `target_index`, if needed, and then `glyph` to `output`.
    pub fn write_glyph(&mut self, target_index: usize, glyph: char, output: &mut String) {
        if self.index != Some(target_index) {
            self.write_movement(target_index, output);
        }
        output.push(glyph);
        // After a write to the last column, the cursor position is terminal-dependent.
        self.index = Some(target_index + 1).filter(|index| index % self.column_count != 0);
    }

    fn write_movement(&self, target_index: usize, output: &mut String) {
        let column = target_index % self.column_count;
        let row = target_index / self.column_count;
        let compute_offsets = |index| {
            let column_offset = column as i32 - (index % self.column_count) as i32;
            let row_offset = row as i32 - (index / self.column_count) as i32;
            (column_offset, row_offset)
        };
        let Some((column_offset, row_offset @ 0..=3)) = self.index.map(compute_offsets) else {
            return push_csi_sequence(&[row + 1, column + 1], 'H', output);
        };
        // In raw mode, a line feed preserves the column.
        (0..row_offset).for_each(|_| output.push('\n'));
        match column_offset {
            0 => {}
            1.. => push_csi_sequence(&[column_offset as usize], 'C', output),
            _ if column == 0 => output.push('\r'),
            -3.. => (column_offset..0).for_each(|_| output.push('\x08')),
            _ => push_csi_sequence(&[-column_offset as usize], 'D', output),
        }
    }
}

/// Appends a CSI sequence to `output`, omitting any of `parameters` that has the default value 1.
fn push_csi_sequence(parameters: &[usize], final_byte: char, output: &mut String) {
    for (&parameter, prefix) in parameters.iter().zip(["\x1b[", ";"]) {
        output.push_str(prefix);
        if parameter > 1 {
            push_decimal(parameter, output);
        }
    }
    output.push(final_byte);
}
