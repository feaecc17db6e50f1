//! Synthesises mono samples from a [`SoundDefinition`].

use std::{f32::consts::TAU, sync::Arc};

use crate::packs::{SoundDefinition, Waveform};

/// Release time of each note's envelope, which prevents a click at the end of the note.
const RELEASE_SECONDS: f32 = 0.01;

/// Generates the samples of one sound, looping indefinitely.
pub(super) struct Synthesiser {
    sound: Arc<SoundDefinition>,
    voice_states: Vec<VoiceState>,
}

/// Oscillator and envelope state for the current note of one voice.
#[derive(Clone, Default)]
struct VoiceState {
    next_note_index: usize,
    elapsed_samples: u32,
    duration_samples: u32,
    /// Oscillator phase in cycles, from 0 to 1.
    phase: f32,
    /// Frequency in cycles per sample.
    phase_increment: f32,
    amplitude: f32,
    /// State of the linear congruential generator for [`Waveform::Noise`].
    noise_state: u32,
}

impl Synthesiser {
    pub fn new(sound: Arc<SoundDefinition>) -> Self {
        Self { voice_states: vec![VoiceState::default(); sound.voices.len()], sound }
    }

    fn compute_samples_per_step(&self, sample_rate: f32) -> u32 {
        (self.sound.step_seconds.clamp(0.001, 10.0) * sample_rate).max(1.0) as u32
    }

    /// Returns the length of the longest voice, in samples at `sample_rate` hertz.
    pub fn compute_sample_count(&self, sample_rate: f32) -> u32 {
        let voices = self.sound.voices.iter();
        let step_counts = voices
            .map(|voice| voice.notes.0.iter().map(|&(_, step_count)| step_count).sum::<u32>());
        step_counts.max().unwrap_or(0).saturating_mul(self.compute_samples_per_step(sample_rate))
    }

    /// Adds the next `output.len()` samples, at `sample_rate` hertz, to `output`.
    pub fn mix_samples_into(&mut self, output: &mut [f32], sample_rate: f32) {
        let samples_per_step = self.compute_samples_per_step(sample_rate);
        for (voice, state) in self.sound.voices.iter().zip(&mut self.voice_states) {
            let decay_factor =
                voice.decay.map_or(1.0, |decay| (-1.0 / (decay.max(0.001) * sample_rate)).exp());
            let slide_factor = (*voice.slide / 12.0 / sample_rate).exp2();
            let attack_slope = 1.0 / (voice.attack.unwrap_or(0.0).max(0.004) * sample_rate);
            for sample in &mut *output {
                if state.elapsed_samples == state.duration_samples {
                    let (frequency, step_count) = voice.notes.0[state.next_note_index];
                    *state = VoiceState {
                        next_note_index: (state.next_note_index + 1) % voice.notes.0.len(),
                        elapsed_samples: 0,
                        duration_samples: step_count.saturating_mul(samples_per_step),
                        phase: 0.0,
                        phase_increment: frequency / sample_rate,
                        amplitude: if frequency > 0.0 { *voice.volume } else { 0.0 },
                        noise_state: state.noise_state,
                    };
                }
                if state.amplitude > 1e-5 {
                    let remaining_samples = state.duration_samples - state.elapsed_samples - 1;
                    let envelope = (state.elapsed_samples as f32 * attack_slope)
                        .min(remaining_samples as f32 / (RELEASE_SECONDS * sample_rate))
                        .min(1.0);
                    *sample += state.generate_sample(voice.waveform) * state.amplitude * envelope;
                    state.amplitude *= decay_factor;
                    state.phase_increment = (state.phase_increment * slide_factor).min(0.5);
                }
                state.elapsed_samples += 1;
            }
        }
    }
}

impl VoiceState {
    /// Returns the next sample of `waveform`, from -1 to 1, and advances the phase.
    fn generate_sample(&mut self, waveform: Waveform) -> f32 {
        let phase = self.phase;
        let next_phase = phase + self.phase_increment;
        self.phase = if next_phase >= 1.0 { next_phase - 1.0 } else { next_phase };
        match waveform {
            Waveform::Sine => (phase * TAU).sin(),
            Waveform::Triangle => 4.0 * (phase - 0.5).abs() - 1.0,
            Waveform::Square if phase < 0.5 => 1.0,
            Waveform::Square => -1.0,
            // The duty cycle is 25%, so a low level of -1/3 avoids a DC offset.
            Waveform::Pulse if phase < 0.25 => 1.0,
            Waveform::Pulse => -1.0 / 3.0,
            Waveform::Saw => 2.0 * phase - 1.0,
            Waveform::Noise => {
                if (phase * 8.0) as u32 != (next_phase * 8.0) as u32 {
                    self.noise_state =
                        self.noise_state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                }
                self.noise_state as i32 as f32 / i32::MAX as f32
            }
        }
    }
}
