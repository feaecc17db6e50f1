//! Hitscan weapons, which damage their targets on the tick that they fire.

use bevy::prelude::*;
use serde::Deserialize;

use super::{Arsenal, Fired, Weapon};
use crate::{
    canvas::Rgb,
    content::BoundedF32,
    engine::Run,
    modes::maze::{Harm, Upgrades, combat::effects::Beam, create_spark},
    world::{Body, Level, Perk},
};

/// The `hitscan` weapon behaviour: each shot instantly damages the targets in the line of fire.
#[derive(Component, Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hitscan {
    /// The base damage per target, in health points.
    pub damage: u32,
    /// The maximum distance to a target, in cells.
    pub range: BoundedF32<1, 60>,
    /// The maximum angle between the line of fire and a target that is still hit. It makes keyboard
    /// aiming as effective as mouse aiming.
    #[serde(rename = "assistance")]
    pub aim_assist_degrees: BoundedF32<0, 80>,
    /// The maximum number of targets per shot. The default is 1.
    #[serde(default = "default_max_targets", rename = "targets")]
    pub max_targets: usize,
    /// Whether damage decreases linearly with distance, to a minimum of 1 at `range`.
    #[serde(default, rename = "fades")]
    pub has_damage_falloff: bool,
    /// Whether the shot ignores shields.
    #[serde(default, rename = "pierces")]
    pub pierces_shields: bool,
    /// The colour of the straight beam that is drawn for each shot, or `None` for no beam.
    #[serde(rename = "beam")]
    pub beam_colour: Option<Rgb>,
    /// The colour of the lightning that is drawn to each target, or `None` for no lightning.
    #[serde(rename = "lightning")]
    pub lightning_colour: Option<Rgb>,
}

fn default_max_targets() -> usize {
    1
}

/// Damages the aim targets of each hitscan shot, and spawns the shot's sparks and beams.
pub(super) fn resolve_hitscan_shots(
    mut shots: MessageReader<Fired>,
    run: Res<Run>,
    level: Res<Level>,
    player: Single<(Entity, &Arsenal, &Upgrades)>,
    hitscan_weapons: Query<(&Hitscan, &Weapon)>,
    bodies: Query<(Entity, &Body)>,
    mut harms: MessageWriter<Harm>,
    mut commands: Commands,
) {
    let (player, arsenal, upgrades) = *player;
    for &Fired { weapon, eye, heading } in shots.read() {
        let Ok((hitscan, kind)) = hitscan_weapons.get(weapon) else { continue };
        let multiplier =
            if kind.ammo_per_shot == 0 { upgrades.perk_multiplier(Perk::FreeDamage) } else { 1.0 };
        let mut impact_points = Vec::new();
        for (target, body) in bodies.iter_many(&arsenal.targets) {
            let falloff = if hitscan.has_damage_falloff {
                eye.distance(body.chest()) / *hitscan.range
            } else {
                0.0
            };
            let damage =
                (hitscan.damage as f32 * multiplier * (1.0 - falloff)).ceil().max(1.0) as u32;
            harms.write(Harm {
                pierces_shields: hitscan.pierces_shields,
                ..Harm::new(target, damage, eye).with_attacker(player)
            });
            impact_points.push(body.chest().move_towards(eye, body.radius));
        }
        let is_miss = impact_points.is_empty();
        let ray_end = eye + (heading * *hitscan.range).extend(0.0).xzy();
        let unobstructed_fraction = level.trace_segment(eye, ray_end);
        let miss_point = eye.lerp(ray_end, unobstructed_fraction).move_towards(eye, 0.15);
        let wall_impact = (is_miss && unobstructed_fraction < 1.0).then_some(miss_point);
        for position in impact_points.iter().copied().chain(wall_impact) {
            commands.spawn(create_spark(position, run.tick));
        }

        let muzzle = eye + (heading * 0.5 + heading.perp() * 0.07).extend(-0.13).xzy();
        if let Some(colour) = hitscan.beam_colour {
            let farthest_impact =
                impact_points.iter().copied().max_by_key(|point| point.distance(eye).to_bits());
            let end = farthest_impact.unwrap_or(miss_point);
            commands.spawn(Beam::new_straight(muzzle, end, colour, run.tick).into_bundle());
        }
        if let Some(colour) = hitscan.lightning_colour {
            for end in impact_points.iter().copied().chain(is_miss.then_some(miss_point)) {
                let lateral_offset = heading.perp() * (end - eye).xz().perp_dot(heading) * -2.0;
                let overhead_origin = end + lateral_offset.extend(4.0).xzy();
                for start in [muzzle, overhead_origin] {
                    commands.spawn(Beam::new_lightning(start, end, colour, run.tick).into_bundle());
                }
            }
        }
    }
}
