//! Definitions of weapons and ammunition. The built-in ones are in `assets/weapons.toml` and
//! `assets/ammo.toml`.

use serde::Deserialize;

use crate::{
    canvas::Rgb,
    content::{Behaviours, ContentKind, Id, Registry},
};

/// The definition of a weapon: one `[[weapon]]` entry of `weapons.toml`.
///
/// The components in `behaviour` determine the effect of a shot.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct WeaponKind {
    /// The unique name by which a pickup refers to this weapon.
    pub name: Id,
    /// The display name, or `None` to display `name`.
    pub label: Option<String>,
    /// The name of the first-person sprite.
    pub sprite: Id,
    /// The name of the sound played on each shot.
    pub sound: Id,
    /// The colour of the muzzle flash.
    #[serde(rename = "flash")]
    pub flash_colour: Option<Rgb>,
    /// The minimum interval between shots, in ticks.
    #[serde(rename = "reload")]
    pub reload_ticks: u32,
    /// The delay between the fire input and the shot, in ticks.
    pub windup: u32,
    /// The number key that selects the weapon, from 1 to 7.
    pub slot: Option<u32>,
    /// The name of the [`AmmoKind`], or `None` for [`AmmoKind::CHARGES`].
    pub ammo: Option<Id>,
    /// The number of rounds that one shot consumes.
    #[serde(rename = "cost")]
    pub ammo_per_shot: u32,
    /// The number of rounds that the player receives with the weapon.
    #[serde(rename = "comes_with")]
    pub initial_ammo: u32,
    /// Whether the player has the weapon at the start of a run.
    #[serde(rename = "at_start")]
    pub is_starting_weapon: bool,
    /// Whether the weapon is selected at the start, and when another weapon is out of ammunition.
    #[serde(rename = "standby")]
    pub is_fallback: bool,
    /// Whether shots are inaudible to enemies.
    pub silent: bool,
    /// The components of the weapon's entity while the player carries it.
    pub behaviour: Behaviours,
}

impl ContentKind for WeaponKind {
    const TYPE_NAME: &str = "weapon";

    fn name(&self) -> &str {
        &self.name
    }
}

/// The registry of every [`WeaponKind`].
pub type WeaponKinds = Registry<WeaponKind>;

impl WeaponKind {
    /// Returns the name of the weapon's [`AmmoKind`], which defaults to [`AmmoKind::CHARGES`].
    pub fn ammo(&self) -> Id {
        self.ammo.unwrap_or(AmmoKind::CHARGES)
    }

    /// Returns the weapon's display name, which defaults to `name`.
    pub fn label(&self) -> &str {
        self.label.as_deref().unwrap_or(&self.name)
    }
}

/// The definition of an ammunition type: one `[[ammo]]` entry of `ammo.toml`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AmmoKind {
    /// The unique name, which is also shown to the player.
    pub name: Id,
    /// The maximum number of rounds that the player can carry.
    #[serde(rename = "most")]
    pub capacity: u32,
    /// The colour of the ammunition counter in the status bar.
    #[serde(alias = "color")]
    pub colour: Rgb,
}

impl AmmoKind {
    /// The name of the default ammunition, which a pack's `pickup = { ammo = N }` adds.
    pub const CHARGES: Id = Id("charges");
}

impl ContentKind for AmmoKind {
    const TYPE_NAME: &str = "ammo";

    fn name(&self) -> &str {
        &self.name
    }
}

/// The registry of every [`AmmoKind`].
pub type AmmoKinds = Registry<AmmoKind>;
