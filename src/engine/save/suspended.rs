//! The unfinished runs that are suspended in memory.

use std::sync::Arc;

use bevy::prelude::*;

use super::{RunSaveState, UnfinishedRun, can_be_continued, is_fully_saved};
use crate::{
    engine::{
        app::ModeId,
        run::{Run, SuspendedRun},
        tasks::{FileWriter, submit_write},
    },
    storage::HomeDirectory,
};

#[derive(Resource, Default)]
pub struct SuspendedRuns {
    /// The runs, in order of suspension.
    runs: Vec<SuspendedRun>,
    pub(super) last_played_mode: Option<ModeId>,
}

impl SuspendedRuns {
    pub(super) fn iter_runs_newest_first(&self) -> impl Iterator<Item = (&Run, &RunSaveState)> {
        self.runs
            .iter()
            .rev()
            .map(|suspended| (&suspended.run, RunSaveState::get_suspended_state(suspended)))
    }

    /// Removes and returns the run that `requested` describes, if it is suspended.
    pub fn take_run(&mut self, requested: &UnfinishedRun) -> Option<SuspendedRun> {
        let index = self.runs.iter().rposition(|suspended| {
            requested.matches_run(&suspended.run, RunSaveState::get_suspended_state(suspended))
        })?;
        Some(self.runs.remove(index))
    }
}

/// Adds `suspended` to [`SuspendedRuns`] if it can be continued, and otherwise discards it. Records
/// its mode as the last one played.
pub fn store_suspended_run(world: &mut World, suspended: SuspendedRun) {
    let mut suspended_runs = world.resource_mut::<SuspendedRuns>();
    suspended_runs.last_played_mode = Some(suspended.run.mode);
    match can_be_continued(&suspended.run) {
        true => suspended_runs.runs.push(suspended),
        false => suspended.discard_run(world),
    }
}

/// Frees each suspended run of the current mode that the current run replaces or that is fully saved.
/// With `abandons_edits`, also frees those that have unwritten edits.
pub fn evict_suspended_runs(world: &mut World, abandons_edits: bool) {
    for suspended in std::mem::take(&mut world.resource_mut::<SuspendedRuns>().runs) {
        let state = RunSaveState::get_suspended_state(&suspended);
        let is_evicted = suspended.run.mode == world.resource::<Run>().mode
            && (Arc::ptr_eq(&state.file, &world.resource::<RunSaveState>().file)
                || is_fully_saved(&suspended.run, state, world.resource())
                || (abandons_edits && state.has_unwritten_edits));
        match is_evicted {
            true => suspended.discard_run(world),
            false => world.resource_mut::<SuspendedRuns>().runs.push(suspended),
        }
    }
}

impl UnfinishedRun {
    /// Deletes the run from memory and from disk. It must not be the current run.
    pub(crate) fn delete_run(&self, world: &mut World) {
        if let Some(suspended) = world.resource_mut::<SuspendedRuns>().take_run(self) {
            suspended.discard_run(world);
        }
        if let Some(home) = world.get_resource::<HomeDirectory>() {
            submit_write(world, self.file.clone().create_removal_write(home.clone()));
            // Block until the file is removed, because the menu rereads the directory immediately.
            world.resource::<FileWriter>().wait_for_pending_writes();
        }
    }
}
