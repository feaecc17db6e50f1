//! Reads standard input on a dedicated thread and timestamps each read.

use std::{
    io::{self, Read},
    sync::mpsc::{self, Receiver, TryRecvError},
    thread,
    time::{Duration, Instant},
};

use super::{
    decoder::{InputDecoder, TerminalEvent},
    job_control::{BACKGROUND_POLL_INTERVAL, is_in_foreground},
};

/// Receives bytes from the reader thread and decodes them into [`TerminalEvent`]s.
pub(super) struct InputReader {
    receiver: Receiver<(Vec<u8>, Instant)>,
    decoder: InputDecoder,
    /// Whether standard input has closed. SIGHUP is not always delivered in that case.
    pub has_closed: bool,
}

impl InputReader {
    /// Spawns the reader thread.
    pub fn new() -> Self {
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || {
            let mut buffer = [0; 1024];
            loop {
                match io::stdin().read(&mut buffer) {
                    Ok(byte_count @ 1..) => {
                        _ = sender.send((buffer[..byte_count].to_vec(), Instant::now()))
                    }
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    // Reads fail while the process is a background job.
                    Err(_) if is_in_foreground().is_some() => {
                        thread::sleep(BACKGROUND_POLL_INTERVAL)
                    }
                    _ => break,
                }
            }
        });
        Self { receiver, decoder: InputDecoder::default(), has_closed: false }
    }

    /// Blocks until input arrives or `timeout` elapses. Returns whether input arrived.
    pub fn wait_for_input(&mut self, timeout: Duration) -> bool {
        let received = self.receiver.recv_timeout(timeout);
        received.map(|(bytes, time)| self.decoder.feed_bytes(&bytes, time)).is_ok()
    }

    /// Returns whether a decoder timeout will produce an event without further input.
    pub fn has_pending_timeout(&self) -> bool {
        self.decoder.has_pending_escape()
    }

    /// Returns the events decoded since the previous call, each with its arrival time.
    pub fn drain_events(&mut self) -> Vec<(TerminalEvent, Instant)> {
        let now = Instant::now();
        let receive_error = loop {
            match self.receiver.try_recv() {
                Ok((bytes, time)) => self.decoder.feed_bytes(&bytes, time),
                Err(error) => break error,
            }
        };
        self.has_closed = receive_error == TryRecvError::Disconnected;
        self.decoder.flush_expired_escape(now);
        std::mem::take(&mut self.decoder.events)
    }
}
