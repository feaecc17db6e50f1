//! Converts scroll events into one key press per mouse wheel notch.

use bevy::input::mouse::{MouseScrollUnit, MouseWheel};

use crate::engine::Key;

/// Touchpad scroll distance equivalent to one wheel notch.
const PIXELS_PER_NOTCH: f32 = 40.0;

/// Accumulates fractional scroll deltas into whole notches.
#[derive(Default)]
pub(super) struct ScrollAccumulator {
    /// Enables deduplication. X11 may report a notch as a click of button 4 or 5, and winit then
    /// emits a scroll event for both the press and the release.
    pub is_x11: bool,
    accumulated_notches: f32,
    /// Direction and frame index of the last event that may have been a button press.
    pending_press: Option<(f32, u32)>,
    frame_index: u32,
}

impl ScrollAccumulator {
    /// Advances the frame index. Call this once per frame, before handling any events.
    pub fn begin_frame(&mut self) {
        self.frame_index = self.frame_index.wrapping_add(1);
    }

    /// Adds the delta of `event`, and returns the wheel key once a whole notch has accumulated.
    pub fn accumulate_scroll(&mut self, event: &MouseWheel) -> Option<Key> {
        let is_line_unit = event.unit == MouseScrollUnit::Line;
        if self.is_x11 && is_line_unit && event.y.abs() == 1.0 {
            let is_matching_press = |(direction, frame_index): (f32, u32)| {
                direction == event.y && self.frame_index.wrapping_sub(frame_index) <= 1
            };
            if self.pending_press.take().is_some_and(is_matching_press) {
                return None;
            }
            self.pending_press = Some((event.y, self.frame_index));
        }
        self.accumulated_notches += if is_line_unit { event.y } else { event.y / PIXELS_PER_NOTCH };
        let key = if self.accumulated_notches > 0.0 { Key::WheelUp } else { Key::WheelDown };
        (self.accumulated_notches.abs() >= 1.0).then(|| {
            self.accumulated_notches = 0.0;
            key
        })
    }
}
