//! Translates keyboard events into [`Input`] messages, and handles the full-screen and zoom
//! hotkeys.

use bevy::{
    input::keyboard::{self, KeyboardInput},
    platform::collections::HashMap,
    prelude::*,
    window::{PrimaryWindow, WindowMode},
};

use super::geometry::FULL_SCREEN_MODE;
use crate::engine::{
    self, GameSystems, HotkeyPressed, Input, Key, Settings, general, standard::ZOOM,
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(PreUpdate, handle_window_hotkeys.in_set(GameSystems::Menus));
}

/// Maps each held physical key to the [`Key`] resolved when it was pressed. Its release uses the
/// same [`Key`], even if the logical key has changed.
#[derive(Default)]
pub(super) struct KeyEventTranslator {
    held_keys: HashMap<KeyCode, Key>,
}

impl KeyEventTranslator {
    /// Writes the key and text inputs for `event` to `inputs`.
    pub fn translate_event(&mut self, event: &KeyboardInput, inputs: &mut MessageWriter<Input>) {
        if !event.state.is_pressed() {
            inputs.write_batch(self.held_keys.remove(&event.key_code).map(Input::Release));
            return;
        }
        if let Some(key) = resolve_key(event) {
            self.held_keys.insert(event.key_code, key);
            inputs.write(if event.repeat { Input::Repeat(key) } else { Input::Press(key) });
        }
        inputs.write_batch(event.text.iter().flat_map(|text| text.chars()).map(Input::Text));
    }
}

/// Returns the [`Key`] for `event`. Character keys use the physical key, so WASD keeps its position
/// in every layout. Named keys use the logical key, so remapping Caps Lock to Esc works.
fn resolve_key(event: &KeyboardInput) -> Option<Key> {
    use keyboard::Key::{Character, Dead, Process, Unidentified};
    match &event.logical_key {
        Character(_) | Dead(_) | Process | Unidentified(_) => Key::from_code(event.key_code),
        named_key => Key::from_logical_key(named_key),
    }
}

fn handle_window_hotkeys(
    mut hotkeys: MessageReader<HotkeyPressed>,
    mut window: Single<&mut Window, With<PrimaryWindow>>,
    mut settings: ResMut<Settings>,
    mut setting_changes: MessageWriter<engine::SettingChanged>,
) {
    for &HotkeyPressed(action) in hotkeys.read() {
        if action == general::FULL_SCREEN {
            window.mode = if window.mode == WindowMode::Windowed {
                FULL_SCREEN_MODE
            } else {
                WindowMode::Windowed
            };
        } else if action == general::ZOOM_IN || action == general::ZOOM_OUT {
            setting_changes
                .write(settings.step_value(ZOOM, if action == general::ZOOM_IN { 1 } else { -1 }));
        }
    }
}
