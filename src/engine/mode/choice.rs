//! The entries of a mode's level menu.

use std::{path::PathBuf, sync::Arc};

use super::{Launch, LaunchOption};
use crate::{canvas::PixelArt, engine::settings::Setting};

/// An entry of a mode's level menu, such as a level, a world or a game variant.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    /// The text of the entry's menu row.
    pub label: String,
    /// The name that `--level` accepts. Defaults to [`Launch::level`].
    pub name: Option<String>,
    /// A one-line description of the entry.
    pub description: String,
    /// The launch that selecting the entry starts.
    pub launch: Launch,
    /// A file to load into [`Launch::file`] when the entry is selected.
    pub path: Option<PathBuf>,
    /// Whether the entry is locked, and so cannot be selected in the menu.
    pub is_locked: bool,
    /// Whether the mode starts with this entry by default. If no entry sets this, the first is the
    /// default. The command line skips a default entry that has a `path`.
    pub is_default: bool,
    /// Whether the level menu initially selects this entry instead of the default one.
    pub is_highlighted: bool,
    /// Whether the menu prompts for a name, which it stores in [`Choice::NAME_OPTION`].
    pub prompts_for_name: bool,
    /// A setting that the menu prompts for before it starts a new run of this entry.
    pub prompted_setting: Option<Setting>,
    /// The story page that the menu shows before a new run, together with `prompted_setting`.
    pub story: Option<StoryPage>,
}

impl Choice {
    /// The launch option that holds the name entered for [`Choice::prompts_for_name`].
    pub const NAME_OPTION: LaunchOption<String> = LaunchOption::new("name");

    /// Returns whether the menu shows a briefing page before it starts a new run of this entry.
    pub(crate) fn has_briefing(&self) -> bool {
        self.prompted_setting.is_some() || self.story.is_some()
    }

    /// Returns whether the `--level` argument `level` matches the entry's name, or the number at
    /// the start of its label.
    pub(crate) fn matches_level_name(&self, level: &str) -> bool {
        let is_number = level.starts_with(|first: char| first.is_ascii_digit());
        self.name().eq_ignore_ascii_case(level)
            || (is_number && self.label.split_whitespace().next() == Some(level))
    }

    pub(crate) fn name(&self) -> &str {
        self.name.as_ref().unwrap_or(&self.launch.level)
    }
}

impl From<Launch> for Choice {
    fn from(launch: Launch) -> Self {
        Self { launch, ..Self::default() }
    }
}

/// A page of narrative text with an optional background image.
#[derive(Clone, Debug, Default)]
pub struct StoryPage {
    /// The page's heading.
    pub title: String,
    /// The page's body text.
    pub text: String,
    /// The (label, value) rows below the text.
    pub details: Vec<(&'static str, String)>,
    /// The full-screen background image.
    pub background: Option<Arc<PixelArt>>,
    /// The name of the music to play, if the page follows a run.
    pub music: Option<&'static str>,
}
