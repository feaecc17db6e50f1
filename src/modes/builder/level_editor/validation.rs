//! Runs the solvability checks of `glyphdelve check` in the background after each edit.

use bevy::prelude::*;

use crate::{
    engine::{GameSystems, Job, Pacing, Redraw, RegisterRunResource},
    formats::LevelReader,
    modes::builder::{MODE, document::edited_level::EditedLevel},
    storage::Source,
    world::{Level, Solvability},
};

pub(super) fn plugin(app: &mut App) {
    app.register_run_resource::<LevelCheckJob>()
        .register_run_resource::<LevelCheckResult>()
        .add_systems(Update, update_level_check.in_set(MODE.set(GameSystems::Watch)));
}

/// The result of `glyphdelve check` for the level in the editor. The resource is absent while a
/// check is running.
#[derive(Resource, Clone)]
pub struct LevelCheckResult {
    /// The one-line result that the editor shows at the top of the screen.
    pub summary: String,
    /// Whether `summary` reports a problem.
    pub has_problem: bool,
    /// The level cell where the problem occurs, if it has a location.
    pub problem_cell: Option<IVec2>,
    /// The cells of the shortest route to an exit, or empty if there is no route.
    pub shortest_route: Vec<IVec2>,
}

impl LevelCheckResult {
    fn from_problem(summary: String, problem_cell: Option<IVec2>) -> Self {
        Self { summary, has_problem: true, problem_cell, shortest_route: Vec::new() }
    }

    fn check_level(level: &Level) -> Self {
        let solvability = match LevelReader::check_solvability(level, &Source::named("", [])) {
            Ok(solvability) => solvability,
            Err(error) => {
                let cell = error.diagnostic.position.map(|(line, column)| {
                    IVec2::new(column as i32 - 1, (line - level.first_row_line) as i32)
                });
                return Self::from_problem(error.diagnostic.cause, cell);
            }
        };
        let route = level.find_shortest_exit_route();
        let softlock_cell = (solvability == Solvability::Solvable).then(|| {
            let variants = level.build_difficulty_variants();
            variants.iter().find_map(|(_, variant)| variant.find_softlock())
        });
        let result = match (
            solvability.inconclusive_reason(),
            softlock_cell.flatten(),
            level.lint_unmatched_signals().pop(),
            &route,
        ) {
            (Some(reason), ..) => Self::from_problem(reason.to_owned(), None),
            (_, Some(cell), ..) => Self::from_problem(
                "a player can get stuck in the marked cell".to_owned(),
                Some(cell),
            ),
            (_, _, Some(warning), _) => Self::from_problem(warning, None),
            (.., None) => Self::from_problem("there is no exit: place a >".to_owned(), None),
            (.., Some(route)) => Self {
                summary: format!("Exit reachable. Shortest route: {:.0} cells", route.length),
                has_problem: false,
                problem_cell: None,
                shortest_route: Vec::new(),
            },
        };
        Self { shortest_route: route.map_or_default(|route| route.cells), ..result }
    }
}

/// The state of the most recently started level check.
#[derive(Resource, Default)]
pub(super) struct LevelCheckJob {
    /// The [`EditedLevel::revision`] for which the check was started, or `None` before the first
    /// check.
    revision: Option<u32>,
    /// The running check, or `None` once it has completed.
    job: Option<Job<LevelCheckResult>>,
}

fn update_level_check(
    edited_level: If<Res<EditedLevel>>,
    pacing: Res<Pacing>,
    mut check: ResMut<LevelCheckJob>,
    mut redraw: ResMut<Redraw>,
    mut commands: Commands,
) {
    // At most one check runs at a time, regardless of the edit rate.
    if check.job.is_none() && check.revision != Some(edited_level.revision) {
        let level = edited_level.level.clone();
        check.job = Some(Job::spawn_work(*pacing, move || LevelCheckResult::check_level(&level)));
        check.revision = Some(edited_level.revision);
    }
    let Some(result) = check.job.as_mut().map(Job::try_take_result) else { return };
    check.job.take_if(|_| result.is_some());
    match result.filter(|_| check.revision == Some(edited_level.revision)) {
        Some(result) => commands.insert_resource(result),
        None => commands.remove_resource::<LevelCheckResult>(),
    }
    // The redraw request also prevents idle sleep until the check completes.
    redraw.request();
}
