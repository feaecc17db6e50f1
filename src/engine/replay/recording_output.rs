//! Writes the replay of the current run to the `--record` file.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use bevy::prelude::*;

use super::{Replay, capture_replay};
use crate::{
    engine::{
        app::{Notice, Panicked, SharedExitReport},
        run::{Closing, Run},
    },
    storage::{self, HomeDirectory, SaveQueue},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Last, save_partial_recording.run_if(resource_exists::<RecordingOutput>))
        .add_observer(|_: On<Closing>, mut commands: Commands| {
            commands.queue(save_final_recording)
        });
}

/// The interval between saves, which bounds the loss if the process is killed or loses its display.
/// It is wall-clock time, because `sim` would otherwise save thousands of times per second.
const SAVE_INTERVAL: Duration = Duration::from_millis(200);

/// The output file of `--record`, and the state of its periodic saves.
#[derive(Resource)]
pub struct RecordingOutput {
    path: PathBuf,
    /// Whether `path` is a stream. A stream cannot be rewritten, so it gets no periodic saves.
    is_stream: bool,
    queue: SaveQueue<()>,
    saved_at: Instant,
    saved_tick: u32,
}

impl RecordingOutput {
    pub fn new(path: PathBuf) -> Self {
        let is_stream = storage::is_stream(&path);
        Self { path, is_stream, queue: default(), saved_at: Instant::now(), saved_tick: 0 }
    }
}

fn save_partial_recording(world: &mut World) {
    let Some(tick) = world.get_resource::<Run>().map(|run| run.tick) else { return };
    let mut output = world.resource_mut::<RecordingOutput>();
    if output.is_stream || output.saved_tick == tick || output.saved_at.elapsed() < SAVE_INTERVAL {
        return;
    }
    output.saved_at = Instant::now();
    output.saved_tick = tick;
    if let Some(replay) = capture_replay(world) {
        let output = world.resource::<RecordingOutput>();
        let path = output.path.clone();
        // Errors are ignored here: the write is repeated, and any error reported, when the run
        // closes.
        output.queue.submit_task(move |()| {
            _ = storage::write_file(&path, Replay::FILE_KIND, &replay.to_bytes())
        });
    }
}

fn save_final_recording(world: &mut World) {
    let Some(output) = world.get_resource::<RecordingOutput>() else { return };
    drop(output.queue.flush_tasks());
    let needs_unused_path = world.contains_resource::<Panicked>() && !output.is_stream;
    let path = if needs_unused_path {
        HomeDirectory::find_unused_path(&output.path)
    } else {
        output.path.clone()
    };
    let message = match capture_replay(world) {
        Some(replay) => match storage::write_file(&path, Replay::FILE_KIND, &replay.to_bytes()) {
            Ok(()) if needs_unused_path => {
                format!("The run up to the panic is saved as {}", path.display())
            }
            Ok(()) => return,
            Err(error) => error.to_string(),
        },
        None if world.resource::<Run>().is_replay() => return,
        None => format!(
            "{}: the recording is incomplete, because a replay could not reproduce this run",
            path.display()
        ),
    };
    world.resource::<SharedExitReport>().lock_report().exit_code = 1;
    world.write_message(Notice::Error(message));
}
