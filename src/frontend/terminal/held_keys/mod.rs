//! Tracks held keys, including in terminals that report only characters.
//!
//! Such a terminal sends a held key once, and after the repeat delay sends it repeatedly until it
//! is released or another key is pressed. Releases are inferred from that timing until a real
//! release event arrives, because some terminals advertise release events but never send them.

#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use crate::engine::{Input, Key};

/// Time after a key's last event at which its release is inferred.
const RELEASE_TIMEOUT: Duration = Duration::from_millis(150);
/// Minimum and maximum repeat delay assumed until the keyboard's delay has been measured.
const DEFAULT_REPEAT_DELAY_RANGE: [Duration; 2] =
    [Duration::from_millis(190), Duration::from_millis(750)];
const REPEAT_DELAY_JITTER: Duration = Duration::from_millis(60);
/// A possible first repeat is classified as a new press if no second repeat follows within this
/// time. macOS has a slower repeat rate, and the timeout is extended for any slower keyboard.
const DEFAULT_REPEAT_TIMEOUT: Duration =
    Duration::from_millis(if cfg!(target_os = "macos") { 110 } else { 70 });
const REPEAT_INTERVAL_JITTER: Duration = Duration::from_millis(25);

/// Inferred auto-repeat state of the most recent key.
#[derive(Clone, Copy, PartialEq)]
enum RepeatState {
    Pressed,
    /// The key recurred after this delay, so the event is either a second press or the first
    /// repeat.
    Ambiguous(Duration),
    /// The ambiguous event timed out and was reported as a press. On a slow keyboard, a later event
    /// can still reclassify it as a repeat.
    AssumedPress(Duration),
    Repeating,
}

/// Converts key events into press, hold, repeat and release [`Input`]s.
pub(super) struct HeldKeyTracker {
    /// Inputs not yet sent to the game.
    pub pending_inputs: Vec<Input>,
    is_inferring_releases: bool,
    /// Each held key and its release deadline, which applies only while inferring releases.
    held_keys: Vec<(Key, Instant)>,
    /// The most recent key, the time of its last event and its repeat state.
    last_event: Option<(Key, Instant, RepeatState)>,
    /// Movement keys whose auto-repeat was interrupted by another key. They stay held while that
    /// key repeats.
    interrupted_keys: Vec<Key>,
    repeat_delay_range: [Duration; 2],
    repeat_timeout: Duration,
}

impl Default for HeldKeyTracker {
    fn default() -> Self {
        Self {
            pending_inputs: vec![Input::InferReleases(true)],
            is_inferring_releases: true,
            held_keys: Vec::new(),
            last_event: None,
            interrupted_keys: Vec::new(),
            repeat_delay_range: DEFAULT_REPEAT_DELAY_RANGE,
            repeat_timeout: DEFAULT_REPEAT_TIMEOUT,
        }
    }
}

impl HeldKeyTracker {
    /// Records a press or repeat of `key` at `time` and queues the resulting inputs.
    /// `is_compatible_movement` returns whether another key is a movement key that may stay held
    /// together with `key`.
    pub fn handle_key_down(
        &mut self,
        key: Key,
        is_repeat: bool,
        time: Instant,
        is_compatible_movement: impl Fn(Key) -> bool,
    ) {
        self.apply_expired_timeouts(time);
        let is_held = self.held_keys.iter().any(|&(held_key, _)| held_key == key);
        if !self.is_inferring_releases && is_held && !is_repeat {
            // Two presses without a release: the terminal has stopped reporting releases.
            self.set_release_inference(true);
        }
        if !self.is_inferring_releases {
            self.pending_inputs.push(if is_held || is_repeat {
                Input::Repeat(key)
            } else {
                Input::Press(key)
            });
            return self.reset_release_deadline(key, time);
        }

        let state = match self.last_event {
            Some((last_key, last_time, last_state)) if last_key == key => {
                let [min_delay, max_delay] = self.repeat_delay_range;
                match (last_state, time.saturating_duration_since(last_time)) {
                    _ if is_repeat => RepeatState::Repeating,
                    (
                        RepeatState::Ambiguous(delay) | RepeatState::AssumedPress(delay),
                        interval,
                    ) if interval + REPEAT_INTERVAL_JITTER < RELEASE_TIMEOUT => {
                        self.repeat_timeout =
                            DEFAULT_REPEAT_TIMEOUT.max(interval + REPEAT_INTERVAL_JITTER);
                        self.repeat_delay_range = [
                            delay.saturating_sub(REPEAT_DELAY_JITTER),
                            delay + REPEAT_DELAY_JITTER,
                        ];
                        RepeatState::Repeating
                    }
                    (RepeatState::Repeating, interval) if interval <= RELEASE_TIMEOUT => {
                        RepeatState::Repeating
                    }
                    (RepeatState::Pressed | RepeatState::AssumedPress(_), interval)
                        if (min_delay..=max_delay).contains(&interval) =>
                    {
                        RepeatState::Ambiguous(interval)
                    }
                    _ => RepeatState::Pressed,
                }
            }
            _ => RepeatState::Pressed,
        };
        if state == RepeatState::Pressed {
            self.resolve_ambiguous_key();
            let interrupted_key = self
                .last_event
                .filter(|&(_, _, state)| state == RepeatState::Repeating)
                .map(|(key, ..)| key);
            self.interrupted_keys.extend(interrupted_key);
            self.interrupted_keys.retain(|&other_key| {
                other_key != key
                    && is_compatible_movement(other_key)
                    && self.held_keys.iter().any(|&(held_key, _)| held_key == other_key)
            });
        }
        self.pending_inputs.push(match state {
            RepeatState::Pressed | RepeatState::AssumedPress(_) => Input::Press(key),
            RepeatState::Ambiguous(_) => Input::Hold(key),
            RepeatState::Repeating => Input::Repeat(key),
        });
        self.last_event = Some((key, time, state));
        self.reset_release_deadline(key, time);
        if !matches!(state, RepeatState::Ambiguous(_)) {
            for interrupted_key in self.interrupted_keys.clone() {
                self.pending_inputs.push(Input::Hold(interrupted_key));
                self.reset_release_deadline(interrupted_key, time);
            }
        }
    }

    /// Queues a release of `key` and disables release inference. `key` is `None` if the released
    /// key has no [`Key`] equivalent.
    pub fn handle_key_up(&mut self, key: Option<Key>) {
        self.resolve_ambiguous_key();
        self.set_release_inference(false);
        self.held_keys.retain(|&(held_key, _)| Some(held_key) != key);
        self.pending_inputs.extend(key.map(Input::Release));
    }

    /// Queues a release for every held key.
    pub fn release_all_keys(&mut self) {
        self.pending_inputs.extend(self.held_keys.drain(..).map(|(key, _)| Input::Release(key)));
        self.last_event = None;
    }

    /// Applies the repeat and release timeouts that have expired by `now`.
    pub fn apply_expired_timeouts(&mut self, now: Instant) {
        if self.last_event.is_some_and(|(_, time, _)| now > time + self.repeat_timeout) {
            self.resolve_ambiguous_key();
        }
        let expired_keys = self
            .held_keys
            .extract_if(.., |&mut (_, deadline)| self.is_inferring_releases && now >= deadline);
        self.pending_inputs.extend(expired_keys.map(|(key, _)| Input::Release(key)));
    }

    /// Returns whether any held key is waiting for its release timeout.
    pub fn has_pending_timeout(&self) -> bool {
        self.is_inferring_releases && !self.held_keys.is_empty()
    }

    /// Reports a pending ambiguous event as a press, because no repeat followed it.
    fn resolve_ambiguous_key(&mut self) {
        if let Some((key, time, RepeatState::Ambiguous(delay))) = self.last_event {
            self.last_event = Some((key, time, RepeatState::AssumedPress(delay)));
            self.pending_inputs.push(Input::Press(key));
        }
    }

    /// Marks `key` as held until [`RELEASE_TIMEOUT`] after `time`.
    fn reset_release_deadline(&mut self, key: Key, time: Instant) {
        self.held_keys.retain(|&(held_key, _)| held_key != key);
        self.held_keys.push((key, time + RELEASE_TIMEOUT));
    }

    fn set_release_inference(&mut self, is_enabled: bool) {
        if std::mem::replace(&mut self.is_inferring_releases, is_enabled) != is_enabled {
            self.pending_inputs.push(Input::InferReleases(is_enabled));
            self.last_event = None;
        }
    }
}
