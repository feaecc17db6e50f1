//! Permanent upgrades, which the player chooses between the floors of the descent.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A set of [`Perk`] bonuses that lasts for the rest of the run.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Upgrade {
    /// A short description of the effect, shown to the player.
    #[serde(rename = "about")]
    pub description: String,
    /// Whether the upgrade is no longer offered once the player has it.
    #[serde(rename = "once", default)]
    pub is_unique: bool,
    /// The amount added to each perk. The amounts of all collected upgrades are summed.
    pub perks: BTreeMap<Perk, i16>,
}

/// A numeric player statistic that upgrades modify. Each has an initial value of 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Perk {
    /// Damage bonus, in percent.
    Damage,
    /// Damage bonus for weapons that use no ammunition, in percent.
    FreeDamage,
    /// Damage bonus against an enemy at full health, in percent.
    FirstStrike,
    /// Damage bonus while the player is below half health, in percent.
    LastStand,
    /// Fire rate bonus, in percent.
    Haste,
    /// The number of additional enemies that one shot can hit.
    Targets,
    /// If positive, damage ignores enemy shields and armour.
    Piercing,
    /// The probability that a shot consumes no ammunition, in percent.
    Thrift,
    /// Movement speed bonus, in percent.
    Speed,
    /// Maximum health bonus, in health points.
    Health,
    /// Reduction of damage from explosions and hazards, in percent.
    Fireproof,
    /// Health points regenerated per minute while the player is below half health.
    Mending,
    /// The number of extra lives.
    Lives,
    /// Damage dealt to an enemy that damages the player, in health points.
    Thorns,
    /// Health points restored per kill.
    Leech,
    /// Armour points gained per kill.
    Plating,
    /// Ticks of [`Pickup::Fury`](crate::world::Pickup::Fury), the damage boost, gained per kill.
    Rampage,
    /// Damage of the explosion that each killed enemy causes, in health points.
    Volatile,
}
