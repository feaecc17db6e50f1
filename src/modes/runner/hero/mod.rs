//! The hero: input, physics, collisions and power-ups.

pub(super) mod collision;
pub(super) mod control;
pub(super) mod physics;
pub(super) mod pose;
pub(super) mod power_ups;

use bevy::prelude::*;

pub(super) fn plugin(app: &mut App) {
    app.add_plugins((control::plugin, collision::plugin, power_ups::plugin));
}
