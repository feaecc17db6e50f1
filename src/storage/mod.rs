//! File I/O: size-limited reads, validated atomic writes, and errors with a line and a column.
//!
//! | Task | API |
//! |---|---|
//! | Read a whole file | [`Source`] |
//! | Write a file atomically | [`write_file`], with a [`FileKind`] that validates the content |
//! | Store a file next to the player's settings and scores | [`HomeDirectory`] |
//! | Save on a background thread | [`SaveQueue`] |
//! | Detect modifications | [`PollingFileWatcher`] |
//! | Report invalid content | [`Diagnostic`], [`FileError`] |
//! | Define a versioned format | [`parse_versioned_toml`], [`packed`] |
//!
//! # Examples
//!
//! ```
//! use glyphdelve::storage::{Diagnostic, HomeDirectory, TextFileKind};
//!
//! fn parse_count(text: &str) -> Result<u32, Diagnostic> {
//!     text.parse().map_err(Diagnostic::new)
//! }
//!
//! let file_kind = TextFileKind(|text| parse_count(text).map(drop));
//! let directory = tempfile::tempdir()?;
//! let home = HomeDirectory::from_path(directory.path());
//!
//! home.write_file("count.txt", &file_kind, b"42")?;
//! // Content that fails validation is rejected, and the existing file is unchanged.
//! assert!(home.write_file("count.txt", &file_kind, b"invalid").is_err());
//! assert_eq!(home.parse_file("count.txt", parse_count)?, Some(42));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod diagnostic;
mod file_kind;
mod home;
pub mod packed;
mod queue;
mod source;
mod temp_file;
mod toml_text;
mod watcher;
mod write;

pub(crate) use diagnostic::escape_control_characters;
pub use diagnostic::{Diagnostic, FileError};
pub use file_kind::{FileKind, FileSignature, TextFileKind};
pub use home::HomeDirectory;
pub use queue::SaveQueue;
pub use source::{Source, compute_checksum};
pub(crate) use temp_file::remove_stale_temp_files;
pub use toml_text::parse_versioned_toml;
pub(crate) use toml_text::{convert_toml_error, parse_toml};
pub use watcher::{FileFingerprint, PollingFileWatcher};
pub(crate) use write::{check_path_writable, is_same_file, is_stream, write_file_streaming};
pub use write::{create_directory, write_file};
