//! The single exit path. The current run is saved however the app exits, even on a panic.

use std::panic::{self, AssertUnwindSafe};

use bevy::{ecs::schedule::ScheduleLabel, prelude::*};

use super::close_current_run;
use crate::engine::{
    app::{IsShuttingDown, Notice, Panicked, SharedExitReport, record_pending_errors},
    tasks::{FileWriter, finish_long_work, send_write_notices},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(GuardedMain, run_guarded_frame);
    app.main_mut().update_schedule = Some(GuardedMain.intern());
}

/// A schedule that wraps Bevy's `Main`, to intercept every `AppExit` and panic while the world
/// still exists.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct GuardedMain;

fn run_guarded_frame(world: &mut World) {
    if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(|| world.run_schedule(Main))) {
        world.insert_resource(Panicked);
        // Saving may panic too, and must not hide the original panic.
        _ = panic::catch_unwind(AssertUnwindSafe(|| save_run_and_exit(world, AppExit::error())));
        panic::resume_unwind(payload);
    }
    let exits = world.resource::<Messages<AppExit>>();
    if let Some(exit) = exits.get_cursor().read(exits).max_by_key(|exit| exit.is_error()).cloned() {
        save_run_and_exit(world, exit);
    }
}

/// Closes the current run, flushes every write, records any errors and the exit code in the exit
/// report, and sends `exit`. A second call does nothing.
pub fn save_run_and_exit(world: &mut World, exit: AppExit) {
    if world.resource::<IsShuttingDown>().0 {
        return;
    }
    finish_long_work(world);
    close_current_run(world);
    let writer = world.resource::<FileWriter>().clone();
    // The first attempts must finish before the flush, so that each failed write gets a retry.
    writer.wait_for_pending_writes();
    writer.flush_writes();
    _ = world.run_system_cached(send_write_notices);
    let errors = writer.collect_errors();
    let exit_report = world.resource::<SharedExitReport>();
    match exit {
        AppExit::Error(code) => exit_report.lock_report().exit_code = code.get(),
        AppExit::Success if !errors.is_empty() => exit_report.lock_report().exit_code = 1,
        AppExit::Success => {}
    }
    let describe_loss = |error| Notice::Error(format!("Exited with unsaved changes: {error}"));
    world.write_message_batch(errors.into_iter().map(describe_loss));
    record_pending_errors(world);
    world.resource_mut::<IsShuttingDown>().0 = true;
    world.write_message(exit);
}
