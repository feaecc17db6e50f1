//! The player's armour and timed power-ups.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    engine::RegisterSaved,
    modes::maze::{MODE, Player},
};

pub(super) fn plugin(app: &mut App) {
    app.register_required_components::<Player, Armour>()
        .register_required_components::<Player, Boosts>()
        .register_saved(MODE)
        .component::<Armour>("armour")
        .component::<Boosts>("boosts");
}

/// The player's armour points, which absorb half of all damage until they are depleted.
#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Armour(pub u32);

impl Armour {
    /// The maximum number of armour points.
    pub const MAX: u32 = 100;

    /// Subtracts up to half of `damage` from the armour, and returns the unabsorbed damage.
    pub(crate) fn absorb_damage(&mut self, damage: u32) -> u32 {
        let absorbed_damage = (damage / 2).min(self.0);
        self.0 -= absorbed_damage;
        damage - absorbed_damage
    }
}

/// Expiry ticks of the player's power-ups: fury (triple damage) and ward (invulnerability).
#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Boosts {
    #[serde(rename = "fury_until")]
    pub(crate) fury_end_tick: u32,
    #[serde(rename = "ward_until")]
    pub(crate) ward_end_tick: u32,
}

impl Boosts {
    /// Returns the ticks of triple damage remaining at `current_tick`, or 0 if fury is inactive.
    pub fn remaining_fury_ticks(&self, current_tick: u32) -> u32 {
        self.fury_end_tick.saturating_sub(current_tick)
    }

    /// Returns the ticks of invulnerability remaining at `current_tick`, or 0 if ward is inactive.
    pub fn remaining_ward_ticks(&self, current_tick: u32) -> u32 {
        self.ward_end_tick.saturating_sub(current_tick)
    }
}
