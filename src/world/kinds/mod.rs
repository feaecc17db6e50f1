//! Definitions of the things, weapons and upgrades of a grid level, as loaded from packs.

pub(super) mod things;
pub(super) mod upgrade;
pub(super) mod weapons;
