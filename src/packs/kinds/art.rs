//! Loads art into the [`Gallery`], from packs, from plugins and from the home directory.

use std::panic::Location;

use bevy::{
    platform::collections::{HashMap, HashSet},
    prelude::*,
};

use crate::{
    formats::{ArtCategory, Gallery},
    packs::{ContentErrors, Pack, PackReader, ValidationLevel},
    storage::{HomeDirectory, Source},
};

/// The calling source file and the art name of each registration by a plugin, for detecting
/// duplicates.
#[derive(Resource, Default)]
struct RegisteredArt(HashSet<(&'static str, String)>);

impl Default for Gallery {
    /// Returns a gallery with the built-in art.
    fn default() -> Self {
        let mut gallery = Self::new_empty();
        read_art(
            &mut gallery,
            &mut PackReader::new(Pack::get_built_in_pack(), ValidationLevel::Trusted),
        );
        gallery
    }
}

pub(super) fn read_art(gallery: &mut Gallery, pack: &mut PackReader) {
    let is_trusted = pack.validation_level == ValidationLevel::Trusted;
    for (directory, type_name, category) in
        [("art/sky", "sky", ArtCategory::Sky), ("art", "art", ArtCategory::General)]
    {
        for (name, file) in pack.take_files(directory, &["txt", "png"]) {
            pack.record_item(type_name, &name, gallery.has_entry(category, &name));
            if let Err(diagnostic) = gallery.insert_file(category, &name, file, is_trusted) {
                pack.report_error(diagnostic.into_file_error(&file.path));
            }
        }
    }
}

#[track_caller]
pub(super) fn register_art(world: &mut World, name: &str, text: &str) {
    let caller = Location::caller();
    if !world.get_resource_or_init::<RegisteredArt>().0.insert((caller.file(), name.to_owned())) {
        let message = format!(
            "{caller}: duplicate art name {name:?} in this plugin: the earlier art is replaced"
        );
        world.resource_mut::<ContentErrors>().0.push(message);
    }
    if let Err(diagnostic) = world.resource_mut::<Gallery>().add_text_art(name, text) {
        panic!("{}", diagnostic.into_file_error(name));
    }
}

/// Adds each PNG in the home directory and its `art` and `levels` subdirectories to the
/// [`Gallery`]. Invalid files and duplicate names are queued in [`ContentErrors`].
pub(in crate::packs) fn load_home_art(world: &mut World) {
    let paths = world.get_resource().map_or_default(HomeDirectory::list_art_files);
    let mut paths_by_name = HashMap::new();
    for path in paths {
        let mut gallery = world.resource_mut::<Gallery>();
        let error = match Source::read(&path).and_then(|file| gallery.add_png_art(&file)) {
            Ok(name) => paths_by_name.insert(name.clone(), path.clone()).map(|first_path| {
                format!(
                    "{} and {} have the same art name {name:?}: the second is used",
                    first_path.display(),
                    path.display()
                )
            }),
            Err(error) => Some(error.to_string()),
        };
        world.resource_mut::<ContentErrors>().0.extend(error);
    }
}
