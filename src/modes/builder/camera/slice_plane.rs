//! A horizontal clipping plane that hides the blocks above it, so that interiors can be edited.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{pilot::toggle_gravity_and_detect_first_input, target::Target};
use crate::{
    engine::RegisterSaved,
    modes::builder::{BuilderSystems, MODE, controls::*, key_repeat::ActionRepeater},
    world::Voxels,
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        FixedUpdate,
        move_slice_plane.in_set(BuilderSystems::Move).before(toggle_gravity_and_detect_first_input),
    )
    .register_saved(MODE)
    .resource::<SlicePlane>("slice");
}

const REPEAT_INTERVAL_TICKS: u32 = 5;

/// The Y coordinate of the highest layer used for rendering, targeting and collision, or `None` if
/// slicing is disabled.
#[derive(Resource, Default, Serialize, Deserialize)]
pub(crate) struct SlicePlane(pub Option<i32>);

impl SlicePlane {
    pub fn max_visible_y(&self) -> i32 {
        self.0.unwrap_or(i32::MAX)
    }
}

pub(crate) fn move_slice_plane(
    repeater: Res<ActionRepeater>,
    target: Res<Target>,
    voxels: Res<Voxels>,
    mut slice_plane: ResMut<SlicePlane>,
) {
    if repeater.is_triggered(SLICE_DOWN, REPEAT_INTERVAL_TICKS) {
        slice_plane.0 = Some(slice_plane.0.map_or(target.spot.y, |y| y - 1).max(0));
    } else if repeater.is_triggered(SLICE_UP, REPEAT_INTERVAL_TICKS) {
        slice_plane.0 = slice_plane.0.map(|y| y + 1).filter(|&y| has_blocks_above(&voxels, y));
    }
}

fn has_blocks_above(voxels: &Voxels, y: i32) -> bool {
    let mut region = Voxels::BOUNDS;
    region.min.y = y + 1;
    voxels.has_block_in(region)
}
