//! The player's equipped weapon, ammunition and firing state.

use std::{collections::BTreeMap, sync::Arc};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    content::Id,
    world::{AmmoKind, AmmoKinds, WeaponKind},
};

/// The player's weapon state: equipped weapon, ammunition, aim targets and firing timers.
#[derive(Component, Default, Serialize, Deserialize)]
pub struct Arsenal {
    /// The name of the equipped weapon.
    #[serde(rename = "drawn")]
    pub equipped_weapon: Id,
    #[serde(flatten)]
    ammo_counts: AmmoCounts,
    /// The enemies and destructible objects that a shot fired on this tick would hit.
    #[entities]
    pub targets: Vec<Entity>,
    /// The tick of the last shot, and whether that shot had a target.
    pub(in crate::modes::maze) last_shot: Option<(u32, bool)>,
    /// The tick on which the weapon fires, or `None` if no windup is in progress.
    #[serde(default, rename = "fires_at")]
    pub(in crate::modes::maze) windup_end_tick: Option<u32>,
    /// The first tick on which the next shot can start.
    #[serde(rename = "ready_at")]
    pub(super) cooldown_end_tick: u32,
}

/// The number of rounds of each ammunition kind, by name.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "StoredAmmoCounts", into = "StoredAmmoCounts")]
struct AmmoCounts(BTreeMap<Id, u32>);

/// [`AmmoCounts`] in a saved run, which stores [`AmmoKind::CHARGES`] under its own key.
#[derive(Serialize, Deserialize)]
struct StoredAmmoCounts {
    ammo: u32,
    #[serde(default)]
    reserves: BTreeMap<Id, u32>,
}

impl From<StoredAmmoCounts> for AmmoCounts {
    fn from(StoredAmmoCounts { ammo, mut reserves }: StoredAmmoCounts) -> Self {
        reserves.insert(AmmoKind::CHARGES, ammo);
        Self(reserves)
    }
}

impl From<AmmoCounts> for StoredAmmoCounts {
    fn from(AmmoCounts(mut reserves): AmmoCounts) -> Self {
        Self { ammo: reserves.remove(&AmmoKind::CHARGES).unwrap_or(0), reserves }
    }
}

impl Arsenal {
    /// Creates an arsenal with the initial ammunition of each of `weapons`. Equips the first
    /// fallback weapon, or else the first weapon.
    pub(in crate::modes::maze) fn from_starting_weapons<'a>(
        weapons: impl Iterator<Item = &'a Arc<WeaponKind>> + Clone,
        ammo_kinds: &AmmoKinds,
    ) -> Self {
        let initial_weapon =
            weapons.clone().min_by_key(|weapon| !weapon.is_fallback).map(|weapon| weapon.name);
        let mut arsenal = Self { equipped_weapon: initial_weapon.unwrap_or_default(), ..default() };
        for weapon in weapons {
            arsenal.add_ammo(weapon.ammo(), weapon.initial_ammo, ammo_kinds);
        }
        arsenal
    }

    /// Creates an arsenal with the `ammo_counts` carried over from another level, keyed by
    /// ammunition kind.
    pub(in crate::modes::maze) fn from_ammo_counts(
        equipped_weapon: Id,
        ammo_counts: BTreeMap<Id, u32>,
        ammo_kinds: &AmmoKinds,
    ) -> Self {
        let mut arsenal = Self { equipped_weapon, ..default() };
        for (kind, count) in ammo_counts {
            arsenal.add_ammo(kind, count, ammo_kinds);
        }
        arsenal
    }

    /// Returns the number of rounds of the ammunition `kind`.
    pub fn rounds(&self, kind: Id) -> u32 {
        self.ammo_counts.0.get(&kind).copied().unwrap_or(0)
    }

    /// Returns a mutable reference to the number of rounds of the ammunition `kind`.
    pub fn rounds_mut(&mut self, kind: Id) -> &mut u32 {
        self.ammo_counts.0.entry(kind).or_default()
    }

    /// Adds `count` rounds of `kind`, limited to the capacity that `ammo_kinds` defines. Returns
    /// `false` if `kind` was already at capacity or is unknown.
    pub fn add_ammo(&mut self, kind: Id, count: u32, ammo_kinds: &AmmoKinds) -> bool {
        let capacity = ammo_kinds.find_by_name(&kind).map_or(0, |kind| kind.capacity);
        let round_count = self.rounds_mut(kind);
        let free_capacity = capacity.saturating_sub(*round_count);
        *round_count += count.min(free_capacity);
        free_capacity > 0
    }

    /// Returns whether there is enough ammunition for one shot of `weapon`.
    pub fn has_ammo_for(&self, weapon: &WeaponKind) -> bool {
        self.rounds(weapon.ammo()) >= weapon.ammo_per_shot
    }

    /// Equips the weapon `weapon_name`. Switching to a different weapon cancels any windup in
    /// progress.
    pub fn draw(&mut self, weapon_name: Id) {
        if std::mem::replace(&mut self.equipped_weapon, weapon_name) != weapon_name {
            self.windup_end_tick = None;
        }
    }
}
