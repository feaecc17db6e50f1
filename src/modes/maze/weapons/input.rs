//! Weapon switching and firing, driven by player input and [`FireWeapon`] messages.

use bevy::prelude::*;
use rand::RngExt;

use super::{Arsenal, FireWeapon, Fired, Weapon};
use crate::{
    engine::{Actions, Facing, PlaySound, Run},
    modes::maze::{
        Banner, Player, Upgrades,
        controls::{FIRE, SWAP, WEAPON_SLOT_ACTIONS},
    },
    world::{Body, Perk, WeaponKind, WeaponKinds},
};

/// Changes the equipped weapon and shows its label in the banner. In priority order, the triggers
/// are a [`FireWeapon`] message, a slot key, the swap key, and running out of ammunition. Only a
/// weapon with enough ammunition for one shot is selected.
pub(super) fn switch_weapon(
    mut requests: MessageReader<FireWeapon>,
    actions: Res<Actions>,
    run: Res<Run>,
    kinds: Res<WeaponKinds>,
    weapons: Query<&Weapon>,
    mut arsenal: Single<&mut Arsenal>,
    mut banner: ResMut<Banner>,
    mut sounds: MessageWriter<PlaySound>,
) {
    let mut inventory: Vec<&WeaponKind> = kinds
        .iter()
        .filter(|kind| weapons.iter().any(|weapon| weapon.name == kind.name))
        .map(|kind| &**kind)
        .collect();
    let equipped_index = inventory.iter().position(|kind| kind.name == arsenal.equipped_weapon);
    // Rotate the equipped weapon to the end, so that searches start at the weapon after it.
    inventory.rotate_left(equipped_index.map_or(0, |index| index + 1));
    let mut usable_weapons = inventory.iter().filter(|kind| arsenal.has_ammo_for(kind));

    let is_ready = run.tick >= arsenal.cooldown_end_tick;
    let requested_name = requests.read().last().map(|request| request.0).filter(|_| is_ready);
    let slot = (1..)
        .zip(WEAPON_SLOT_ACTIONS)
        .find(|&(_, action)| actions.pressed(action))
        .map(|(slot, _)| slot);
    let is_out_of_ammo = equipped_index.is_none()
        || inventory.last().is_some_and(|kind| !arsenal.has_ammo_for(kind));
    let next_weapon = if requested_name.is_some() {
        usable_weapons.find(|kind| Some(kind.name) == requested_name)
    } else if slot.is_some() {
        usable_weapons.find(|kind| kind.slot == slot)
    } else if actions.pressed(SWAP) {
        usable_weapons.next()
    } else if is_ready && is_out_of_ammo {
        usable_weapons.min_by_key(|kind| !kind.is_fallback)
    } else {
        None
    };
    match next_weapon {
        Some(kind) if kind.name != arsenal.equipped_weapon => {
            arsenal.draw(kind.name);
            *banner = Banner::new(&format!("The {}", kind.label()), run.tick);
        }
        None if let Some(kind) =
            inventory.iter().find(|kind| slot.is_some() && kind.slot == slot) =>
        {
            let text = format!("The {} has no {}", kind.label(), kind.ammo());
            *banner = Banner::new(&text, run.tick);
            sounds.write(PlaySound::new("empty"));
        }
        _ => {}
    }
}

/// Starts the equipped weapon's windup when a shot is requested. When the windup ends, consumes
/// ammunition, starts the cooldown and writes [`Fired`].
pub(super) fn fire_weapon(
    mut requests: MessageReader<FireWeapon>,
    actions: Res<Actions>,
    mut run: ResMut<Run>,
    weapons: Query<(Entity, &Weapon)>,
    player: Single<(&Body, &Facing, &Upgrades, &mut Arsenal)>,
    mut shots: MessageWriter<Fired>,
    mut sounds: MessageWriter<PlaySound>,
) {
    let (body, facing, upgrades, mut arsenal) = player.into_inner();
    // Unlike `any`, `count` consumes every message.
    let is_requested =
        requests.read().filter(|request| request.0 == arsenal.equipped_weapon).count() > 0;
    let equipped = weapons.iter().find(|(_, kind)| kind.name == arsenal.equipped_weapon);
    let Some((weapon, kind)) = equipped.filter(|(_, kind)| arsenal.has_ammo_for(kind)) else {
        return;
    };
    if (actions.held(FIRE) || is_requested)
        && run.tick >= arsenal.cooldown_end_tick
        && arsenal.windup_end_tick.is_none()
    {
        arsenal.windup_end_tick = Some(run.tick + kind.windup);
        sounds.write_batch((kind.windup > 0).then(|| PlaySound::new("windup")));
    }
    if arsenal.windup_end_tick.take_if(|tick| run.tick >= *tick).is_some() {
        let free_shot_percent = upgrades.perk_amount(Perk::Thrift).min(100);
        if free_shot_percent == 0 || !run.rng.random_ratio(free_shot_percent, 100) {
            *arsenal.rounds_mut(kind.ammo()) -= kind.ammo_per_shot;
        }
        arsenal.last_shot = Some((run.tick, !arsenal.targets.is_empty()));
        let cooldown_ticks = kind.reload_ticks as f32 / upgrades.perk_multiplier(Perk::Haste);
        arsenal.cooldown_end_tick = run.tick + cooldown_ticks.round() as u32;
        shots.write(Fired {
            weapon,
            eye: Player::compute_eye_position(body),
            heading: facing.heading(),
        });
        sounds.write(PlaySound::new(kind.sound.0));
    }
}
