//! Snapshots taken at intervals in a replay, so that a seek need not simulate from tick 0.
//!
//! A subprocess simulates the whole replay and sends the snapshots as lines of text.

use std::{
    io::{BufRead, Read},
    sync::{Arc, Mutex},
};

use flate2::{
    Compression,
    read::{DeflateDecoder, DeflateEncoder},
};
use serde::de::DeserializeOwned;

use crate::engine::app::lock_mutex;

/// The keyframes received so far for one replay. Clones share the storage.
#[derive(Clone, Default)]
pub struct Keyframes(Arc<Mutex<KeyframeStore>>);

#[derive(Default)]
struct KeyframeStore {
    /// The tick and the deflated JSON state of each keyframe, in ascending tick order.
    keyframes: Vec<(u32, Vec<u8>)>,
    is_reader_taken: bool,
}

impl KeyframeStore {
    /// Returns the last keyframe at or before `tick`.
    fn find_keyframe(&self, tick: u32) -> Option<&(u32, Vec<u8>)> {
        self.keyframes.iter().rfind(|keyframe| keyframe.0 <= tick)
    }
}

impl Keyframes {
    /// Returns the tick of the last keyframe at or before `tick`, or `None` if there is none.
    pub fn find_tick_at_or_before(&self, tick: u32) -> Option<u32> {
        lock_mutex(&self.0).find_keyframe(tick).map(|keyframe| keyframe.0)
    }

    pub(in crate::engine) fn decode_state_at_or_before<T: DeserializeOwned>(
        &self,
        tick: u32,
    ) -> Option<T> {
        let store = lock_mutex(&self.0);
        let mut json = Vec::new();
        let (_, compressed) = store.find_keyframe(tick)?;
        DeflateDecoder::new(&compressed[..]).read_to_end(&mut json).ok()?;
        serde_json::from_slice(&json).ok()
    }

    /// Returns a function that reads the output of a `KeyframeWriter`, or `None` after the first
    /// call. The function returns at the end of the stream, or once every clone of this `Keyframes`
    /// has been dropped.
    pub fn take_stream_reader(&self) -> Option<impl FnOnce(&mut dyn BufRead) + Send + use<>> {
        let store = Arc::downgrade(&self.0);
        let read_stream = move |reader: &mut dyn BufRead| {
            for line in reader.lines().map_while(Result::ok) {
                let Some(store) = store.upgrade() else { return };
                // Other lines are ignored, because a plugin may also print to standard output.
                let keyframe = compress_keyframe_line(&line);
                lock_mutex(&store).keyframes.extend(keyframe);
            }
        };
        (!std::mem::replace(&mut lock_mutex(&self.0).is_reader_taken, true)).then_some(read_stream)
    }
}

/// Parses a `keyframe TICK JSON` line, and returns the tick and the deflated JSON.
fn compress_keyframe_line(line: &str) -> Option<(u32, Vec<u8>)> {
    let (tick, json) = line.strip_prefix("keyframe ")?.split_once(' ')?;
    let mut compressed = Vec::new();
    DeflateEncoder::new(json.as_bytes(), Compression::fast()).read_to_end(&mut compressed).ok()?;
    compressed.shrink_to_fit();
    Some((tick.parse().ok()?, compressed))
}
