//! Normalises raw mouse motion across display servers.
//!
//! On X11, winit duplicates each motion event while the pointer is grabbed, and reports the
//! position of an absolute pointer, such as a tablet or VNC, as a relative delta. Its events have
//! no device ID or timestamp, so both cases are detected by comparison with the cursor motion.

use bevy::prelude::*;

/// A shorter delta is assumed to be relative, since an absolute pointer rarely stays this close to
/// the screen origin.
const MIN_ABSOLUTE_COUNTS: f32 = 32.0;
/// Maximum deviation of the cursor from the direction of a relative delta.
const ROUNDING_TOLERANCE_PIXELS: f32 = 1.5;
/// Minimum cursor speed of a relative device.
const MIN_PIXELS_PER_COUNT: f32 = 0.1;

/// Accumulates the mouse motion of one frame.
#[derive(Default)]
pub(super) struct MouseMotionAccumulator {
    pub is_x11: bool,
    /// Accumulated motion in mouse counts.
    total_delta: Vec2,
    /// Device delta whose corresponding cursor event has not arrived.
    pending_delta: Option<Vec2>,
    /// Device delta whose duplicate event has not arrived.
    expected_duplicate: Option<Vec2>,
    /// Last cursor position in physical pixels.
    cursor_position: Option<Vec2>,
    is_absolute: bool,
}

impl MouseMotionAccumulator {
    /// Records a raw device `delta`, in mouse counts.
    pub fn handle_device_motion(&mut self, delta: Vec2) {
        if !self.is_x11 {
            self.total_delta += delta;
        } else if self.expected_duplicate.take() != Some(delta) {
            self.flush_pending_delta(None);
            self.pending_delta = Some(delta);
            self.expected_duplicate = Some(delta);
        }
    }

    /// Records a new cursor `position`. Both arguments are in physical pixels.
    pub fn handle_cursor_motion(&mut self, position: Vec2, window_size: Vec2) {
        let cursor_delta =
            self.cursor_position.replace(position).map(|previous| position - previous);
        // The cursor is clamped at a window edge, so its delta there cannot classify the device.
        let is_interior =
            position.cmpgt(Vec2::ZERO).all() && position.cmplt(window_size - 1.0).all();
        if let Some((device_delta, cursor_delta)) =
            self.pending_delta.zip(cursor_delta).filter(|_| is_interior)
        {
            let direction = device_delta.normalize_or_zero();
            let projected_distance = cursor_delta.dot(direction);
            self.is_absolute = cursor_delta.perp_dot(direction).abs() > ROUNDING_TOLERANCE_PIXELS
                || projected_distance + ROUNDING_TOLERANCE_PIXELS
                    < device_delta.length() * MIN_PIXELS_PER_COUNT;
        }
        self.flush_pending_delta(cursor_delta);
        self.expected_duplicate = None;
    }

    /// Returns the motion since the previous call, in mouse counts.
    pub fn take_delta(&mut self) -> Vec2 {
        self.flush_pending_delta(None);
        std::mem::take(&mut self.total_delta)
    }

    /// Adds the pending device delta to the total, or `cursor_delta` for an absolute pointer.
    fn flush_pending_delta(&mut self, cursor_delta: Option<Vec2>) {
        let Some(delta) = self.pending_delta.take() else { return };
        self.is_absolute &= delta.min_element() >= 0.0 && delta.length() >= MIN_ABSOLUTE_COUNTS;
        self.total_delta += if self.is_absolute { cursor_delta.unwrap_or_default() } else { delta };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Simulates grabbed X11 `events`, given as `(device_delta, cursor_position)` pairs, with the
    /// cursor starting at (600, 300). Returns the accumulated delta.
    fn accumulate_x11_events(events: &[([f32; 2], [f32; 2])]) -> Vec2 {
        let mut accumulator = MouseMotionAccumulator { is_x11: true, ..default() };
        let window_size = Vec2::new(1280.0, 720.0);
        let mut cursor_position = Vec2::new(600.0, 300.0);
        accumulator.handle_cursor_motion(cursor_position, window_size);
        for &(device_delta, position) in events {
            accumulator.handle_device_motion(device_delta.into());
            accumulator.handle_device_motion(device_delta.into());
            if std::mem::replace(&mut cursor_position, position.into()) != position.into() {
                accumulator.handle_cursor_motion(cursor_position, window_size);
            }
        }
        accumulator.take_delta()
    }

    #[test]
    fn relative_motion_is_deduplicated_with_acceleration_and_at_window_edge() {
        let accelerated_events = [([50.0, 20.0], [700.0, 340.0]), ([3.0, 1.0], [701.0, 340.0])];
        assert_eq!(accumulate_x11_events(&accelerated_events), Vec2::new(53.0, 21.0));
        let edge_events = [([700.0, 0.0], [1279.0, 300.0]); 3];
        assert_eq!(accumulate_x11_events(&edge_events), Vec2::new(2100.0, 0.0));
    }

    #[test]
    fn absolute_pointer_uses_cursor_delta() {
        let vnc_events = [([1270.0, 690.0], [610.0, 300.0]), ([1570.0, 700.0], [910.0, 310.0])];
        assert_eq!(accumulate_x11_events(&vnc_events), Vec2::new(310.0, 10.0));
        let tablet_events =
            [([15616.0, 13653.0], [610.0, 300.0]), ([15620.0, 13653.0], [610.0, 300.0])];
        assert_eq!(accumulate_x11_events(&tablet_events), Vec2::new(10.0, 0.0));
    }
}
