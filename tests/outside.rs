//! Type-checks the three modes outside the library, which proves that they use only its public API.
//!
//! The test passes if this crate compiles. Nothing here is called, so no code is generated.

// The modes' `crate::` paths resolve to these imports, which expose only public items.
use glyphdelve::{canvas, content, engine, formats, packs, render, storage, ui, world};

#[path = "../src/modes/mod.rs"]
#[allow(dead_code, unused_imports, reason = "this crate exports none of the modes' items")]
mod modes;
