//! Reloads the level as one undo step when another program modifies its file.

use bevy::prelude::*;

use super::editor::LevelEditor;
use crate::{
    engine::{GameSystems, create_file_poll_condition},
    formats::LevelText,
    modes::builder::{
        MODE,
        document::{edited_level::EditedLevel, state::DocumentFileState},
        tools::edit_messages::EditError,
    },
    storage::{FileFingerprint, PollingFileWatcher, Source},
};

pub(super) fn plugin(app: &mut App) {
    let is_poll_due = create_file_poll_condition().or_else(resource_added::<EditedLevel>);
    app.add_systems(
        Update,
        reload_modified_level
            .run_if(resource_exists::<EditedLevel>.and_then(is_poll_due))
            .in_set(MODE.set(GameSystems::Watch)),
    );
}

fn reload_modified_level(mut editor: LevelEditor, mut watcher: Local<PollingFileWatcher>) {
    // Never reload over unsaved edits. Their save goes to a conflict copy, as for a block world.
    let is_clean = !editor.document.is_dirty && !editor.document.is_saving;
    let Some(DocumentFileState { path, fingerprint: saved_fingerprint, .. }) =
        editor.document.file_state.clone().filter(|_| is_clean)
    else {
        return;
    };
    let fingerprint = FileFingerprint::from_path(&path);
    if saved_fingerprint.is_none() || fingerprint == saved_fingerprint || !watcher.poll_file(&path)
    {
        return;
    }
    let file = Source::read(&path);
    let checksum = file.as_ref().map_or(0, Source::compute_checksum);
    let text = file.and_then(|file| LevelText::new(&file));
    if editor.apply_text_edit(text.map_err(|error| EditError::from(error.diagnostic))) {
        let file_state = DocumentFileState { path, fingerprint, checksum };
        editor.document.write_target.store_state(file_state.clone());
        editor.document.file_state = Some(file_state);
        editor.document.is_dirty = false;
    }
}
