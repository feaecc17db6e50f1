//! Level selection and progression: campaign episodes and the procedurally generated descent.

pub(super) mod descent;
pub(super) mod episodes;
pub(super) mod generator;
pub(super) mod level_metadata;
pub(super) mod level_registry;
pub(super) mod level_select;
pub(super) mod loadout;
pub(super) mod music;
pub(super) mod progression;

use bevy::prelude::*;

pub(super) fn plugin(app: &mut App) {
    app.add_plugins((level_registry::plugin, music::plugin));
}
