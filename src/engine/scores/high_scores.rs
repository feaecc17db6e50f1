//! Best scores and times, for each mode and level.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    engine::{
        app::{LoadUserData, ModeId, Notice},
        mode::{Launch, LeaderboardKey, Mode, Ranking},
        run::{Outcome, Run},
        tasks::FileWrite,
    },
    storage::{Diagnostic, FileError, HomeDirectory, TextFileKind, parse_versioned_toml},
};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<HighScores>()
        .add_systems(LoadUserData, load_high_scores.run_if(resource_exists::<HomeDirectory>));
}

/// The version of the score file format. Version 1 has no `won` field.
const FORMAT_VERSION: u32 = 2;
/// Scores are written to the first of these files that is missing or readable. A file that is
/// corrupt or has a newer version is never modified. Scores from all readable files are merged.
const FILE_NAMES: [&str; 2] = ["scores.toml", "scores-spare.toml"];

const FILE_KIND: TextFileKind = TextFileKind(|text| parse_score_file(text).map(drop));

/// The best score and time on one leaderboard. They may come from different runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BestResult {
    /// The highest score.
    pub score: u32,
    /// The duration of the fastest win, in ticks, under [`Ranking::Time`].
    pub ticks: Option<u32>,
    /// Whether the level has been won by a run that was not [eligible for
    /// records](Run::is_record_eligible).
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub won: bool,
}

impl BestResult {
    pub(super) fn merge_result(self, other: Self) -> Self {
        Self {
            score: self.score.max(other.score),
            ticks: self.ticks.into_iter().chain(other.ticks).min(),
            won: self.won || other.won,
        }
    }

    /// Returns whether this result beats `previous`: by time if either has one, and otherwise by
    /// score.
    pub fn is_better_than(self, previous: Self) -> bool {
        match (self.ticks, previous.ticks) {
            (None, None) => self.score > previous.score,
            (new, previous) => new.unwrap_or(u32::MAX) < previous.unwrap_or(u32::MAX),
        }
    }

    /// Returns the current result of `run`.
    pub fn from_run(run: &Run) -> Self {
        let has_won = run.ranking == Ranking::Time && run.outcome() == Some(Outcome::Won);
        Self {
            score: run.score,
            ticks: (has_won && run.is_record_eligible).then_some(run.tick),
            won: has_won && !run.is_record_eligible,
        }
    }
}

/// The best result for each combination of mode, level, settings and packs.
#[derive(Resource, Clone, Default)]
pub struct HighScores {
    leaderboards: Leaderboards,
}

/// Best results by mode name, then by leaderboard key.
type Leaderboards = BTreeMap<String, BTreeMap<LeaderboardKey, BestResult>>;

#[derive(Serialize, Deserialize)]
struct ScoreFile {
    version: u32,
    #[serde(flatten)]
    leaderboards: Leaderboards,
}

/// Parses the score file `text`. Fails if it is corrupt or has a newer version.
fn parse_score_file(text: &str) -> Result<ScoreFile, Diagnostic> {
    parse_versioned_toml(text, FORMAT_VERSION)
}

impl HighScores {
    /// Returns whether `level` of `mode` has been won under [`Ranking::Time`], with any settings
    /// and packs.
    pub fn has_won(&self, mode: ModeId, level: &str) -> bool {
        let mut leaderboards = self.leaderboards.get(mode.0).into_iter().flatten();
        leaderboards.any(|(key, best)| (best.won || best.ticks.is_some()) && key.level == level)
    }

    pub(crate) fn find_best_result(&self, mode: &Mode, launch: &Launch) -> Option<BestResult> {
        self.leaderboards.get(mode.id.0)?.get(&LeaderboardKey::from_launch(mode, launch)).copied()
    }

    /// Returns the merged best result of the other revisions of the level in `launch`.
    pub(crate) fn find_best_result_of_other_revisions(
        &self,
        mode: &Mode,
        launch: &Launch,
    ) -> Option<BestResult> {
        let current_key = LeaderboardKey::from_launch(mode, launch);
        let leaderboards = self.leaderboards.get(mode.id.0)?;
        let others = leaderboards
            .iter()
            .filter(|&(key, _)| *key != current_key && key.is_revision_of(&current_key));
        others.map(|(_, &best)| best).reduce(BestResult::merge_result)
    }

    /// Merges `result` into the leaderboard `key` of `mode`.
    pub(super) fn insert_result(&mut self, mode: &str, key: LeaderboardKey, result: BestResult) {
        let best = self.leaderboards.entry(mode.to_owned()).or_default().entry(key).or_default();
        *best = best.merge_result(result);
    }

    /// Returns a write that merges these scores into the file in `home`.
    pub(super) fn create_write(&self, home: HomeDirectory) -> FileWrite {
        let mut scores = self.clone();
        FileWrite::new(FILE_NAMES[0], move || scores.write_merged_scores(&home)).with_result_flag()
    }

    /// Merges in the scores stored in `home`, and returns the result of reading each of
    /// [`FILE_NAMES`].
    pub(super) fn load_stored_scores(
        &mut self,
        home: &HomeDirectory,
    ) -> [Result<(), FileError>; 2] {
        FILE_NAMES.map(|name| {
            if let Some(stored) = home.parse_file(name, parse_score_file)? {
                for (mode, leaderboards) in stored.leaderboards {
                    for (key, best) in leaderboards {
                        self.insert_result(&mode, key, best);
                    }
                }
            }
            Ok(())
        })
    }

    /// Merges in the stored scores, which another process may have changed, and writes the result.
    fn write_merged_scores(&mut self, home: &HomeDirectory) -> Result<(), FileError> {
        let _lock = home.acquire_lock()?;
        let [primary, fallback] = self.load_stored_scores(home);
        let name = primary.map(|()| FILE_NAMES[0]).or(fallback.map(|()| FILE_NAMES[1]))?;
        let text = toml::to_string(&ScoreFile {
            version: FORMAT_VERSION,
            leaderboards: self.leaderboards.clone(),
        });
        home.write_file(name, &FILE_KIND, text.expect("scores are plain data").as_bytes())
    }
}

fn load_high_scores(
    home: Res<HomeDirectory>,
    mut scores: ResMut<HighScores>,
    mut notices: MessageWriter<Notice>,
) {
    let errors = scores.load_stored_scores(&home).into_iter().filter_map(Result::err);
    notices.write_batch(errors.map(|error| {
        Notice::Error(format!(
            "{error}. The file is unchanged, and new scores are saved to a separate file"
        ))
    }));
}
