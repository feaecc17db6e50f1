//! Definitions of enemies, pickups and scenery. The built-in ones are in `assets/things.toml`.

use std::sync::Arc;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    content::{Behaviours, ContentKind, Id, Registry},
    world::{
        AmmoKind, Upgrade,
        grid::{KeyColour, LightSource},
    },
};

/// The definition of an enemy, a pickup or scenery: one `[[thing]]` entry of `things.toml`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ThingKind {
    /// The unique name by which a level's legend refers to this kind.
    pub name: String,
    /// The map character that spawns this kind in every level, without a legend entry.
    pub symbol: Option<char>,
    /// The name of the sprite in the gallery.
    pub sprite: String,
    /// The rendered height of the sprite, in cells.
    pub height: f32,
    /// The light that the thing emits.
    pub light: Option<LightSource>,
    /// The effect on a player who touches the thing.
    pub pickup: Option<Pickup>,
    /// The permanent upgrade that the thing grants. The descent offers every kind that has one.
    pub upgrade: Option<Upgrade>,
    /// The combat statistics, if the thing is an enemy.
    pub enemy: Option<EnemyKind>,
    /// The boss phases, by descending health threshold. An enemy with any phase is a boss.
    pub phases: Vec<BossPhase>,
    /// Whether the thing prevents bodies from entering its cell.
    #[serde(rename = "blocks")]
    pub is_obstacle: bool,
    /// Additional components to insert on each entity of this kind.
    pub behaviour: Behaviours,
}

impl ContentKind for ThingKind {
    const TYPE_NAME: &str = "thing";

    fn name(&self) -> &str {
        &self.name
    }

    fn resolve_conflict_with(&self, newer: &Self) -> Option<Self> {
        let has_same_symbol = self.symbol.is_some() && self.symbol == newer.symbol;
        has_same_symbol.then(|| Self { symbol: None, ..self.clone() })
    }
}

impl ThingKind {
    /// Returns the display name: `name` with each underscore replaced by a space.
    pub fn format_label(&self) -> String {
        self.name.replace('_', " ")
    }

    /// Returns whether this kind is a boss, that is, whether it has any `phases`.
    pub fn is_boss(&self) -> bool {
        !self.phases.is_empty()
    }

    /// Returns whether this kind is destructible scenery, which has the `breaks` behaviour.
    pub fn is_breakable(&self) -> bool {
        self.behaviour.is_enabled("breaks")
    }

    /// Returns whether the thing, instead of its cell, sends the cell's `sends` signal. It sends
    /// the signal when it is collected or destroyed.
    pub fn can_send_signal(&self) -> bool {
        self.pickup.is_some()
            || self.upgrade.is_some()
            || self.enemy.is_some()
            || self.is_breakable()
    }

    /// Returns the colour of the key that this kind grants as a pickup or drops as an enemy.
    pub fn key_colour(&self) -> Option<KeyColour> {
        match self.pickup {
            Some(Pickup::Key(key)) => Some(key),
            _ => self.enemy.as_ref()?.dropped_key,
        }
    }
}

/// The component that links an entity in a level to its [`ThingKind`].
#[derive(Component, Clone, Debug, Deref)]
pub struct Thing(pub Arc<ThingKind>);

/// The effect of collecting a thing.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(from = "PickupSpec")]
pub enum Pickup {
    /// Restores the given number of health points.
    Health(u32),
    /// Adds the given number of points to the score.
    Treasure(u32),
    /// Grants the key of the given colour.
    Key(KeyColour),
    /// Grants the weapon with the given name.
    Weapon(Id),
    /// Adds ammunition of a named kind.
    Rounds {
        /// The name of the [`AmmoKind`].
        kind: Id,
        /// The number of rounds to add.
        count: u32,
    },
    /// Adds the given number of armour points.
    Armour(u32),
    /// Triples the player's damage for the given number of ticks.
    Fury(u32),
    /// Makes the player invulnerable for the given number of ticks.
    Ward(u32),
}

/// The TOML representation of a [`Pickup`]. `ammo = N` is shorthand for `N` rounds of
/// [`AmmoKind::CHARGES`].
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum PickupSpec {
    Health(u32),
    Ammo(u32),
    Treasure(u32),
    Key(KeyColour),
    Weapon(Id),
    Rounds { kind: Id, count: u32 },
    Armour(u32),
    Fury(u32),
    Ward(u32),
}

impl From<PickupSpec> for Pickup {
    fn from(entry: PickupSpec) -> Self {
        match entry {
            PickupSpec::Health(amount) => Self::Health(amount),
            PickupSpec::Ammo(count) => Self::Rounds { kind: AmmoKind::CHARGES, count },
            PickupSpec::Treasure(points) => Self::Treasure(points),
            PickupSpec::Key(colour) => Self::Key(colour),
            PickupSpec::Weapon(name) => Self::Weapon(name),
            PickupSpec::Rounds { kind, count } => Self::Rounds { kind, count },
            PickupSpec::Armour(amount) => Self::Armour(amount),
            PickupSpec::Fury(ticks) => Self::Fury(ticks),
            PickupSpec::Ward(ticks) => Self::Ward(ticks),
        }
    }
}

/// The combat statistics of an enemy: the `enemy` table of a [`ThingKind`].
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EnemyKind {
    /// The initial health points.
    pub health: u32,
    /// The movement speed, in cells per second.
    pub speed: f32,
    /// The collision radius, in cells. It must be less than 0.5 for the enemy to fit through doors.
    pub radius: f32,
    /// Whether taking damage interrupts the enemy's attack.
    #[serde(rename = "flinches")]
    pub can_flinch: bool,
    /// The points awarded for killing the enemy.
    pub score: u32,
    /// The key that the enemy drops when it dies.
    #[serde(rename = "drops")]
    pub dropped_key: Option<KeyColour>,
    /// The attacks, in priority order. The enemy uses the first whose range reaches its target.
    pub attacks: Vec<EnemyAttack>,
}

/// One phase of a boss fight, which overrides the boss's statistics below a health threshold.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BossPhase {
    /// The phase starts when the boss's health falls below this value.
    #[serde(rename = "below")]
    pub health_threshold: u32,
    /// The signal sent when the phase starts, which lets the level's mechanisms react.
    #[serde(rename = "sends")]
    pub signal: Option<Id>,
    /// The new speed in cells per second, or `None` to keep the current speed.
    pub speed: Option<f32>,
    /// The new attacks, or `None` to keep the current attacks.
    pub attacks: Option<Vec<EnemyAttack>>,
    /// The components to insert, replace or remove when the phase starts.
    #[serde(default)]
    pub behaviour: Behaviours,
}

/// A melee or ranged attack of an enemy.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EnemyAttack {
    /// The maximum distance to the target, in cells.
    pub range: f32,
    /// The damage of one hit, in health points.
    pub damage: u32,
    /// The duration of the warning before the attack, in ticks.
    #[serde(rename = "windup")]
    pub windup_ticks: u32,
    /// The delay after the attack before the next can start, in ticks.
    #[serde(rename = "rest")]
    pub cooldown_ticks: u32,
    /// The name of the projectile's sprite, or `None` for a melee attack.
    pub shot: Option<String>,
    /// The angle of each projectile from the direction to the player, in degrees.
    #[serde(rename = "fan", default = "create_default_spread_angles")]
    pub spread_angles: Vec<f32>,
}

fn create_default_spread_angles() -> Vec<f32> {
    vec![0.0]
}

/// The registry of every [`ThingKind`] that a level can use.
pub type ThingKinds = Registry<ThingKind>;

impl EnemyKind {
    /// Replaces the speed and the attacks with those that `phase` specifies.
    pub fn apply_phase(&mut self, phase: &BossPhase) {
        self.speed = phase.speed.unwrap_or(self.speed);
        if let Some(attacks) = &phase.attacks {
            self.attacks.clone_from(attacks);
        }
    }
}
