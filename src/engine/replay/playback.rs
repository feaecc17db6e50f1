//! Feeds a replay's input to the current run, and verifies the result at its end.

use std::sync::Arc;

use bevy::prelude::*;

use super::{Keyframes, Replay, ReplaySummary};
use crate::engine::{
    app::{EngineSystems, ModeId, Redraw},
    input::{Action, Actions, Facing},
    run::{InputMode, RegisterRunResource, Run, build_state_report},
};

pub(super) fn plugin(app: &mut App) {
    app.register_run_resource::<ReplayPlayback>()
        .add_systems(FixedPreUpdate, play_back_input.in_set(EngineSystems::RecordInput))
        .add_systems(FixedPostUpdate, finish_playback_if_ended.in_set(EngineSystems::FinishTick));
}

/// The replay that the current run plays, and the position in it. Absent in live play.
#[derive(Resource, Clone)]
pub struct ReplayPlayback {
    pub replay: Arc<Replay>,
    pub keyframes: Keyframes,
    /// The name of a required pack that has been modified since the recording.
    modified_pack: Option<String>,
    /// Whether playback has ended with a result other than the stored one.
    has_mismatch: bool,
    span_index: usize,
    /// The number of ticks of the current span that have been played.
    span_offset: u32,
    tick: u64,
}

impl ReplayPlayback {
    /// Creates a playback of `replay` from tick 0, for a mode that has `actions`.
    pub(in crate::engine) fn new(
        replay: Replay,
        actions: &[Action],
        modified_pack: Option<String>,
    ) -> Self {
        Self {
            replay: Arc::new(replay.remap_actions(actions)),
            keyframes: default(),
            modified_pack,
            has_mismatch: false,
            span_index: 0,
            span_offset: 0,
            tick: 0,
        }
    }

    /// Returns a playback of the same replay, positioned at `tick`.
    pub(in crate::engine) fn clone_at_tick(&self, tick: u32) -> Self {
        let mut span_index = 0;
        let mut span_offset = tick;
        while let Some(&(_, tick_count)) = self.replay.recording.spans.get(span_index)
            && span_offset >= tick_count.max(1)
        {
            span_index += 1;
            span_offset -= tick_count.max(1);
        }
        Self { has_mismatch: false, span_index, span_offset, tick: tick.into(), ..self.clone() }
    }

    /// Returns an explanation if playback has ended with a result other than the stored one.
    pub fn describe_mismatch(&self) -> Option<String> {
        let subject = match &self.modified_pack {
            Some(name) => format!("The pack {name} has"),
            None => "The rules have".to_owned(),
        };
        self.has_mismatch.then(|| {
            format!(
                "{subject} changed since this was recorded, so it ends differently. The stored \
                 result is: {}.",
                self.replay.result
            )
        })
    }
}

fn play_back_input(playback: If<ResMut<ReplayPlayback>>, mut actions: ResMut<Actions>) {
    let playback = playback.0.into_inner();
    let recording = &playback.replay.recording;
    let first_cue = recording.cues.partition_point(|(tick, _)| *tick < playback.tick);
    let cues = recording.cues[first_cue..].iter().take_while(|(tick, _)| *tick == playback.tick);
    let (input, tick_count) = recording.spans.get(playback.span_index).copied().unwrap_or_default();
    actions.input = input;
    actions.cues = cues.map(|(_, cue)| cue.clone()).collect();
    playback.tick += 1;
    playback.span_offset += 1;
    if playback.span_offset >= tick_count {
        playback.span_index += 1;
        playback.span_offset = 0;
    }
}

/// Marks the current replay as finished if the run has a result or the input is exhausted. Then
/// applies the pending mouse rotation, and records whether the state differs from the stored
/// result.
pub fn finish_playback_if_ended(world: &mut World) {
    let Some(playback) = world.get_resource::<ReplayPlayback>() else { return };
    let run = world.resource::<Run>();
    let has_input = playback.span_index < playback.replay.recording.spans.len();
    if run.input_mode == InputMode::FinishedReplay || (run.result.is_none() && has_input) {
        return;
    }
    let pending_look = playback.replay.recording.pending_look;
    for mut facing in world.query_filtered::<&mut Facing, With<ModeId>>().iter_mut(world) {
        facing.apply_clamped_rotation(pending_look);
    }
    let summary = ReplaySummary::new(build_state_report(world));
    let mut playback = world.resource_mut::<ReplayPlayback>();
    playback.has_mismatch = !playback.replay.result.is_subset_of(&summary);
    world.resource_mut::<Run>().input_mode = InputMode::FinishedReplay;
    world.resource_mut::<Redraw>().request();
}
