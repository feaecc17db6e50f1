//! Layout, hit testing and drawing of the hotbar.

use bevy::prelude::*;

use crate::{
    canvas::{PackedSample, Picture, Rgb, Screen, Surface},
    formats::Gallery,
    modes::builder::tools::hotbar::Hotbar,
    ui::theme::{GOLD, MUTED_TEXT, PANEL_BACKGROUND},
};

/// The size of a slot's swatch, in screen cells. The slot number is drawn below it.
const SWATCH_SIZE: IVec2 = IVec2::new(4, 2);

/// The combined height of the hotbar and the status bar, in screen rows.
pub(super) const FOOTER_HEIGHT: i32 = SWATCH_SIZE.y + 2;

/// Returns the index of each visible slot, with the top-left screen cell of its swatch.
fn compute_slot_layout(
    hotbar: &Hotbar,
    screen_size: IVec2,
) -> impl Iterator<Item = (usize, IVec2)> {
    let stride = SWATCH_SIZE.x + 1;
    let left = (screen_size.x - hotbar.visible_range().len() as i32 * stride + 1) / 2;
    hotbar.visible_range().zip(0..).map(move |(index, column)| {
        (index, IVec2::new(left + column * stride, screen_size.y - FOOTER_HEIGHT))
    })
}

/// Returns the index of the slot that is drawn at `screen_position`, if any.
pub(super) fn find_slot_at(
    hotbar: &Hotbar,
    screen_size: IVec2,
    screen_position: IVec2,
) -> Option<usize> {
    compute_slot_layout(hotbar, screen_size)
        .find(|&(_, top_left)| {
            IRect::from_corners(top_left, top_left + SWATCH_SIZE).contains(screen_position)
        })
        .map(|(index, _)| index)
}

/// Draws the texture and sprite of each visible slot into the picture.
pub(super) fn draw_swatches(
    hotbar: Res<Hotbar>,
    gallery: Res<Gallery>,
    screen: Res<Screen>,
    mut picture: ResMut<Picture>,
) {
    for (index, top_left) in compute_slot_layout(&hotbar, screen.size()) {
        let [min, max] = [top_left, top_left + SWATCH_SIZE]
            .map(|cell| cell.as_vec2() * Picture::CELL_SIZE.as_vec2());
        let slot = &hotbar.slots[index];
        let apply_tint = |pixel: PackedSample, _| {
            Rgb::from_vec(pixel.colour().to_vec() * slot.tint.to_vec())
                .on(Surface::Ground)
                .with_material_glyph_from(pixel)
        };
        let area = Rect::from_corners(min, max);
        picture.draw_blended_frame(
            gallery.resolve_texture(&slot.texture_name).frame(0),
            area,
            apply_tint,
        );
        if let Some(sprite_name) = &slot.sprite_name {
            let sprite = gallery.resolve_texture(sprite_name);
            let size = sprite.frame(0).size.as_vec2();
            picture.tint(area, PANEL_BACKGROUND, 0.7);
            picture.draw(
                sprite.frame(0),
                Rect::from_center_size(area.center(), size * (area.size() / size).min_element()),
            );
        }
    }
}

/// Draws the separators and the number of each visible slot onto the screen.
pub(super) fn draw_slot_numbers_and_separators(hotbar: Res<Hotbar>, mut screen: ResMut<Screen>) {
    let screen_size = screen.size();
    let separator_size = IVec2::new(1, SWATCH_SIZE.y + 1);
    for ((index, top_left), number) in compute_slot_layout(&hotbar, screen_size).zip(1..) {
        for x in [-1, SWATCH_SIZE.x] {
            screen.fill_rect(top_left + IVec2::X * x, separator_size, PANEL_BACKGROUND);
        }
        let is_selected = index == hotbar.selected_index;
        let foreground = if is_selected { PANEL_BACKGROUND } else { MUTED_TEXT };
        let background = if is_selected { GOLD } else { PANEL_BACKGROUND };
        let symbol = hotbar.slots[index].symbol.unwrap_or(' ');
        let label_position = top_left + IVec2::Y * SWATCH_SIZE.y;
        screen.print(label_position, &format!(" {number} {symbol}"), foreground, background);
    }
}
