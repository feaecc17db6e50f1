//! On-screen notifications, and the errors that are printed at exit.

use std::sync::{Arc, Mutex, MutexGuard};

use bevy::{ecs::system::RegisteredSystemError, prelude::*};

pub(super) fn plugin(app: &mut App) {
    app.add_message::<Notice>()
        .add_message::<ErrorResolved>()
        .init_resource::<SharedExitReport>()
        .add_systems(Last, record_errors.in_set(super::EngineSystems::RecordErrors));
}

/// A notification for the player, displayed over the picture for a few seconds.
#[derive(Message, Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    /// An informational message.
    Info(String),
    /// An error message. It is also printed to standard error at exit.
    Error(String),
}

/// Removes the [`Notice::Error`] with this text from the screen and from the exit report.
#[derive(Message)]
pub struct ErrorResolved(pub String);

/// A shared handle to the [`ExitReport`]. It outlives the `App`, which the window runner consumes.
#[derive(Resource, Clone, Default)]
pub struct SharedExitReport(Arc<Mutex<ExitReport>>);

#[derive(Default)]
pub struct ExitReport {
    /// The most recent distinct error messages, oldest first.
    pub errors: Vec<String>,
    /// The process exit code, which is non-zero if a requested operation failed.
    pub exit_code: u8,
}

impl SharedExitReport {
    const MAX_ERROR_COUNT: usize = 20;

    pub fn lock_report(&self) -> MutexGuard<'_, ExitReport> {
        super::lock_mutex(&self.0)
    }
}

pub(crate) fn record_errors(
    mut notices: MessageReader<Notice>,
    mut resolutions: MessageReader<ErrorResolved>,
    exit_report: Res<SharedExitReport>,
) {
    for notice in notices.read() {
        if let Notice::Error(message) = notice {
            let errors = &mut exit_report.lock_report().errors;
            errors.retain(|recorded| recorded != message);
            errors.push(message.clone());
            errors.drain(..errors.len().saturating_sub(SharedExitReport::MAX_ERROR_COUNT));
        }
    }
    for ErrorResolved(message) in resolutions.read() {
        exit_report.lock_report().errors.retain(|recorded| recorded != message);
    }
}

/// Adds the unread [`Notice::Error`]s to the exit report and removes the resolved ones, for an app
/// that may not run another frame.
pub fn record_pending_errors(world: &mut World) {
    _ = world.run_system_cached(record_errors);
}

/// Sends each queued content error as a [`Notice::Error`].
pub fn send_content_errors(world: &mut World) {
    let errors = std::mem::take(&mut world.resource_mut::<crate::packs::ContentErrors>().0);
    world.write_message_batch(errors.into_iter().map(Notice::Error));
}

/// Returns the first line of `error`, since a `BevyError` may continue with a backtrace.
pub fn format_first_line(error: impl ToString) -> String {
    error.to_string().lines().take(1).collect()
}

/// Returns the message of a one-shot system's `error`, without Bevy's prefix.
pub fn describe_system_error<I: SystemInput, O>(error: RegisteredSystemError<I, O>) -> String {
    match error {
        RegisteredSystemError::Failed(error) => format_first_line(error),
        error => format_first_line(error),
    }
}
