//! Creates save points on checkpoint tiles, and at the start of a level entered with a loadout.

use std::collections::BTreeSet;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::spawn::spawn_requested_things;
use crate::{
    engine::{
        Actions, CreateSavePoint, Cues, PlaySound, QUICK_SAVE_ACTIONS, RegisterMode, RegisterSaved,
        Run, RunSaveState, RunSwitched, SaveKind, TICKS_PER_SECOND,
    },
    modes::maze::{Banner, Boosts, Health, MODE, MazeSystems, Player},
    world::{Body, Level},
};

pub(super) fn plugin(app: &mut App) {
    for action in QUICK_SAVE_ACTIONS {
        app.register_action(MODE, action);
    }
    app.register_required_components::<Player, ActivatedCheckpoints>()
        .add_systems(
            FixedUpdate,
            (
                grant_load_invulnerability.in_set(MazeSystems::Move),
                activate_checkpoints.in_set(MazeSystems::Settle).after(spawn_requested_things),
            ),
        )
        .add_observer(send_save_point_loaded_event)
        .register_saved(MODE)
        .component::<ActivatedCheckpoints>("checkpoints");
}

/// A checkpoint raises health to at least this value, so that its save point remains winnable.
const MIN_CHECKPOINT_HEALTH: u32 = 50;

/// Invulnerability duration after loading a save point, which may have been created mid-attack.
const LOAD_INVULNERABILITY_TICKS: u32 = 2 * TICKS_PER_SECOND;

/// Input event that notifies the next tick that a save point was loaded. It is sent through
/// [`Cues`], so replays record it.
#[derive(Serialize, Deserialize)]
enum SavePointEvent {
    SavePointLoaded,
}

fn send_save_point_loaded_event(
    _: On<RunSwitched>,
    run: If<Res<Run>>,
    save_state: If<Res<RunSaveState>>,
    mut commands: Commands,
) {
    let is_at_save_point = save_state.iter_save_points().any(|(_, tick)| tick == run.tick);
    if run.mode == MODE && run.is_continued() && !run.is_record_eligible && is_at_save_point {
        // Deferred, because another `RunSwitched` observer clears `Cues`.
        commands.queue(|world: &mut World| {
            world.resource_mut::<Cues>().send(SavePointEvent::SavePointLoaded)
        });
    }
}

fn grant_load_invulnerability(
    actions: Res<Actions>,
    run: Res<Run>,
    mut boosts: Single<&mut Boosts>,
) {
    if actions.cues::<SavePointEvent>().next().is_some() {
        boosts.ward_end_tick = boosts.ward_end_tick.max(run.tick + LOAD_INVULNERABILITY_TICKS);
    }
}

/// The legend symbols of the checkpoints that the player has activated.
#[derive(Component, Default, Serialize, Deserialize)]
struct ActivatedCheckpoints(BTreeSet<char>);

fn activate_checkpoints(
    run: Res<Run>,
    save_state: Res<RunSaveState>,
    level: Res<Level>,
    player: Single<(&Body, &mut Health, &mut ActivatedCheckpoints)>,
    mut banner: ResMut<Banner>,
    mut save_requests: MessageWriter<CreateSavePoint>,
    mut sounds: MessageWriter<PlaySound>,
) {
    let (body, mut health, mut activated) = player.into_inner();
    let tile = level.tile_at(body.position);
    let is_new_checkpoint = tile.is_checkpoint && health.0 > 0 && activated.0.insert(tile.symbol);
    if is_new_checkpoint {
        *banner = Banner::new("Checkpoint", run.tick);
        sounds.write(PlaySound::new("checkpoint"));
    }
    let is_start_with_loadout =
        run.tick == 0 && save_state.allows_save_points && run.restart_launch.is_some();
    if is_new_checkpoint || is_start_with_loadout {
        health.0 = health.0.max(MIN_CHECKPOINT_HEALTH);
        save_requests.write(CreateSavePoint(SaveKind::Checkpoint));
    }
}
