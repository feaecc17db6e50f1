//! The simulation's fixed timestep, and the interpolation factor between ticks.

use std::time::Duration;

use bevy::prelude::*;

use super::{schedule::GameSystems, states::Phase};

pub(super) fn plugin(app: &mut App) {
    app.insert_resource(Time::<Fixed>::from_duration(TICK_DURATION))
        .init_resource::<Blend>()
        .add_systems(Update, update_blend.before(GameSystems::Watch));
}

/// The simulation's tick rate, in hertz.
pub const TICKS_PER_SECOND: u32 = 60;
/// The duration of one simulation tick, rounded up to a whole nanosecond.
pub const TICK_DURATION: Duration =
    Duration::from_nanos(1_000_000_000_u64.div_ceil(TICKS_PER_SECOND as u64));

/// Formats a duration of `ticks` as minutes, seconds and tenths, such as `1:05.3`.
pub fn clock(ticks: u32) -> String {
    let tenths = u64::from(ticks) * 10 / u64::from(TICKS_PER_SECOND);
    format!("{}:{:02}.{}", tenths / 600, tenths / 10 % 60, tenths % 10)
}

/// The frame's interpolation factor, from 0 (the previous tick) to 1 (the latest tick).
#[derive(Resource, Default, Deref)]
pub struct Blend(f32);

fn update_blend(phase: Res<State<Phase>>, time: Res<Time<Fixed>>, mut blend: ResMut<Blend>) {
    // A frame that coincides with a tick draws that tick, not the previous one.
    let is_between_ticks = *phase == Phase::Playing && !time.overstep().is_zero();
    blend.0 = if is_between_ticks { time.overstep_fraction() } else { 1.0 };
}
