//! The maze level editor.
//!
//! The level's text is the source of truth. Each edit produces a new text, the standard level
//! parser reads it, and the blocks are derived from the parsed level.

mod edit_requests;
mod editor;
pub(super) mod grid_cursor;
mod hot_reload;
mod legend_page;
mod menu_rows;
pub(super) mod open;
mod pack_export;
mod settings_page;
pub(super) mod tools;
pub(super) mod validation;
pub(super) mod voxelisation;
mod wiring;

use bevy::prelude::*;

pub(super) fn plugin(app: &mut App) {
    app.add_plugins((
        editor::plugin,
        edit_requests::plugin,
        validation::plugin,
        grid_cursor::plugin,
        hot_reload::plugin,
        tools::plugin,
        settings_page::plugin,
        legend_page::plugin,
        open::plugin,
        pack_export::plugin,
    ));
}
