//! Saves a change by editing only that value in the current file, which preserves comments,
//! concurrent edits and the tables of other plugins.

use bevy::prelude::*;
use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

use super::{ADDED_KEYS_TABLE, FILE_NAME, FORMAT_VERSION, read::parse_settings};
use crate::{
    engine::{
        input::{ActionBinding, Bindings, Key},
        settings::{Setting, SettingChanged, SettingKind, Settings, standard::STYLE},
        tasks::{FileWrite, FileWriter, Pacing, WriteStatus},
    },
    storage::{Diagnostic, FileError, HomeDirectory, TextFileKind},
};

const FILE_KIND: TextFileKind = TextFileKind(|text| parse_settings(text).map(drop));

pub(in crate::engine::settings) fn save_settings(
    mut changes: MessageReader<SettingChanged>,
    home: Res<HomeDirectory>,
    settings: Res<Settings>,
    bindings: Res<Bindings>,
    writer: Res<FileWriter>,
    pacing: Res<Pacing>,
    mut unwritten_changes: Local<Vec<SettingChanged>>,
) {
    if changes.is_empty() {
        return;
    }
    if writer.query_status(FILE_NAME) == WriteStatus::Done {
        unwritten_changes.clear();
    }
    unwritten_changes.extend(changes.read());
    let changes = unwritten_changes.clone();
    let home = home.clone();
    let settings = settings.clone();
    let bindings = bindings.clone();
    writer.queue_write(
        *pacing,
        FileWrite::new(FILE_NAME, move || write_changes(&home, &changes, &settings, &bindings)),
    );
}

fn write_changes(
    home: &HomeDirectory,
    changes: &[SettingChanged],
    settings: &Settings,
    bindings: &Bindings,
) -> Result<(), FileError> {
    let _lock = home.acquire_lock()?;
    let text = home.read_text(FILE_NAME)?.filter(|text| !text.trim().is_empty());
    let apply_changes = || {
        let mut document = match &text {
            Some(text) => parse_settings(text)?.into_mut(),
            None => create_default_document(settings, bindings)?,
        };
        for &change in changes {
            match change {
                SettingChanged::Setting(setting) => {
                    write_setting(&mut document, setting, settings.get(setting))?
                }
                SettingChanged::Keys(mode, action) => {
                    if let Some(binding) = bindings.find_binding(mode, action) {
                        write_binding(&mut document, binding, &binding.keys)?;
                    }
                }
            }
        }
        // `toml_edit` always writes LF, so restore the file's original line endings.
        let line_ending =
            if text.as_ref().is_some_and(|text| text.contains("\r\n")) { "\r\n" } else { "\n" };
        Ok(document.to_string().lines().flat_map(|line| [line, line_ending]).collect::<String>())
    };
    home.write_file(
        FILE_NAME,
        &FILE_KIND,
        apply_changes()
            .map_err(|diagnostic: Diagnostic| diagnostic.into_file_error(home.0.join(FILE_NAME)))?
            .as_bytes(),
    )
}

/// Creates a document that lists the default values, with a comment for each setting.
fn create_default_document(
    settings: &Settings,
    bindings: &Bindings,
) -> Result<DocumentMut, Diagnostic> {
    let mut document = DocumentMut::new();
    let comment = "# Glyphdelve's settings. Your edits and comments survive when the game saves.\n";
    write_value(&mut document, &[], "version", i64::from(FORMAT_VERSION).into(), comment)?;
    // Omit the style: a stored value counts as explicitly set, and would override `NO_COLOR`.
    for &(setting, _) in settings.values.iter().filter(|&&(setting, _)| setting != STYLE) {
        write_setting(&mut document, setting, setting.default)?;
    }
    for binding in bindings.0.iter().filter(|binding| !binding.is_extension) {
        write_binding(&mut document, binding, binding.action.keys)?;
    }
    Ok(document)
}

fn write_setting(
    document: &mut DocumentMut,
    setting: Setting,
    value: i32,
) -> Result<(), Diagnostic> {
    let value = match setting.kind {
        SettingKind::Switch => (value != 0).into(),
        SettingKind::OneOf(_) => setting.serialize_value(value).into(),
        SettingKind::Number { .. } => i64::from(value).into(),
    };
    let comment = format!("\n# {} It is {}.\n", setting.about, setting.describe_valid_values());
    write_value(document, setting.mode.map(|mode| mode.0).as_slice(), setting.name, value, &comment)
}

fn write_binding(
    document: &mut DocumentMut,
    binding: &ActionBinding,
    keys: &[Key],
) -> Result<(), Diagnostic> {
    let table = if binding.is_extension { ADDED_KEYS_TABLE } else { "keys" };
    let table_path: Vec<_> = binding.mode.map(|mode| mode.0).into_iter().chain([table]).collect();
    write_value(
        document,
        &table_path,
        binding.action.name,
        keys.iter().map(Key::to_string).collect(),
        "",
    )
}

/// Sets `name` to `value` in the table at `table_path`, preserving adjacent comments and
/// whitespace. A new key gets `comment` above it.
fn write_value(
    document: &mut DocumentMut,
    table_path: &[&str],
    name: &str,
    mut value: Value,
    comment: &str,
) -> Result<(), Diagnostic> {
    let mut table: &mut dyn TableLike = document.as_table_mut();
    for name in table_path {
        let name = &resolve_key_case(table, name);
        if !table.contains_key(name) {
            let mut subtable = Table::new();
            subtable.set_implicit(true);
            table.insert(name, Item::Table(subtable));
        }
        let subtable = table.get_mut(name).and_then(Item::as_table_like_mut);
        table = subtable.ok_or_else(|| Diagnostic::new(format!("`{name}` is not a table")))?;
    }
    let name = &resolve_key_case(table, name);
    match table.get_mut(name) {
        Some(Item::Value(existing)) => {
            *value.decor_mut() = existing.decor().clone();
            *existing = value;
        }
        Some(_) => return Err(Diagnostic::new(format!("`{name}` is a table, not a value"))),
        None => {
            table.insert(name, Item::Value(value));
            if let Some(mut key) = table.key_mut(name) {
                key.leaf_decor_mut().set_prefix(comment);
            }
        }
    }
    Ok(())
}

/// Returns the key of `table` that matches `name` case-insensitively, or `name` if there is none.
/// The last match wins, as it does when the file is read.
fn resolve_key_case(table: &dyn TableLike, name: &str) -> String {
    let names = table.iter().map(|(key, _)| key);
    names.filter(|key| key.eq_ignore_ascii_case(name)).last().unwrap_or(name).to_owned()
}
