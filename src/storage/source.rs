//! Reads whole files into memory, with a size limit, and decodes their text.

use std::{
    borrow::Cow,
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{Diagnostic, FileError};

/// The size limit, in MiB, of all files other than `.world` and `.run` files.
const MAX_FILE_MIB: u64 = 64;
/// The size limit, in MiB, of `.world` files, and of `.run` files, which contain a world's undo
/// history. The largest possible world fits even if it is incompressible.
const MAX_WORLD_FILE_MIB: u64 = 576;

/// An in-memory file: the path and the bytes of a level, a model or any other input.
#[derive(Clone, Debug)]
pub struct Source {
    /// The file path. If `is_on_disk` is false, only the file name is meaningful.
    pub path: PathBuf,
    /// Whether the content was read from `path`, so that `path` can be watched and saved to.
    pub is_on_disk: bool,
    /// The file content.
    pub bytes: Arc<[u8]>,
}

impl Source {
    /// Reads the whole file at `path`.
    ///
    /// # Errors
    ///
    /// Returns an error if the file cannot be read or exceeds the size limit, which is 576 MiB for
    /// `.world` and `.run` files, and 64 MiB for all others.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, FileError> {
        let path = path.as_ref();
        let convert_error = |error| convert_read_error(error).into_file_error(path);
        let file = fs::File::open(path).map_err(convert_error)?;
        let byte_count = file.metadata().map_err(convert_error)?.len();
        Ok(Self { is_on_disk: true, ..Self::from_reader(path, file, byte_count)? })
    }

    /// Reads `reader` to its end. Returns an error if `declared_bytes` or the actual length exceeds
    /// the size limit for the extension of `path`.
    pub(crate) fn from_reader(
        path: &Path,
        reader: impl Read,
        declared_bytes: u64,
    ) -> Result<Self, FileError> {
        let try_read = || {
            Self::check_size(path, declared_bytes)?;
            let mut bytes = Vec::with_capacity(declared_bytes as usize);
            reader
                .take((get_size_limit_mib(path) << 20) + 1)
                .read_to_end(&mut bytes)
                .map_err(convert_read_error)?;
            Self::check_size(path, bytes.len() as u64)?;
            Ok(Self::named(path, bytes))
        };
        try_read().map_err(|diagnostic: Diagnostic| diagnostic.into_file_error(path))
    }

    /// Returns an error if `byte_count` exceeds the size limit for the extension of `path`.
    pub(crate) fn check_size(path: impl AsRef<Path>, byte_count: u64) -> Result<(), Diagnostic> {
        match get_size_limit_mib(path.as_ref()) {
            limit_mib if byte_count <= limit_mib << 20 => Ok(()),
            limit_mib => Err(Diagnostic::new(format!("larger than the limit of {limit_mib} MiB"))),
        }
    }

    /// Creates a source from `bytes` in memory. `name` appears in error messages, and its extension
    /// selects the file format.
    pub fn named(name: impl Into<PathBuf>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { path: name.into(), is_on_disk: false, bytes: bytes.into().into() }
    }

    /// Computes the CRC-32 of the file content.
    pub fn compute_checksum(&self) -> u32 {
        compute_checksum(&self.bytes)
    }

    /// Returns whether the path has `extension` (without the dot), ignoring ASCII case.
    pub fn has_extension(&self, extension: &str) -> bool {
        self.path.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(extension))
    }

    /// Returns the file name without its directory or extension.
    pub fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Decodes the content in the encoding of its byte-order mark, or as UTF-8 if it has none.
    ///
    /// # Errors
    ///
    /// Returns an error if the content is malformed in that encoding, or has CR-only line endings.
    pub fn decode_text(&self) -> Result<Cow<'_, str>, Diagnostic> {
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&self.bytes);
        if is_malformed {
            let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            let cause = "not UTF-8 text: save the file as UTF-8";
            return Err(Diagnostic::from_offset(&text, offset, cause));
        }
        match text.trim_end().find('\r').filter(|_| !text.contains('\n')) {
            Some(offset) => {
                let cause = "unsupported CR line endings: save the file with LF or CRLF";
                Err(Diagnostic::from_offset(&text, offset, cause))
            }
            None => Ok(text),
        }
    }
}

/// Computes the CRC-32 of `bytes`.
pub fn compute_checksum(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum()
}

fn get_size_limit_mib(path: &Path) -> u64 {
    let extension = path.extension().unwrap_or_default();
    let can_contain_world =
        ["world", "run"].iter().any(|candidate| extension.eq_ignore_ascii_case(candidate));
    if can_contain_world { MAX_WORLD_FILE_MIB } else { MAX_FILE_MIB }
}

pub(super) fn convert_read_error(error: io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot be read: {error}"))
}
