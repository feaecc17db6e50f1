//! Interned names, by which content definitions refer to each other.

use std::{fmt, ops::Deref};

use bevy::ecs::intern::Interner;
use serde::{Deserialize, Deserializer, Serialize};

/// The name of a sound, a sprite, a signal or a kind, as an interned string that is cheap to copy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Id(pub &'static str);

impl Id {
    /// Interns `name` for the lifetime of the process, and returns its id. For a string literal,
    /// `Id("name")` is equivalent.
    pub fn new(name: &str) -> Self {
        static INTERNER: Interner<str> = Interner::new();
        Self(INTERNER.intern(name).0)
    }
}

impl Deref for Id {
    type Target = str;

    fn deref(&self) -> &str {
        self.0
    }
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|name| Self::new(&name))
    }
}
