//! Applies every valid entry of the settings file, and reports each invalid one.

use std::{error::Error, fmt::Display};

use bevy::prelude::*;
use toml_edit::{Document, Item, TableLike, Value};

use super::{ADDED_KEYS_TABLE, FILE_NAME, FORMAT_VERSION};
use crate::{
    engine::{
        app::{ModeId, Notice},
        input::{ActionBinding, Bindings},
        settings::Settings,
    },
    storage::{Diagnostic, HomeDirectory, packed::check_version},
};

pub(in crate::engine::settings) fn load_settings(
    home: Res<HomeDirectory>,
    mut settings: ResMut<Settings>,
    mut bindings: ResMut<Bindings>,
    mut notices: MessageWriter<Notice>,
) {
    let diagnostics = match home.read_text(FILE_NAME) {
        Ok(None) => return,
        Ok(Some(text)) => {
            let mut reader = SettingsReader {
                text: &text,
                settings: &mut settings,
                bindings: &mut bindings,
                diagnostics: Vec::new(),
            };
            reader.read_document();
            reader.diagnostics
        }
        Err(error) => vec![error.diagnostic],
    };
    notices.write_batch(diagnostics.into_iter().map(|diagnostic| {
        Notice::Error(diagnostic.into_file_error(home.0.join(FILE_NAME)).to_string())
    }));
}

/// Parses `text` as TOML. Fails on a syntax error or an unsupported `version`.
pub(super) fn parse_settings(text: &str) -> Result<Document<&str>, Diagnostic> {
    let document = Document::parse(text).map_err(|error| {
        Diagnostic::from_offset(text, error.span().map_or(0, |span| span.start), error.message())
    })?;
    for (_, item) in document.iter().filter(|(name, _)| name.eq_ignore_ascii_case("version")) {
        let version =
            item.as_value().and_then(convert_scalar_to_string).and_then(|text| text.parse().ok());
        check_version(
            version.ok_or(Diagnostic::new("`version` must be a whole number"))?,
            FORMAT_VERSION,
        )?;
    }
    Ok(document)
}

struct SettingsReader<'a> {
    text: &'a str,
    settings: &'a mut Settings,
    bindings: &'a mut Bindings,
    diagnostics: Vec<Diagnostic>,
}

impl SettingsReader<'_> {
    fn read_document(&mut self) {
        let document = match parse_settings(self.text) {
            Ok(document) => document,
            Err(diagnostic) => {
                let cause = format!(
                    "{}. The defaults are used, and the file is unchanged",
                    diagnostic.cause
                );
                return self.diagnostics.push(Diagnostic { cause, ..diagnostic });
            }
        };
        self.read_section(None, document.as_table());
        // Unknown tables are ignored, because they may belong to a plugin that is not loaded.
        for (name, item) in document.iter() {
            let mode =
                self.settings.modes.iter().copied().find(|mode| mode.0.eq_ignore_ascii_case(name));
            if let Some((mode, section)) = mode.zip(item.as_table_like()) {
                self.read_section(Some(mode), section);
            }
        }
        // Extension bindings lose conflicts: first those that have only default keys, then the
        // rest, and again after other bindings have been reset to their defaults.
        self.bindings.remove_conflicting_keys(|binding| {
            binding.keys.iter().all(|key| binding.action.keys.contains(key))
        });
        self.bindings.remove_conflicting_keys(|_| true);
        self.reset_conflicting_bindings();
        self.bindings.remove_conflicting_keys(|_| true);
    }

    fn report_error(&mut self, item: &Item, cause: impl Display) {
        self.diagnostics.push(Diagnostic::from_offset(
            self.text,
            item.span().map_or(0, |span| span.start),
            cause,
        ));
    }

    fn read_section(&mut self, mode: Option<ModeId>, section: &dyn TableLike) {
        for (name, item) in section.iter() {
            let mut settings = self.settings.values.iter().map(|&(setting, _)| setting);
            let setting = settings
                .find(|setting| setting.mode == mode && setting.name.eq_ignore_ascii_case(name));
            match (setting, item.as_table_like()) {
                (Some(setting), _) => {
                    match item
                        .as_value()
                        .and_then(|value| setting.parse_value(&convert_scalar_to_string(value)?))
                    {
                        Some(value) => self.settings.set_explicit_value(setting, value),
                        None => self.report_error(
                            item,
                            format!("`{name}` must be {}", setting.describe_valid_values()),
                        ),
                    }
                }
                (None, Some(table))
                    if name.eq_ignore_ascii_case("keys")
                        || name.eq_ignore_ascii_case(ADDED_KEYS_TABLE) =>
                {
                    self.read_keys(mode, name, table)
                }
                (None, None) if !name.eq_ignore_ascii_case("version") => {
                    self.report_error(item, format!("unknown setting `{name}`"))
                }
                (None, Some(_)) if mode.is_some() => {
                    self.report_error(item, format!("unknown table `{name}`"))
                }
                (None, _) => {}
            }
        }
    }

    fn read_keys(&mut self, mode: Option<ModeId>, table_name: &str, table: &dyn TableLike) {
        for (name, item) in table.iter() {
            let binding = self.bindings.0.iter_mut().find(|binding| {
                binding.mode == mode && binding.action.name.eq_ignore_ascii_case(name)
            });
            match binding.map(|binding| read_binding(binding, item)) {
                Some(Ok(())) => {}
                Some(Err(cause)) => self.report_error(item, cause),
                // Unknown actions are ignored here, because they may belong to a plugin that is not
                // loaded.
                None if table_name.eq_ignore_ascii_case(ADDED_KEYS_TABLE) => {}
                None => self.report_error(item, format!("unknown action `{name}`")),
            }
        }
    }

    /// Resets each customised binding that has a key conflict to its default keys, and reports it.
    fn reset_conflicting_bindings(&mut self) {
        loop {
            let bindings = &self.bindings.0;
            let mut customised = bindings
                .iter()
                .enumerate()
                .filter(|(_, binding)| binding.keys != binding.action.keys);
            let conflict = customised.find_map(|(index, binding)| {
                bindings
                    .iter()
                    .find_map(|other| Some((index, binding.find_conflict(other)?, other.action)))
            });
            let Some((index, key, other)) = conflict else { return };
            let binding = &mut self.bindings.0[index];
            binding.keys = binding.action.keys.to_vec();
            self.diagnostics.push(Diagnostic::new(format!(
                "{key} is bound to both `{name}` and `{}`, so `{name}` has its default keys",
                other.name,
                name = binding.action.name
            )));
        }
    }
}

/// Sets the keys of `binding` to the key or array of keys in `item`, unless they are invalid.
fn read_binding(binding: &mut ActionBinding, item: &Item) -> Result<(), Box<dyn Error>> {
    let mut requested = ActionBinding { keys: Vec::new(), ..*binding };
    for value in item.as_array().map_or(Vec::from_iter(item.as_value()), Vec::from_iter) {
        requested.keys.push(convert_scalar_to_string(value).unwrap_or_default().parse()?);
    }
    requested.validate_keys()?;
    *binding = requested;
    Ok(())
}

/// Converts a scalar `value` to a string, so that quoted and unquoted values parse alike.
fn convert_scalar_to_string(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.value().clone()),
        Value::Integer(number) => Some(number.value().to_string()),
        Value::Float(number) => Some(number.value().to_string()),
        Value::Boolean(boolean) => Some(boolean.value().to_string()),
        _ => None,
    }
}
