//! Registration of the resources that packs fill, and their snapshots without pack content.

use std::sync::Arc;

use bevy::{ecs::component::Mutable, prelude::*};
use serde::de::DeserializeOwned;

use super::{
    reader::{PackReader, ValidationLevel, ValidationReport},
    source::Pack,
};
use crate::content::{BehaviourRegistry, ContentKind};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<RegistryOpsTable>();
}

/// Extends an [`App`] with new types of pack content, new behaviours and built-in content files.
pub trait RegisterPackContent {
    /// Inserts `registry` as a resource, and registers `read` to fill it from each pack.
    ///
    /// `read` is called immediately for the built-in pack. Registries are read in registration
    /// order, so the [`World`] passed to `read` has the current pack's content in every earlier
    /// registry.
    fn register_registry<R: Resource<Mutability = Mutable> + Clone>(
        &mut self,
        registry: R,
        read: fn(&mut R, &mut PackReader, &World),
    ) -> &mut Self;

    /// Registers the component `C` as `name` for the `behaviour` table of kinds of type `K`.
    fn register_behaviour<K: ContentKind, C: Component + DeserializeOwned>(
        &mut self,
        name: &'static str,
    ) -> &mut Self;

    /// Loads `text` as if it were the file `path` of the built-in pack, such as `weapons.toml`.
    /// The art, sounds and behaviours that `text` refers to must already be registered.
    ///
    /// # Panics
    ///
    /// Panics if `text` is invalid, or if no registry reads `path`. This method is intended for
    /// content that is compiled into a plugin.
    fn register_file(&mut self, path: &str, text: &str) -> &mut Self;
}

impl RegisterPackContent for App {
    fn register_registry<R: Resource<Mutability = Mutable> + Clone>(
        &mut self,
        mut registry: R,
        read: fn(&mut R, &mut PackReader, &World),
    ) -> &mut Self {
        // Errors are discarded, because the built-in pack can refer to content that is not
        // registered yet. A test validates the complete built-in pack.
        read(
            &mut registry,
            &mut PackReader::new(Pack::get_built_in_pack(), ValidationLevel::Trusted),
            self.world(),
        );
        self.insert_resource(registry);
        self.world_mut().resource_mut::<RegistryOpsTable>().0.push(RegistryOps {
            save_snapshot: |world| {
                world.insert_resource(RegistrySnapshot(world.resource::<R>().clone()));
            },
            restore_snapshot: |world| {
                if let Some(RegistrySnapshot::<R>(snapshot)) = world.remove_resource() {
                    *world.resource_mut::<R>() = snapshot;
                }
            },
            read_pack: Arc::new(move |world, pack| {
                world.resource_scope(|world, mut registry: Mut<R>| read(&mut registry, pack, world))
            }),
        });
        self
    }

    fn register_behaviour<K: ContentKind, C: Component + DeserializeOwned>(
        &mut self,
        name: &'static str,
    ) -> &mut Self {
        let mut registry = self.world_mut().get_resource_or_init::<BehaviourRegistry<K>>();
        registry.register_component::<C>(name);
        self
    }

    #[track_caller]
    fn register_file(&mut self, path: &str, text: &str) -> &mut Self {
        let pack = Pack::from_single_file(path, text);
        let report = load_pack(self.world_mut(), &pack, ValidationLevel::Standard);
        if let Some(error) = report.errors.first() {
            panic!("{error}");
        }
        assert!(report.ignored_files.is_empty(), "unknown pack file {path}");
        self
    }
}

/// The operations of every registry, in registration order.
#[derive(Resource, Default)]
struct RegistryOpsTable(Vec<RegistryOps>);

/// The type-erased operations of one registry.
#[derive(Clone)]
struct RegistryOps {
    save_snapshot: fn(&mut World),
    restore_snapshot: fn(&mut World),
    read_pack: Arc<dyn Fn(&mut World, &mut PackReader) + Send + Sync>,
}

/// A copy of the registry `R` with only the built-in content and the content of plugins.
#[derive(Resource)]
struct RegistrySnapshot<R: Resource>(R);

/// Removes the content of all packs from the registries, and snapshots them for the next reset.
pub(super) fn reset_registries(world: &mut World) {
    for operations in world.resource::<RegistryOpsTable>().0.clone() {
        (operations.restore_snapshot)(world);
        (operations.save_snapshot)(world);
    }
}

/// Loads `pack` into every registry, including the entries that fail validation.
pub(super) fn load_pack(
    world: &mut World,
    pack: &Pack,
    validation_level: ValidationLevel,
) -> ValidationReport {
    let mut reader = PackReader::new(pack, validation_level);
    for operations in world.resource::<RegistryOpsTable>().0.clone() {
        (operations.read_pack)(world, &mut reader);
    }
    reader.into_report()
}
