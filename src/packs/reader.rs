//! Supplies a pack's files to the registries, and collects their validation results.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use serde::{Serialize, de::DeserializeOwned};
use toml::{
    Spanned,
    de::{DeTable, DeValue, ValueDeserializer},
};

use super::{
    source::Pack,
    validation::{EntryValidator, format_name_suggestion},
};
use crate::{
    content::{ContentKind, Registry},
    storage::{Diagnostic, FileError, Source, convert_toml_error, packed::check_version},
};

/// The format version of a pack's TOML files. A file without a `version` key is version 1.
const FORMAT_VERSION: u32 = 1;
const MAX_ENTRIES_PER_FILE: usize = 1000;
const MAX_NAME_BYTES: usize = 64;

/// The amount of validation to perform while a pack is loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ValidationLevel {
    /// The pack is known to be valid, so expensive parsing is deferred until the content is used.
    Trusted,
    /// Validates all content that could cause a failure during play.
    Standard,
    /// Also validates content whose errors would be reported on first use, such as each level.
    Full,
}

/// The type and the name of one item of content in a pack.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PackItem {
    /// The content type, such as `thing`.
    pub kind: &'static str,
    /// The item's name within its content type.
    pub name: String,
}

/// The result of loading a pack: its errors, its items and its unused files.
#[derive(Debug, Default)]
pub struct ValidationReport {
    /// The validation errors. A pack with any error is not activated.
    pub errors: Vec<FileError>,
    /// The items whose names were not already registered.
    pub added_items: Vec<PackItem>,
    /// The items that replace an existing item.
    pub replaced_items: Vec<PackItem>,
    /// The files that no registry reads.
    pub ignored_files: Vec<PathBuf>,
}

/// Gives a registry's loader access to the files of a [`Pack`], and builds its
/// [`ValidationReport`].
pub struct PackReader<'a> {
    /// The amount of validation that each loader must perform.
    pub validation_level: ValidationLevel,
    pack: &'a Pack,
    /// The path of each file that a loader has requested, including files that do not exist.
    requested_paths: BTreeSet<&'a str>,
    report: ValidationReport,
}

impl<'a> PackReader<'a> {
    pub(crate) fn new(pack: &'a Pack, validation_level: ValidationLevel) -> Self {
        Self {
            validation_level,
            pack,
            requested_paths: BTreeSet::new(),
            report: ValidationReport::default(),
        }
    }

    /// Returns the pack that is being read.
    pub fn pack(&self) -> &'a Pack {
        self.pack
    }

    /// Adds `error` to the validation report.
    pub fn report_error(&mut self, error: FileError) {
        self.report.errors.push(error);
    }

    /// Returns whether any error has been reported. A loader can then skip checks that would only
    /// produce cascading errors.
    pub fn has_errors(&self) -> bool {
        !self.report.errors.is_empty()
    }

    /// Records that the pack has an item `name` of the content type `kind`. `is_replacement`
    /// specifies whether the item replaces an existing one.
    pub fn record_item(&mut self, kind: &'static str, name: &str, is_replacement: bool) {
        let items = if is_replacement {
            &mut self.report.replaced_items
        } else {
            &mut self.report.added_items
        };
        items.push(PackItem { kind, name: name.to_owned() });
    }

    /// Returns the files under `directory`, recursively, that have one of `extensions` and that no
    /// earlier call has returned.
    ///
    /// Each key is the lower-case file stem up to the first `@`. A duplicate key is reported as an
    /// error.
    pub fn take_files(
        &mut self,
        directory: &str,
        extensions: &[&str],
    ) -> BTreeMap<String, &'a Source> {
        let mut files = BTreeMap::<_, &Source>::new();
        for (path, file) in &self.pack.files {
            let is_in_directory =
                path.strip_prefix(directory).is_some_and(|suffix| suffix.starts_with('/'));
            if is_in_directory
                && extensions.iter().any(|&extension| file.has_extension(extension))
                && self.requested_paths.insert(path)
            {
                let stem = file.stem().to_lowercase();
                let name = stem.split('@').next().unwrap_or_default();
                if let Some(other) = files.insert(name.to_owned(), file) {
                    let cause =
                        format!("duplicate name {name:?}: also used by {}", other.path.display());
                    self.report_error(Diagnostic::new(cause).into_file_error(&file.path));
                }
            }
        }
        files
    }

    /// Returns the file at `path`, which must be in lower case, if the pack contains it. This does
    /// not mark the file as read in the [`ValidationReport`].
    pub fn find_file(&self, path: &str) -> Option<&'a Source> {
        self.pack.files.get(path)
    }

    /// Deserialises the TOML file at `path` as a `T`, and calls `validate` on the result.
    ///
    /// Returns `None` if the file does not exist or cannot be deserialised. Errors are added to the
    /// validation report.
    pub fn read_table<T: DeserializeOwned>(
        &mut self,
        path: &'static str,
        validate: impl FnOnce(&T, &mut EntryValidator),
    ) -> Option<T> {
        let mut result = None;
        self.read_document(path, |text, document| {
            let value = deserialize_value(text, &document)?;
            let mut entry = EntryValidator { text, table: &document, diagnostics: Vec::new() };
            validate(&value, &mut entry);
            result = Some(value);
            Ok(entry.diagnostics)
        });
        result
    }

    /// Deserialises each entry of the TOML file at `path`, calls `validate` on it, and adds it to
    /// `registry`.
    ///
    /// The entries are an array of tables named [`ContentKind::TYPE_NAME`], such as `[[thing]]`.
    pub fn read_entries<K: ContentKind + DeserializeOwned>(
        &mut self,
        path: &'static str,
        registry: &mut Registry<K>,
        mut validate: impl FnMut(&K, &mut EntryValidator),
    ) {
        let mut loaded_items: Vec<(String, bool)> = Vec::new();
        self.read_document(path, |text, document| {
            let mut diagnostics = Vec::new();
            for table in extract_entries(text, &document, K::TYPE_NAME)? {
                let mut entry = EntryValidator { text, table, diagnostics: Vec::new() };
                match deserialize_value::<K>(text, table) {
                    Ok(kind) => {
                        let name = kind.name();
                        if !(1..=MAX_NAME_BYTES).contains(&name.len()) {
                            let cause = format!(
                                "`name` must be 1 to {MAX_NAME_BYTES} bytes long, got {}",
                                name.len()
                            );
                            entry.report_error("name", cause);
                        } else if loaded_items.iter().any(|(loaded_name, _)| loaded_name == name) {
                            let cause = format!("duplicate {} name {name:?}", K::TYPE_NAME);
                            entry.report_error("name", cause);
                        }
                        validate(&kind, &mut entry);
                        loaded_items.push((name.to_owned(), registry.find_by_name(name).is_some()));
                        registry.add_kind(kind);
                    }
                    Err(diagnostic) => diagnostics.push(diagnostic),
                }
                diagnostics.append(&mut entry.diagnostics);
            }
            Ok(diagnostics)
        });
        for (name, is_replacement) in loaded_items {
            self.record_item(K::TYPE_NAME, &name, is_replacement);
        }
    }

    /// Adds each entry of the TOML file at `path` to `registry`, without validating or reporting
    /// anything. Call it before [`PackReader::read_entries`] to resolve forward references.
    pub fn preload_entries<K: ContentKind + DeserializeOwned>(
        &self,
        path: &'static str,
        registry: &mut Registry<K>,
    ) {
        Self::new(self.pack, self.validation_level).read_entries(path, registry, |_, _| {});
    }

    /// Parses the TOML file at `path`, if it exists, and checks and removes its `version` key. Then
    /// calls `read` with the source text and the root table, and reports the returned diagnostics.
    fn read_document(
        &mut self,
        path: &'static str,
        read: impl FnOnce(&str, Spanned<DeValue>) -> Result<Vec<Diagnostic>, Diagnostic>,
    ) {
        self.requested_paths.insert(path);
        let Some(file) = self.pack.files.get(path) else { return };
        let result = file.decode_text().and_then(|text| {
            let mut document =
                DeTable::parse(&text).map_err(|error| convert_toml_error(&text, error))?;
            if let Some(version) = document.get_mut().remove("version") {
                check_version(deserialize_value(&text, &version)?, FORMAT_VERSION)?;
            }
            read(&text, Spanned::new(document.span(), DeValue::Table(document.into_inner())))
        });
        for diagnostic in result.unwrap_or_else(|diagnostic| vec![diagnostic]) {
            self.report_error(diagnostic.into_file_error(&file.path));
        }
    }

    /// Classifies the files that no loader requested, and returns the report. Call it after every
    /// registry has read the pack.
    pub(super) fn into_report(mut self) -> ValidationReport {
        for (path, file) in &self.pack.files {
            if self.requested_paths.contains(path.as_str()) {
                continue;
            }
            // A TOML file is never documentation, so its name or its directory must be wrong.
            if path.contains(".toml") {
                let top_level_paths =
                    self.requested_paths.iter().copied().filter(|path| !path.contains('/'));
                let cause = match path.rsplit_once('/') {
                    Some((_, name)) if self.requested_paths.contains(name) => {
                        "this file must be in the root directory of the pack".to_owned()
                    }
                    _ => format!(
                        "unknown pack file{}",
                        format_name_suggestion(path, top_level_paths.collect())
                    ),
                };
                self.report.errors.push(Diagnostic::new(cause).into_file_error(&file.path));
            } else {
                self.report.ignored_files.push(file.path.clone());
            }
        }
        self.report
    }
}

fn deserialize_value<T: DeserializeOwned>(
    text: &str,
    value: &Spanned<DeValue>,
) -> Result<T, Diagnostic> {
    T::deserialize(ValueDeserializer::from(value.clone()))
        .map_err(|error| convert_toml_error(text, error))
}

/// Returns the `[[type_name]]` tables of `document`. Any other top-level key is an error.
fn extract_entries<'d, 't>(
    text: &str,
    document: &'d Spanned<DeValue<'t>>,
    type_name: &str,
) -> Result<&'d [Spanned<DeValue<'t>>], Diagnostic> {
    let mut entries = &[][..];
    for (key, value) in document.get_ref().as_table().into_iter().flatten() {
        let create_diagnostic = |cause| Diagnostic::from_offset(text, key.span().start, cause);
        entries = match value.get_ref().as_array().filter(|_| key.get_ref() == type_name) {
            Some(tables) if tables.len() <= MAX_ENTRIES_PER_FILE => tables,
            Some(_) => {
                let cause = format!("more than the limit of {MAX_ENTRIES_PER_FILE} entries");
                return Err(create_diagnostic(cause));
            }
            None => {
                let cause = format!("each entry must begin with a line `[[{type_name}]]`");
                return Err(create_diagnostic(cause));
            }
        };
    }
    Ok(entries)
}
