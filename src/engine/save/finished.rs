//! Replaces the file of a run that has ended: by its newest save point after a loss, or by the start
//! of the next level after a win.

use bevy::prelude::*;

use super::{RunSaveState, SaveSlot, SavedRun, UnfinishedRuns, create_save_point_write};
use crate::{
    engine::{
        app::EngineSystems,
        mode::Launch,
        run::{Ended, Outcome, Run},
        tasks::{FileWriter, Pacing},
    },
    storage::HomeDirectory,
};

pub(super) fn plugin(app: &mut App) {
    // The replacement waits for the stored results, so every observer of `Ended` must run first.
    app.add_message::<RunEnded>()
        .add_observer(|_: On<Ended>, mut ended: MessageWriter<RunEnded>| _ = ended.write(RunEnded))
        .add_systems(
            FixedPostUpdate,
            replace_finished_run.run_if(on_message::<RunEnded>).before(EngineSystems::UpdateStates),
        );
}

#[derive(Message)]
struct RunEnded;

fn replace_finished_run(
    run: Res<Run>,
    state: Res<RunSaveState>,
    home: If<Res<HomeDirectory>>,
    runs: UnfinishedRuns,
    writer: Res<FileWriter>,
    pacing: Res<Pacing>,
) {
    if run.is_temporary() {
        return;
    }
    let removal = state.file.clone().create_removal_write(home.clone());
    let write = match run.outcome() {
        Some(Outcome::Won) => find_successor(&run, &runs)
            .map_or(removal, |launch| {
                let slot = SaveSlot::from_launch(&runs.config.modes[run.mode], &launch);
                let label = launch.format_label();
                state.file.clone().create_write(home.clone(), run.mode, label, move |owner_id| {
                    SavedRun::encode_launch(launch.clone(), slot.clone(), owner_id)
                })
            })
            .with_result_dependency(),
        _ => create_save_point_write(&run, &state, &home).unwrap_or(removal),
    };
    writer.queue_write(*pacing, write);
}

/// Returns the launch that follows `run`, unless an unfinished run has already started from it.
fn find_successor(run: &Run, runs: &UnfinishedRuns) -> Option<Launch> {
    let (_, launch) = run.result.as_ref()?.next_launch.clone()?;
    let launch = runs.config.complete_launch(launch);
    let has_started =
        || runs.list_all_runs().iter().any(|other| runs.matches_launch(other, &launch));
    (launch.mode == run.mode.0 && !has_started()).then_some(launch)
}
