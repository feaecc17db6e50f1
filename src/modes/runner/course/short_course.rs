//! Short courses: fixed pattern sequences, loaded from `assets/courses.toml` and from packs.

use bevy::prelude::*;
use serde::Deserialize;

use super::solver::{LEAD_IN_TICKS, LEAD_OUT_TICKS};
use crate::{
    content::{ContentKind, Registry},
    modes::runner::{Landscape, Pace, PatternRegistry, SolverGoal, choices::RunKind},
    packs::{PackReader, RegisterPackContent, ValidationLevel},
};

pub(super) fn plugin(app: &mut App) {
    app.register_registry(ShortCourses::default(), load_short_courses);
}

const MAX_PATTERNS: usize = 100;

/// A fixed sequence of patterns at constant speed, which teaches one mechanic and awards three
/// medals.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ShortCourse {
    /// The unique name, which `--level` accepts.
    pub name: String,
    /// The hint displayed at the start of the course.
    #[serde(rename = "lesson")]
    pub hint: String,
    /// The landscape drawn for the whole course.
    pub landscape: Landscape,
    /// The constant [`Pace`] stage, as an index into [`Pace::STAGE_SPEEDS`].
    pub stage: usize,
    /// The number of ticks between the end of one pattern and the start of the next.
    #[serde(rename = "gap")]
    pub gap_ticks: u32,
    /// The names of the course's patterns, in play order.
    pub patterns: Vec<String>,
}

impl ContentKind for ShortCourse {
    const TYPE_NAME: &str = "course";

    fn name(&self) -> &str {
        &self.name
    }
}

/// The registry of all loaded [`ShortCourse`]s, in unlock order.
pub type ShortCourses = Registry<ShortCourse>;

/// Loads and validates the `courses.toml` of `pack`. Full validation also runs the fairness solver.
fn load_short_courses(courses: &mut ShortCourses, pack: &mut PackReader, world: &World) {
    let is_full_validation = pack.validation_level == ValidationLevel::Full && !pack.has_errors();
    let patterns = world.resource::<PatternRegistry>();
    pack.read_entries("courses.toml", courses, |course, entry| {
        if RunKind::from_level_name(&course.name) != RunKind::Short {
            entry.report_error(
                "name",
                format!("the name {:?} is reserved for a built-in level", course.name),
            );
        }
        entry.validate_range("stage", course.stage, 0..=Pace::STAGE_SPEEDS.len() - 1);
        entry.validate_range("gap", course.gap_ticks, LEAD_IN_TICKS + LEAD_OUT_TICKS..=600);
        if !(1..=MAX_PATTERNS).contains(&course.patterns.len()) {
            entry.report_error(
                "patterns",
                format!("a course must have 1 to {MAX_PATTERNS} patterns"),
            );
        }
        let should_check_fairness = is_full_validation && !entry.has_errors();
        for (index, name) in course.patterns.iter().enumerate() {
            let field_path = format!("patterns.{index}");
            entry.validate_reference(&field_path, "pattern", name, patterns.iter_names());
            let unchecked_pattern = patterns
                .find_by_name(name)
                .filter(|_| should_check_fairness && !course.patterns[..index].contains(name));
            let find_error =
                |goal| unchecked_pattern?.find_fairness_error(world.resource(), course.stage, goal);
            if let Some(error) = [SolverGoal::AvoidHits, SolverGoal::CollectAllCoins]
                .into_iter()
                .find_map(find_error)
            {
                entry.report_error(&field_path, format!("{name:?} is not fair: {error}"));
            }
        }
    });
}
