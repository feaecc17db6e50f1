//! Generates the seek keyframes of a long replay in a subprocess during playback.

use std::{
    io::{self, BufReader, Write},
    process::Stdio,
    thread,
};

use bevy::prelude::*;

use super::{CliError, subprocess::SubprocessArgs};
use crate::{
    engine::{
        KeyframeWriter, ModeRegistry, Replay, ReplayPlayback, Request, Run, TICKS_PER_SECOND,
    },
    frontend::Sim,
    storage::Source,
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Last, spawn_keyframe_process.run_if(resource_exists::<ReplayPlayback>));
}

/// Minimum replay length that gets keyframes. A shorter replay seeks by simulating from tick 0.
const MIN_REPLAY_TICKS: u64 = 30 * TICKS_PER_SECOND as u64;

/// Spawns the keyframe subprocess and a thread that reads its output, once per playback, if the
/// mode supports keyframes and the replay has at least [`MIN_REPLAY_TICKS`]. Errors are ignored,
/// because they only make seeking slower.
fn spawn_keyframe_process(
    run: Res<Run>,
    playback: Res<ReplayPlayback>,
    modes: Res<ModeRegistry>,
    subprocess_args: Res<SubprocessArgs>,
) {
    if modes[run.mode].has_keyframes
        && playback.replay.recording.tick_count >= MIN_REPLAY_TICKS
        && let Some(read_keyframes) = playback.keyframes.take_stream_reader()
        && let Ok(mut command) = subprocess_args.build_command()
    {
        let replay = playback.replay.clone();
        thread::spawn(move || {
            let mut child =
                command.arg("keyframes").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
            let write_result =
                child.stdin.take().map(|mut pipe| pipe.write_all(&replay.to_bytes()));
            if let (Some(Ok(())), Some(stdout)) = (write_result, child.stdout.take()) {
                read_keyframes(&mut BufReader::new(stdout));
            }
            child.kill().and_then(|()| child.wait())
        });
    }
}

/// Runs the subprocess side: simulates the replay from stdin and writes its keyframes to stdout.
pub(super) fn run_keyframes_command(app: App) -> Result<(), CliError> {
    let replay =
        Replay::from_source(&Source::from_reader("standard input".as_ref(), io::stdin(), 0)?)?;
    let mut sim = Sim::new(app);
    let mut writer = KeyframeWriter::new(replay.recording.tick_count);
    sim.execute_request(Request::Watch(replay.into()))?;
    loop {
        sim.advance(KeyframeWriter::INTERVAL_TICKS);
        if sim.app.world().resource::<Run>().is_over() || sim.has_quit() {
            return Ok(());
        }
        writer
            .write_keyframe(sim.app.world_mut(), &mut io::stdout())
            .map_err(|error| error.to_string())?;
    }
}
