//! The game state as JSON, for `sim` output and replay verification.

use bevy::prelude::*;
use serde_json::{Value, json};

use super::state::Run;
use crate::engine::{app::Phase, mode::ModeRegistry};

/// Builds the state report that `sim --print json` prints.
pub fn build_state_report(world: &mut World) -> Value {
    let Some(run) = world.get_resource::<Run>() else {
        return json!({ "mode": null, "paused": false, "tick": 0, "state": null });
    };
    let mode = run.mode;
    let is_paused = *world.resource::<State<Phase>>() == Phase::Paused;
    let state = json!({ "score": run.score, "outcome": run.outcome() });
    let mut report =
        json!({ "mode": mode.0, "paused": is_paused, "tick": run.tick, "state": state });
    if let Some(Value::Object(fields)) = ModeRegistry::run_report_system(world, mode) {
        for (name, value) in fields {
            report["state"][name] = round_floats(value);
        }
    }
    report
}

/// Rounds every float in `value` to four decimal places, so that it is unchanged by a round trip
/// through JSON text.
fn round_floats(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(round_floats).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(name, field)| (name, round_floats(field))).collect()
        }
        _ => match value.as_f64() {
            Some(number) if value.is_f64() => json!((number * 1e4).round() / 1e4 + 0.0),
            _ => value,
        },
    }
}
