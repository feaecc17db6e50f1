//! Yaw and pitch control for first-person modes.
//!
//! Mouse motion rotates the view immediately, between ticks. Angles are integer millidegrees, so
//! the sum of those rotations is exact and a replay can apply it in one step.

use bevy::{math::ops, prelude::*};
use serde::{Deserialize, Serialize};

use super::{Action, Actions, Key};
use crate::engine::app::TICKS_PER_SECOND;

const MILLIDEGREES_PER_DEGREE: f32 = 1000.0;
const FULL_TURN_MILLIDEGREES: i32 = 360_000;
/// The rotation per mouse count at 100% sensitivity, in degrees.
const DEGREES_PER_MOUSE_COUNT: f32 = 0.12;
/// The ticks over which a held key accelerates from 25% to full speed, so that a tap is precise.
const RAMP_TICKS: f32 = 16.0;
/// With [`Facing::has_fine_aim`], the fraction of full speed at which a held key starts.
const FINE_INITIAL_SPEED_FRACTION: f32 = 0.05;
/// With [`Facing::has_fine_aim`], the duration of the quadratic ramp to full speed, in ticks.
const FINE_RAMP_TICKS: f32 = 24.0;
/// The number of ticks for which a tapped key counts as held when releases are inferred.
const INFERRED_TAP_TICKS: u32 = 10;

/// The yaw and pitch of a first-person player.
///
/// Spawn it with the mode's [`ModeId`](crate::engine::ModeId) and register [`Facing::ACTIONS`] with
/// the mode. The engine then applies mouse and key rotation.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub struct Facing {
    /// Yaw and pitch, in millidegrees.
    angles: IVec2,
    /// The rotation to interpolate over the latest tick, in millidegrees. It excludes mouse motion.
    #[serde(rename = "turned")]
    tick_rotation: IVec2,
    /// The number of consecutive ticks for which a turn key has been held.
    #[serde(rename = "turning_for")]
    key_held_ticks: u32,
    /// The maximum absolute pitch, in millidegrees.
    pitch_limit: i32,
    /// The full turn speed of a held key, in degrees per second.
    key_speed: f32,
    /// Whether turn keys accelerate slowly, so that a tap rotates by only about one degree.
    #[serde(default, rename = "aims_finely")]
    pub has_fine_aim: bool,
    /// Whether the mouse moves a cursor instead of rotating the view.
    #[serde(default, rename = "frees_mouse")]
    pub is_cursor_free: bool,
}

impl Facing {
    /// The rotation actions: turn left, turn right, look up and look down.
    pub const ACTIONS: [Action; 4] = [
        Action::new("turn_left", "Turn left", &[Key::Left]),
        Action::new("turn_right", "Turn right", &[Key::Right]),
        Action::new("look_up", "Look up", &[Key::Up]),
        Action::new("look_down", "Look down", &[Key::Down]),
    ];

    /// Creates a `Facing` with `yaw` and `pitch`, where pitch is clamped to ±`pitch_limit`, all in
    /// degrees. `key_speed` is the turn speed of a held key, in degrees per second.
    pub fn new(yaw: f32, pitch: f32, pitch_limit: f32, key_speed: f32) -> Self {
        let pitch_limit = (pitch_limit * MILLIDEGREES_PER_DEGREE) as i32;
        let mut facing = Self {
            angles: IVec2::ZERO,
            tick_rotation: IVec2::ZERO,
            key_held_ticks: 0,
            pitch_limit,
            key_speed,
            has_fine_aim: false,
            is_cursor_free: false,
        };
        facing.face(yaw, pitch);
        facing
    }

    /// Returns the yaw in degrees, in `0.0..360.0`: 0 is east and 90 is south.
    pub fn yaw(&self) -> f32 {
        self.angles.x as f32 / MILLIDEGREES_PER_DEGREE
    }

    /// Returns the pitch in degrees above the horizon.
    pub fn pitch(&self) -> f32 {
        self.angles.y as f32 / MILLIDEGREES_PER_DEGREE
    }

    /// Returns the horizontal forward direction as an (x, z) unit vector.
    pub fn heading(&self) -> Vec2 {
        let (sin, cos) = ops::sin_cos(self.yaw().to_radians());
        Vec2::new(cos, sin)
    }

    /// Returns the yaw and pitch to draw, in degrees, interpolated by the frame's
    /// [`Blend`](crate::engine::Blend) factor `blend`.
    pub fn blended(&self, blend: f32) -> Vec2 {
        (self.angles.as_vec2() - self.tick_rotation.as_vec2() * (1.0 - blend))
            / MILLIDEGREES_PER_DEGREE
    }

    /// Rotates right by `yaw` and up by `pitch`, in degrees, interpolated over this tick.
    pub fn turn_by(&mut self, yaw: f32, pitch: f32) {
        let applied = self.apply_clamped_rotation(convert_to_millidegrees(yaw, pitch));
        self.tick_rotation += applied;
    }

    /// Sets `yaw` and `pitch`, in degrees, without interpolation.
    pub fn face(&mut self, yaw: f32, pitch: f32) {
        self.angles = IVec2::ZERO;
        self.tick_rotation = IVec2::ZERO;
        self.apply_clamped_rotation(convert_to_millidegrees(yaw, pitch));
    }

    /// Rotates by `delta` millidegrees with the pitch clamped, and returns the applied rotation.
    pub(in crate::engine) fn apply_clamped_rotation(&mut self, delta: IVec2) -> IVec2 {
        let pitch =
            self.angles.y.saturating_add(delta.y).clamp(-self.pitch_limit, self.pitch_limit);
        let applied = IVec2::new(delta.x % FULL_TURN_MILLIDEGREES, pitch - self.angles.y);
        self.angles =
            IVec2::new((self.angles.x + applied.x).rem_euclid(FULL_TURN_MILLIDEGREES), pitch);
        applied
    }

    /// Rotates by `counts` of mouse motion, with y up, at `sensitivity_percent`. Adds the applied
    /// rotation, in millidegrees, to `pending_look`.
    pub(in crate::engine) fn apply_mouse_motion(
        &mut self,
        counts: Vec2,
        sensitivity_percent: f32,
        pending_look: &mut IVec2,
    ) {
        let rotation = counts
            * (DEGREES_PER_MOUSE_COUNT * MILLIDEGREES_PER_DEGREE * sensitivity_percent / 100.0);
        *pending_look += self.apply_clamped_rotation(rotation.round().as_ivec2());
        pending_look.x %= FULL_TURN_MILLIDEGREES;
    }

    /// Applies one tick of rotation for the [`Facing::ACTIONS`] that are held in `actions`.
    pub(in crate::engine) fn apply_turn_keys(&mut self, actions: &Actions) {
        let [left, right, up, down] = Self::ACTIONS;
        let axes =
            Vec2::new(actions.get_axis_value(left, right), actions.get_axis_value(down, up) * 0.7);
        self.key_held_ticks = if axes == Vec2::ZERO { 0 } else { self.key_held_ticks + 1 };
        let speed_fraction = if self.has_fine_aim {
            if Self::ACTIONS.into_iter().any(|action| actions.pressed(action)) {
                self.key_held_ticks = 0;
            }
            let delay_ticks = if actions.has_inferred_releases() { INFERRED_TAP_TICKS } else { 0 };
            let ramp =
                (self.key_held_ticks.saturating_sub(delay_ticks) as f32 / FINE_RAMP_TICKS).min(1.0);
            FINE_INITIAL_SPEED_FRACTION + (1.0 - FINE_INITIAL_SPEED_FRACTION) * ramp * ramp
        } else {
            0.25 + 0.75 * (self.key_held_ticks as f32 / RAMP_TICKS).min(1.0)
        };
        let speed = self.key_speed * speed_fraction;
        let rotation = axes * speed * MILLIDEGREES_PER_DEGREE / TICKS_PER_SECOND as f32;
        self.tick_rotation = self.apply_clamped_rotation(rotation.round().as_ivec2());
    }
}

fn convert_to_millidegrees(yaw: f32, pitch: f32) -> IVec2 {
    (Vec2::new(yaw, pitch) * MILLIDEGREES_PER_DEGREE).round().as_ivec2()
}
