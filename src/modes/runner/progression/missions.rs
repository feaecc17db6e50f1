//! Missions, loaded from `assets/missions.toml` and from packs. Three are active at a time.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    progress::{Medal, RunnerProgress},
    progress_store::ProgressStore,
    run_stats::{RunStat, RunStats},
};
use crate::{
    content::{ContentKind, Id, Registry},
    engine::{GameSystems, Notice, PlaySound, Ranking, RegisterSaved, Run},
    modes::runner::{MODE, PieceKind, PieceKinds, score::MAX_MULTIPLIER},
    packs::{PackReader, RegisterPackContent},
    ui::{MenuRow, MenuSection, RegisterPage},
};

pub(super) fn plugin(app: &mut App) {
    app.register_registry(MissionRegistry::default(), load_missions)
        .register_rows(MenuSection::list_mode_sections(MODE), list_missions_submenu_rows)
        .add_systems(Update, complete_missions.in_set(MODE.set(GameSystems::Watch)))
        .register_saved(MODE)
        .resource::<ActiveMissions>("missions");
}

fn list_missions_submenu_rows() -> Vec<MenuRow> {
    vec![MenuRow::new("Missions").with_submenu(build_missions_page)]
}

const MAX_ACTIVE_MISSIONS: usize = 3;

/// An objective that is complete when `stat` reaches `goal`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Mission {
    name: String,
    /// The objective text shown to the player.
    text: String,
    #[serde(rename = "count")]
    stat: RunStat,
    /// The piece kind to count, or `None` for all kinds.
    #[serde(rename = "of")]
    piece_kind: Option<Id>,
    goal: u32,
    #[serde(default)]
    in_one_run: bool,
}

impl ContentKind for Mission {
    const TYPE_NAME: &str = "mission";

    fn name(&self) -> &str {
        &self.name
    }
}

pub(crate) type MissionRegistry = Registry<Mission>;

/// The names of the missions that were active at the start of the current run.
#[derive(Resource, Default, Serialize, Deserialize)]
pub(crate) struct ActiveMissions(Vec<String>);

impl Mission {
    /// Returns the count towards `goal`, combining the stored `progress` with the current run's
    /// `stats`.
    fn compute_count(&self, progress: &RunnerProgress, stats: &RunStats) -> u32 {
        let stored_count = progress.mission_counts.get(&self.name).copied().unwrap_or(0);
        match self.in_one_run {
            true => stored_count.max(stats.get_count(self.stat, self.piece_kind)),
            false => {
                stored_count.saturating_add(stats.get_uncommitted_count(self.stat, self.piece_kind))
            }
        }
    }

    fn format_status(&self, progress: &RunnerProgress, stats: &RunStats) -> String {
        let count = self.compute_count(progress, stats);
        match count >= self.goal || progress.completed_missions.contains(&self.name) {
            true => "done!".to_owned(),
            false => format!("{count} of {}", self.goal),
        }
    }
}

impl ActiveMissions {
    /// Selects the first `MAX_ACTIVE_MISSIONS` missions that are incomplete in `progress`.
    pub fn select_incomplete_missions(
        missions: &MissionRegistry,
        progress: &RunnerProgress,
    ) -> Self {
        let incomplete =
            missions.iter_names().filter(|&name| !progress.completed_missions.contains(name));
        Self(incomplete.take(MAX_ACTIVE_MISSIONS).map(str::to_owned).collect())
    }

    fn iter_missions<'a>(
        &'a self,
        missions: &'a MissionRegistry,
    ) -> impl Iterator<Item = &'a Mission> {
        self.0.iter().filter_map(|name| missions.find_by_name(name)).map(|mission| &**mission)
    }

    /// Formats one status line per active mission for the result screen.
    pub fn format_status_lines(
        &self,
        missions: &MissionRegistry,
        progress: &RunnerProgress,
        stats: &RunStats,
    ) -> Vec<String> {
        self.iter_missions(missions)
            .map(|mission| format!("{}: {}", mission.text, mission.format_status(progress, stats)))
            .collect()
    }

    /// Commits the `stats` of a finished or abandoned run to each active mission in `progress`.
    pub fn commit_mission_counts(
        &self,
        missions: &MissionRegistry,
        progress: &mut RunnerProgress,
        stats: &RunStats,
    ) {
        for mission in self.iter_missions(missions) {
            let count = mission.compute_count(progress, stats);
            if count >= mission.goal || progress.completed_missions.contains(&mission.name) {
                progress.completed_missions.insert(mission.name.clone());
                progress.mission_counts.remove(&mission.name);
            } else {
                progress.mission_counts.insert(mission.name.clone(), count);
            }
        }
    }
}

fn load_missions(missions: &mut MissionRegistry, pack: &mut PackReader, world: &World) {
    pack.read_entries("missions.toml", missions, |mission, entry| {
        let max_goal = match mission.stat {
            RunStat::Medals if mission.in_one_run => Medal::ALL.len() as u32,
            RunStat::Multiplier if mission.in_one_run => MAX_MULTIPLIER,
            _ => 1_000_000,
        };
        entry.validate_range("goal", mission.goal, 1..=max_goal);
        if let Some(name) = mission.piece_kind {
            let kinds = world.resource::<PieceKinds>();
            entry.validate_reference("of", "piece", &name, kinds.iter_names());
            if let Some(message) = kinds
                .find_by_name(&name)
                .and_then(|kind| find_unreachable_stat_error(mission.stat, kind))
            {
                entry.report_error("of", message);
            }
        }
    });
}

/// Returns an error message if `stat` can never increase for the piece `kind`. Such a mission would
/// occupy an active slot permanently.
fn find_unreachable_stat_error(stat: RunStat, kind: &PieceKind) -> Option<&'static str> {
    let (is_possible, message) = match stat {
        RunStat::HazardsCleared => (kind.is_hazard(), "`cleared` requires a piece with `damage`"),
        RunStat::NearMisses => (
            kind.is_hazard() && kind.terrain.is_none(),
            "`near_misses` requires a piece with `damage` and no `footing`",
        ),
        RunStat::Bounces => (kind.launch_speed > 0, "`bounces` requires a piece with `launch`"),
        RunStat::Prizes => (kind.is_prize, "`prizes` requires a piece with `prize = true`"),
        _ => (false, "`of` requires `cleared`, `near_misses`, `bounces` or `prizes`"),
    };
    (!is_possible).then_some(message)
}

/// Marks each active mission that has reached its goal as complete, saves the progress, and shows a
/// notice with a sound. Does nothing if the run is over or unranked.
fn complete_missions(
    run: Res<Run>,
    missions: Res<MissionRegistry>,
    active_missions: Res<ActiveMissions>,
    stats: Res<RunStats>,
    mut store: ProgressStore,
    mut sounds: MessageWriter<PlaySound>,
) {
    for mission in active_missions
        .iter_missions(&missions)
        .filter(|_| !run.is_over() && run.ranking != Ranking::Unranked)
    {
        if !store.progress.completed_missions.contains(&mission.name)
            && mission.compute_count(&store.progress, &stats) >= mission.goal
        {
            store.update_progress(|progress| {
                progress.completed_missions.insert(mission.name.clone());
                progress.mission_counts.remove(&mission.name);
            });
            store.notices.write(Notice::Info(format!("Mission complete: {}", mission.text)));
            sounds.write(PlaySound::new("medal"));
        }
    }
}

fn build_missions_page(
    missions: Res<MissionRegistry>,
    progress: Res<RunnerProgress>,
    run: Option<Res<Run>>,
    active_missions: Option<Res<ActiveMissions>>,
    stats: Option<Res<RunStats>>,
) -> Vec<MenuRow> {
    let next_missions = ActiveMissions::select_incomplete_missions(&missions, &progress);
    let empty_stats = RunStats::default();
    let current_run = active_missions
        .as_deref()
        .zip(stats.as_deref())
        .filter(|_| run.is_some_and(|run| !run.is_over() && !run.is_replay()));
    let (active_missions, stats) = current_run.unwrap_or((&next_missions, &empty_stats));
    let rows = active_missions.iter_missions(&missions).map(|mission| {
        MenuRow::new(&mission.text).with_value(mission.format_status(&progress, stats))
    });
    let completed_count =
        missions.iter_names().filter(|&name| progress.completed_missions.contains(name)).count();
    let total_row = MenuRow::new("Completed")
        .with_value(format!("{completed_count} of {}", missions.iter_names().count()));
    rows.chain([MenuRow::new(""), total_row]).collect()
}
