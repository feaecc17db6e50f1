//! Screen-space overlays: the equipped weapon, and the tints for boosts and damage.

use bevy::{math::ops, prelude::*};

use super::{camera::STRIDE_LENGTH, lighting::MUZZLE_FLASH_TICKS};
use crate::{
    canvas::{Picture, Rgb},
    engine::{
        Facing, Run, Settings,
        standard::{REDUCE_FLASHING, REDUCE_MOTION},
    },
    formats::Gallery,
    modes::maze::{Arsenal, Boosts, Player, level::stats::LevelStats, player::health::LastHit},
    world::{Body, WeaponKinds},
};

/// The height of the weapon sprite, as a fraction of the picture's height.
const WEAPON_HEIGHT_FRACTION: f32 = 0.36;
const RECOIL_TICKS: u32 = 14;
const DAMAGE_OVERLAY_TICKS: u32 = 36;
const DAMAGE_COLOUR: Rgb = Rgb(0xe0_1010);

/// Draws the equipped weapon. Its sprite frames are 0 (idle), 1 (muzzle flash) and 2 (recoil).
pub(super) fn draw_weapon(
    run: Res<Run>,
    gallery: Res<Gallery>,
    settings: Res<Settings>,
    stats: Res<LevelStats>,
    weapon_kinds: Res<WeaponKinds>,
    player: Single<(&Player, &Arsenal)>,
    mut picture: ResMut<Picture>,
) {
    let (player, arsenal) = *player;
    let ticks_since_shot = arsenal.last_shot.map(|(tick, _)| run.tick - tick);
    let frame_index = match ticks_since_shot {
        // Alternate between the idle and recoil frames during the windup.
        _ if arsenal.windup_end_tick.is_some() => {
            2 * (run.tick / 4 % 2) * u32::from(!settings.is_on(REDUCE_MOTION))
        }
        // In a level without enemies, hide the weapon until the first shot.
        None if stats.kills.total == 0 => return,
        Some(..MUZZLE_FLASH_TICKS) if !settings.is_on(REDUCE_FLASHING) => 1,
        Some(..RECOIL_TICKS) => 2,
        _ => 0,
    };
    let Some(weapon) = weapon_kinds.find_by_name(&arsenal.equipped_weapon) else { return };
    let frame = gallery.get(&weapon.sprite).frame(frame_index);
    let picture_size = picture.size().as_vec2();
    let height = picture_size.y.min(picture_size.x * 0.7) * WEAPON_HEIGHT_FRACTION;
    let size = frame.size.as_vec2() * (height / frame.size.y as f32);
    let (sin, cos) = ops::sin_cos(player.distance_walked / STRIDE_LENGTH * std::f32::consts::PI);
    let bob_offset = if settings.is_on(REDUCE_MOTION) {
        Vec2::ZERO
    } else {
        Vec2::new(sin, 1.0 - cos.abs()) * size.y * 0.06
    };
    // The status bar covers the bottom edge of the sprite.
    let centre = Vec2::new(picture_size.x * 0.58, picture_size.y - 3.0 - size.y / 2.0) + bob_offset;
    picture.draw(frame, Rect::from_center_size(centre, size));
}

/// Tints the left and right edges of the picture for each active boost. The tint fades out before
/// the boost expires.
pub(super) fn draw_boost_overlay(
    run: Res<Run>,
    boosts: Single<&Boosts>,
    mut picture: ResMut<Picture>,
) {
    const FADE_TICKS: f32 = 120.0;
    let full_area = picture.area();
    for (remaining_ticks, colour) in [
        (boosts.remaining_fury_ticks(run.tick), Rgb(0xff_5010)),
        (boosts.remaining_ward_ticks(run.tick), Rgb(0xff_e070)),
    ] {
        for band in (1..=4).flat_map(|band| [band, -band]).filter(|_| remaining_ticks > 0) {
            let offset_fraction = (band as f32).signum() - 0.025 * band as f32;
            let area = full_area.translate(Vec2::X * full_area.width() * offset_fraction);
            picture.tint(area, colour, 0.13 * (remaining_ticks as f32 / FADE_TICKS).min(1.0));
        }
    }
}

/// Returns the screen edge that `last_hit` came from, as an axis direction with y pointing down, or
/// zero for a hit without a direction. Returns `None` after [`DAMAGE_OVERLAY_TICKS`], or if the run
/// is over.
pub(super) fn compute_damage_direction(
    run: &Run,
    last_hit: &LastHit,
    body: &Body,
    facing: &Facing,
) -> Option<IVec2> {
    let offset =
        last_hit.source_position.map_or(Vec2::ZERO, |position| (position - body.position).xz());
    let heading = facing.heading();
    let screen_direction =
        Vec2::new(offset.dot(heading.perp()), -offset.dot(heading)).normalize_or_zero();
    (run.tick < last_hit.tick + DAMAGE_OVERLAY_TICKS && !run.is_over())
        .then(|| (screen_direction * 0.707).round().as_ivec2())
}

/// Tints the picture red after a hit, unless `REDUCE_FLASHING` is on.
pub(super) fn draw_damage_overlay(
    run: Res<Run>,
    settings: Res<Settings>,
    player: Single<(&LastHit, &Body, &Facing)>,
    mut picture: ResMut<Picture>,
) {
    let (last_hit, body, facing) = *player;
    let Some(direction) = compute_damage_direction(&run, last_hit, body, facing)
        .filter(|_| !settings.is_on(REDUCE_FLASHING))
    else {
        return;
    };
    let full_area = picture.area();
    let intensity = 1.0 - (run.tick - last_hit.tick) as f32 / DAMAGE_OVERLAY_TICKS as f32;
    picture.tint(full_area, DAMAGE_COLOUR, 0.22 * intensity * intensity);
    // Overlapping bands form a gradient towards the edge that the hit came from.
    let band_count = if direction == IVec2::ZERO { 0 } else { 6 };
    for band in 1..=band_count {
        let offset = direction.as_vec2() * full_area.size() * (1.0 - 0.04 * band as f32);
        picture.tint(full_area.translate(offset), DAMAGE_COLOUR, 0.2 * intensity);
    }
}
