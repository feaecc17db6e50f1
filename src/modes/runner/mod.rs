//! The runner mode: a side-scroller in which the hero jumps and crouches past obstacles for a
//! score.
//!
//! The [`Hero`] stays at `x = 0` while the course scrolls past. A [`Course`] generates [`Piece`]
//! entities from [`CoursePattern`]s, and [`Pace`] sets the scroll speed. A plugin adds its rules to one
//! of the [`RunnerSystems`] sets.
//!
//! Lengths are integers in fixed-point *units* ([`UNITS_PER_PIXEL`] per sprite pixel) and times are
//! ticks, so precision does not degrade with distance.
//!
//! # Examples
//!
//! The physics runs without an `App`:
//!
//! ```
//! use glyphdelve::modes::runner::{Hero, HeroInput};
//!
//! let mut hero = Hero::default();
//! let input = HeroInput { jump_pressed: true, jump_held: true, ..HeroInput::default() };
//! hero.step(input, &[], 1);
//!
//! assert!(!hero.is_grounded());
//! assert!(hero.height() > 0);
//! ```

mod choices;
mod course;
mod hero;
mod progression;
mod score;
mod view;

use bevy::prelude::*;
use serde_json::{Value, json};

pub use course::generator::Course;
pub use course::landscape::Landscape;
pub use course::pace::{Pace, UNITS_PER_PIXEL};
pub use course::pattern::{CoursePattern, PatternRegistry};
pub use course::piece::Piece;
pub use course::piece_kind::{BobMotion, FallMotion, PieceKind, PieceKinds, PieceTerrain};
pub use course::short_course::{ShortCourse, ShortCourses};
pub use course::solver::{MIN_VISIBLE_PIXELS, SolverGoal, TapAction, find_tap_sequence};
pub use hero::collision::{Cleared, Collected, Struck, Taken};
pub use hero::control::{Bounced, CROUCH, Health, JUMP};
pub use hero::physics::{Hero, HeroInput, TakeoffCause};
pub use score::Streak;

use self::{
    choices::RunKind,
    progression::missions::{ActiveMissions, MissionRegistry},
    progression::progress::RunnerProgress,
    progression::run_stats::RunStats,
};
use crate::engine::{GameSystems, Mode, ModeId, Ranking, RegisterMode, RegisterRunResource, Run};

/// The identifier of the runner mode.
pub const MODE: ModeId = ModeId("runner");

/// System sets of the runner's `FixedUpdate` tick, in execution order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RunnerSystems {
    /// Spawns and despawns pieces, then advances the hero's physics.
    Move,
    /// Detects collisions and writes [`Hit`](crate::engine::Hit), [`Cleared`] and [`Collected`].
    Collide,
    /// Handles the collision messages. Add new gameplay rules to this set.
    React,
    /// Applies damage and checks whether the run is over.
    Settle,
}

/// Registers the runner mode with its systems, content registries and menu pages.
pub struct RunnerPlugin;

impl Plugin for RunnerPlugin {
    fn build(&self, app: &mut App) {
        use RunnerSystems::*;
        let mode = Mode::new(MODE, "Runner", start_run)
            .about("Jump and crouch your way to the finish.")
            .actions(&[JUMP, CROUCH])
            .music("music_runner")
            .with_resume_countdown()
            .choices("Courses", choices::list_choices)
            .with_keyframes()
            .report(build_state_report);
        app.register_mode(mode)
            .configure_sets(
                FixedUpdate,
                (Move, Collide, React, Settle).chain().in_set(MODE.set(GameSystems::Simulate)),
            )
            .add_plugins((
                course::plugin,
                hero::plugin,
                score::plugin,
                progression::plugin,
                view::plugin,
            ))
            .register_run_resource::<Pace>();
    }
}

/// Inserts the per-run resources and spawns the hero. Fails if the level name is unknown.
fn start_run(
    mut run: ResMut<Run>,
    courses: Res<ShortCourses>,
    patterns: Res<PatternRegistry>,
    kinds: Res<PieceKinds>,
    missions: Res<MissionRegistry>,
    progress: Res<RunnerProgress>,
    mut commands: Commands,
) -> Result {
    let launch = &run.launch;
    let run_kind = RunKind::from_launch(launch);
    let (course, pace) = match run_kind {
        RunKind::Classic => (Course::new_classic(launch.seed), Pace::default()),
        RunKind::Endless | RunKind::Daily => (Course::new_endless(launch.seed), Pace::default()),
        RunKind::Short => {
            let short_course = courses
                .find_by_name(&launch.level)
                .ok_or(format!("unknown course {:?}", launch.level))?;
            (
                Course::from_short_course(short_course, &patterns, &kinds),
                Pace::from_stage(short_course.stage),
            )
        }
    };
    let target_score = (run_kind == RunKind::Classic).then_some(choices::TARGET_SCORE);
    run.ranking = if target_score.is_some() { Ranking::Time } else { Ranking::Score };
    let coin_count = course.iter_pending_pieces().filter(|piece| piece.kind.is_coin()).count();
    commands.insert_resource(RunStats::from_course_coin_count(coin_count as u32));
    commands.insert_resource(if run.is_replay() {
        default()
    } else {
        ActiveMissions::select_incomplete_missions(&missions, &progress)
    });
    commands.insert_resource(course);
    commands.insert_resource(pace);
    commands.insert_resource(Streak::new(target_score));
    commands.spawn((MODE, Hero::default(), Health(Health::FULL)));
    Ok(())
}

/// Builds the runner's part of the JSON state report. `distance` is in metres, `height` in pixels.
fn build_state_report(
    run: Res<Run>,
    pace: Res<Pace>,
    streak: Res<Streak>,
    hero: Single<(&Hero, &Health)>,
) -> Value {
    let (hero, health) = *hero;
    let activity = match hero {
        hero if !hero.is_grounded() => "jumping",
        hero if hero.is_crouching() => "crouching",
        _ => "running",
    };
    json!({
        "health": health.0,
        "distance": pace.compute_distance_metres(run.tick),
        "hero": activity,
        "height": hero.height() as f32 / UNITS_PER_PIXEL as f32,
        "multiplier": streak.multiplier,
        "cleared": streak.cleared_count,
        "coins": streak.coin_count,
    })
}
