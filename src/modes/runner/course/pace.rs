//! Scroll speed and distance as functions of the tick.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::engine::TICKS_PER_SECOND;

/// The number of fixed-point length units in one sprite pixel.
pub const UNITS_PER_PIXEL: i32 = 64;

/// The scroll speed schedule of a run. The default advances through every speed stage in order.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pace {
    /// The stage used for the whole run, or `None` to advance every [`Self::STAGE_TICKS`].
    #[serde(rename = "fixed")]
    pub fixed_stage: Option<usize>,
}

impl Pace {
    /// The scroll speed of each stage, in units per tick.
    pub const STAGE_SPEEDS: [i32; 8] = [96, 108, 120, 132, 144, 156, 168, 180];
    /// The duration of each stage except the last, which is unbounded.
    pub const STAGE_TICKS: u32 = 14 * TICKS_PER_SECOND;
    /// The number of length units in one metre. The hero is about 2 m tall.
    pub const UNITS_PER_METRE: i32 = 12 * UNITS_PER_PIXEL;

    /// Creates a pace with the constant speed of `stage`.
    pub fn from_stage(stage: usize) -> Self {
        Self { fixed_stage: Some(stage) }
    }

    /// Returns the speed stage on `tick`, as an index into [`Self::STAGE_SPEEDS`].
    pub fn get_stage_at(self, tick: u32) -> usize {
        self.fixed_stage
            .unwrap_or((tick / Self::STAGE_TICKS) as usize)
            .min(Self::STAGE_SPEEDS.len() - 1)
    }

    /// Returns the distance scrolled from tick 0 to `tick`, in units.
    pub fn compute_distance(self, tick: u32) -> i64 {
        let stage = self.get_stage_at(tick);
        let stage_ticks = i64::from(Self::STAGE_TICKS);
        let earlier_speeds =
            &Self::STAGE_SPEEDS[..if self.fixed_stage.is_some() { 0 } else { stage }];
        i64::from(earlier_speeds.iter().sum::<i32>()) * stage_ticks
            + i64::from(Self::STAGE_SPEEDS[stage])
                * (i64::from(tick) - earlier_speeds.len() as i64 * stage_ticks)
    }

    /// Returns the distance scrolled from tick 0 to `tick`, in metres.
    pub fn compute_distance_metres(self, tick: u32) -> f64 {
        self.compute_distance(tick) as f64 / f64::from(Self::UNITS_PER_METRE)
    }
}
