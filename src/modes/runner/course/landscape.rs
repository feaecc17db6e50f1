//! The four landscapes and the order in which classic and endless runs cycle through them.

use serde::{Deserialize, Serialize};

use crate::modes::runner::Pace;

/// A visual theme of the course, with its own set of patterns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Landscape {
    /// The grassland theme, which starts the cycle.
    Meadow,
    /// The desert theme.
    Desert,
    /// The mountain theme.
    Peaks,
    /// The urban theme, which ends the cycle.
    City,
}

impl Landscape {
    /// Every landscape, in cycle order.
    pub const ALL: [Self; 4] = [Self::Meadow, Self::Desert, Self::Peaks, Self::City];
    /// The duration of each landscape in the cycle.
    pub const DURATION_TICKS: u32 = 2 * Pace::STAGE_TICKS;

    /// Returns the landscape on `tick` for a course without a fixed landscape.
    pub fn from_tick(tick: u32) -> Self {
        Self::ALL[(tick / Self::DURATION_TICKS) as usize % Self::ALL.len()]
    }

    /// Returns the lowercase name, which is also the prefix of the landscape's sprite names.
    pub fn name(self) -> &'static str {
        ["meadow", "desert", "peaks", "city"][self as usize]
    }
}
