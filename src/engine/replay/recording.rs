//! Records each tick's input.

use bevy::prelude::*;
use serde_json::Value;

use super::{Replay, ReplaySummary};
use crate::engine::{
    app::{EngineSystems, TICKS_PER_SECOND},
    input::{Actions, InputBuffer, TickInput},
    mode::ModeRegistry,
    run::{Closing, InputMode, RegisterRunResource, Run, RunSwitched, build_state_report},
};

pub(super) fn plugin(app: &mut App) {
    app.register_run_resource::<InputRecording>()
        .add_systems(FixedPreUpdate, record_input.in_set(EngineSystems::RecordInput))
        .add_observer(store_pending_look)
        .add_observer(restore_pending_look);
}

/// The maximum length of a replay, in ticks: six hours.
pub(super) const MAX_TICKS: u64 = 6 * 3600 * TICKS_PER_SECOND as u64;

/// The run-length encoded input of a run. The resource is valid only while [`Run::is_recorded`].
#[derive(Resource, Clone, Debug, Default)]
pub struct InputRecording {
    /// Each input, and the number of consecutive ticks that had it.
    pub spans: Vec<(TickInput, u32)>,
    pub tick_count: u64,
    /// Each cue and its tick, in tick order.
    pub cues: Vec<(u64, Value)>,
    /// The mouse rotation applied after the last tick, in millidegrees.
    pub pending_look: IVec2,
}

fn record_input(
    mut run: ResMut<Run>,
    actions: Res<Actions>,
    mut recording: ResMut<InputRecording>,
) {
    if !run.is_recorded() {
        return;
    }
    let tick = recording.tick_count;
    if tick >= MAX_TICKS {
        run.input_mode = InputMode::Unrecorded;
        return;
    }
    recording.cues.extend(actions.cues.iter().map(|cue| (tick, cue.clone())));
    recording.tick_count += 1;
    recording.pending_look = IVec2::ZERO;
    match recording.spans.last_mut() {
        Some((input, tick_count)) if *input == actions.input => *tick_count += 1,
        _ => recording.spans.push((actions.input, 1)),
    }
}

fn store_pending_look(
    _: On<Closing>,
    buffer: Res<InputBuffer>,
    mut recording: ResMut<InputRecording>,
) {
    recording.pending_look = buffer.pending_look;
}

fn restore_pending_look(
    _: On<RunSwitched>,
    recording: Option<Res<InputRecording>>,
    mut buffer: ResMut<InputBuffer>,
) {
    buffer.pending_look = recording.map_or(IVec2::ZERO, |recording| recording.pending_look);
}

/// Returns the replay of the current run so far, or `None` if it is not being recorded.
pub fn capture_replay(world: &mut World) -> Option<Replay> {
    let summary = ReplaySummary::new(build_state_report(world));
    let run = world.get_resource::<Run>().filter(|run| run.is_recorded())?;
    let actions = &world.resource::<ModeRegistry>()[run.mode].actions;
    let pending_look = world.resource::<InputBuffer>().pending_look;
    let recording = InputRecording { pending_look, ..world.resource::<InputRecording>().clone() };
    Some(Replay {
        launch: run.launch.clone(),
        action_names: actions.iter().map(|action| action.name.to_owned()).collect(),
        // After a panic, the recording has one more tick than the run. Keep that tick, because it
        // reproduces the panic.
        result: ReplaySummary { tick: recording.tick_count, ..summary },
        recording,
    })
}
