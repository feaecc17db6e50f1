//! The actions that work in every mode and menu.

use super::{Action, Key};

pub const PAUSE: Action = Action::new("pause", "Menu", &[Key::Esc, Key::PadStart]);
pub const HELP: Action = Action::new("keys", "Show the keys", &[Key::H, Key::F1]);
pub const DEBUG_OVERLAY: Action = Action::new("readout", "Debug overlay", &[Key::F3]);
pub const SCREENSHOT: Action = Action::new("screenshot", "Screenshot", &[Key::F12]);
pub const MUTE: Action = Action::new("mute", "Mute", &[Key::M]);
pub const ZOOM_IN: Action = Action::new("zoom_in", "Zoom in (window)", &[Key::Equal]);
pub const ZOOM_OUT: Action = Action::new("zoom_out", "Zoom out (window)", &[Key::Minus]);
pub const FULL_SCREEN: Action = Action::new("full_screen", "Full screen (window)", &[Key::F11]);

pub const ALL: [Action; 8] =
    [PAUSE, HELP, DEBUG_OVERLAY, SCREENSHOT, MUTE, ZOOM_IN, ZOOM_OUT, FULL_SCREEN];
