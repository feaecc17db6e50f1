//! Sets the window icon to the `@` glyph of the game's font. Only Windows and X11 display it.

use bevy::{ecs::system::NonSendMarker, prelude::*, window::WindowCreated, winit::WINIT_WINDOWS};
use winit::window::Icon;

use crate::canvas::{Rgb, font};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Update, set_window_icon.run_if(on_message::<WindowCreated>));
}

const ICON_SIZE_PIXELS: u32 = 64;
/// Icon pixels per glyph pixel. The 2:1 ratio stretches the glyph to fill the square icon.
const GLYPH_SCALE: UVec2 = UVec2::new(8, 4);
/// Top and bottom colours of the glyph's vertical gradient.
const FOREGROUND_GRADIENT: [Rgb; 2] = [Rgb(0xff_ee9a), Rgb(0xff_6a2a)];
const BACKGROUND_COLOUR: Rgb = Rgb(0x0d_1020);

/// Sets the icon of every window. `NonSendMarker` pins this system to the main thread, which owns
/// `WINIT_WINDOWS`.
fn set_window_icon(_: NonSendMarker) {
    let Some((_, bitmap)) = font::iter_glyphs().find(|&(glyph, _)| glyph == '@') else { return };
    let compute_pixel = |index: u32| {
        let position = UVec2::new(index % ICON_SIZE_PIXELS, index / ICON_SIZE_PIXELS);
        // Offset the glyph to centre it, since its last column and last rows are empty.
        let texel = position.saturating_sub(UVec2::splat(4)) / GLYPH_SCALE;
        let is_foreground = position.min_element() >= 4 && bitmap.is_pixel_set(texel.x, texel.y);
        let [top_colour, bottom_colour] = FOREGROUND_GRADIENT;
        let foreground = top_colour.mix(bottom_colour, position.y as f32 / ICON_SIZE_PIXELS as f32);
        let colour = if is_foreground { foreground } else { BACKGROUND_COLOUR };
        let [red, green, blue] = colour.channels();
        [red, green, blue, 255]
    };
    let pixels = (0..ICON_SIZE_PIXELS * ICON_SIZE_PIXELS).flat_map(compute_pixel).collect();
    let icon = Icon::from_rgba(pixels, ICON_SIZE_PIXELS, ICON_SIZE_PIXELS).ok();
    WINIT_WINDOWS.with_borrow(|winit_windows| {
        winit_windows.windows.values().for_each(|window| window.set_window_icon(icon.clone()))
    });
}
