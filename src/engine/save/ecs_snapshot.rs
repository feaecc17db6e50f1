//! A snapshot of the current run's registered components and resources, keyed by registered name.

use std::collections::{BTreeMap, BTreeSet};

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{
    registration::{ModeSavedTypes, RestoredEntityMap, SavedTypeRegistry},
    value::SavedValue,
};
use crate::{
    engine::{
        app::{ModeId, format_first_line},
        run::{Started, collect_run_entities},
    },
    storage::Diagnostic,
};

#[derive(Serialize, Deserialize)]
pub(super) struct EcsSnapshot {
    /// The names that were registered at capture time. A listed name without a value was absent. A
    /// type that has been registered since keeps the value that the start system gives it.
    registered: BTreeSet<String>,
    resources: BTreeMap<String, SavedValue>,
    entities: Vec<SavedEntity>,
}

#[derive(Serialize, Deserialize)]
struct SavedEntity {
    id: Entity,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    disabled: bool,
    components: BTreeMap<String, Box<RawValue>>,
}

impl EcsSnapshot {
    /// Captures the current run, whose mode is `mode`.
    pub fn capture_current_run(world: &mut World, mode: ModeId) -> Result<Self, Diagnostic> {
        let run_entities = collect_run_entities(world, mode);
        let types = get_saved_types(world, mode);
        let mut entities = Vec::new();
        for entity in run_entities.into_iter().map(|entity| world.entity(entity)) {
            if has_saved_component(entity, &types) {
                entities.push(SavedEntity {
                    id: entity.id(),
                    disabled: entity.contains::<Disabled>(),
                    components: collect_values(&types.components, |component| {
                        (component.save)(entity)
                    })?,
                });
            }
        }
        let resources = collect_values(&types.resources, |resource| (resource.save)(world))?;
        let names = types.components.keys().chain(types.resources.keys());
        Ok(Self { registered: names.map(|&name| name.to_owned()).collect(), resources, entities })
    }

    /// Returns the type names that have a saved value. Restoring requires all of them to be
    /// registered.
    pub fn collect_required_types(&self) -> BTreeSet<String> {
        let components = self.entities.iter().flat_map(|entity| entity.components.keys());
        let names: BTreeSet<_> = components.chain(self.resources.keys()).collect();
        names.into_iter().cloned().collect()
    }

    /// Restores the snapshot into the newly started run of `mode`, and triggers [`Started`].
    pub fn restore_entities_and_resources(
        &self,
        world: &mut World,
        mode: ModeId,
    ) -> Result<(), Diagnostic> {
        let types = get_saved_types(world, mode);
        let mut entity_map = RestoredEntityMap::new();
        self.despawn_replaced_entities(world, mode, &types, &entity_map);
        entity_map.extend(self.entities.iter().map(|saved| (saved.id, world.spawn(mode).id())));
        self.insert_components(world, &types, &mut entity_map)?;
        // `Started` observers add the unsaved components to the restored entities. They may also
        // overwrite saved state, as for a new run, so that is restored a second time.
        world.trigger(Started(mode));
        world.flush();
        self.despawn_replaced_entities(world, mode, &types, &entity_map);
        self.insert_components(world, &types, &mut entity_map)?;
        for (&name, resource) in &types.resources {
            match self.resources.get(name) {
                Some(value) => {
                    let json = value.to_json().map_err(|error| create_value_error(name, error))?;
                    (resource.restore)(&json, world, &mut entity_map)
                        .map_err(|error| create_value_error(name, error))?
                }
                None if self.registered.contains(name) => (resource.remove)(world),
                None => {}
            }
        }
        for saved in self.entities.iter().filter(|saved| saved.disabled) {
            world.commands().entity(entity_map[&saved.id]).try_insert(Disabled);
        }
        world.flush();
        Ok(())
    }

    /// Despawns each run entity that the snapshot would have included and that is not a restored
    /// entity in `entity_map`.
    fn despawn_replaced_entities(
        &self,
        world: &mut World,
        mode: ModeId,
        types: &ModeSavedTypes,
        entity_map: &RestoredEntityMap,
    ) {
        let mut captured_types = types.clone();
        captured_types.components.retain(|&name, _| self.registered.contains(name));
        let restored: BTreeSet<_> = entity_map.values().collect();
        for entity in collect_run_entities(world, mode) {
            let would_be_saved = world
                .get_entity(entity)
                .is_ok_and(|entity| has_saved_component(entity, &captured_types));
            if would_be_saved && !restored.contains(&entity) {
                world.despawn(entity);
            }
        }
    }

    fn insert_components(
        &self,
        world: &mut World,
        types: &ModeSavedTypes,
        entity_map: &mut RestoredEntityMap,
    ) -> Result<(), Diagnostic> {
        for saved in &self.entities {
            for (&name, component) in &types.components {
                // An observer may despawn the entity after any insertion.
                let Ok(mut entity) = world.get_entity_mut(entity_map[&saved.id]) else { break };
                match saved.components.get(name) {
                    Some(value) => (component.restore)(value, &mut entity, entity_map)
                        .map_err(|error| create_value_error(name, error))?,
                    None if self.registered.contains(name) => (component.remove)(&mut entity),
                    None => {}
                }
            }
        }
        Ok(())
    }
}

fn get_saved_types(world: &World, mode: ModeId) -> ModeSavedTypes {
    world.resource::<SavedTypeRegistry>().0.get(&mode).cloned().unwrap_or_default()
}

/// Returns whether `entity` has a saved component other than `ChildOf`. Any other entity must be
/// recreated by the system that spawned it.
fn has_saved_component(entity: EntityRef, types: &ModeSavedTypes) -> bool {
    types
        .components
        .iter()
        .any(|(&name, functions)| name != "child_of" && (functions.is_present)(entity))
}

/// Calls `save` with the functions of each of `types`, and returns the values that are present.
fn collect_values<F, T>(
    types: &BTreeMap<&str, F>,
    save: impl Fn(&F) -> Option<serde_json::Result<T>>,
) -> Result<BTreeMap<String, T>, Diagnostic> {
    let mut values = BTreeMap::new();
    for (&name, functions) in types {
        if let Some(value) = save(functions) {
            values.insert(name.to_owned(), value.map_err(|error| create_value_error(name, error))?);
        }
    }
    Ok(values)
}

fn create_value_error(name: &str, error: impl ToString) -> Diagnostic {
    Diagnostic::new(format!("invalid value for `{name}`: {}", format_first_line(error)))
}
