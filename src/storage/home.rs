//! The data directory, which contains all of the game's persistent files.

use std::{
    fs,
    io::BufReader,
    path::{Path, PathBuf},
};

use bevy::prelude::*;
use etcetera::BaseStrategy;

use super::{
    Diagnostic, FileError, FileFingerprint, FileKind, Source, compute_checksum, create_directory,
    remove_stale_temp_files, write_file,
};

/// The maximum length of a file stem, in bytes. A longer stem is truncated, and a checksum is
/// appended to keep it unique.
const MAX_STEM_BYTES: usize = 64;

/// The data directory for settings, scores, worlds and replays.
///
/// If this resource is absent, nothing is persisted.
#[derive(Resource, Clone, Debug)]
pub struct HomeDirectory(pub PathBuf);

impl HomeDirectory {
    /// Returns the `glyphdelve` subdirectory of the platform's data directory, or `None` if the
    /// user's home directory is unknown.
    pub(crate) fn from_platform_default() -> Option<Self> {
        let base_directories = etcetera::base_strategy::choose_native_strategy().ok()?;
        Some(Self(base_directories.data_dir().join("glyphdelve")))
    }

    /// Creates a home directory handle from `path`, which is made absolute so that it does not
    /// depend on the working directory.
    pub fn from_path(path: impl AsRef<Path>) -> Self {
        Self(std::path::absolute(&path).unwrap_or_else(|_| path.as_ref().to_owned()))
    }

    /// Returns `path` relative to the home directory, so that it stays valid if the directory is
    /// moved. A path outside the home directory is made absolute.
    pub(crate) fn to_relative_path(&self, path: &Path) -> PathBuf {
        let canonicalise_path =
            |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let path = canonicalise_path(path);
        path.strip_prefix(canonicalise_path(&self.0)).map_or(path.clone(), Path::to_owned)
    }

    /// Converts `text` to a lower-case file stem, with `-` for each non-alphanumeric character. A
    /// stem above 64 bytes is truncated. It then gets a checksum suffix, as does a Windows device
    /// name.
    pub fn sanitise_file_stem(text: &str) -> String {
        let sanitise_character =
            |character: char| if character.is_alphanumeric() { character } else { '-' };
        let stem: String = text.trim().to_lowercase().chars().map(sanitise_character).collect();
        // Windows reserves these device names, with any extension.
        let is_device_name = matches!(
            stem.trim_end_matches(char::is_numeric),
            "con" | "prn" | "aux" | "nul" | "com" | "lpt"
        );
        if stem.len() <= MAX_STEM_BYTES && !is_device_name {
            return stem;
        }
        let checksum = compute_checksum(text.as_bytes());
        format!("{}-{checksum:08x}", &stem[..stem.floor_char_boundary(MAX_STEM_BYTES)])
    }

    /// Returns `preferred_path` if it does not exist. Otherwise returns the first unused path with
    /// the suffix `-2`, `-3` and so on before the extension.
    pub fn find_unused_path(preferred_path: &Path) -> PathBuf {
        iter_numbered_paths(preferred_path)
            .find(|path| path.symlink_metadata().is_err())
            .unwrap_or_default()
    }

    /// Returns the first path that is missing, empty or valid for `kind`, out of `relative_path` in
    /// the home directory and its numbered variants. This preserves files that are corrupt or have
    /// a newer version.
    pub(crate) fn find_usable_path(
        &self,
        relative_path: impl AsRef<Path>,
        kind: &dyn FileKind,
    ) -> PathBuf {
        let is_usable = |path: &PathBuf| {
            FileFingerprint::from_path(path).is_none()
                || fs::File::open(path)
                    .is_ok_and(|file| kind.validate_content(&mut BufReader::new(file)).is_ok())
        };
        iter_numbered_paths(&self.0.join(relative_path)).find(is_usable).unwrap_or_default()
    }

    /// Reads the file at `relative_path` in the home directory. Returns `None` if it is missing or
    /// empty.
    ///
    /// # Errors
    ///
    /// Returns an error if the file cannot be read or exceeds the limit of [`Source::read`].
    pub fn read_file(&self, relative_path: impl AsRef<Path>) -> Result<Option<Source>, FileError> {
        let path = self.0.join(relative_path);
        FileFingerprint::from_path(&path).map(|_| Source::read(path)).transpose()
    }

    /// Reads and decodes the text file at `relative_path` in the home directory. Returns `None` if
    /// it is missing or empty.
    ///
    /// # Errors
    ///
    /// Returns an error if [`Self::read_file`] or [`Source::decode_text`] fails.
    pub fn read_text(&self, relative_path: impl AsRef<Path>) -> Result<Option<String>, FileError> {
        let decode_file = |file: Source| {
            file.decode_text()
                .map(String::from)
                .map_err(|diagnostic| diagnostic.into_file_error(&file.path))
        };
        self.read_file(relative_path)?.map(decode_file).transpose()
    }

    /// Reads the text file at `relative_path` in the home directory, and parses it with `parser`.
    /// Returns `None` if it is missing or empty.
    ///
    /// # Errors
    ///
    /// Returns an error if [`Self::read_text`] or `parser` fails.
    pub fn parse_file<T>(
        &self,
        relative_path: &str,
        parser: fn(&str) -> Result<T, Diagnostic>,
    ) -> Result<Option<T>, FileError> {
        let parse_text = |text: String| {
            parser(&text)
                .map_err(|diagnostic| diagnostic.into_file_error(self.0.join(relative_path)))
        };
        self.read_text(relative_path)?.map(parse_text).transpose()
    }

    /// Writes `bytes` atomically to `relative_path` in the home directory, and creates any missing
    /// parent directories.
    ///
    /// # Errors
    ///
    /// Returns an error if [`create_directory`] or [`write_file`] fails.
    pub fn write_file(
        &self,
        relative_path: impl AsRef<Path>,
        kind: &dyn FileKind,
        bytes: &[u8],
    ) -> Result<(), FileError> {
        let path = self.0.join(relative_path);
        path.parent().map(create_directory).transpose()?;
        write_file(&path, kind, bytes)
    }

    /// Removes stale temporary files from the home directory and its immediate subdirectories.
    pub(crate) fn remove_stale_temp_files(&self) {
        remove_stale_temp_files(&self.0);
        for entry in fs::read_dir(&self.0).into_iter().flatten().flatten() {
            remove_stale_temp_files(&entry.path());
        }
    }

    /// Acquires an inter-process lock on the home directory. Dropping the returned file releases
    /// the lock.
    ///
    /// On a file system without locks, such as some NFS mounts, the lock has no effect. Each write
    /// is still atomic.
    ///
    /// # Errors
    ///
    /// Returns an error if the home directory or its lock file cannot be created.
    pub fn acquire_lock(&self) -> Result<fs::File, FileError> {
        create_directory(&self.0)?;
        fs::File::create(self.0.join(".lock")).inspect(|file| _ = file.lock()).map_err(|error| {
            Diagnostic::new(format!("cannot be written: {error}")).into_file_error(&self.0)
        })
    }

    /// Returns the PNG files in the home directory and in its `art` and `levels` subdirectories.
    pub fn list_art_files(&self) -> Vec<PathBuf> {
        self.list_files(&["", "art", "levels"], &["png"])
    }

    /// Returns the sorted paths of the files in `subdirectories` that have one of `extensions`.
    ///
    /// The search is not recursive. It skips hidden files, such as the `._NAME` files of macOS.
    pub fn list_files(&self, subdirectories: &[&str], extensions: &[&str]) -> Vec<PathBuf> {
        let is_match = |path: &PathBuf| {
            let actual_extension = path.extension().unwrap_or_default();
            let is_hidden =
                path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            extensions.iter().any(|extension| actual_extension.eq_ignore_ascii_case(extension))
                && !is_hidden
                && path.is_file()
        };
        let entries = subdirectories
            .iter()
            .flat_map(|subdirectory| fs::read_dir(self.0.join(subdirectory)))
            .flatten();
        let mut paths: Vec<_> =
            entries.flatten().map(|entry| entry.path()).filter(is_match).collect();
        paths.sort();
        paths
    }
}

/// Yields `path`, then `path` with the suffix `-2`, `-3` and so on before its extension.
fn iter_numbered_paths(path: &Path) -> impl Iterator<Item = PathBuf> {
    let append_number = |number: u32| {
        let mut stem = path.file_stem().unwrap_or_default().to_owned();
        stem.push(format!("-{number}"));
        let mut numbered_path = path.with_file_name(stem);
        numbered_path.add_extension(path.extension().unwrap_or_default());
        numbered_path
    };
    [path.to_owned()].into_iter().chain((2..).map(append_number))
}
