//! Starts the [`LongWork`](crate::engine::LongWork) that a tick has queued, and records its cancellation.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{InputRecording, finish_playback_if_ended};
use crate::engine::{
    app::{EngineSystems, Notice},
    input::Actions,
    run::Run,
    tasks::{LongWorkQueue, Pacing, WorkOrigin, start_long_work},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        FixedPostUpdate,
        start_tick_work.before(finish_playback_if_ended).in_set(EngineSystems::FinishTick),
    );
}

/// A recorded input that makes a replay skip the long work queued on the same tick.
#[derive(Serialize, Deserialize)]
enum LongWorkCue {
    WorkCancelled,
}

fn start_tick_work(world: &mut World) {
    let Some((label, work)) = world.resource_mut::<LongWorkQueue>().take_queued_work() else {
        return;
    };
    if world.resource::<Actions>().cues::<LongWorkCue>().next().is_none() {
        // A replay may end on this tick, and its final state must include the result.
        let is_replay = world.get_resource::<Run>().is_some_and(Run::is_replay);
        let pacing = if is_replay { Pacing::Stepped } else { *world.resource() };
        start_long_work(world, label, work, pacing, WorkOrigin::Tick);
    }
}

/// Cancels the running long work, if any, resumes virtual time and sends a notice. If a tick
/// started the work, the cancellation is added to the input recording.
pub fn cancel_long_work(world: &mut World) {
    let Some(origin) = world.resource_mut::<LongWorkQueue>().cancel_running_work() else { return };
    if origin == WorkOrigin::Tick
        && let Some(mut recording) = world.get_resource_mut::<InputRecording>()
    {
        let tick = recording.tick_count.saturating_sub(1);
        recording.cues.push((tick, serde_json::json!(LongWorkCue::WorkCancelled)));
    }
    world.resource_mut::<Time<Virtual>>().unpause();
    world.write_message(Notice::Info("Cancelled".to_owned()));
}
