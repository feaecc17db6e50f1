//! The registry of levels, campaign episodes and descent themes loaded from packs.

use std::collections::BTreeMap;

use bevy::prelude::*;

use super::{
    descent::{DAILY_LEVEL_NAME, ENDLESS_LEVEL_NAME},
    episodes::{Episode, StoryDefinition, validate_campaign},
    generator::generate_legend_and_grid,
    level_metadata::{compute_natural_sort_key, format_level_title, parse_level_description},
};
use crate::{
    engine::{Choice, Launch},
    formats::LevelReader,
    modes::maze::MODE,
    packs::{Pack, PackReader, RegisterPackContent, ValidationLevel},
    storage::{Diagnostic, Source},
};

pub(super) fn plugin(app: &mut App) {
    app.register_registry(LevelRegistry::default(), load_pack_levels);
}

/// The name of the level rendered as the main menu's background.
pub(crate) const TITLE_LEVEL_NAME: &str = "title";

/// The levels, campaign and descent themes of the built-in pack and all enabled packs.
#[derive(Resource, Clone, Default)]
pub(crate) struct LevelRegistry {
    /// Level files, keyed by level name.
    pub files: BTreeMap<String, Source>,
    /// Each pack's name with its level names in natural sort order. Built-in levels are excluded.
    pub levels_by_pack: Vec<(String, Vec<String>)>,
    /// Display titles of the levels in `levels_by_pack`, keyed by level name.
    titles: BTreeMap<String, String>,
    pub episodes: Vec<Episode>,
    pub ending: Option<StoryDefinition>,
    /// TOML headers for generated floors, keyed by theme name. Successive depths cycle through
    /// them.
    pub themes: BTreeMap<String, Source>,
}

impl LevelRegistry {
    /// Returns the file of the level `name` as stored in a [`Launch`]: in memory, with its path
    /// reduced to the file name. Returns `None` if `name` is not registered.
    pub fn find_source(&self, name: &str) -> Option<Source> {
        let file = self.files.get(name)?;
        Some(Source { path: file.path.file_name()?.into(), is_on_disk: false, ..file.clone() })
    }

    /// Returns the episode that lists `name` as a main or secret level.
    pub fn find_episode(&self, name: &str) -> Option<&Episode> {
        self.episodes.iter().find(|episode| {
            episode.levels.iter().chain(&episode.secret_levels).any(|level| level == name)
        })
    }

    /// Returns the non-campaign level names of the last pack that contains the level `name`.
    pub fn list_pack_levels(&self, name: &str) -> Vec<&str> {
        let pack_entry = self
            .levels_by_pack
            .iter()
            .rev()
            .find(|(_, names)| names.iter().any(|level| level == name));
        let names = pack_entry.into_iter().flat_map(|(_, names)| names).map(String::as_str);
        names.filter(|name| self.find_episode(name).is_none()).collect()
    }

    /// Returns the display title of the level `name`, derived from `name` if none is registered.
    pub fn resolve_title(&self, name: &str) -> String {
        self.titles.get(name).cloned().unwrap_or_else(|| format_level_title(name))
    }

    /// Creates an unlocked menu entry that launches the level `name` with `seed`.
    pub fn create_choice(&self, name: &str, seed: u64) -> Choice {
        let file = self.find_source(name);
        // Only built-in levels need a checksum: a pack's ID already distinguishes its revisions.
        let level_revision =
            self.files.get(name).filter(|file| is_built_in(file)).map(Source::compute_checksum);
        let description = file.as_ref().and_then(parse_level_description).unwrap_or_default();
        let title = self.resolve_title(name);
        let launch = Launch {
            level: name.to_owned(),
            title: title.clone(),
            file,
            seed,
            level_revision,
            ..Launch::new(MODE)
        };
        Choice { label: title, description, launch, ..default() }
    }
}

fn is_built_in(file: &Source) -> bool {
    !file.is_on_disk
        && Pack::get_built_in_pack().iter_files().any(|built_in| built_in.path == file.path)
}

/// Adds the levels, campaign and themes of `pack` to `levels`, replacing entries of the same name.
/// At [`ValidationLevel::Full`], also runs [`validate_all_levels`] if `pack` has no errors so far.
fn load_pack_levels(levels: &mut LevelRegistry, pack: &mut PackReader, world: &World) {
    let mut level_names = Vec::new();
    for (name, file) in pack.take_files("levels", &["txt", "map"]) {
        if [ENDLESS_LEVEL_NAME, DAILY_LEVEL_NAME].contains(&&*name) {
            let message = format!("level name {name:?} is reserved for the descent");
            pack.report_error(Diagnostic::new(message).into_file_error(&file.path));
        }
        let is_override = levels.files.insert(name.clone(), file.clone()).is_some();
        pack.record_item("level", &name, is_override);
        if !is_built_in(file) && name != TITLE_LEVEL_NAME {
            let title =
                LevelReader::parse_level_name(file).unwrap_or_else(|| format_level_title(&name));
            levels.titles.insert(name.clone(), title);
            level_names.push(name);
        }
    }
    level_names.sort_by_cached_key(|name| compute_natural_sort_key(name));
    levels.levels_by_pack.push((pack.pack().id().name.clone(), level_names));
    if let Some(campaign) = pack.read_table("campaign.toml", |file, validator| {
        validate_campaign(file, levels, validator, world)
    }) {
        pack.record_item("list", "campaign", true);
        levels.episodes = campaign.episodes;
        levels.ending = campaign.ending;
    }
    for (name, file) in pack.take_files("endless", &["toml"]) {
        let is_override = levels.themes.insert(name.clone(), file.clone()).is_some();
        pack.record_item("theme", &name, is_override);
    }
    if pack.validation_level == ValidationLevel::Full && !pack.has_errors() {
        validate_all_levels(levels, pack, world);
    }
}

/// Parses and solves every level, and one generated floor per theme, reporting errors to `pack`.
/// Levels from other packs are included, since `pack` may redefine symbols that they use.
fn validate_all_levels(levels: &LevelRegistry, pack: &mut PackReader, world: &World) {
    let reader = LevelReader { things: world.resource(), gallery: world.resource() };
    let generated_floors = levels.themes.values().map(|theme| {
        let header = theme.decode_text().unwrap_or_default();
        let text = format!("{header}\n{}", generate_legend_and_grid(0, 4, &[]));
        Source { bytes: text.into_bytes().into(), ..theme.clone() }
    });
    for file in levels.files.values().cloned().chain(generated_floors) {
        let level = reader.read(&file, default());
        if let Err(error) = level.and_then(|level| LevelReader::check_solvability(&level, &file)) {
            let hint = if is_built_in(&file) {
                ". This built-in level uses a thing or symbol that the pack overrides"
            } else {
                ""
            };
            let cause = format!("{}{hint}", error.diagnostic.cause);
            pack.report_error(Diagnostic { cause, ..error.diagnostic }.into_file_error(error.path));
        }
    }
}
