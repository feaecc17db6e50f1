//! Per-run statistics, from which missions and medals are evaluated.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    content::Id,
    engine::{RegisterSaved, Run},
    modes::runner::{
        Bounced, Cleared, Collected, Hero, MODE, Pace, RunnerSystems, Streak,
        hero::control::LastHitTick,
    },
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        FixedUpdate,
        update_run_stats
            .in_set(RunnerSystems::Settle)
            .after(crate::modes::runner::score::spawn_finish_line),
    )
    .register_saved(MODE)
    .resource::<RunStats>("feats");
}

/// A statistic that a mission can set a goal for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RunStat {
    Metres,
    /// The longest distance between hits.
    #[serde(rename = "clean_metres")]
    MetresWithoutHit,
    Score,
    Coins,
    /// The highest score multiplier reached.
    Multiplier,
    #[serde(rename = "cleared")]
    HazardsCleared,
    NearMisses,
    Bounces,
    Prizes,
    #[serde(rename = "second_jumps")]
    DoubleJumps,
    Slides,
    Medals,
}

/// Counters keyed by statistic, then by piece kind. A statistic without a piece kind uses the
/// default `Id`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct StatCounters(BTreeMap<RunStat, BTreeMap<Id, u32>>);

impl StatCounters {
    fn sum_counts(&self, stat: RunStat, kind: Option<Id>) -> u32 {
        let counts = self.0.get(&stat).into_iter().flatten();
        counts
            .filter(|&(&counted_kind, _)| kind.is_none_or(|kind| kind == counted_kind))
            .map(|(_, count)| count)
            .sum()
    }

    fn get_or_insert_count(&mut self, stat: RunStat, kind: Id) -> &mut u32 {
        self.0.entry(stat).or_default().entry(kind).or_default()
    }
}

/// The statistics of the current run.
#[derive(Resource, Default, Serialize, Deserialize)]
pub(crate) struct RunStats {
    counts: StatCounters,
    /// The snapshot of `counts` last committed to the persistent progress, so that a resumed run is
    /// not counted twice.
    #[serde(default, rename = "banked")]
    committed_counts: StatCounters,
    /// The total number of coins on a short course.
    #[serde(rename = "coins_on_course")]
    pub course_coin_count: u32,
    last_hero: Hero,
}

impl RunStats {
    pub fn from_course_coin_count(course_coin_count: u32) -> Self {
        Self { course_coin_count, ..default() }
    }

    /// Returns the value of `stat` for the piece `kind`, or the sum over all kinds if `kind` is
    /// `None`.
    pub fn get_count(&self, stat: RunStat, kind: Option<Id>) -> u32 {
        self.counts.sum_counts(stat, kind)
    }

    /// Returns the increase in `stat` for `kind` since the last [`Self::mark_counts_committed`].
    pub fn get_uncommitted_count(&self, stat: RunStat, kind: Option<Id>) -> u32 {
        self.get_count(stat, kind).saturating_sub(self.committed_counts.sum_counts(stat, kind))
    }

    pub fn is_fully_committed(&self) -> bool {
        self.counts == self.committed_counts
    }

    pub fn mark_counts_committed(&mut self) {
        self.committed_counts = self.counts.clone();
    }

    fn increment_count(&mut self, stat: RunStat, kind: Id) {
        *self.counts.get_or_insert_count(stat, kind) += 1;
    }

    /// Sets `stat` to `value` if that exceeds its current value.
    pub fn record_maximum(&mut self, stat: RunStat, value: u32) {
        let count = self.counts.get_or_insert_count(stat, default());
        *count = value.max(*count);
    }
}

pub(crate) fn update_run_stats(
    mut clears: MessageReader<Cleared>,
    mut bounces: MessageReader<Bounced>,
    mut prizes: MessageReader<Collected>,
    run: Res<Run>,
    pace: Res<Pace>,
    streak: Res<Streak>,
    hero: Single<(&Hero, Option<&LastHitTick>)>,
    mut stats: ResMut<RunStats>,
) {
    for cleared in clears.read() {
        stats.increment_count(RunStat::HazardsCleared, cleared.kind.name);
        if cleared.is_near_miss {
            stats.increment_count(RunStat::NearMisses, cleared.kind.name);
        }
    }
    bounces.read().for_each(|bounce| stats.increment_count(RunStat::Bounces, bounce.0.kind.name));
    prizes.read().for_each(|prize| stats.increment_count(RunStat::Prizes, prize.0.kind.name));

    let (hero, last_hit) = *hero;
    let previous_state = std::mem::replace(&mut stats.last_hero, *hero);
    for (stat, is_active) in [
        (RunStat::DoubleJumps, Hero::has_double_jumped as fn(&Hero) -> bool),
        (RunStat::Slides, Hero::is_crouching),
    ] {
        if is_active(hero) && !is_active(&previous_state) {
            stats.increment_count(stat, default());
        }
    }
    let metres = pace.compute_distance_metres(run.tick + 1);
    stats.record_maximum(RunStat::Metres, metres as u32);
    stats.record_maximum(
        RunStat::MetresWithoutHit,
        (metres - last_hit.map_or(0.0, |hit| pace.compute_distance_metres(hit.0))) as u32,
    );
    stats.record_maximum(RunStat::Score, run.score);
    stats.record_maximum(RunStat::Coins, streak.coin_count);
    stats.record_maximum(RunStat::Multiplier, streak.multiplier);
}
