//! Resizes the [`Screen`] and the [`Picture`] to match the window or terminal.

use bevy::prelude::*;

use super::redraw::Redraw;
use crate::canvas::{Picture, Screen};

pub(super) fn plugin(app: &mut App) {
    let size = UVec2::new(120, 40);
    app.insert_resource(Screen::new(size))
        .insert_resource(Picture::new(size))
        .init_resource::<ScreenTooSmall>();
}

/// Whether the window or terminal is smaller than [`Self::MIN_SIZE`].
#[derive(Resource, Default)]
pub struct ScreenTooSmall(pub bool);

impl ScreenTooSmall {
    /// The minimum playable size, in columns and rows.
    pub const MIN_SIZE: UVec2 = UVec2::new(72, 20);
}

/// Resizes the screen to a display of `size` columns and rows, and updates [`ScreenTooSmall`],
/// which pauses the run.
pub fn fit_screen_to_display(world: &mut World, size: UVec2) {
    world.resource_mut::<ScreenTooSmall>().0 = size.cmplt(ScreenTooSmall::MIN_SIZE).any();
    resize_screen(world, size);
}

/// Resizes the screen and the picture to `size` columns and rows, and requests a redraw if the size
/// has changed.
pub fn resize_screen(world: &mut World, size: UVec2) {
    let screen = Screen::new(size);
    if screen.size() != world.resource::<Screen>().size() {
        world.insert_resource(Picture::new(screen.size().as_uvec2()));
        world.insert_resource(screen);
        world.resource_mut::<Redraw>().request();
    }
}
