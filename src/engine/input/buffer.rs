//! Tracks which keys are down, and latches each press until a tick consumes it.

use bevy::prelude::*;

use super::{Action, Bindings, Input, Key, TickInput};
use crate::engine::app::{GameSystems, Phase};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<InputBuffer>()
        .add_message::<HotkeyPressed>()
        .add_systems(PreUpdate, buffer_input.in_set(GameSystems::Input));
}

/// The maximum number of repeated presses that are deferred to later ticks, which bounds the input
/// latency after a burst.
const MAX_DEFERRED_PRESSES: usize = 8;

/// Sent when the key of a [general](super::general) action is pressed.
#[derive(Message, Clone, Copy, PartialEq)]
pub struct HotkeyPressed(pub Action);

/// The input that the next tick will consume.
#[derive(Resource, Default)]
pub struct InputBuffer {
    held: Vec<Key>,
    pressed: Vec<Key>,
    has_inferred_releases: bool,
    /// The mouse rotation that has been applied since the last tick, in millidegrees.
    pub(in crate::engine) pending_look: IVec2,
    /// Whether a menu has captured every key but the function keys, for text entry.
    pub is_captured: bool,
    /// Whether a menu has captured the function keys too, for a new binding.
    pub is_rebinding: bool,
}

impl InputBuffer {
    pub fn is_any_held(&self) -> bool {
        !self.held.is_empty()
    }

    pub fn release_all_keys(&mut self) {
        self.held.clear();
        self.pressed.clear();
    }

    /// Consumes and returns one tick of input. `find_bit` maps a key to the bit index of its
    /// action.
    pub(in crate::engine) fn take_tick_input(
        &mut self,
        find_bit: impl Fn(Key) -> Option<usize>,
    ) -> TickInput {
        let to_bits = |keys: &[Key]| {
            keys.iter().filter_map(|&key| find_bit(key)).fold(0, |bits, index| bits | 1 << index)
        };
        let pressed = to_bits(&self.pressed);
        let held = to_bits(&self.held) | pressed;
        // Defer each repeated press of a key to the next tick.
        let mut consumed = Vec::new();
        self.pressed.retain(|&key| {
            let is_repeat = consumed.contains(&key);
            consumed.push(key);
            is_repeat
        });
        self.pressed.truncate(MAX_DEFERRED_PRESSES);
        TickInput {
            held,
            pressed,
            look_delta: std::mem::take(&mut self.pending_look),
            has_inferred_releases: self.has_inferred_releases,
        }
    }
}

fn buffer_input(
    mut inputs: MessageReader<Input>,
    phase: Res<State<Phase>>,
    bindings: Res<Bindings>,
    mut buffer: ResMut<InputBuffer>,
    mut hotkeys: MessageWriter<HotkeyPressed>,
) {
    for &input in inputs.read() {
        match input {
            Input::Press(key) | Input::Hold(key) | Input::Repeat(key) => {
                if !buffer.held.contains(&key) {
                    buffer.held.push(key);
                }
                let is_captured =
                    buffer.is_rebinding || buffer.is_captured && !key.is_function_key();
                if input == Input::Press(key) && !is_captured {
                    buffer.pressed.push(key);
                    hotkeys.write_batch(bindings.find_action(None, key).map(HotkeyPressed));
                }
            }
            Input::Release(key) => buffer.held.retain(|&held| held != key),
            Input::InferReleases(is_inferred) => buffer.has_inferred_releases = is_inferred,
            Input::FocusLost => buffer.release_all_keys(),
            Input::Text(_) | Input::MouseMotion(_) | Input::PointerMoved(_) => {}
        }
    }
    if *phase != Phase::Playing {
        buffer.release_all_keys();
    }
}
