//! Executes a [`Request`] in stages, so that no frame waits for the disk or for a large file.
//!
//! ```text
//! Save -> Resolve -> Read -> Load -> Commit
//!                     ^        |       |
//!                     +--------+-------+   on an error, try the next source
//! ```
//!
//! A source that needs no loading, such as a suspended run, is committed directly from `Read`. Only
//! the `commit` module changes the current run, so the player can cancel at any earlier point.

use std::{collections::VecDeque, path::PathBuf, sync::Arc};

use bevy::prelude::*;

use super::{
    DataLossWarning, Request, RequestError,
    commit::{RunPlan, commit_new_run, commit_switch, finish_run_switch},
    require_confirmation, save_run_and_exit,
    source::{RunSource, StartPolicy, create_replay_plan, list_sources},
    trigger_closing_soon_event,
};
use crate::{
    engine::{
        app::Notice,
        mode::{LoadedData, ModeRegistry},
        replay::Replay,
        run::activate_current_run_packs,
        save::{
            RunFile, RunSaveState, SavedRun, SuspendedRuns, UnfinishedRuns, autosave_run,
            mark_save_unusable,
        },
        tasks::{
            CompletionCommand, FileWriter, LongWorkQueue, WorkOrigin, finish_long_work,
            start_long_work,
        },
    },
    packs::activate_packs,
    storage::{HomeDirectory, Source},
};

#[allow(clippy::large_enum_variant, reason = "there is one at a time")]
enum TransitionStage {
    /// Triggers `ClosingSoon`, and runs the save work that its observers queue.
    Save(Request),
    /// Applies the result of that write, and lists the request's sources.
    Resolve(Request, Option<CompletionCommand>),
    /// Reads one source into a plan.
    Read(RunSource),
    /// Runs the mode's loader.
    Load(RunPlan),
    /// Starts the planned run in place of the current one.
    Commit(RunPlan, Option<LoadedData>),
    /// Ends a `Quit` request, once every write has been attempted.
    Exit,
    /// Waits for work that returns the next stage.
    Background(BackgroundWork),
    Done,
}

type StageResult = Result<TransitionStage, RequestError>;

/// A closure that runs without the `World` and returns the next stage, with its progress label.
struct BackgroundWork {
    label: &'static str,
    run: Box<dyn FnOnce() -> StageResult + Send>,
}

fn create_background_stage(
    label: &'static str,
    work: impl FnOnce() -> StageResult + Send + 'static,
) -> TransitionStage {
    TransitionStage::Background(BackgroundWork { label, run: Box::new(work) })
}

/// The action to take if the current source fails to load.
#[derive(Default)]
enum FailurePolicy {
    #[default]
    Abort,
    /// Aborts, and adds the stored result of the replay to the error.
    AbortReplay(String),
    TryNext,
    /// Reports the save file at this path as unusable, and tries the next source.
    SkipSaveFile(PathBuf),
}

/// The state that a request keeps from one stage to the next.
#[derive(Default)]
struct RunTransition {
    /// The sources that have not been tried yet.
    sources: VecDeque<RunSource>,
    failure_policy: FailurePolicy,
}

/// Executes every stage of `request` synchronously on the calling thread.
pub fn execute_request(world: &mut World, request: Request) -> Result<(), RequestError> {
    let mut transition = RunTransition::default();
    let mut next = Ok(TransitionStage::Save(request));
    while let Some(work) = transition.advance_stages(world, next)? {
        next = (work.run)();
    }
    Ok(())
}

/// Starts `request`, with its slow work in the background. An error is shown as a notice.
pub(super) fn start_request(world: &mut World, request: Request) {
    RunTransition::default()
        .advance_stages_in_background(world, Ok(TransitionStage::Save(request)));
}

impl RunTransition {
    fn advance_stages_in_background(mut self, world: &mut World, next: StageResult) {
        match self.advance_stages(world, next) {
            Ok(Some(BackgroundWork { label, run })) => {
                let work = || -> CompletionCommand {
                    let next = run();
                    Box::new(|world| self.advance_stages_in_background(world, next))
                };
                start_long_work(world, label, work, *world.resource(), WorkOrigin::Request);
            }
            Ok(None) => {}
            Err(error) => _ = world.write_message(Notice::Error(error.to_string())),
        }
    }

    /// Runs stages, starting at `next`, until one yields background work, and returns that work.
    /// Returns `None` once the request is complete.
    fn advance_stages(
        &mut self,
        world: &mut World,
        mut next: StageResult,
    ) -> Result<Option<BackgroundWork>, RequestError> {
        loop {
            next = match next.or_else(|error| self.recover_from_error(world, error))? {
                TransitionStage::Save(request) => Ok(run_save_stage(world, request)),
                TransitionStage::Resolve(request, save_result) => {
                    save_result.into_iter().for_each(|apply| apply(world));
                    match request {
                        Request::Quit => Ok(flush_writes_before_exit(world)),
                        _ => list_sources(world, request).map(|sources| self.try_sources(sources)),
                    }
                }
                TransitionStage::Read(source) => self.read_source(world, source),
                TransitionStage::Load(plan) => load_mode_data(world, plan),
                TransitionStage::Commit(plan, loaded_data) => {
                    commit_new_run(world, plan, loaded_data).map(|()| TransitionStage::Done)
                }
                TransitionStage::Exit => run_exit_stage(world),
                TransitionStage::Background(work) => return Ok(Some(work)),
                TransitionStage::Done => return Ok(None),
            };
        }
    }

    fn read_source(&mut self, world: &mut World, source: RunSource) -> StageResult {
        let home = world.get_resource::<HomeDirectory>().cloned();
        Ok(match source {
            RunSource::Current => {
                finish_run_switch(world, false);
                TransitionStage::Done
            }
            RunSource::MainMenu => {
                commit_switch(world, None);
                TransitionStage::Done
            }
            RunSource::Suspended(run) => match world.resource_mut::<SuspendedRuns>().take_run(&run)
            {
                Some(suspended) => {
                    commit_switch(world, Some(suspended));
                    TransitionStage::Done
                }
                None => self.take_next_source(),
            },
            RunSource::SaveFile(path) => {
                self.failure_policy = FailurePolicy::SkipSaveFile(path.clone());
                create_background_stage("Loading", move || {
                    let resume = SavedRun::read_resume_plan(&Source::read(&path)?, home.as_ref())?;
                    let file = Arc::new(RunFile::from_predecessor(path.clone(), resume.saved_at));
                    Ok(TransitionStage::Load(RunPlan::from_resume_plan(resume, file, Some(path))))
                })
            }
            RunSource::SavePoint(saved_run) => {
                let state = world.resource::<RunSaveState>();
                let file = state.file.clone();
                let save_points = state.save_points.clone();
                create_background_stage("Loading", move || {
                    let resume = saved_run.load_resume_plan(save_points, home.as_ref())?;
                    Ok(TransitionStage::Load(RunPlan::from_resume_plan(resume, file, None)))
                })
            }
            RunSource::DefaultChoice(mode) => {
                let choice = ModeRegistry::find_default_choice(world, mode);
                TransitionStage::Read(RunSource::from_choice(choice, StartPolicy::Continue))
            }
            RunSource::ChoiceFile(path, mut choice, policy) => {
                create_background_stage("Loading", || {
                    choice.launch.file = Some(Source::read(path)?);
                    Ok(TransitionStage::Read(RunSource::Choice(choice, policy)))
                })
            }
            RunSource::Choice(choice, policy) => {
                let sources =
                    UnfinishedRuns::query_world(world, |runs| policy.list_sources(runs, choice));
                self.try_sources(sources)
            }
            RunSource::New(launch, file) => {
                TransitionStage::Load(RunPlan::from_launch(launch, file))
            }
            RunSource::ReplayFile(path) => create_background_stage("Loading", || {
                let replay = Replay::from_source(&Source::read(path)?)?;
                Ok(TransitionStage::Read(RunSource::Replay(replay)))
            }),
            RunSource::Replay(replay) => {
                self.failure_policy = FailurePolicy::AbortReplay(replay.result.to_string());
                TransitionStage::Load(create_replay_plan(world, replay)?)
            }
            RunSource::Playback(playback, keyframe) => {
                if keyframe.is_some() {
                    self.failure_policy = FailurePolicy::TryNext;
                }
                TransitionStage::Load(RunPlan::from_playback(playback, keyframe))
            }
        })
    }

    /// Prepends `sources` to the untried sources, and returns the `Read` stage of the first.
    fn try_sources(&mut self, sources: Vec<RunSource>) -> TransitionStage {
        self.sources = sources.into_iter().chain(self.sources.drain(..)).collect();
        self.take_next_source()
    }

    fn take_next_source(&mut self) -> TransitionStage {
        TransitionStage::Read(self.sources.pop_front().unwrap_or(RunSource::Current))
    }

    fn recover_from_error(&mut self, world: &mut World, error: RequestError) -> StageResult {
        match (std::mem::take(&mut self.failure_policy), error) {
            (FailurePolicy::Abort, error) | (_, error @ RequestError::UnsavedChanges(_)) => {
                return Err(error);
            }
            (FailurePolicy::AbortReplay(result), error) => {
                return Err(RequestError::UnplayableReplay(Box::new(error), result));
            }
            (FailurePolicy::SkipSaveFile(path), error) => {
                mark_save_unusable(world, &path, &error.to_string())
            }
            (FailurePolicy::TryNext, _) => {}
        }
        Ok(self.take_next_source())
    }
}

fn run_save_stage(world: &mut World, request: Request) -> TransitionStage {
    finish_long_work(world);
    // A signal cannot be cancelled, so its request has no background stage.
    if matches!(request, Request::Terminate) {
        world.resource_mut::<LongWorkQueue>().take_queued_work();
        save_run_and_exit(world, AppExit::Success);
        return TransitionStage::Done;
    }
    trigger_closing_soon_event(world);
    match world.resource_mut::<LongWorkQueue>().take_queued_work() {
        Some((label, work)) => {
            create_background_stage(label, || Ok(TransitionStage::Resolve(request, Some(work()))))
        }
        None => TransitionStage::Resolve(request, None),
    }
}

fn flush_writes_before_exit(world: &mut World) -> TransitionStage {
    autosave_run(world);
    let writer = world.resource::<FileWriter>().clone();
    create_background_stage("Saving", move || {
        writer.flush_writes();
        Ok(TransitionStage::Exit)
    })
}

fn run_exit_stage(world: &mut World) -> StageResult {
    if !world.resource::<FileWriter>().collect_errors().is_empty() {
        require_confirmation(world, DataLossWarning::OnQuit)?;
    }
    save_run_and_exit(world, AppExit::Success);
    Ok(TransitionStage::Done)
}

fn load_mode_data(world: &mut World, mut plan: RunPlan) -> StageResult {
    if plan.needs_current_config() {
        plan.launch =
            UnfinishedRuns::query_world(world, |runs| runs.config.complete_launch(plan.launch));
    }
    let mode = world.resource::<ModeRegistry>().require_mode_by_name(&plan.launch.mode)?;
    let Some(loader) = mode.loader.clone() else {
        return Ok(TransitionStage::Commit(plan, None));
    };
    // Activate the launch's packs only while the loader copies from the registries, then reactivate
    // the current run's packs.
    activate_packs(world, &plan.launch.packs)?;
    let load = loader(world, plan.launch.clone());
    activate_current_run_packs(world);
    Ok(create_background_stage("Loading", || Ok(TransitionStage::Commit(plan, Some(load())))))
}
