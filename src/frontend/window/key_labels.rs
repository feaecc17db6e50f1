//! Detects key labels in the active keyboard layout, so that hints match the player's keyboard.
//!
//! winit cannot enumerate a layout, so each label is recorded when its key is pressed. On X11, all
//! labels are also queried from the server at startup.

use bevy::{
    input::{
        InputSystems,
        keyboard::{self, KeyboardInput},
    },
    prelude::*,
};

use crate::engine::{Bindings, Key};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(PreUpdate, record_key_labels.after(InputSystems));
    #[cfg(target_os = "linux")]
    app.add_systems(PreUpdate, read_x11_layout.before(record_key_labels));
}

const MODIFIER_KEYS: [KeyCode; 6] = [
    KeyCode::ShiftLeft,
    KeyCode::ShiftRight,
    KeyCode::AltLeft,
    KeyCode::AltRight,
    KeyCode::ControlLeft,
    KeyCode::ControlRight,
];

/// Returns the [`Key`] for `code`, or `None` if `code` is only a keypad alias of that key.
fn find_primary_key(code: KeyCode) -> Option<Key> {
    Key::from_code(code).filter(|key| key.code() == Some(code))
}

fn record_key_labels(
    mut events: MessageReader<KeyboardInput>,
    keyboard_state: Res<ButtonInput<KeyCode>>,
    mut bindings: ResMut<Bindings>,
) {
    let has_modifier = keyboard_state.any_pressed(MODIFIER_KEYS)
        || keyboard_state.any_just_released(MODIFIER_KEYS);
    for event in events.read().filter(|event| event.state.is_pressed() && !has_modifier) {
        if let keyboard::Key::Character(text) = &event.logical_key
            && let Some((key, label)) = find_primary_key(event.key_code).zip(text.parse().ok())
        {
            bindings.set_key_label(key, label);
        }
    }
}

#[cfg(target_os = "linux")]
fn read_x11_layout(
    handle: Single<&bevy::window::RawHandleWrapper, With<bevy::window::PrimaryWindow>>,
    mut bindings: ResMut<Bindings>,
    mut has_run: Local<bool>,
) {
    if !std::mem::replace(&mut *has_run, true) && super::x11::get_window_id(&handle).is_some() {
        for (key, label) in query_x11_key_labels().into_iter().flatten() {
            bindings.set_key_label(key, label);
        }
    }
}

/// Returns each key whose unmodified keysym is a Latin-1 character, with that character.
#[cfg(target_os = "linux")]
fn query_x11_key_labels() -> Option<Vec<(Key, char)>> {
    use bevy::winit::converters::convert_physical_key_code;
    use winit::{keyboard::PhysicalKey, platform::scancode::PhysicalKeyExtScancode};
    use x11rb::{protocol::xproto::ConnectionExt, rust_connection::RustConnection};

    /// Offset from a Linux scancode to its X11 key code.
    const FIRST_KEY_CODE: u8 = 8;
    /// Every character key has a scancode below this value.
    const SCANCODE_COUNT: u8 = 64;

    let (connection, _) = RustConnection::connect(None).ok()?;
    let mapping =
        connection.get_keyboard_mapping(FIRST_KEY_CODE, SCANCODE_COUNT).ok()?.reply().ok()?;
    let unshifted_keysyms =
        mapping.keysyms.into_iter().step_by(usize::from(mapping.keysyms_per_keycode).max(1));
    let labels = (0..).zip(unshifted_keysyms).filter_map(|(scancode, keysym)| {
        let key =
            find_primary_key(convert_physical_key_code(PhysicalKey::from_scancode(scancode)))?;
        // Keysyms below 256 are equal to their Latin-1 code points.
        Some((key, char::from(u8::try_from(keysym).ok()?)))
    });
    Some(labels.collect())
}
