//! Resources that tell systems that the app is exiting, and why.

use bevy::prelude::*;

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<IsShuttingDown>();
}

/// Whether the final save is complete and the app is exiting.
#[derive(Resource, Default)]
pub struct IsShuttingDown(pub bool);

/// Present while the app exits after a panic. The world may be inconsistent, so an observer of
/// [`Closing`](crate::engine::Closing) must save to a new path instead of overwriting its file.
#[derive(Resource)]
pub struct Panicked;
