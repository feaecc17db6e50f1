//! Target selection for the equipped weapon. Vertical aim is automatic, so only the player's
//! heading is used.

use bevy::{math::ops, prelude::*};

use super::{Arsenal, Hitscan, Weapon, launcher::ProjectileLauncher};
use crate::{
    engine::Facing,
    modes::maze::{Enemy, Figure, Player, Upgrades, combat::explosions::Destructible},
    world::{Body, Level, Perk},
};

/// The aim assist limit for destructible objects. It is small, so that the player does not
/// detonate a keg by accident.
const MAX_DESTRUCTIBLE_AIM_ASSIST_DEGREES: f32 = 3.0;

/// Stores the entities that a shot would hit in [`Arsenal::targets`], ordered by lateral distance
/// from the line of fire and then by forward distance.
pub(super) fn update_aim_targets(
    level: Res<Level>,
    player: Single<(&Body, &Facing, &Upgrades, &mut Arsenal)>,
    weapons: Query<(&Weapon, Option<&Hitscan>, Option<&ProjectileLauncher>)>,
    targets: Query<(Entity, &Body, &Figure, Option<&Enemy>), Or<(With<Enemy>, With<Destructible>)>>,
) {
    let (body, facing, upgrades, mut arsenal) = player.into_inner();
    arsenal.targets.clear();
    let (range, assist_degrees, max_targets) =
        match weapons.iter().find(|(weapon, ..)| weapon.name == arsenal.equipped_weapon) {
            Some((_, Some(hitscan), _)) => (
                *hitscan.range,
                *hitscan.aim_assist_degrees,
                hitscan.max_targets.saturating_add(upgrades.perk_amount(Perk::Targets) as usize),
            ),
            Some((_, _, Some(launcher))) => {
                (ProjectileLauncher::AIM_ASSIST_RANGE, *launcher.aim_assist_degrees, 1)
            }
            _ => return,
        };
    let heading = facing.heading();
    let eye_position = Player::compute_eye_position(body);
    let enemy_cone_slope = ops::tan(assist_degrees.to_radians());
    let destructible_cone_slope =
        ops::tan(assist_degrees.min(MAX_DESTRUCTIBLE_AIM_ASSIST_DEGREES).to_radians());
    let candidates = targets.iter().filter_map(|(entity, target, figure, enemy)| {
        let offset = (target.position - eye_position).xz();
        let forward_distance = offset.dot(heading);
        let lateral_distance = (offset.perp_dot(heading).abs() - target.radius).max(0.0);
        let cone_slope = if enemy.is_some() { enemy_cone_slope } else { destructible_cone_slope };
        let is_hit = (0.0..range).contains(&forward_distance)
            && (target.chest().y - eye_position.y).abs() < range
            && lateral_distance <= forward_distance * cone_slope
            && figure
                .compute_line_of_sight_points(target, &level)
                .into_iter()
                .any(|point| level.has_line_of_sight(eye_position, point));
        let sort_key = (
            lateral_distance.to_bits(),
            forward_distance.to_bits(),
            target.sort_key(),
            enemy.map(|enemy| enemy.spawn_index),
        );
        is_hit.then_some((sort_key, entity))
    });
    let mut candidates: Vec<_> = candidates.collect();
    candidates.sort_unstable();
    arsenal.targets.extend(candidates.into_iter().take(max_targets).map(|(_, entity)| entity));
}
