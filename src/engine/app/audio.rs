//! The message that requests a sound effect, and the audio device's error state. The front end does
//! the playback.

use std::sync::{Arc, Mutex};

use bevy::prelude::*;

use super::lock_mutex;

pub(super) fn plugin(app: &mut App) {
    app.add_message::<PlaySound>().init_resource::<AudioDeviceError>();
}

/// A request to play a sound effect from `assets/sounds`, from a pack, or added with
/// [`AddSound`](crate::packs::AddSound).
#[derive(Message, Clone, Copy, Debug, PartialEq)]
pub struct PlaySound {
    /// The name of the sound effect.
    pub name: &'static str,
    /// The volume, from 0 (silent) to 1 (full).
    pub volume: f32,
    /// The stereo pan, from -1 (left) to 1 (right).
    pub pan: f32,
}

impl PlaySound {
    /// Creates a request to play the effect `name` at full volume, with centre pan.
    pub fn new(name: &'static str) -> Self {
        Self { name, volume: 1.0, pan: 0.0 }
    }
}

/// The error message of the audio device, if it has failed. Clones share the value, so that the
/// device's thread can set it.
#[derive(Resource, Clone, Default)]
pub struct AudioDeviceError(Arc<Mutex<Option<String>>>);

impl AudioDeviceError {
    pub fn message(&self) -> Option<String> {
        lock_mutex(&self.0).clone()
    }

    pub fn set_message(&self, message: Option<String>) {
        *lock_mutex(&self.0) = message;
    }
}
