//! Estimates the bandwidth and latency of the terminal connection, so that frames never queue.
//!
//! Writes give no back-pressure, because SSH and the network buffer megabytes before blocking.
//! Instead, each frame is enclosed in two markers. A marker moves the cursor to the column equal to
//! the frame's sequence number and requests the cursor position. The two reports acknowledge the
//! arrival of the first and the last byte of the frame.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use bevy::math::U16Vec2;

use crate::engine::TICK_DURATION;

/// Cursor rows of the two markers. Row 1 is avoided because its report is ambiguous with F3.
const BEGIN_MARKER_ROW: u16 = 2;
const END_MARKER_ROW: u16 = 3;
/// Sequence numbers cycle from 1 to this value, which is a valid column on the narrowest screen.
const MAX_SEQUENCE_NUMBER: u16 = 64;
/// Transmission time allowed per frame. It leaves headroom at 30 frames per second.
const FRAME_TIME_BUDGET: Duration = Duration::from_millis(27);
/// After this time without an acknowledgement, one more frame is sent in case reports were lost.
const ACK_TIMEOUT: Duration = Duration::from_secs(2);
/// The round-trip time is the minimum of this many samples, which excludes queueing delay.
const ROUND_TRIP_SAMPLE_COUNT: usize = 128;
/// Smaller frames are excluded from the bandwidth estimate, since noise dominates their timing.
const MIN_SAMPLED_FRAME_BYTES: usize = 1500;
/// Factor applied to the weight of older bandwidth samples for each new sample.
const BANDWIDTH_DECAY: f64 = 0.85;

/// Connection estimates and the queue of unacknowledged frames.
pub(super) struct FlowController {
    in_flight_frames: VecDeque<InFlightFrame>,
    sequence_number: u16,
    /// Until the first acknowledgement arrives, only one frame is given markers.
    has_received_ack: bool,
    round_trip_samples: VecDeque<Duration>,
    /// Arrival time of the most recent end-marker report.
    last_ack_time: Instant,
    /// Exponentially weighted sum of frame sizes.
    weighted_bytes: f64,
    /// Exponentially weighted sum of frame transmission times.
    weighted_seconds: f64,
}

struct InFlightFrame {
    sequence_number: u16,
    send_time: Instant,
    byte_count: usize,
}

impl FlowController {
    /// Creates an estimator whose initial bandwidth is 20 MB/s.
    pub fn new(now: Instant) -> Self {
        Self {
            in_flight_frames: VecDeque::new(),
            sequence_number: 0,
            has_received_ack: false,
            round_trip_samples: VecDeque::new(),
            last_ack_time: now,
            weighted_bytes: 20_000.0,
            weighted_seconds: 0.001,
        }
    }

    /// Adds the begin and end markers to `frame`, and records it as sent at `now`. Does nothing if
    /// a frame is in flight and the terminal has never sent an acknowledgement.
    pub fn add_frame_markers(&mut self, frame: &mut String, now: Instant) {
        if self.has_received_ack || self.in_flight_frames.is_empty() {
            self.sequence_number = self.sequence_number % MAX_SEQUENCE_NUMBER + 1;
            let sequence_number = self.sequence_number;
            let format_marker = |row| format!("\x1b[{row};{sequence_number}H\x1b[6n");
            frame.insert_str(0, &format_marker(BEGIN_MARKER_ROW));
            frame.push_str(&format_marker(END_MARKER_ROW));
            self.in_flight_frames.retain(|sent| sent.sequence_number != sequence_number);
            self.in_flight_frames.push_back(InFlightFrame {
                sequence_number,
                send_time: now,
                byte_count: frame.len(),
            });
        }
    }

    /// Updates the estimates from a cursor report of `position` that arrived at `time`.
    pub fn handle_cursor_report(&mut self, position: U16Vec2, time: Instant) {
        let Some(index) =
            self.in_flight_frames.iter().position(|frame| frame.sequence_number == position.x)
        else {
            return;
        };
        // Discard earlier frames, whose reports may have been lost.
        self.in_flight_frames.drain(..index);
        self.has_received_ack = true;
        let InFlightFrame { send_time, byte_count, .. } = self.in_flight_frames[0];
        if position.y == BEGIN_MARKER_ROW {
            self.round_trip_samples.push_front(time.saturating_duration_since(send_time));
            self.round_trip_samples.truncate(ROUND_TRIP_SAMPLE_COUNT);
        } else {
            let start_time = self.last_ack_time.max(send_time + self.estimate_round_trip_time());
            let transmission_time = time.saturating_duration_since(start_time);
            if byte_count >= MIN_SAMPLED_FRAME_BYTES {
                self.weighted_bytes = self.weighted_bytes * BANDWIDTH_DECAY + byte_count as f64;
                self.weighted_seconds =
                    self.weighted_seconds * BANDWIDTH_DECAY + transmission_time.as_secs_f64();
            }
            self.last_ack_time = time;
            self.in_flight_frames.pop_front();
        }
    }

    /// Returns whether the terminal has acknowledged at least one frame marker.
    pub fn has_received_ack(&self) -> bool {
        self.has_received_ack
    }

    /// Returns whether the newest in-flight frame is within [`ACK_TIMEOUT`] at `now`. Always
    /// `false` until the terminal has sent its first acknowledgement.
    pub fn has_pending_acks(&self, now: Instant) -> bool {
        let is_within_timeout =
            |frame: &InFlightFrame| now < frame.send_time.max(self.last_ack_time) + ACK_TIMEOUT;
        self.has_received_ack && self.in_flight_frames.back().is_some_and(is_within_timeout)
    }

    /// Returns `true` if no acknowledgement is pending, or if a sequence number is free and a frame
    /// sent at `now` is expected to queue for at most half a tick.
    pub fn can_send_frame(&self, now: Instant) -> bool {
        if !self.has_pending_acks(now) {
            return true;
        }
        // Acknowledgement times lag transmission times by one round trip.
        let round_trip_time = self.estimate_round_trip_time();
        let mut ack_time = self.last_ack_time;
        for frame in &self.in_flight_frames {
            let transmission_time = Duration::from_secs_f64(
                frame.byte_count as f64 * self.weighted_seconds / self.weighted_bytes,
            );
            ack_time =
                (ack_time.max(frame.send_time + round_trip_time) + transmission_time).max(now);
        }
        ack_time <= now + round_trip_time + TICK_DURATION / 2
            && self.in_flight_frames.len() < usize::from(MAX_SEQUENCE_NUMBER)
    }

    /// Returns the number of bytes that the connection can transmit in [`FRAME_TIME_BUDGET`].
    pub fn compute_frame_budget_bytes(&self) -> usize {
        (FRAME_TIME_BUDGET.as_secs_f64() * self.weighted_bytes / self.weighted_seconds) as usize
    }

    fn estimate_round_trip_time(&self) -> Duration {
        self.round_trip_samples.iter().copied().min().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sends frames of up to 24 kB for ten seconds over a connection with an unbounded buffer and
    /// one-way `latency`. Returns the frame count, minimum frame size in bytes and maximum delivery
    /// time for the last five seconds.
    fn simulate_connection(bytes_per_second: f64, latency: Duration) -> (usize, usize, Duration) {
        let start_time = Instant::now();
        let mut flow_control = FlowController::new(start_time);
        let mut busy_until = start_time;
        let mut reports = VecDeque::new();
        let mut samples = Vec::new();
        for now in (0..600).map(|tick| start_time + TICK_DURATION * tick) {
            while let Some((position, time)) = reports.pop_front_if(|(_, time)| *time <= now) {
                flow_control.handle_cursor_report(position, time);
            }
            if flow_control.can_send_frame(now) {
                let mut frame = "x".repeat(flow_control.compute_frame_budget_bytes().min(24_000));
                flow_control.add_frame_markers(&mut frame, now);
                let send_time = busy_until.max(now);
                busy_until =
                    send_time + Duration::from_secs_f64(frame.len() as f64 / bytes_per_second);
                for (row, time) in [(BEGIN_MARKER_ROW, send_time), (END_MARKER_ROW, busy_until)] {
                    let position = U16Vec2::new(flow_control.sequence_number, row);
                    reports.extend(frame.ends_with("6n").then_some((position, time + latency * 2)));
                }
                let is_sampled = now >= start_time + TICK_DURATION * 300;
                samples.extend(is_sampled.then_some((frame.len(), busy_until + latency - now)));
            }
        }
        let (sizes, delays): (Vec<_>, Vec<_>) = samples.into_iter().unzip();
        (sizes.len(), sizes.into_iter().min().unwrap(), delays.into_iter().max().unwrap())
    }

    #[test]
    fn low_bandwidth_sustains_30_fps_without_queueing() {
        for latency in [0, 5, 20, 100].map(Duration::from_millis) {
            let (frame_count, min_bytes, max_delay) = simulate_connection(500_000.0, latency);
            assert!(
                frame_count >= 150 && min_bytes > 12_000,
                "{frame_count} frames, minimum size {min_bytes} bytes"
            );
            assert!(max_delay < latency + Duration::from_millis(45), "{max_delay:?}");
        }
    }

    #[test]
    fn high_bandwidth_sends_every_frame_at_full_size_regardless_of_latency() {
        for latency in [0, 20, 150].map(Duration::from_millis) {
            let (frame_count, min_bytes, _) = simulate_connection(10_000_000.0, latency);
            assert!(
                frame_count == 300 && min_bytes >= 24_000,
                "{frame_count} frames, minimum size {min_bytes} bytes"
            );
        }
    }

    #[test]
    fn unresponsive_terminal_receives_one_frame_per_ack_timeout() {
        let start_time = Instant::now();
        let mut flow_control = FlowController::new(start_time);
        flow_control.add_frame_markers(&mut "x".repeat(500_000), start_time);
        flow_control.handle_cursor_report(U16Vec2::new(1, BEGIN_MARKER_ROW), start_time);
        let mut frame_count = 0;
        for now in (60..600).map(|tick| start_time + TICK_DURATION * tick) {
            if flow_control.can_send_frame(now) {
                flow_control.add_frame_markers(&mut "x".repeat(500_000), now);
                frame_count += 1;
            }
        }
        // One frame immediately, since the first is overdue, then one each at 3, 5, 7 and 9 s.
        assert_eq!(frame_count, 5);
    }
}
