//! Best results, and the replays of the best and the last runs.

mod high_scores;
mod results;

use bevy::prelude::*;

pub use high_scores::*;
pub use results::NewRecord;

pub(super) fn plugin(app: &mut App) {
    app.add_plugins((high_scores::plugin, results::plugin));
}
