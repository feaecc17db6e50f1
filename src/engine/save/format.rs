//! The saved-run file format.
//!
//! A saved run is a packed file. Its body holds the run's replay so far, which includes the launch
//! and the level, then its [`RunState`] as JSON, and then a nested file for each save point. A run
//! that has not started has no state.

use std::{
    collections::BTreeSet,
    path::Path,
    sync::{Arc, OnceLock},
    time::SystemTime,
};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    RunDocument, RunRevision, RunSaveState, RunState, RunSummary, SaveKind, SavePoint, SaveSlot,
    SavedRevisions, UnfinishedRuns,
};
use crate::{
    engine::{
        mode::{Launch, ModeRegistry},
        replay::{Replay, capture_replay},
        run::{InputMode, Run},
    },
    packs::PackId,
    storage::{
        Diagnostic, FileError, FileKind, HomeDirectory, Source,
        packed::{PackedFormat, create_corruption_error},
    },
};

const FORMAT: PackedFormat<SavedRunHeader> = PackedFormat::new("run", 1);
/// The maximum size of the decompressed body, in bytes.
const MAX_BODY_BYTES: usize = 1 << 30;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SavedRunHeader {
    pub mode: String,
    pub slot: SaveSlot,
    pub label: String,
    pub seed: u64,
    pub saved_at: SystemTime,
    /// The registered names of the saved components and resources.
    #[serde(rename = "needs")]
    pub required_types: BTreeSet<String>,
    pub packs: Vec<PackId>,
    /// The ID of the [`RunFile`](super::RunFile) that wrote the file.
    #[serde(default)]
    pub owner_id: Option<u64>,
    /// The run's summary, or `None` in a file from a release that stored none.
    #[serde(default)]
    pub summary: Option<RunSummary>,
    replay_bytes: usize,
    state_bytes: usize,
    /// The kind, tick and byte length of each save point.
    #[serde(default, skip_serializing_if = "Vec::is_empty", rename = "saves")]
    save_points: Vec<(SaveKind, u32, usize)>,
}

impl SavedRunHeader {
    pub fn from_file(path: &Path) -> Result<Self, Diagnostic> {
        FORMAT.read_header(path)
    }

    fn validate_body_size(&self) -> Result<usize, Diagnostic> {
        let parts = self.save_points.iter().map(|&(.., length)| length).chain([self.state_bytes]);
        let total = parts.fold(self.replay_bytes, usize::saturating_add);
        if total > MAX_BODY_BYTES {
            return Err(Diagnostic::new(format!(
                "larger than the limit of {} MiB",
                MAX_BODY_BYTES >> 20
            )));
        }
        Ok(total)
    }

    fn encode_header_and_body(&self, parts: &[&[u8]]) -> Result<Vec<u8>, Diagnostic> {
        self.validate_body_size()?;
        Ok(FORMAT.encode_file(self, |body| parts.iter().try_for_each(|part| body.write_all(part))))
    }
}

/// A snapshot of an unfinished run, with its replay up to that tick.
pub struct SavedRun {
    header: SavedRunHeader,
    replay: Replay,
    /// The encoded replay. Encoding is slow for a long run, so it is done lazily and cached.
    replay_bytes: OnceLock<Vec<u8>>,
    pub(in crate::engine) state: RunState,
}

/// The data needed to resume a saved run.
pub struct ResumePlan {
    /// The launch to pass to the mode's start system.
    pub launch: Launch,
    /// The state to restore after the start system. `None` if the run has not started, or if its
    /// document has changed since the save.
    pub saved_run: Option<Arc<SavedRun>>,
    pub save_points: Vec<SavePoint>,
    /// The timestamp in the saved run's header.
    pub saved_at: SystemTime,
}

impl SavedRun {
    pub(super) const FILE_KIND: &dyn FileKind = &FORMAT;

    /// Captures the current run.
    pub(super) fn capture_current_run(world: &mut World) -> Result<Self, Diagnostic> {
        let recorded_replay = capture_replay(world);
        let state = RunState::capture_current_run(world)?;
        let current = UnfinishedRuns::query_world(world, |runs| runs.describe_current_run());
        let current = current.ok_or(Diagnostic::new("there is no run"))?;
        let mut replay = recorded_replay
            .unwrap_or_else(|| Replay::from_launch(world.resource::<Run>().launch.clone()));
        replay.launch.file.take_if(|_| state.document.is_some());
        let header = SavedRunHeader {
            mode: current.mode.0.to_owned(),
            slot: current.slot,
            label: current.label,
            seed: current.seed,
            saved_at: SystemTime::now(),
            required_types: state.snapshot.collect_required_types(),
            packs: current.packs,
            owner_id: None,
            summary: current.summary,
            replay_bytes: 0,
            state_bytes: 0,
            save_points: Vec::new(),
        };
        Ok(Self { header, replay, replay_bytes: OnceLock::new(), state })
    }

    /// Encodes the run and its `save_points` as a file owned by `owner_id`.
    pub(super) fn encode_file(
        &self,
        save_points: &[SavePoint],
        owner_id: u64,
    ) -> Result<Vec<u8>, Diagnostic> {
        let replay = self.replay_bytes.get_or_init(|| self.replay.to_bytes());
        let json = serde_json::to_vec(&self.state).map_err(Diagnostic::new)?;
        let mut files = Vec::new();
        let mut save_point_entries = Vec::new();
        for save_point in save_points {
            let file = save_point.run.encode_file(&[], owner_id)?;
            save_point_entries.push((save_point.kind, save_point.tick(), file.len()));
            files.push(file);
        }
        let header = SavedRunHeader {
            saved_at: SystemTime::now(),
            replay_bytes: replay.len(),
            state_bytes: json.len(),
            save_points: save_point_entries,
            owner_id: Some(owner_id),
            ..self.header.clone()
        };
        header.encode_header_and_body(&Vec::from_iter(
            [replay, &json].into_iter().chain(&files).map(Vec::as_slice),
        ))
    }

    /// Encodes a run of `launch` that has not started, and so has no state.
    pub(super) fn encode_launch(
        launch: Launch,
        slot: SaveSlot,
        owner_id: u64,
    ) -> Result<Vec<u8>, Diagnostic> {
        let replay = Replay::from_launch(launch.clone()).to_bytes();
        let header = SavedRunHeader {
            label: launch.format_label(),
            owner_id: Some(owner_id),
            summary: Some(RunSummary::from_successor(&launch)),
            mode: launch.mode,
            slot,
            seed: launch.seed,
            saved_at: SystemTime::now(),
            required_types: default(),
            packs: launch.packs,
            replay_bytes: replay.len(),
            state_bytes: 0,
            save_points: Vec::new(),
        };
        header.encode_header_and_body(&[&replay])
    }

    /// Re-encodes the saved run in `file` so that it refers to `new_document` instead of
    /// `old_document`, with `title` as its label.
    pub(super) fn rewrite_document_reference(
        file: &Source,
        home: &HomeDirectory,
        old_document: &RunDocument,
        new_document: &RunDocument,
        title: &str,
    ) -> Result<Vec<u8>, Diagnostic> {
        let (header, mut body) = FORMAT.open_reader(&file.bytes[..])?;
        let body = body.read_bytes(header.validate_body_size()?)?;
        let (replay, rest) = body.split_at(header.replay_bytes);
        let (json, save_points) = rest.split_at(header.state_bytes);
        let mut state: RunState = serde_json::from_slice(json).map_err(create_corruption_error)?;
        let path = home.to_relative_path(&new_document.path);
        // A checksum that was already stale must stay stale.
        if let Some(document) = &mut state.document {
            document.path.clone_from(&path);
            if document.checksum == old_document.checksum {
                document.checksum = new_document.checksum;
            }
        }
        let json = serde_json::to_vec(&state).map_err(Diagnostic::new)?;
        let header = SavedRunHeader {
            slot: SaveSlot::Document(path),
            label: title.to_owned(),
            state_bytes: json.len(),
            ..header
        };
        header.encode_header_and_body(&[replay, &json, save_points])
    }

    /// Decodes the saved run in `file`, and reads the document or level file that it references.
    pub fn read_resume_plan(
        file: &Source,
        home: Option<&HomeDirectory>,
    ) -> Result<ResumePlan, FileError> {
        let plan = Self::decode_file(&file.bytes, true)
            .map_err(|diagnostic| diagnostic.into_file_error(&file.path))?;
        match plan.saved_run {
            Some(saved) => saved.load_resume_plan(plan.save_points, home),
            None => Ok(plan),
        }
    }

    /// Reads the document or level file that the run references, and returns the plan to resume it.
    pub fn load_resume_plan(
        self: Arc<Self>,
        save_points: Vec<SavePoint>,
        home: Option<&HomeDirectory>,
    ) -> Result<ResumePlan, FileError> {
        let mut plan = ResumePlan {
            launch: self.replay.launch.clone(),
            saved_run: Some(self.clone()),
            save_points,
            saved_at: self.header.saved_at,
        };
        if let Some(document) = &self.state.document {
            let file = Source::read(
                home.map_or(document.path.clone(), |home| home.0.join(&document.path)),
            )?;
            if file.compute_checksum() != document.checksum {
                plan.saved_run = None;
                plan.save_points.clear();
            }
            plan.launch.file = Some(file);
        } else if let Some(embedded) = &mut plan.launch.file {
            match self.state.level_path.as_ref().map(Source::read) {
                Some(Ok(on_disk)) if on_disk.bytes == embedded.bytes => *embedded = on_disk,
                _ => embedded.is_on_disk = false,
            }
        }
        Ok(plan)
    }

    fn decode_file(file: &[u8], allows_save_points: bool) -> Result<ResumePlan, Diagnostic> {
        let (header, mut body) = FORMAT.open_reader(file)?;
        header.validate_body_size()?;
        let encoded_replay = body.read_bytes(header.replay_bytes)?;
        let json = body.read_bytes(header.state_bytes)?;
        let mut save_points = Vec::<SavePoint>::new();
        for &(kind, _, length) in &header.save_points {
            if !allows_save_points || save_points.iter().any(|save_point| save_point.kind == kind) {
                return Err(create_corruption_error("too many save points"));
            }
            let run = Self::decode_file(&body.read_bytes(length)?, false)?.saved_run;
            save_points.push(SavePoint {
                kind,
                run: run.ok_or(create_corruption_error("a save point is empty"))?,
            });
        }
        body.verify_end_of_body()?;
        let replay = Replay::from_source(&Source::named("", &encoded_replay[..]))
            .map_err(|error| error.diagnostic)?;
        let mut plan = ResumePlan {
            launch: replay.launch.clone(),
            saved_run: None,
            save_points,
            saved_at: header.saved_at,
        };
        if !json.is_empty() {
            let state = serde_json::from_slice(&json).map_err(create_corruption_error)?;
            plan.saved_run =
                Some(Arc::new(Self { header, replay, replay_bytes: encoded_replay.into(), state }));
        }
        Ok(plan)
    }

    /// Restores this state and `save_points` into the run that has just been started from the
    /// launch of its [`ResumePlan`].
    pub fn restore_run(
        &self,
        world: &mut World,
        save_points: Vec<SavePoint>,
    ) -> Result<(), Diagnostic> {
        let mode = &world.resource::<ModeRegistry>()[world.resource::<Run>().mode];
        let replay = self.replay.clone().remap_actions(&mode.actions);
        let state = &self.state;
        state.restore_run(world)?;
        let mut run = world.resource_mut::<Run>();
        run.input_mode =
            if state.is_recorded { InputMode::Recorded } else { InputMode::Unrecorded };
        // The recording continues from its original launch, and not from the document.
        if state.is_recorded && state.document.is_some() {
            run.launch.file = None;
        }
        let revision = Some(RunRevision::new(
            world.resource(),
            world.resource(),
            replay.recording.pending_look,
        ));
        let mut save_state = world.resource_mut::<RunSaveState>();
        save_state.save_points = save_points;
        save_state.revisions = SavedRevisions { last_saved: revision, last_closed: revision };
        world.insert_resource(replay.recording);
        Ok(())
    }
}
