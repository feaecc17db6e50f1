//! Exports a screen as a PNG, and a replay as a GIF or an asciicast.

pub(crate) mod asciicast;
pub(crate) mod gif;
pub(super) mod png;
mod replay_frames;
pub(super) mod screenshot;
