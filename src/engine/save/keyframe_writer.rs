//! Serialises the state of a replay at intervals, for seeking.

use std::io::{self, Write};

use bevy::prelude::*;

use super::RunState;
use crate::engine::{app::TICKS_PER_SECOND, run::Run};

/// The maximum total size of a replay's keyframes, in bytes of uncompressed JSON, which is about
/// eight times their compressed size. Large states are therefore written less often.
const JSON_BUDGET_BYTES: u64 = 128 << 20;

/// Writes the keyframes of a replay as it plays.
pub struct KeyframeWriter {
    /// The length of the replay, in ticks.
    replay_tick_count: u64,
    written_bytes: u64,
}

impl KeyframeWriter {
    /// The interval between keyframes, in ticks.
    pub const INTERVAL_TICKS: u32 = 5 * TICKS_PER_SECOND;

    pub fn new(replay_tick_count: u64) -> Self {
        Self { replay_tick_count, written_bytes: 0 }
    }

    /// Writes a keyframe of the current run to `output`. Writes nothing if earlier keyframes have
    /// exceeded the budget prorated to this tick, or if the state cannot be captured.
    pub fn write_keyframe(&mut self, world: &mut World, output: &mut dyn Write) -> io::Result<()> {
        let tick = world.resource::<Run>().tick;
        if self.written_bytes * self.replay_tick_count > JSON_BUDGET_BYTES * u64::from(tick) {
            return Ok(());
        }
        let Ok(state) = RunState::capture_current_run(world) else { return Ok(()) };
        let json = serde_json::to_string(&state)?;
        self.written_bytes += json.len() as u64;
        writeln!(output, "keyframe {tick} {json}")
    }
}
