//! The player: movement, health, pickups, upgrades and navigation aids.

pub(super) mod banner;
pub(super) mod boosts;
pub(super) mod exploration;
pub(super) mod guide;
pub(super) mod health;
pub(super) mod movement;
pub(super) mod pickups;
pub(super) mod upgrades;

use bevy::prelude::*;

pub(super) fn plugin(app: &mut App) {
    app.add_plugins((
        movement::plugin,
        pickups::plugin,
        boosts::plugin,
        upgrades::plugin,
        guide::plugin,
        health::plugin,
        exploration::plugin,
        banner::plugin,
    ));
}
