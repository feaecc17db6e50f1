//! Weapons that fire projectiles.

use bevy::prelude::*;
use serde::Deserialize;

use super::{Arsenal, Fired};
use crate::{
    content::{BoundedF32, Id},
    formats::Gallery,
    modes::maze::Shot,
    world::Body,
};

/// The `launches` weapon behaviour: each shot spawns a [`Shot`] projectile.
#[derive(Component, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ProjectileLauncher {
    sprite: Id,
    damage: u32,
    /// The projectile's speed, in cells per second.
    speed: BoundedF32<1, 30>,
    /// The radius of the explosion on impact, in cells.
    #[serde(default, rename = "splash")]
    splash_radius: BoundedF32<0, 12>,
    /// The maximum angle from the line of fire at which a target is aimed at automatically.
    #[serde(rename = "assistance")]
    pub aim_assist_degrees: BoundedF32<0, 80>,
}

impl ProjectileLauncher {
    /// The maximum distance at which aim assist selects a target, in cells.
    pub const AIM_ASSIST_RANGE: f32 = 30.0;
}

/// Spawns a projectile for each launcher shot, aimed at the first aim target or else straight
/// ahead.
pub(super) fn launch_projectiles(
    mut shots: MessageReader<Fired>,
    gallery: Res<Gallery>,
    player: Single<(Entity, &Arsenal)>,
    launchers: Query<&ProjectileLauncher>,
    bodies: Query<&Body>,
    mut commands: Commands,
) {
    let (player, arsenal) = *player;
    for &Fired { weapon, eye, heading } in shots.read() {
        let Ok(launcher) = launchers.get(weapon) else { continue };
        let origin = eye - Vec3::Y * 0.1;
        let forward = heading.extend(0.0).xzy();
        let target = bodies.iter_many(&arsenal.targets).next();
        let direction =
            target.map_or(forward, |target| (target.chest() - origin).normalize_or(forward));
        let mut shot = Shot::new(direction * *launcher.speed, launcher.damage, player);
        shot.splash_radius = *launcher.splash_radius;
        commands.spawn(shot.into_bundle(origin, gallery.get(&launcher.sprite)));
    }
}
