//! Campaign progression: level order, unlocking, and story pages.

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{
    episodes::{Episode, StoryDefinition},
    level_registry::LevelRegistry,
    loadout::CumulativeStats,
};
use crate::{
    engine::{Choice, HighScores, Launch, StoryPage},
    formats::Gallery,
    modes::maze::{DIFFICULTY, MODE},
};

/// System parameter for querying the campaign's level order and story pages.
#[derive(SystemParam)]
pub(crate) struct CampaignParams<'w> {
    pub levels: Res<'w, LevelRegistry>,
    pub gallery: Res<'w, Gallery>,
}

impl CampaignParams<'_> {
    /// Yields `(episode, level name, menu label)` for each main level, in campaign order.
    fn iter_main_levels(&self) -> impl Iterator<Item = (&Episode, &str, String)> {
        (1..).zip(&self.levels.episodes).flat_map(move |(episode_number, episode)| {
            (1..).zip(&episode.levels).map(move |(level_number, name)| {
                let title = self.levels.resolve_title(name);
                (episode, name.as_str(), format!("{episode_number}-{level_number}  {title}"))
            })
        })
    }

    /// Returns the page for `story`, or `None` if its text is empty.
    fn create_story_page(&self, story: &StoryDefinition) -> Option<StoryPage> {
        (!story.text.is_empty()).then(|| StoryPage {
            title: story.name.clone(),
            text: story.text.clone(),
            details: Vec::new(),
            background: story.picture.map(|name| self.gallery.get(&name).clone()),
            music: story.music.map(|name| name.0),
        })
    }

    /// Returns a menu entry, with `seed`, for each campaign level. Main levels are unlocked up to
    /// and including the one after the last level that `scores` records as won. A secret level is
    /// unlocked once it is won, and a bonus level once the last level of its episode is won.
    pub fn list_choices(&self, scores: &HighScores, seed: u64) -> Vec<Choice> {
        let is_won = |name: &str| scores.has_won(MODE, name);
        let won_flags: Vec<_> = self.iter_main_levels().map(|(_, name, _)| is_won(name)).collect();
        let last_unlocked_index =
            won_flags.iter().rposition(|&won| won).map_or(0, |index| index + 1);
        let default_index = won_flags.iter().position(|&won| !won).unwrap_or(0);
        let mut choices = Vec::new();
        for (index, (episode, name, label)) in self.iter_main_levels().enumerate() {
            let create_choice = |name| Choice {
                prompted_setting: Some(DIFFICULTY),
                ..self.levels.create_choice(name, seed)
            };
            let story = self
                .create_story_page(&episode.to_story_definition())
                .filter(|_| episode.levels[0] == name);
            choices.push(Choice {
                label,
                is_locked: index > last_unlocked_index,
                is_default: index == default_index,
                story,
                ..create_choice(name)
            });
            let is_last_in_episode = episode.levels.last().is_some_and(|last| last == name);
            for secret_level in episode.secret_levels.iter().filter(|_| is_last_in_episode) {
                let title = if is_won(secret_level) {
                    self.levels.resolve_title(secret_level)
                } else {
                    "A secret level".to_owned()
                };
                choices.push(Choice {
                    label: format!("  *  {title}"),
                    is_locked: !is_won(secret_level),
                    ..create_choice(secret_level)
                });
            }
        }
        for episode in &self.levels.episodes {
            let locked = !episode.levels.last().is_some_and(|last| is_won(last));
            for name in &episode.bonus_levels {
                choices.push(Choice { is_locked: locked, ..self.levels.create_choice(name, seed) });
            }
        }
        choices
    }

    /// Returns the result screen heading if `level` is the last of an episode, otherwise `None`.
    pub fn format_episode_heading(&self, level: &str) -> Option<String> {
        let ends_with_level =
            |episode: &Episode| episode.levels.last().is_some_and(|last| last == level);
        let index = self.levels.episodes.iter().position(ends_with_level)?;
        Some(format!("Episode {} complete!", index + 1))
    }

    /// Returns the labelled launch of the campaign or pack level that follows `launch`, and the
    /// story page to show first.
    ///
    /// `exit_target`, the exit's `leads_to` value, overrides the default order if it names a
    /// registered level. After the last campaign level, the page is the ending with `totals`.
    pub fn find_next_level(
        &self,
        launch: &Launch,
        exit_target: Option<&str>,
        totals: &CumulativeStats,
    ) -> (Option<(String, Launch)>, Option<StoryPage>) {
        let exit_target = exit_target.filter(|name| self.levels.files.contains_key(*name));
        let Some(episode) = self.levels.find_episode(&launch.level) else {
            let pack_levels = self.levels.list_pack_levels(&launch.level);
            let next_name = exit_target.filter(|_| !pack_levels.is_empty()).or_else(|| {
                pack_levels.iter().copied().skip_while(|&name| name != launch.level).nth(1)
            });
            let next_launch =
                next_name.map(|name| self.create_labelled_launch("Next:", name, launch.seed));
            return (next_launch, None);
        };
        let main_levels = self.iter_main_levels().map(|(_, name, _)| name);
        let Some(next_name) =
            exit_target.or_else(|| main_levels.skip_while(|&name| name != launch.level).nth(1))
        else {
            let ending_page = self
                .levels
                .ending
                .as_ref()
                .filter(|_| episode.levels.contains(&launch.level))
                .and_then(|ending| self.create_story_page(ending))
                .map(|page| StoryPage { details: totals.format_summary(), ..page });
            return (None, ending_page);
        };
        let new_episode =
            self.levels.find_episode(next_name).filter(|episode| episode.levels[0] == next_name);
        let is_secret = episode.secret_levels.iter().any(|name| name == next_name);
        let label_prefix = if is_secret { "A secret level!" } else { "Next:" };
        (
            Some(self.create_labelled_launch(label_prefix, next_name, launch.seed)),
            new_episode.and_then(|episode| self.create_story_page(&episode.to_story_definition())),
        )
    }

    fn create_labelled_launch(&self, prefix: &str, name: &str, seed: u64) -> (String, Launch) {
        (
            format!("{prefix} {}", self.levels.resolve_title(name)),
            self.levels.create_choice(name, seed).launch,
        )
    }
}
