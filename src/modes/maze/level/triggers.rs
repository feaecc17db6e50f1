//! Teleporters and signal sources: pressure plates, switches and defeated enemy groups.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::doors::handle_door_input;
use crate::{
    content::Id,
    engine::{Actions, Facing, LastPosition, PlaySound, RegisterSaved, Run},
    formats::Gallery,
    modes::maze::{
        Enemy, Health, MODE, MazeSystems, Player,
        combat::{
            effects::create_teleport_effect,
            explosions::{damage_destructibles, detonate_explosions},
        },
        controls::USE,
    },
    world::{Body, Level},
};

pub(super) fn plugin(app: &mut App) {
    app.add_message::<Signal>()
        .register_required_components::<Player, PreviousCell>()
        .register_required_components::<Enemy, PreviousCell>()
        .add_systems(
            FixedUpdate,
            handle_switch_input.in_set(MazeSystems::Act).before(handle_door_input),
        )
        .add_systems(
            FixedUpdate,
            activate_floor_triggers.in_set(MazeSystems::React).after(detonate_explosions),
        )
        .add_systems(
            FixedUpdate,
            signal_cleared_groups.in_set(MazeSystems::Settle).after(damage_destructibles),
        )
        .register_saved(MODE)
        .component::<Sends>("sends")
        .component::<PreviousCell>("in_cell");
}

/// Cosine of the maximum angle between the player's heading and a switch that they can use.
const MIN_SWITCH_ANGLE_COSINE: f32 = 0.4;

/// Message that sends a signal, named in the level's legend, to the level's mechanisms.
///
/// Write it no later than [`MazeSystems::React`] for it to take effect on the current tick.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signal(pub Id);

/// Component that emits a [`Signal`] when its pickup is collected, or when every enemy and
/// destructible object with the same signal ID has zero health.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sends(pub Id);

/// The cell that the player or an enemy occupied on the previous tick.
#[derive(Component, Default, Serialize, Deserialize)]
struct PreviousCell(Option<IVec2>);

/// Returns the signal of the switch adjacent to `body` in the direction of `facing`, if any.
pub(crate) fn find_switch_ahead(level: &Level, body: &Body, facing: &Facing) -> Option<Id> {
    let cell = Level::cell_at(body.position);
    let heading = facing.heading();
    let mut axis_projections = [heading.with_y(0.0), heading.with_x(0.0)];
    axis_projections.sort_by(|a, b| b.length().total_cmp(&a.length()));
    let switch_tile = axis_projections
        .into_iter()
        .filter(|projection| projection.length() > MIN_SWITCH_ANGLE_COSINE)
        .map(|projection| level.tile(cell + projection.normalize().round().as_ivec2()))
        .find(|tile| tile.is_switch())?;
    switch_tile.triggers.output_signal
}

fn handle_switch_input(
    actions: Res<Actions>,
    level: Res<Level>,
    player: Single<(&Body, &Facing), With<Player>>,
    mut signals: MessageWriter<Signal>,
    mut sounds: MessageWriter<PlaySound>,
) {
    let (body, facing) = *player;
    if let Some(signal) = find_switch_ahead(&level, body, facing).filter(|_| actions.pressed(USE)) {
        signals.write(Signal(signal));
        sounds.write(PlaySound::new("switch"));
    }
}

/// Activates the pressure plate and teleporter of each cell that an actor enters. Only the player
/// activates pressure plates, and does so even while airborne.
fn activate_floor_triggers(
    run: Res<Run>,
    level: Res<Level>,
    gallery: Res<Gallery>,
    mut actors: Query<
        (&mut PreviousCell, &mut Body, &mut LastPosition, Has<Player>),
        Or<(With<Player>, With<Enemy>)>,
    >,
    mut signals: MessageWriter<Signal>,
    mut sounds: MessageWriter<PlaySound>,
    mut commands: Commands,
) {
    for (mut previous_cell, mut body, mut last_position, is_player) in &mut actors {
        let cell = Level::cell_at(body.position);
        let Some(mut exited_cell) = previous_cell.0.replace(cell).filter(|&old| old != cell) else {
            continue;
        };
        let teleport = level.tile(cell).triggers.teleport;
        let destination = teleport
            .map(|teleport| teleport.cell)
            .filter(|&destination| destination != cell && !level.tile(destination).is_barrier());
        for entered_cell in [cell].into_iter().chain(destination).filter(|_| is_player) {
            let is_different_tile = level.tile_index(exited_cell) != level.tile_index(entered_cell);
            signals.write_batch(
                level.tile(entered_cell).plate_signal().filter(|_| is_different_tile).map(Signal),
            );
            exited_cell = entered_cell;
        }
        if let Some(destination) = destination {
            let position = level.centre_of(destination);
            commands.spawn(create_teleport_effect(&gallery, body.position, run.tick));
            commands.spawn(create_teleport_effect(&gallery, position, run.tick));
            *body = Body::new(position, body.radius);
            last_position.0 = position;
            previous_cell.0 = Some(destination);
            sounds.write(PlaySound {
                volume: if is_player { 1.0 } else { 0.4 },
                ..PlaySound::new("teleport")
            });
        }
    }
}

/// Removes [`Sends`] from each entity with zero health, and writes its [`Signal`] if no entity with
/// the same signal ID has health left.
pub(crate) fn signal_cleared_groups(
    senders: Query<(Entity, &Sends, &Health)>,
    mut signals: MessageWriter<Signal>,
    mut commands: Commands,
) {
    let mut is_cleared_by_signal = BTreeMap::new();
    for (entity, sends, health) in &senders {
        *is_cleared_by_signal.entry(sends.0).or_insert(true) &= health.0 == 0;
        if health.0 == 0 {
            commands.entity(entity).remove::<Sends>();
        }
    }
    let cleared_groups = is_cleared_by_signal.into_iter().filter(|&(_, is_cleared)| is_cleared);
    signals.write_batch(cleared_groups.map(|(id, _)| Signal(id)));
}
