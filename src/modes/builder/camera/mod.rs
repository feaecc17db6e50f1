//! The camera: flight, walking, the block cursor, the slice plane and targeting.

pub(super) mod cursor;
pub(super) mod pilot;
pub(super) mod reset;
pub(super) mod slice_plane;
pub(super) mod target;

use bevy::prelude::*;

pub(super) fn plugin(app: &mut App) {
    app.add_plugins((
        pilot::plugin,
        cursor::plugin,
        reset::plugin,
        slice_plane::plugin,
        target::plugin,
    ));
}
