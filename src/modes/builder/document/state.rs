//! The file and the save state of the open world or level.
//!
//! A save overwrites a file only if its fingerprint is unchanged since it was opened or last saved.
//! If another program modified it, or a new world's file name is in use, the save goes to an unused
//! path in the same directory.

use std::{
    path::PathBuf,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
};

use bevy::prelude::*;

use super::edited_level::{LevelOrigin, LevelSnapshot};
use crate::{
    engine::{Choice, Run},
    formats::{SavedPose, SavedWorld},
    storage::{self, FileError, FileFingerprint, HomeDirectory, compute_checksum},
};

/// Makes each document's write key unique, so that its writes never replace another document's
/// failed write.
static NEXT_DOCUMENT_ID: AtomicU64 = AtomicU64::new(0);

/// The name, file and save state of the open world or level.
#[derive(Resource)]
pub(crate) struct EditedDocument {
    pub name: String,
    /// The file as of the last confirmed write, or `None` if the document cannot be saved.
    pub file_state: Option<DocumentFileState>,
    /// Whether edits are saved automatically. Without a home directory, only manual saves write.
    pub autosave_enabled: bool,
    /// Whether there are edits that no queued or completed write includes.
    pub is_dirty: bool,
    /// The destination of the next write. Each successful write updates it.
    pub write_target: SharedFileState,
    /// The key of this document's writes in the [`FileWriter`](crate::engine::FileWriter).
    pub write_key: String,
    /// Whether a write has been queued and has not yet succeeded.
    pub is_saving: bool,
    /// Whether a manual save is pending. Its completion shows a notice.
    pub is_save_requested: bool,
    /// Whether the most recent write attempt failed.
    pub last_write_failed: bool,
    /// Whether the unsaved edits have been written to a copy in the temporary directory.
    pub has_recovery_copy: bool,
    /// The camera pose when the document was opened or last saved.
    pub saved_pose: Option<SavedPose>,
}

/// A [`DocumentFileState`] shared between the main thread and the writer thread.
#[derive(Clone)]
pub(crate) struct SharedFileState(Arc<Mutex<Option<DocumentFileState>>>);

impl SharedFileState {
    pub fn load_state(&self) -> Option<DocumentFileState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn store_state(&self, file_state: DocumentFileState) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(file_state);
    }
}

/// A document's path, with the file's fingerprint and checksum when it was last read or written.
#[derive(Clone)]
pub(crate) struct DocumentFileState {
    pub path: PathBuf,
    /// `None` if the file has not been written.
    pub fingerprint: Option<FileFingerprint>,
    /// The checksum of the file's contents, or 0 if it has not been written.
    pub checksum: u32,
}

impl DocumentFileState {
    pub fn new_unwritten(path: PathBuf) -> Self {
        Self { path, fingerprint: None, checksum: 0 }
    }
}

/// The save status that the status bar shows.
#[derive(Clone, Copy)]
pub(crate) enum DocumentSaveStatus {
    /// The document has no edits and has never been written.
    New,
    Saving,
    Saved,
    Unsaved,
}

impl EditedDocument {
    /// Returns the default file path in `home` for a world called `name`.
    pub fn build_world_path(name: &str, home: &HomeDirectory) -> PathBuf {
        home.0.join(format!("worlds/{}.world", HomeDirectory::sanitise_file_stem(name)))
    }

    /// Creates the document of `run`: a level if `origin` is `Some`, otherwise a block world.
    /// `checksum` is that of the file that the run has loaded.
    pub fn new(
        name: &str,
        origin: Option<LevelOrigin>,
        run: &Run,
        checksum: u32,
        home: Option<&HomeDirectory>,
    ) -> Self {
        let build_default_path = |home: &HomeDirectory| match origin {
            Some(_) => {
                home.0.join(format!("levels/{}.txt", HomeDirectory::sanitise_file_stem(name)))
            }
            None => Self::build_world_path(name, home),
        };
        let file_state = match &run.launch.file {
            _ if run.is_replay() => None,
            // An imported file is never overwritten. It is saved as a new document.
            Some(file)
                if file.is_on_disk
                    && !file.has_extension("vox")
                    && origin != Some(LevelOrigin::Imported) =>
            {
                Some(DocumentFileState {
                    path: std::path::absolute(&file.path).unwrap_or(file.path.clone()),
                    fingerprint: FileFingerprint::from_path(&file.path),
                    checksum,
                })
            }
            _ => home.map(|home| DocumentFileState::new_unwritten(build_default_path(home))),
        };
        let has_custom_name = run.launch.file.is_none()
            && run.launch.parse_option(Choice::NAME_OPTION).is_some_and(|name| !name.is_empty());
        let autosave_enabled = home.is_some() && file_state.is_some();
        Self {
            name: name.to_owned(),
            write_target: SharedFileState(Arc::new(Mutex::new(file_state.clone()))),
            write_key: format!("document {}", NEXT_DOCUMENT_ID.fetch_add(1, Ordering::Relaxed)),
            file_state,
            autosave_enabled,
            is_dirty: has_custom_name || origin == Some(LevelOrigin::Created),
            is_saving: false,
            is_save_requested: false,
            last_write_failed: false,
            has_recovery_copy: false,
            saved_pose: None,
        }
    }

    /// Sets `is_dirty`, and clears `has_recovery_copy` because any such copy is now stale.
    pub fn record_unsaved_edit(&mut self) {
        self.is_dirty = true;
        self.has_recovery_copy = false;
    }

    pub fn save_status(&self) -> DocumentSaveStatus {
        match self {
            Self { last_write_failed: true, .. }
            | Self { is_dirty: true, autosave_enabled: false, .. } => DocumentSaveStatus::Unsaved,
            Self { is_dirty: true, .. } | Self { is_saving: true, .. } => {
                DocumentSaveStatus::Saving
            }
            Self { file_state: Some(DocumentFileState { fingerprint: Some(_), .. }), .. } => {
                DocumentSaveStatus::Saved
            }
            _ => DocumentSaveStatus::New,
        }
    }
}

/// A copy of the document's contents, for the writer thread to serialise and write.
pub(crate) enum DocumentSnapshot {
    World(Box<SavedWorld>),
    Level(LevelSnapshot),
}

impl DocumentSnapshot {
    /// Writes the snapshot to `file_state.path`, or to an unused variant of that path if the file
    /// there does not match `file_state.fingerprint`. Returns the state of the written file.
    pub fn write_file(
        &self,
        file_state: &DocumentFileState,
    ) -> Result<DocumentFileState, FileError> {
        let bytes = match self {
            Self::World(world) => world.to_bytes(),
            Self::Level(level) => level.text.to_bytes(),
        };
        let file_kind = match self {
            Self::World(_) => SavedWorld::FILE_KIND,
            Self::Level(level) => &*level.file_kind,
        };
        let path = match FileFingerprint::from_path(&file_state.path) {
            Some(fingerprint) if Some(fingerprint) != file_state.fingerprint => {
                HomeDirectory::find_unused_path(&file_state.path)
            }
            _ => file_state.path.clone(),
        };
        path.parent().map(storage::create_directory).transpose()?;
        storage::write_file(&path, file_kind, &bytes)?;
        Ok(DocumentFileState {
            fingerprint: FileFingerprint::from_path(&path),
            checksum: compute_checksum(&bytes),
            path,
        })
    }
}
