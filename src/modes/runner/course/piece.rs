//! The `Piece` component, whose position is a pure function of the tick.

use std::sync::Arc;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    engine::{Interpolate, RegisterSaved},
    modes::runner::{BobMotion, MODE, Pace, PieceKind, UNITS_PER_PIXEL},
};

pub(super) fn plugin(app: &mut App) {
    app.interpolate::<Piece>(|piece| Vec3::Y * piece.height as f32)
        .add_observer(insert_behaviours)
        .register_saved(MODE)
        .component::<Piece>("piece");
}

/// An object on the course: a hazard, prize, terrain segment or decoration.
#[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    /// The shared definition of the piece's size, sprite and behaviour.
    pub kind: Arc<PieceKind>,
    /// The tick on which the piece's centre (or the near end of a gap or floor) reaches the hero.
    pub arrival: u32,
    /// The height of the piece's bottom edge (or a floor's surface), in pixels. Systems may modify
    /// it.
    pub height: i32,
    /// The number of ticks that a gap or floor takes to pass under the hero.
    #[serde(rename = "length")]
    pub duration_ticks: u32,
    /// The height of a floor's far end relative to its near end, in pixels.
    #[serde(default, rename = "rise")]
    pub height_delta: i32,
    /// The scroll speed schedule of the run that the piece belongs to.
    #[serde(default)]
    pub pace: Pace,
}

impl Piece {
    /// Returns the piece's hitbox on `tick`, in units relative to the ground under the hero, with y
    /// up.
    pub fn compute_bounds(&self, tick: u32) -> IRect {
        let compute_x = |arrival: u32| {
            let relative_distance =
                i64::from(self.kind.speed) * (i64::from(arrival) - i64::from(tick));
            (self.pace.compute_distance(arrival) - self.pace.compute_distance(tick)
                + relative_distance)
                .clamp(-1 << 28, 1 << 28) as i32
        };
        let size = self.kind.size * UNITS_PER_PIXEL;
        let bottom = self.height * UNITS_PER_PIXEL + self.compute_vertical_offset(tick);
        IRect::new(
            compute_x(self.arrival) - size.x / 2,
            bottom,
            compute_x(self.arrival + self.duration_ticks) + size.x / 2,
            bottom + size.y,
        )
    }

    /// Returns the vertical displacement on `tick` caused by bob and fall motion, in units.
    pub fn compute_vertical_offset(&self, tick: u32) -> i32 {
        let ticks_until_arrival =
            (i64::from(self.arrival) - i64::from(tick)).clamp(-10_000, 10_000) as i32;
        let bob_offset = self.kind.bob_motion.map_or(0, |BobMotion { height, period_ticks }| {
            let period = i32::from(period_ticks).max(2);
            let phase = ticks_until_arrival.rem_euclid(period);
            2 * i32::from(height) * UNITS_PER_PIXEL * phase.min(period - phase) / period
        });
        bob_offset
            + self.kind.fall_motion.map_or(0, |fall| {
                (ticks_until_arrival - i32::from(fall.landing_lead_ticks)).max(0)
                    * i32::from(fall.speed)
            })
    }

    /// Returns a floor's surface height under the hero on `tick`, in units. If the hero is not over
    /// the floor, returns the height of its nearer end.
    pub fn compute_surface_height(&self, tick: u32) -> i32 {
        let elapsed_ticks = tick.saturating_sub(self.arrival).min(self.duration_ticks);
        let slope_offset = i64::from(self.height_delta * UNITS_PER_PIXEL)
            * i64::from(elapsed_ticks)
            / i64::from(self.duration_ticks.max(1));
        self.height * UNITS_PER_PIXEL + self.compute_vertical_offset(tick) + slope_offset as i32
    }

    /// Returns `true` if `tick` is in `arrival..arrival + duration_ticks`.
    pub fn is_active_at(&self, tick: u32) -> bool {
        (self.arrival..self.arrival + self.duration_ticks).contains(&tick)
    }
}

fn insert_behaviours(added: On<Add, Piece>, pieces: Query<&Piece>, mut commands: Commands) {
    if let Ok(piece) = pieces.get(added.entity) {
        commands
            .entity(added.entity)
            .queue_silenced(piece.kind.behaviour.create_insert_command::<PieceKind>());
    }
}
