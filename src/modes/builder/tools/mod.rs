//! The hotbar, the editing tools, and the application of their edits to a block world.

pub(super) mod appearance;
pub(super) mod apply_edits;
pub(super) mod edit_messages;
mod help_page;
pub(super) mod hotbar;
mod placement;
pub(super) mod selection;
mod shapes;

use bevy::prelude::*;

pub(super) fn plugin(app: &mut App) {
    app.add_plugins((
        placement::plugin,
        hotbar::plugin,
        appearance::plugin,
        edit_messages::plugin,
        apply_edits::plugin,
        shapes::plugin,
        selection::plugin,
        help_page::plugin,
    ));
}
