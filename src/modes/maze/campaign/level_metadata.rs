//! Derives a level's title, description and sort key from its file name and contents.

use crate::storage::Source;

const EMPTY_ROOM_LEVEL_NAME: &str = "room";
/// Width to which numbers in a sort key are zero-padded: the digit count of `u64::MAX`.
const PADDED_NUMBER_WIDTH: usize = 20;

/// Converts a level `name` to title case without its numeric prefix: `2-the-cistern` becomes
/// `The Cistern`.
pub(crate) fn format_level_title(name: &str) -> String {
    let capitalise_word = |word: &str| {
        word.chars()
            .take(1)
            .flat_map(char::to_uppercase)
            .chain(word.chars().skip(1))
            .collect::<String>()
    };
    let words = match name.split_once('-') {
        _ if name == EMPTY_ROOM_LEVEL_NAME => return "Empty room".to_owned(),
        Some((prefix, words)) if prefix.parse::<u32>().is_ok() => words,
        _ => name,
    };
    let format_word = |(index, word)| {
        if index > 0 && ["of", "the"].contains(&word) {
            word.to_owned()
        } else {
            capitalise_word(word)
        }
    };
    words.split(['-', '_']).enumerate().map(format_word).collect::<Vec<_>>().join(" ")
}

/// Returns `name` with its numbers zero-padded, so that `level-2` sorts before `level-10`.
pub(crate) fn compute_natural_sort_key(name: &str) -> Vec<u8> {
    let chunks = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let compute_padding = |chunk: &[u8]| {
        if chunk[0].is_ascii_digit() { PADDED_NUMBER_WIDTH.saturating_sub(chunk.len()) } else { 0 }
    };
    chunks.flat_map(|chunk| [&vec![b'0'; compute_padding(chunk)], chunk].concat()).collect()
}

/// Returns the comment on the first line of `file`, or `None` if there is no such comment or `file`
/// has no header.
pub(crate) fn parse_level_description(file: &Source) -> Option<String> {
    let text = file.decode_text().ok()?;
    let comment = text.lines().next()?.strip_prefix("# ")?;
    text.lines().any(|line| line.trim() == "---").then(|| comment.to_owned())
}
