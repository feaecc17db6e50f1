//! Decodes the terminal's byte stream into events, regardless of how it is split across reads.
//!
//! `termina` parses each escape sequence. This module finds the sequence boundaries, and
//! distinguishes the Esc key from the start of a sequence.

#[cfg(test)]
mod tests;
mod win32;

use std::time::{Duration, Instant};

use bevy::math::U16Vec2;
use termina::{
    Parser,
    escape::csi::{Csi, Cursor},
    event::{KeyCode, KeyEvent, KeyEventKind, KeyEventState, Modifiers, MouseEvent},
};

use self::win32::{Win32InputRecord, Win32KeyDecoder};

const ESC: u8 = 0x1b;
/// Delimiters and maximum length of the response that contains the terminal's name (XTVERSION).
const NAME_RESPONSE_PREFIX: &[u8] = b"\x1bP>|";
const NAME_RESPONSE_SUFFIX: &[u8] = b"\x1b\\";
const MAX_NAME_RESPONSE_BYTES: usize = 100;
/// An ESC byte is decoded as the Esc key if no byte follows it within this time.
const ESCAPE_TIMEOUT: Duration = Duration::from_millis(80);
/// Maximum delay between two parts of one escape sequence.
const SEQUENCE_TIMEOUT: Duration = Duration::from_secs(1);

/// A decoded input event or query response.
#[derive(Debug, PartialEq)]
pub(super) enum TerminalEvent {
    Key(Keystroke),
    Mouse(MouseEvent),
    FocusLost,
    /// Cursor position report: the 1-based column and row.
    CursorPosition(U16Vec2),
    /// Response to the query for the terminal's name and version.
    TerminalName(String),
}

/// A key press, repeat or release from any supported keyboard protocol.
#[derive(Debug, PartialEq)]
pub(super) struct Keystroke {
    /// Under the kitty protocol this is the unshifted key, so a release matches its press.
    pub code: KeyCode,
    /// The shifted character, if Shift is held and the terminal reports it.
    pub shifted_char: Option<char>,
    /// The character on the same physical key in the US layout, if the terminal reports it.
    pub base_layout_char: Option<char>,
    pub kind: KeyEventKind,
    pub has_control: bool,
    /// The text that the keystroke inserts.
    pub text: String,
}

/// Incremental decoder for terminal input.
#[derive(Default)]
pub(super) struct InputDecoder {
    parser: Parser,
    /// Bytes of the incomplete sequence.
    pending_bytes: Vec<u8>,
    last_read_time: Option<Instant>,
    /// Whether the last byte was an ESC that timed out and was decoded as the Esc key.
    has_escape_timed_out: bool,
    win32_decoder: Win32KeyDecoder,
    /// Decodes the characters encapsulated in win32-input-mode records. Allocated on first use.
    nested_decoder: Option<Box<Self>>,
    /// Decoded events, each with its arrival time.
    pub events: Vec<(TerminalEvent, Instant)>,
}

impl InputDecoder {
    /// Decodes the `bytes` of one read, which completed at `time`.
    pub fn feed_bytes(&mut self, bytes: &[u8], time: Instant) {
        self.flush_expired_escape(time);
        let has_sequence_timed_out =
            self.last_read_time.is_some_and(|read_time| time > read_time + SEQUENCE_TIMEOUT);
        // Several bytes in one read are too fast for typing. Treat them as the remainder of a
        // delayed sequence rather than as keys.
        if std::mem::take(&mut self.has_escape_timed_out)
            && !has_sequence_timed_out
            && matches!(bytes, [b'[' | b'O', _, ..])
        {
            self.push_byte(ESC, time);
        }
        let is_mouse_report = self.pending_bytes.starts_with(b"\x1b[<")
            && matches!(bytes, [b'0'..=b'9' | b';' | b'M' | b'm', ..]);
        if has_sequence_timed_out && !is_mouse_report {
            self.end_sequence(time);
        }
        for &byte in bytes {
            if self.is_sequence_interrupted_by(byte) {
                self.end_sequence(time);
            }
            self.push_byte(byte, time);
        }
        self.last_read_time = Some(time);
    }

    /// Emits a pending ESC as the Esc key if [`ESCAPE_TIMEOUT`] has elapsed by `now`.
    pub fn flush_expired_escape(&mut self, now: Instant) {
        let Some(read_time) = self.last_read_time else { return };
        if self.has_pending_escape() && now > read_time + ESCAPE_TIMEOUT {
            self.has_escape_timed_out = self.pending_bytes == [ESC];
            self.end_sequence(read_time);
        }
    }

    /// Returns whether `byte` is invalid as a continuation of the pending sequence.
    fn is_sequence_interrupted_by(&self, byte: u8) -> bool {
        match self.pending_bytes[..] {
            [] => false,
            // The game has no Alt bindings, so an ESC before an ordinary key is the Esc key.
            [ESC] => !matches!(byte, b'[' | b'O' | b'P'),
            [ESC, b'P'] => byte != b'>',
            [ESC, b'P', ..] => self.pending_bytes.len() > MAX_NAME_RESPONSE_BYTES,
            // rxvt terminates some key sequences with `$`.
            [ESC, .., b'$'] => true,
            [ESC, ..] => byte == ESC,
            // An incomplete multi-byte UTF-8 character.
            _ => byte.is_ascii(),
        }
    }

    /// Returns whether a buffered ESC will be decoded as the Esc key on timeout.
    pub fn has_pending_escape(&self) -> bool {
        matches!(self.pending_bytes[..], [ESC] | [ESC, b'P'])
    }

    /// Emits a pending ESC as the Esc key, and discards any other incomplete sequence.
    fn end_sequence(&mut self, time: Instant) {
        if self.has_pending_escape() {
            let to_key_code =
                |&byte| if byte == ESC { KeyCode::Escape } else { KeyCode::Char(char::from(byte)) };
            let keystrokes = self
                .pending_bytes
                .iter()
                .map(|byte| Keystroke::from_key_event(to_key_code(byte).into()));
            self.events.extend(keystrokes.map(|keystroke| (TerminalEvent::Key(keystroke), time)));
        }
        if !self.pending_bytes.is_empty() {
            self.pending_bytes.clear();
            self.parser = Parser::default();
        }
    }

    fn handle_win32_record(&mut self, record: Win32InputRecord, time: Instant) {
        match record {
            Win32InputRecord::Key(keystroke) => {
                self.events.push((TerminalEvent::Key(keystroke), time))
            }
            Win32InputRecord::Character('\0') => {}
            Win32InputRecord::Character(character) => {
                let nested_decoder = self.nested_decoder.get_or_insert_default();
                nested_decoder.feed_bytes(character.to_string().as_bytes(), time);
                self.events.append(&mut nested_decoder.events);
            }
        }
    }

    fn push_byte(&mut self, byte: u8, time: Instant) {
        self.pending_bytes.push(byte);
        if let Some(name) = self
            .pending_bytes
            .strip_prefix(NAME_RESPONSE_PREFIX)
            .and_then(|remainder| remainder.strip_suffix(NAME_RESPONSE_SUFFIX))
        {
            self.events.push((
                TerminalEvent::TerminalName(String::from_utf8_lossy(name).into_owned()),
                time,
            ));
            return self.end_sequence(time);
        }
        if let Some(record) = self.win32_decoder.decode_sequence(&self.pending_bytes) {
            self.end_sequence(time);
            return self.handle_win32_record(record, time);
        }
        self.parser.parse(&[byte], true);
        let Some(parsed_event) = self.parser.pop() else { return };
        let event = match parsed_event {
            termina::Event::Key(key_event) => Some(TerminalEvent::Key(
                Keystroke::from_kitty_sequence(key_event, &self.pending_bytes)
                    .unwrap_or_else(|| Keystroke::from_key_event(key_event)),
            )),
            termina::Event::Mouse(mouse_event) => Some(TerminalEvent::Mouse(mouse_event)),
            termina::Event::FocusOut => {
                self.win32_decoder.clear_held_keys();
                Some(TerminalEvent::FocusLost)
            }
            termina::Event::Csi(Csi::Cursor(Cursor::ActivePositionReport { col, line })) => {
                Some(TerminalEvent::CursorPosition(U16Vec2::new(col.get(), line.get())))
            }
            _ => None,
        };
        self.events.extend(event.map(|event| (event, time)));
        self.pending_bytes.clear();
    }
}

impl Keystroke {
    fn from_key_event(event: KeyEvent) -> Self {
        // AltGr is reported as Ctrl+Alt.
        let has_control = event.modifiers.contains(Modifiers::CONTROL)
            && !event.modifiers.contains(Modifiers::ALT);
        let (code, has_control) = match event.code {
            // Some terminals send 0x08 for Backspace, which is also the encoding of Ctrl+H.
            KeyCode::Char('h') if has_control => (KeyCode::Backspace, false),
            KeyCode::BackTab => (KeyCode::Tab, has_control),
            code => (code, has_control),
        };
        let text = match code {
            KeyCode::Char(character) if !has_control && !character.is_control() => {
                character.to_string()
            }
            _ => String::new(),
        };
        Self {
            code,
            shifted_char: None,
            base_layout_char: None,
            kind: event.kind,
            has_control,
            text,
        }
    }

    /// Parses `CSI key:shifted:base-layout ; modifiers ; text u`, since `termina` keeps only the
    /// shifted key in `event`. Returns `None` if `sequence` has another format or is not for a
    /// character key.
    fn from_kitty_sequence(event: KeyEvent, sequence: &[u8]) -> Option<Self> {
        let body = str::from_utf8(sequence).ok()?.strip_prefix("\x1b[")?.strip_suffix('u')?;
        let parse_code_point = |digits: &str| char::from_u32(digits.parse().ok()?);
        let parse_field =
            |index| body.split(';').nth(index).unwrap_or_default().split(':').map(parse_code_point);
        let mut keystroke = Self::from_key_event(event);
        // The protocol encodes the keypad and other functional keys in the Private Use Area.
        let unshifted_char = parse_field(0)
            .next()?
            .filter(|character| !('\u{e000}'..='\u{f8ff}').contains(character))?;
        if !matches!(keystroke.code, KeyCode::Char(_)) {
            return None;
        }
        keystroke.code = KeyCode::Char(unshifted_char);
        keystroke.base_layout_char = parse_field(0).nth(2).flatten().or(Some(unshifted_char));
        let is_shifted = event.code != keystroke.code || event.modifiers.contains(Modifiers::SHIFT);
        keystroke.shifted_char = parse_field(0).nth(1).flatten().filter(|_| is_shifted);
        let reported_text: String = parse_field(2).flatten().collect();
        if !reported_text.is_empty() {
            keystroke.text = reported_text;
        } else if unshifted_char.is_alphabetic() && !keystroke.has_control {
            let is_uppercase = is_shifted != event.state.contains(KeyEventState::CAPS_LOCK);
            keystroke.text = if is_uppercase {
                unshifted_char.to_uppercase().collect()
            } else {
                unshifted_char.into()
            };
        }
        Some(keystroke)
    }
}
