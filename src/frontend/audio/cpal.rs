//! cpal audio backend, used on every platform except Linux.

use std::{
    error::Error,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use cpal::{
    ErrorKind, Stream,
    traits::{DeviceTrait, HostTrait, StreamTrait},
};

use super::Mixer;

/// Starts playing `mixer` on the default output device. Dropping the stream stops playback.
pub(super) fn open_output_device(mixer: Mixer) -> Result<Stream, Box<dyn Error>> {
    let device = cpal::default_host().default_output_device().ok_or("no default output device")?;
    // On macOS, requesting a different sample rate would change it system-wide.
    let config = device.default_output_config()?.config();
    let sample_rate = config.sample_rate;
    let channel_count = usize::from(config.channels);
    // Device loss is detected when the mixer stops rendering. When the default device changes,
    // Windows reports an error but keeps the stream running, so the callback must stop rendering.
    let is_invalidated = Arc::new(AtomicBool::new(false));
    let error_flag = is_invalidated.clone();
    let handle_error = move |error: cpal::Error| {
        error_flag.fetch_or(error.kind() == ErrorKind::StreamInvalidated, Relaxed);
    };
    let render_callback = move |output: &mut [f32], _: &_| match is_invalidated.load(Relaxed) {
        true => output.fill(0.0),
        false => mixer.render_with_format(output, sample_rate, channel_count),
    };
    let stream = device.build_output_stream(config, render_callback, handle_error, None)?;
    stream.play()?;
    Ok(stream)
}
