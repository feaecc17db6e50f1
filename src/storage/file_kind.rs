//! Content validators for the file formats that the game writes.

use std::io::{BufRead, Read};

use super::{Diagnostic, Source, source::convert_read_error};

/// A content validator for one file format.
///
/// [`write_file`](super::write_file) validates both the existing file and the new content with it.
pub trait FileKind {
    /// Checks that `content` is in this format, at a supported version.
    ///
    /// # Errors
    ///
    /// Returns an error if `content` cannot be read, is in another format or has a newer version.
    fn validate_content(&self, content: &mut dyn BufRead) -> Result<(), Diagnostic>;

    /// Returns whether the size limit of [`Source::read`] also applies to writes. It must for any
    /// format that the game reads back.
    fn has_size_limit(&self) -> bool {
        true
    }
}

/// A [`FileKind`] for an export format, which is identified by the first bytes of the file.
pub struct FileSignature {
    /// The format name for error messages, with its article, such as "a GIF".
    pub name: &'static str,
    /// Returns whether a prefix of the file, of up to 16 KiB, matches the format.
    pub matches_prefix: fn(&[u8]) -> bool,
}

impl FileKind for FileSignature {
    fn validate_content(&self, content: &mut dyn BufRead) -> Result<(), Diagnostic> {
        /// The prefix length, in bytes. It covers a JSON header line that includes a title and
        /// environment variables.
        const PREFIX_BYTES: u64 = 16 << 10;
        let mut prefix = Vec::new();
        content.take(PREFIX_BYTES).read_to_end(&mut prefix).map_err(convert_read_error)?;
        (self.matches_prefix)(&prefix).ok_or(Diagnostic::new(format!("not {}", self.name)))
    }

    fn has_size_limit(&self) -> bool {
        false
    }
}

/// A [`FileKind`] for a text format, which is validated by the wrapped parser function.
pub struct TextFileKind(pub fn(&str) -> Result<(), Diagnostic>);

impl FileKind for TextFileKind {
    fn validate_content(&self, content: &mut dyn BufRead) -> Result<(), Diagnostic> {
        let file =
            Source::from_reader("".as_ref(), content, 0).map_err(|error| error.diagnostic)?;
        self.0(&file.decode_text()?)
    }
}
