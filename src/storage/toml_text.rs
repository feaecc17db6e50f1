//! TOML parsing, with errors converted to diagnostics that have a line and a column.

use std::ops::Range;

use serde::de::DeserializeOwned;

use super::{Diagnostic, packed::check_version};

/// Rust type names in serde's error messages, and their user-facing replacements.
const TYPE_DESCRIPTIONS: [(&str, &str); 4] = [
    ("u32", "a whole number"),
    ("i32", "a whole number"),
    ("usize", "a whole number"),
    ("f32", "a number"),
];

/// Deserialises `text` as TOML. An error has the line and column of the invalid token.
pub fn parse_toml<T: DeserializeOwned>(text: &str) -> Result<T, Diagnostic> {
    toml::from_str(text).map_err(|error| convert_toml_error(text, error))
}

/// Converts `error` to a diagnostic with a line and a column in `text`, the document being parsed.
pub fn convert_toml_error(text: &str, error: toml::de::Error) -> Diagnostic {
    let mut cause = error.message().to_owned();
    for (type_name, description) in TYPE_DESCRIPTIONS {
        cause = cause.replace(&format!("expected {type_name}"), &format!("expected {description}"));
    }
    match error.span() {
        Some(span) => diagnose_confusable_character(text, span.clone())
            .unwrap_or_else(|| Diagnostic::from_offset(text, span.start, cause)),
        None => Diagnostic::new(cause),
    }
}

/// Returns a diagnostic for a no-break space or a curly quote in or immediately before `span`.
/// These resemble TOML syntax, and are common in text from web pages and word processors.
fn diagnose_confusable_character(text: &str, span: Range<usize>) -> Option<Diagnostic> {
    let start = text.floor_char_boundary(span.start.saturating_sub(1));
    let end = text.ceil_char_boundary(span.end.max(span.start + 1));
    let (offset, cause) = text[start..end].char_indices().find_map(|(offset, character)| {
        let cause = match character {
            '\u{a0}' => "unexpected no-break space (U+00A0): use an ASCII space".to_owned(),
            '“' | '”' | '„' | '‘' | '’' => {
                format!("unexpected curly quote {character}: use a straight quote (\")")
            }
            _ => return None,
        };
        Some((start + offset, cause))
    })?;
    // If `text` is syntactically valid, the character is in a string and did not cause the error.
    text.parse::<toml::Table>().is_err().then(|| Diagnostic::from_offset(text, offset, cause))
}

/// Deserialises the TOML document `text`, after checking its top-level `version` key.
///
/// # Errors
///
/// Returns an error if `version` is missing or exceeds `max_version`, or if `text` cannot be
/// deserialised as `T`.
pub fn parse_versioned_toml<T: DeserializeOwned>(
    text: &str,
    max_version: u32,
) -> Result<T, Diagnostic> {
    #[derive(serde::Deserialize)]
    struct VersionHeader {
        version: u32,
    }
    check_version(parse_toml::<VersionHeader>(text)?.version, max_version)?;
    parse_toml(text)
}
