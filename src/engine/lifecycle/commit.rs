//! The last stage of a request, which replaces the current run or, on an error, rolls back.

use std::{path::PathBuf, sync::Arc};

use bevy::prelude::*;

use super::{
    DataLossWarning, RequestError, UnsavedWork, close_current_run, has_unsaved_work,
    require_confirmation, trigger_closing_event,
};
use crate::{
    engine::{
        app::{ModeId, Redraw},
        mode::{Launch, LoadedData, ModeRegistry},
        replay::{InputRecording, ReplayPlayback, finish_playback_if_ended},
        run::{
            InputMode, Run, RunMusic, RunSwitched, Started, SuspendedRun,
            activate_current_run_packs, collect_non_run_resources, despawn_inactive_entities,
            update_states,
        },
        save::{
            ResumePlan, RunFile, RunSaveState, RunState, SavePoint, SavedRun, UnfinishedRuns,
            evict_suspended_runs, store_suspended_run,
        },
    },
    packs::activate_packs,
};

/// The launch and initial state of a run, fully loaded, so that starting it needs no disk access.
pub(super) struct RunPlan {
    pub launch: Launch,
    state: InitialState,
    /// The file of the run that this one replaces or continues.
    inherited_file: Option<Arc<RunFile>>,
    playback: Option<ReplayPlayback>,
    /// The save file that the plan was read from.
    save_path: Option<PathBuf>,
}

/// The state that is restored after the mode's start system has run.
enum InitialState {
    New,
    Saved(Arc<SavedRun>, Vec<SavePoint>),
    Keyframe(Box<RunState>),
}

impl RunPlan {
    pub fn from_launch(launch: Launch, replaced_file: Option<Arc<RunFile>>) -> Self {
        // A play-test is never stored, so it replaces no run.
        let inherited_file = replaced_file.filter(|_| launch.parent_mode.is_none());
        Self { launch, state: InitialState::New, inherited_file, playback: None, save_path: None }
    }

    pub fn from_resume_plan(
        resume: ResumePlan,
        file: Arc<RunFile>,
        save_path: Option<PathBuf>,
    ) -> Self {
        let state = resume.saved_run.map_or(InitialState::New, |saved_run| {
            InitialState::Saved(saved_run, resume.save_points)
        });
        Self { launch: resume.launch, state, inherited_file: Some(file), playback: None, save_path }
    }

    pub fn from_playback(playback: ReplayPlayback, keyframe: Option<RunState>) -> Self {
        Self {
            launch: playback.replay.launch.clone(),
            state: keyframe.map(Box::new).map_or(InitialState::New, InitialState::Keyframe),
            inherited_file: None,
            playback: Some(playback),
            save_path: None,
        }
    }

    /// Returns whether the run is new and is not a replay, so that it uses the current settings and
    /// packs instead of stored ones.
    pub fn needs_current_config(&self) -> bool {
        matches!(self.state, InitialState::New) && self.playback.is_none()
    }
}

/// Closes and suspends the current run, restores `next` with its packs, and triggers
/// [`RunSwitched`]. If `next` is `None`, the main menu opens.
pub(super) fn commit_switch(world: &mut World, next: Option<SuspendedRun>) {
    close_current_run(world);
    if let Some(previous) = SuspendedRun::suspend_current_run(world) {
        store_suspended_run(world, previous);
    }
    if let Some(next) = next {
        next.restore_run(world);
    }
    activate_current_run_packs(world);
    finish_run_switch(world, false);
}

/// Replaces the current run with the run of `plan`, passing `loaded_data` to the mode's start
/// system. On an error, the previous run is restored.
pub(super) fn commit_new_run(
    world: &mut World,
    plan: RunPlan,
    loaded_data: Option<LoadedData>,
) -> Result<(), RequestError> {
    let mode = world.resource::<ModeRegistry>().require_mode_by_name(&plan.launch.mode)?;
    let music = RunMusic(mode.music);
    let input_mode = if plan.playback.is_some() { InputMode::Replay } else { InputMode::Recorded };
    let mut run = Run::new(mode, plan.launch, input_mode);
    let mode = run.mode;
    let is_temporary = run.is_temporary();
    if is_temporary {
        run.disable_recording();
    } else if has_unsaved_work(world, mode) {
        require_confirmation(world, DataLossWarning::OnStart)?;
    }
    activate_packs(world, &run.launch.packs)?;

    let mut previous = SuspendedRun::suspend_current_run(world);
    let has_inherited_file = plan.inherited_file.is_some();
    world.insert_resource(run);
    world.insert_resource(music);
    world.insert_resource(InputRecording::default());
    world.insert_resource(RunSaveState {
        file: plan.inherited_file.unwrap_or_default(),
        ..default()
    });
    if let Some(playback) = plan.playback {
        world.insert_resource(playback);
    }
    let result = run_start_system(world, mode, loaded_data).and_then(|()| {
        despawn_inactive_entities(world, mode);
        previous = previous.take().and_then(|previous| close_previous_run(world, previous));
        restore_initial_state(world, plan.state, plan.save_path.clone())
    });
    if let Err(error) = result {
        roll_back_failed_start(world, previous);
        return Err(error);
    }

    if let Some(previous) = previous {
        store_suspended_run(world, previous);
    }
    if !is_temporary {
        discard_obsolete_runs(world, mode, has_inherited_file);
    }
    // A pack may have been modified since the save, and a replay may already be at its last tick.
    activate_current_run_packs(world);
    finish_playback_if_ended(world);
    finish_run_switch(world, plan.save_path.is_some());
    Ok(())
}

/// Runs the start system of `mode`, and warns if it inserts a resource that is not a run resource.
fn run_start_system(
    world: &mut World,
    mode: ModeId,
    loaded_data: Option<LoadedData>,
) -> Result<(), RequestError> {
    let resources_before = collect_non_run_resources(world);
    ModeRegistry::run_start_system(world, mode, loaded_data).map_err(RequestError::StartFailed)?;
    for &id in collect_non_run_resources(world).difference(&resources_before) {
        let name = world.components().get_name(id).map_or_default(|name| name.to_string());
        warn!("the {} inserts {name} as it starts: see `register_run_resource`", mode.0);
    }
    Ok(())
}

/// Temporarily restores `previous` to trigger `Closing`, saves it unless the new run inherits its
/// file, and returns it suspended again. Call it after the new run's start system, so that a failed
/// start triggers no `Closing`.
fn close_previous_run(world: &mut World, previous: SuspendedRun) -> Option<SuspendedRun> {
    let is_replaced = Arc::ptr_eq(
        &RunSaveState::get_suspended_state(&previous).file,
        &world.resource::<RunSaveState>().file,
    );
    let next = SuspendedRun::suspend_current_run(world)?;
    previous.restore_run(world);
    match is_replaced {
        true => trigger_closing_event(world),
        false => close_current_run(world),
    }
    let previous = SuspendedRun::suspend_current_run(world);
    next.restore_run(world);
    previous
}

/// Applies `state` to the run that has just been set up, and triggers [`Started`].
fn restore_initial_state(
    world: &mut World,
    state: InitialState,
    save_path: Option<PathBuf>,
) -> Result<(), RequestError> {
    match state {
        InitialState::New => {
            world.trigger(Started(world.resource::<Run>().mode));
            world.flush();
        }
        InitialState::Saved(saved_run, save_points) => {
            let name = save_path.clone().unwrap_or_else(|| "the save".into());
            saved_run
                .restore_run(world, save_points)
                .map_err(|diagnostic| diagnostic.into_file_error(name))?;
            // After a save point is loaded, the run's file may hold a later state.
            if save_path.is_none() {
                world.resource_mut::<RunSaveState>().revisions = default();
            }
        }
        InitialState::Keyframe(state) => {
            state
                .restore_run(world)
                .map_err(|diagnostic| diagnostic.into_file_error("the keyframe"))?;
        }
    }
    Ok(())
}

fn roll_back_failed_start(world: &mut World, previous: Option<SuspendedRun>) {
    if let Some(failed) = SuspendedRun::suspend_current_run(world) {
        failed.discard_run(world);
    }
    if let Some(previous) = previous {
        previous.restore_run(world);
    }
    activate_current_run_packs(world);
}

fn discard_obsolete_runs(world: &mut World, mode: ModeId, has_inherited_file: bool) {
    if !has_inherited_file
        && let Some(file) = UnfinishedRuns::query_world(world, |runs| runs.find_obsolete_file())
    {
        world.resource_mut::<RunSaveState>().file = file;
    }
    // The player has confirmed this loss, since `require_confirmation` has passed.
    let abandons_edits = has_unsaved_work(world, mode);
    evict_suspended_runs(world, abandons_edits);
    if abandons_edits {
        world.remove_resource::<UnsavedWork>();
    }
}

pub(super) fn finish_run_switch(world: &mut World, is_loaded_from_disk: bool) {
    world.resource_mut::<Redraw>().request();
    world.resource_mut::<Time<Virtual>>().set_relative_speed(1.0);
    world.trigger(RunSwitched { is_loaded_from_disk });
    world.flush();
    update_states(world);
}
