//! Updates the level's mechanisms (tiles that change during a run) and applies their effects: lift
//! movement, crusher damage, spawning, sounds and banner messages.

use bevy::{platform::collections::HashSet, prelude::*};
use serde::{Deserialize, Serialize};

use super::spawn::{KEY_DROP_HEIGHT, ThingSpawner};
use crate::{
    engine::{Facing, Hit, PlaySound, RegisterSaved, Run},
    modes::maze::{
        Banner, Enemy, Health, MODE, MazeSystems, Player, Shot, Signal,
        combat::{effects::SpriteEffect, explosions::despawn_destroyed_objects},
        player::health::apply_hazard_damage,
        spatial_audio::{MIN_AUDIBLE_VOLUME, spatialise_sound},
    },
    world::{Body, Level, MechanismEvent, Thing},
};

pub(super) fn plugin(app: &mut App) {
    app.add_message::<MechanismChanged>()
        .add_systems(
            FixedUpdate,
            apply_crusher_damage.in_set(MazeSystems::React).before(apply_hazard_damage),
        )
        .add_systems(
            FixedUpdate,
            (
                update_mechanisms,
                move_bodies_with_floors,
                displace_blocked_things,
                respawn_cell_entities,
                emit_mechanism_feedback,
            )
                .chain()
                .in_set(MechanismSystems)
                .in_set(MazeSystems::Settle)
                .after(despawn_destroyed_objects),
        )
        .register_saved(MODE)
        .component::<MechanismScenery>("fixture");
}

/// The systems that update mechanisms and handle the resulting changes.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MechanismSystems;

/// Damage that a lowered ceiling deals every [`CRUSHER_INTERVAL_TICKS`].
const CRUSHER_DAMAGE: u32 = 10;
const CRUSHER_INTERVAL_TICKS: u32 = 12;
/// Minimum volume of a signal-triggered mechanism's sound, at any distance.
const MIN_TRIGGERED_VOLUME: f32 = 0.3;
/// Maximum distance along each axis that a thing is moved out of a closing cell, in cells.
const MAX_DISPLACEMENT_CELLS: i32 = 3;

/// Message for each state change of a mechanism that occupies at least one cell.
#[derive(Message)]
struct MechanismChanged(MechanismEvent);

/// Marks scenery or a light in a mechanism's cell. It is despawned when the cell's tile changes.
#[derive(Component, Serialize, Deserialize)]
pub(crate) struct MechanismScenery;

fn update_mechanisms(
    mut signals: MessageReader<Signal>,
    time: Res<Time>,
    player: Single<&Body, With<Player>>,
    mut level: ResMut<Level>,
    mut changes: MessageWriter<MechanismChanged>,
) {
    // Bypass change detection, so that advancing a timer does not cause a redraw.
    let untracked_level = level.bypass_change_detection();
    let mut events: Vec<_> =
        signals.read().flat_map(|signal| untracked_level.dispatch_signal(signal.0)).collect();
    let player_cell = Level::cell_at(player.position);
    events.extend(untracked_level.update_mechanisms(time.delta_secs(), player_cell));
    events.retain(|event| !untracked_level.mechanisms()[event.mechanism_index()].cells.is_empty());
    if !events.is_empty() {
        level.set_changed();
        changes.write_batch(events.into_iter().map(MechanismChanged));
    }
}

fn move_bodies_with_floors(
    mut changes: MessageReader<MechanismChanged>,
    level: Res<Level>,
    mut bodies: Query<(&mut Body, Has<Player>), (Without<Shot>, Without<SpriteEffect>)>,
) {
    for change in changes.read() {
        let MechanismEvent::FloorMoved { mechanism_index, old_height, new_height } = change.0
        else {
            continue;
        };
        let tile_index = level.mechanisms()[mechanism_index].tile_index;
        for (mut body, is_player) in bodies.iter_mut().filter(|_| old_height != new_height) {
            let height_above_floor = body.position.y - old_height;
            let tolerance = if is_player { 0.0 } else { KEY_DROP_HEIGHT + Body::HEIGHT_EPSILON };
            let is_on_floor = height_above_floor <= tolerance;
            if is_on_floor && level.tile_index(Level::cell_at(body.position)) == tile_index {
                body.position.y = new_height + height_above_floor.max(0.0);
            }
        }
    }
}

/// Moves enemies and pickups from a closing cell to the nearest unblocked cell. An enemy with no
/// such cell in range is killed, since it would otherwise make an arena impossible to clear.
fn displace_blocked_things(
    mut changes: MessageReader<MechanismChanged>,
    level: Res<Level>,
    mut things: Query<(&mut Body, Option<&mut Health>), (With<Thing>, Without<MechanismScenery>)>,
) {
    for change in changes.read() {
        let MechanismEvent::Started { mechanism_index, .. } = change.0 else { continue };
        let tile_index = level.mechanisms()[mechanism_index].tile_index;
        for (mut body, health) in
            things.iter_mut().filter(|_| level.find_target_tile(mechanism_index).is_barrier())
        {
            let current_cell = Level::cell_at(body.position);
            if level.tile_index(current_cell) != tile_index {
                continue;
            }
            let nearest_position = Level::iter_cells_around(current_cell, MAX_DISPLACEMENT_CELLS)
                .filter(|&cell| !level.is_blocked(cell))
                .map(|cell| level.centre_of(cell))
                .min_by_key(|position| position.distance(body.position).to_bits());
            match (nearest_position, health) {
                (Some(position), _) => body.position = position,
                (None, Some(mut health)) => health.0 = 0,
                (None, None) => {}
            }
        }
    }
}

/// Despawns the scenery of changed cells, and spawns the things and lights of their new tiles.
fn respawn_cell_entities(
    mut changes: MessageReader<MechanismChanged>,
    run: Res<Run>,
    level: Res<Level>,
    scenery: Query<(Entity, &Body), With<MechanismScenery>>,
    things: Query<(&Body, &Thing)>,
    mut spawner: ThingSpawner,
) {
    for change in changes.read() {
        let (mechanism_index, is_complete) = match change.0 {
            MechanismEvent::Started { mechanism_index, .. }
                if level.find_target_tile(mechanism_index).solid =>
            {
                (mechanism_index, false)
            }
            MechanismEvent::Completed(mechanism_index) => (mechanism_index, true),
            _ => continue,
        };
        let mechanism = &level.mechanisms()[mechanism_index];
        let tile = level.find_target_tile(mechanism_index);
        let is_in_mechanism =
            |body: &Body| level.tile_index(Level::cell_at(body.position)) == mechanism.tile_index;
        for (entity, _) in scenery.iter().filter(|(_, body)| is_in_mechanism(body)) {
            spawner.commands.entity(entity).try_despawn();
        }
        if !is_complete || !tile.has_thing_or_light() {
            continue;
        }
        // Do not duplicate things that remain from an earlier activation.
        let is_same_kind =
            |thing: &Thing| tile.thing.as_ref().is_some_and(|kind| kind.name == thing.name);
        let occupied_cells: HashSet<_> = things
            .iter()
            .filter(|(body, thing)| is_in_mechanism(body) && is_same_kind(thing))
            .map(|(body, _)| Level::cell_at(body.position))
            .collect();
        let remaining_capacity = Level::MAX_THINGS.saturating_sub(things.count());
        for &cell in mechanism.cells.iter().take(remaining_capacity) {
            spawner.spawn_changed_cell_entity(
                &level,
                cell,
                occupied_cells.contains(&cell),
                run.tick,
            );
        }
    }
}

/// Plays a sound for each mechanism that starts within audible range or is signal-triggered. For a
/// signal-triggered one that the player cannot see, also shows a banner with its direction.
fn emit_mechanism_feedback(
    mut changes: MessageReader<MechanismChanged>,
    run: Res<Run>,
    level: Res<Level>,
    player: Single<(&Body, &Facing), With<Player>>,
    mut banner: ResMut<Banner>,
    mut sounds: MessageWriter<PlaySound>,
) {
    let (body, facing) = *player;
    let eye = Player::compute_eye_position(body);
    let mut message = None;
    for change in changes.read() {
        let MechanismEvent::Started { mechanism_index, is_signal_triggered } = change.0 else {
            continue;
        };
        let cells = &level.mechanisms()[mechanism_index].cells;
        let offsets = cells.iter().map(|cell| cell.as_vec2() + 0.5 - eye.xz());
        let Some(offset) = offsets.min_by_key(|offset| offset.length().to_bits()) else { continue };
        let spawns_thing = level.find_target_tile(mechanism_index).thing.is_some();
        let sound_name = if spawns_thing { "summon" } else { "grind" };
        let mut sound = spatialise_sound(sound_name, offset, facing.heading());
        let min_volume = if is_signal_triggered { MIN_TRIGGERED_VOLUME } else { 0.0 };
        sound.volume = sound.volume.max(min_volume);
        sounds.write_batch((sound.volume > MIN_AUDIBLE_VOLUME).then_some(sound));

        let angle_degrees = facing.heading().angle_to(offset).to_degrees();
        // End the ray in front of the cell, which may itself be opaque.
        let ray_end = eye + (offset - offset.normalize_or_zero() * 0.8).extend(0.0).xzy();
        let is_visible = offset.length() < 1.6
            || (angle_degrees.abs() < 35.0 && level.has_line_of_sight(eye, ray_end));
        if is_signal_triggered && !is_visible {
            let direction = match angle_degrees {
                -45.0..=45.0 => "ahead",
                45.0..=135.0 => "to your right",
                -135.0..=-45.0 => "to your left",
                _ => "behind you",
            };
            message =
                Some(format!("{} {direction}", describe_mechanism_change(&level, mechanism_index)));
        }
    }
    if let Some(message) = message {
        banner.append_message(&message, run.tick);
    }
}

/// Returns the banner text for the transition that the mechanism at `mechanism_index` has started.
fn describe_mechanism_change(level: &Level, mechanism_index: usize) -> &'static str {
    let current_tile = &level.tiles()[level.mechanisms()[mechanism_index].tile_index];
    let target_tile = level.find_target_tile(mechanism_index);
    if target_tile.thing.as_ref().is_some_and(|kind| kind.enemy.is_some()) {
        "Something stirs"
    } else if current_tile.is_barrier() && !target_tile.is_barrier() {
        "A way opens"
    } else {
        "Something shifts"
    }
}

fn apply_crusher_damage(
    run: Res<Run>,
    level: Res<Level>,
    actors: Query<(Entity, &Body), Or<(With<Player>, With<Enemy>)>>,
    mut hits: MessageWriter<Hit>,
) {
    if level.mechanisms().is_empty() || !run.tick.is_multiple_of(CRUSHER_INTERVAL_TICKS) {
        return;
    }
    for (target, body) in &actors {
        let cell = Level::cell_at(body.position);
        let tile = level.tile(cell);
        let tile_index = level.tile_index(cell);
        let is_ceiling_too_low = !tile.is_barrier() && !tile.is_walkable();
        if is_ceiling_too_low
            && level.mechanisms().iter().any(|mechanism| mechanism.tile_index == tile_index)
        {
            hits.write(Hit { target, damage: CRUSHER_DAMAGE, source_position: None });
        }
    }
}
