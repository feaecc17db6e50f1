//! Damage, projectiles, explosions and their visual effects, shared by the player and enemies.

pub(super) mod damage;
pub(super) mod effects;
pub(super) mod explosions;
pub(super) mod projectiles;

use bevy::prelude::*;

pub(super) fn plugin(app: &mut App) {
    app.add_plugins((projectiles::plugin, explosions::plugin, damage::plugin, effects::plugin));
}
