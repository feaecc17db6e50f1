//! The error of a request.

use super::DataLossWarning;
use crate::{engine::mode::ModeLookupError, packs::MissingPackError, storage::FileError};

/// The reason why a [`Request`](super::Request) has failed. The current run is unchanged.
#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    /// The current run has no save point of the requested kind.
    #[error("there is no save to load")]
    NoSave,
    /// The requested mode or level does not exist.
    #[error(transparent)]
    Lookup(#[from] ModeLookupError),
    /// A file could not be read or is invalid.
    #[error(transparent)]
    File(#[from] FileError),
    /// The mode's start system has returned this error message.
    #[error("{0}")]
    StartFailed(String),
    /// The run needs a pack that is not installed.
    #[error(transparent)]
    MissingPack(#[from] MissingPackError),
    /// A replay cannot start. The fields are the cause and the replay's stored result.
    #[error("the replay cannot be played by these rules: {0}. Its stored result is: {1}")]
    UnplayableReplay(Box<Self>, String),
    /// The request would lose unsaved work. It is executed if it is sent again.
    #[error(transparent)]
    UnsavedChanges(#[from] DataLossWarning),
}
