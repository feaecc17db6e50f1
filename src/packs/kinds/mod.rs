//! Loaders for the kinds of content that several modes share.

pub(super) mod art;
mod blocks;
pub(super) mod sound_definition;
pub(super) mod sounds;
pub(super) mod things;
mod weapons;

use bevy::prelude::*;

use self::sounds::SoundRegistry;
use super::{EntryValidator, RegisterPackContent};
use crate::{
    content::{Behaviours, ContentKind},
    formats::Gallery,
    world::{AmmoKinds, BlockKinds, ThingKind, ThingKinds, WeaponKinds},
};

pub(super) fn plugin(app: &mut App) {
    // The order matters: a registry can refer only to the registries registered before it.
    app.register_registry(SoundRegistry::default(), sounds::read_sounds)
        .register_registry(Gallery::new_empty(), |gallery, pack, _| art::read_art(gallery, pack))
        .register_registry(AmmoKinds::default(), weapons::read_ammo_kinds)
        .register_registry(WeaponKinds::default(), weapons::read_weapon_kinds)
        .register_registry(ThingKinds::default(), things::read_thing_kinds)
        .register_registry(BlockKinds::default(), blocks::read_block_kinds);
}

/// Reports an error at `field` of `entry` unless `name` is a sprite in the [`Gallery`].
pub fn validate_sprite_name(entry: &mut EntryValidator, field: &str, name: &str, world: &World) {
    entry.validate_reference(field, "sprite", name, world.resource::<Gallery>().iter_names());
}

/// Reports an error at `field` of `entry` unless `name` is in the [`SoundRegistry`].
pub fn validate_sound_name(entry: &mut EntryValidator, field: &str, name: &str, world: &World) {
    entry.validate_reference(field, "sound", name, world.resource::<SoundRegistry>().iter_names());
}

/// Validates `behaviours`, the table at `path` of `entry`, for a kind of type `K`.
///
/// Each field named `sprite` or `sound` must refer to a registered sprite or sound. Returns the
/// path and the value of each field named `thing`, for the caller to validate.
pub fn validate_behaviours<K: ContentKind>(
    entry: &mut EntryValidator,
    path: &str,
    behaviours: &Behaviours,
    world: &World,
) -> Vec<(String, String)> {
    let mut thing_references = Vec::new();
    for (field, key, value) in entry.validate_behaviours::<K>(path, behaviours, world) {
        match key {
            "sprite" => validate_sprite_name(entry, &field, value, world),
            "sound" => validate_sound_name(entry, &field, value, world),
            "thing" => thing_references.push((field, value.to_owned())),
            _ => {}
        }
    }
    thing_references
}

/// Adds art and things to an [`App`].
pub trait RegisterContent {
    /// Adds the art `name`, replacing any art of that name. `text` has the format of the files in
    /// `assets/art`. If one source file registers `name` twice, an error is shown at startup.
    ///
    /// # Panics
    ///
    /// Panics if `text` is invalid. This method is intended for art that is compiled into a plugin.
    fn register_art(&mut self, name: &str, text: &str) -> &mut Self;

    /// Registers `kind` for use in levels. Each entity of that kind gets a clone of `components`.
    ///
    /// `kind` is validated like an entry of `things.toml` once every plugin has been added, and
    /// any error is shown at startup.
    fn register_thing(&mut self, kind: ThingKind, components: impl Bundle + Clone) -> &mut Self;
}

impl RegisterContent for App {
    #[track_caller]
    fn register_art(&mut self, name: &str, text: &str) -> &mut Self {
        art::register_art(self.world_mut(), name, text);
        self
    }

    #[track_caller]
    fn register_thing(&mut self, kind: ThingKind, components: impl Bundle + Clone) -> &mut Self {
        things::register_thing(self.world_mut(), kind, components);
        self
    }
}
