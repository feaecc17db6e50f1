//! Maps the characters that a terminal reports to [`Key`]s, including for non-Latin layouts.

use std::collections::HashMap;

use termina::event::{KeyCode, KeyEventKind};

use super::decoder::Keystroke;
use crate::engine::Key;

const QWERTY_LAYOUT: &str = "qwertyuiopasdfghjklzxcvbnm";
/// The standard Russian, Greek, Hebrew and Arabic layouts, in the key order of [`QWERTY_LAYOUT`].
/// These are needed because most terminals report characters rather than physical keys.
const NON_LATIN_LAYOUTS: [&str; 4] = [
    "йцукенгшщзфывапролдячсмить",
    ";ςερτυθιοπασδφγηξκλζχψωβνμ",
    "/'קראטוןםפשדגכעיחלךזסבהנמצ",
    "ضصثقفغعهخحشسيبلاتنمئءؤر ىة",
];

/// Keyboard layout state inferred from previous keystrokes.
#[derive(Default)]
pub(super) struct KeyboardLayoutMapper {
    /// Whether the most recent letter was ASCII.
    is_latin: bool,
    /// The key resolved when each held character was pressed. Its release resolves to the same key,
    /// even if the Shift state has changed.
    held_keys: HashMap<char, Key>,
}

impl KeyboardLayoutMapper {
    /// Returns the [`Key`] for `keystroke`. `is_bound` returns whether the game handles a key.
    pub fn resolve_key(
        &mut self,
        keystroke: &Keystroke,
        is_bound: impl Fn(Key) -> bool,
    ) -> Option<Key> {
        let KeyCode::Char(character) = keystroke.code else {
            return self.find_unshifted_key(keystroke, is_bound);
        };
        // Some layouts need Shift for digits or punctuation. Prefer the shifted character, which is
        // what a legacy terminal sends.
        let shifted_char = keystroke.shifted_char.filter(|shifted| !shifted.is_alphabetic());
        let shifted_key = shifted_char.and_then(|shifted| shifted.to_string().parse().ok());
        let key = shifted_key.or_else(|| self.find_unshifted_key(keystroke, is_bound));
        match (keystroke.kind, key) {
            (KeyEventKind::Release, _) => self.held_keys.remove(&character).or(key),
            (KeyEventKind::Repeat, _) => self.held_keys.get(&character).copied().or(key),
            (KeyEventKind::Press, Some(key)) => {
                self.held_keys.insert(character, key);
                Some(key)
            }
            (KeyEventKind::Press, None) => None,
        }
    }

    fn find_unshifted_key(
        &mut self,
        keystroke: &Keystroke,
        is_bound: impl Fn(Key) -> bool,
    ) -> Option<Key> {
        let key_name = match keystroke.code {
            KeyCode::Char(' ') => "Space".to_owned(),
            KeyCode::Char('+') => "=".to_owned(),
            KeyCode::Char(character) => {
                self.map_char_to_qwerty(character, keystroke.base_layout_char, is_bound).to_string()
            }
            KeyCode::Escape => "Esc".to_owned(),
            KeyCode::Function(number) => format!("F{number}"),
            // The remaining `Key` names match termina's variant names.
            code => format!("{code:?}"),
        };
        key_name.parse().ok()
    }

    /// Returns the QWERTY character on the same physical key as `character` if `character` is from
    /// a non-Latin layout, and `character` otherwise. Updates `is_latin` if it is alphabetic.
    fn map_char_to_qwerty(
        &mut self,
        character: char,
        base_layout_char: Option<char>,
        is_bound: impl Fn(Key) -> bool,
    ) -> char {
        if character.is_alphabetic() {
            self.is_latin = character.is_ascii();
        }
        // Σ is the upper case of both ς (W) and σ (S). Assume W, since moving forward is likelier.
        let lowercase = match character {
            'Σ' => 'ς',
            _ => character.to_lowercase().next().unwrap_or(character),
        };
        let mut mappings =
            NON_LATIN_LAYOUTS.iter().flat_map(|layout| layout.chars().zip(QWERTY_LAYOUT.chars()));
        let qwerty_char =
            mappings.find(|&(letter, _)| letter == lowercase).map(|(_, qwerty_char)| qwerty_char);
        if !character.is_ascii() {
            return base_layout_char.filter(char::is_ascii).or(qwerty_char).unwrap_or(character);
        }
        // The Greek and Hebrew layouts have ASCII punctuation on the Q and W keys.
        let should_remap = |&letter: &char| match base_layout_char {
            Some(base_layout_char) => base_layout_char == letter,
            None => !self.is_latin && !character.to_string().parse().is_ok_and(&is_bound),
        };
        qwerty_char.filter(should_remap).unwrap_or(character)
    }
}
