//! The camera parameters that both renderers use.

use bevy::{math::ops, prelude::*};

/// The position, orientation and field of view of a perspective camera.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Viewpoint {
    /// The camera position in world space, with +y up.
    pub position: Vec3,
    /// The rotation about the vertical axis, in degrees. 0 faces east (+x) and 90 south (+z).
    pub yaw: f32,
    /// The elevation angle, in degrees. 0 is horizontal, and positive values look up.
    pub pitch: f32,
    /// The horizontal field of view, in degrees.
    pub field_of_view: f32,
}

impl Viewpoint {
    /// Returns the horizontal view direction as a unit vector in the xz plane.
    pub fn heading(&self) -> Vec2 {
        let (sin, cos) = ops::sin_cos(self.yaw.to_radians());
        Vec2::new(cos, sin)
    }

    /// Returns the view direction, including pitch, as a unit vector in world space.
    pub fn forward(&self) -> Vec3 {
        let (sin, cos) = ops::sin_cos(self.pitch.to_radians());
        (self.heading() * cos).extend(sin).xzy()
    }

    /// Returns the camera-to-world rotation. Its columns are the right, down and forward vectors.
    pub fn to_rotation_matrix(&self) -> Mat3 {
        let forward = self.forward();
        let right = self.heading().perp().extend(0.0).xzy();
        Mat3::from_cols(right, forward.cross(right), forward)
    }

    /// Returns the focal length, in samples, for a picture that is `width` samples wide.
    ///
    /// This is the projected size of one world unit at a depth of 1.
    pub fn compute_focal_length(&self, width: u32) -> f32 {
        width as f32 / 2.0 / ops::tan(self.field_of_view.to_radians() / 2.0)
    }
}
