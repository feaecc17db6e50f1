//! Progress across runs: missions, colours, ghosts and the run summary.

pub(super) mod colours;
pub(super) mod ghost;
pub(super) mod missions;
pub(super) mod progress;
pub(super) mod progress_store;
pub(super) mod run_stats;
pub(super) mod run_summary;

use bevy::prelude::*;

pub(super) fn plugin(app: &mut App) {
    app.add_plugins((
        ghost::plugin,
        run_stats::plugin,
        progress_store::plugin,
        missions::plugin,
        colours::plugin,
        run_summary::plugin,
    ));
}
