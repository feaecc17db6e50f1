//! Error types for files, with an optional line and column.

use std::{fmt, path::PathBuf};

/// An error message about the content of a file, with an optional line and column.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct Diagnostic {
    /// The 1-based line and column, or `None` if the error applies to the whole file.
    pub position: Option<(usize, usize)>,
    /// The user-facing error message.
    pub cause: String,
}

impl Diagnostic {
    /// Creates a diagnostic with the message `cause` and no position.
    pub fn new(cause: impl fmt::Display) -> Self {
        Self { position: None, cause: cause.to_string() }
    }

    /// Creates a diagnostic at the 1-based `line` and `column`.
    pub fn from_position(line: usize, column: usize, cause: impl fmt::Display) -> Self {
        Self { position: Some((line, column)), cause: cause.to_string() }
    }

    /// Creates a diagnostic at the line and column of byte `offset` in `text`.
    pub fn from_offset(text: &str, offset: usize, cause: impl fmt::Display) -> Self {
        let prefix = &text[..text.floor_char_boundary(offset)];
        let last_line = prefix.rsplit('\n').next().unwrap_or_default();
        Self::from_position(prefix.matches('\n').count() + 1, last_line.chars().count() + 1, cause)
    }

    /// Converts this diagnostic to a [`FileError`] for the file at `path`.
    pub fn into_file_error(self, path: impl Into<PathBuf>) -> FileError {
        FileError { path: path.into(), diagnostic: self }
    }
}

/// A [`Diagnostic`] with a file path, displayed as `path:line:column: cause`.
#[derive(Clone, Debug, thiserror::Error)]
pub struct FileError {
    /// The path of the file that caused the error.
    pub path: PathBuf,
    /// The error message and its position in the file.
    pub diagnostic: Diagnostic,
}

impl fmt::Display for FileError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&escape_control_characters(&self.path.to_string_lossy()))?;
        if let Some((line, column)) = self.diagnostic.position {
            write!(formatter, ":{line}:{column}")?;
        }
        write!(formatter, ": {}", escape_control_characters(&self.diagnostic.cause))
    }
}

/// Escapes the control characters, line separators and bidirectional overrides in `text`, so that
/// it prints as one line and cannot inject terminal escape sequences.
pub fn escape_control_characters(text: &str) -> String {
    let escape_character = |character: char| {
        let needs_escape = character.is_control()
            || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if needs_escape { character.escape_default().to_string() } else { character.to_string() }
    };
    text.chars().map(escape_character).collect()
}
