//! The description of a run that can be continued.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use serde::{Deserialize, Serialize};

use super::{RunFile, RunSaveState};
use crate::{
    engine::{
        app::{ModeId, clock},
        mode::{Launch, LeaderboardKey, Mode},
        run::Run,
    },
    packs::PackId,
    storage::HomeDirectory,
};

/// The level or the document that a run belongs to. A level can have several unfinished runs, and a
/// document has at most one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SaveSlot {
    Level(LeaderboardKey),
    /// The document's path, relative to the home directory if the document is inside it.
    Document(PathBuf),
}

impl SaveSlot {
    pub fn from_launch(mode: &Mode, launch: &Launch) -> Self {
        Self::Level(LeaderboardKey::from_launch_unversioned(mode, launch))
    }

    pub fn from_document(home: Option<&HomeDirectory>, path: &Path) -> Self {
        Self::Document(home.map_or(path.to_owned(), |home| home.to_relative_path(path)))
    }
}

/// The properties that distinguish the runs of one level.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct RunSummary {
    pub(super) tick: u32,
    /// See [`Launch::compute_options_checksum`].
    pub(super) launch_checksum: u32,
    /// Whether the run started with the inventory of an earlier level.
    is_carried_over: bool,
    /// See [`RunSaveState::is_disposable`].
    pub(super) is_disposable: bool,
}

impl RunSummary {
    pub(super) fn from_run(run: &Run, state: &RunSaveState) -> Self {
        Self {
            tick: run.tick,
            launch_checksum: run.launch.compute_options_checksum(),
            is_carried_over: run.restart_launch.is_some(),
            is_disposable: state.is_disposable,
        }
    }

    /// Returns the summary of the unplayed run of `launch` that follows a win.
    pub(super) fn from_successor(launch: &Launch) -> Self {
        let launch_checksum = launch.compute_options_checksum();
        Self { tick: 0, launch_checksum, is_carried_over: true, is_disposable: false }
    }
}

/// A run that can be continued: the current run, one that is suspended in memory, or a saved one.
#[derive(Clone, Debug)]
pub struct UnfinishedRun {
    pub(crate) mode: ModeId,
    pub(in crate::engine) slot: SaveSlot,
    /// The display name of the run's level.
    pub(crate) label: String,
    pub(crate) seed: u64,
    pub(super) packs: Vec<PackId>,
    /// The run's summary, or `None` for a file from a release that stored none.
    pub(super) summary: Option<RunSummary>,
    /// The time of the save, or `None` for a run that is in memory.
    pub(super) saved_at: Option<SystemTime>,
    pub(in crate::engine) file: Arc<RunFile>,
}

impl UnfinishedRun {
    /// Returns the label, followed by the run's non-default settings and its packs.
    pub(crate) fn format_full_label(&self) -> String {
        let qualifiers = match &self.slot {
            SaveSlot::Level(key) => &key.qualifiers[..],
            SaveSlot::Document(_) => &[],
        };
        [std::slice::from_ref(&self.label), qualifiers].concat().join(", ")
    }

    /// Returns the play time, the seed and the origin, which distinguish the runs of one level.
    pub(crate) fn describe_progress(&self) -> String {
        let play_time = self.summary.map(|summary| clock(summary.tick));
        let seed = (self.seed != 0).then(|| format!("seed {}", self.seed));
        let is_carried_over = self.summary.is_some_and(|summary| summary.is_carried_over);
        let origin = is_carried_over.then(|| "carried over".to_owned());
        Vec::from_iter([play_time, seed, origin].into_iter().flatten()).join(", ")
    }

    /// Returns a sentence with the local date and time of the save, or "Played in this session."
    /// for a run that is in memory.
    pub(crate) fn describe_save_time(&self) -> String {
        let saved_at = self.saved_at.and_then(|time| jiff::ZonedDateTime::try_from(time).ok());
        saved_at.map_or("Played in this session.".to_owned(), |time| {
            format!("Saved on {} at {:02}:{:02}.", time.date(), time.hour(), time.minute())
        })
    }

    pub(crate) fn has_document(&self) -> bool {
        matches!(self.slot, SaveSlot::Document(_))
    }

    /// Returns whether the run has a summary and is at tick 0.
    pub(in crate::engine) fn is_unplayed(&self) -> bool {
        self.summary.is_some_and(|summary| summary.tick == 0)
    }

    pub(in crate::engine) fn is_in_slot(&self, mode: ModeId, slot: &SaveSlot) -> bool {
        self.mode == mode && self.slot == *slot
    }

    /// Returns whether the in-memory `run` can be continued, and its save state `state` has the
    /// same file as this run.
    pub(super) fn matches_run(&self, run: &Run, state: &RunSaveState) -> bool {
        can_be_continued(run) && Arc::ptr_eq(&self.file, &state.file)
    }
}

pub(super) fn can_be_continued(run: &Run) -> bool {
    !run.is_over() && !run.is_temporary()
}
