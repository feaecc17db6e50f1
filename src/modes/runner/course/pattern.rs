//! Patterns: authored groups of pieces, loaded from `assets/patterns.toml` and from packs.

use bevy::prelude::*;
use serde::Deserialize;

use crate::{
    content::{ContentKind, Id, Registry},
    modes::runner::{Hero, HeroInput, Landscape, Pace, Piece, PieceKinds, UNITS_PER_PIXEL},
    packs::{PackReader, RegisterPackContent, ValidationLevel},
    storage::Diagnostic,
};

pub(super) fn plugin(app: &mut App) {
    app.register_registry(PatternRegistry::default(), load_patterns);
}

/// The interval between consecutive prizes in a row or an arc.
const PRIZE_SPACING_TICKS: usize = 6;
/// Maximum duration of a pattern, which must fit within one speed stage.
const MAX_DURATION_TICKS: u32 = 600;
const MAX_PARTS: usize = 100;

/// An authored group of pieces with relative timing, from which courses are generated.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CoursePattern {
    /// The unique name by which short courses refer to the pattern.
    pub name: String,
    /// The first [`Pace`] stage in which the generator may select the pattern. `None` restricts it
    /// to short courses.
    #[serde(rename = "from")]
    pub min_stage: Option<usize>,
    /// The only landscape in which an endless run may select the pattern. `None` allows every
    /// landscape and the classic course.
    pub landscape: Option<Landscape>,
    /// Whether the pattern appears once per visit to its landscape instead of at random.
    #[serde(default, rename = "set_piece")]
    pub is_set_piece: bool,
    parts: Vec<PatternPart>,
}

/// One entry of a pattern's `parts` array. Heights are in pixels.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct PatternPart {
    kind: Id,
    #[serde(rename = "at")]
    offset_ticks: u32,
    #[serde(default)]
    height: i32,
    #[serde(default, rename = "length")]
    duration_ticks: u32,
    #[serde(default, rename = "rise")]
    height_delta: i32,
    /// Whether prizes follow a jump arc that peaks at `offset_ticks` instead of a straight line.
    #[serde(default, rename = "arc")]
    is_arc: bool,
}

impl ContentKind for CoursePattern {
    const TYPE_NAME: &str = "pattern";

    fn name(&self) -> &str {
        &self.name
    }
}

/// The registry of all loaded [`CoursePattern`]s.
pub type PatternRegistry = Registry<CoursePattern>;

/// Loads and validates the `patterns.toml` of `pack`. Full validation also runs the fairness
/// solver.
fn load_patterns(patterns: &mut PatternRegistry, pack: &mut PackReader, world: &World) {
    let should_check_fairness =
        pack.validation_level == ValidationLevel::Full && !pack.has_errors();
    let mut loaded_names = Vec::new();
    pack.read_entries("patterns.toml", patterns, |pattern, entry| {
        entry.validate_range(
            "from",
            pattern.min_stage.unwrap_or(0),
            0..=Pace::STAGE_SPEEDS.len() - 1,
        );
        if pattern.is_set_piece && pattern.landscape.is_none() {
            entry.report_error("set_piece", "a set piece needs a `landscape`");
        }
        if !(1..=MAX_PARTS).contains(&pattern.parts.len()) {
            entry.report_error("parts", format!("a pattern must have 1 to {MAX_PARTS} parts"));
        }
        for (index, part) in pattern.parts.iter().enumerate() {
            let format_field_path = |name| format!("parts.{index}.{name}");
            let kinds = world.resource::<PieceKinds>();
            entry.validate_reference(
                &format_field_path("kind"),
                "piece",
                &part.kind,
                kinds.iter_names(),
            );
            entry.validate_range(
                &format_field_path("at"),
                part.offset_ticks,
                0..=MAX_DURATION_TICKS,
            );
            entry.validate_range(
                &format_field_path("length"),
                part.duration_ticks,
                0..=MAX_DURATION_TICKS.saturating_sub(part.offset_ticks),
            );
            entry.validate_range(&format_field_path("height"), part.height, 0..=1000);
            entry.validate_range(
                &format_field_path("rise"),
                part.height_delta,
                part.height.saturating_neg()..=1000,
            );
        }
        loaded_names.push(pattern.name.clone());
        if should_check_fairness
            && !entry.has_errors()
            && let Some(error) = pattern.find_fairness_error_in_any_stage(world.resource())
        {
            entry.report_error("name", format!("{:?} is not fair: {error}", pattern.name));
        }
    });
    // The pack may redefine piece kinds, so revalidate the patterns that were loaded before it.
    if let Some(file) =
        pack.find_file("pieces.toml").filter(|_| should_check_fairness && !pack.has_errors())
    {
        for pattern in patterns.iter().filter(|pattern| !loaded_names.contains(&pattern.name)) {
            if let Some(error) = pattern.find_fairness_error_in_any_stage(world.resource()) {
                let message = format!(
                    "with these pieces the pattern {:?} is not fair: {error}",
                    pattern.name
                );
                pack.report_error(Diagnostic::new(message).into_file_error(&file.path));
            }
        }
    }
}

impl CoursePattern {
    /// Returns the number of ticks from the start of the pattern to the end of its last part.
    pub fn compute_duration_ticks(&self) -> u32 {
        self.parts.iter().map(|part| part.offset_ticks + part.duration_ticks).max().unwrap_or(0)
    }

    /// Instantiates the pattern's pieces at `start_tick` and `pace`. Skips any part whose kind is
    /// not in `kinds`.
    pub fn create_pieces(&self, start_tick: u32, pace: Pace, kinds: &PieceKinds) -> Vec<Piece> {
        let pieces = self.parts.iter().filter_map(
            |&PatternPart { kind, offset_ticks, height, duration_ticks, height_delta, is_arc }| {
                let piece = Piece {
                    kind: kinds.find_by_name(&kind)?.clone(),
                    arrival: start_tick + offset_ticks,
                    height,
                    duration_ticks,
                    height_delta,
                    pace,
                };
                Some(match piece.kind.is_prize {
                    true if is_arc => create_prize_arc(&piece),
                    true => create_prize_row(&piece),
                    false => vec![piece],
                })
            },
        );
        pieces.flatten().collect()
    }

    /// Iterates over the kind names of the pattern's hazards, in definition order.
    pub(crate) fn iter_hazard_ids(&self, kinds: &PieceKinds) -> impl Iterator<Item = Id> {
        let names = self.parts.iter().map(|part| part.kind);
        names.filter(|name| kinds.find_by_name(name).is_some_and(|kind| kind.is_hazard()))
    }
}

/// Expands `row` into evenly spaced prizes along its duration and slope.
fn create_prize_row(row: &Piece) -> Vec<Piece> {
    let create_prize = |tick| {
        let arrival = row.arrival + tick;
        Piece {
            arrival,
            height: (row.compute_surface_height(arrival) - row.compute_vertical_offset(arrival))
                / UNITS_PER_PIXEL,
            duration_ticks: 0,
            height_delta: 0,
            ..row.clone()
        }
    };
    (0..=row.duration_ticks).step_by(PRIZE_SPACING_TICKS).map(create_prize).collect()
}

/// Returns five prizes on the trajectory of the hero's centre, in a full jump whose apex is `peak`.
fn create_prize_arc(peak: &Piece) -> Vec<Piece> {
    let mut hero = Hero::default();
    let heights: Vec<i32> = (0..40)
        .map(|tick| {
            hero.step(HeroInput { jump_pressed: tick == 0, jump_held: true, ..default() }, &[], 0);
            hero.height() / UNITS_PER_PIXEL
        })
        .collect();
    let create_prize = |tick: usize| Piece {
        arrival: peak.arrival + tick as u32 - 18,
        height: peak.height + heights[tick] + 7,
        ..peak.clone()
    };
    (6..=30).step_by(PRIZE_SPACING_TICKS).map(create_prize).collect()
}
