//! End-of-run handling: builds the result screen and commits the run to the persistent progress.

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{
    colours::HeroColourRegistry,
    missions::{ActiveMissions, MissionRegistry},
    progress::{LeaderboardEntry, MAX_LEADERBOARD_ENTRIES, Medal, RunnerProgress},
    progress_store::ProgressStore,
    run_stats::{RunStat, RunStats},
};
use crate::{
    engine::{Closing, Ended, Finished, Launch, Notice, Outcome, Ranking, Run, SeedOverride},
    modes::runner::{
        Health, MODE, Piece, RunnerSystems, ShortCourses, Streak, Struck,
        choices::{self, RunKind},
        hero::control::LastHitTick,
    },
    ui::{MenuRow, MenuSection, RegisterPage},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        FixedUpdate,
        finish_run_if_over.in_set(RunnerSystems::Settle).after(super::run_stats::update_run_stats),
    )
    .add_observer(commit_finished_run)
    .add_observer(commit_partial_run)
    .register_rows(MenuSection::list_mode_sections(MODE), list_leaderboard_submenu_rows);
}

fn list_leaderboard_submenu_rows(progress: Res<RunnerProgress>) -> Vec<MenuRow> {
    let has_entries = !progress.leaderboard.is_empty();
    Vec::from_iter(
        has_entries.then(|| MenuRow::new("Top ten").with_submenu(build_leaderboard_page)),
    )
}

/// System parameter with the state needed to evaluate the current run.
#[derive(SystemParam)]
pub(crate) struct RunSummary<'w, 's> {
    run: Res<'w, Run>,
    streak: Res<'w, Streak>,
    stats: ResMut<'w, RunStats>,
    active_missions: Res<'w, ActiveMissions>,
    missions: Res<'w, MissionRegistry>,
    hero: Single<'w, 's, (&'static Health, Has<LastHitTick>)>,
}

impl RunSummary<'_, '_> {
    fn has_reached_finish(&self) -> bool {
        self.streak.finish_tick.is_some_and(|arrival| self.run.tick >= arrival)
    }

    fn compute_medals(&self) -> Vec<Medal> {
        let earned = [true, !self.hero.1, self.streak.coin_count >= self.stats.course_coin_count];
        let is_eligible =
            RunKind::from_launch(&self.run.launch) == RunKind::Short && self.has_reached_finish();
        Medal::ALL.into_iter().filter(|&medal| is_eligible && earned[medal as usize]).collect()
    }

    fn should_save_progress(&self) -> bool {
        !self.run.is_replay() && self.run.ranking != Ranking::Unranked
    }

    /// Adds the run's uncommitted coins and mission counts to `progress`.
    fn commit_stats(&mut self, progress: &mut RunnerProgress) {
        progress.coins =
            progress.coins.saturating_add(self.stats.get_uncommitted_count(RunStat::Coins, None));
        self.active_missions.commit_mission_counts(&self.missions, progress, &self.stats);
        self.stats.mark_counts_committed();
    }

    /// Returns `true` for an endless run that uses no packs and is not a replay.
    fn is_leaderboard_eligible(&self) -> bool {
        RunKind::from_launch(&self.run.launch).is_endless()
            && self.run.launch.packs.is_empty()
            && !self.run.is_replay()
    }
}

/// Writes `Finished` with the result details once the hero has no health or reaches the finish.
pub(crate) fn finish_run_if_over(
    mut summary: RunSummary,
    courses: Res<ShortCourses>,
    progress: Res<RunnerProgress>,
    struck_hazards: Query<&Piece, With<Struck>>,
    mut results: MessageWriter<Finished>,
) {
    if summary.hero.0.0 > 0 && !summary.has_reached_finish() {
        return;
    }
    let medals = summary.compute_medals();
    summary.stats.record_maximum(RunStat::Medals, medals.len() as u32);
    let RunSummary { run, streak, stats, .. } = &summary;
    let metres = stats.get_count(RunStat::Metres, None);
    let mut details = match RunKind::from_launch(&run.launch) {
        RunKind::Short => {
            vec![("Coins", format!("{} of {}", streak.coin_count, stats.course_coin_count))]
        }
        _ => vec![("Distance", format!("{metres} m")), ("Coins", streak.coin_count.to_string())],
    };
    let fatal_hazard = struck_hazards
        .iter()
        .max_by_key(|piece| piece.arrival)
        .filter(|_| !summary.has_reached_finish());
    if let Some(piece) = fatal_hazard {
        details.insert(0, ("Killed by", format!("the {}", piece.kind.name.replace('_', " "))));
    }
    details.extend((!medals.is_empty()).then(|| ("Medals", format_medals(&medals))));
    let leaderboard_index =
        progress.find_leaderboard_index(run.score).filter(|_| summary.is_leaderboard_eligible());
    details.extend(
        leaderboard_index
            .map(|leaderboard_index| ("Top ten", format!("number {}", leaderboard_index + 1))),
    );
    let missions = summary.active_missions.format_status_lines(&summary.missions, &progress, stats);
    details.extend(missions.into_iter().map(|line| ("Mission", line)));
    let outcome = if summary.has_reached_finish() { Outcome::Won } else { Outcome::Lost };
    results.write(Finished {
        details,
        next_launch: create_next_launch(run, outcome, &courses),
        ..outcome.into()
    });
}

/// Formats the medals in `won`, followed by the missed ones in parentheses.
fn format_medals(won: &[Medal]) -> String {
    let join_names = |is_won: bool| {
        let medals = Medal::ALL.into_iter().filter(|medal| won.contains(medal) == is_won);
        medals.map(Medal::name).collect::<Vec<_>>().join(", ")
    };
    let won_names = join_names(true);
    let missed_names = join_names(false);
    if missed_names.is_empty() {
        won_names
    } else {
        format!("{won_names} (missed: {missed_names})")
    }
}

/// Returns the label and `Launch` of the follow-up run that the result screen offers, if any.
fn create_next_launch(
    run: &Run,
    outcome: Outcome,
    courses: &ShortCourses,
) -> Option<(String, Launch)> {
    match RunKind::from_launch(&run.launch) {
        RunKind::Endless => {
            Some(("New run".to_owned(), choices::create_launch("endless", run.derive_next_seed())))
        }
        RunKind::Short if outcome == Outcome::Won => {
            let name = courses.iter_names().skip_while(|&name| name != run.launch.level).nth(1)?;
            Some((
                format!("Next: {}", choices::format_title(name)),
                choices::create_launch(name, 0),
            ))
        }
        _ => None,
    }
}

/// Commits coins and mission counts on `Closing`, because a restarted or abandoned run may never
/// trigger `Ended`.
fn commit_partial_run(_: On<Closing>, mut summary: If<RunSummary>, mut store: ProgressStore) {
    if summary.should_save_progress() && !summary.stats.is_fully_committed() {
        store.update_progress(|progress| summary.commit_stats(progress));
    }
}

/// Commits a finished run's coins, mission counts, medals, best distance and leaderboard entry,
/// unless it is a replay or unranked. Shows a notice if a colour is available to purchase.
fn commit_finished_run(
    _: On<Ended>,
    mut summary: If<RunSummary>,
    colours: Res<HeroColourRegistry>,
    mut store: ProgressStore,
) {
    if !summary.should_save_progress() {
        return;
    }
    let RunSummary { run, stats, .. } = &*summary;
    let metres = stats.get_count(RunStat::Metres, None);
    // Check the outcome: `run.tick` has advanced, so `has_reached_finish` is also true after a death one
    // tick before the finish.
    let medals =
        if run.outcome() == Some(Outcome::Won) { summary.compute_medals() } else { Vec::new() };
    store.update_progress(|progress| {
        summary.commit_stats(progress);
        let run = &summary.run;
        if !medals.is_empty() {
            progress.medals.entry(run.launch.level.clone()).or_default().extend(medals);
        }
        if summary.is_leaderboard_eligible() {
            progress.best_distance_metres = progress.best_distance_metres.max(metres);
            if let Some(leaderboard_index) = progress.find_leaderboard_index(run.score) {
                progress.leaderboard.insert(
                    leaderboard_index,
                    LeaderboardEntry {
                        score: run.score,
                        metres,
                        date: SeedOverride::compute_daily_seed().0,
                    },
                );
                progress.leaderboard.truncate(MAX_LEADERBOARD_ENTRIES);
            }
        }
    });
    if colours.iter().any(|colour| colour.is_newly_available(&store.progress)) {
        store.notices.write(Notice::Info("New colour available in the Colours menu".to_owned()));
    }
}

fn build_leaderboard_page(progress: Res<RunnerProgress>) -> Vec<MenuRow> {
    let create_row = |(rank, entry): (usize, &LeaderboardEntry)| {
        MenuRow::new(format!("{rank:2}  {:7} points", entry.score))
            .with_value(format!("{} m   {}", entry.metres, entry.date))
    };
    (1..).zip(&progress.leaderboard).map(create_row).collect()
}
