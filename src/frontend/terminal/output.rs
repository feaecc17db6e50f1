//! Writes each frame to the terminal as one synchronised update, at a rate limited by flow control.

use std::{
    sync::mpsc::{self, Receiver, Sender, TryRecvError},
    thread,
    time::{Duration, Instant},
};

use bevy::{ecs::change_detection::Tick, prelude::*};

use super::{flow_control::FlowController, session};
use crate::{
    canvas::{ColourDepth, Screen},
    engine::{ScreenTooSmall, Settings},
    frontend::AnsiEncoder,
};

const BEGIN_SYNCHRONISED_UPDATE: &str = "\x1b[?2026h";
const END_SYNCHRONISED_UPDATE: &str = "\x1b[?2026l";
/// Time for which the screen must be unchanged before approximate colours are replaced with exact
/// ones.
const COLOUR_REFINEMENT_DELAY: Duration = Duration::from_millis(150);

/// Encodes frames on the main thread and passes them to a writer thread.
pub(super) struct FrameWriter {
    pub flow_control: FlowController,
    encoder: AnsiEncoder,
    frame_sender: Sender<String>,
    buffer_receiver: Receiver<String>,
    /// The single frame buffer shared by both threads. `None` while a write is in progress.
    buffer: Option<String>,
    has_failed: bool,
    /// Change tick of the most recently sent [`Screen`].
    sent_change_tick: Option<Tick>,
    /// Send time of the last frame with approximate colours. `None` once all colours are exact.
    approximate_frame_time: Option<Instant>,
}

impl FrameWriter {
    /// Spawns the writer thread for a terminal with colour depth `depth`.
    pub fn new(depth: ColourDepth) -> Self {
        let (frame_sender, frame_receiver) = mpsc::channel::<String>();
        let (buffer_sender, buffer_receiver) = mpsc::channel();
        thread::spawn(move || {
            frame_receiver.into_iter().all(|frame| {
                session::write_to_terminal(&frame).is_ok() && buffer_sender.send(frame).is_ok()
            })
        });
        let encoder = AnsiEncoder::new(depth);
        Self {
            flow_control: FlowController::new(Instant::now()),
            encoder,
            frame_sender,
            buffer_receiver,
            buffer: Some(String::new()),
            has_failed: false,
            sent_change_tick: None,
            approximate_frame_time: None,
        }
    }

    /// Forces the next frame to include every cell.
    pub fn request_full_repaint(&mut self) {
        self.encoder.invalidate_screen();
        self.sent_change_tick = None;
    }

    /// Returns whether the writer thread has exited after a write error.
    pub fn has_failed(&self) -> bool {
        self.has_failed
    }

    /// Returns whether the current screen is unsent or still needs colour refinement.
    pub fn has_pending_output(&self, world: &World) -> bool {
        self.approximate_frame_time.is_some()
            || self.sent_change_tick != Some(world.resource_ref::<Screen>().last_changed())
    }

    /// Sends the pending changes to the [`Screen`] in `world`. Does nothing if a write is in
    /// progress or flow control does not permit another frame.
    pub fn present_frame(&mut self, world: &World) {
        match self.buffer_receiver.try_recv() {
            Ok(buffer) => self.buffer = Some(buffer),
            Err(error) => self.has_failed = error == TryRecvError::Disconnected,
        }
        let screen = world.resource_ref::<Screen>();
        let now = Instant::now();
        let is_changed = self.sent_change_tick != Some(screen.last_changed());
        let needs_frame = is_changed
            || self.approximate_frame_time.is_some_and(|time| now > time + COLOUR_REFINEMENT_DELAY);
        let Some(mut frame) =
            self.buffer.take_if(|_| needs_frame && self.flow_control.can_send_frame(now))
        else {
            return;
        };
        frame.clear();
        frame.push_str(BEGIN_SYNCHRONISED_UPDATE);
        let style = world.resource::<Settings>().style();
        let budget_bytes = self.flow_control.compute_frame_budget_bytes();
        if is_changed {
            self.encoder.encode_screen_within_budget(&screen, style, budget_bytes, &mut frame);
            self.sent_change_tick = Some(screen.last_changed());
            self.approximate_frame_time = Some(now);
        } else if self.encoder.refine_colours(&screen, style, budget_bytes, &mut frame) {
            self.approximate_frame_time = None;
        }
        if frame == BEGIN_SYNCHRONISED_UPDATE {
            self.buffer = Some(frame);
        } else {
            frame.push_str(END_SYNCHRONISED_UPDATE);
            if !world.resource::<ScreenTooSmall>().0 {
                self.flow_control.add_frame_markers(&mut frame, now);
            }
            self.has_failed |= self.frame_sender.send(frame).is_err();
        }
    }
}
