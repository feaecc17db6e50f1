//! Resolves a [`Request`] to an ordered list of sources. If one fails, the next is tried.

use std::{path::PathBuf, sync::Arc};

use bevy::prelude::*;

use super::{ReplaySource, Request, RequestError, RunSelector, commit::RunPlan};
use crate::{
    engine::{
        app::ModeId,
        mode::{Choice, Launch, ModeRegistry},
        replay::{Replay, ReplayPlayback},
        run::{Outcome, Run},
        save::{RunFile, RunSaveState, RunState, SavedRun, UnfinishedRun, UnfinishedRuns},
    },
    packs::InstalledPacks,
};

/// One candidate source of the run that a request makes current.
#[allow(clippy::large_enum_variant, reason = "a request has only a few")]
pub(super) enum RunSource {
    /// The current run is kept.
    Current,
    /// There is no next run.
    MainMenu,
    /// A run that may be suspended in memory.
    Suspended(UnfinishedRun),
    SaveFile(PathBuf),
    /// A checkpoint or a quick save of the current run.
    SavePoint(Arc<SavedRun>),
    /// The default choice of a mode. It is looked up only if the earlier sources have failed.
    DefaultChoice(ModeId),
    /// A choice whose file is still to be read from the path.
    ChoiceFile(PathBuf, Choice, StartPolicy),
    Choice(Choice, StartPolicy),
    /// A new run, and the file of the run that it replaces.
    New(Launch, Option<Arc<RunFile>>),
    ReplayFile(PathBuf),
    Replay(Replay),
    /// The current replay, from a keyframe or else from its start.
    Playback(ReplayPlayback, Option<RunState>),
}

impl RunSource {
    pub fn from_choice(choice: Choice, policy: StartPolicy) -> Self {
        match choice.path.clone() {
            Some(path) => Self::ChoiceFile(path, choice, policy),
            None => Self::Choice(choice, policy),
        }
    }
}

/// The policy that determines whether a choice continues or replaces an unfinished run of its
/// level.
pub(super) enum StartPolicy {
    /// Continues the newest one. If there is none, acts as `ReplaceUnplayed`.
    Continue,
    /// Replaces only a run of the same launch that is at tick 0, such as the next level saved after
    /// a win.
    ReplaceUnplayed,
    /// Replaces the newest run of the same launch.
    ReplaceNewest,
    /// Replaces the run that has this file, if any.
    ReplaceFile(Option<Arc<RunFile>>),
}

impl StartPolicy {
    /// Returns the sources for `choice`, whose file must have been read.
    pub fn list_sources(self, runs: &UnfinishedRuns, choice: Choice) -> Vec<RunSource> {
        let launch = runs.config.complete_launch(choice.launch.clone());
        let find_replaced_file = |can_be_replaced: fn(&UnfinishedRun) -> bool| {
            let mut candidates = runs.list_all_runs().into_iter().filter(can_be_replaced);
            candidates.find(|run| runs.matches_launch(run, &launch)).map(|run| run.file)
        };
        let replaced_file = match self {
            Self::Continue => {
                let newest =
                    runs.list_all_runs().into_iter().find(|run| runs.matches_choice(run, &choice));
                let mut sources = newest.map_or_default(|run| list_run_sources(runs, run));
                sources.push(RunSource::Choice(choice, Self::ReplaceUnplayed));
                return sources;
            }
            Self::ReplaceUnplayed => find_replaced_file(UnfinishedRun::is_unplayed),
            Self::ReplaceNewest => find_replaced_file(|_| true),
            Self::ReplaceFile(file) => file,
        };
        vec![RunSource::New(launch, replaced_file)]
    }
}

/// Returns the sources of `request`, in the order in which they are tried.
pub(super) fn list_sources(
    world: &mut World,
    request: Request,
) -> Result<Vec<RunSource>, RequestError> {
    Ok(match request {
        Request::Start(choice) => {
            vec![RunSource::from_choice(choice, StartPolicy::ReplaceUnplayed)]
        }
        Request::StartOver(choice) => {
            vec![RunSource::from_choice(choice, StartPolicy::ReplaceNewest)]
        }
        Request::Continue(selector) => {
            UnfinishedRuns::query_world(world, |runs| list_continue_sources(runs, selector))
        }
        Request::Restart => match world.get_resource::<Run>() {
            Some(run) if run.is_replay() => list_seek_sources(world.resource(), 0),
            Some(run) => vec![create_restart_source(run, world.resource(), world.resource())],
            None => vec![RunSource::Current],
        },
        Request::Load(kind) => {
            let point = world
                .get_resource::<RunSaveState>()
                .and_then(|state| state.save_points.iter().find(|point| point.kind == kind))
                .ok_or(RequestError::NoSave)?;
            vec![RunSource::SavePoint(point.run.clone())]
        }
        Request::Watch(ReplaySource::Loaded(replay)) => vec![RunSource::Replay(*replay)],
        Request::Watch(ReplaySource::File(path)) => vec![RunSource::ReplayFile(path)],
        Request::Seek(tick) => {
            world.get_resource().map_or_default(|playback| list_seek_sources(playback, tick))
        }
        // `Quit` and `Terminate` exit before any source is listed.
        Request::Leave | Request::Quit | Request::Terminate => vec![RunSource::MainMenu],
    })
}

fn list_continue_sources(runs: &UnfinishedRuns, selector: RunSelector) -> Vec<RunSource> {
    match selector {
        RunSelector::Mode(mode) => {
            let newest = runs.list_mode_runs(mode).into_iter().next();
            let mut sources = newest.map_or_default(|run| list_run_sources(runs, run));
            sources.push(RunSource::DefaultChoice(mode));
            sources
        }
        RunSelector::Choice(choice) => vec![RunSource::from_choice(choice, StartPolicy::Continue)],
        RunSelector::Run(run) => list_run_sources(runs, run),
    }
}

/// Returns the sources of one unfinished `run`: its state in memory, and then its save file.
fn list_run_sources(runs: &UnfinishedRuns, run: UnfinishedRun) -> Vec<RunSource> {
    if runs.is_current(&run) {
        return vec![RunSource::Current];
    }
    let save_file = run.file.predecessor_path().map(|path| RunSource::SaveFile(path.to_owned()));
    [RunSource::Suspended(run)].into_iter().chain(save_file).collect()
}

fn list_seek_sources(playback: &ReplayPlayback, tick: u32) -> Vec<RunSource> {
    let keyframe = playback.keyframes.decode_state_at_or_before(tick);
    let from_keyframe = keyframe.map(|state: RunState| {
        RunSource::Playback(playback.clone_at_tick(state.tick), Some(state))
    });
    from_keyframe
        .into_iter()
        .chain([RunSource::Playback(playback.clone_at_tick(0), None)])
        .collect()
}

fn create_restart_source(run: &Run, state: &RunSaveState, modes: &ModeRegistry) -> RunSource {
    // The level file and the settings are read again, since either may have changed.
    let mut launch = run.restart_launch.as_ref().unwrap_or(&run.launch).clone();
    for setting in &modes[run.mode].settings {
        launch.options.remove(setting.name);
    }
    let level_file = launch.file.as_ref().filter(|file| file.is_on_disk && file.path.is_file());
    let path = level_file.map(|file| file.path.clone());
    // After a win, the run's file holds the start of the next level, which must be kept.
    let replaced_file = (run.outcome() != Some(Outcome::Won)).then(|| state.file.clone());
    RunSource::from_choice(
        Choice { launch, path, ..default() },
        StartPolicy::ReplaceFile(replaced_file),
    )
}

pub(super) fn create_replay_plan(world: &World, replay: Replay) -> Result<RunPlan, RequestError> {
    let mode = world.resource::<ModeRegistry>().require_mode_by_name(&replay.launch.mode)?;
    let packs = world.resource::<InstalledPacks>();
    let modified_pack =
        packs.find_modified_pack(&replay.launch.packs).map(|pack| pack.name.clone());
    Ok(RunPlan::from_playback(ReplayPlayback::new(replay, &mode.actions, modified_pack), None))
}
