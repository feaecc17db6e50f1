//! Mouse events that are sent through `Cues`. They do not depend on the screen size, so a replay
//! can store them.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// A replayable mouse movement event in a block world.
#[derive(Serialize, Deserialize)]
pub(super) enum MouseMoveEvent {
    /// The slope of the mouse ray in camera space (right and down per unit forward), multiplied by
    /// [`MouseMoveEvent::FIXED_POINT_SCALE`].
    #[serde(rename = "Point")]
    RaySlope(IVec2),
}

impl MouseMoveEvent {
    pub const FIXED_POINT_SCALE: f32 = 10_000.0;
}

/// A replayable mouse click event that suppresses the tool bound to its button.
#[derive(Serialize, Deserialize)]
pub(super) enum MouseClickEvent {
    /// A click on the hotbar slot with this index.
    #[serde(rename = "Slot")]
    HotbarSlot(usize),
    /// The start of a middle-button drag, which orbits the camera.
    Orbit,
}
