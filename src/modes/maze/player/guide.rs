//! The guide action: finds the path to the next objective, which is drawn as one marker sprite per
//! cell.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::banner::show_sign_text;
use crate::{
    engine::{Actions, Job, Pacing, RegisterSaved, Run, TICKS_PER_SECOND},
    modes::maze::{
        Banner, Keys, MODE, MazeSystems, Sends, controls::GUIDE, enemies::BossPhaseProgress,
    },
    world::{
        Body, KeyColour, KeyColourSet, Level, Mechanism, Objective, ObjectiveKind, SolverEntity,
        Thing,
    },
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(FixedUpdate, update_guide_trail.in_set(MazeSystems::Act).after(show_sign_text))
        .register_saved(MODE)
        .resource::<GuideTrail>("way");
}

const TRAIL_DURATION_TICKS: u32 = 8 * TICKS_PER_SECOND;
const MAX_TRAIL_CELLS: usize = 40;

/// The displayed prefix of the path to the next objective.
#[derive(Resource, Default, Serialize, Deserialize)]
pub(crate) struct GuideTrail {
    pub cells: Vec<IVec2>,
    #[serde(rename = "until")]
    expiry_tick: u32,
    /// The pending path search, which is slow in a large level. Its result does not affect the
    /// simulation, so ticks do not wait for it.
    #[serde(skip)]
    search_job: Option<Job<Option<ObjectivePath>>>,
}

/// A path prefix, starting at the player's cell, and the objective at the end of the full path.
type ObjectivePath = (Vec<IVec2>, Objective);

type ThingQuery<'w, 's> = Query<
    'w,
    's,
    (&'static Body, &'static Thing, Option<&'static Sends>, Option<&'static BossPhaseProgress>),
>;

fn update_guide_trail(
    actions: Res<Actions>,
    run: Res<Run>,
    level: Res<Level>,
    player: Single<(&Body, &Keys)>,
    things: ThingQuery,
    pacing: Res<Pacing>,
    mut trail: ResMut<GuideTrail>,
    mut banner: ResMut<Banner>,
) {
    if run.tick >= trail.expiry_tick && !trail.cells.is_empty() {
        trail.cells.clear();
    }
    if actions.pressed(GUIDE) && trail.search_job.is_none() {
        let (body, keys) = *player;
        let search = PathSearch::new(&level, body, keys.0, &things);
        trail.search_job = Some(Job::spawn_work(*pacing, move || search.find_path()));
        *banner = Banner::new("Finding a route", run.tick);
    }
    let Some(result) = trail.search_job.as_mut().and_then(Job::try_take_result) else { return };
    trail.search_job = None;
    let Some((cells, objective)) = result else {
        *banner = Banner::new(describe_search_failure(&level), run.tick);
        return;
    };
    let description = describe_objective(objective, &level, &things);
    *banner = Banner::new(&format!("Follow the lights to {description}"), run.tick);
    trail.cells = cells.into_iter().skip(1).take(MAX_TRAIL_CELLS).collect();
    trail.expiry_tick = run.tick + TRAIL_DURATION_TICKS;
}

fn describe_search_failure(level: &Level) -> &'static str {
    match (level.exits.is_empty(), level.mechanisms().is_empty()) {
        (true, true) => "This level has no exit",
        (false, true) => "The exit is unreachable: {pause} to restart",
        _ if level.mechanisms().iter().any(Mechanism::is_changing) => {
            "The level is changing. Try again in a moment"
        }
        _ => "No route found from here",
    }
}

fn describe_objective(
    Objective { cell, kind }: Objective,
    level: &Level,
    things: &ThingQuery,
) -> String {
    let is_mechanism =
        level.mechanisms().iter().any(|mechanism| mechanism.tile_index == level.tile_index(cell));
    match kind {
        ObjectiveKind::Exit => "the exit".to_owned(),
        ObjectiveKind::Key(colour) => format!("the {colour} key"),
        ObjectiveKind::Switch => "a lever".to_owned(),
        ObjectiveKind::Plate if is_mechanism => "a moving floor".to_owned(),
        ObjectiveKind::Plate => "a pressure plate".to_owned(),
        ObjectiveKind::Pickup => things
            .iter()
            .find(|(body, _, sends, _)| sends.is_some() && Level::cell_at(body.position) == cell)
            .map_or("an item".to_owned(), |(_, thing, ..)| format!("the {}", thing.format_label())),
        ObjectiveKind::Enemies => "a fight to win".to_owned(),
    }
}

/// An owned snapshot of the path search inputs, which can be sent to a worker thread.
struct PathSearch {
    level: Level,
    start_cell: IVec2,
    keys: KeyColourSet,
    entities: Vec<SolverEntity>,
    /// The cell and colour of each key that the player does not have.
    missing_keys: Vec<(IVec2, KeyColour)>,
}

impl PathSearch {
    fn new(level: &Level, player: &Body, keys: KeyColourSet, things: &ThingQuery) -> Self {
        let entities = things.iter().filter_map(|(body, thing, sends, phase_progress)| {
            let cell = Level::cell_at(body.position);
            let signal = sends.map(|sends| sends.0);
            let entered_phase_count = phase_progress.map_or(0, |progress| progress.0);
            SolverEntity::new(level, cell, thing, signal, entered_phase_count)
        });
        let missing_keys = things.iter().filter_map(|(body, thing, ..)| {
            let colour = thing.key_colour().filter(|&colour| !keys.contains_key(colour))?;
            Some((Level::cell_at(body.position), colour))
        });
        Self {
            level: level.clone(),
            start_cell: Level::cell_at(player.position),
            keys,
            entities: entities.collect(),
            missing_keys: missing_keys.collect(),
        }
    }

    /// Runs the solver if the level has mechanisms, and falls back to the nearest key or exit.
    fn find_path(&self) -> Option<ObjectivePath> {
        let has_mechanisms = !self.level.mechanisms().is_empty();
        let solver_path = has_mechanisms.then(|| self.find_path_to_next_objective()).flatten();
        solver_path.or_else(|| self.find_path_to_key_or_exit())
    }

    /// Returns the path to the first objective of the solver's shortest solution.
    fn find_path_to_next_objective(&self) -> Option<ObjectivePath> {
        let objective =
            self.level.find_next_objective(self.start_cell, self.keys, self.entities.clone())?;
        let path = self.level.find_partial_path(self.start_cell, &[objective.cell], self.keys)?;
        Some((path.cells, objective))
    }

    /// Returns the path to the nearest exit or missing key.
    fn find_path_to_key_or_exit(&self) -> Option<ObjectivePath> {
        // Use one multi-goal search. A separate search for a locked exit would visit every
        // reachable cell before failing.
        let key_cells = self.missing_keys.iter().map(|(cell, _)| cell);
        let goals: Vec<_> = key_cells.chain(&self.level.exits).copied().collect();
        let path = self.level.find_partial_path(self.start_cell, &goals, self.keys)?;
        let key = self.missing_keys.iter().find(|&&(cell, _)| cell == path.goal);
        let kind = key.map_or(ObjectiveKind::Exit, |&(_, colour)| ObjectiveKind::Key(colour));
        Some((path.cells, Objective { cell: path.goal, kind }))
    }
}
