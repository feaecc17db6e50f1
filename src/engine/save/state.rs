//! The per-run state of the save system.

use std::{path::PathBuf, sync::Arc};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{RunFile, SaveKind, SavePoint, SavedRevisions};
use crate::engine::run::SuspendedRun;

/// The file in which a mode stores a run's work, such as a world of the builder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunDocument {
    /// The path of the file. In a saved run it is relative to the home directory, if it is inside it.
    pub path: PathBuf,
    /// The [checksum](crate::storage::compute_checksum) of the content that the run last read or wrote.
    pub checksum: u32,
}

/// Controls how the current run is saved. It exists whenever [`Run`](crate::engine::Run) does, and a
/// mode's start system may change its public fields.
#[derive(Resource, Default)]
pub struct RunSaveState {
    /// Whether checkpoints and quick saves can be created for this run.
    pub allows_save_points: bool,
    /// The file that holds the run's work. If it is set, a saved run contains no level and starts from
    /// this file. If the file has changed since the save, the rest of the saved state is ignored.
    pub document: Option<RunDocument>,
    /// Whether the run has edits that are not in `document` yet. The run is not saved while this is
    /// true, because its state would not match that file.
    pub has_unwritten_edits: bool,
    /// Whether the run has no progress to preserve, so that a new run of its level may replace it.
    pub is_disposable: bool,
    pub(in crate::engine) file: Arc<RunFile>,
    pub(in crate::engine) revisions: SavedRevisions,
    /// The save points, oldest first.
    pub(in crate::engine) save_points: Vec<SavePoint>,
}

impl RunSaveState {
    /// Iterates over the kind and the tick of each save point, from the newest to the oldest.
    pub fn iter_save_points(&self) -> impl Iterator<Item = (SaveKind, u32)> {
        self.save_points.iter().rev().map(|point| (point.kind, point.tick()))
    }

    pub(in crate::engine) fn get_suspended_state(suspended: &SuspendedRun) -> &Self {
        suspended.get_resource().expect("every run is started with a `RunSaveState`")
    }
}
