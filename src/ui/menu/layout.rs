//! The position of a page on the screen, for both drawing and hit testing.

use std::ops::Range;

use bevy::prelude::*;

use super::stack::OpenPage;
use crate::ui::hud::wrap_text;

/// The width, in cells, of a setting's value and its arrows. A click on the left half decrements
/// the value.
pub const VALUE_WIDTH: i32 = 12;
/// The height in cells of the logo, including the blank line below it.
pub(super) const LOGO_HEIGHT: i32 = 8;
/// The combined width of the left and right borders and padding, in cells.
pub(super) const HORIZONTAL_PADDING: i32 = 6;
const MIN_CONTENT_WIDTH: i32 = 40;
/// The width, in cells, beyond which a page's paragraph wraps instead of widening the page.
const PREFERRED_TEXT_WIDTH: i32 = 48;
const MAX_WIDTH: i32 = 72;
const WIDTH_WITH_BACKGROUND: i32 = 78;

pub(super) struct MenuLayout {
    pub top_left: IVec2,
    pub size: IVec2,
    pub text_lines: Vec<String>,
    /// The screen y coordinate of the first visible row, in cells.
    pub first_row_y: i32,
    pub visible_rows: Range<usize>,
}

impl MenuLayout {
    pub fn new(page: &OpenPage, screen_size: IVec2) -> Self {
        let menu = &page.menu;
        let count_cells = |text: &str| text.chars().count() as i32;
        let row_widths = menu.rows.iter().map(|row| {
            // A value gets at most two thirds of its row.
            let label_width = count_cells(&row.label).max(count_cells(&row.value) / 2);
            (label_width + count_cells(&row.value) + 5).max(count_cells(&row.description))
        });
        let content_width = row_widths
            .chain([count_cells(menu.hint), count_cells(&menu.text).min(PREFERRED_TEXT_WIDTH)])
            .fold(MIN_CONTENT_WIDTH, i32::max);
        let width = match menu.background {
            Some(_) => WIDTH_WITH_BACKGROUND,
            None => (content_width + HORIZONTAL_PADDING).min(MAX_WIDTH),
        };
        let width = width.min(screen_size.x);
        let text_lines = if menu.text.is_empty() {
            Vec::new()
        } else {
            wrap_text(&menu.text, width - HORIZONTAL_PADDING)
        };

        let header_height = 2
            + text_lines.len() as i32
            + i32::from(!text_lines.is_empty() && !menu.rows.is_empty());
        let footer_height = 2 + i32::from(menu.rows.iter().any(|row| !row.description.is_empty()));
        let logo_height = if menu.shows_logo { LOGO_HEIGHT } else { 0 };
        let available_height = screen_size.y - logo_height - header_height - footer_height;
        let row_count = menu.rows.len().min(available_height.max(1) as usize);
        let min_offset = (page.selected_index + 1).saturating_sub(row_count.max(1));
        let first_index = page
            .scroll_offset
            .clamp(min_offset, page.selected_index)
            .min(menu.rows.len() - row_count);
        let size = IVec2::new(width, header_height + row_count as i32 + footer_height);
        let mut top_left = (screen_size - size + IVec2::Y * logo_height) / 2;
        if menu.background.is_some() {
            top_left.y = screen_size.y - size.y;
        }
        Self {
            top_left,
            size,
            text_lines,
            first_row_y: top_left.y + header_height,
            visible_rows: first_index..first_index + row_count,
        }
    }

    /// Returns the index of the row under the screen position `cell`.
    pub fn find_row_at(&self, cell: IVec2) -> Option<usize> {
        let index = self.visible_rows.start + usize::try_from(cell.y - self.first_row_y).ok()?;
        let is_inside = (self.top_left.x..self.top_left.x + self.size.x).contains(&cell.x);
        (is_inside && self.visible_rows.contains(&index)).then_some(index)
    }

    /// Returns -1 for a click at `cell` on the left half of a row's value, and otherwise 1.
    pub fn find_click_step(&self, cell: IVec2) -> i32 {
        let offset_from_right = self.top_left.x + self.size.x - HORIZONTAL_PADDING / 2 - cell.x;
        if (VALUE_WIDTH / 2..=VALUE_WIDTH).contains(&offset_from_right) { -1 } else { 1 }
    }
}
