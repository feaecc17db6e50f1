//! Packs: directories or ZIP archives of content, and the loader that all content passes through.
//!
//! Each kind of content is stored in a resource, which this module calls a *registry*. Registries
//! are filled in three steps: from the built-in pack (the `assets` directory), by plugins, and from
//! the player's packs. Content from a plugin passes the same validation as content from a pack.
//!
//! A new run uses every installed pack. A replay or a saved run uses only the packs that it started
//! with. `docs/packs.md` lists every file and field.
//!
//! ```
//! use glyphdelve::{prelude::*, world::ThingKinds};
//!
//! const THINGS: &str = r#"
//! [[thing]]
//! name = "statue"
//! sprite = "gnasher"
//! height = 1.0
//! "#;
//!
//! let mut app = glyphdelve::app();
//! app.register_file("things.toml", THINGS);
//! assert!(app.world().resource::<ThingKinds>().find_by_name("statue").is_some());
//! ```

mod archive;
mod installed;
mod kinds;
mod reader;
mod registration;
mod source;
mod validation;

use bevy::prelude::*;

pub use archive::{PackFileKind, create_zip_archive};
pub use installed::{InstalledPacks, MissingPackError, validate_pack};
pub(crate) use installed::{activate_packs, install_pack, reload_modified_packs};
pub(crate) use kinds::sound_definition::{SoundDefinition, Waveform};
pub use kinds::{
    RegisterContent,
    sounds::{AddSound, SoundRegistry},
    validate_behaviours, validate_sound_name, validate_sprite_name,
};
pub use reader::{PackItem, PackReader, ValidationLevel, ValidationReport};
pub use registration::RegisterPackContent;
pub use source::{Pack, PackId};
pub use validation::EntryValidator;

/// Adds the registries of sounds, art, ammunition, weapons, things and blocks, and loads the
/// built-in pack into them.
pub struct PacksPlugin;

impl Plugin for PacksPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<ContentErrors>().init_resource::<InstalledPacks>();
        app.add_plugins((registration::plugin, kinds::plugin));
    }
}

/// Content errors that have not been shown yet. The engine drains them into notices.
#[derive(Resource, Default)]
pub(crate) struct ContentErrors(pub Vec<String>);

/// Validates the things that plugins have registered, and loads the art and packs in the home
/// directory. Call it once, after every plugin has been added.
pub(crate) fn load_user_content(world: &mut World) {
    kinds::things::validate_registered_things(world);
    kinds::art::load_home_art(world);
    installed::install_home_packs(world);
}
