//! Starts or resumes the run specified on the command line.

use std::path::Path;

use bevy::prelude::*;

use super::{
    CliError,
    args::{CliArgs, PlayArgs},
    packs,
};
use crate::{
    engine::{
        self, Choice, Launch, ModeId, ModeRegistry, RecordingOutput, Request, Run, UnfinishedRun,
        UnfinishedRuns,
    },
    modes::{builder, maze},
    packs::Pack,
    storage::{Diagnostic, Source},
};

/// Whether to resume a saved run or start a new one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ResumePolicy {
    StartNew,
    ResumeIfSaved,
    /// Resume a saved run, and fail if none matches.
    RequireResume,
}

/// Starts or resumes a run of `play.mode`, if given, according to `resume_policy`. Then enables
/// recording if `play.record` is set.
pub(super) fn apply_play_args(
    world: &mut World,
    args: &CliArgs,
    play: &PlayArgs,
    resume_policy: ResumePolicy,
) -> Result<(), CliError> {
    if let Some(mode_name) = &play.mode {
        start_or_resume_run(world, args, play, mode_name, resume_policy)?;
    }
    play.record.as_deref().map_or(Ok(()), |path| enable_recording(world, path))
}

fn start_or_resume_run(
    world: &mut World,
    args: &CliArgs,
    play: &PlayArgs,
    mode_name: &str,
    resume_policy: ResumePolicy,
) -> Result<(), CliError> {
    let mut choice = build_choice(world, args, play, mode_name)?;
    let mode = world.resource::<ModeRegistry>().require_mode_by_name(mode_name)?.id;
    if resume_policy == ResumePolicy::StartNew {
        return Ok(engine::execute_request(world, Request::StartOver(choice))?);
    }
    // Read the file now, because saved runs identify a level file by its content.
    if let Some(path) = &choice.path {
        choice.launch.file = Some(Source::read(path)?);
    }
    let has_level_argument =
        play.file.is_some() || play.level.is_some() || args.start.or(args.exit).is_some();
    let matches_arguments = |runs: &UnfinishedRuns, run: &UnfinishedRun| {
        let matches_seed = args.seed.is_none_or(|seed| seed == run.seed);
        match runs.matches_choice(run, &choice) {
            // A daily run derives its seed from the date and ignores `--seed`.
            true => matches_seed || run.seed == choice.launch.seed,
            false => {
                !has_level_argument
                    && matches_seed
                    && (args.pack.is_empty() || runs.has_all_installed_packs(run))
            }
        }
    };
    let latest_run = UnfinishedRuns::query_world(world, |runs| {
        runs.list_mode_runs(mode).into_iter().find(|run| matches_arguments(runs, run))
    });
    if let Some(latest_run) = latest_run {
        engine::execute_request(world, Request::Continue(latest_run.into()))?;
    }

    match (world.contains_resource::<Run>(), resume_policy) {
        (false, ResumePolicy::RequireResume) => {
            engine::record_pending_errors(world);
            let message =
                format!("no unfinished {} run matches these options, plugins and packs", mode.0);
            return Err(message.into());
        }
        (false, _) => {
            engine::execute_request(world, Request::Start(Choice { path: None, ..choice }))?
        }
        (true, ResumePolicy::RequireResume) => {
            // A resumed run starts paused, so unpause it without a countdown.
            engine::execute_request(world, Request::Continue(mode.into()))?;
            world.insert_resource(crate::ui::Countdown::Inactive);
            engine::set_run_paused(world, false);
        }
        (true, _) => {}
    }
    Ok(())
}

fn enable_recording(world: &mut World, path: &Path) -> Result<(), CliError> {
    if let Some(run) =
        world.get_resource::<Run>().filter(|run| !run.is_recorded() && !run.is_replay())
    {
        let reason = if run.mode == builder::MODE {
            "the builder records only a new world"
        } else if run.is_continued() {
            "recording is disabled for the saved run. Restart it first"
        } else {
            "it is not reproducible in a replay"
        };
        return Err(CliError::Usage(format!("--record cannot record this run: {reason}")));
    }
    world.insert_resource(RecordingOutput::new(path.to_owned()));
    Ok(())
}

/// Builds the `Choice` for `mode_name` from the level, file and maze options on the command line.
/// If the maze's file argument is a pack, also installs that pack in `world`.
fn build_choice(
    world: &mut World,
    args: &CliArgs,
    play: &PlayArgs,
    mode_name: &str,
) -> Result<Choice, CliError> {
    let mut choice = ModeRegistry::find_choice(world, mode_name, play.level.as_deref())?;
    let is_mode = |mode: ModeId| choice.launch.mode == mode.0;
    if let Some(path) =
        play.file.as_ref().filter(|path| is_mode(maze::MODE) && packs::is_pack(path))
    {
        packs::install_pack(world, path)?;
        let start_level = maze::find_pack_start_level(world, &Pack::derive_name(path));
        choice =
            start_level.ok_or(Diagnostic::new("the pack has no level").into_file_error(path))?;
    } else if let Some(path) =
        play.file.as_ref().filter(|path| is_mode(builder::MODE) && is_new_level_path(path))
    {
        // Given an empty file, the builder offers to create a new level.
        let file = Some(Source { is_on_disk: true, ..Source::named(path, []) });
        choice = Choice { launch: Launch { file, ..Launch::new(builder::MODE) }, ..default() };
    } else if let Some(path) = &play.file {
        if !world.resource::<ModeRegistry>().require_mode_by_name(mode_name)?.opens_files {
            return Err(CliError::Usage(format!(
                "mode {mode_name} does not accept a file argument"
            )));
        }
        let launch = Launch { mode: choice.launch.mode, seed: choice.launch.seed, ..default() };
        choice = Choice { launch, path: Some(path.clone()), ..default() };
    }
    if args.has_grid_symbols() {
        let path = choice.path.take();
        let path = path.ok_or(CliError::Usage("--wall and --floor need a maze file".to_owned()))?;
        choice.launch.file = Some(args.read_maze(&path)?);
    }
    for (flag, option, cell) in
        [("start", maze::START_CELL, args.start), ("exit", maze::EXIT_CELL, args.exit)]
    {
        let Some(cell) = cell else { continue };
        let has_file = choice.path.is_some() || choice.launch.file.is_some();
        if choice.launch.mode != maze::MODE.0 || !has_file {
            return Err(CliError::Usage(format!("--{flag} requires a maze level file")));
        }
        // Different endpoints make a distinct level with separate scores, so clear its name.
        choice.launch = Launch {
            level: String::new(),
            title: String::new(),
            ..choice.launch.with(option, cell)
        };
    }
    Ok(choice)
}

/// Returns `true` if `path` is a nonexistent `.txt` file in an existing directory.
fn is_new_level_path(path: &Path) -> bool {
    let directory = path.parent().filter(|directory| !directory.is_empty()).unwrap_or(".".as_ref());
    Source::named(path, []).has_extension("txt")
        && path.symlink_metadata().is_err()
        && directory.is_dir()
}
