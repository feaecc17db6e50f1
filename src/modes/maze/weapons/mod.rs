//! The player's weapons: switching, aiming and firing.
//!
//! Each weapon in the inventory is an entity. Its behaviour components, such as [`Hitscan`],
//! determine the effect of a shot.

mod aim;
mod arsenal;
mod hitscan;
mod input;
mod launcher;

use std::sync::Arc;

use bevy::prelude::*;

pub use arsenal::Arsenal;
pub use hitscan::Hitscan;

use super::{MODE, MazeSystems, controls::WEAPON_SLOT_ACTIONS};
use crate::{
    content::Id,
    engine::{PacksReloaded, RegisterMode, RegisterSaved},
    packs::RegisterPackContent,
    world::{WeaponKind, WeaponKinds},
};

pub(super) fn plugin(app: &mut App) {
    // Register these separately from the mode's own actions, so that a user's existing binding of a
    // digit key takes precedence over their defaults.
    for action in WEAPON_SLOT_ACTIONS {
        app.register_action(MODE, action);
    }
    let weapon_systems = (
        input::switch_weapon,
        aim::update_aim_targets,
        input::fire_weapon,
        hitscan::resolve_hitscan_shots,
        launcher::launch_projectiles,
    )
        .chain();
    app.add_message::<FireWeapon>()
        .add_message::<Fired>()
        .add_observer(insert_weapon_behaviours)
        .add_observer(reload_weapon_kinds)
        .add_systems(
            FixedUpdate,
            weapon_systems
                .in_set(WeaponSystems)
                .in_set(MazeSystems::Act)
                .after(super::player::pickups::detect_touches),
        )
        .register_behaviour::<WeaponKind, Hitscan>("hitscan")
        .register_behaviour::<WeaponKind, launcher::ProjectileLauncher>("launches")
        .register_saved(MODE)
        .component::<Arsenal>("arsenal")
        .component_as("weapon", |weapon: &Weapon| weapon.name, restore_weapon);
}

/// The system set that switches, aims and fires the player's weapons.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct WeaponSystems;

/// A weapon in the player's inventory. To give the player a weapon, spawn an entity with this
/// component and the maze's [`MODE`].
#[derive(Component, Clone, Debug, Deref)]
pub struct Weapon(pub Arc<WeaponKind>);

/// A message that equips and fires the named weapon. Write it in [`MazeSystems::Move`].
///
/// It is ignored unless the player has the weapon and enough ammunition, and the cooldown has
/// ended.
#[derive(Message, Clone, Copy, Debug)]
pub struct FireWeapon(pub Id);

/// A message written when the player fires a weapon. Read it in [`MazeSystems::React`].
#[derive(Message, Clone, Copy, Debug)]
pub struct Fired {
    /// The [`Weapon`] entity that fired.
    pub weapon: Entity,
    /// The origin of the shot, which is the player's eye position.
    pub eye: Vec3,
    /// The horizontal firing direction, as a unit vector of world `(x, z)`.
    pub heading: Vec2,
}

fn insert_weapon_behaviours(
    event: On<Add, Weapon>,
    weapons: Query<&Weapon>,
    mut commands: Commands,
) {
    if let Ok(weapon) = weapons.get(event.entity) {
        commands
            .entity(event.entity)
            .queue_silenced(weapon.behaviour.create_insert_command::<WeaponKind>());
    }
}

/// Rebuilds a [`Weapon`] from its saved `name`. Returns an error if no loaded pack defines it.
fn restore_weapon(name: Id, world: &World) -> Result<Weapon> {
    let kind = world.resource::<WeaponKinds>().find_by_name(&name);
    Ok(Weapon(kind.ok_or(format!("unknown weapon {:?}", name.0))?.clone()))
}

/// Updates each weapon to its reloaded definition, or despawns it if its kind no longer exists.
fn reload_weapon_kinds(
    _: On<PacksReloaded>,
    kinds: Res<WeaponKinds>,
    weapons: Query<(Entity, &Weapon)>,
    mut commands: Commands,
) {
    for (entity, weapon) in &weapons {
        let mut entity = commands.entity(entity);
        match kinds.find_by_name(&weapon.name) {
            Some(kind) => {
                entity
                    .queue(weapon.behaviour.create_update_command::<WeaponKind>(&kind.behaviour))
                    .insert(Weapon(kind.clone()));
            }
            None => entity.despawn(),
        }
    }
}
