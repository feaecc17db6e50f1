//! Recorded input that carries data, such as a typed colour or a clicked position.

use bevy::prelude::*;
use serde::Serialize;
use serde_json::Value;

/// A queue of serialisable input commands (cues) for the next tick, which reads them with
/// [`Actions::cues`](crate::engine::Actions::cues).
///
/// Replays record cues like key input. Use them to change a run from a system that depends on the
/// screen or that runs while the game is paused.
#[derive(Resource, Default)]
pub struct Cues(pub(in crate::engine) Vec<Value>);

impl Cues {
    /// Queues `cue` for the next tick. Use an enum variant, so that its serialised name
    /// distinguishes it from other cues.
    pub fn send(&mut self, cue: impl Serialize) {
        match serde_json::to_value(cue) {
            Ok(cue) => self.0.push(cue),
            Err(error) => warn!("cannot serialise cue as JSON: {error}"),
        }
    }
}
