//! Renders a replay at a fixed frame rate for the GIF and asciicast writers.

use std::{io, ops::Range};

use crate::{
    canvas::Screen,
    engine::{Run, TICKS_PER_SECOND},
    frontend::Sim,
};

/// Renders `tick_range` of the replay started in `sim`, at `fps` frames per second.
///
/// For each frame, calls `write_frame` with the screen, the seconds since the start of `tick_range`
/// and whether it is the last frame, then calls `report_progress` with the current tick. Stops at
/// the first error from `write_frame` and returns it.
pub(super) fn render_replay_frames(
    sim: &mut Sim,
    tick_range: Range<u32>,
    fps: u32,
    mut report_progress: impl FnMut(u32),
    mut write_frame: impl FnMut(&Screen, f64, bool) -> io::Result<()>,
) -> io::Result<()> {
    sim.advance(tick_range.start);
    for next_frame_index in 1_u64.. {
        let run = sim.app.world().resource::<Run>();
        let tick = run.tick;
        let is_last = tick >= tick_range.end || run.is_over() || sim.has_quit();
        let elapsed_seconds =
            f64::from(tick.saturating_sub(tick_range.start)) / f64::from(TICKS_PER_SECOND);
        write_frame(sim.screen(), elapsed_seconds, is_last)?;
        report_progress(tick);
        if is_last {
            break;
        }
        let next_frame_tick = tick_range.start
            + (next_frame_index * u64::from(TICKS_PER_SECOND) / u64::from(fps)) as u32;
        sim.advance(next_frame_tick.min(tick_range.end) - tick);
    }
    Ok(())
}
