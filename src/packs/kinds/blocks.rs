//! Loads and validates `blocks.toml`.

use bevy::prelude::*;

use super::validate_sprite_name;
use crate::{packs::PackReader, world::BlockKinds};

pub(super) fn read_block_kinds(kinds: &mut BlockKinds, pack: &mut PackReader, world: &World) {
    pack.read_entries("blocks.toml", kinds, |kind, entry| {
        validate_sprite_name(entry, "sprite", &kind.sprite, world);
        if let Some(side_sprite) = kind.side_sprite {
            validate_sprite_name(entry, "side", &side_sprite, world);
        }
    });
}
