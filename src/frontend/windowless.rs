//! Provides Bevy's input resources and PNG asset loader in the terminal and headless front ends.

use bevy::{
    input::{
        ButtonState, InputPlugin, InputSystems,
        keyboard::{self, KeyboardFocusLost, KeyboardInput, NativeKey},
        mouse::MouseButtonInput,
    },
    prelude::*,
};

use crate::engine::{Input, Key};

pub(super) fn plugin(app: &mut App) {
    if !app.is_plugin_added::<InputPlugin>() {
        app.add_plugins(InputPlugin);
    }
    #[cfg(feature = "window")]
    app.register_asset_loader(bevy::image::ImageLoader::new(
        bevy::image::CompressedImageFormats::NONE,
    ));
    app.add_systems(PreUpdate, send_bevy_input.before(InputSystems));
}

/// Forwards each [`Input`] as the Bevy message that updates `ButtonInput<KeyCode>` or
/// `ButtonInput<MouseButton>`.
fn send_bevy_input(
    mut inputs: MessageReader<Input>,
    mut keyboard_events: MessageWriter<KeyboardInput>,
    mut button_events: MessageWriter<MouseButtonInput>,
    mut focus_events: MessageWriter<KeyboardFocusLost>,
) {
    let window = Entity::PLACEHOLDER;
    for &input in inputs.read() {
        let (key, state) = match input {
            Input::Press(key) | Input::Hold(key) | Input::Repeat(key) => {
                (key, ButtonState::Pressed)
            }
            Input::Release(key) => (key, ButtonState::Released),
            Input::FocusLost => {
                focus_events.write(KeyboardFocusLost);
                continue;
            }
            _ => continue,
        };
        keyboard_events.write_batch(key.code().map(|key_code| KeyboardInput {
            key_code,
            logical_key: keyboard::Key::Unidentified(NativeKey::Unidentified),
            state,
            text: None,
            repeat: matches!(input, Input::Repeat(_)),
            window,
        }));
        let button = Key::MOUSE_BUTTONS.iter().find(|&&(candidate, _)| candidate == key);
        button_events.write_batch(button.map(|&(_, button)| MouseButtonInput {
            button,
            state,
            window,
        }));
    }
}
