//! Tests the timing of inferred key releases with a simulated clock.

use std::time::{Duration, Instant};

use super::{DEFAULT_REPEAT_TIMEOUT, HeldKeyTracker};
use crate::engine::{Input, Key};

/// Returns the `(time_ms, key)` events for holding `key` from `start_ms`, with a 500 ms repeat
/// delay and a 33 ms repeat interval.
fn generate_hold_events(
    key: Key,
    start_ms: u64,
    repeat_count: u64,
) -> impl Iterator<Item = (u64, Key)> {
    [start_ms]
        .into_iter()
        .chain((0..repeat_count).map(move |index| start_ms + 500 + 33 * index))
        .map(move |time_ms| (time_ms, key))
}

/// Feeds `events` to a tracker. Returns the times in milliseconds of the alternating down and up
/// transitions of `observed_key`, and the times of its presses. W and S are opposite movement keys.
fn simulate_tracker(
    events: impl IntoIterator<Item = (u64, Key)>,
    observed_key: Key,
) -> (Vec<u64>, Vec<u64>) {
    let events = Vec::from_iter(events);
    let start_time = Instant::now();
    let mut tracker = HeldKeyTracker::default();
    let mut transition_times = Vec::new();
    let mut press_times = Vec::new();
    for time_ms in 0..5000 {
        let now = start_time + Duration::from_millis(time_ms);
        for &(_, key) in events.iter().filter(|&&(event_ms, _)| event_ms == time_ms) {
            tracker
                .handle_key_down(key, false, now, |held_key| held_key == Key::W && key != Key::S);
        }
        tracker.apply_expired_timeouts(now);
        for input in tracker.pending_inputs.drain(..) {
            let is_down = match input {
                Input::Press(key) | Input::Hold(key) | Input::Repeat(key)
                    if key == observed_key =>
                {
                    true
                }
                Input::Release(key) if key == observed_key => false,
                _ => continue,
            };
            let was_up = transition_times.len() % 2 == 0;
            transition_times.extend((is_down == was_up).then_some(time_ms));
            press_times.extend((input == Input::Press(observed_key)).then_some(time_ms));
        }
    }
    (transition_times, press_times)
}

#[test]
fn held_key_emits_one_press_and_is_released_150_ms_after_last_repeat() {
    let (transition_times, press_times) =
        simulate_tracker(generate_hold_events(Key::W, 0, 11), Key::W);
    assert_eq!(transition_times, [0, 150, 500, 830 + 150]);
    assert_eq!(press_times, [0]);
}

#[test]
fn second_press_is_delayed_only_within_repeat_delay_range() {
    let get_press_times = |times_ms: &[u64]| {
        simulate_tracker(times_ms.iter().map(|&time_ms| (time_ms, Key::Space)), Key::Space).1
    };
    assert_eq!(get_press_times(&[0, 120, 1200]), [0, 120, 1200]);
    assert_eq!(get_press_times(&[0, 300]), [0, 301 + DEFAULT_REPEAT_TIMEOUT.as_millis() as u64]);
    // Holding W first lets the tracker measure the repeat delay.
    let events = generate_hold_events(Key::W, 0, 3).chain([(2000, Key::Space), (2300, Key::Space)]);
    assert_eq!(simulate_tracker(events, Key::Space).1, [2000, 2300]);
}

#[test]
fn only_compatible_movement_key_stays_held_while_another_key_repeats() {
    let get_transition_times = |first_key, second_key| {
        let events =
            generate_hold_events(first_key, 0, 11).chain(generate_hold_events(second_key, 850, 11));
        simulate_tracker(events, first_key).0
    };
    assert_eq!(get_transition_times(Key::W, Key::Left), [0, 150, 500, 850 + 150, 1383, 1680 + 150]);
    assert_eq!(get_transition_times(Key::Left, Key::W), [0, 150, 500, 980]);
    assert_eq!(get_transition_times(Key::W, Key::S), [0, 150, 500, 980]);
}

#[test]
fn repeat_timeout_adapts_to_slow_repeat_rate() {
    let generate_slow_repeats = |start_ms: u64| {
        [start_ms].into_iter().chain((0..8).map(move |index| start_ms + 500 + 100 * index))
    };
    let times_ms = generate_slow_repeats(0).chain(generate_slow_repeats(2500));
    let (_, mut press_times) =
        simulate_tracker(times_ms.map(|time_ms| (time_ms, Key::Space)), Key::Space);
    press_times.retain(|&time_ms| time_ms > 600);
    assert_eq!(press_times, [2500]);
}
