//! Positional audio: distance attenuation and stereo panning relative to the player.

use bevy::{ecs::system::SystemParam, prelude::*};

use super::Player;
use crate::engine::{Facing, LastPosition, PlaySound};

/// A system parameter that plays sounds at world positions, with the player as the listener.
#[derive(SystemParam)]
pub struct SpatialAudio<'w, 's> {
    player: Single<'w, 's, (&'static LastPosition, &'static Facing), With<Player>>,
    sounds: MessageWriter<'w, PlaySound>,
}

impl SpatialAudio<'_, '_> {
    /// Plays the sound `name`, attenuated and panned for the world-space `source_position`. Skips
    /// the sound if its attenuated volume is 0.15 or less, which is beyond about 28 cells.
    pub fn play_sound_at(&mut self, name: &'static str, source_position: Vec3) {
        let (listener_position, facing) = *self.player;
        let offset = (source_position - listener_position.0).xz();
        let sound = spatialise_sound(name, offset, facing.heading());
        self.sounds.write_batch((sound.volume > MIN_AUDIBLE_VOLUME).then_some(sound));
    }
}

/// Sounds at or below this volume are not played.
pub(super) const MIN_AUDIBLE_VOLUME: f32 = 0.15;

/// Computes the volume and pan of the sound `name`. `offset` is the horizontal vector from the
/// listener to the source, in cells, and `heading` is the listener's forward direction.
pub(super) fn spatialise_sound(name: &'static str, offset: Vec2, heading: Vec2) -> PlaySound {
    /// The distance at which the volume is halved, in cells.
    const HALF_VOLUME_DISTANCE: f32 = 5.0;
    let pan = 0.85 * offset.clamp_length_max(1.0).dot(heading.perp());
    PlaySound { name, volume: 1.0 / (1.0 + offset.length() / HALF_VOLUME_DISTANCE), pan }
}
