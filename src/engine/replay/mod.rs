//! Records the input of every run, and plays recordings back.

mod file;
mod keyframes;
mod long_work;
mod playback;
mod recording;
mod recording_output;

use bevy::prelude::*;

pub use file::*;
pub use keyframes::*;
pub use long_work::*;
pub use playback::*;
pub use recording::*;
pub use recording_output::*;

pub(super) fn plugin(app: &mut App) {
    app.add_plugins((
        long_work::plugin,
        playback::plugin,
        recording::plugin,
        recording_output::plugin,
    ));
}

/// Present while a replay is being exported, which disables the menus and the playback keys.
#[derive(Resource)]
pub struct ExportInProgress;

/// A message that requests a GIF of the last [`Self::DURATION_SECONDS`] seconds of the current run.
/// It is registered only if GIF export is available.
#[derive(Message, Clone)]
pub struct SaveGif;

impl SaveGif {
    pub const DURATION_SECONDS: u32 = 15;
}
