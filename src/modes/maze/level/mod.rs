//! The current level: loading, spawning, doors, mechanisms and completion.

pub(super) mod appearance;
pub(super) mod checkpoints;
pub(super) mod completion;
pub(super) mod doors;
pub(super) mod hot_reload;
pub(super) mod loading;
pub(super) mod mechanisms;
pub(super) mod spawn;
pub(super) mod stats;
pub(super) mod triggers;
pub(super) mod validation;

use bevy::prelude::*;

pub(super) fn plugin(app: &mut App) {
    app.add_plugins((
        appearance::plugin,
        doors::plugin,
        checkpoints::plugin,
        triggers::plugin,
        mechanisms::plugin,
        completion::plugin,
        stats::plugin,
        validation::plugin,
        hot_reload::plugin,
        spawn::plugin,
    ));
}
