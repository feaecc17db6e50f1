//! The replay file format.
//!
//! A replay is a packed file. Its body holds the level file, followed by one span for each change
//! of input. A span is eight little-endian 32-bit words: the low and high halves of the held mask,
//! the same for the pressed mask, the mouse yaw and pitch, the inferred-releases flag, and the tick
//! count. The cues follow as JSON, if there are any. Version 1 has no cues.

use std::{fmt, io::BufRead, path::Path};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::recording::{InputRecording, MAX_TICKS};
use crate::{
    engine::{
        app::clock,
        input::{Action, TickInput},
        mode::Launch,
    },
    storage::{
        Diagnostic, FileError, FileKind, Source,
        packed::{PackedFormat, create_corruption_error},
    },
};

const FORMAT: PackedFormat<ReplayHeader> = PackedFormat::new("replay", 2);
const SPAN_BYTES: usize = 32;

/// A recorded run: its launch, the input of each tick, and its final state.
#[derive(Clone, Debug)]
pub struct Replay {
    pub(crate) launch: Launch,
    /// The action names, indexed by bit position in the input masks.
    pub(crate) action_names: Vec<String>,
    pub(crate) recording: InputRecording,
    pub(crate) result: ReplaySummary,
}

/// The final tick and state report of a recorded run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReplaySummary {
    pub tick: u64,
    pub state: Value,
}

impl ReplaySummary {
    pub(super) fn new(mut report: Value) -> Self {
        Self { tick: report["tick"].as_u64().unwrap_or(0), state: report["state"].take() }
    }

    /// Returns whether `other` has the same tick and the same value for each field of this state.
    /// Extra fields are ignored, because a later release may report more.
    pub(super) fn is_subset_of(&self, other: &Self) -> bool {
        let mut fields = self.state.as_object().into_iter().flatten();
        self.tick == other.tick && fields.all(|(name, value)| other.state[name] == *value)
    }
}

impl fmt::Display for ReplaySummary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let outcome = self.state["outcome"].as_str().unwrap_or("unfinished");
        write!(f, "{outcome}, {}, {} points", clock(self.tick as u32), self.state["score"])
    }
}

#[derive(Serialize, Deserialize)]
struct ReplayHeader {
    launch: Launch,
    /// The file name, without its directory, and the byte length of the level file.
    file: Option<(String, usize)>,
    actions: Vec<String>,
    #[serde(rename = "spans")]
    span_count: usize,
    #[serde(default)]
    cue_bytes: usize,
    #[serde(rename = "last_look")]
    pending_look: [i32; 2],
    result: ReplaySummary,
}

/// The [`FileKind`] of replays. They are small, so it validates the body as well as the header.
struct ReplayFileKind;

impl FileKind for ReplayFileKind {
    fn validate_content(&self, content: &mut dyn BufRead) -> Result<(), Diagnostic> {
        let file =
            Source::from_reader("".as_ref(), content, 0).map_err(|error| error.diagnostic)?;
        Replay::decode_bytes(&file.bytes).map(drop)
    }
}

impl Replay {
    /// The [`FileKind`] that validates replay files.
    pub const FILE_KIND: &dyn FileKind = &ReplayFileKind;

    /// Creates a replay of `launch` with zero ticks.
    pub(in crate::engine) fn from_launch(launch: Launch) -> Self {
        Self {
            launch,
            action_names: Vec::new(),
            recording: default(),
            result: ReplaySummary::new(json!({})),
        }
    }

    /// Returns this replay with each action's bit moved to that action's index in `actions`.
    /// Recorded actions that are not in `actions` are dropped.
    pub(in crate::engine) fn remap_actions(mut self, actions: &[Action]) -> Self {
        if self.action_names.iter().eq(actions.iter().map(|action| action.name)) {
            return self;
        }
        let find_index = |name: &String| actions.iter().position(|action| action.name == name);
        let new_indices: Vec<_> = self.action_names.iter().map(find_index).collect();
        let remap_mask = |mask: u64| {
            let set_bits = (0..u64::BITS).zip(&new_indices).filter(|(bit, _)| mask >> bit & 1 == 1);
            set_bits.filter_map(|(_, &index)| index).fold(0, |bits, index| bits | 1 << index)
        };
        for (input, _) in &mut self.recording.spans {
            input.held = remap_mask(input.held);
            input.pressed = remap_mask(input.pressed);
        }
        Self { action_names: actions.iter().map(|action| action.name.to_owned()).collect(), ..self }
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let file = self.launch.file.as_ref();
        let cues = &self.recording.cues;
        let cues = if cues.is_empty() { String::new() } else { json!(cues).to_string() };
        let header = ReplayHeader {
            launch: self.launch.clone(),
            file: file.map(|file| {
                (
                    file.path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
                    file.bytes.len(),
                )
            }),
            actions: self.action_names.clone(),
            span_count: self.recording.spans.len(),
            cue_bytes: cues.len(),
            pending_look: self.recording.pending_look.into(),
            result: self.result.clone(),
        };
        FORMAT.encode_file(&header, |body| {
            body.write_all(file.map_or(&[], |file| &file.bytes))?;
            body.write_all(&encode_spans(&self.recording.spans))?;
            body.write_all(cues.as_bytes())
        })
    }

    /// Decodes the replay in `file`.
    ///
    /// # Errors
    ///
    /// Returns an error if `file` is not a replay, is corrupt, has a newer format version, exceeds
    /// a size limit, or is longer than six hours.
    pub fn from_source(file: &Source) -> Result<Self, FileError> {
        Self::decode_bytes(&file.bytes).map_err(|diagnostic| diagnostic.into_file_error(&file.path))
    }

    fn decode_bytes(bytes: &[u8]) -> Result<Self, Diagnostic> {
        let (mut header, mut body) = FORMAT.open_reader(bytes)?;
        let create_length_error = || Diagnostic::new("longer than the limit of six hours");
        if let Some((name, length)) = header.file {
            Source::check_size(&name, length as u64)?;
            header.launch.file = Some(Source::named(name, body.read_bytes(length)?));
        }
        if header.span_count as u64 > MAX_TICKS {
            return Err(create_length_error());
        }
        let span_bytes = body.read_bytes(header.span_count * SPAN_BYTES)?;
        Source::check_size("cues", header.cue_bytes as u64)?;
        let cues = match &body.read_bytes(header.cue_bytes)?[..] {
            [] => Vec::new(),
            json => serde_json::from_slice(json).map_err(create_corruption_error)?,
        };
        body.verify_end_of_body()?;
        let spans: Vec<_> = span_bytes.as_chunks().0.iter().map(decode_span).collect();
        let tick_count: u64 = spans.iter().map(|&(_, tick_count)| u64::from(tick_count)).sum();
        if tick_count > MAX_TICKS {
            return Err(create_length_error());
        }
        if tick_count != header.result.tick {
            return Err(create_corruption_error("the tick count does not match the header"));
        }
        let pending_look = header.pending_look.into();
        Ok(Self {
            launch: header.launch,
            action_names: header.actions,
            recording: InputRecording { spans, tick_count, cues, pending_look },
            result: header.result,
        })
    }

    /// Reads the launch and the summary from the header of the replay at `path`, for listings.
    pub(crate) fn read_summary(path: &Path) -> Result<(Launch, ReplaySummary), Diagnostic> {
        let header = FORMAT.read_header(path)?;
        let file = header.file.map(|(name, _)| Source::named(name, []));
        Ok((Launch { file, ..header.launch }, header.result))
    }
}

fn encode_spans(spans: &[(TickInput, u32)]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (input, tick_count) in spans {
        bytes.extend(input.held.to_le_bytes());
        bytes.extend(input.pressed.to_le_bytes());
        bytes.extend(input.look_delta.x.to_le_bytes());
        bytes.extend(input.look_delta.y.to_le_bytes());
        bytes.extend(u32::from(input.has_inferred_releases).to_le_bytes());
        bytes.extend(tick_count.to_le_bytes());
    }
    bytes
}

fn decode_span(bytes: &[u8; SPAN_BYTES]) -> (TickInput, u32) {
    let masks = bytes.as_chunks().0;
    let words = bytes.as_chunks().0;
    let input = TickInput {
        held: u64::from_le_bytes(masks[0]),
        pressed: u64::from_le_bytes(masks[1]),
        look_delta: IVec2::new(i32::from_le_bytes(words[4]), i32::from_le_bytes(words[5])),
        has_inferred_releases: words[6] != [0; 4],
    };
    (input, u32::from_le_bytes(words[7]))
}
