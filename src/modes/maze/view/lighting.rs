//! Builds the light map around the camera from [`Lamp`] entities and the muzzle flash.

use bevy::{math::ops, prelude::*};

use super::{ANIMATION_TICKS, LevelRenderer, camera::PlayerCamera};
use crate::{
    engine::{Run, Settings, standard::REDUCE_FLASHING},
    modes::maze::{Arsenal, Lamp},
    render::{LightMap, LightPatch},
    world::{Body, Level, WeaponKinds},
};

pub(super) const MUZZLE_FLASH_TICKS: u32 = 5;
/// The radius of the muzzle flash's light, in cells.
const MUZZLE_FLASH_RADIUS: f32 = 6.0;
/// The amplitude of a flickering light, as a fraction of its intensity.
const FLICKER_AMPLITUDE: f32 = 0.07;
/// The distance that a lamp can move before its cached shadows are recomputed, in cells.
const CACHE_INVALIDATION_DISTANCE: f32 = 0.25;

/// A lamp's cached `(position, level revision, light patch)`. It is `None` until the lamp first
/// comes within range of the camera.
#[derive(Component, Default)]
pub(super) struct LightPatchCache(Option<(Vec2, u32, LightPatch)>);

/// Resets the light map to the ambient light, then adds each lamp in range and the muzzle flash.
pub(super) fn update_light_map(
    run: Res<Run>,
    level: Res<Level>,
    camera: Res<PlayerCamera>,
    settings: Res<Settings>,
    weapon_kinds: Res<WeaponKinds>,
    arsenal: Single<&Arsenal>,
    mut lamps: Query<(&Lamp, &mut LightPatchCache, &Body)>,
    mut renderer: ResMut<LevelRenderer>,
) {
    let camera_position = camera.position.xz();
    let is_flashing_enabled = !settings.is_on(REDUCE_FLASHING);
    renderer.light_map.reset(camera_position, level.atmosphere.ambient.to_vec());
    renderer.is_animated = false;
    let max_distance = LightMap::HALF_EXTENT.min(level.atmosphere.view_distance);
    for (&Lamp { light }, mut cache, body) in &mut lamps {
        let position = body.position.xz();
        if position.distance_squared(camera_position) > (max_distance + light.radius).powi(2) {
            continue;
        }
        cache.0.take_if(|(cached_position, revision, _)| {
            cached_position.distance(position) > CACHE_INVALIDATION_DISTANCE
                || *revision != level.revision()
        });
        let (.., patch) = cache.0.get_or_insert_with(|| {
            (position, level.revision(), LightPatch::new(&level, position, light.radius))
        });
        let amplitude = if light.flicker && is_flashing_enabled { FLICKER_AMPLITUDE } else { 0.0 };
        let animation_frame = run.tick / ANIMATION_TICKS % 1000;
        let phase = animation_frame as f32 * 2.4 + position.x * 7.0 + position.y * 3.0;
        let intensity = 1.0 + amplitude * ops::sin(phase);
        renderer.light_map.add_light(patch, light.colour.to_vec() * intensity);
        renderer.is_animated |= amplitude > 0.0;
    }
    if is_flashing_enabled
        && arsenal.last_shot.is_some_and(|(tick, _)| run.tick < tick + MUZZLE_FLASH_TICKS)
        && let Some(weapon) = weapon_kinds.find_by_name(&arsenal.equipped_weapon)
        && let Some(colour) = weapon.flash_colour
    {
        let patch = LightPatch::new(&level, camera_position, MUZZLE_FLASH_RADIUS);
        renderer.light_map.add_light(&patch, colour.to_vec());
    }
}
