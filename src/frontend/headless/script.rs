//! Parses input scripts for the `sim` command and for tests.

use std::str::FromStr;

use bevy::prelude::*;

use crate::{
    engine::{Input, Key, TICKS_PER_SECOND},
    storage::Diagnostic,
};

/// Total duration of a `tap` command. The keys are held for the first tick only.
const TAP_DURATION_TICKS: u32 = 12;
const MAX_DURATION_HOURS: u32 = 24;
/// Maximum magnitude of a `mouse` or `click` argument.
const MAX_COORDINATE: f32 = 1e6;

/// A timed sequence of inputs for a [`Sim`](crate::frontend::Sim).
///
/// It is parsed from text with one command per line. Durations are in seconds:
///
/// ```text
/// hold W+D 1.5
/// tap Space
/// mouse 40 -5
/// wait 0.5
/// click 60 20
/// type My castle
/// ```
#[derive(Clone, Debug, Default)]
pub struct InputScript {
    /// Each input and the tick before which it is sent, in chronological order.
    pub(crate) inputs: Vec<(u32, Input)>,
    pub(crate) duration_ticks: u32,
}

impl FromStr for InputScript {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let mut script = Self::default();
        for (line_number, line) in (1..).zip(text.lines()) {
            let column = line.chars().take_while(|character| character.is_whitespace()).count() + 1;
            script
                .parse_line(line.trim())
                .map_err(|message| Diagnostic::from_position(line_number, column, message))?;
        }
        Ok(script)
    }
}

impl InputScript {
    /// Appends the command in `line`. Blank lines and `#` comments are ignored.
    fn parse_line(&mut self, line: &str) -> Result<(), String> {
        let (command, remainder) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let arguments: Vec<_> =
            remainder.split_whitespace().take_while(|token| !token.starts_with('#')).collect();
        match (command.to_lowercase().as_str(), &arguments[..]) {
            (command, _) if command.is_empty() || command.starts_with('#') => Ok(()),
            ("hold", [keys @ .., seconds]) if !keys.is_empty() => {
                self.append_hold(&keys.concat(), parse_duration_ticks(seconds)?)
            }
            ("tap", [_, ..]) => self.append_tap(&arguments.join(" ")),
            ("wait", [seconds]) => self.append_wait(parse_duration_ticks(seconds)?),
            ("mouse", [x, y]) => {
                let delta = Vec2::new(parse_coordinate(x)?, parse_coordinate(y)?);
                self.inputs.push((self.duration_ticks, Input::MouseMotion(delta)));
                Ok(())
            }
            ("click", [x, y]) => {
                let cell = Vec2::new(parse_coordinate(x)?, parse_coordinate(y)?).as_ivec2();
                self.inputs.push((self.duration_ticks, Input::PointerMoved(cell)));
                self.append_tap("MouseLeft")
            }
            ("type", _) => {
                let text_inputs = remainder.trim().chars().map(Input::Text);
                self.inputs.extend(text_inputs.map(|input| (self.duration_ticks, input)));
                Ok(())
            }
            _ => Err(format!(
                "invalid command {line:.40?}: expected `hold KEYS SECONDS`, `tap KEYS`, \
                 `wait SECONDS`, `mouse DX DY`, `click X Y` or `type TEXT`"
            )),
        }
    }

    /// Appends presses of the `+`-separated `key_names`, and their releases `tick_count` ticks
    /// later.
    fn append_hold(&mut self, key_names: &str, tick_count: u32) -> Result<(), String> {
        let keys: Result<Vec<Key>, _> =
            key_names.split('+').map(|name| name.trim().parse()).collect();
        let keys = keys.map_err(|error| error.to_string())?;
        if tick_count > 0 {
            self.inputs.extend(keys.iter().map(|&key| (self.duration_ticks, Input::Press(key))));
            self.append_wait(tick_count)?;
            self.inputs.extend(keys.iter().map(|&key| (self.duration_ticks, Input::Release(key))));
        }
        Ok(())
    }

    fn append_tap(&mut self, key_names: &str) -> Result<(), String> {
        self.append_hold(key_names, 1)?;
        self.append_wait(TAP_DURATION_TICKS - 1)
    }

    fn append_wait(&mut self, tick_count: u32) -> Result<(), String> {
        self.duration_ticks = self.duration_ticks.saturating_add(tick_count);
        if self.duration_ticks > MAX_DURATION_HOURS * 3600 * TICKS_PER_SECOND {
            return Err(format!(
                "the script is longer than the limit of {MAX_DURATION_HOURS} hours"
            ));
        }
        Ok(())
    }
}

/// Parses `text` as a non-negative number of seconds, and rounds it to the nearest tick.
fn parse_duration_ticks(text: &str) -> Result<u32, String> {
    let seconds = text.parse::<f64>().ok().filter(|&seconds| seconds >= 0.0).ok_or_else(|| {
        format!("invalid duration {text:?}: expected a non-negative number of seconds, such as 1.5")
    })?;
    Ok((seconds * f64::from(TICKS_PER_SECOND)).round() as u32)
}

fn parse_coordinate(text: &str) -> Result<f32, String> {
    let value = text.parse::<f32>().ok().filter(|value| value.abs() <= MAX_COORDINATE);
    value.ok_or(format!("{text:?} is not a number from -{MAX_COORDINATE} to {MAX_COORDINATE}"))
}
