//! Saves the current run: at each pause, at intervals during play, and when it is closed.

use std::sync::Arc;

use bevy::prelude::*;

use super::{RunSaveState, SavedRun, SavedTypeRegistry};
use crate::{
    engine::{
        app::{EngineSystems, Panicked, Phase, TICKS_PER_SECOND},
        input::InputBuffer,
        run::Run,
        tasks::{FileWrite, FileWriter, WriteStatus, submit_write},
    },
    storage::{Diagnostic, HomeDirectory},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Last, autosave_run.run_if(is_autosave_due).in_set(EngineSystems::Autosave));
}

/// The interval between autosaves, in ticks. It is 5 s below the documented limit of 30 s, to allow
/// for the write.
const AUTOSAVE_INTERVAL_TICKS: u32 = 25 * TICKS_PER_SECOND;

/// Identifies a state of a run, to detect whether there is anything new to save.
#[derive(Clone, Copy, PartialEq)]
pub struct RunRevision {
    tick: u32,
    untracked_change_count: u32,
    /// The mouse rotation that no tick has consumed yet, in millidegrees.
    pending_look: IVec2,
    document_checksum: Option<u32>,
}

impl RunRevision {
    pub(super) fn new(run: &Run, state: &RunSaveState, pending_look: IVec2) -> Self {
        Self {
            tick: run.tick,
            untracked_change_count: run.untracked_change_count,
            pending_look,
            document_checksum: state.document.as_ref().map(|document| document.checksum),
        }
    }

    pub(super) fn from_current_run(world: &World) -> Self {
        Self::new(world.resource(), world.resource(), world.resource::<InputBuffer>().pending_look)
    }
}

/// The revisions at which a run was last saved.
#[derive(Clone, Copy, Default)]
pub struct SavedRevisions {
    /// The revision of the last save of any kind.
    pub(super) last_saved: Option<RunRevision>,
    /// The revision at which the run was last closed or loaded. An autosave does not count, because
    /// observers of `Closing` may change saved state without a tick.
    pub(super) last_closed: Option<RunRevision>,
}

fn is_autosave_due(
    run: Option<Res<Run>>,
    state: Option<Res<RunSaveState>>,
    phase: Res<State<Phase>>,
) -> bool {
    run.zip(state).is_some_and(|(run, state)| {
        let saved_tick = state.revisions.last_saved.map_or(0, |revision| revision.tick);
        *phase == Phase::Paused || run.tick.abs_diff(saved_tick) >= AUTOSAVE_INTERVAL_TICKS
    })
}

/// Queues a save of the current run, if it is saveable and has changed since its last save.
pub fn autosave_run(world: &mut World) {
    if let Some(state) = world.get_resource::<RunSaveState>()
        && state.revisions.last_saved != Some(RunRevision::from_current_run(world))
    {
        queue_run_save(world);
    }
}

/// Queues a save of the current run after `Closing`, unless it is unchanged since it was last
/// closed or loaded. An idle process therefore writes no stale copy of a run that another process
/// has continued.
pub fn save_closed_run(world: &mut World) {
    let revision = Some(RunRevision::from_current_run(world));
    if world.resource::<RunSaveState>().revisions.last_closed != revision && queue_run_save(world) {
        world.resource_mut::<RunSaveState>().revisions.last_closed = revision;
    }
}

/// Returns whether the file of the suspended `run` holds its complete state.
pub(super) fn is_fully_saved(run: &Run, state: &RunSaveState, writer: &FileWriter) -> bool {
    let is_current = |revision: RunRevision| {
        revision.tick == run.tick && revision.untracked_change_count == run.untracked_change_count
    };
    state.revisions.last_closed.is_some_and(is_current)
        && writer.query_status(&state.file.format_write_key()) == WriteStatus::Done
}

/// Queues a write of the current run and returns true. Returns false after a panic, if there is no
/// home directory, if the mode has no saved types, or if the run is over, is temporary or has
/// unwritten edits.
fn queue_run_save(world: &mut World) -> bool {
    let run = world.resource::<Run>();
    // After a panic the state may be corrupt, and must not replace the last good save.
    let is_saveable = !world.contains_resource::<Panicked>()
        && !world.resource::<RunSaveState>().has_unwritten_edits
        && !run.is_over()
        && !run.is_temporary()
        && world.resource::<SavedTypeRegistry>().0.contains_key(&run.mode);
    let Some(home) = world.get_resource::<HomeDirectory>().filter(|_| is_saveable).cloned() else {
        return false;
    };
    let saved_run = SavedRun::capture_current_run(world).map(Arc::new);
    submit_write(world, create_run_write(world.resource(), world.resource(), home, saved_run));
    let revision = RunRevision::from_current_run(world);
    world.resource_mut::<RunSaveState>().revisions.last_saved = Some(revision);
    true
}

/// Returns a write that stores the newest save point of `run` as its file, if it has one.
pub(super) fn create_save_point_write(
    run: &Run,
    state: &RunSaveState,
    home: &HomeDirectory,
) -> Option<FileWrite> {
    let saved_run = state.save_points.last()?.run.clone();
    Some(create_run_write(run, state, home.clone(), Ok(saved_run)))
}

fn create_run_write(
    run: &Run,
    state: &RunSaveState,
    home: HomeDirectory,
    saved_run: Result<Arc<SavedRun>, Diagnostic>,
) -> FileWrite {
    let save_points = state.save_points.clone();
    state.file.clone().create_write(home, run.mode, run.launch.format_label(), move |owner_id| {
        saved_run.clone()?.encode_file(&save_points, owner_id)
    })
}
