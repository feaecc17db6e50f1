//! Mode definitions, the mode registry, launch parameters and leaderboard keys.

mod choice;
mod definition;
mod launch;
mod leaderboard;
mod registry;

use bevy::prelude::*;

pub use choice::*;
pub use definition::*;
pub use launch::*;
pub use leaderboard::*;
pub use registry::*;

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<ModeRegistry>().init_resource::<SeedOverride>();
}
