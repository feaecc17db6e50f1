//! Generates a course from patterns, and spawns and despawns its pieces as it scrolls.

use std::{collections::VecDeque, ops::RangeInclusive};

use bevy::prelude::*;
use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_pcg::Pcg32;
use serde::{Deserialize, Serialize};

use super::solver::{LEAD_IN_TICKS, LEAD_OUT_TICKS};
use crate::{
    content::Id,
    engine::{RegisterSaved, Run},
    modes::runner::{
        CoursePattern, Landscape, MODE, Pace, PatternRegistry, Piece, PieceKinds, RunnerSystems,
        ShortCourse,
    },
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        FixedUpdate,
        (spawn_upcoming_pieces, despawn_passed_pieces)
            .chain()
            .in_set(RunnerSystems::Move)
            .before(crate::modes::runner::hero::control::step_hero_physics),
    )
    .register_saved(MODE)
    .resource::<Course>("course");
}

/// How long before its arrival a piece is spawned. It is then outside the widest viewport.
const SPAWN_LEAD_TICKS: u32 = 230;
/// How long after it has passed a piece is despawned. It is then outside the widest viewport.
const DESPAWN_DELAY_TICKS: u32 = 150;
/// The classic course's first pattern starts one gap after this tick, so that no piece is visible
/// in the first three seconds.
const CLASSIC_START_TICK: u32 = 200;
/// The start tick of the first pattern in an endless run.
const ENDLESS_START_TICK: u32 = 100;
/// The start tick of the first pattern in a short course.
const SHORT_COURSE_START_TICK: u32 = 170;
/// The maximum interval between patterns in an endless run.
const MAX_ENDLESS_GAP_TICKS: u32 = 120;
/// The probability that an endless run selects a pattern specific to the current landscape.
const LANDSCAPE_PATTERN_PROBABILITY: f64 = 0.65;
/// The minimum interval between a pattern and a speed change, so that each pattern has one speed.
const SPEED_CHANGE_MARGIN_TICKS: u32 = 45;

/// A seeded course generator that lazily appends patterns to a queue of pieces.
#[derive(Resource, Serialize, Deserialize)]
pub struct Course {
    rng: Pcg32,
    /// The tick on which the most recently generated pattern ends.
    #[serde(rename = "end")]
    end_tick: u32,
    last_hazards: [Option<Id>; 2],
    #[serde(rename = "coming")]
    pending_pieces: VecDeque<Piece>,
    is_closed: bool,
    /// Whether landscape-specific patterns are eligible.
    #[serde(default)]
    is_endless: bool,
    /// The earliest start tick of the next set piece.
    #[serde(default, rename = "set_piece_at")]
    next_set_piece_tick: u32,
    /// The landscape of the whole course, or `None` to cycle through all landscapes.
    #[serde(default)]
    landscape: Option<Landscape>,
}

impl Course {
    /// Creates the classic course for `seed`, which has flat terrain.
    pub fn new_classic(seed: u64) -> Self {
        Self {
            rng: Pcg32::seed_from_u64(seed),
            end_tick: CLASSIC_START_TICK,
            last_hazards: [None; 2],
            pending_pieces: default(),
            is_closed: false,
            is_endless: false,
            next_set_piece_tick: Landscape::DURATION_TICKS / 2,
            landscape: None,
        }
    }

    /// Creates the endless course for `seed`, which includes landscape-specific patterns.
    pub fn new_endless(seed: u64) -> Self {
        Self { end_tick: 0, is_endless: true, ..Self::new_classic(seed) }
    }

    /// Creates a course with every piece of `short_course` already queued.
    pub fn from_short_course(
        short_course: &ShortCourse,
        patterns: &PatternRegistry,
        kinds: &PieceKinds,
    ) -> Self {
        let mut course = Self {
            is_closed: true,
            landscape: Some(short_course.landscape),
            ..Self::new_classic(0)
        };
        let mut start_tick = SHORT_COURSE_START_TICK;
        for pattern in short_course.patterns.iter().filter_map(|name| patterns.find_by_name(name)) {
            course.pending_pieces.extend(pattern.create_pieces(
                start_tick,
                Pace::from_stage(short_course.stage),
                kinds,
            ));
            course.end_tick = start_tick + pattern.compute_duration_ticks();
            start_tick = course.end_tick + short_course.gap_ticks;
        }
        course.pending_pieces.make_contiguous().sort_by_key(|piece| piece.arrival);
        course
    }

    /// Returns the landscape on `tick`.
    pub fn get_landscape_at(&self, tick: u32) -> Landscape {
        self.landscape.unwrap_or(Landscape::from_tick(tick))
    }

    /// Returns the generated pieces that [`Self::pop_due_piece`] has not yet removed.
    pub fn iter_pending_pieces(&self) -> impl Iterator<Item = &Piece> {
        self.pending_pieces.iter()
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// Returns the range of the random interval between patterns in [`Pace`] `stage`, in ticks.
    ///
    /// # Panics
    ///
    /// Panics if `stage` is not an index into [`Pace::STAGE_SPEEDS`].
    pub fn get_gap_tick_range(stage: usize) -> RangeInclusive<u32> {
        // With a shorter gap, the solver's solutions for adjacent patterns would overlap.
        const MIN_GAP_TICKS: u32 = LEAD_IN_TICKS + LEAD_OUT_TICKS;
        [100..=300, 85..=170, 75..=140, 70..=120, 66..=110, 62..=100, 60..=92, MIN_GAP_TICKS..=85]
            [stage]
            .clone()
    }

    /// Selects a random pattern that is eligible at `start_tick`. A set piece takes priority once
    /// `next_set_piece_tick` is reached, which advances that tick. Otherwise avoids three
    /// consecutive hazards of one kind, unless every candidate would cause that.
    fn select_pattern<'a>(
        &mut self,
        start_tick: u32,
        patterns: &'a PatternRegistry,
        kinds: &PieceKinds,
    ) -> Option<&'a CoursePattern> {
        let current_landscape = self.is_endless.then(|| Landscape::from_tick(start_tick));
        let is_eligible = |pattern: &CoursePattern| {
            pattern
                .min_stage
                .is_some_and(|min_stage| min_stage <= Pace::default().get_stage_at(start_tick))
        };
        if self.is_endless && start_tick >= self.next_set_piece_tick {
            self.next_set_piece_tick += Landscape::DURATION_TICKS;
            let set_pieces: Vec<_> = patterns
                .iter()
                .filter(|pattern| {
                    pattern.is_set_piece
                        && pattern.landscape == current_landscape
                        && is_eligible(pattern)
                })
                .collect();
            if let Some(&set_piece) = set_pieces.choose(&mut self.rng) {
                return Some(set_piece);
            }
        }
        let iter_candidates = |landscape| {
            patterns.iter().filter(move |pattern| {
                is_eligible(pattern) && !pattern.is_set_piece && pattern.landscape == landscape
            })
        };
        let landscape = current_landscape.filter(|_| {
            iter_candidates(current_landscape).next().is_some()
                && self.rng.random_bool(LANDSCAPE_PATTERN_PROBABILITY)
        });
        let repeats_hazard = |pattern: &CoursePattern| {
            let first_hazards = pattern.iter_hazard_ids(kinds).take(2).map(Some);
            let hazards: Vec<_> = self.last_hazards.into_iter().chain(first_hazards).collect();
            hazards.windows(3).any(|window| window[0] == window[1] && window[1] == window[2])
        };
        let mut candidates: Vec<_> = iter_candidates(landscape).collect();
        if !candidates.iter().all(|pattern| repeats_hazard(pattern)) {
            candidates.retain(|pattern| !repeats_hazard(pattern));
        }
        candidates.sort_by_key(|pattern| pattern.min_stage);
        // Take the larger of two random indices, to bias selection towards harder patterns.
        let candidate_count = candidates.len().max(1) as u32;
        let first_index = self.rng.random_range(0..candidate_count) as usize;
        let second_index = self.rng.random_range(0..candidate_count) as usize;
        candidates.get(first_index.max(second_index)).map(|&pattern| &**pattern)
    }

    fn generate_next_pattern(&mut self, patterns: &PatternRegistry, kinds: &PieceKinds) {
        let pace = Pace::default();
        let gap_ticks =
            self.rng.random_range(Self::get_gap_tick_range(pace.get_stage_at(self.end_tick)));
        let mut start_tick = match self.is_endless {
            true if self.end_tick == 0 => ENDLESS_START_TICK,
            true => self.end_tick + gap_ticks.min(MAX_ENDLESS_GAP_TICKS),
            false => self.end_tick + gap_ticks,
        };
        let Some(pattern) = self.select_pattern(start_tick, patterns, kinds) else {
            self.end_tick = start_tick;
            return;
        };
        let last_stage = pace.get_stage_at(
            start_tick + pattern.compute_duration_ticks() + SPEED_CHANGE_MARGIN_TICKS,
        );
        if pace.get_stage_at(start_tick - SPEED_CHANGE_MARGIN_TICKS) != last_stage {
            start_tick = last_stage as u32 * Pace::STAGE_TICKS + SPEED_CHANGE_MARGIN_TICKS;
        }
        self.end_tick = start_tick + pattern.compute_duration_ticks();
        for hazard in pattern.iter_hazard_ids(kinds) {
            self.last_hazards = [self.last_hazards[1], Some(hazard)];
        }
        let mut pieces = pattern.create_pieces(start_tick, pace, kinds);
        let rare_kinds: Vec<_> = kinds.iter().filter(|kind| kind.is_rare).collect();
        if pace.get_stage_at(start_tick) > 0
            && self.rng.random_ratio(1, 6)
            && !rare_kinds.is_empty()
        {
            let kind = rare_kinds[self.rng.random_range(0..rare_kinds.len() as u32) as usize];
            // Replace the highest prize, which lies on the intended trajectory.
            let prizes =
                pieces.iter_mut().filter(|piece| piece.kind.is_prize && !piece.kind.is_rare);
            if let Some(prize) = prizes.max_by_key(|prize| prize.height) {
                prize.kind = kind.clone();
            }
        }
        pieces.sort_by_key(|piece| piece.arrival);
        self.pending_pieces.extend(pieces);
    }

    /// Stops generating patterns and returns the tick on which the last one ends.
    pub(crate) fn stop_generation(&mut self) -> u32 {
        self.is_closed = true;
        self.end_tick
    }

    /// Removes and returns the next piece if it arrives at or before `tick`. Generates another
    /// pattern first if the queue is empty and generation has not stopped.
    pub fn pop_due_piece(
        &mut self,
        tick: u32,
        patterns: &PatternRegistry,
        kinds: &PieceKinds,
    ) -> Option<Piece> {
        if self.pending_pieces.is_empty() && !self.is_closed {
            self.generate_next_pattern(patterns, kinds);
        }
        self.pending_pieces.pop_front_if(|piece| piece.arrival <= tick)
    }
}

fn spawn_upcoming_pieces(
    run: Res<Run>,
    patterns: Res<PatternRegistry>,
    kinds: Res<PieceKinds>,
    mut course: ResMut<Course>,
    mut commands: Commands,
) {
    while let Some(piece) = course.pop_due_piece(run.tick + SPAWN_LEAD_TICKS, &patterns, &kinds) {
        commands.spawn((MODE, piece));
    }
}

fn despawn_passed_pieces(run: Res<Run>, pieces: Query<(Entity, &Piece)>, mut commands: Commands) {
    for (entity, _) in pieces
        .iter()
        .filter(|(_, piece)| run.tick > piece.arrival + piece.duration_ticks + DESPAWN_DELAY_TICKS)
    {
        commands.entity(entity).despawn();
    }
}
