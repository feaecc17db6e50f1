//! The built-in pages, one to a file. Each is built with the same API as a plugin's page.

mod keys;
mod level_select;
mod pause;
mod quick_save;
mod replays;
mod result;
mod run_rows;
mod saved_runs;
mod settings;
mod story;
mod title;

use bevy::prelude::*;

pub(super) use pause::build_pause_menu;

pub(super) fn plugin(app: &mut App) {
    app.add_plugins((title::plugin, pause::plugin, result::plugin, story::plugin))
        .add_plugins((saved_runs::plugin, quick_save::plugin))
        // This is the order of their rows in the footers of the main menu and the pause menu.
        .add_plugins((replays::plugin, settings::plugin, keys::plugin));
}
