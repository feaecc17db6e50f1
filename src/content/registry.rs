//! Registries: ordered collections of content definitions, keyed by name.

use std::sync::Arc;

use bevy::prelude::*;

/// A named content definition that a [`Registry`] stores, such as a thing, a weapon or a block.
pub trait ContentKind: Sized + Send + Sync + 'static {
    /// The name of this content type in TOML table headers and error messages, such as `thing`.
    const TYPE_NAME: &str;

    /// Returns the definition's name, which is unique within its registry.
    fn name(&self) -> &str;

    /// Returns a replacement for `self` if `newer` claims a value that must be unique, such as a
    /// map symbol. Returns `None` if the two do not conflict.
    fn resolve_conflict_with(&self, _newer: &Self) -> Option<Self> {
        None
    }
}

/// The resource that stores every definition of type `K`, in insertion order.
///
/// It contains the built-in definitions, those of plugins and those of the active packs.
#[derive(Resource, Debug)]
pub struct Registry<K: ContentKind>(Vec<Arc<K>>);

impl<K: ContentKind> Default for Registry<K> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: ContentKind> Clone for Registry<K> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<K: ContentKind> Registry<K> {
    /// Adds `kind`, after applying [`ContentKind::resolve_conflict_with`] to each existing
    /// definition. If a definition with the same name exists, `kind` replaces it at its index.
    pub fn add_kind(&mut self, kind: K) {
        for existing in &mut self.0 {
            if let Some(resolved) = existing.resolve_conflict_with(&kind) {
                *existing = Arc::new(resolved);
            }
        }
        match self.0.iter_mut().find(|existing| existing.name() == kind.name()) {
            Some(existing) => *existing = Arc::new(kind),
            None => self.0.push(Arc::new(kind)),
        }
    }

    /// Returns the definition named `name`, or `None` if it is not registered.
    pub fn find_by_name(&self, name: &str) -> Option<&Arc<K>> {
        self.iter().find(|kind| kind.name() == name)
    }

    /// Iterates over the definitions in insertion order.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<K>> + Clone {
        self.0.iter()
    }

    /// Iterates over the names of the definitions in insertion order.
    pub fn iter_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.iter().map(|kind| kind.name())
    }
}
