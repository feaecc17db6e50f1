//! The TOML format of music tracks and sound effects.

use serde::Deserialize;

use crate::{
    content::BoundedF32,
    storage::{Diagnostic, parse_toml},
};

/// The maximum number of voices in a sound. Every voice is synthesised for every sample, so many
/// more would cause buffer underruns.
const MAX_VOICES: usize = 32;

/// A music track or a sound effect. Its duration is that of its longest voice. Shorter voices loop.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SoundDefinition {
    /// The duration of one step of a note sequence, in seconds.
    #[serde(rename = "step")]
    pub step_seconds: f32,
    #[serde(rename = "voice")]
    pub voices: Vec<Voice>,
}

/// One oscillator with its envelope and its note sequence.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Voice {
    #[serde(rename = "wave")]
    pub waveform: Waveform,
    pub volume: BoundedF32<-10, 10>,
    /// The time for a note to reach full amplitude, in seconds.
    pub attack: Option<f32>,
    /// The time for the amplitude to decay to 1/e, in seconds.
    pub decay: Option<f32>,
    /// The pitch slide, in semitones per second.
    #[serde(default)]
    pub slide: BoundedF32<-10_000, 10_000>,
    pub notes: NoteSequence,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Waveform {
    Sine,
    Triangle,
    Square,
    Pulse,
    Saw,
    Noise,
}

/// A non-empty list of notes, each a frequency in hertz (0 for a rest) and a length in steps.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct NoteSequence(pub Vec<(f32, u32)>);

impl TryFrom<String> for NoteSequence {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mut notes: Vec<(f32, u32)> = Vec::new();
        for token in text.split_whitespace() {
            match (token, notes.last_mut()) {
                ("|", _) => {}
                ("-", Some((_, step_count))) => *step_count += 1,
                ("." | "-", _) => notes.push((0.0, 1)),
                _ => {
                    let frequency = parse_note_frequency(token).ok_or_else(|| {
                        format!("invalid note {token:?}: expected a note such as C4, F#3 or Bb5")
                    })?;
                    notes.push((frequency, 1));
                }
            }
        }
        if notes.is_empty() { Err("`notes` is empty".to_owned()) } else { Ok(Self(notes)) }
    }
}

/// Parses a note in scientific pitch notation, such as `F#3`, and returns its frequency in hertz.
fn parse_note_frequency(note: &str) -> Option<f32> {
    let (letter, accidental, octave) = match *note.as_bytes() {
        [letter, octave] => (letter, 0, octave),
        [letter, b'#', octave] => (letter, 1, octave),
        [letter, b'b', octave] => (letter, -1, octave),
        _ => return None,
    };
    let semitone =
        b"C.D.EF.G.A.B".iter().position(|&candidate| candidate == letter && letter != b'.')? as i32
            + accidental;
    let semitones_from_a4 = semitone - 9 + 12 * (char::from(octave).to_digit(8)? as i32 - 4);
    Some(440.0 * (semitones_from_a4 as f32 / 12.0).exp2())
}

impl SoundDefinition {
    pub fn from_toml(text: &str) -> Result<Self, Diagnostic> {
        let definition: Self = parse_toml(text)?;
        match definition.voices.len() <= MAX_VOICES {
            true => Ok(definition),
            false => Err(Diagnostic::new(format!("more than the limit of {MAX_VOICES} voices"))),
        }
    }
}
