//! Builds the entries of the level selection menu.

use bevy::prelude::*;
use indexmap::IndexSet;

use super::{
    descent,
    level_registry::{LevelRegistry, TITLE_LEVEL_NAME},
    progression::CampaignParams,
};
use crate::{
    engine::{Choice, HighScores, Launch, SeedOverride},
    formats::{LEVEL_EXTENSIONS, LevelReader},
    modes::maze::MODE,
    storage::HomeDirectory,
};

/// Returns the menu entries in display order: the descent, the campaign, pack levels, other
/// built-in levels, and level files in the home directory.
pub(crate) fn list_level_choices(
    campaign: CampaignParams,
    scores: Res<HighScores>,
    seed_override: Res<SeedOverride>,
    home_directory: Option<Res<HomeDirectory>>,
) -> Vec<Choice> {
    let levels = &campaign.levels;
    let seed = seed_override.0.unwrap_or(0);
    let mut choices = Vec::from(descent::list_descent_choices(*seed_override, &campaign.gallery));
    choices.extend(campaign.list_choices(&scores, seed));

    let pack_levels: IndexSet<&String> =
        levels.levels_by_pack.iter().flat_map(|(_, names)| names).collect();
    let built_in_levels = levels.files.keys().filter(|name| !pack_levels.contains(name));
    let is_bonus_level =
        |name| levels.episodes.iter().any(|episode| episode.bonus_levels.contains(name));
    let standalone_levels = pack_levels.iter().copied().chain(built_in_levels).filter(|&name| {
        name != TITLE_LEVEL_NAME && levels.find_episode(name).is_none() && !is_bonus_level(name)
    });
    choices.extend(standalone_levels.map(|name| levels.create_choice(name, seed)));

    // PNG files are levels only in the `mazes` directory. Elsewhere they are textures or sprites.
    let list_level_files = |directory: &HomeDirectory| {
        [
            directory.list_files(&["", "levels"], &["txt", "map", "cub", "ber"]),
            directory.list_files(&["mazes"], &LEVEL_EXTENSIONS),
        ]
    };
    for path in home_directory.iter().flat_map(|directory| list_level_files(directory)).flatten() {
        choices.push(Choice {
            label: LevelReader::read_display_name(&path),
            description: format!(
                "From {}, in your home directory.",
                path.file_name().unwrap_or_default().display()
            ),
            launch: Launch::new(MODE),
            path: Some(path),
            ..default()
        });
    }
    choices
}

/// Returns the menu entry for the first uncompleted level of the pack `pack_name`, or for its first
/// level if all are completed.
///
/// Campaign levels precede standalone levels. Returns `None` if the pack is not loaded or has no
/// levels.
///
/// # Panics
///
/// Panics if the engine and [`MazePlugin`](crate::modes::maze::MazePlugin) have not been added to
/// `world`.
pub fn find_pack_start_level(world: &World, pack_name: &str) -> Option<Choice> {
    let levels = world.resource::<LevelRegistry>();
    let scores = world.resource::<HighScores>();
    let (_, pack_levels) =
        levels.levels_by_pack.iter().rev().find(|(name, _)| name == pack_name)?;
    let campaign_levels = levels
        .episodes
        .iter()
        .flat_map(|episode| &episode.levels)
        .filter(|name| pack_levels.contains(name));
    let standalone_levels = pack_levels.iter().filter(|name| levels.find_episode(name).is_none());
    let name =
        campaign_levels.chain(standalone_levels).min_by_key(|name| scores.has_won(MODE, name))?;
    Some(levels.create_choice(name, world.resource::<SeedOverride>().0.unwrap_or(0)))
}
