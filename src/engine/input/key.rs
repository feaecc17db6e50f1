//! Keys, buttons and stick directions, with the names that scripts and settings files use.

use std::{fmt, str::FromStr};

use bevy::input::{
    keyboard::{self, KeyCode},
    mouse::MouseButton,
};

/// The device that a [`Key`] belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputDevice {
    Keyboard,
    Mouse,
    Gamepad,
}

macro_rules! define_keys {
    (keyboard: $($key:ident $code:ident $name:literal)*; $($device:ident: $($button:ident)*;)*) => {
        /// A keyboard key, a mouse or gamepad button, or a stick direction. Keyboard keys are named
        /// for their physical position in the US layout.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Key {
            $(#[doc = concat!("The key `", $name, "`.")] $key,)*
            $($(#[doc = concat!(stringify!($device), ": `", stringify!($button), "`.")] $button,)*)*
        }

        impl Key {
            /// Every `Key` variant, in declaration order.
            pub const ALL: &[Self] = &[$(Self::$key,)* $($(Self::$button,)*)*];

            fn name(self) -> &'static str {
                match self {
                    $(Self::$key => $name,)*
                    $($(Self::$button => stringify!($button),)*)*
                }
            }

            pub(crate) fn device(self) -> InputDevice {
                match self {
                    $($(Self::$button)|* => InputDevice::$device,)*
                    _ => InputDevice::Keyboard,
                }
            }

            /// Converts a named logical key, such as Escape or ArrowUp. Bevy gives these the same
            /// variant names as their physical key codes.
            pub(crate) fn from_logical_key(logical_key: &keyboard::Key) -> Option<Self> {
                match format!("{logical_key:?}").as_str() {
                    $(stringify!($code) => Some(Self::$key),)*
                    _ => None,
                }
            }

            pub(crate) fn code(self) -> Option<KeyCode> {
                match self {
                    $(Self::$key => Some(KeyCode::$code),)*
                    _ => None,
                }
            }

            pub(crate) fn from_code(code: KeyCode) -> Option<Self> {
                match code {
                    $(KeyCode::$code => Some(Self::$key),)*
                    KeyCode::NumpadEnter => Some(Self::Enter),
                    KeyCode::NumpadAdd => Some(Self::Equal),
                    KeyCode::NumpadSubtract => Some(Self::Minus),
                    _ => None,
                }
            }
        }
    };
}

define_keys! {
    keyboard:
    A KeyA "A"  B KeyB "B"  C KeyC "C"  D KeyD "D"  E KeyE "E"  F KeyF "F"  G KeyG "G"
    H KeyH "H"  I KeyI "I"  J KeyJ "J"  K KeyK "K"  L KeyL "L"  M KeyM "M"  N KeyN "N"
    O KeyO "O"  P KeyP "P"  Q KeyQ "Q"  R KeyR "R"  S KeyS "S"  T KeyT "T"  U KeyU "U"
    V KeyV "V"  W KeyW "W"  X KeyX "X"  Y KeyY "Y"  Z KeyZ "Z"
    Digit0 Digit0 "0"  Digit1 Digit1 "1"  Digit2 Digit2 "2"  Digit3 Digit3 "3"  Digit4 Digit4 "4"
    Digit5 Digit5 "5"  Digit6 Digit6 "6"  Digit7 Digit7 "7"  Digit8 Digit8 "8"  Digit9 Digit9 "9"
    F1 F1 "F1"  F2 F2 "F2"  F3 F3 "F3"  F4 F4 "F4"  F5 F5 "F5"  F6 F6 "F6"
    F7 F7 "F7"  F8 F8 "F8"  F9 F9 "F9"  F10 F10 "F10"  F11 F11 "F11"  F12 F12 "F12"
    Up ArrowUp "Up"  Down ArrowDown "Down"  Left ArrowLeft "Left"  Right ArrowRight "Right"
    Space Space "Space"  Enter Enter "Enter"  Esc Escape "Esc"  Tab Tab "Tab"
    Backspace Backspace "Backspace"  Insert Insert "Insert"  Delete Delete "Delete"
    Home Home "Home"  End End "End"  PageUp PageUp "PageUp"  PageDown PageDown "PageDown"
    Minus Minus "-"  Equal Equal "="  Comma Comma ","  Period Period "."  Slash Slash "/"
    Semicolon Semicolon ";"  Quote Quote "'"  Backquote Backquote "`"  Backslash Backslash "\\"
    BracketLeft BracketLeft "["  BracketRight BracketRight "]";
    Mouse: MouseLeft MouseRight MouseMiddle WheelUp WheelDown;
    Gamepad: PadA PadB PadX PadY PadL1 PadR1 PadL2 PadR2 PadL3 PadR3 PadSelect PadStart
        PadUp PadDown PadLeft PadRight StickUp StickDown StickLeft StickRight;
}

impl Key {
    pub(crate) fn is_function_key(self) -> bool {
        (Self::F1 as u8..=Self::F12 as u8).contains(&(self as u8))
    }

    /// Each mouse button with its Bevy equivalent.
    pub(crate) const MOUSE_BUTTONS: [(Self, MouseButton); 3] = [
        (Self::MouseLeft, MouseButton::Left),
        (Self::MouseRight, MouseButton::Right),
        (Self::MouseMiddle, MouseButton::Middle),
    ];
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The error for a string that is not the name of a [`Key`].
#[derive(Debug, thiserror::Error)]
#[error("unknown key {0:?}: keys are named like W, 1, Space, Enter, Esc, Left and F3")]
pub struct ParseKeyError(pub String);

impl FromStr for Key {
    type Err = ParseKeyError;

    /// Parses a display name or a variant name, case-insensitively.
    fn from_str(name: &str) -> Result<Self, ParseKeyError> {
        let matches_name = |key: &&Self| {
            key.name().eq_ignore_ascii_case(name) || format!("{key:?}").eq_ignore_ascii_case(name)
        };
        let key = Self::ALL.iter().find(matches_name).copied();
        key.ok_or_else(|| ParseKeyError(name.to_owned()))
    }
}
