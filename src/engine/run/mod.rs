//! The current run: its state, events, input, packs and suspension in memory.

mod events;
mod input;
mod messages;
mod packs;
mod report;
mod state;
mod suspend;

use bevy::prelude::*;

pub use events::*;
pub use messages::*;
pub use packs::*;
pub use report::*;
pub use state::*;
pub use suspend::*;

pub(super) fn plugin(app: &mut App) {
    app.add_plugins((
        suspend::plugin,
        input::plugin,
        messages::plugin,
        packs::plugin,
        state::plugin,
    ));
}
