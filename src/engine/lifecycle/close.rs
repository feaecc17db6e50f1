//! Triggers the closing events of the current run, and saves it before it is replaced.

use std::path::Path;

use bevy::prelude::*;

use super::{UnsavedWork, commit::commit_switch, has_unsaved_work};
use crate::engine::{
    app::ModeId,
    run::{Closing, ClosingSoon, Run},
    save::{SaveSlot, SuspendedRuns, UnfinishedRuns, autosave_run, save_closed_run},
    tasks::{FileWriter, LongWorkQueue, finish_long_work},
};

/// Finishes any long work, triggers [`ClosingSoon`] so that the mode can write its document, and
/// autosaves the current run, if any. Blocks until every pending write has been attempted.
pub fn save_current_run(world: &mut World) {
    finish_long_work(world);
    trigger_closing_soon_event(world);
    if let Some((_, work)) = world.resource_mut::<LongWorkQueue>().take_queued_work() {
        work()(world);
    }
    autosave_run(world);
    world.resource::<FileWriter>().wait_for_pending_writes();
}

/// Saves the current run, then unloads any run of `mode` whose document is at `path`, so that the
/// file can be renamed or deleted. Returns whether it unloaded the current run, in which case the
/// main menu is now open.
///
/// # Errors
///
/// If `mode` has work that could not be saved.
pub fn close_document(world: &mut World, mode: ModeId, path: &Path) -> Result<bool, UnsavedWork> {
    save_current_run(world);
    if has_unsaved_work(world, mode) {
        return Err(UnsavedWork(mode));
    }
    let slot = SaveSlot::from_document(world.get_resource(), path);
    let found = UnfinishedRuns::query_world(world, |runs| {
        let run = runs.list_all_runs().into_iter().find(|run| run.is_in_slot(mode, &slot))?;
        Some((runs.is_current(&run), run))
    });
    let Some((is_current, run)) = found else { return Ok(false) };
    if is_current {
        commit_switch(world, None);
    }
    world.resource::<FileWriter>().wait_for_pending_writes();
    while let Some(suspended) = world.resource_mut::<SuspendedRuns>().take_run(&run) {
        suspended.discard_run(world);
    }
    Ok(is_current)
}

pub(super) fn trigger_closing_soon_event(world: &mut World) {
    if world.contains_resource::<Run>() {
        world.trigger(ClosingSoon);
        world.flush();
    }
}

pub(super) fn trigger_closing_event(world: &mut World) {
    world.trigger(Closing);
    world.flush();
}

/// Triggers [`Closing`] and queues the final save of the current run, if there is one.
pub(super) fn close_current_run(world: &mut World) {
    if world.contains_resource::<Run>() {
        trigger_closing_event(world);
        save_closed_run(world);
    }
}
