//! Input actions, and their state on the current tick.

use std::sync::{Mutex, MutexGuard};

use bevy::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Key;
use crate::engine::app::lock_mutex;

/// A named input action that keys can be bound to. A mode declares its actions as constants.
#[derive(Clone, Copy, Debug)]
pub struct Action {
    pub(crate) name: &'static str,
    pub(crate) label: &'static str,
    pub(crate) keys: &'static [Key],
    /// For a movement action, the name of the action for the opposite direction.
    pub(crate) opposite: Option<&'static str>,
}

impl PartialEq for Action {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Action {
    /// Creates an action with a `name` for stored files, a `label` for menus, and default `keys`.
    pub const fn new(name: &'static str, label: &'static str, keys: &'static [Key]) -> Self {
        Self { name, label, keys, opposite: None }
    }

    /// Returns the action's identifier in settings files and replays.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// Returns the action's display name in menus.
    pub fn label(self) -> &'static str {
        self.label
    }

    /// Marks the action as a movement. A terminal auto-repeats only the most recent key, so there a
    /// movement stays held while another key repeats, unless that key is bound to the action named
    /// `opposite`.
    pub const fn with_opposite(self, opposite: &'static str) -> Self {
        Self { opposite: Some(opposite), ..self }
    }
}

/// The player's input for one tick. Bit `n` of `held` and of `pressed` is the mode's action at
/// index `n`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TickInput {
    pub held: u64,
    pub pressed: u64,
    /// The mouse's yaw and pitch rotation since the previous tick, in millidegrees.
    pub look_delta: IVec2,
    pub has_inferred_releases: bool,
}

/// The state of the mode's actions on the current tick. A key tap that is shorter than a tick is
/// reported on exactly one tick.
#[derive(Resource, Default)]
pub struct Actions {
    pub(crate) input: TickInput,
    pub(crate) registered: Vec<Action>,
    pub(in crate::engine) cues: Vec<Value>,
    /// The unregistered actions that systems have queried, in order of first query.
    unregistered: Mutex<Vec<Action>>,
}

impl Actions {
    /// Returns the bit mask of `action`. If it is not registered, records that and returns 0.
    fn get_action_mask(&self, action: Action) -> u64 {
        if let Some(index) = self.registered.iter().position(|candidate| *candidate == action) {
            return 1 << index;
        }
        let mut unregistered = self.lock_unregistered_actions();
        if !unregistered.contains(&action) {
            unregistered.push(action);
        }
        0
    }

    /// Locks and returns the list of queried actions that the current mode has not registered.
    pub(in crate::engine) fn lock_unregistered_actions(&self) -> MutexGuard<'_, Vec<Action>> {
        lock_mutex(&self.unregistered)
    }

    /// Returns whether a key bound to `action` is down.
    pub fn held(&self, action: Action) -> bool {
        self.input.held & self.get_action_mask(action) != 0
    }

    /// Returns whether a key bound to `action` was pressed since the previous tick.
    pub fn pressed(&self, action: Action) -> bool {
        self.input.pressed & self.get_action_mask(action) != 0
    }

    /// Returns the [`Cues`](crate::engine::Cues) of this tick that deserialise as `T`.
    pub fn cues<T: DeserializeOwned>(&self) -> impl Iterator<Item = T> {
        self.cues.iter().filter_map(|cue| T::deserialize(cue).ok())
    }

    /// Returns whether any action is held.
    pub fn is_any_held(&self) -> bool {
        self.input.held != 0
    }

    /// Returns 1 if only `positive` is held, -1 if only `negative` is held, and otherwise 0.
    pub fn get_axis_value(&self, negative: Action, positive: Action) -> f32 {
        f32::from(self.held(positive)) - f32::from(self.held(negative))
    }

    /// Returns whether key releases are inferred because the terminal reports none, which makes
    /// hold durations unreliable.
    pub fn has_inferred_releases(&self) -> bool {
        self.input.has_inferred_releases
    }
}
