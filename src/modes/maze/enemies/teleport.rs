//! The teleport ability: an enemy moves to another side of its target, which defeats static cover.

use std::f32::consts::TAU;

use bevy::prelude::*;
use serde::Deserialize;

use super::{Enemy, FlowField};
use crate::{
    content::{BoundedF32, Id},
    engine::{LastPosition, Run},
    formats::Gallery,
    modes::maze::{
        Player, SpatialAudio, combat::effects::create_teleport_effect,
        difficulty::DifficultyModifiers,
    },
    world::{Body, Level},
};

const TELEPORT_ABILITY: Id = Id("blink");
/// The number of candidate destinations, evenly spaced on a circle around the target.
const CANDIDATE_COUNT: u32 = 16;
/// The angle around the target from the enemy's position to the first candidate, in radians.
const FIRST_CANDIDATE_ANGLE: f32 = TAU / 5.0;

/// The `blinks` behaviour: the parameters of an enemy's teleport ability.
#[derive(Component, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TeleportBehaviour {
    /// The distance from the target to the destination, in cells.
    distance: BoundedF32<2, 20>,
    #[serde(rename = "windup")]
    windup_ticks: u32,
    #[serde(rename = "rest")]
    cooldown_ticks: u32,
}

/// Starts the windup when the ability is ready. When it ends, moves the enemy to the first
/// reachable candidate that has line of sight to the target.
pub(super) fn teleport_enemies(
    run: Res<Run>,
    level: Res<Level>,
    gallery: Res<Gallery>,
    flow_field: Res<FlowField>,
    mut enemies: Query<
        (&TeleportBehaviour, &mut Enemy, &mut Body, &mut LastPosition),
        Without<Player>,
    >,
    mut audio: SpatialAudio,
    mut commands: Commands,
) {
    let difficulty = DifficultyModifiers::from_run(&run);
    // The enemy may drop a key, so it only teleports between cells that are reachable on foot.
    let is_reachable = |cell| flow_field.next_cell(cell).is_some();
    for (behaviour, mut enemy, mut body, mut last_position) in &mut enemies {
        let cooldown_ticks = difficulty.scale_cooldown(behaviour.cooldown_ticks);
        if enemy.is_ability_ready(TELEPORT_ABILITY, run.tick)
            && is_reachable(Level::cell_at(body.position))
        {
            let end_tick = run.tick.saturating_add(behaviour.windup_ticks);
            enemy.start_ability_windup(TELEPORT_ABILITY, end_tick);
        } else if enemy.try_activate_ability(TELEPORT_ABILITY, run.tick, cooldown_ticks) {
            let radial_offset = (body.position - enemy.target_position).xz().normalize_or(Vec2::X)
                * *behaviour.distance;
            let candidate_cells = (0..CANDIDATE_COUNT).map(|index| {
                let angle = FIRST_CANDIDATE_ANGLE + TAU * index as f32 / CANDIDATE_COUNT as f32;
                let offset = Vec2::from_angle(angle).rotate(radial_offset);
                Level::cell_at(enemy.target_position + offset.extend(0.0).xzy())
            });
            let target_centre = Body::new(enemy.target_position, 0.0).chest();
            let destination = candidate_cells
                .filter(|&cell| is_reachable(cell) && !level.is_blocked(cell))
                .map(|cell| Body { position: level.centre_of(cell), ..*body })
                .find(|candidate| level.has_line_of_sight(candidate.chest(), target_centre));
            let Some(destination) = destination else { continue };
            commands.spawn(create_teleport_effect(&gallery, body.position, run.tick));
            commands.spawn(create_teleport_effect(&gallery, destination.position, run.tick));
            *body = destination;
            last_position.0 = destination.position;
            audio.play_sound_at("teleport", destination.position);
        }
    }
}
