//! The interactive commands, `play` and `replay`, which run in a window or terminal.

use bevy::prelude::*;

use super::{
    CliError,
    args::{self, CliArgs, PlayArgs},
    launcher::run_frontend,
    outputs,
    start::{ResumePolicy, apply_play_args},
};
use crate::{
    engine::{self, Replay, Request},
    storage::Source,
};

pub(super) fn run_play_command(
    mut app: App,
    args: &CliArgs,
    play: Option<&PlayArgs>,
) -> Result<(), CliError> {
    if let Some(play) = play {
        outputs::validate_output_paths(
            &[play.file.as_deref()],
            &[(play.record.as_deref(), Replay::FILE_KIND)],
        )?;
        apply_play_args(app.world_mut(), args, play, ResumePolicy::ResumeIfSaved)?;
    }
    run_frontend(app, args)
}

pub(super) fn watch_replay(
    mut app: App,
    args: &CliArgs,
    replay: &args::ReplayArgs,
) -> Result<(), CliError> {
    let replay = Replay::from_source(&Source::read(&replay.file)?)?;
    engine::execute_request(app.world_mut(), Request::Watch(replay.into()))?;
    run_frontend(app, args)
}
