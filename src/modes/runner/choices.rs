//! Level selection: the classic course, endless and daily runs, and short courses.

use bevy::prelude::*;

use super::{
    MODE, ShortCourses,
    progression::progress::{Medal, RunnerProgress},
};
use crate::engine::{Choice, Launch, SeedOverride};

/// The score at which the classic course spawns its finish line.
pub(super) const TARGET_SCORE: u32 = 12_000;
/// Level revision of endless runs. Increment it when a change makes old scores incomparable.
const ENDLESS_LEVEL_REVISION: u32 = 2;

/// The category of a runner level, which selects its course generator and end condition.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RunKind {
    Classic,
    Endless,
    Daily,
    Short,
}

impl RunKind {
    /// Parses a stored level name. `level` is `course`, `endless` or `daily`, optionally followed
    /// by a seed or date. Any other non-empty value is the name of a short course.
    pub fn from_level_name(level: &str) -> Self {
        match level.split(' ').next() {
            None | Some("" | "course") => Self::Classic,
            Some("endless") => Self::Endless,
            Some("daily") => Self::Daily,
            Some(_) => Self::Short,
        }
    }

    pub fn from_launch(launch: &Launch) -> Self {
        Self::from_level_name(&launch.level)
    }

    pub fn is_endless(self) -> bool {
        matches!(self, Self::Endless | Self::Daily)
    }
}

/// Returns the `--level` value that selects the level of `launch`.
pub(super) fn get_level_name(launch: &Launch) -> &str {
    match RunKind::from_launch(launch) {
        RunKind::Classic => "course",
        RunKind::Endless => "endless",
        RunKind::Daily => "daily",
        RunKind::Short => &launch.level,
    }
}

/// Builds the `Launch` for `level` and `seed`, including its title and level revision.
pub(super) fn create_launch(level: &str, seed: u64) -> Launch {
    let run_kind = RunKind::from_level_name(level);
    let level_revision = run_kind.is_endless().then_some(ENDLESS_LEVEL_REVISION);
    let title = match run_kind {
        RunKind::Classic => format!("Classic {level}"),
        RunKind::Daily => level.replace("daily", "Daily"),
        RunKind::Endless | RunKind::Short => format_title(level),
    };
    Launch { level: level.to_owned(), title, seed, level_revision, ..Launch::new(MODE) }
}

/// Converts a kebab-case `name` to a display title: `high-road` becomes `High road`.
pub(super) fn format_title(name: &str) -> String {
    name.chars()
        .take(1)
        .flat_map(char::to_uppercase)
        .chain(name.replace('-', " ").chars().skip(1))
        .collect()
}

/// Returns the level menu entries. Finishing a short course unlocks the next one.
pub(super) fn list_choices(
    seed: Res<SeedOverride>,
    courses: Res<ShortCourses>,
    progress: Res<RunnerProgress>,
) -> Vec<Choice> {
    let create_choice = |label: &str, description: String, level: &str, seed| {
        let launch = create_launch(level, seed);
        Choice {
            label: label.to_owned(),
            name: Some(get_level_name(&launch).to_owned()),
            description,
            launch,
            ..default()
        }
    };
    // The classic course defaults to seed 0, so that players can memorise it and race its ghost.
    let classic_seed = seed.0.unwrap_or(0);
    let classic_level =
        if classic_seed == 0 { "course".to_owned() } else { format!("course {classic_seed}") };
    let (today, daily_seed) = SeedOverride::compute_daily_seed();
    let mut choices = vec![
        create_choice(
            "Classic course",
            format!("Score {TARGET_SCORE} points to reach the finish."),
            &classic_level,
            classic_seed,
        ),
        create_choice(
            "Endless",
            "A new run that never ends.".to_owned(),
            "endless",
            seed.get_or_generate_seed(),
        ),
        create_choice(
            "Daily",
            format!("The same endless run for everyone on {today}."),
            &format!("daily {today}"),
            daily_seed,
        ),
    ];
    let mut is_unlocked = true;
    for (number, course) in (1..).zip(courses.iter()) {
        let has_medal = |medal| progress.has_medal(&course.name, medal);
        let medals =
            String::from_iter(Medal::ALL.map(|medal| if has_medal(medal) { '♦' } else { '-' }));
        let label = match has_medal(Medal::Finish) {
            true => format!("{number:<2} {:16} {medals}", format_title(&course.name)),
            false => format!("{number:<2} {}", format_title(&course.name)),
        };
        let missing_medals: Vec<_> =
            Medal::ALL.into_iter().filter(|&medal| !has_medal(medal)).map(Medal::name).collect();
        let description = match missing_medals.is_empty() {
            true => "You have all three medals.".to_owned(),
            false => {
                format!(
                    "In the {}. Medals to win: {}.",
                    course.landscape.name(),
                    missing_medals.join(", ")
                )
            }
        };
        choices.push(Choice {
            is_locked: !is_unlocked && !has_medal(Medal::Finish),
            is_highlighted: is_unlocked && !has_medal(Medal::Finish),
            ..create_choice(&label, description, &course.name, 0)
        });
        is_unlocked = has_medal(Medal::Finish);
    }
    choices
}
