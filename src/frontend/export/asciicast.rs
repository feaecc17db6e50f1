//! Exports a replay in the asciicast v2 format.

use std::{
    io::{self, Write},
    ops::Range,
};

use serde_json::json;

use super::replay_frames::render_replay_frames;
use crate::{
    canvas::ColourDepth,
    engine::Settings,
    frontend::{AnsiEncoder, Sim},
    storage::FileSignature,
};

/// Identifies the files that [`write_asciicast`] produces, by their JSON header.
pub(crate) const ASCIICAST_SIGNATURE: FileSignature = FileSignature {
    name: "an asciicast v2 file",
    matches_prefix: |prefix| {
        let first_line = prefix.split(|&byte| byte == b'\n').next().unwrap_or_default();
        serde_json::from_slice::<serde_json::Value>(first_line)
            .is_ok_and(|header| header["version"] == 2 && header["width"].is_u64())
    },
};

/// Writes `tick_range` of the replay started in `sim` to `writer`, at `fps` frames per second.
///
/// The output is a JSON header line, followed by one event line for each frame that differs from
/// the previous frame. `report_progress` receives the current tick after each frame.
///
/// # Errors
///
/// Returns any I/O error from `writer`.
pub(crate) fn write_asciicast(
    sim: &mut Sim,
    tick_range: Range<u32>,
    fps: u32,
    depth: ColourDepth,
    writer: &mut dyn Write,
    report_progress: impl FnMut(u32),
) -> io::Result<()> {
    let size = sim.screen().size();
    let style = sim.app.world().resource::<Settings>().style();
    let header = json!({ "version": 2, "width": size.x, "height": size.y, "title": "Glyphdelve" });
    writeln!(writer, "{header}")?;
    let mut encoder = AnsiEncoder::new(depth);
    let mut buffer = String::from("\x1b[?25l");
    render_replay_frames(sim, tick_range, fps, report_progress, |screen, seconds, is_last| {
        encoder.encode_screen(screen, style, is_last, &mut buffer);
        if is_last {
            // Restore the cursor below the last row, so that the shell prompt starts on a new line.
            buffer += &format!("\x1b[0m\x1b[?25h\x1b[{};1H\r\n", size.y);
        }
        match std::mem::take(&mut buffer) {
            text if text.is_empty() => Ok(()),
            text => writeln!(writer, "{}", json!([(seconds * 1e4).round() / 1e4, "o", text])),
        }
    })
}
