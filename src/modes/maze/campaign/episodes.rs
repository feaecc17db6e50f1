//! The schema and validation of `campaign.toml`.

use bevy::prelude::*;
use serde::Deserialize;

use super::level_registry::LevelRegistry;
use crate::{
    content::Id,
    formats::Gallery,
    packs::{EntryValidator, SoundRegistry},
};

/// An `[[episode]]` table: a sequence of levels with an introductory story page.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Episode {
    name: String,
    story: String,
    picture: Option<Id>,
    pub music: Option<Id>,
    /// The main levels, in unlock order. Validation guarantees at least one.
    pub levels: Vec<String>,
    /// Levels reachable only through an exit's `leads_to` key.
    #[serde(rename = "secrets")]
    pub secret_levels: Vec<String>,
    /// Levels outside the story, unlocked by completing the episode.
    #[serde(rename = "extras")]
    pub bonus_levels: Vec<String>,
}

/// The content of a story page, shown before an episode or after the last one.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct StoryDefinition {
    pub name: String,
    #[serde(rename = "story")]
    pub text: String,
    pub picture: Option<Id>,
    pub music: Option<Id>,
}

impl Episode {
    pub fn to_story_definition(&self) -> StoryDefinition {
        let Self { name, story, picture, music, .. } = self.clone();
        StoryDefinition { name, text: story, picture, music }
    }
}

/// The root table of `campaign.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CampaignFile {
    #[serde(rename = "episode")]
    pub episodes: Vec<Episode>,
    pub ending: Option<StoryDefinition>,
}

/// Reports to `validator` each empty episode, duplicate level, and unknown level, picture or sound
/// in `file`.
pub(crate) fn validate_campaign(
    file: &CampaignFile,
    levels: &LevelRegistry,
    validator: &mut EntryValidator,
    world: &World,
) {
    let mut seen_names = Vec::new();
    for (episode_index, episode) in file.episodes.iter().enumerate() {
        let episode_path = format!("episode.{episode_index}");
        if episode.levels.is_empty() {
            validator.report_error(&episode_path, "`levels` must contain at least one level");
        }
        for (key, names) in [
            ("levels", &episode.levels),
            ("secrets", &episode.secret_levels),
            ("extras", &episode.bonus_levels),
        ] {
            for (index, name) in names.iter().enumerate() {
                let path = format!("{episode_path}.{key}.{index}");
                let known_names = levels.files.keys().map(String::as_str);
                validator.validate_reference(&path, "level", name, known_names);
                if seen_names.contains(&name) {
                    validator.report_error(&path, format!("{name:?} is listed twice"));
                }
                seen_names.push(name);
            }
        }
    }
    let introductions = file
        .episodes
        .iter()
        .enumerate()
        .map(|(index, episode)| (format!("episode.{index}"), episode.to_story_definition()));
    let ending = file.ending.clone().map(|story| ("ending".to_owned(), story));
    for (path, story) in introductions.chain(ending) {
        if let Some(name) = story.picture {
            let known_names = world.resource::<Gallery>().iter_names();
            validator.validate_reference(&format!("{path}.picture"), "picture", &name, known_names);
        }
        if let Some(name) = story.music {
            let known_names = world.resource::<SoundRegistry>().iter_names();
            validator.validate_reference(&format!("{path}.music"), "sound", &name, known_names);
        }
    }
}
