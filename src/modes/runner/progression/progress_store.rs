//! Persists [`RunnerProgress`], merging it with changes written by other game processes.

use std::{
    fs,
    sync::{Arc, Mutex, PoisonError},
};

use bevy::{ecs::system::SystemParam, prelude::*};

use super::progress::RunnerProgress;
use crate::{
    engine::{FileWrite, FileWriter, LoadUserData, Notice, Pacing, WriteStatus},
    storage::{Diagnostic, FileError, HomeDirectory, TextFileKind, parse_versioned_toml},
};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<RunnerProgress>()
        .init_resource::<MergeBase>()
        .add_systems(LoadUserData, load_progress.run_if(resource_exists::<HomeDirectory>));
}

const MAIN_FILE: &str = "runner.toml";
/// Written while [`MAIN_FILE`] is corrupt or from a newer release, and merged back afterwards.
const FALLBACK_FILE: &str = "runner-spare.toml";
const FORMAT_VERSION: u32 = 1;
const FILE_KIND: TextFileKind = TextFileKind(|text| parse_progress(text).map(drop));

/// The last [`RunnerProgress`] read from or written to disk: the base of the three-way merge.
#[derive(Resource, Clone, Default)]
struct MergeBase(Arc<Mutex<RunnerProgress>>);

impl MergeBase {
    fn clone_progress(&self) -> RunnerProgress {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn set_progress(&self, progress: RunnerProgress) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = progress;
    }
}

fn parse_progress(text: &str) -> Result<RunnerProgress, Diagnostic> {
    parse_versioned_toml(text, FORMAT_VERSION)
}

/// Returns the merged contents of the main and fallback files, and the read result of each.
fn read_progress(home: &HomeDirectory) -> (RunnerProgress, [Result<(), FileError>; 2]) {
    let mut merged = RunnerProgress::default();
    let results = [MAIN_FILE, FALLBACK_FILE].map(|name| {
        let stored = home.parse_file(name, parse_progress)?;
        stored.inspect(|stored| merged.merge_changes(stored, &RunnerProgress::default()));
        Ok(())
    });
    (merged, results)
}

/// Merges the changes in `progress` since `base` into the stored progress, then updates `base`.
fn write_progress(
    home: &HomeDirectory,
    progress: &RunnerProgress,
    base: &MergeBase,
) -> Result<(), FileError> {
    let _lock = home.acquire_lock()?;
    let (mut merged, [main_result, fallback_result]) = read_progress(home);
    let has_merged_fallback = main_result.is_ok() && fallback_result.is_ok();
    let file_name = main_result.map(|()| MAIN_FILE).or(fallback_result.map(|()| FALLBACK_FILE))?;
    merged.merge_changes(progress, &base.clone_progress());
    merged.version = FORMAT_VERSION;
    let text = toml::to_string(&merged).expect("`RunnerProgress` is always serialisable to TOML");
    home.write_file(file_name, &FILE_KIND, text.as_bytes())?;
    base.set_progress(progress.clone());
    if has_merged_fallback {
        _ = fs::remove_file(home.0.join(FALLBACK_FILE));
    }
    Ok(())
}

fn load_progress(home: Res<HomeDirectory>, mut store: ProgressStore) {
    let (stored, results) = read_progress(&home);
    store.reset_to_stored_progress(stored);
    store.notices.write_batch(results.into_iter().filter_map(Result::err).map(|error| {
        Notice::Error(format!(
            "{error}. The file is unchanged; new progress is saved to a separate file"
        ))
    }));
}

/// System parameter that modifies and persists [`RunnerProgress`].
#[derive(SystemParam)]
pub(crate) struct ProgressStore<'w> {
    pub progress: ResMut<'w, RunnerProgress>,
    pub notices: MessageWriter<'w, Notice>,
    base: Res<'w, MergeBase>,
    home: Option<Res<'w, HomeDirectory>>,
    writer: Res<'w, FileWriter>,
    pacing: Res<'w, Pacing>,
}

impl ProgressStore<'_> {
    /// Applies `change` to the progress and, if there is a home directory, queues a file write.
    /// Reloads the progress from disk first, unless the previous write is pending or has failed.
    pub fn update_progress(&mut self, change: impl FnOnce(&mut RunnerProgress)) {
        let Some(home) = self.home.as_deref().cloned() else { return change(&mut self.progress) };
        // Reload first, because another process may have updated the files.
        if self.writer.query_status(MAIN_FILE) == WriteStatus::Done
            && let (stored, [Ok(()), Ok(())]) = read_progress(&home)
        {
            self.reset_to_stored_progress(stored);
        }
        change(&mut self.progress);
        let progress = self.progress.clone();
        let base = self.base.clone();
        let write = FileWrite::new(MAIN_FILE, move || write_progress(&home, &progress, &base));
        self.writer.queue_write(*self.pacing, write.with_result_flag());
    }

    fn reset_to_stored_progress(&mut self, stored: RunnerProgress) {
        self.base.set_progress(stored.clone());
        *self.progress = stored;
    }
}
