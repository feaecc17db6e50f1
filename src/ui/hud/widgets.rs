//! Meters, large digits, panels and text wrapping.

use bevy::prelude::*;

use crate::{
    canvas::{GlyphSet, Rgb, Screen, ScreenCell},
    ui::theme::{MUTED_TEXT, PANEL_BACKGROUND},
};

/// Returns a bar of `width` characters, filled to `fraction` (0 to 1). The filled length is rounded
/// up, so any positive `fraction` is visible.
pub fn format_meter(fraction: f32, width: usize) -> String {
    let filled_width = ((fraction * width as f32).ceil() as usize).min(width);
    "█".repeat(filled_width) + &"░".repeat(width - filled_width)
}

/// Draws `number` in digits three rows tall, using glyphs from `glyph_set`. `top_right` is the top
/// right corner of the drawn area, exclusive in x.
pub fn draw_large_number(
    screen: &mut Screen,
    top_right: IVec2,
    number: u32,
    foreground: Rgb,
    glyph_set: GlyphSet,
) {
    let font = if glyph_set == GlyphSet::Ascii {
        include_str!("../lettering/digits-ascii.txt")
    } else {
        include_str!("../lettering/digits.txt")
    };
    let digits = number.to_string();
    let left = top_right.x - 4 * digits.len() as i32 - 1;
    screen.fill_rect(
        IVec2::new(left, top_right.y),
        IVec2::new(top_right.x - left, 3),
        PANEL_BACKGROUND,
    );
    for (y, row) in (top_right.y..).zip(font.lines()) {
        for (x, digit) in (left + 1..).step_by(4).zip(digits.bytes()) {
            for (x, glyph) in (x..).zip(row.chars().skip(4 * usize::from(digit - b'0')).take(3)) {
                screen.put(
                    IVec2::new(x, y),
                    ScreenCell { glyph, foreground, background: PANEL_BACKGROUND },
                );
            }
        }
    }
}

/// Draws an empty bordered panel of `size` cells, with its top left corner at `top_left`.
pub fn draw_panel(screen: &mut Screen, top_left: IVec2, size: IVec2) {
    const GLYPHS: [[char; 3]; 3] = [['┌', '─', '┐'], ['│', ' ', '│'], ['└', '─', '┘']];
    let get_slice_index = |offset: i32, length: i32| {
        usize::from(offset > 0) + usize::from(offset > 0 && offset == length - 1)
    };
    for offset in (0..size.y).flat_map(|y| (0..size.x).map(move |x| IVec2::new(x, y))) {
        screen.put(
            top_left + offset,
            ScreenCell {
                glyph: GLYPHS[get_slice_index(offset.y, size.y)][get_slice_index(offset.x, size.x)],
                foreground: MUTED_TEXT,
                background: PANEL_BACKGROUND,
            },
        );
    }
}

/// Wraps `text` to `width` columns, and replaces control characters with `?`. The result is
/// truncated to 600 characters and 6 lines.
pub fn wrap_text(text: &str, width: i32) -> Vec<String> {
    let text: String = text
        .chars()
        .take(600)
        .map(|character| if character.is_control() { '?' } else { character })
        .collect();
    textwrap::wrap(&text, width.max(1) as usize).into_iter().take(6).map(String::from).collect()
}
