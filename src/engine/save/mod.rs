//! Saves an unfinished run, and restores it exactly.
//!
//! To continue a run, its mode starts again from the same launch. The saved components and resources
//! then replace the ones that the start system has created.

mod autosave;
mod directory;
mod ecs_snapshot;
mod finished;
mod format;
mod index;
mod keyframe_writer;
mod registration;
mod run_file;
mod run_snapshot;
mod save_points;
mod state;
mod suspended;
mod unfinished;
mod value;

use bevy::prelude::*;

use crate::engine::run::RegisterRunResource;

pub use autosave::*;
pub use directory::{mark_save_unusable, relocate_document};
pub use format::*;
pub use index::*;
pub use keyframe_writer::*;
pub use registration::*;
pub use run_file::*;
pub use run_snapshot::*;
pub use save_points::*;
pub use state::*;
pub use suspended::*;
pub use unfinished::*;

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<SavedTypeRegistry>()
        .register_run_resource::<RunSaveState>()
        .init_resource::<SuspendedRuns>()
        .add_plugins((directory::plugin, autosave::plugin, finished::plugin, save_points::plugin));
}
