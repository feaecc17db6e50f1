//! Validation of one TOML entry, with each error located at the field that caused it.

use std::{fmt::Display, ops::RangeInclusive};

use bevy::prelude::*;
use toml::{Spanned, Value, de::DeValue};

use crate::{
    content::{BehaviourRegistry, Behaviours, ContentKind},
    storage::Diagnostic,
};

/// The maximum absolute value of a number in a behaviour, so that sums cannot overflow.
const MAX_BEHAVIOUR_MAGNITUDE: f64 = 1e6;

/// Collects the validation errors of one TOML table, each with its line and column.
///
/// A field is identified by its dotted path, such as `enemy.attacks.0.shot`.
pub struct EntryValidator<'a> {
    pub(super) text: &'a str,
    pub(super) table: &'a Spanned<DeValue<'a>>,
    pub(super) diagnostics: Vec<Diagnostic>,
}

impl EntryValidator<'_> {
    /// Calls `validate` for a value that has no source file, and returns its error messages.
    pub(super) fn collect_errors(validate: impl FnOnce(&mut EntryValidator)) -> Vec<String> {
        let table = Spanned::new(0..0, DeValue::Table(default()));
        let mut entry = EntryValidator { text: "", table: &table, diagnostics: Vec::new() };
        validate(&mut entry);
        entry.diagnostics.into_iter().map(|diagnostic| diagnostic.cause).collect()
    }

    /// Reports the error `cause` at `field`, or at its nearest ancestor if `field` is absent.
    pub fn report_error(&mut self, field: &str, cause: impl Display) {
        let mut value = self.table;
        for segment in field.split('.') {
            let child = match segment.parse::<usize>() {
                Ok(index) => value.get_ref().get(index),
                Err(_) => value.get_ref().get(segment),
            };
            let Some(child) = child else { break };
            value = child;
        }
        self.diagnostics.push(Diagnostic::from_offset(self.text, value.span().start, cause));
    }

    /// Returns whether any error has been reported for this entry.
    pub fn has_errors(&self) -> bool {
        !self.diagnostics.is_empty()
    }

    /// Reports an error at `field` unless `value` is in `range`.
    pub fn validate_range<N: PartialOrd + Display>(
        &mut self,
        field: &str,
        value: N,
        range: RangeInclusive<N>,
    ) {
        if !range.contains(&value) {
            let name = field.rsplit('.').next().unwrap_or(field);
            let (min, max) = range.into_inner();
            self.report_error(field, format!("`{name}` must be from {min} to {max}, got {value}"));
        }
    }

    /// Reports an error at `field` unless `name` is in `valid_names`. The message refers to the
    /// target as `type_name`, such as `sprite`.
    pub fn validate_reference<'n>(
        &mut self,
        field: &str,
        type_name: &str,
        name: &str,
        valid_names: impl Iterator<Item = &'n str>,
    ) {
        let valid_names: Vec<_> = valid_names.collect();
        if name.is_empty() {
            self.report_error(field, format!("`{field}` must name a {type_name}"));
        } else if !valid_names.contains(&name) {
            let suggestion = format_name_suggestion(name, valid_names);
            self.report_error(field, format!("unknown {type_name} {name:?}{suggestion}"));
        }
    }

    /// Validates `behaviours`, the table at `path`, against the components registered for `K`.
    ///
    /// Returns the path, the key and the value of each string field in the table, so that the
    /// caller can validate references.
    pub fn validate_behaviours<'b, K: ContentKind>(
        &mut self,
        path: &str,
        behaviours: &'b Behaviours,
        world: &World,
    ) -> Vec<(String, &'b str, &'b str)> {
        let empty_registry = BehaviourRegistry::<K>::default();
        let registry = world.get_resource().unwrap_or(&empty_registry);
        let mut string_fields = Vec::new();
        for (name, value) in &behaviours.0 {
            let field = format!("{path}.{name}");
            self.validate_reference(&field, "behaviour", name, registry.iter_names());
            if let Some(registration) = registry.get(name)
                && value.as_bool() != Some(false)
                && let Err(error) = (registration.validate)(value)
            {
                let cause = error.to_string().trim().replace('\n', ", ");
                self.report_error(&field, format!("`{name}`: {cause}"));
            }
            self.validate_nested_value(field, name, value, &mut string_fields);
        }
        string_fields
    }

    /// Recursively range-checks each number in `value`, and appends each string to `string_fields`.
    fn validate_nested_value<'b>(
        &mut self,
        field: String,
        key: &'b str,
        value: &'b Value,
        string_fields: &mut Vec<(String, &'b str, &'b str)>,
    ) {
        let valid_range = -MAX_BEHAVIOUR_MAGNITUDE..=MAX_BEHAVIOUR_MAGNITUDE;
        match value {
            Value::String(text) => string_fields.push((field, key, text)),
            Value::Integer(number) => self.validate_range(&field, *number as f64, valid_range),
            Value::Float(number) => self.validate_range(&field, *number, valid_range),
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.validate_nested_value(
                        format!("{field}.{index}"),
                        key,
                        item,
                        string_fields,
                    );
                }
            }
            Value::Table(table) => {
                for (key, child) in table {
                    self.validate_nested_value(format!("{field}.{key}"), key, child, string_fields);
                }
            }
            Value::Boolean(_) | Value::Datetime(_) => {}
        }
    }
}

/// Returns a suffix for the error message about the unknown `name`: the most similar of
/// `valid_names`, or else all of them if they are few, or else an empty string.
pub(super) fn format_name_suggestion(name: &str, mut valid_names: Vec<&str>) -> String {
    const MAX_LISTED_NAMES: usize = 12;
    const SIMILARITY_THRESHOLD: f64 = 0.8;
    valid_names.sort_unstable();
    let compute_similarity = |other: &str| strsim::jaro(&name.to_lowercase(), other);
    let best_match = valid_names
        .iter()
        .max_by(|left, right| compute_similarity(left).total_cmp(&compute_similarity(right)));
    match best_match {
        Some(best_match) if compute_similarity(best_match) > SIMILARITY_THRESHOLD => {
            format!(": did you mean {best_match:?}?")
        }
        Some(_) if valid_names.len() <= MAX_LISTED_NAMES => {
            format!(": expected one of {}", valid_names.join(", "))
        }
        _ => String::new(),
    }
}
