//! The character controller for grid levels: wall sliding, step climbing, jumping and gravity.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{CARDINAL_DIRECTIONS, Level};

/// Gravitational acceleration, in cells per second squared.
const GRAVITY: f32 = 16.0;
const DIAGONAL_DIRECTIONS: [IVec2; 4] =
    [IVec2::new(1, 1), IVec2::new(1, -1), IVec2::new(-1, 1), IVec2::new(-1, -1)];

/// A vertical cylinder that collides with a [`Level`]. Its movement methods never move its centre
/// into a wall, at any speed.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Body {
    /// The centre of the cylinder's base, in world coordinates.
    pub position: Vec3,
    /// The vertical velocity, in cells per second. Positive is up.
    pub rise: f32,
    /// The collision radius, in cells. It must be less than 0.5.
    pub radius: f32,
    /// Whether the body is standing on a floor.
    pub grounded: bool,
}

impl Body {
    /// Returns a key that sorts bodies deterministically, so that a replay does not depend on
    /// query iteration order.
    pub fn sort_key(&self) -> [u32; 3] {
        self.position.to_array().map(f32::to_bits)
    }

    /// The height of every body, in cells. A body needs this vertical clearance.
    pub const HEIGHT: f32 = 0.75;
    /// The maximum height of a step that a body climbs without jumping, in cells.
    pub const MAX_STEP_HEIGHT: f32 = 0.3;
    /// The maximum height of a ledge that a body can jump onto, in cells.
    pub const MAX_CLIMB_HEIGHT: f32 = 0.75;

    /// The tolerance of height comparisons, in cells, so that rounding cannot change their result.
    pub const HEIGHT_EPSILON: f32 = 1e-4;

    /// Creates a grounded, stationary body at `position`. `radius` is clamped to `0.05..=0.45`.
    pub fn new(position: Vec3, radius: f32) -> Self {
        Self { position, rise: 0.0, radius: radius.clamp(0.05, 0.45), grounded: true }
    }

    /// Returns the world position 0.5 cells above `position`, which is the origin and the target of
    /// shots.
    pub fn chest(&self) -> Vec3 {
        self.position + Vec3::Y * 0.5
    }

    /// Returns whether this body's cylinder overlaps that of `other`.
    pub fn touches(&self, other: &Self) -> bool {
        let offset = other.position - self.position;
        let radius_sum = self.radius + other.radius;
        offset.xz().length_squared() < radius_sum * radius_sum && offset.y.abs() < Self::HEIGHT
    }

    /// Starts a jump if the body is grounded. At the apex, the body can step onto a ledge of
    /// [`Body::MAX_CLIMB_HEIGHT`].
    pub fn start_jump(&mut self) {
        if self.grounded {
            self.rise =
                (2.0 * GRAVITY * (Self::MAX_CLIMB_HEIGHT - Self::MAX_STEP_HEIGHT + 0.02)).sqrt();
            self.grounded = false;
        }
    }

    /// Moves the body horizontally by `motion`, in cells, sliding along the obstacles of `level`.
    pub fn slide(&mut self, level: &Level, motion: Vec2) {
        // A substep shorter than the radius cannot move the centre into a wall.
        let substep_count = (motion.length() / (self.radius * 0.5)).ceil();
        for _ in 0..substep_count as u32 {
            let substep = motion / substep_count;
            self.position += Vec3::new(substep.x, 0.0, substep.y);
            let current_cell = Level::cell_at(self.position);
            // Resolve cardinal neighbours before diagonal ones. Otherwise the body would collide
            // with the internal edges between the cells of a flat wall.
            for direction in CARDINAL_DIRECTIONS.into_iter().chain(DIAGONAL_DIRECTIONS) {
                let cell = current_cell + direction;
                let offset = self.compute_offset_from_cell(cell);
                if offset.length_squared() < self.radius * self.radius
                    && !self.can_enter_cell(level, cell)
                {
                    let correction = offset.normalize_or_zero() * self.radius - offset;
                    self.position += Vec3::new(correction.x, 0.0, correction.y);
                }
            }
        }
    }

    /// Integrates gravity over `delta_seconds`, clamps the body between the highest floor and the
    /// lowest ceiling that it overlaps, and updates `rise` and `grounded`. The clamp also lifts the
    /// body onto steps.
    pub fn fall(&mut self, level: &Level, delta_seconds: f32) {
        let current_cell = Level::cell_at(self.position);
        let mut floor = level.tile(current_cell).floor;
        let mut ceiling = level.tile(current_cell).ceiling;
        for direction in CARDINAL_DIRECTIONS.into_iter().chain(DIAGONAL_DIRECTIONS) {
            let cell = current_cell + direction;
            if self.compute_offset_from_cell(cell).length() < self.radius - 0.01
                && self.can_enter_cell(level, cell)
            {
                floor = floor.max(level.tile(cell).floor);
                ceiling = ceiling.min(level.tile(cell).ceiling);
            }
        }
        self.position.y += (self.rise - GRAVITY * delta_seconds / 2.0) * delta_seconds;
        self.rise -= GRAVITY * delta_seconds;
        if self.position.y > ceiling - Self::HEIGHT {
            self.position.y = ceiling - Self::HEIGHT;
            self.rise = self.rise.min(0.0);
        }
        if self.position.y <= floor {
            self.position.y = floor;
            self.rise = 0.0;
        }
        self.grounded = self.position.y == floor;
    }

    /// Returns the horizontal vector, in cells, from the nearest point of `cell` to the body's
    /// centre.
    fn compute_offset_from_cell(&self, cell: IVec2) -> Vec2 {
        self.position.xz() - self.position.xz().clamp(cell.as_vec2(), cell.as_vec2() + 1.0)
    }

    fn can_enter_cell(&self, level: &Level, cell: IVec2) -> bool {
        let current = level.tile_at(self.position);
        let target = level.tile(cell);
        // Ignore a ceiling that has descended onto the body, so that the body can still move out.
        let is_crushed = current.ceiling - current.floor < Self::HEIGHT - Self::HEIGHT_EPSILON;
        let ceiling = if is_crushed { target.ceiling } else { current.ceiling.min(target.ceiling) };
        let clearance = ceiling - self.position.y.max(target.floor);
        let step_height = target.floor - self.position.y;
        !level.is_blocked(cell)
            && step_height <= Self::MAX_STEP_HEIGHT + Self::HEIGHT_EPSILON
            && clearance >= Self::HEIGHT - Self::HEIGHT_EPSILON
    }
}
