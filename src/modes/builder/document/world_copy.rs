//! Copies a world file under a new name, for the Rename and Duplicate operations.

use std::path::Path;

use tempfile::TempPath;

use super::state::EditedDocument;
use crate::{
    engine::RunDocument,
    formats::SavedWorld,
    storage::{Diagnostic, FileError, FileFingerprint, HomeDirectory, Source, compute_checksum},
};

/// An uncommitted copy of a world file. Dropping it deletes the copy, so a cancelled operation
/// leaves no file.
pub(super) struct WorldCopy {
    pub original: RunDocument,
    /// The original's fingerprint before it was read, to detect concurrent modification.
    pub original_fingerprint: Option<FileFingerprint>,
    name: String,
    path: TempPath,
    checksum: u32,
}

impl WorldCopy {
    /// Copies the world at `path` into `home` as `name`. If `name` is `None`, the copy gets the
    /// original's name with the first unused numeric suffix.
    pub fn copy_world_file(
        home: &HomeDirectory,
        path: &Path,
        name: Option<String>,
    ) -> Result<Self, FileError> {
        let original_fingerprint = FileFingerprint::from_path(path);
        let file = Source::read(path)?;
        let world = SavedWorld::from_source(&file)?;
        let mut numbered_names = (2_u32..).map(|number| format!("{} {number}", world.name));
        let name = name
            .or_else(|| {
                numbered_names.find(|name| !EditedDocument::build_world_path(name, home).exists())
            })
            .unwrap_or_default();
        let bytes = SavedWorld { name: name.clone(), ..world }.to_bytes();
        let copy_path =
            HomeDirectory::find_unused_path(&EditedDocument::build_world_path(&name, home));
        home.write_file(&copy_path, SavedWorld::FILE_KIND, &bytes)?;
        Ok(Self {
            original: RunDocument { checksum: file.compute_checksum(), path: file.path },
            original_fingerprint,
            name,
            path: TempPath::try_from_path(&copy_path)
                .map_err(|error| Diagnostic::new(error).into_file_error(&copy_path))?,
            checksum: compute_checksum(&bytes),
        })
    }

    /// Disables deletion on drop. Returns the copy's world name, and its path and checksum.
    pub fn persist_file(mut self) -> (String, RunDocument) {
        self.path.disable_cleanup(true);
        (self.name, RunDocument { path: self.path.to_path_buf(), checksum: self.checksum })
    }
}
