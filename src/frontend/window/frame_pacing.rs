//! Skips rendering while the screen is unchanged, and lowers the update rate while the game is
//! idle.

use std::time::Duration;

use bevy::{
    prelude::*,
    window::PrimaryWindow,
    winit::{RawWinitWindowEvent, UpdateMode, WinitSettings},
};
use bevy_ascii_terminal::Terminal;

use super::grid::GameView;
use crate::engine::{GameSystems, IsIdle, TICK_DURATION};

pub(super) fn plugin(app: &mut App) {
    app.add_message::<WindowExposed>()
        .add_systems(Update, update_frame_pacing.after(GameSystems::Present));
}

/// Sent when the contents of a window region were lost and must be repainted.
#[derive(Message)]
pub(super) struct WindowExposed;

/// Maximum time between idle updates when no window event arrives.
const IDLE_POLL_INTERVAL: Duration = Duration::from_millis(250);
/// Idle update interval while a gamepad is connected. Gamepads do not wake the event loop.
const GAMEPAD_POLL_INTERVAL: Duration = Duration::from_millis(40);
/// Bevy's default maximum delta for `Time<Virtual>`.
const DEFAULT_MAX_DELTA: Duration = Duration::from_millis(250);
/// Every frame is presented during this startup period, since shaders and textures load
/// asynchronously.
const WARM_UP_DURATION: Duration = Duration::from_secs(3);
/// Maximum number of frames for an asset change to propagate to the GPU.
const ASSET_LATENCY_FRAMES: u32 = 3;

#[derive(Default)]
struct FrameCounters {
    since_change: u32,
    since_sleep: u32,
}

fn update_frame_pacing(
    is_idle: Res<IsIdle>,
    real_time: Res<Time<Real>>,
    gamepads: Query<(), With<Gamepad>>,
    terminal: Single<Ref<Terminal>, With<GameView>>,
    window: Single<&Window, With<PrimaryWindow>>,
    mut window_events: MessageReader<RawWinitWindowEvent>,
    mut expose_events: MessageReader<WindowExposed>,
    mut camera: Single<&mut Camera, With<GameView>>,
    other_cameras: Query<&Camera, Without<GameView>>,
    mut winit_settings: ResMut<WinitSettings>,
    mut virtual_time: ResMut<Time<Virtual>>,
    mut counters: Local<FrameCounters>,
) {
    use winit::event::WindowEvent::{Focused, Moved, Occluded, Resized};
    let is_exposed = window_events
        .read()
        .filter(|raw| matches!(raw.event, Focused(_) | Moved(_) | Occluded(_) | Resized(_)))
        .count()
        + expose_events.read().count()
        > 0;
    // A plugin's active camera presents every frame, so the game's camera must render over it.
    let has_other_camera = other_cameras.iter().any(|camera| camera.is_active);
    let needs_repaint = terminal.is_changed()
        || is_exposed
        || has_other_camera
        || real_time.elapsed() < WARM_UP_DURATION;
    counters.since_change = if needs_repaint { 0 } else { counters.since_change.saturating_add(1) };
    let is_presenting = counters.since_change < ASSET_LATENCY_FRAMES;
    if camera.is_active != is_presenting {
        camera.is_active = is_presenting;
    }

    let should_sleep = is_idle.0 && !is_presenting;
    let update_mode = match should_sleep {
        true if gamepads.is_empty() => UpdateMode::reactive_low_power(IDLE_POLL_INTERVAL),
        true => UpdateMode::reactive_low_power(GAMEPAD_POLL_INTERVAL),
        // Vsync limits the frame rate while presenting. Otherwise a timer must limit it.
        false if is_presenting && window.focused => UpdateMode::Continuous,
        false => UpdateMode::reactive_low_power(TICK_DURATION),
    };
    *winit_settings = WinitSettings { focused_mode: update_mode, unfocused_mode: update_mode };

    // Clamp the virtual delta to one tick after an idle sleep, so that the simulation does not
    // catch up when a key press unpauses it.
    counters.since_sleep = if should_sleep { 0 } else { counters.since_sleep.saturating_add(1) };
    let max_delta = if counters.since_sleep < 2 { TICK_DURATION } else { DEFAULT_MAX_DELTA };
    virtual_time.set_max_delta(max_delta);
}
