//! The overlays: countdown, debug lines, notices, playback bar and progress indicator.

mod countdown;
mod debug;
mod notices;
mod playback;
mod progress_indicator;

use bevy::prelude::*;

pub(crate) use countdown::Countdown;
pub(super) use countdown::advance_countdown;
pub(super) use playback::PlaybackControls;

use super::MenuSystems;
use crate::engine::GameSystems;

pub(super) fn plugin(app: &mut App) {
    let below_menu =
        (debug::draw_debug_overlay, playback::draw_playback_bar, countdown::draw_countdown);
    let above_menu = (progress_indicator::draw_progress_indicator, notices::draw_notices);
    app.init_resource::<Countdown>()
        .add_plugins((debug::plugin, notices::plugin, playback::plugin))
        .add_systems(
            Update,
            (
                below_menu.chain().before(MenuSystems::Draw),
                above_menu.chain().after(MenuSystems::Draw),
            )
                .in_set(GameSystems::DrawOverlay),
        );
}
