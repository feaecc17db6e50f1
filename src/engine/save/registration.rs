//! Registration of the component and resource types that each mode's saved runs include.

use std::{collections::BTreeMap, sync::Arc};

use bevy::{
    ecs::{component::Mutable, entity::EntityHashMap},
    platform::collections::HashMap,
    prelude::*,
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::value::{RawValue, to_raw_value};

use super::value::SavedValue;
use crate::engine::{
    app::{LastPosition, ModeId},
    input::Facing,
    run::{RegisterRunResource, Run},
};

/// An [`App`] extension that registers the types to include in saved runs.
pub trait RegisterSaved {
    /// Enables saving of the unfinished runs of `mode`, and returns a builder to register its saved
    /// types. [`Facing`], [`LastPosition`] and `ChildOf` are registered automatically.
    fn register_saved(&mut self, mode: ModeId) -> SavedTypesBuilder<'_>;
}

impl RegisterSaved for App {
    fn register_saved(&mut self, mode: ModeId) -> SavedTypesBuilder<'_> {
        let is_new = !self.world().resource::<SavedTypeRegistry>().0.contains_key(&mode);
        let builder = SavedTypesBuilder { app: self, mode };
        match is_new {
            true => builder
                .component::<Facing>("facing")
                .component::<LastPosition>("last_position")
                .component::<ChildOf>("child_of"),
            false => builder,
        }
    }
}

/// A builder that registers the saved components and resources of one mode.
///
/// Each `name` is a key in the file, so it must be stable across releases. Mark a field that is
/// added later with `#[serde(default)]`, and one that holds entities with `#[entities]`. Resources
/// are restored in the order of their names.
///
/// # Panics
///
/// Each method panics if `name` is already registered for the mode.
pub struct SavedTypesBuilder<'a> {
    app: &'a mut App,
    mode: ModeId,
}

impl SavedTypesBuilder<'_> {
    /// Saves the component `C` of each run entity under the key `name`.
    pub fn component<C: Component + Serialize + DeserializeOwned>(
        self,
        name: &'static str,
    ) -> Self {
        self.add_component(name, serialize_json::<C>, |component, _| Ok(component))
    }

    /// Saves each `C` as the value that `save` converts it to, such as the name of a registry
    /// entry. `restore` converts that value back.
    pub fn component_as<C: Component, S: Serialize + DeserializeOwned + 'static>(
        self,
        name: &'static str,
        save: fn(&C) -> S,
        restore: fn(S, &World) -> Result<C>,
    ) -> Self {
        self.add_component(name, move |component| serialize_json(&save(component)), restore)
    }

    /// Saves the resource `R` under the key `name`, and registers it as a [run
    /// resource](RegisterRunResource::register_run_resource).
    pub fn resource<R: Resource + Serialize + DeserializeOwned>(self, name: &'static str) -> Self {
        let save = |resource: &R| serialize_json(resource).map(SavedValue::Json);
        self.add_resource::<R>(name, save, |saved, world, entity_map| {
            let mut resource = deserialize_json(saved)?;
            R::map_entities(&mut resource, entity_map);
            world.insert_resource(resource);
            Ok(())
        })
    }

    /// Saves `R` as the value that `save` converts it to. `restore` applies that value to the `R`
    /// that the start system has inserted.
    pub fn resource_as<R, S>(
        self,
        name: &'static str,
        save: fn(&R) -> S,
        restore: fn(S, &mut R) -> Result,
    ) -> Self
    where
        R: Resource<Mutability = Mutable>,
        S: Serialize + DeserializeOwned + 'static,
    {
        let save = move |resource: &R| serialize_json(&save(resource)).map(SavedValue::Json);
        self.add_resource::<R>(name, save, create_in_place_restore_fn(restore))
    }

    /// Saves a large resource like [`resource_as`](Self::resource_as), but serialises it on the
    /// writer's thread. `save` runs within a frame, so it should be a cheap clone.
    pub fn large_resource_as<R, S>(
        self,
        name: &'static str,
        save: fn(&R) -> S,
        restore: fn(S, &mut R) -> Result,
    ) -> Self
    where
        R: Resource<Mutability = Mutable>,
        S: Serialize + DeserializeOwned + Send + Sync + 'static,
    {
        let save = move |resource: &R| {
            let value = save(resource);
            Ok(SavedValue::Deferred(Box::new(move || serialize_json(&value))))
        };
        self.add_resource::<R>(name, save, create_in_place_restore_fn(restore))
    }

    /// Saves the result of `save` only in the [keyframes](crate::engine::Mode::with_keyframes) of a
    /// replay. If `save` fails, no keyframe is written at that tick.
    pub fn in_keyframes<S: Serialize + DeserializeOwned + 'static>(
        self,
        name: &'static str,
        save: fn(&World) -> Result<S>,
        restore: fn(S, &mut World) -> Result,
    ) -> Self {
        let json = move |world: &World| {
            serialize_json(&save(world).map_err(serde::ser::Error::custom)?).map(SavedValue::Json)
        };
        let functions = SavedResourceFns {
            save: Arc::new(move |world| world.resource::<Run>().is_replay().then(|| json(world))),
            restore: Arc::new(move |saved, world, _| restore(deserialize_json(saved)?, world)),
            remove: |_| {},
        };
        self.register_type(name, |types| _ = types.resources.insert(name, functions))
    }

    fn add_component<C: Component, S: DeserializeOwned + 'static>(
        self,
        name: &'static str,
        save: impl Fn(&C) -> JsonResult + Send + Sync + 'static,
        restore: fn(S, &World) -> Result<C>,
    ) -> Self {
        let functions = SavedComponentFns {
            is_present: |entity| entity.contains::<C>(),
            save: Arc::new(move |entity| entity.get().map(&save)),
            restore: Arc::new(move |saved, entity, entity_map| {
                let mut component = restore(deserialize_json(saved)?, entity.world())?;
                C::map_entities(&mut component, entity_map);
                entity.insert(component);
                Ok(())
            }),
            remove: |entity| _ = entity.remove::<C>(),
        };
        self.register_type(name, |types| _ = types.components.insert(name, functions))
    }

    fn add_resource<R: Resource>(
        self,
        name: &'static str,
        save: impl Fn(&R) -> serde_json::Result<SavedValue> + Send + Sync + 'static,
        restore: impl Fn(&RawValue, &mut World, &mut RestoredEntityMap) -> Result
        + Send
        + Sync
        + 'static,
    ) -> Self {
        self.app.register_run_resource::<R>();
        let functions = SavedResourceFns {
            save: Arc::new(move |world| world.get_resource().map(&save)),
            restore: Arc::new(restore),
            remove: |world| _ = world.remove_resource::<R>(),
        };
        self.register_type(name, |types| _ = types.resources.insert(name, functions))
    }

    fn register_type(self, name: &str, insert: impl FnOnce(&mut ModeSavedTypes)) -> Self {
        let registry = self.app.world_mut().resource_mut::<SavedTypeRegistry>().into_inner();
        let types = registry.0.entry(self.mode).or_default();
        assert!(
            !types.contains_type(name),
            "mode `{}` already has a saved type named `{name}`",
            self.mode.0
        );
        insert(types);
        self
    }
}

fn create_in_place_restore_fn<R: Resource<Mutability = Mutable>, S: DeserializeOwned>(
    restore: fn(S, &mut R) -> Result,
) -> impl Fn(&RawValue, &mut World, &mut RestoredEntityMap) -> Result {
    move |saved, world, _| {
        let mut resource =
            world.get_resource_mut().ok_or("the start system did not insert the resource")?;
        restore(deserialize_json(saved)?, &mut resource)
    }
}

/// Serialises `value` as JSON. Fails if it contains a non-finite float, which `serde_json` writes
/// as `null` and cannot deserialise.
fn serialize_json<T: Serialize + DeserializeOwned>(value: &T) -> JsonResult {
    let json = to_raw_value(value)?;
    match json.get().contains("null") && deserialize_json::<T>(&json).is_err() {
        true => Err(serde::ser::Error::custom("contains an infinite or NaN number")),
        false => Ok(json),
    }
}

fn deserialize_json<T: DeserializeOwned>(saved: &RawValue) -> serde_json::Result<T> {
    serde_json::from_str(saved.get())
}

type JsonResult = serde_json::Result<Box<RawValue>>;

/// Maps each saved entity ID to its restored entity.
pub(super) type RestoredEntityMap = EntityHashMap<Entity>;

/// The saved types of each mode that has enabled saving.
#[derive(Resource, Default)]
pub struct SavedTypeRegistry(pub(super) HashMap<ModeId, ModeSavedTypes>);

#[derive(Clone, Default)]
pub(super) struct ModeSavedTypes {
    pub components: BTreeMap<&'static str, SavedComponentFns>,
    pub resources: BTreeMap<&'static str, SavedResourceFns>,
}

impl ModeSavedTypes {
    pub fn contains_type(&self, name: &str) -> bool {
        self.components.contains_key(name) || self.resources.contains_key(name)
    }
}

/// The type-erased save and restore functions of one component type.
#[derive(Clone)]
pub(super) struct SavedComponentFns {
    pub is_present: fn(EntityRef) -> bool,
    pub save: Arc<dyn Fn(EntityRef) -> Option<JsonResult> + Send + Sync>,
    pub restore:
        Arc<dyn Fn(&RawValue, &mut EntityWorldMut, &mut RestoredEntityMap) -> Result + Send + Sync>,
    pub remove: fn(&mut EntityWorldMut),
}

/// The type-erased save and restore functions of one resource type.
#[derive(Clone)]
pub(super) struct SavedResourceFns {
    pub save: Arc<dyn Fn(&World) -> Option<serde_json::Result<SavedValue>> + Send + Sync>,
    pub restore: Arc<dyn Fn(&RawValue, &mut World, &mut RestoredEntityMap) -> Result + Send + Sync>,
    pub remove: fn(&mut World),
}
