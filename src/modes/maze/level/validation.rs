//! Checks the current level's solvability in a background job, since a large level takes seconds.
//!
//! A failure produces only a notice: the author may intend it, or a plugin may provide a solution
//! that the solver does not model.

use bevy::prelude::*;

use crate::{
    engine::{GameSystems, Job, Notice, Pacing, RegisterRunResource, Run, Started},
    formats::LevelReader,
    modes::maze::MODE,
    storage::{Diagnostic, FileError, Source},
    world::Level,
};

pub(super) fn plugin(app: &mut App) {
    app.register_run_resource::<ValidationJob>().add_observer(validate_level_on_start).add_systems(
        Update,
        report_validation_warnings
            .run_if(resource_exists::<ValidationJob>)
            .in_set(MODE.set(GameSystems::Watch)),
    );
}

/// The pending result of [`validate_level`].
#[derive(Resource)]
struct ValidationJob(Job<Vec<FileError>>);

fn validate_level_on_start(_: On<Started>, run: Res<Run>, mut commands: Commands) {
    // The test suite already validates the built-in levels and the generated floors.
    let is_built_in = run.launch.level_revision.is_some() && run.launch.packs.is_empty();
    if run.mode == MODE && !(run.is_replay() || run.is_continued() || is_built_in) {
        commands.run_system_cached(start_level_validation);
    }
}

/// Starts a [`ValidationJob`] for the current level, replacing any pending one.
pub(crate) fn start_level_validation(
    run: Res<Run>,
    level: Res<Level>,
    pacing: Res<Pacing>,
    mut commands: Commands,
) {
    if let Some(file) = run.launch.file.clone() {
        let level = level.clone();
        let job = Job::spawn_work(*pacing, move || validate_level(&level, &file));
        commands.insert_resource(ValidationJob(job));
        commands.run_system_cached(report_validation_warnings);
    }
}

/// Returns the solvability and parser warnings for `level`, attributed to `file`.
fn validate_level(level: &Level, file: &Source) -> Vec<FileError> {
    let to_file_error = |message: &str| Diagnostic::new(message).into_file_error(&file.path);
    let solvability_warning = match LevelReader::check_solvability(level, file) {
        Ok(solvability) => solvability.inconclusive_reason().map(to_file_error),
        Err(error) => Some(error),
    };
    let parse_warning = level.parse_warning.as_deref().map(to_file_error);
    solvability_warning.into_iter().chain(parse_warning).collect()
}

fn report_validation_warnings(
    mut job: ResMut<ValidationJob>,
    mut notices: MessageWriter<Notice>,
    mut commands: Commands,
) {
    if let Some(warnings) = job.0.try_take_result() {
        let to_notice = |warning| Notice::Error(format!("{warning}. Level loaded anyway"));
        notices.write_batch(warnings.into_iter().map(to_notice));
        commands.remove_resource::<ValidationJob>();
    }
}
