//! Persistent runner progress: medals, missions, coins, colours and the leaderboard.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

pub(crate) const MAX_LEADERBOARD_ENTRIES: usize = 10;

/// An award on a short course: for finishing it, taking no hit, or collecting every coin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Medal {
    Finish,
    NoHit,
    EveryCoin,
}

impl Medal {
    pub const ALL: [Self; 3] = [Self::Finish, Self::NoHit, Self::EveryCoin];

    pub fn name(self) -> &'static str {
        ["finish", "no hit", "every coin"][self as usize]
    }
}

/// The player's progress across runs, as stored in `runner.toml`.
#[derive(Resource, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct RunnerProgress {
    pub(crate) version: u32,
    /// The unspent coin balance.
    pub coins: u32,
    /// The name of the selected hero colour.
    pub colour: String,
    #[serde(rename = "bought")]
    pub purchased_colours: BTreeSet<String>,
    #[serde(rename = "missions_done")]
    pub completed_missions: BTreeSet<String>,
    /// The greatest distance reached in an endless run.
    #[serde(rename = "farthest_metres")]
    pub best_distance_metres: u32,
    /// The current count of each incomplete mission, keyed by mission name.
    #[serde(rename = "missions")]
    pub mission_counts: BTreeMap<String, u32>,
    /// The medals won, keyed by short course name.
    pub medals: BTreeMap<String, BTreeSet<Medal>>,
    /// The highest-scoring endless runs, in descending score order.
    #[serde(rename = "top")]
    pub leaderboard: Vec<LeaderboardEntry>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LeaderboardEntry {
    pub score: u32,
    pub metres: u32,
    #[serde(rename = "day")]
    pub date: String,
}

impl RunnerProgress {
    pub fn has_medal(&self, course: &str, medal: Medal) -> bool {
        self.medals.get(course).is_some_and(|medals| medals.contains(&medal))
    }

    /// Returns the leaderboard index at which `score` would be inserted, or `None` if it is too
    /// low.
    pub fn find_leaderboard_index(&self, score: u32) -> Option<usize> {
        Some(self.leaderboard.iter().take_while(|entry| entry.score >= score).count())
            .filter(|&index| index < MAX_LEADERBOARD_ENTRIES)
    }

    /// Performs a three-way merge: applies to `self` the changes in `other` since their common
    /// ancestor `base`.
    pub fn merge_changes(&mut self, other: &Self, base: &Self) {
        self.coins = self.coins.saturating_add(other.coins).saturating_sub(base.coins);
        if other.colour != base.colour {
            self.colour.clone_from(&other.colour);
        }
        self.purchased_colours.extend(other.purchased_colours.iter().cloned());
        self.completed_missions.extend(other.completed_missions.iter().cloned());
        self.best_distance_metres = self.best_distance_metres.max(other.best_distance_metres);
        for (name, &count) in &other.mission_counts {
            let merged_count = self.mission_counts.entry(name.clone()).or_default();
            *merged_count = count.max(*merged_count);
        }
        self.mission_counts.retain(|name, _| !self.completed_missions.contains(name));
        for (course, medals) in &other.medals {
            self.medals.entry(course.clone()).or_default().extend(medals);
        }
        let count_occurrences = |progress: &Self, entry| {
            progress.leaderboard.iter().filter(|existing| *existing == entry).count()
        };
        for entry in &other.leaderboard {
            if count_occurrences(self, entry) < count_occurrences(other, entry) {
                self.leaderboard.insert(
                    self.leaderboard.partition_point(|existing| existing.score >= entry.score),
                    entry.clone(),
                );
            }
        }
        self.leaderboard.truncate(MAX_LEADERBOARD_ENTRIES);
    }
}
