//! Draws a spinner, a label and the elapsed time while a long background task runs.

use bevy::prelude::*;

use crate::{
    canvas::Screen,
    engine::LongWorkQueue,
    ui::theme::{GOLD, PANEL_BACKGROUND},
};

const SPINNER_FRAMES: [char; 4] = ['|', '/', '-', '\\'];
const SPINNER_FRAME_MILLISECONDS: u128 = 100;

pub(super) fn draw_progress_indicator(queue: Res<LongWorkQueue>, mut screen: ResMut<Screen>) {
    if let Some((label, elapsed)) = queue.visible_progress() {
        let spinner = SPINNER_FRAMES
            [(elapsed.as_millis() / SPINNER_FRAME_MILLISECONDS) as usize % SPINNER_FRAMES.len()];
        let line = format!("  {spinner} {label}, {:.1} s   Esc cancels  ", elapsed.as_secs_f32());
        let y = screen.size().y / 2;
        screen.print_centred_text(y, &line, PANEL_BACKGROUND, GOLD);
    }
}
