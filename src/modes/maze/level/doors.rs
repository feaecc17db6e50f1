//! Plain, locked and secret sliding doors, opened by the player or by enemies.
//!
//! Doors never close, so open ones show the player which areas are explored.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::stats::LevelStats;
use crate::{
    engine::{Actions, Facing, RegisterSaved, Run, Scored},
    modes::maze::{Banner, Keys, MODE, MazeSystems, Player, SpatialAudio, controls::USE},
    world::{Body, DoorType, Level},
};

pub(super) fn plugin(app: &mut App) {
    app.add_message::<OpenDoor>()
        .add_systems(FixedUpdate, handle_door_input.in_set(MazeSystems::Act))
        .add_systems(
            FixedUpdate,
            (open_requested_doors, animate_doors).chain().in_set(MazeSystems::Settle),
        )
        .register_saved(MODE)
        .component::<OpeningDoor>("opening");
}

/// Maximum distance at which the player can open a door, in cells.
const INTERACTION_RANGE: f32 = 1.7;
const DOOR_OPENING_SECONDS: f32 = 0.45;
const SECRET_DOOR_OPENING_SECONDS: f32 = 1.1;
const SECRET_POINTS: u32 = 500;

/// Message that opens the door in the given cell, even if it is locked.
#[derive(Message)]
pub struct OpenDoor(pub IVec2);

/// An in-progress opening animation of the door in the given cell.
#[derive(Component, Serialize, Deserialize)]
pub(crate) struct OpeningDoor(IVec2);

/// Returns the cell and type of the closed door within [`INTERACTION_RANGE`] of `body` in the
/// direction of `facing`, if any.
pub(crate) fn find_door_ahead(
    level: &Level,
    body: &Body,
    facing: &Facing,
) -> Option<(IVec2, DoorType)> {
    let eye = Player::compute_eye_position(body);
    // Also cast a ray to each side, because keyboard turning is imprecise.
    [0.0, -0.4, 0.4].into_iter().find_map(|lateral_offset| {
        let local_ray = Vec2::new(1.0, lateral_offset).normalize() * INTERACTION_RANGE;
        let ray = facing.heading().rotate(local_ray).extend(0.0).xzy();
        let cell = Level::cell_at(eye + ray * (level.trace_segment(eye, eye + ray) + 0.01));
        level
            .tile(cell)
            .door
            .filter(|_| level.door_open_fraction(cell) == 0.0)
            .map(|door| (cell, door))
    })
}

/// Opens the door ahead while [`USE`] is held, or plays the `locked` sound if its key is missing.
pub(crate) fn handle_door_input(
    actions: Res<Actions>,
    level: Res<Level>,
    player: Single<(&Body, &Facing, &Keys)>,
    mut open_requests: MessageWriter<OpenDoor>,
    mut audio: SpatialAudio,
) {
    let (body, facing, keys) = *player;
    match actions.held(USE).then(|| find_door_ahead(&level, body, facing)).flatten() {
        Some((cell, DoorType::Locked(key))) if !keys.contains_key(key) && actions.pressed(USE) => {
            audio.play_sound_at("locked", level.centre_of(cell));
        }
        Some((cell, _)) if keys.can_unlock(level.tile(cell)) => {
            open_requests.write(OpenDoor(cell));
        }
        _ => {}
    }
}

fn open_requested_doors(
    mut open_requests: MessageReader<OpenDoor>,
    run: Res<Run>,
    mut level: ResMut<Level>,
    mut stats: ResMut<LevelStats>,
    mut banner: ResMut<Banner>,
    mut points: MessageWriter<Scored>,
    mut audio: SpatialAudio,
    mut commands: Commands,
) {
    for &OpenDoor(cell) in open_requests.read() {
        if level.door_open_fraction(cell) > 0.0 {
            continue;
        }
        level.set_door_open_fraction(cell, f32::EPSILON);
        commands.spawn((MODE, OpeningDoor(cell)));
        audio.play_sound_at("door", level.centre_of(cell));
        if level.tile(cell).door == Some(DoorType::Secret) {
            stats.secrets.completed += 1;
            points.write(Scored(SECRET_POINTS));
            *banner = Banner::new("Secret found!", run.tick).with_priority_over_signs();
            audio.play_sound_at("secret", level.centre_of(cell));
        }
    }
}

/// Advances each [`OpeningDoor`] by one tick, and despawns it when the door is fully open.
pub(crate) fn animate_doors(
    doors: Query<(Entity, &OpeningDoor)>,
    time: Res<Time>,
    mut level: ResMut<Level>,
    mut commands: Commands,
) {
    for (entity, &OpeningDoor(cell)) in &doors {
        let duration_seconds = match level.tile(cell).door {
            Some(DoorType::Secret) => SECRET_DOOR_OPENING_SECONDS,
            _ => DOOR_OPENING_SECONDS,
        };
        // The fraction is reset to 0 if the cell's tile is replaced during the animation.
        if level.door_open_fraction(cell) == 0.0 {
            commands.entity(entity).despawn();
            continue;
        }
        let open_fraction =
            (level.door_open_fraction(cell) + time.delta_secs() / duration_seconds).min(1.0);
        level.set_door_open_fraction(cell, open_fraction);
        if open_fraction == 1.0 {
            commands.entity(entity).despawn();
        }
    }
}
