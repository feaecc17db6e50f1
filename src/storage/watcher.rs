//! Detects file modifications by polling metadata.
//!
//! Polling behaves the same on every file system, and follows the clock of a headless run, which
//! operating-system notifications do not.

use std::{
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

/// The modification time and the size of a file, compared to detect changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileFingerprint {
    modified_at: Option<SystemTime>,
    byte_count: u64,
}

impl FileFingerprint {
    /// Reads the fingerprint of the file at `path`. Returns `None` if it is missing or empty.
    pub fn from_path(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok().filter(|metadata| metadata.len() > 0)?;
        Some(Self { modified_at: metadata.modified().ok(), byte_count: metadata.len() })
    }
}

/// A polling change detector that stores the fingerprints of a set of files, empty by default.
///
/// Poll it from a system with the run condition [`create_file_poll_condition`](crate::engine::create_file_poll_condition).
#[derive(Clone, Default, PartialEq)]
pub struct PollingFileWatcher(Vec<(Option<FileFingerprint>, PathBuf)>);

impl PollingFileWatcher {
    /// Records the current fingerprints of `paths`.
    pub fn new(paths: Vec<PathBuf>) -> Self {
        Self(paths.into_iter().map(|path| (FileFingerprint::from_path(&path), path)).collect())
    }

    /// Records the current fingerprints of `paths`. Returns whether the list or any fingerprint has
    /// changed since the last poll.
    pub fn poll_paths(&mut self, paths: Vec<PathBuf>) -> bool {
        let previous = std::mem::replace(self, Self::new(paths));
        previous != *self
    }

    /// Records the fingerprint of the file at `path`, and returns whether it has changed since the
    /// last poll. A missing or empty file counts as unchanged, because editors remove or truncate a
    /// file while they save it.
    pub fn poll_file(&mut self, path: &Path) -> bool {
        FileFingerprint::from_path(path).is_some() && self.poll_paths(vec![path.to_owned()])
    }
}
