//! The rendering parameters of the open document.

use bevy::prelude::*;

use crate::{engine::RegisterRunResource, render::BlockMaterial};

pub(super) fn plugin(app: &mut App) {
    app.register_run_resource::<WorldAppearance>();
}

/// The render materials and the view distance of the open world or level.
#[derive(Resource)]
pub(crate) struct WorldAppearance {
    /// The render material of each block, indexed by block number minus 1.
    pub block_appearances: Vec<BlockMaterial>,
    /// The maximum distance at which blocks are rendered and targeted, in blocks.
    pub view_distance: f32,
}
