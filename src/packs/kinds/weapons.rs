//! Loads and validates `ammo.toml` and `weapons.toml`.

use bevy::prelude::*;

use super::{validate_behaviours, validate_sound_name, validate_sprite_name};
use crate::{
    packs::PackReader,
    world::{AmmoKinds, WeaponKind, WeaponKinds},
};

pub(super) fn read_weapon_kinds(kinds: &mut WeaponKinds, pack: &mut PackReader, world: &World) {
    pack.read_entries("weapons.toml", kinds, |kind, entry| {
        validate_sprite_name(entry, "sprite", &kind.sprite, world);
        validate_sound_name(entry, "sound", &kind.sound, world);
        entry.validate_range("reload", kind.reload_ticks, 1..=3600);
        entry.validate_range("windup", kind.windup, 0..=3600);
        entry.validate_range("slot", kind.slot.unwrap_or(1), 1..=7);
        let ammo_kinds = world.resource::<AmmoKinds>();
        entry.validate_reference("ammo", "ammo", &kind.ammo(), ammo_kinds.iter_names());
        let capacity = ammo_kinds.find_by_name(&kind.ammo()).map_or(u32::MAX, |ammo| ammo.capacity);
        entry.validate_range("cost", kind.ammo_per_shot, 0..=capacity);
        if kind.ammo.is_some() && kind.ammo_per_shot == 0 {
            entry.report_error("ammo", "a weapon with `ammo` needs a `cost` of at least 1");
        }
        if kind.behaviour == default() {
            entry.report_error("behaviour", "a weapon needs a `behaviour`, such as `hitscan`");
        }
        validate_behaviours::<WeaponKind>(entry, "behaviour", &kind.behaviour, world);
    });
}

pub(super) fn read_ammo_kinds(kinds: &mut AmmoKinds, pack: &mut PackReader, _: &World) {
    pack.read_entries("ammo.toml", kinds, |kind, entry| {
        entry.validate_range("most", kind.capacity, 1..=9999)
    });
}
