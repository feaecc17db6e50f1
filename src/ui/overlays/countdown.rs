//! The 1.5 s countdown that keeps the game paused after the menus close, in modes that enable it.

use bevy::prelude::*;

use crate::{
    canvas::{GlyphSet, Screen},
    engine::{PlaySound, Redraw, Settings},
    ui::{draw_large_number, theme::TEXT},
};

const INITIAL_COUNT: u32 = 3;
/// The duration of each count. It is in ticks, so that the countdown ends on the same tick at any
/// frame rate.
const TICKS_PER_COUNT: u32 = 30;

#[derive(Resource, Clone, Copy, Default, PartialEq)]
pub enum Countdown {
    #[default]
    Inactive,
    /// Starts when the menus close.
    Pending,
    /// Holds the number of remaining ticks.
    Running(u32),
}

impl Countdown {
    pub fn is_running(self) -> bool {
        matches!(self, Self::Running(_))
    }

    /// Becomes `Pending` while `has_menu` is true. Otherwise, starts a pending countdown if
    /// `is_enabled`, and becomes `Inactive` at zero or if `is_enabled` is false.
    pub fn update_state(&mut self, has_menu: bool, is_enabled: bool) {
        *self = match *self {
            _ if has_menu => Self::Pending,
            Self::Pending if is_enabled => Self::Running(INITIAL_COUNT * TICKS_PER_COUNT),
            Self::Running(1..) if is_enabled => *self,
            _ => Self::Inactive,
        };
    }
}

pub fn advance_countdown(
    mut countdown: ResMut<Countdown>,
    mut sounds: MessageWriter<PlaySound>,
    mut redraw: ResMut<Redraw>,
) {
    if let Countdown::Running(remaining_ticks) = &mut *countdown {
        sounds.write_batch(
            remaining_ticks.is_multiple_of(TICKS_PER_COUNT).then(|| PlaySound::new("count")),
        );
        *remaining_ticks -= 1;
        // This also keeps the front end from sleeping through the countdown.
        redraw.request();
    }
}

pub(super) fn draw_countdown(
    countdown: Res<Countdown>,
    settings: Res<Settings>,
    glyph_set: Res<GlyphSet>,
    mut screen: ResMut<Screen>,
) {
    if let Countdown::Running(remaining_ticks) = *countdown {
        let top_right = screen.size() / IVec2::new(2, 3) + IVec2::X * 2;
        let count = remaining_ticks.div_ceil(TICKS_PER_COUNT);
        draw_large_number(
            &mut screen,
            top_right,
            count,
            TEXT,
            settings.resolve_glyph_set(*glyph_set),
        );
    }
}
