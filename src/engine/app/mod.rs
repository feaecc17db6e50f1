//! The app's schedule, states, fixed timestep and notices. This layer does not depend on runs.

mod audio;
mod exit;
mod interpolation;
mod mutex;
mod notices;
mod redraw;
mod schedule;
mod screen_size;
mod startup;
mod states;
mod time;

use bevy::prelude::*;

pub use audio::*;
pub use exit::*;
pub use interpolation::*;
pub use mutex::*;
pub use notices::*;
pub use redraw::*;
pub use schedule::*;
pub use screen_size::*;
pub use startup::*;
pub use states::*;
pub use time::*;

pub(super) fn plugin(app: &mut App) {
    app.add_plugins((
        audio::plugin,
        exit::plugin,
        notices::plugin,
        redraw::plugin,
        schedule::plugin,
        screen_size::plugin,
        startup::plugin,
        states::plugin,
        time::plugin,
    ));
}
