//! Passes music and sound effects from the main thread to the audio thread.

use std::{
    f32::consts::FRAC_PI_4,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
        mpsc::{self, Receiver, SyncSender},
    },
};

use bevy::{platform::collections::HashMap, prelude::*};

use super::{
    mixer_state::{MAX_BLOCK_FRAMES, MAX_SOURCES, MixerCommand, MixerState, MixerVolumes},
    synthesiser::Synthesiser,
};
use crate::{
    engine::PlaySound,
    packs::{SoundDefinition, SoundRegistry},
    storage::FileError,
};

/// When the command queue is full, as happens without an output device, new effects are dropped.
const COMMAND_QUEUE_CAPACITY: usize = 2 * MAX_SOURCES;

/// Handle to the audio mixer, which renders the active music and sound effects as samples.
///
/// Clones share the playback state, so an audio thread can render from its own clone.
#[derive(Resource, Clone)]
pub struct Mixer {
    shared: Arc<SharedMixerState>,
    command_sender: SyncSender<MixerCommand>,
    /// Parsed sounds by name. A sound that fails to parse is cached as `None`, so its error is
    /// reported only once.
    sound_cache: HashMap<&'static str, Option<Arc<SoundDefinition>>>,
    /// The most recently requested music. `Some(None)` is a request for silence.
    requested_music: Option<Option<&'static str>>,
}

struct SharedMixerState {
    /// Locked only by audio threads, and only with `try_lock`.
    state: Mutex<MixerState>,
    /// Locked only by the main thread.
    finished_receiver: Mutex<Receiver<Synthesiser>>,
    /// The music and effects volumes, as `f32` bit patterns.
    volume_bits: [AtomicU32; 2],
    has_rendered: AtomicBool,
}

impl Default for Mixer {
    fn default() -> Self {
        let (command_sender, command_receiver) = mpsc::sync_channel(COMMAND_QUEUE_CAPACITY);
        let (finished_sender, finished_receiver) = mpsc::sync_channel(2 * COMMAND_QUEUE_CAPACITY);
        let shared = Arc::new(SharedMixerState {
            state: Mutex::new(MixerState::new(command_receiver, finished_sender)),
            finished_receiver: Mutex::new(finished_receiver),
            volume_bits: default(),
            has_rendered: default(),
        });
        Self { shared, command_sender, sound_cache: default(), requested_music: None }
    }
}

impl Mixer {
    /// Sample rate of [`Mixer::render_samples`], in hertz.
    pub const SAMPLE_RATE: u32 = 44_100;

    /// Fills `output` with the next interleaved stereo samples, at [`Mixer::SAMPLE_RATE`].
    pub fn render_samples(&self, output: &mut [f32]) {
        self.render_with_format(output, Self::SAMPLE_RATE, 2);
    }

    /// Fills `output` with the next samples for `channel_count` interleaved channels, at
    /// `sample_rate` hertz.
    ///
    /// This method never blocks. If another thread is rendering, it fills `output` with silence.
    pub fn render_with_format(&self, output: &mut [f32], sample_rate: u32, channel_count: usize) {
        output.fill(0.0);
        self.shared.has_rendered.store(true, Relaxed);
        let Ok(mut state) = self.shared.state.try_lock() else { return };
        let [music, effects] =
            self.shared.volume_bits.each_ref().map(|bits| f32::from_bits(bits.load(Relaxed)));
        let channel_count = channel_count.max(1);
        for block in output.chunks_mut(MAX_BLOCK_FRAMES * channel_count) {
            let stereo_frames = &mut [[0.0; 2]; MAX_BLOCK_FRAMES][..block.len() / channel_count];
            state.render_block(stereo_frames, MixerVolumes { music, effects }, sample_rate as f32);
            let output_frames = block.chunks_exact_mut(channel_count);
            for (frame, &mut [left, right]) in output_frames.zip(stereo_frames) {
                match frame {
                    [left_output, right_output, ..] => {
                        *left_output = left;
                        *right_output = right;
                    }
                    mono_frame => mono_frame.fill((left + right) / 2.0),
                }
            }
        }
    }

    /// Returns whether any samples were requested since the previous call.
    pub fn take_rendered_flag(&self) -> bool {
        self.shared.has_rendered.swap(false, Relaxed)
    }

    /// Sets the `music` and `effects` volumes, each from 0 to 1.
    pub(super) fn set_volumes(&self, music: f32, effects: f32) {
        for (bits, volume) in self.shared.volume_bits.iter().zip([music, effects]) {
            bits.store(volume.to_bits(), Relaxed);
        }
    }

    /// Drops the finished sources on the calling thread, since the audio thread must not
    /// deallocate.
    pub(super) fn free_finished_sources(&self) {
        if let Ok(receiver) = self.shared.finished_receiver.lock() {
            receiver.try_iter().for_each(drop);
        }
    }

    /// Invalidates the parsed sounds. The current music is reloaded on the next
    /// [`Mixer::set_music`] call.
    pub(super) fn clear_sound_cache(&mut self) {
        self.sound_cache.clear();
        self.requested_music = None;
    }

    /// Crossfades to the music named `name`, or to silence for `None`. Does nothing if `name`
    /// equals the previous request. Returns an error, once, if the sound cannot be parsed.
    pub(super) fn set_music(
        &mut self,
        name: Option<&'static str>,
        registry: &SoundRegistry,
    ) -> Result<(), FileError> {
        if self.requested_music.replace(name) == Some(name) {
            return Ok(());
        }
        let sound =
            name.map(|name| self.load_sound(name, registry)).transpose().map(Option::flatten);
        let synthesiser = sound.as_ref().ok().cloned().flatten().map(Synthesiser::new);
        if self.command_sender.try_send(MixerCommand::SetMusic(synthesiser)).is_err() {
            // The queue is full, so retry on the next frame.
            self.requested_music = None;
        }
        sound.map(drop)
    }

    /// Queues `effect` for playback, or drops it if the command queue is full.
    pub(super) fn play_effect(
        &mut self,
        effect: PlaySound,
        registry: &SoundRegistry,
    ) -> Result<(), FileError> {
        let Some(sound) = self.load_sound(effect.name, registry)? else { return Ok(()) };
        // Constant-power panning.
        let pan_gains = Vec2::from_angle((effect.pan.clamp(-1.0, 1.0) + 1.0) * FRAC_PI_4);
        _ = self.command_sender.try_send(MixerCommand::PlayEffect(
            Synthesiser::new(sound),
            pan_gains * effect.volume.clamp(0.0, 1.0) * 1.4,
        ));
        Ok(())
    }

    /// Returns the sound named `name`, parsing it on first use. Returns `Ok(None)` if an earlier
    /// call has already reported its error.
    fn load_sound(
        &mut self,
        name: &'static str,
        registry: &SoundRegistry,
    ) -> Result<Option<Arc<SoundDefinition>>, FileError> {
        if let Some(cached) = self.sound_cache.get(name) {
            return Ok(cached.clone());
        }
        let sound = registry.parse_sound(name).map(Arc::new);
        self.sound_cache.insert(name, sound.clone().ok());
        sound.map(Some).map_err(|diagnostic| diagnostic.into_file_error(name))
    }
}
