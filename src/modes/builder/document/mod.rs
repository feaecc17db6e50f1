//! The open world or level and its undo history, and the listing, export and management of files.

pub(super) mod appearance;
pub(super) mod edited_level;
mod edited_model_prompt;
pub(super) mod export;
pub(super) mod history;
pub(super) mod listing;
mod manage_page;
pub(super) mod state;
mod world_copy;

use bevy::prelude::*;

pub(super) fn plugin(app: &mut App) {
    app.add_plugins((
        appearance::plugin,
        history::plugin,
        manage_page::plugin,
        edited_model_prompt::plugin,
    ));
}
