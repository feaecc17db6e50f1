//! Loads sound effects and music, from the `sounds` directory of a pack and from plugins.

use std::panic::Location;

use bevy::{platform::collections::HashMap, prelude::*};

use super::sound_definition::SoundDefinition;
use crate::{
    packs::{ContentErrors, PackReader, ValidationLevel},
    storage::{Diagnostic, Source},
};

/// The source text of every sound effect and music track, by name.
#[derive(Resource, Clone, Default)]
pub struct SoundRegistry(HashMap<String, Source>);

impl SoundRegistry {
    /// Iterates over the name of every sound, in arbitrary order.
    pub fn iter_names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(crate) fn parse_sound(&self, name: &str) -> Result<SoundDefinition, Diagnostic> {
        let source = self.0.get(name).ok_or(Diagnostic::new("unknown sound"))?;
        SoundDefinition::from_toml(&source.decode_text()?)
    }
}

pub(super) fn read_sounds(sounds: &mut SoundRegistry, pack: &mut PackReader, _: &World) {
    for (name, file) in pack.take_files("sounds", &["toml"]) {
        pack.record_item("sound", &name, sounds.0.insert(name.clone(), file.clone()).is_some());
        if pack.validation_level > ValidationLevel::Trusted
            && let Err(diagnostic) = sounds.parse_sound(&name)
        {
            pack.report_error(diagnostic.into_file_error(&file.path));
        }
    }
}

/// Adds sound effects and music to an [`App`].
pub trait AddSound {
    /// Adds the sound `name`, replacing any sound of that name. `text` has the format of the files
    /// in `assets/sounds`. If it is invalid, the sound is not added and the error is shown at
    /// startup.
    fn add_sound(&mut self, name: &'static str, text: &'static str) -> &mut Self;
}

impl AddSound for App {
    #[track_caller]
    fn add_sound(&mut self, name: &'static str, text: &'static str) -> &mut Self {
        let world = self.world_mut();
        match SoundDefinition::from_toml(text) {
            Ok(_) => {
                let source = Source::named(name, text);
                world.resource_mut::<SoundRegistry>().0.insert(name.to_owned(), source);
            }
            Err(diagnostic) => {
                let error = diagnostic.into_file_error(name);
                let message = format!("{}: sound {error}", Location::caller());
                world.resource_mut::<ContentErrors>().0.push(message);
            }
        }
        self
    }
}
