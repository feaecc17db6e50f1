//! Terminal front end.
//!
//! Input and output each run on a dedicated thread, so a slow or closed connection never blocks the
//! game loop.

mod decoder;
mod events;
mod flow_control;
mod held_keys;
mod job_control;
mod keyboard_layout;
mod output;
mod reader;
mod session;

use std::{
    io, thread,
    time::{Duration, Instant},
};

use bevy::{prelude::*, time::TimeUpdateStrategy};

use self::{
    decoder::TerminalEvent,
    events::{EventTranslator, TerminalCommand},
    job_control::{JobControl, StopTarget},
    output::FrameWriter,
    reader::InputReader,
    session::TerminalSession,
};
use super::{capabilities, signals::ShutdownFlag};
use crate::{
    canvas::{ColourDepth, GlyphSet, Style},
    engine::{self, Input, IsIdle, IsShuttingDown, Request, Settings, TICK_DURATION},
};

/// Maximum time that the idle loop blocks while waiting for input.
const IDLE_POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Prints a block glyph at the origin and requests the cursor position. A terminal configured for
/// East Asian text renders blocks, lines and arrows at double width, and so reports column 3.
const GLYPH_WIDTH_QUERY: &str = "\x1b[H▀\x1b[6n";

/// Requests the terminal's name and version (XTVERSION). Unlike environment variables, this works
/// over SSH.
const TERMINAL_NAME_QUERY: &str = "\x1b[>q";

/// Requests the cursor position from [`FINAL_QUERY_ROW`], which no other query uses.
const FINAL_CURSOR_QUERY: &str = "\x1b[4;1H\x1b[6n";
const FINAL_QUERY_ROW: u16 = 4;
const FINAL_REPORT_TIMEOUT: Duration = Duration::from_secs(1);

/// Runs `app` in the terminal at colour depth `depth` until it shuts down, then restores the
/// terminal state.
///
/// # Errors
///
/// Returns the I/O error if signal handlers cannot be registered, or if the terminal cannot be
/// configured or queried.
pub(crate) fn run_event_loop(app: &mut App, depth: ColourDepth) -> io::Result<()> {
    app.add_plugins((super::windowless::plugin, super::interactive_plugin));
    #[cfg(any(feature = "gamepad", not(target_os = "linux")))]
    app.add_plugins(bevy::gilrs::GilrsPlugin);
    app.finish();
    app.cleanup();
    engine::use_single_threaded_executor(app);

    let job_control = JobControl::new()?;
    let session = TerminalSession::new()?;
    app.insert_resource(capabilities::detect_glyph_set());
    let mut reader = InputReader::new();
    let mut writer = FrameWriter::new(depth);
    let mut translator = EventTranslator::default();
    let mut frame_start = Instant::now();
    let mut tick_count = 0;
    // Setting this to `None` forces a resize and a full repaint.
    let mut applied_size = None;
    let mut has_sent_queries = false;
    let mut has_glyph_width = false;
    while !app.world().resource::<IsShuttingDown>().0 {
        let world = app.world_mut();
        let mut stop_target = job_control.take_stop_request().then_some(StopTarget::Process);
        for (event, time) in reader.drain_events() {
            match translator.translate_event(event, time, world) {
                Some(TerminalCommand::Quit) => _ = world.write_message(Request::Terminate),
                Some(TerminalCommand::Suspend) => stop_target = Some(StopTarget::ProcessGroup),
                Some(TerminalCommand::Redraw) => applied_size = None,
                Some(TerminalCommand::CursorPosition(position)) if position.y > 1 => {
                    writer.flow_control.handle_cursor_report(position, time)
                }
                // Accept only the first report from row 1, since Shift+F3 sends the same sequence.
                Some(TerminalCommand::CursorPosition(position))
                    if has_sent_queries && !has_glyph_width =>
                {
                    if position.x > 2 {
                        world.insert_resource(GlyphSet::Ascii);
                    }
                    applied_size = None;
                    has_glyph_width = true;
                }
                // The name arrives before the glyph width report, which takes precedence.
                Some(TerminalCommand::TerminalName(name)) if !has_glyph_width => {
                    let has_octants = capabilities::supports_octants(&name);
                    world.insert_resource(if has_octants {
                        GlyphSet::Octants
                    } else {
                        GlyphSet::Quadrants
                    });
                }
                Some(TerminalCommand::CursorPosition(_) | TerminalCommand::TerminalName(_))
                | None => {}
            }
        }
        translator.flush_inputs(Instant::now(), world);
        // The shell reconfigures the terminal while the process is stopped, so initialise it again.
        if stop_target.is_some() || job_control.take_continued_flag() {
            engine::save_current_run(world);
            if let Some(target) = stop_target {
                discard_pending_input(&session, &mut reader, &mut writer);
                session.suspend_session();
                job_control.stop_process_until_continued(target);
            }
            if job_control.wait_for_foreground(|| world.resource::<ShutdownFlag>().is_set()) {
                session.resume_session()?;
            }
            world.write_message(Input::FocusLost);
            applied_size = None;
            frame_start = Instant::now();
            tick_count = 0;
        }
        let size = session.query_size();
        if applied_size.replace(size) != Some(size) {
            engine::fit_screen_to_display(world, size);
            writer.request_full_repaint();
        }
        if reader.has_closed || writer.has_failed() {
            world.write_message(Request::Terminate);
        }
        // Frame durations are multiples of a tick, so each frame shows the latest tick without
        // interpolation.
        world.insert_resource(TimeUpdateStrategy::ManualDuration(TICK_DURATION * tick_count));
        app.update();
        // `Style::Pure` does not need the responses, and must not output the non-ASCII block glyph.
        if !has_sent_queries && app.world().resource::<Settings>().style() != Style::Pure {
            session::write_to_terminal(&[TERMINAL_NAME_QUERY, GLYPH_WIDTH_QUERY].concat())?;
            has_sent_queries = true;
            writer.request_full_repaint();
        }
        writer.present_frame(app.world());

        let can_sleep = app.world().resource::<IsIdle>().0
            && !writer.has_pending_output(app.world())
            && !translator.has_pending_timeout()
            && !reader.has_pending_timeout();
        if can_sleep && reader.wait_for_input(IDLE_POLL_INTERVAL) {
            // Clamp the delta to one tick after an idle sleep, so that the simulation does not
            // catch up when a key press unpauses it.
            frame_start = Instant::now() - TICK_DURATION;
        }
        tick_count = wait_for_frame(&mut frame_start);
    }
    discard_pending_input(&session, &mut reader, &mut writer);
    Ok(())
}

/// Discards in-flight terminal reports, which the shell would otherwise read as keyboard input.
///
/// Disables reporting and then requests the cursor position, whose response follows the last
/// report.
fn discard_pending_input(
    session: &TerminalSession,
    reader: &mut InputReader,
    writer: &mut FrameWriter,
) {
    wait_for_pending_acks(reader, writer);
    // Skip the query if the terminal has never responded, since it would only time out.
    if !writer.flow_control.has_received_ack()
        || session.disable_input_reporting(FINAL_CURSOR_QUERY).is_err()
    {
        return;
    }
    let deadline = Instant::now() + FINAL_REPORT_TIMEOUT;
    let is_final_report = |(event, _): &(TerminalEvent, _)| match event {
        TerminalEvent::CursorPosition(position) => position.y == FINAL_QUERY_ROW,
        _ => false,
    };
    while Instant::now() < deadline && !reader.has_closed {
        reader.wait_for_input(IDLE_POLL_INTERVAL);
        if reader.drain_events().iter().any(is_final_report) {
            return;
        }
    }
}

/// Blocks until every sent frame is acknowledged or times out, or until the input closes.
fn wait_for_pending_acks(reader: &mut InputReader, writer: &mut FrameWriter) {
    while writer.flow_control.has_pending_acks(Instant::now()) && !reader.has_closed {
        reader.wait_for_input(IDLE_POLL_INTERVAL);
        for (event, time) in reader.drain_events() {
            if let TerminalEvent::CursorPosition(position) = event {
                writer.flow_control.handle_cursor_report(position, time);
            }
        }
    }
}

/// Sleeps until at least one tick after `frame_start`, advances `frame_start` by the number of
/// whole ticks elapsed, and returns that number.
fn wait_for_frame(frame_start: &mut Instant) -> u32 {
    thread::sleep((*frame_start + TICK_DURATION).saturating_duration_since(Instant::now()));
    let tick_count = (frame_start.elapsed().as_nanos() / TICK_DURATION.as_nanos()) as u32;
    *frame_start += TICK_DURATION * tick_count;
    tick_count
}
