//! The mapping from actions to keys, and its conflict rules.

use bevy::{platform::collections::HashMap, prelude::*};

use super::{Action, InputDevice, Key, general};
use crate::engine::app::ModeId;

/// The key bindings of every action. A key is bound at most once within a mode, and never both in a
/// mode and to a general action.
#[derive(Resource, Clone)]
pub struct Bindings(
    pub(crate) Vec<ActionBinding>,
    /// The label of each key, for keyboard layouts other than the US one.
    HashMap<Key, char>,
);

/// The reason why a requested binding is rejected.
#[derive(Debug, thiserror::Error)]
pub(crate) enum BindingError {
    #[error("{0} is reserved for the menus")]
    ReservedForMenus(Key),
    #[error("`pause` needs a key")]
    PauseUnbound,
    /// The key, the action that it is bound to, and that action's mode if the requested binding is
    /// a general one.
    #[error("{0} is already bound to \"{label}\"{suffix}", label = .1.label, suffix = format_mode_suffix(*.2))]
    AlreadyBound(Key, Action, Option<ModeId>),
}

fn format_mode_suffix(mode: Option<ModeId>) -> String {
    mode.map_or_default(|mode| format!(" in the {}", mode.0))
}

#[derive(Clone)]
pub(crate) struct ActionBinding {
    /// The mode in which the binding is active, or `None` for a general action.
    pub mode: Option<ModeId>,
    pub action: Action,
    pub keys: Vec<Key>,
    /// Whether the action was added to an already registered mode. In a conflict, such a binding
    /// loses the key.
    pub is_extension: bool,
}

impl ActionBinding {
    fn new(mode: Option<ModeId>, action: Action) -> Self {
        Self { mode, action, keys: action.keys.to_vec(), is_extension: false }
    }

    /// Returns an error if this is a general binding that uses a menu navigation key or leaves
    /// `pause` unbound, because general actions are also active in menus.
    pub fn validate_keys(&self) -> Result<(), BindingError> {
        const MENU_KEYS: [Key; 8] = [
            Key::Enter,
            Key::Space,
            Key::Backspace,
            Key::Up,
            Key::Down,
            Key::Left,
            Key::Right,
            Key::MouseLeft,
        ];
        if self.mode.is_some() {
            return Ok(());
        }
        match self.keys.iter().find(|key| MENU_KEYS.contains(key)) {
            Some(key) => Err(BindingError::ReservedForMenus(*key)),
            None if self.keys.is_empty() && self.action == general::PAUSE => {
                Err(BindingError::PauseUnbound)
            }
            None => Ok(()),
        }
    }

    /// Returns a key that this binding shares with `other`, if they are distinct bindings that can
    /// be active at the same time.
    pub fn find_conflict(&self, other: &Self) -> Option<Key> {
        let scopes_overlap = self.mode == other.mode || self.mode.is_none() || other.mode.is_none();
        let is_distinct = (self.mode, self.action) != (other.mode, other.action);
        self.keys
            .iter()
            .copied()
            .find(|key| scopes_overlap && is_distinct && other.keys.contains(key))
    }
}

/// How a newly bound key affects the existing keys of the action.
#[derive(Clone, Copy, PartialEq)]
pub enum RebindMode {
    /// The new key replaces the action's keys on the same device.
    Replace,
    /// The action keeps its existing keys.
    Add,
}

impl Default for Bindings {
    fn default() -> Self {
        let mut bindings = Self(Vec::new(), HashMap::new());
        bindings.add_actions(None, &general::ALL);
        bindings
    }
}

impl Bindings {
    pub(crate) fn add_actions(&mut self, mode: Option<ModeId>, actions: &[Action]) {
        self.0.extend(actions.iter().map(|&action| ActionBinding::new(mode, action)));
    }

    pub(crate) fn add_extension_action(&mut self, mode: ModeId, action: Action) {
        self.0.push(ActionBinding { is_extension: true, ..ActionBinding::new(Some(mode), action) });
        self.remove_conflicting_keys(|_| true);
    }

    /// Removes conflicting keys from each extension binding that matches `predicate`, in reverse
    /// order of registration.
    pub(crate) fn remove_conflicting_keys(&mut self, predicate: impl Fn(&ActionBinding) -> bool) {
        for index in (0..self.0.len()).rev() {
            while self.0[index].is_extension
                && predicate(&self.0[index])
                && let Some(conflicting_key) =
                    self.0.iter().find_map(|other| self.0[index].find_conflict(other))
            {
                self.0[index].keys.retain(|&key| key != conflicting_key);
            }
        }
    }

    /// Returns the keys bound to `action` in `mode`. Pass `None` for a general action.
    pub fn bound_keys(&self, mode: Option<ModeId>, action: Action) -> &[Key] {
        self.find_binding(mode, action).map_or(&[], |binding| &binding.keys)
    }

    pub(crate) fn find_binding(
        &self,
        mode: Option<ModeId>,
        action: Action,
    ) -> Option<&ActionBinding> {
        self.0.iter().find(|binding| binding.action == action && binding.mode == mode)
    }

    /// Returns the label of `key` in the player's keyboard layout, or its US name if the layout is
    /// unknown.
    pub fn format_key_label(&self, key: Key) -> String {
        self.1.get(&key).map_or_else(|| key.to_string(), char::to_string)
    }

    /// Sets the label of `key` to the upper-case `symbol`, which it produces without a modifier.
    /// The key keeps its US name if that is a digit or has several characters, or if `symbol` is a
    /// space or is not in the font.
    pub(crate) fn set_key_label(&mut self, key: Key, symbol: char) {
        let label = symbol.to_ascii_uppercase();
        let is_relabelled = matches!(key.to_string().as_bytes(), [name] if !name.is_ascii_digit());
        match is_relabelled && symbol != ' ' && crate::canvas::is_drawable(label) {
            true => _ = self.1.insert(key, label),
            false => _ = self.1.remove(&key),
        }
    }

    /// Returns `text` with each `{action_name}` placeholder replaced by the label of that action's
    /// first key. General actions and those of `mode` are expanded; other placeholders are kept.
    pub fn expand_key_placeholders(&self, mode: Option<ModeId>, text: &str) -> String {
        let active_bindings =
            self.0.iter().filter(|binding| binding.mode.is_none() || binding.mode == mode);
        let find_key_label = |name: &str| {
            let binding = active_bindings.clone().find(|binding| binding.action.name == name)?;
            Some(
                binding
                    .keys
                    .first()
                    .map_or("(no key)".to_owned(), |&key| self.format_key_label(key)),
            )
        };
        let mut segments = text.split('{');
        let mut expanded = segments.next().unwrap_or_default().to_owned();
        for segment in segments {
            match segment
                .split_once('}')
                .and_then(|(name, rest)| Some((find_key_label(name)?, rest)))
            {
                Some((key, rest)) => expanded.extend([&key, rest]),
                None => expanded.extend(["{", segment]),
            }
        }
        expanded
    }

    /// Returns the action bound to `key` in `mode`, or the general action if `mode` is `None`.
    pub(crate) fn find_action(&self, mode: Option<ModeId>, key: Key) -> Option<Action> {
        self.0
            .iter()
            .find(|binding| binding.mode == mode && binding.keys.contains(&key))
            .map(|binding| binding.action)
    }

    /// Resets every action to its default keys, and returns the mode and action of each changed
    /// binding.
    pub(crate) fn reset_keys_to_defaults(&mut self) -> Vec<(Option<ModeId>, Action)> {
        let mut changes = Vec::new();
        for binding in &mut self.0 {
            if binding.keys != binding.action.keys {
                binding.keys = binding.action.keys.to_vec();
                changes.push((binding.mode, binding.action));
            }
        }
        self.remove_conflicting_keys(|_| true);
        changes
    }

    /// Binds `key` to `action` in `mode`, replacing or keeping its other keys according to
    /// `rebind_mode`. Fails if `key` is reserved or already bound.
    pub(crate) fn rebind_action(
        &mut self,
        mode: Option<ModeId>,
        action: Action,
        key: Key,
        rebind_mode: RebindMode,
    ) -> Result<(), BindingError> {
        let requested = ActionBinding { mode, action, keys: vec![key], is_extension: false };
        requested.validate_keys()?;
        if let Some(other) = self.0.iter().find(|other| requested.find_conflict(other).is_some()) {
            return Err(BindingError::AlreadyBound(
                key,
                other.action,
                other.mode.filter(|_| mode.is_none()),
            ));
        }
        for binding in
            self.0.iter_mut().filter(|binding| binding.mode == mode && binding.action == action)
        {
            binding.keys.retain(|&existing_key| {
                existing_key != key
                    && (rebind_mode == RebindMode::Add || existing_key.device() != key.device())
            });
            binding.keys.push(key);
            binding.keys.sort_by_key(|key| key.device() != InputDevice::Keyboard);
        }
        Ok(())
    }
}
