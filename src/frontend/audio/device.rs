//! Connects the mixer to an audio output device, and reconnects when the device is lost.

use std::{
    sync::{Arc, Weak},
    thread,
    time::Duration,
};

use bevy::prelude::*;

#[cfg(audio_backend = "cpal")]
use super::cpal::open_output_device;
#[cfg(audio_backend = "miniaudio")]
use super::miniaudio::open_output_device;
use super::{Mixer, MixerPlugin};
use crate::engine::AudioDeviceError;

/// A device that requests no samples for this long is considered lost. This is also the interval
/// between connection attempts.
const WATCHDOG_INTERVAL: Duration = Duration::from_secs(2);

/// Stops the device thread when dropped. That thread holds a weak reference to it.
#[derive(Resource, Default)]
struct AudioThreadGuard(Arc<()>);

pub(in crate::frontend) fn plugin(app: &mut App) {
    app.add_plugins(MixerPlugin)
        .init_resource::<AudioThreadGuard>()
        .add_systems(Startup, spawn_device_thread);
}

/// Opens the device on a background thread, since a sound server can be slow to respond.
fn spawn_device_thread(
    mixer: Res<Mixer>,
    device_error: Res<AudioDeviceError>,
    guard: Res<AudioThreadGuard>,
) {
    let mixer = mixer.clone();
    let device_error = device_error.clone();
    let guard = Arc::downgrade(&guard.0);
    thread::spawn(move || run_device_thread(mixer, device_error, guard));
}

/// Plays `mixer` on the default device until `guard` has no strong references, and records an open
/// failure in `device_error`. If the device is lost or fails to open, spawns a thread to retry.
fn run_device_thread(mixer: Mixer, device_error: AudioDeviceError, guard: Weak<()>) {
    let device = open_output_device(mixer.clone());
    let error = device.as_ref().err().inspect(|error| debug!("cannot open audio device: {error}"));
    device_error.set_message(error.map(|_| "cannot open an audio device".to_owned()));
    loop {
        thread::sleep(WATCHDOG_INTERVAL);
        if guard.strong_count() == 0 {
            return;
        }
        if !mixer.take_rendered_flag() {
            break;
        }
    }
    // Retry on a new thread, since dropping a device blocks forever if its server has exited.
    thread::spawn(move || run_device_thread(mixer, device_error, guard));
}
