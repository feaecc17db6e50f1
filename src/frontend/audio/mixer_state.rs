//! Mixes music and sound effects to stereo, with volume ramping and soft clipping.
//!
//! This code runs on the real-time audio thread, so it must not block, allocate or deallocate.

use std::sync::mpsc::{Receiver, SyncSender};

use bevy::prelude::*;

use super::synthesiser::Synthesiser;

/// Polyphony limit. Further effects are dropped, since they would be indistinguishable.
pub(super) const MAX_SOURCES: usize = 24;
/// Maximum volume change per sample. A ramp from 0 to 1 takes about 50 ms.
const MAX_VOLUME_STEP: f32 = 1.0 / 2000.0;
/// Amplitude above which samples are compressed so that they never reach 1.
const SOFT_CLIP_THRESHOLD: f32 = 0.6;
/// Coefficient of the one-pole low-pass filter that attenuates the harmonics of square waves.
const LOW_PASS_COEFFICIENT: f32 = 0.55;

/// Maximum number of frames per [`MixerState::render_block`] call.
pub(super) const MAX_BLOCK_FRAMES: usize = 256;

/// A message from the main thread to the audio thread.
pub(super) enum MixerCommand {
    /// Crossfades to this music, or to silence for `None`.
    SetMusic(Option<Synthesiser>),
    /// Plays an effect with these left and right channel gains.
    PlayEffect(Synthesiser, Vec2),
}

/// Music and effects volumes, each from 0 to 1.
#[derive(Clone, Copy)]
pub(super) struct MixerVolumes {
    pub music: f32,
    pub effects: f32,
}

/// Playback state owned by the audio thread.
pub(super) struct MixerState {
    command_receiver: Receiver<MixerCommand>,
    /// Returns finished synthesisers to the main thread for deallocation.
    finished_sender: SyncSender<Synthesiser>,
    sources: Vec<ActiveAudioSource>,
    /// Previous output frame of the low-pass filter.
    filter_state: Vec2,
}

struct ActiveAudioSource {
    synthesiser: Synthesiser,
    kind: AudioSourceKind,
    /// Left and right channel gains.
    channel_gains: Vec2,
    volume: f32,
}

#[derive(PartialEq)]
enum AudioSourceKind {
    Music,
    FadingMusic,
    Effect { remaining_samples: u32 },
}

impl MixerState {
    pub fn new(
        command_receiver: Receiver<MixerCommand>,
        finished_sender: SyncSender<Synthesiser>,
    ) -> Self {
        // Reserve one extra slot, since music is exempt from the polyphony limit.
        let sources = Vec::with_capacity(MAX_SOURCES + 1);
        Self { command_receiver, finished_sender, sources, filter_state: Vec2::ZERO }
    }

    fn process_commands(&mut self, volumes: MixerVolumes, sample_rate: f32) {
        while let Ok(command) = self.command_receiver.try_recv() {
            match command {
                MixerCommand::SetMusic(synthesiser) => {
                    let music_sources = self
                        .sources
                        .iter_mut()
                        .filter(|source| source.kind == AudioSourceKind::Music);
                    music_sources.for_each(|source| source.kind = AudioSourceKind::FadingMusic);
                    self.remove_finished_sources();
                    self.sources.extend(synthesiser.map(|synthesiser| ActiveAudioSource {
                        synthesiser,
                        kind: AudioSourceKind::Music,
                        channel_gains: Vec2::ONE,
                        volume: 0.0,
                    }));
                }
                MixerCommand::PlayEffect(synthesiser, _) if self.sources.len() >= MAX_SOURCES => {
                    _ = self.finished_sender.try_send(synthesiser)
                }
                MixerCommand::PlayEffect(synthesiser, channel_gains) => {
                    let remaining_samples = synthesiser.compute_sample_count(sample_rate);
                    self.sources.push(ActiveAudioSource {
                        synthesiser,
                        kind: AudioSourceKind::Effect { remaining_samples },
                        channel_gains,
                        volume: volumes.effects,
                    });
                }
            }
        }
    }

    fn remove_finished_sources(&mut self) {
        let is_finished = |source: &mut ActiveAudioSource| match source.kind {
            AudioSourceKind::Music => false,
            AudioSourceKind::FadingMusic => source.volume <= 0.0,
            AudioSourceKind::Effect { remaining_samples } => remaining_samples == 0,
        };
        for source in self.sources.extract_if(.., is_finished) {
            _ = self.finished_sender.try_send(source.synthesiser);
        }
    }

    /// Mixes all sources into `frames` at `sample_rate` hertz. `frames` must be zeroed, and no
    /// longer than [`MAX_BLOCK_FRAMES`].
    pub fn render_block(
        &mut self,
        frames: &mut [[f32; 2]],
        volumes: MixerVolumes,
        sample_rate: f32,
    ) {
        self.process_commands(volumes, sample_rate);
        for source in &mut self.sources {
            let (target_volume, sample_count) = match &mut source.kind {
                AudioSourceKind::Music => (volumes.music, frames.len()),
                AudioSourceKind::FadingMusic => (0.0, frames.len()),
                AudioSourceKind::Effect { remaining_samples } => {
                    let sample_count = frames.len().min(*remaining_samples as usize);
                    *remaining_samples -= sample_count as u32;
                    (volumes.effects, sample_count)
                }
            };
            let mono_samples = &mut [0.0; MAX_BLOCK_FRAMES][..sample_count];
            source.synthesiser.mix_samples_into(mono_samples, sample_rate);
            for (frame, sample) in frames.iter_mut().zip(mono_samples) {
                source.volume +=
                    (target_volume - source.volume).clamp(-MAX_VOLUME_STEP, MAX_VOLUME_STEP);
                *frame =
                    (Vec2::from(*frame) + source.channel_gains * (*sample * source.volume)).into();
            }
        }
        self.remove_finished_sources();
        for frame in frames {
            self.filter_state += (Vec2::from(*frame) - self.filter_state) * LOW_PASS_COEFFICIENT;
            // Flush to zero, so that the filter state does not decay into slow denormal values.
            self.filter_state = Vec2::select(
                self.filter_state.abs().cmplt(Vec2::splat(1e-9)),
                Vec2::ZERO,
                self.filter_state,
            );
            *frame = self.filter_state.map(apply_soft_clip).into();
        }
    }
}

fn apply_soft_clip(sample: f32) -> f32 {
    let headroom = 1.0 - SOFT_CLIP_THRESHOLD;
    let excess = (sample.abs() - SOFT_CLIP_THRESHOLD).max(0.0) / headroom;
    sample.clamp(-SOFT_CLIP_THRESHOLD, SOFT_CLIP_THRESHOLD)
        + (headroom * excess / (1.0 + excess)).copysign(sample)
}
