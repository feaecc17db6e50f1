//! Pauses the game while a menu, a countdown or the replay controls require it.

use bevy::prelude::*;

use super::{
    InputCapture, MenuPage, MenuRequest, MenuStack, MenuSystems,
    overlays::{Countdown, PlaybackControls, advance_countdown},
    pages::build_pause_menu,
};
use crate::engine::{GameSystems, InputBuffer, ModeRegistry, Run, RunSwitched, set_run_paused};

pub(super) fn plugin(app: &mut App) {
    let create_sync = || update_pause_state.pipe(apply_pause_state);
    app.add_systems(
        PreUpdate,
        create_sync().after(MenuSystems::Navigate).in_set(GameSystems::Menus),
    )
    .add_systems(Update, create_sync().after(MenuSystems::OpenRootPage).in_set(GameSystems::Watch))
    .add_systems(
        FixedLast,
        (advance_countdown, create_sync())
            .chain()
            .run_if(|countdown: Res<Countdown>| countdown.is_running()),
    )
    .add_observer(reset_menus);
}

fn reset_menus(switched: On<RunSwitched>, mut stack: ResMut<MenuStack>, mut commands: Commands) {
    stack.close_all_pages();
    if switched.is_loaded_from_disk {
        commands.queue(MenuRequest::Open(MenuPage::new(build_pause_menu)));
    }
    commands.run_system_cached(update_pause_state.pipe(apply_pause_state));
}

/// Updates the input capture and the countdown, and returns whether the game must be paused.
fn update_pause_state(
    stack: Res<MenuStack>,
    run: Option<Res<Run>>,
    modes: Res<ModeRegistry>,
    playback: Res<PlaybackControls>,
    mut countdown: ResMut<Countdown>,
    mut input: ResMut<InputBuffer>,
) -> bool {
    let capture = stack.top_menu().map_or(InputCapture::None, |menu| menu.input_capture);
    input.is_captured = capture != InputCapture::None;
    input.is_rebinding = capture == InputCapture::AllKeys;
    let needs_countdown = run.is_some_and(|run| {
        modes[run.mode].has_resume_countdown && run.tick > 0 && !run.is_over() && !run.is_replay()
    });
    countdown.update_state(!stack.is_empty(), needs_countdown);
    !stack.is_empty() || countdown.is_running() || playback.is_paused()
}

fn apply_pause_state(In(is_paused): In<bool>, world: &mut World) {
    set_run_paused(world, is_paused);
}
