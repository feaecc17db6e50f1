//! The directory of saved runs.

use std::{
    iter,
    path::{Path, PathBuf},
};

use bevy::{platform::collections::HashSet, prelude::*};

use super::{RunDocument, SaveSlot, SavedRun, SavedRunHeader, UnfinishedRuns};
use crate::{
    engine::app::{LoadUserData, Notice},
    storage::{FileError, HomeDirectory, Source},
};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<UnusableSaves>().add_systems(
        LoadUserData,
        report_unreadable_saves.run_if(resource_exists::<HomeDirectory>),
    );
}

/// The paths of the saved runs that have failed to load. They are neither listed nor modified.
#[derive(Resource, Default)]
pub struct UnusableSaves(pub HashSet<PathBuf>);

pub(super) fn list_save_paths(home: &HomeDirectory) -> Vec<PathBuf> {
    home.list_files(&["runs"], &["run"])
}

fn report_unreadable_saves(home: Res<HomeDirectory>, mut notices: MessageWriter<Notice>) {
    for path in list_save_paths(&home) {
        if let Err(diagnostic) = SavedRunHeader::from_file(&path) {
            let error = diagnostic.into_file_error(path);
            notices.write(Notice::Error(format!("{error}. The file is unchanged")));
        }
    }
}

/// Adds `path` to [`UnusableSaves`], and sends an error notice that gives `cause`.
pub fn mark_save_unusable(world: &mut World, path: &Path, cause: &str) {
    world.resource_mut::<UnusableSaves>().0.insert(path.to_owned());
    let path = path.display();
    let cause = cause.trim_prefix(&format!("{path}: "));
    let message = format!("{path} cannot be continued: {cause}. The file is unchanged");
    world.write_message(Notice::Error(message));
}

/// Rewrites each saved run of the closed document `from` to reference the document `to`, with
/// `title` as its label. Call it before removing `from`.
///
/// # Errors
///
/// If the saved run cannot be read or rewritten.
pub fn relocate_document(
    world: &mut World,
    from: &RunDocument,
    to: &RunDocument,
    title: &str,
) -> Result<(), FileError> {
    let Some(home) = world.get_resource::<HomeDirectory>().cloned() else { return Ok(()) };
    let _lock = home.acquire_lock()?;
    let slot = SaveSlot::from_document(Some(&home), &from.path);
    let runs = UnfinishedRuns::query_world(world, |runs| runs.list_with_saved_runs(iter::empty()));
    for path in
        runs.iter().filter(|run| run.slot == slot).flat_map(|run| run.file.predecessor_path())
    {
        let bytes =
            SavedRun::rewrite_document_reference(&Source::read(path)?, &home, from, to, title)
                .map_err(|diagnostic| diagnostic.into_file_error(path))?;
        home.write_file(path, SavedRun::FILE_KIND, &bytes)?;
    }
    Ok(())
}
