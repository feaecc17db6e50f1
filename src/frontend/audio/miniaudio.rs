//! miniaudio backend for Linux. It builds without system audio headers.

use maudio::{
    MaResult,
    audio::sample_rate::SampleRate,
    backend::Backend,
    context::ContextBuilder,
    device::{
        Device,
        device_builder::{DeviceBuilder, DeviceBuilderOps},
    },
};

use super::Mixer;

/// miniaudio's default list includes a null backend, which would mask the absence of a device.
const BACKENDS: [Backend; 3] = [Backend::PulseAudio, Backend::Alsa, Backend::Jack];

/// Starts playing `mixer` on the default output device. Dropping the device stops playback.
pub(super) fn open_output_device(mixer: Mixer) -> MaResult<Device<f32>> {
    super::suppress_logs::suppress_library_logs();
    let context = ContextBuilder::new().preferred_backends(BACKENDS).build()?;
    let mut device = DeviceBuilder::playback()
        .f32()
        .context(&context)
        .playback_channels(2)
        .sample_rate(SampleRate::Sr44100)
        .with_callback(move |_, output| mixer.render_samples(output))?;
    device.device_start()?;
    Ok(device)
}
