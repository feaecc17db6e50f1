//! The debug overlay (F3): the frame time, and any lines that the mode adds.

use std::time::{Duration, Instant};

use bevy::prelude::*;

use crate::{
    canvas::Screen,
    engine::{DebugOverlayLines, GameSystems, HotkeyPressed, Redraw, general},
    ui::theme::{GREEN, PANEL_BACKGROUND},
};

pub(super) fn plugin(app: &mut App) {
    app.insert_resource(FrameTimeStats {
        is_visible: false,
        frame_started_at: Instant::now(),
        average_frame_time: Duration::ZERO,
    })
    .add_systems(PreUpdate, update_debug_overlay.in_set(GameSystems::Menus));
}

#[derive(Resource)]
pub(super) struct FrameTimeStats {
    is_visible: bool,
    frame_started_at: Instant,
    /// The exponential moving average of the time from input handling to the end of drawing.
    average_frame_time: Duration,
}

fn update_debug_overlay(
    mut hotkeys: MessageReader<HotkeyPressed>,
    mut stats: ResMut<FrameTimeStats>,
    mut redraw: ResMut<Redraw>,
) {
    stats.frame_started_at = Instant::now();
    for _ in hotkeys.read().filter(|hotkey| hotkey.0 == general::DEBUG_OVERLAY) {
        stats.is_visible = !stats.is_visible;
        redraw.request();
    }
}

pub(super) fn draw_debug_overlay(
    mode_lines: Res<DebugOverlayLines>,
    mut stats: ResMut<FrameTimeStats>,
    mut screen: ResMut<Screen>,
) {
    let frame_time = stats.frame_started_at.elapsed();
    stats.average_frame_time = if stats.average_frame_time.is_zero() {
        frame_time
    } else {
        (stats.average_frame_time * 7 + frame_time) / 8
    };
    if stats.is_visible {
        let size = screen.size();
        let frame_time_line = format!(
            "frame {:.2} ms, {}x{} cells",
            stats.average_frame_time.as_secs_f32() * 1000.0,
            size.x,
            size.y
        );
        for (y, line) in (4..).zip(mode_lines.0.iter().chain([&frame_time_line])) {
            screen.print(IVec2::new(0, y), &format!(" {line:36} "), GREEN, PANEL_BACKGROUND);
        }
    }
}
