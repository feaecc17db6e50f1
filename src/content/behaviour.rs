//! Behaviours: components that a content file lists by name, to insert on each entity of a kind.

use std::{collections::BTreeMap, marker::PhantomData};

use bevy::prelude::*;
use serde::{Deserialize, Serialize, de::DeserializeOwned, de::value::UnitDeserializer};
use toml::{Table, Value};

use super::registry::ContentKind;

/// The `behaviour` table of a kind, which maps each registered component name to its field values.
///
/// The value `true` inserts a component that has no fields or only default values. The value
/// `false` removes a component that the entity would otherwise have.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Behaviours(pub(crate) Table);

impl Behaviours {
    /// Returns whether the table contains `name` with a value other than `false`.
    pub fn is_enabled(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|value| value.as_bool() != Some(false))
    }

    /// Returns whether the table contains `name` with the value `false`.
    pub fn is_disabled(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|value| value.as_bool() == Some(false))
    }

    /// Creates a command that changes an entity's behaviours from `self` to `updated`. Components
    /// whose values are equal in both tables keep their current state.
    pub fn create_update_command<K: ContentKind>(
        &self,
        updated: &Self,
    ) -> impl EntityCommand<Out = ()> + use<K> {
        let mut changes = updated.0.clone();
        changes.retain(|name, value| self.0.get(name) != Some(value));
        let removed_names =
            self.0.keys().filter(|&name| self.is_enabled(name) && !updated.0.contains_key(name));
        changes.extend(removed_names.map(|name| (name.clone(), Value::Boolean(false))));
        Self(changes).create_insert_command::<K>()
    }

    /// Creates a command that inserts the listed components, as registered for the kind type `K`,
    /// and removes those whose value is `false`.
    pub fn create_insert_command<K: ContentKind>(&self) -> impl EntityCommand<Out = ()> + use<K> {
        self.create_command::<K>(|registration, value, entity| match value.as_bool() {
            Some(false) => (registration.remove)(entity),
            _ => (registration.insert)(value, entity),
        })
    }

    /// Creates a command that removes the listed components, as registered for the kind type `K`.
    pub fn create_remove_command<K: ContentKind>(&self) -> impl EntityCommand<Out = ()> + use<K> {
        self.create_command::<K>(|registration, _, entity| (registration.remove)(entity))
    }

    /// Creates a command that calls `apply` for each entry, and logs each unregistered name.
    fn create_command<K: ContentKind>(
        &self,
        apply: fn(BehaviourRegistration, &Value, &mut EntityWorldMut),
    ) -> impl EntityCommand<Out = ()> + use<K> {
        let table = self.0.clone();
        move |mut entity: EntityWorldMut| {
            for (name, value) in &table {
                let registry = entity.get_resource::<BehaviourRegistry<K>>();
                match registry.and_then(|registry| registry.get(name)) {
                    Some(registration) => apply(registration, value, &mut entity),
                    None => error!("{} behaviour {name:?} is not registered", K::TYPE_NAME),
                }
            }
        }
    }
}

/// The components that a kind of type `K` can list in its `behaviour` table, keyed by name.
#[derive(Resource)]
pub(crate) struct BehaviourRegistry<K: ContentKind>(
    BTreeMap<&'static str, BehaviourRegistration>,
    PhantomData<K>,
);

/// The type-erased operations of one behaviour component.
#[derive(Clone, Copy)]
pub(crate) struct BehaviourRegistration {
    pub validate: fn(&Value) -> Result<(), toml::de::Error>,
    insert: fn(&Value, &mut EntityWorldMut),
    remove: fn(&mut EntityWorldMut),
}

impl<K: ContentKind> Default for BehaviourRegistry<K> {
    fn default() -> Self {
        Self(BTreeMap::new(), PhantomData)
    }
}

impl<K: ContentKind> BehaviourRegistry<K> {
    /// Registers the component `C` as `name`, replacing any previous registration of `name`.
    pub(crate) fn register_component<C: Component + DeserializeOwned>(
        &mut self,
        name: &'static str,
    ) {
        let registration = BehaviourRegistration {
            validate: |value| deserialize_component::<C>(value).map(drop),
            insert: |value, entity| match deserialize_component::<C>(value) {
                Ok(component) => _ = entity.insert(component),
                Err(error) => error!("{}: {error}", ShortName::of::<C>()),
            },
            remove: |entity| _ = entity.remove::<C>(),
        };
        self.0.insert(name, registration);
    }

    pub(crate) fn get(&self, name: &str) -> Option<BehaviourRegistration> {
        self.0.get(name).copied()
    }

    pub(crate) fn iter_names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().copied()
    }
}

fn deserialize_component<C: DeserializeOwned>(value: &Value) -> Result<C, toml::de::Error> {
    match value {
        // `true` deserialises as a unit struct, or else as a struct whose fields all have defaults.
        Value::Boolean(true) => C::deserialize(UnitDeserializer::<toml::de::Error>::new())
            .or_else(|_| Table::new().try_into()),
        _ => value.clone().try_into(),
    }
}
