//! Numbers that are range-checked during deserialisation.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// An `f32` that fails to deserialise unless it is in the range `MIN..=MAX`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deref, Serialize, Deserialize)]
#[serde(try_from = "f32")]
pub struct BoundedF32<const MIN: i32, const MAX: i32>(pub f32);

impl<const MIN: i32, const MAX: i32> TryFrom<f32> for BoundedF32<MIN, MAX> {
    type Error = String;

    fn try_from(value: f32) -> Result<Self, String> {
        let is_in_range = (MIN as f32..=MAX as f32).contains(&value);
        is_in_range.then_some(Self(value)).ok_or(format!("{value} is not between {MIN} and {MAX}"))
    }
}
