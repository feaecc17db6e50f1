//! The types from which data-driven content is built.
//!
//! A [`ContentKind`] is a named definition, such as a thing, a weapon or a block. A [`Registry`]
//! stores all definitions of one type, and definitions refer to each other by [`Id`].
//! [`Behaviours`] lists the components that the entities of a kind receive, and [`BoundedF32`]
//! range-checks a number during deserialisation.
//!
//! The [`packs`](crate::packs) module fills the registries from files. `docs/packs.md` lists every
//! file and field.
//!
//! ```
//! use glyphdelve::content::{ContentKind, Id, Registry};
//!
//! struct SpellKind {
//!     name: Id,
//!     damage: u32,
//! }
//!
//! impl ContentKind for SpellKind {
//!     const TYPE_NAME: &str = "spell";
//!
//!     fn name(&self) -> &str {
//!         &self.name
//!     }
//! }
//!
//! let mut spells = Registry::default();
//! spells.add_kind(SpellKind { name: Id("spark"), damage: 5 });
//! // A later definition replaces an earlier one with the same name.
//! spells.add_kind(SpellKind { name: Id("spark"), damage: 8 });
//! assert_eq!(spells.find_by_name("spark").map(|spell| spell.damage), Some(8));
//! ```

mod behaviour;
mod bounded;
mod id;
mod registry;

pub(crate) use behaviour::BehaviourRegistry;
pub use behaviour::Behaviours;
pub use bounded::BoundedF32;
pub use id::Id;
pub use registry::{ContentKind, Registry};
