//! Kill and secret counters for the current level.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    engine::RegisterSaved,
    modes::maze::MODE,
    world::{DoorType, Level},
};

pub(super) fn plugin(app: &mut App) {
    app.register_saved(MODE).resource::<LevelStats>("tally");
}

/// Kill and secret counters for the current level.
#[derive(Resource, Serialize, Deserialize)]
pub(crate) struct LevelStats {
    pub kills: ProgressCount,
    pub secrets: ProgressCount,
}

/// A progress counter, displayed as "`completed` of `total`".
#[derive(Serialize, Deserialize)]
pub(crate) struct ProgressCount {
    #[serde(rename = "found")]
    pub completed: usize,
    #[serde(rename = "of")]
    pub total: usize,
}

impl LevelStats {
    /// Creates zeroed counters whose totals are the enemy and secret door counts of `level`.
    pub fn new(level: &Level) -> Self {
        let enemy_count = level
            .cells_with(|tile| tile.thing.as_ref().is_some_and(|kind| kind.enemy.is_some()))
            .count();
        let secret_count = level.cells_with(|tile| tile.door == Some(DoorType::Secret)).count();
        Self {
            kills: ProgressCount { completed: 0, total: enemy_count },
            secrets: ProgressCount { completed: 0, total: secret_count },
        }
    }

    /// Returns `(label, value)` rows for the result screen, omitting counters whose total is 0.
    pub fn format_details(&self) -> Vec<(&'static str, String)> {
        [("Kills", &self.kills), ("Secrets", &self.secrets)]
            .into_iter()
            .filter(|(_, count)| count.total > 0)
            .map(|(label, count)| (label, format!("{} of {}", count.completed, count.total)))
            .collect()
    }
}
