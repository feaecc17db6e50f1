//! Work that must not delay a frame: background jobs, blocking work, file writes and file polling.

mod file_poll;
mod file_writer;
mod job;
mod long_work;

use bevy::prelude::*;

pub use file_poll::*;
pub use file_writer::*;
pub use job::*;
pub use long_work::*;

pub(super) fn plugin(app: &mut App) {
    app.add_plugins((file_writer::plugin, long_work::plugin));
}
