//! Contact sheet layout: composes many captioned screens into one.

use glyphdelve::prelude::*;

/// A caption and its screen.
pub type CaptionedScreen = (String, Screen);

/// Returns a sheet that is `width` columns wide, with `screens` in rows that wrap from left to
/// right. Each caption is above its screen.
pub fn compose_sheet(screens: &[CaptionedScreen], width: i32) -> Screen {
    let mut cursor = IVec2::Y;
    let mut height = 0;
    let mut positions = Vec::new();
    for (_, screen) in screens {
        if cursor.x + screen.size().x > width {
            cursor = IVec2::new(0, height + 1);
        }
        positions.push(cursor);
        cursor.x += screen.size().x + 1;
        height = height.max(cursor.y + screen.size().y);
    }
    let mut sheet = Screen::new(IVec2::new(width, height).as_uvec2());
    for ((caption, screen), position) in screens.iter().zip(positions) {
        sheet.print(position - IVec2::Y, caption, Rgb::WHITE, Rgb::BLACK);
        blit_screen(screen, &mut sheet, position);
    }
    sheet
}

/// Copies `source` into `destination`, with its top-left cell at `offset`.
pub fn blit_screen(source: &Screen, destination: &mut Screen, offset: IVec2) {
    for (y, row) in (0..).zip(source.rows()) {
        for (x, &cell) in (0..).zip(row) {
            destination.put(offset + IVec2::new(x, y), cell);
        }
    }
}
