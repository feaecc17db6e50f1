//! Format-preserving edits of a level file: only the modified cells and header values change.

use std::ops::Range;

use bevy::prelude::*;
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use serde::{Deserialize, Serialize};
use toml_edit::{DocumentMut, InlineTable, Item, Table, TableLike, Value};

use super::grid::format_rows;
use crate::{
    formats::header,
    storage::{Diagnostic, FileError, Source},
    world::Level,
};

/// The text of a level file, with edits that preserve its comments, layout and encoding.
#[derive(Clone, PartialEq)]
pub struct LevelText {
    /// The decoded text, without a byte-order mark.
    text: String,
    /// The encoding of the byte-order mark, or `None` if the file has none.
    bom_encoding: Option<&'static Encoding>,
}

/// The difference between two [`LevelText`] values: one byte range and its replacement text.
#[derive(Clone, Serialize, Deserialize)]
pub struct TextSplice {
    #[serde(rename = "bytes")]
    byte_range: Range<usize>,
    #[serde(rename = "with")]
    replacement: String,
}

impl TextSplice {
    /// Returns the length of the replacement text in bytes.
    pub fn byte_count(&self) -> usize {
        self.replacement.len()
    }
}

impl LevelText {
    /// Decodes the text of `file`, and records its encoding.
    ///
    /// # Errors
    ///
    /// Returns an error if [`Source::decode_text`] fails.
    pub fn new(file: &Source) -> Result<Self, FileError> {
        let text =
            file.decode_text().map_err(|diagnostic| diagnostic.into_file_error(&file.path))?;
        let bom_encoding = Encoding::for_bom(&file.bytes).map(|(encoding, _)| encoding);
        Ok(Self { text: text.into_owned(), bom_encoding })
    }

    /// Encodes the text with its original encoding and byte-order mark.
    pub fn to_bytes(&self) -> Vec<u8> {
        let bom = if self.bom_encoding.is_some() { "\u{feff}" } else { "" };
        let text = format!("{bom}{}", self.text);
        match self.bom_encoding {
            Some(encoding) if encoding == UTF_16LE => {
                text.encode_utf16().flat_map(u16::to_le_bytes).collect()
            }
            Some(encoding) if encoding == UTF_16BE => {
                text.encode_utf16().flat_map(u16::to_be_bytes).collect()
            }
            _ => text.into_bytes(),
        }
    }

    /// Returns the TOML header before the `---` line, or an empty string if there is none.
    pub fn header(&self) -> &str {
        header::split_sections(&self.text).header
    }

    /// Returns whether the `legend` table in the header has an entry for `symbol`.
    pub fn has_legend_entry(&self, symbol: char) -> bool {
        let header = self.header().parse::<DocumentMut>().unwrap_or_default();
        header.get("legend").and_then(|legend| legend.get(symbol.to_string())).is_some()
    }

    /// Returns a copy with `get_symbol(cell)` in each grid cell. `level` must have been parsed from
    /// this text.
    ///
    /// Equivalent notation is preserved: a space for `.`, and an omitted `#` at the end of a row.
    pub fn with_cells(&self, level: &Level, get_symbol: impl Fn(IVec2) -> char) -> Self {
        let grid_range = self.find_grid_range(level);
        let width = level.size().x;
        let mut text = self.text[..grid_range.start].to_owned();
        for (y, line) in (0..).zip(self.text[grid_range.clone()].split_inclusive('\n')) {
            let old_row: Vec<char> = line.trim_end().chars().collect();
            let mut new_row: Vec<char> = (0..width).map(|x| get_symbol(IVec2::new(x, y))).collect();
            while new_row.len() > old_row.len() && new_row.last() == Some(&'#') {
                new_row.pop();
            }
            let preserve_space = |(x, &symbol): (usize, &char)| {
                if symbol == '.' && old_row.get(x) == Some(&' ') { ' ' } else { symbol }
            };
            text.extend(new_row.iter().enumerate().map(preserve_space));
            text.extend(line.chars().skip(new_row.len().min(old_row.len())));
        }
        Self { text: text + &self.text[grid_range.end..], ..*self }
    }

    /// Returns a copy with a new grid of `size` cells, with `get_symbol(cell)` in each. `level`
    /// must have been parsed from this text.
    pub fn with_grid(
        &self,
        level: &Level,
        size: IVec2,
        get_symbol: impl Fn(IVec2) -> char,
    ) -> Self {
        let grid_range = self.find_grid_range(level);
        self.replace_range(grid_range, &self.convert_line_endings(&format_rows(size, get_symbol)))
    }

    /// Returns a copy with the header key at `key_path` set to `value`, or removed if `value` is
    /// null. A missing header and missing parent tables are created.
    ///
    /// # Errors
    ///
    /// Returns an error if the header is not valid TOML, a parent in `key_path` is not a table, or
    /// `value` has no TOML representation.
    pub fn with_header_value(
        &self,
        key_path: &[&str],
        value: &serde_json::Value,
    ) -> Result<Self, Diagnostic> {
        let mut document: DocumentMut = self.header().parse().map_err(Diagnostic::new)?;
        let Some((&key, parent_keys)) = key_path.split_last() else { return Ok(self.clone()) };
        let mut table: &mut dyn TableLike = document.as_table_mut();
        for &parent_key in parent_keys {
            let empty_table = if parent_key == "legend" {
                Item::Table(Table::new())
            } else {
                InlineTable::new().into()
            };
            table = table
                .entry(parent_key)
                .or_insert(empty_table)
                .as_table_like_mut()
                .ok_or(Diagnostic::new(format!("`{parent_key}` is not a table")))?;
        }
        if value.is_null() {
            table.remove(key);
        } else {
            let toml_text = toml::Value::try_from(value).map_err(Diagnostic::new)?.to_string();
            let mut new_value: Value = toml_text.parse().map_err(Diagnostic::new)?;
            match table.get_mut(key).and_then(Item::as_value_mut) {
                // Preserve the comment and whitespace around the old value.
                Some(old_value) => {
                    new_value.decor_mut().clone_from(old_value.decor());
                    *old_value = new_value;
                }
                None => _ = table.insert(key, new_value.into()),
            }
        }
        // Reformat a single-line inline table, because an insertion leaves a space before a comma.
        let parent =
            parent_keys.iter().try_fold(document.as_item_mut(), |item, key| item.get_mut(key));
        if let Some(inline_table) = parent.and_then(Item::as_inline_table_mut)
            && !inline_table.to_string().contains('\n')
        {
            inline_table.fmt();
        }
        Ok(self.with_header(&document.to_string()))
    }

    /// Returns a copy with the TOML header replaced by `header`. A missing `---` line is added.
    pub fn with_header(&self, header: &str) -> Self {
        let sections = header::split_sections(&self.text);
        let separator = if sections.body_first_line == 1 { "---\n" } else { "" };
        let replacement = self.convert_line_endings(&format!("{header}{separator}"));
        self.replace_range(0..sections.header.len(), &replacement)
    }

    /// Computes the smallest single splice that transforms this text into `target`.
    pub fn compute_splice(&self, target: &Self) -> TextSplice {
        let old_text = &self.text;
        let new_text = &target.text;
        let prefix_length = measure_common_prefix(old_text.chars(), new_text.chars());
        let suffix_length = measure_common_prefix(
            old_text[prefix_length..].chars().rev(),
            new_text[prefix_length..].chars().rev(),
        );
        TextSplice {
            byte_range: prefix_length..old_text.len() - suffix_length,
            replacement: new_text[prefix_length..new_text.len() - suffix_length].to_owned(),
        }
    }

    /// Returns a copy with `splice` applied, or `None` if its byte range is invalid for this text.
    pub fn apply_splice(&self, splice: &TextSplice) -> Option<Self> {
        self.text
            .get(splice.byte_range.clone())
            .map(|_| self.replace_range(splice.byte_range.clone(), &splice.replacement))
    }

    fn replace_range(&self, byte_range: Range<usize>, replacement: &str) -> Self {
        let parts = [&self.text[..byte_range.start], replacement, &self.text[byte_range.end..]];
        Self { text: parts.concat(), ..*self }
    }

    /// Returns the byte range of the grid rows of `level` in this text.
    fn find_grid_range(&self, level: &Level) -> Range<usize> {
        let find_line_offset =
            |line_index| self.text.split_inclusive('\n').take(line_index).map(str::len).sum();
        let first_line_index = level.first_row_line - 1;
        let row_count = level.size().y as usize;
        find_line_offset(first_line_index)..find_line_offset(first_line_index + row_count)
    }

    /// Terminates each line of `text` with the line ending of this file, CRLF or LF.
    fn convert_line_endings(&self, text: &str) -> String {
        let line_ending = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        text.lines().flat_map(|line| [line, line_ending]).collect()
    }
}

/// Returns the length in UTF-8 bytes of the common prefix of `left` and `right`.
fn measure_common_prefix(
    left: impl Iterator<Item = char>,
    right: impl Iterator<Item = char>,
) -> usize {
    left.zip(right).take_while(|(left, right)| left == right).map(|(left, _)| left.len_utf8()).sum()
}
