//! Moves the cursor in a level's top-down grid view, in which north is up.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::voxelisation::{compute_column_top, compute_overhead_pose};
use crate::{
    engine::{Actions, Facing},
    modes::builder::{
        BuilderSystems,
        camera::{
            cursor::{BlockCursor, configure_look_controls},
            pilot::Pilot,
            reset::reset_camera,
        },
        controls::*,
        document::edited_level::EditedLevel,
        key_repeat::ActionRepeater,
    },
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        FixedUpdate,
        move_grid_cursor
            .in_set(BuilderSystems::Move)
            .after(configure_look_controls)
            .before(reset_camera),
    );
}

const REPEAT_INTERVAL_TICKS: u32 = 3;

/// A replayable mouse movement event in the grid view, with the level cell under the pointer.
#[derive(Serialize, Deserialize)]
pub(crate) enum GridHoverEvent {
    Cell(IVec2),
}

/// Returns whether the grid view is shown, which is when a level is open and there is a cursor.
pub(crate) fn is_grid_view_active(
    edited_level: Option<Res<EditedLevel>>,
    cursors: Query<(), With<BlockCursor>>,
) -> bool {
    edited_level.is_some() && !cursors.is_empty()
}

fn move_grid_cursor(
    actions: Res<Actions>,
    repeater: Res<ActionRepeater>,
    edited_level: If<Res<EditedLevel>>,
    pilot: Single<(&mut Pilot, &mut Facing, &mut BlockCursor)>,
) {
    let (mut pilot, mut facing, mut cursor) = pilot.into_inner();
    let mut cell =
        actions.cues().last().map_or(cursor.position.xz(), |GridHoverEvent::Cell(cell)| cell);
    let is_triggered = |action| repeater.is_triggered(action, REPEAT_INTERVAL_TICKS);
    let [turn_left, turn_right, look_up, look_down] = Facing::ACTIONS;
    for (direction_actions, direction) in [
        ([FORWARD, look_up], IVec2::NEG_Y),
        ([BACK, look_down], IVec2::Y),
        ([LEFT, turn_left], IVec2::NEG_X),
        ([RIGHT, turn_right], IVec2::X),
    ] {
        if direction_actions.into_iter().any(is_triggered) {
            cell += direction;
        }
    }
    let level = &edited_level.level;
    let cell = cell.clamp(IVec2::ZERO, level.size() - 1);
    cursor.position = cell.extend(compute_column_top(level.tile(cell))).xzy();
    // Keep the camera above the cursor, so that switching to the 3D view shows the same cell.
    let pose = compute_overhead_pose(level, cell);
    pilot.eye_position = pose.eye_position.into();
    facing.face(pose.yaw, pose.pitch);
}
