//! Reads the files of a pack into memory, from a directory or a ZIP archive.

use std::{
    collections::BTreeMap,
    fmt,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use include_dir::{Dir, DirEntry, include_dir};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::archive;
use crate::storage::{Diagnostic, FileError, Source};

/// The maximum number of files and directories in a pack.
const MAX_ENTRY_COUNT: usize = 4096;
/// The maximum total size of a pack's content files, in MiB.
const MAX_SIZE_MIB: u64 = 64;
const CONTENT_EXTENSIONS: [&str; 4] = ["toml", "txt", "png", "map"];

/// The in-memory files of a directory or a ZIP archive that has the layout of `assets`.
#[derive(Clone, Debug)]
pub struct Pack {
    id: PackId,
    /// The files, keyed by relative path in lower case with `/` as the separator.
    pub(crate) files: BTreeMap<String, Source>,
}

/// The name and the checksum that identify a version of a [`Pack`] in a replay or a saved run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PackId {
    /// The name of the pack's directory, or the file stem of its archive.
    pub name: String,
    /// The CRC-32 of the pack's content, excluding TOML comment lines and trailing whitespace.
    pub checksum: u32,
}

impl fmt::Display for PackId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "pack {} {:08x}", self.name, self.checksum)
    }
}

impl Pack {
    /// Returns the built-in pack. The `assets` directory is embedded in the binary, so the game
    /// runs from any working directory.
    pub fn get_built_in_pack() -> &'static Self {
        fn collect_files(directory: &'static Dir) -> Vec<(String, Source)> {
            let collect_entry_files = |entry: &'static DirEntry| match entry {
                DirEntry::Dir(subdirectory) => collect_files(subdirectory),
                DirEntry::File(file) => {
                    vec![(normalise_path(file.path()), Source::named(file.path(), file.contents()))]
                }
            };
            directory.entries().iter().flat_map(collect_entry_files).collect()
        }
        static ASSETS: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets");
        static PACK: LazyLock<Pack> =
            LazyLock::new(|| Pack::new("built-in", collect_files(&ASSETS).into_iter().collect()));
        &PACK
    }

    /// Creates a pack whose only file is `path`, with the content `text`.
    pub(super) fn from_single_file(path: &str, text: &str) -> Self {
        Self::new(path, [(normalise_path(path.as_ref()), Source::named(path, text))].into())
    }

    /// Reads the pack at `path`, which is a directory or a `.zip` file. The content is not parsed.
    ///
    /// # Errors
    ///
    /// Returns an error if `path` is not a readable directory or archive, if the pack exceeds 4096
    /// entries or 64 MiB, or if two of its paths differ only in letter case.
    pub fn read_from_path(path: &Path) -> Result<Self, FileError> {
        if Self::is_archive(path) {
            return Self::from_zip_archive(&Source::read(path)?);
        }
        let mut files = Vec::new();
        let mut budget = SizeBudget::default();
        for file_path in list_content_files(path)? {
            let size = file_path.metadata().map_or(0, |metadata| metadata.len());
            budget.consume_bytes(size).map_err(|diagnostic| diagnostic.into_file_error(path))?;
            let relative_path = file_path.strip_prefix(path).unwrap_or(&file_path).to_owned();
            files.push((relative_path, Source::read(&file_path)?));
        }
        Self::from_files(path, files)
    }

    /// Creates a pack from `archive`, which holds the bytes of a `.zip` file.
    ///
    /// # Errors
    ///
    /// Returns an error if `archive` is corrupt or has a path outside the pack, if the pack exceeds
    /// 4096 entries or 64 MiB, or if two of its paths differ only in letter case.
    pub fn from_zip_archive(archive: &Source) -> Result<Self, FileError> {
        Self::from_files(&archive.path, archive::extract_zip_archive(archive)?)
    }

    /// Returns whether `path` has the extension `.zip` and is not a directory.
    pub fn is_archive(path: &Path) -> bool {
        Source::named(path, []).has_extension("zip") && !path.is_dir()
    }

    fn from_files(pack_path: &Path, entries: Vec<(PathBuf, Source)>) -> Result<Self, FileError> {
        let mut files = BTreeMap::<String, Source>::new();
        for (path, file) in entries {
            if let Some(other) = files.insert(normalise_path(&path), file.clone()) {
                let cause =
                    format!("the path differs only in letter case from {}", other.path.display());
                return Err(Diagnostic::new(cause).into_file_error(file.path));
            }
        }
        Ok(Self::new(&Self::derive_name(pack_path), files))
    }

    /// Iterates over the pack's files, sorted by lower-case path.
    pub fn iter_files(&self) -> impl Iterator<Item = &Source> {
        self.files.values()
    }

    /// Returns the name of the pack at `path`: its directory name, or the file stem of an archive.
    pub(crate) fn derive_name(path: &Path) -> String {
        let named_path = match path.file_name() {
            Some(_) if Self::is_archive(path) => path.with_extension(""),
            Some(_) => path.to_owned(),
            None => path.canonicalize().unwrap_or_default(),
        };
        named_path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Lists the files whose modification changes the pack at `path`.
    pub(super) fn list_watched_paths(path: &Path) -> Vec<PathBuf> {
        if Self::is_archive(path) {
            vec![path.to_owned()]
        } else {
            list_content_files(path).unwrap_or_default()
        }
    }

    /// Returns the pack's name and checksum.
    pub fn id(&self) -> &PackId {
        &self.id
    }

    fn new(name: &str, files: BTreeMap<String, Source>) -> Self {
        let mut crc = flate2::Crc::new();
        let is_blank_or_comment =
            |line: &str| line.trim().is_empty() || line.trim_start().starts_with('#');
        // The checksum excludes top-level files other than TOML, such as a README. It also excludes
        // TOML comment lines and the line-ending style.
        for (path, file) in
            files.iter().filter(|(path, file)| path.contains('/') || file.has_extension("toml"))
        {
            crc.update(path.as_bytes());
            match file.decode_text() {
                Ok(text) => text
                    .trim_end()
                    .lines()
                    .filter(|line| !(file.has_extension("toml") && is_blank_or_comment(line)))
                    .for_each(|line| {
                        crc.update(line.trim_end().as_bytes());
                        crc.update(b"\n");
                    }),
                Err(_) => crc.update(&file.bytes),
            }
        }
        Self { id: PackId { name: name.to_owned(), checksum: crc.sum() }, files }
    }
}

/// The running total of a pack's file sizes, in bytes, which is limited to [`MAX_SIZE_MIB`].
#[derive(Default)]
pub(super) struct SizeBudget(u64);

impl SizeBudget {
    /// Adds `byte_count` to the total. Returns an error if the total then exceeds the limit.
    pub fn consume_bytes(&mut self, byte_count: u64) -> Result<(), Diagnostic> {
        self.0 = self.0.saturating_add(byte_count);
        (self.0 <= MAX_SIZE_MIB << 20).ok_or_else(|| {
            Diagnostic::new(format!("larger than the limit of {MAX_SIZE_MIB} MiB for a pack"))
        })
    }

    /// Returns an error if `entry_count` exceeds [`MAX_ENTRY_COUNT`].
    pub fn check_entry_count(entry_count: usize) -> Result<(), Diagnostic> {
        (entry_count <= MAX_ENTRY_COUNT).ok_or_else(|| {
            Diagnostic::new(format!(
                "more than the limit of {MAX_ENTRY_COUNT} files and directories in a pack"
            ))
        })
    }
}

pub(super) fn has_content_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    CONTENT_EXTENSIONS.iter().any(|supported| extension.eq_ignore_ascii_case(supported))
}

/// Returns `path` in lower case with `/` as the separator, which is its key in a pack.
fn normalise_path(path: &Path) -> String {
    let components: Vec<_> =
        path.iter().map(|component| component.to_string_lossy().to_lowercase()).collect();
    components.join("/")
}

/// Recursively lists the non-hidden files in `directory` that have a content extension, sorted.
fn list_content_files(directory: &Path) -> Result<Vec<PathBuf>, FileError> {
    if directory.is_file() {
        let cause = "expected a pack directory or a .zip file: pass the directory of this file";
        return Err(Diagnostic::new(cause).into_file_error(directory));
    }
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut paths = Vec::new();
    let entries = WalkDir::new(directory).follow_links(true).into_iter().filter_entry(is_visible);
    for (entry_count, entry) in entries.enumerate() {
        SizeBudget::check_entry_count(entry_count)
            .map_err(|diagnostic| diagnostic.into_file_error(directory))?;
        let entry = match entry {
            Ok(entry) => entry,
            // Skip dangling symbolic links, which some editors create as lock files.
            Err(error) if error.depth() > 0 && error.path().is_some_and(|path| !path.exists()) => {
                continue;
            }
            Err(error) => {
                let cause = error.io_error().map_or(error.to_string(), ToString::to_string);
                let diagnostic = Diagnostic::new(format!("cannot be read: {cause}"));
                return Err(diagnostic.into_file_error(error.path().unwrap_or(directory)));
            }
        };
        if entry.file_type().is_file() && has_content_extension(entry.path()) {
            paths.push(entry.into_path());
        }
    }
    paths.sort();
    Ok(paths)
}
