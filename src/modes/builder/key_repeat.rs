//! Auto-repeat for held actions.

use std::{borrow::Cow, collections::BTreeMap};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{BuilderSystems, MODE, controls::*};
use crate::engine::{Action, Actions, Facing, GameSystems};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<ActionRepeater>().add_systems(
        FixedUpdate,
        update_repeat_states.in_set(MODE.set(GameSystems::Simulate)).before(BuilderSystems::Move),
    );
}

const REPEATING_ACTIONS: [Action; 14] = [
    FORWARD,
    BACK,
    LEFT,
    RIGHT,
    FLY_UP,
    FLY_DOWN,
    JUMP,
    ZOOM_IN,
    ZOOM_OUT,
    SLICE_DOWN,
    SLICE_UP,
    PLACE_BLOCK,
    REMOVE_BLOCK,
    PAINT,
];

/// The delay between a press and its first repeat.
const INITIAL_DELAY_TICKS: u32 = 20;

/// The delay before the first repeat of a key that a terminal has started to auto-repeat. The
/// terminal's repeat delay has already elapsed, but the event may still be a second key press.
const TERMINAL_REPEAT_DELAY_TICKS: u32 = 9;

/// The repeat state of each repeating action, keyed by action name.
#[derive(Resource, Clone, Default, Serialize, Deserialize)]
pub(super) struct ActionRepeater(BTreeMap<Cow<'static, str>, RepeatState>);

#[derive(Clone, Copy, Serialize, Deserialize)]
enum RepeatState {
    #[serde(rename = "Up")]
    Released,
    /// Held for this number of ticks.
    #[serde(rename = "Down")]
    Held(u32),
    /// Does not trigger until the next press.
    #[serde(rename = "Stopped")]
    Suppressed,
}

impl ActionRepeater {
    /// Returns whether `action` was pressed this tick, or is held and due to repeat. After the
    /// initial delay, it repeats once every `interval_ticks`.
    pub fn is_triggered(&self, action: Action, interval_ticks: u32) -> bool {
        let is_due = |held_ticks: u32| {
            held_ticks == 0
                || held_ticks >= INITIAL_DELAY_TICKS
                    && (held_ticks - INITIAL_DELAY_TICKS).is_multiple_of(interval_ticks)
        };
        matches!(self.0.get(action.name()), Some(&RepeatState::Held(ticks)) if is_due(ticks))
    }

    /// Prevents `action` from triggering until its next press.
    pub fn suppress_action_until_pressed(&mut self, action: Action) {
        self.0.insert(action.name().into(), RepeatState::Suppressed);
    }
}

fn update_repeat_states(actions: Res<Actions>, mut repeater: ResMut<ActionRepeater>) {
    for action in REPEATING_ACTIONS.into_iter().chain(Facing::ACTIONS) {
        let state = repeater.0.entry(action.name().into()).or_insert(RepeatState::Suppressed);
        *state = match *state {
            _ if actions.pressed(action) => RepeatState::Held(0),
            RepeatState::Suppressed => RepeatState::Suppressed,
            RepeatState::Held(ticks) if actions.held(action) => RepeatState::Held(ticks + 1),
            RepeatState::Released if actions.held(action) && actions.has_inferred_releases() => {
                RepeatState::Held(INITIAL_DELAY_TICKS - TERMINAL_REPEAT_DELAY_TICKS)
            }
            _ => RepeatState::Released,
        };
    }
}
