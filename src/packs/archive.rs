//! Packs as ZIP archives. An archive is extracted into memory, never to disk.

use std::{
    io::{self, BufRead, Cursor, Read, Write},
    path::{Component, Path, PathBuf},
};

use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use super::source::{SizeBudget, has_content_extension};
use crate::storage::{Diagnostic, FileError, FileKind, Source, packed::create_corruption_error};

/// The top-level directories of a pack. If any other directory contains every file of an archive,
/// that directory is the pack's root.
const CONTENT_DIRECTORIES: [&str; 4] = ["levels", "art", "sounds", "endless"];

/// The [`FileKind`] of a pack in a ZIP archive.
pub struct PackFileKind;

impl FileKind for PackFileKind {
    fn validate_content(&self, content: &mut dyn BufRead) -> Result<(), Diagnostic> {
        let file = Source::from_reader("".as_ref(), content, 0);
        file.and_then(|file| extract_zip_archive(&file)).map(drop).map_err(|error| error.diagnostic)
    }
}

/// Returns the bytes of a ZIP archive of `files`. Each file's path must be relative to the pack's
/// root.
///
/// # Errors
///
/// Returns an error if the ZIP writer rejects a file, for example because its path is a duplicate.
pub fn create_zip_archive(files: &[Source]) -> Result<Vec<u8>, Diagnostic> {
    let write_archive = || -> io::Result<_> {
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for file in files {
            archive.start_file_from_path(&file.path, SimpleFileOptions::default())?;
            archive.write_all(&file.bytes)?;
        }
        Ok(archive.finish()?.into_inner())
    };
    write_archive().map_err(Diagnostic::new)
}

/// Extracts each non-hidden file of `archive` that has a content extension, with its path relative
/// to the pack's root.
pub(super) fn extract_zip_archive(archive: &Source) -> Result<Vec<(PathBuf, Source)>, FileError> {
    let to_file_error = |diagnostic: Diagnostic| diagnostic.into_file_error(&archive.path);
    let convert_zip_error =
        |error| to_file_error(Diagnostic::new(format!("not a readable zip file: {error}")));
    let mut zip = ZipArchive::new(Cursor::new(&archive.bytes[..])).map_err(convert_zip_error)?;
    SizeBudget::check_entry_count(zip.len()).map_err(to_file_error)?;
    let mut files = Vec::new();
    let mut budget = SizeBudget::default();
    for index in 0..zip.len() {
        let entry = zip.by_index(index).map_err(convert_zip_error)?;
        let name = entry.name().map_err(convert_zip_error)?.replace('\\', "/");
        let path = PathBuf::from_iter(
            Path::new(&name).components().filter(|component| *component != Component::CurDir),
        );
        if !path.components().all(|component| matches!(component, Component::Normal(_))) {
            let cause = format!("the path {name:?} is outside the pack");
            return Err(to_file_error(Diagnostic::new(cause)));
        }
        let is_hidden = path.iter().any(|component| {
            component == "__MACOSX" || component.as_encoded_bytes().starts_with(b".")
        });
        if entry.is_file() && has_content_extension(&path) && !is_hidden {
            // Decompress at most one byte more than the declared size, to detect a false size.
            let size = entry.size();
            budget.consume_bytes(size).map_err(to_file_error)?;
            let file = Source::from_reader(&archive.path.join(&path), entry.take(size + 1), size)?;
            if file.bytes.len() as u64 != size {
                let cause = format!("the content does not have the declared size of {size} bytes");
                return Err(create_corruption_error(cause).into_file_error(file.path));
            }
            files.push((path, file));
        }
    }
    let first_component = files.first().and_then(|(path, _)| path.iter().next()).map(PathBuf::from);
    let is_pack_root = |directory: &PathBuf| {
        !CONTENT_DIRECTORIES.iter().any(|name| directory.as_os_str().eq_ignore_ascii_case(name))
            && files.iter().all(|(path, _)| path.starts_with(directory) && path != directory)
    };
    if first_component.is_some_and(|directory| is_pack_root(&directory)) {
        files.iter_mut().for_each(|(path, _)| *path = path.iter().skip(1).collect());
    }
    Ok(files)
}
