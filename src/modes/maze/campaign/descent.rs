//! The descent: a permadeath sequence of procedurally generated floors, with one upgrade between
//! consecutive floors.

use std::sync::Arc;

use bevy::prelude::*;
use rand::seq::SliceRandom;
use rand_pcg::Pcg32;

use super::{
    generator::{UpgradeOffer, generate_legend_and_grid},
    level_registry::LevelRegistry,
    loadout::{CumulativeStats, LOADOUT},
};
use crate::{
    engine::{Choice, Finished, Launch, Outcome, Run, SeedOverride, StoryPage},
    formats::Gallery,
    modes::maze::{
        DIFFICULTY, MODE, Upgrades,
        launch_options::{CARRIED_SCORE, DEPTH},
        level::stats::LevelStats,
        player::upgrades::format_upgrade_description,
    },
    storage::Source,
    world::{ThingKind, ThingKinds},
};

/// The `--level` value for a descent with a random seed.
pub(crate) const ENDLESS_LEVEL_NAME: &str = "endless";
/// The `--level` value for a descent seeded by the current date.
pub(crate) const DAILY_LEVEL_NAME: &str = "daily";
const ENDLESS_TITLE: &str = "The Descent";
const DAILY_TITLE: &str = "The Daily Descent";
const INTRODUCTION_TEXT: &str = "You have one life, and you keep what you carry. Between floors \
    you take one upgrade of three. A boss waits on every fifth.";
pub(crate) const DESCENT_MUSIC: &str = "music_descent";
/// Increment this when a change makes new scores incomparable with stored ones.
const DESCENT_REVISION: u32 = 2;
const UPGRADE_OFFER_COUNT: usize = 3;
const MAX_WALL_TEXT_CHARS: usize = 80;

/// Returns whether `launch` names the endless or daily descent, or has neither a level nor a file.
pub(crate) fn is_descent(launch: &Launch) -> bool {
    launch.level == ENDLESS_LEVEL_NAME
        || is_daily(launch)
        || (launch.file.is_none() && launch.level.is_empty())
}

fn is_daily(launch: &Launch) -> bool {
    launch.level.split_once(' ').is_some_and(|(name, date)| {
        name == DAILY_LEVEL_NAME && date.parse::<jiff::civil::Date>().is_ok()
    })
}

/// Returns the [`DEPTH`] option of `launch`, clamped to `1..=9999`. The default is 1.
pub(crate) fn read_depth(launch: &Launch) -> u32 {
    launch.parse_option(DEPTH).unwrap_or(1).clamp(1, 9999)
}

/// Returns the display title for `launch`, such as `The Descent, depth 3`.
pub(crate) fn format_floor_title(launch: &Launch) -> String {
    let title = if is_daily(launch) { DAILY_TITLE } else { ENDLESS_TITLE };
    format!("{title}, depth {}", read_depth(launch))
}

/// Creates the launch for depth 1 of the descent named `level`, with `seed`.
pub(crate) fn create_first_floor_launch(level: &str, seed: u64) -> Launch {
    Launch {
        level: level.to_owned(),
        seed,
        level_revision: Some(DESCENT_REVISION),
        ..Launch::new(MODE)
    }
}

/// Returns the menu entries for the endless and daily descents. Only the endless descent uses
/// `seed_override`.
pub(crate) fn list_descent_choices(seed_override: SeedOverride, gallery: &Gallery) -> [Choice; 2] {
    let (date, daily_seed) = SeedOverride::compute_daily_seed();
    let create_choice = |label: &str, description: String, name: &str, launch| {
        let story = StoryPage {
            title: label.to_owned(),
            text: INTRODUCTION_TEXT.to_owned(),
            background: Some(gallery.get("story_descent").clone()),
            ..default()
        };
        Choice {
            label: label.to_owned(),
            name: Some(name.to_owned()),
            description,
            launch,
            prompted_setting: Some(DIFFICULTY),
            story: Some(story),
            ..default()
        }
    };
    [
        create_choice(
            ENDLESS_TITLE,
            "New floors that get harder the deeper you go.".to_owned(),
            ENDLESS_LEVEL_NAME,
            create_first_floor_launch(ENDLESS_LEVEL_NAME, seed_override.get_or_generate_seed()),
        ),
        create_choice(
            DAILY_TITLE,
            format!("The same floors for everyone on {date}."),
            DAILY_LEVEL_NAME,
            create_first_floor_launch(&format!("{DAILY_LEVEL_NAME} {date}"), daily_seed),
        ),
    ]
}

/// Generates the level file for the seed and depth of `launch`: a theme header followed by a
/// generated grid.
pub(crate) fn generate_floor(
    levels: &LevelRegistry,
    things: &ThingKinds,
    launch: &Launch,
) -> Source {
    let depth = read_depth(launch);
    let theme = levels.themes.values().cycle().nth(depth as usize - 1);
    let header = theme.and_then(|theme| theme.decode_text().ok()).unwrap_or_default();
    let offers = if depth > 1 { choose_upgrade_offers(things, launch) } else { Vec::new() };
    let grid = generate_legend_and_grid(launch.seed, depth, &offers);
    Source::named(
        format!("depth-{depth}.txt"),
        format!("name = \"Depth {depth}\"\n{}\n{grid}", header.trim_end()),
    )
}

/// Samples up to [`UPGRADE_OFFER_COUNT`] upgrades, using the seed and depth of `launch`. Unique
/// upgrades already in its loadout are excluded.
fn choose_upgrade_offers(things: &ThingKinds, launch: &Launch) -> Vec<UpgradeOffer> {
    let acquired_names =
        launch.parse_option(LOADOUT).map_or_default(|loadout| loadout.0.upgrades.acquired_names);
    let mut candidates: Vec<_> =
        things.iter().filter_map(|kind| Some((kind, kind.upgrade.as_ref()?))).collect();
    candidates.shuffle(&mut Pcg32::new(launch.seed, read_depth(launch).into()));
    candidates
        .retain(|(kind, upgrade)| !(upgrade.is_unique && acquired_names.contains(&kind.name)));
    let create_offer = |(kind, _): (&Arc<ThingKind>, _)| {
        let description = format_upgrade_description(kind)?;
        Some(UpgradeOffer {
            thing_name: kind.name.clone(),
            wall_text: description.chars().take(MAX_WALL_TEXT_CHARS).collect(),
        })
    };
    candidates.into_iter().filter_map(create_offer).take(UPGRADE_OFFER_COUNT).collect()
}

/// Returns the result screen label and the launch for the floor after `launch`, which starts with
/// `score` points.
pub(crate) fn create_next_floor_launch(launch: &Launch, score: u32) -> (String, Launch) {
    let next_depth = read_depth(launch) + 1;
    let launch = launch.clone().with(DEPTH, next_depth).with(CARRIED_SCORE, score);
    (
        format!("Down to depth {next_depth}"),
        Launch { file: None, title: format_floor_title(&launch), ..launch },
    )
}

/// Builds the result of a descent `run` in which the player died. Its next launch starts at
/// depth 1, with a new seed unless the descent is daily.
pub(crate) fn build_loss_result(run: &Run, stats: &LevelStats, upgrades: &Upgrades) -> Finished {
    let launch = &run.launch;
    let totals = CumulativeStats::from_finished_run(run, stats, 0);
    let mut details = vec![
        ("Depth", read_depth(launch).to_string()),
        ("Total", format!("{} kills in {}", totals.kill_count(), totals.format_time())),
    ];
    if !upgrades.acquired_names.is_empty() {
        details.push(("Upgrades", upgrades.acquired_names.join(", ").replace('_', " ")));
    }
    let (label, next_launch) = if is_daily(launch) {
        ("Retry daily descent", create_first_floor_launch(&launch.level, launch.seed))
    } else {
        ("New descent", create_first_floor_launch(ENDLESS_LEVEL_NAME, run.derive_next_seed()))
    };
    Finished { details, next_launch: Some((label.to_owned(), next_launch)), ..Outcome::Lost.into() }
}
