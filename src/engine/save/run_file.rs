//! Ownership of a saved run's file, which only that run and its successors may replace or remove.
//!
//! Several runs of one level can coexist, and two game processes can resume the same file.
//! Ownership is therefore determined by the file's header, never by its level or its name.

use std::{
    fs,
    hash::{BuildHasher, RandomState},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::SystemTime,
};

use super::{SavedRun, format::SavedRunHeader};
use crate::{
    engine::{app::ModeId, tasks::FileWrite},
    storage::{Diagnostic, FileError, HomeDirectory},
};

/// The identity of a run, shared with the runs that succeed it, such as a restart or a quick load.
#[derive(Debug)]
pub struct RunFile {
    /// A random ID, stored in the header of each file that this run writes.
    owner_id: u64,
    /// The path and `saved_at` timestamp of an existing file whose ownership this run inherits.
    predecessor: Option<(PathBuf, SystemTime)>,
    /// The path of the last written file, or else of the predecessor.
    path: Mutex<Option<PathBuf>>,
}

impl Default for RunFile {
    fn default() -> Self {
        Self { owner_id: RandomState::new().hash_one(()), predecessor: None, path: None.into() }
    }
}

impl RunFile {
    /// Creates a `RunFile` that owns the file at `path` while its header's timestamp is `saved_at`.
    pub fn from_predecessor(path: PathBuf, saved_at: SystemTime) -> Self {
        Self {
            path: Some(path.clone()).into(),
            predecessor: Some((path, saved_at)),
            ..Self::default()
        }
    }

    /// Returns the key of this run's writes in the [`FileWriter`](crate::engine::FileWriter).
    pub fn format_write_key(&self) -> String {
        format!("run {}", self.owner_id)
    }

    /// Returns the path of the file that the run was resumed from, if any.
    pub fn predecessor_path(&self) -> Option<&Path> {
        self.predecessor.as_ref().map(|(path, _)| &**path)
    }

    /// Returns whether this run owns the file at `path`, whose header is `header`.
    pub(super) fn owns_file(&self, path: &Path, header: &SavedRunHeader) -> bool {
        header.owner_id == Some(self.owner_id)
            || self.predecessor == Some((path.to_owned(), header.saved_at))
    }

    /// Returns a write that stores a run of `mode` called `label`. `encode` receives the owner ID,
    /// and returns the content of the file.
    pub(super) fn create_write(
        self: Arc<Self>,
        home: HomeDirectory,
        mode: ModeId,
        label: String,
        encode: impl Fn(u64) -> Result<Vec<u8>, Diagnostic> + Send + 'static,
    ) -> FileWrite {
        FileWrite::new(self.format_write_key(), move || {
            let stem = HomeDirectory::sanitise_file_stem(&format!("{} {label}", mode.0));
            let default_path = home.0.join(format!("runs/{stem}.run"));
            let bytes = encode(self.owner_id)
                .map_err(|diagnostic| diagnostic.into_file_error(&default_path))?;
            self.write_run(&home, &default_path, &label, &bytes)
        })
    }

    /// Returns a write that removes the file.
    pub(super) fn create_removal_write(self: Arc<Self>, home: HomeDirectory) -> FileWrite {
        FileWrite::new(self.format_write_key(), move || self.remove_owned_file(&home))
    }

    /// Writes `bytes` as a run called `label`, and only then removes the previous file. If another
    /// process has replaced that file, both are kept.
    fn write_run(
        &self,
        home: &HomeDirectory,
        default_path: &Path,
        label: &str,
        bytes: &[u8],
    ) -> Result<(), FileError> {
        let _lock = home.acquire_lock()?;
        let previous = self.find_owned_file();
        let path = match &previous {
            Some((path, header)) if header.label == label => path.clone(),
            _ => HomeDirectory::find_unused_path(default_path),
        };
        home.write_file(&path, SavedRun::FILE_KIND, bytes)?;
        if let Some((previous_path, _)) = previous.filter(|(previous, _)| *previous != path) {
            // If the removal fails, the only effect is that the menu also lists the older save.
            _ = fs::remove_file(previous_path);
        }
        *self.lock_path() = Some(path);
        Ok(())
    }

    /// Removes the file, unless another process has replaced it.
    fn remove_owned_file(&self, home: &HomeDirectory) -> Result<(), FileError> {
        if self.lock_path().is_none() {
            return Ok(());
        }
        // A lock error is ignored: a full disk must not leave a lost run resumable.
        let _lock = home.acquire_lock();
        let Some((path, _)) = self.find_owned_file() else { return Ok(()) };
        fs::remove_file(&path).map_err(|error| {
            Diagnostic::new(format!("cannot be removed: {error}")).into_file_error(path)
        })
    }

    fn find_owned_file(&self) -> Option<(PathBuf, SavedRunHeader)> {
        let path = self.lock_path().clone()?;
        let header = SavedRunHeader::from_file(&path).ok()?;
        self.owns_file(&path, &header).then_some((path, header))
    }

    fn lock_path(&self) -> MutexGuard<'_, Option<PathBuf>> {
        self.path.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
