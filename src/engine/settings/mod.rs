//! Setting definitions, their current values, and their persistence in `settings.toml`.

mod file;
pub mod standard;

use bevy::prelude::*;
use clap::ValueEnum;

use crate::{
    canvas::{GlyphSet, Style},
    engine::{
        app::{GameSystems, LoadUserData, ModeId, Notice},
        input::{Action, HotkeyPressed, general},
    },
    storage::HomeDirectory,
};

pub(super) fn plugin(app: &mut App) {
    let values = standard::ALL.map(|setting| (setting, setting.default)).into();
    app.insert_resource(Settings { values, explicit_settings: Vec::new(), modes: Vec::new() })
        .add_message::<SettingChanged>()
        .add_systems(LoadUserData, file::load_settings.run_if(resource_exists::<HomeDirectory>))
        .add_systems(
            PreUpdate,
            (handle_mute_hotkey, file::save_settings.run_if(resource_exists::<HomeDirectory>))
                .chain()
                .after(GameSystems::Menus),
        );
}

/// The definition of a value that the player can change on the Settings page and in
/// `settings.toml`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Setting {
    /// The mode that owns the setting, or `None` for an engine setting.
    pub mode: Option<ModeId>,
    /// The setting's key in `settings.toml`.
    pub name: &'static str,
    /// The setting's display name on the Settings page.
    pub label: &'static str,
    /// A one-line description, for the Settings page and for the comment in `settings.toml`.
    pub about: &'static str,
    /// The type and range of the setting's value.
    pub kind: SettingKind,
    /// The setting's default value.
    pub default: i32,
}

/// The type and range of a [`Setting`]'s value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SettingKind {
    /// A boolean: 0 is off and 1 is on.
    Switch,
    /// An index into this list of option names.
    OneOf(&'static [&'static str]),
    /// An integer in `min..=max`.
    Number {
        /// The minimum value, inclusive.
        min: i32,
        /// The maximum value, inclusive.
        max: i32,
        /// The increment per key press on the Settings page.
        step: i32,
    },
}

impl Setting {
    /// Formats `value` as it is written in files and on the command line.
    pub(crate) fn serialize_value(&self, value: i32) -> String {
        match self.kind {
            SettingKind::Switch => (value != 0).to_string(),
            SettingKind::OneOf(options) => options[value as usize].to_owned(),
            SettingKind::Number { .. } => value.to_string(),
        }
    }

    /// Formats `value` for display in menus.
    pub(crate) fn format_value(&self, value: i32) -> String {
        match self.kind {
            SettingKind::Switch => if value == 0 { "off" } else { "on" }.to_owned(),
            _ => self.serialize_value(value),
        }
    }

    pub(crate) fn parse_value(&self, text: &str) -> Option<i32> {
        let find_index = |options: &[&str]| {
            options.iter().position(|option| option.eq_ignore_ascii_case(text.trim()))
        };
        match self.kind {
            SettingKind::Switch => {
                find_index(&["false", "true", "off", "on"]).map(|index| index as i32 % 2)
            }
            SettingKind::OneOf(options) => find_index(options).map(|index| index as i32),
            SettingKind::Number { min, max, .. } => {
                text.trim().parse().ok().filter(|number| (min..=max).contains(number))
            }
        }
    }

    /// Describes the valid values, for error messages and for comments in `settings.toml`.
    fn describe_valid_values(&self) -> String {
        match self.kind {
            SettingKind::Switch => "true or false".to_owned(),
            SettingKind::OneOf(options) => format!("one of {}", options.join(", ")),
            SettingKind::Number { min, max, .. } => format!("a whole number from {min} to {max}"),
        }
    }
}

/// The current value of every setting. The simulation must not read this resource, or replays would
/// diverge: use [`Run::setting`](crate::engine::Run::setting) there.
#[derive(Resource, Clone)]
pub struct Settings {
    pub(crate) values: Vec<(Setting, i32)>,
    /// The settings that were set explicitly, in `settings.toml` or on the command line.
    explicit_settings: Vec<Setting>,
    /// The modes that have a section in the settings file.
    modes: Vec<ModeId>,
}

/// Sent when the player changes a setting or a key binding, so that the change is saved.
#[derive(Message, Clone, Copy)]
pub enum SettingChanged {
    Setting(Setting),
    Keys(Option<ModeId>, Action),
}

impl Settings {
    pub(in crate::engine) fn register_mode(&mut self, mode: ModeId, settings: &[Setting]) {
        self.modes.push(mode);
        self.values.extend(settings.iter().map(|&setting| (setting, setting.default)));
    }

    /// Returns the value of `setting`, or its default if it is not registered.
    pub fn get(&self, setting: Setting) -> i32 {
        let entry = self.values.iter().find(|(registered, _)| {
            registered.name == setting.name && registered.mode == setting.mode
        });
        entry.map_or(setting.default, |&(_, value)| value)
    }

    /// Returns whether the [`SettingKind::Switch`] `setting` is on.
    pub fn is_on(&self, setting: Setting) -> bool {
        self.get(setting) != 0
    }

    /// Returns the value of [`standard::STYLE`].
    pub fn style(&self) -> Style {
        Style::value_variants()[self.get(standard::STYLE) as usize]
    }

    /// Returns the value of [`standard::MOSAICS`], or `None` for "auto".
    pub fn mosaics(&self) -> Option<GlyphSet> {
        standard::MOSAIC_GLYPH_SETS[self.get(standard::MOSAICS) as usize]
    }

    /// Returns the value of [`standard::FIELD_OF_VIEW`], in degrees.
    pub fn field_of_view(&self) -> f32 {
        self.get(standard::FIELD_OF_VIEW) as f32
    }

    /// Returns the glyph set to draw with, on a display that is known to support `supported`.
    pub fn resolve_glyph_set(&self, supported: GlyphSet) -> GlyphSet {
        if self.style() == Style::Pure || supported == GlyphSet::Ascii {
            return GlyphSet::Ascii;
        }
        self.mosaics().unwrap_or(supported)
    }

    /// Sets `setting` to `value`, clamped to its range. Does nothing if `setting` is not
    /// registered. The change is not saved to disk.
    pub fn set(&mut self, setting: Setting, value: i32) {
        let value = match setting.kind {
            SettingKind::Switch => value.clamp(0, 1),
            SettingKind::OneOf(options) => value.min(options.len() as i32 - 1).max(0),
            SettingKind::Number { min, max, .. } => value.clamp(min, max),
        };
        for (registered, current) in &mut self.values {
            if *registered == setting {
                *current = value;
            }
        }
    }

    /// Calls [`Settings::set`], and marks `setting` as explicitly set by the player.
    pub(crate) fn set_explicit_value(&mut self, setting: Setting, value: i32) {
        self.set(setting, value);
        self.explicit_settings.push(setting);
    }

    /// Calls [`Settings::set`], unless the player has set `setting` explicitly.
    pub(crate) fn set_value_unless_explicit(&mut self, setting: Setting, value: i32) {
        if !self.explicit_settings.contains(&setting) {
            self.set(setting, value);
        }
    }

    /// Changes `setting` by `steps` increments, and returns the message that saves the change. A
    /// switch or an option list wraps around.
    pub(crate) fn step_value(&mut self, setting: Setting, steps: i32) -> SettingChanged {
        let current = self.get(setting);
        let value = match setting.kind {
            SettingKind::Switch => (current + steps).rem_euclid(2),
            SettingKind::OneOf(options) => (current + steps).rem_euclid(options.len() as i32),
            SettingKind::Number { step, .. } => current + steps * step,
        };
        self.set(setting, value);
        SettingChanged::Setting(setting)
    }
}

fn handle_mute_hotkey(
    mut hotkeys: MessageReader<HotkeyPressed>,
    mut settings: ResMut<Settings>,
    mut changes: MessageWriter<SettingChanged>,
    mut notices: MessageWriter<Notice>,
) {
    for _ in hotkeys.read().filter(|hotkey| hotkey.0 == general::MUTE) {
        changes.write(settings.step_value(standard::MUTE, 1));
        notices.write(Notice::Info(
            if settings.is_on(standard::MUTE) { "Sound off" } else { "Sound on" }.to_owned(),
        ));
    }
}
