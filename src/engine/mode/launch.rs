//! The parameters that a run starts with: level, seed, options and packs.

use std::{
    collections::BTreeMap,
    fmt::Display,
    hash::{BuildHasher, RandomState},
    marker::PhantomData,
    str::FromStr,
};

use bevy::{ecs::system::SystemParam, prelude::*};
use serde::{Deserialize, Serialize};

use super::ModeRegistry;
use crate::{
    engine::{
        app::ModeId,
        settings::{Setting, Settings},
    },
    packs::{InstalledPacks, PackId},
    storage::{Source, compute_checksum},
};

/// The initial parameters of a run. Together with each tick's input, they determine the whole run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Launch {
    /// The name of the mode.
    pub mode: String,
    /// The name of the level or game variant. It is empty for a file supplied by the player.
    pub level: String,
    /// The run's display name. If it is empty, menus use the name of the level or of the file.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub title: String,
    /// The seed of [`Run::rng`](crate::engine::Run::rng).
    pub seed: u64,
    /// The serialised values of the mode's settings and [`LaunchOption`]s, by name.
    pub options: BTreeMap<String, String>,
    /// The content packs that the run uses. The engine sets this field.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub packs: Vec<PackId>,
    /// The revision of a named level. Each revision has a separate leaderboard.
    #[serde(default, skip_serializing_if = "Option::is_none", rename = "edition")]
    pub level_revision: Option<u32>,
    /// The level or world file.
    #[serde(skip)]
    pub file: Option<Source>,
    /// The mode that launched this run as a play-test. A play-test is neither scored nor saved, and
    /// its menus return to that mode.
    #[serde(skip)]
    pub parent_mode: Option<ModeId>,
}

impl Launch {
    /// Creates a launch of `mode` with no level, file or options, and a seed of 0.
    pub fn new(mode: ModeId) -> Self {
        Self { mode: mode.0.to_owned(), ..default() }
    }

    /// Returns this launch with `option` set to `value`.
    pub fn with<T: Display + FromStr>(mut self, option: LaunchOption<T>, value: T) -> Self {
        self.options.insert(option.name.to_owned(), value.to_string());
        self
    }

    /// Returns this launch with `option` removed.
    pub fn without_option<T>(mut self, option: LaunchOption<T>) -> Self {
        self.options.remove(option.name);
        self
    }

    /// Returns the value of `option`, or `None` if it is absent or does not parse as `T`.
    pub fn parse_option<T: Display + FromStr>(&self, option: LaunchOption<T>) -> Option<T> {
        self.options.get(option.name)?.parse().ok()
    }

    /// Returns the launch's value for `setting`, or the default if it is absent or invalid.
    pub fn parse_setting_value(&self, setting: Setting) -> i32 {
        self.options
            .get(setting.name)
            .and_then(|text| setting.parse_value(text))
            .unwrap_or(setting.default)
    }

    /// Returns a checksum of `options`, which distinguishes launches of one level that differ in,
    /// for example, the carried inventory.
    pub(crate) fn compute_options_checksum(&self) -> u32 {
        let options = self.options.iter().map(|(name, value)| format!("{name}={value}\n"));
        compute_checksum(String::from_iter(options).as_bytes())
    }

    /// Returns the display name: `title` or, if that is empty, a name derived from `level` and the
    /// file stem.
    pub(crate) fn format_label(&self) -> String {
        if !self.title.is_empty() {
            return self.title.clone();
        }
        let numbered_level =
            self.level.split_once('-').filter(|(number, _)| number.parse::<u32>().is_ok());
        let level = numbered_level.map_or(&*self.level, |(_, name)| name);
        let file = self
            .file
            .as_ref()
            .map(Source::stem)
            .filter(|stem| !stem.eq_ignore_ascii_case(&self.level));
        match file {
            Some(stem) if !level.is_empty() => format!("{level}, {stem}"),
            stem => stem.unwrap_or(level.to_owned()),
        }
        .replace('-', " ")
    }
}

/// A system parameter with the modes, packs and settings that a new run would start with.
#[derive(SystemParam)]
pub struct LaunchConfig<'w> {
    pub modes: Res<'w, ModeRegistry>,
    pub packs: Res<'w, InstalledPacks>,
    settings: Res<'w, Settings>,
}

impl LaunchConfig<'_> {
    /// Replaces `launch.packs` with the installed packs, and adds the current value of each mode
    /// setting that is missing from `launch.options`.
    pub fn complete_launch(&self, mut launch: Launch) -> Launch {
        let mode = self.modes.find_mode_by_name(&launch.mode);
        for &setting in mode.iter().flat_map(|mode| &mode.settings) {
            let current_value = || setting.serialize_value(self.settings.get(setting));
            launch.options.entry(setting.name.to_owned()).or_insert_with(current_value);
        }
        Launch { packs: self.packs.collect_ids(), ..launch }
    }
}

/// A typed key for a value in [`Launch::options`]. A mode declares its options as constants.
pub struct LaunchOption<T> {
    pub(crate) name: &'static str,
    value_type: PhantomData<T>,
}

impl<T> LaunchOption<T> {
    /// Creates an option that is stored under the key `name`.
    pub const fn new(name: &'static str) -> Self {
        Self { name, value_type: PhantomData }
    }
}

/// The seed that the player specified, if any.
#[derive(Resource, Clone, Copy, Debug, Default)]
pub struct SeedOverride(pub Option<u64>);

impl SeedOverride {
    /// Returns the local date and the daily seed, which is that date as the number YYYYMMDD.
    pub fn compute_daily_seed() -> (String, u64) {
        let today = jiff::ZonedDateTime::now().date();
        let digits = (i32::from(today.year()) * 100 + i32::from(today.month())) * 100
            + i32::from(today.day());
        (today.to_string(), digits as u64)
    }

    /// Returns the specified seed, or else a new random seed below 1,000,000.
    pub fn get_or_generate_seed(self) -> u64 {
        self.0.unwrap_or_else(|| RandomState::new().hash_one(()) % 1_000_000)
    }
}
