//! Enemy defences: directional shields and flat damage reduction.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::Enemy;
use crate::{
    content::{BoundedF32, Id},
    formats::Gallery,
    modes::maze::{Figure, Player},
    world::{Body, Thing},
};

/// The `armoured` behaviour: the amount subtracted from each hit, to a minimum of 1 damage. It
/// makes low-damage weapons ineffective.
#[derive(Component, Deserialize)]
pub(in crate::modes::maze) struct DamageReduction(pub u32);

/// The `shielded` behaviour: blocks attacks from the front while the enemy is hunting. Piercing
/// attacks and explosions are not blocked.
#[derive(Component, Deserialize)]
#[serde(deny_unknown_fields)]
#[require(ShieldDirection)]
pub(in crate::modes::maze) struct ShieldBehaviour {
    /// The angle that the shield covers on each side of its direction.
    #[serde(rename = "arc")]
    half_arc_degrees: BoundedF32<0, 180>,
    /// The maximum rotation speed, in degrees per second.
    #[serde(rename = "turn")]
    turn_rate: BoundedF32<0, 3600>,
    /// The sprite that is shown when the player is outside the shield's arc.
    #[serde(rename = "sprite")]
    rear_sprite: Id,
}

/// The horizontal unit vector that a shield faces, or `None` until the enemy starts hunting.
#[derive(Component, Default, Serialize, Deserialize)]
pub(in crate::modes::maze) struct ShieldDirection(Option<Vec2>);

impl ShieldBehaviour {
    /// Returns whether the shield currently blocks an attack from `source_position`.
    pub fn is_blocking(
        &self,
        direction: &ShieldDirection,
        enemy: &Enemy,
        body: &Body,
        source_position: Vec3,
    ) -> bool {
        enemy.is_hunting() && self.is_within_arc(direction, body, source_position)
    }

    fn is_within_arc(&self, direction: &ShieldDirection, body: &Body, position: Vec3) -> bool {
        let bearing = (position - body.position).xz().normalize_or(Vec2::X);
        direction.0.is_some_and(|direction| {
            direction.angle_to(bearing).abs() <= self.half_arc_degrees.to_radians()
        })
    }
}

/// Rotates each hunting enemy's shield towards its target, and selects the front or rear sprite.
pub(super) fn update_shield_directions_and_sprites(
    time: Res<Time>,
    gallery: Res<Gallery>,
    player: Single<&Body, With<Player>>,
    mut enemies: Query<(
        &ShieldBehaviour,
        &mut ShieldDirection,
        &Enemy,
        &Thing,
        &Body,
        &mut Figure,
    )>,
) {
    for (shield, mut direction, enemy, thing, body, mut figure) in &mut enemies {
        if enemy.is_hunting() {
            let target_direction =
                (enemy.target_position - body.position).xz().normalize_or(Vec2::X);
            let max_angle = shield.turn_rate.to_radians() * time.delta_secs();
            direction.0 = Some(direction.0.map_or(target_direction, |current_direction| {
                current_direction.rotate_towards(target_direction, max_angle).normalize()
            }));
        }
        let is_rear_visible =
            enemy.is_hunting() && !shield.is_within_arc(&direction, body, player.position);
        let sprite_name = if is_rear_visible { &*shield.rear_sprite } else { &thing.sprite };
        if figure.art.name() != sprite_name {
            figure.art = gallery.get(sprite_name).clone();
        }
    }
}
