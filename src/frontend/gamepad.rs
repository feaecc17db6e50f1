//! Translates gamepad state into [`Input`] messages. Buttons and the left stick map to keys, and
//! the right stick maps to mouse motion.

use bevy::{input::InputSystems, prelude::*};

use crate::engine::{GameSystems, Input, Key};

/// Adds gamepad input for every mode and menu. Requires Bevy's
/// [`InputPlugin`](bevy::input::InputPlugin).
pub struct GamepadPlugin;

impl Plugin for GamepadPlugin {
    fn build(&self, app: &mut App) {
        app.add_systems(PreUpdate, read_gamepads.after(InputSystems).before(GameSystems::Input));
    }
}

/// Left stick deflection, from 0 to 1, above which a direction key is held.
const STICK_PRESS_THRESHOLD: f32 = 0.4;
/// Right stick deflection, from 0 to 1, up to which it is ignored.
const LOOK_DEAD_ZONE: f32 = 0.15;
/// Horizontal mouse motion, in counts per second, of the right stick at full deflection.
const LOOK_COUNTS_PER_SECOND: f32 = 1700.0;

const BUTTON_KEYS: [(GamepadButton, Key); 16] = [
    (GamepadButton::South, Key::PadA),
    (GamepadButton::East, Key::PadB),
    (GamepadButton::West, Key::PadX),
    (GamepadButton::North, Key::PadY),
    (GamepadButton::LeftTrigger, Key::PadL1),
    (GamepadButton::RightTrigger, Key::PadR1),
    (GamepadButton::LeftTrigger2, Key::PadL2),
    (GamepadButton::RightTrigger2, Key::PadR2),
    (GamepadButton::LeftThumb, Key::PadL3),
    (GamepadButton::RightThumb, Key::PadR3),
    (GamepadButton::Select, Key::PadSelect),
    (GamepadButton::Start, Key::PadStart),
    (GamepadButton::DPadUp, Key::PadUp),
    (GamepadButton::DPadDown, Key::PadDown),
    (GamepadButton::DPadLeft, Key::PadLeft),
    (GamepadButton::DPadRight, Key::PadRight),
];
const STICK_DIRECTION_KEYS: [(Vec2, Key); 4] = [
    (Vec2::Y, Key::StickUp),
    (Vec2::NEG_Y, Key::StickDown),
    (Vec2::NEG_X, Key::StickLeft),
    (Vec2::X, Key::StickRight),
];

fn read_gamepads(
    gamepads: Query<&Gamepad>,
    time: Res<Time>,
    mut held_keys: Local<Vec<Key>>,
    mut inputs: MessageWriter<Input>,
) {
    let button_states = BUTTON_KEYS.map(|(button, key)| {
        (
            key,
            gamepads.iter().any(|gamepad| gamepad.pressed(button) || gamepad.just_pressed(button)),
        )
    });
    let stick_states = STICK_DIRECTION_KEYS.map(|(direction, key)| {
        (
            key,
            gamepads
                .iter()
                .any(|gamepad| gamepad.left_stick().dot(direction) > STICK_PRESS_THRESHOLD),
        )
    });
    for (key, is_down) in button_states.into_iter().chain(stick_states) {
        if is_down != held_keys.contains(&key) {
            held_keys.retain(|&held_key| held_key != key);
            held_keys.extend(is_down.then_some(key));
            inputs.write(if is_down { Input::Press(key) } else { Input::Release(key) });
        }
    }
    // A quadratic response curve gives precise small movements and masks stick drift.
    for deflection in gamepads
        .iter()
        .map(Gamepad::right_stick)
        .filter(|deflection| deflection.length() > LOOK_DEAD_ZONE)
    {
        inputs.write(Input::MouseMotion(
            deflection
                * Vec2::new(1.0, -0.6)
                * deflection.length()
                * LOOK_COUNTS_PER_SECOND
                * time.delta_secs(),
        ));
    }
}
