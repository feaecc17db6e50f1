//! Decodes win32-input-mode, which Windows Terminal uses to report key presses and releases:
//! `CSI virtual-key ; scan-code ; character ; is-down ; modifiers ; repeats _`.

use termina::event::{KeyCode, KeyEventKind};

use super::Keystroke;

/// The first scan code of each keyboard row, and that row's characters in the US layout.
const US_LAYOUT_ROWS: [(u32, &str); 4] = [
    (0x02, "1234567890-="),
    (0x10, "qwertyuiop[]"),
    (0x1e, "asdfghjkl;'`"),
    (0x2b, "\\zxcvbnm,./"),
];
/// Bit masks for the `modifiers` field. Each covers the left and the right key.
const ALT_MASK: u32 = 0b0011;
const CONTROL_MASK: u32 = 0b1100;

/// One decoded win32-input-mode sequence.
pub(super) enum Win32InputRecord {
    Key(Keystroke),
    /// A character without a virtual-key code. Some terminals encapsulate mouse reports in these.
    Character(char),
}

/// Stateful decoder for win32-input-mode sequences.
#[derive(Default)]
pub(super) struct Win32KeyDecoder {
    /// Needed to detect repeats, which have the same encoding as presses.
    held_virtual_keys: Vec<u32>,
}

impl Win32KeyDecoder {
    /// Decodes `sequence`, or returns `None` if it is not a complete win32-input-mode sequence.
    pub fn decode_sequence(&mut self, sequence: &[u8]) -> Option<Win32InputRecord> {
        let body = str::from_utf8(sequence.strip_prefix(b"\x1b[")?.strip_suffix(b"_")?).ok()?;
        let mut fields = body.split(';').map(|field| field.parse().unwrap_or(0));
        let [virtual_key, scan_code, code_point, is_down, modifiers] =
            [(); 5].map(|()| fields.next().unwrap_or(0));
        let character = char::from_u32(code_point).filter(|_| is_down == 1).unwrap_or('\0');
        if virtual_key == 0 {
            return Some(Win32InputRecord::Character(character));
        }
        let was_down = self.held_virtual_keys.extract_if(.., |key| *key == virtual_key).count() > 0;
        self.held_virtual_keys.extend((is_down == 1).then_some(virtual_key));
        let kind = match (is_down, was_down) {
            (1, false) => KeyEventKind::Press,
            (1, true) => KeyEventKind::Repeat,
            _ => KeyEventKind::Release,
        };
        // AltGr is reported as Ctrl+Alt.
        let has_control = modifiers & CONTROL_MASK != 0 && modifiers & ALT_MASK == 0;
        let base_layout_char = US_LAYOUT_ROWS.iter().find_map(|(first_scan_code, characters)| {
            characters.chars().nth(scan_code.checked_sub(*first_scan_code)? as usize)
        });
        // Letters are identified by scan code, as in the window front end. Shortcuts such as Ctrl+C
        // use the virtual-key code instead.
        let shortcut_letter =
            char::from_u32(virtual_key).filter(|letter| has_control && letter.is_ascii_uppercase());
        let key_char =
            shortcut_letter.map(|letter| letter.to_ascii_lowercase()).or(base_layout_char);
        let code =
            find_named_key(virtual_key).or(key_char.map(KeyCode::Char)).unwrap_or(KeyCode::Null);
        let text = Some(character).filter(|character| !character.is_control()).map(String::from);
        Some(Win32InputRecord::Key(Keystroke {
            code,
            shifted_char: None,
            base_layout_char,
            kind,
            has_control,
            text: text.unwrap_or_default(),
        }))
    }

    /// Clears the held keys on focus loss, since another window receives their releases.
    pub fn clear_held_keys(&mut self) {
        self.held_virtual_keys.clear();
    }
}

/// Returns the code of `virtual_key` if it is Space or an editing, navigation or function key.
fn find_named_key(virtual_key: u32) -> Option<KeyCode> {
    use KeyCode::*;
    const SPACE_AND_NAVIGATION_KEYS: [KeyCode; 9] =
        [Char(' '), PageUp, PageDown, End, Home, Left, Up, Right, Down];
    Some(match virtual_key {
        0x08 => Backspace,
        0x09 => Tab,
        0x0d => Enter,
        0x1b => Escape,
        0x20..=0x28 => SPACE_AND_NAVIGATION_KEYS[virtual_key as usize - 0x20],
        0x2d => Insert,
        0x2e => Delete,
        0x70..=0x7b => Function((virtual_key - 0x6f) as u8),
        _ => return None,
    })
}
