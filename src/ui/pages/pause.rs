//! The pause menu. To add a row from a plugin, register it in [`MenuSection::PAUSE`].

use bevy::prelude::*;

use super::{quick_save::handle_quick_save_keys, run_rows::RunRowBuilder};
use crate::{
    engine::{Bindings, Input, Request, Run, general},
    ui::{
        Menu, MenuPage, MenuRequest, MenuRow, MenuSection, MenuStack, UnhandledInput,
        menu::is_action_press,
    },
};

pub(super) fn plugin(app: &mut App) {
    app.add_observer(open_pause_menu);
}

fn open_pause_menu(
    input: On<UnhandledInput>,
    stack: Res<MenuStack>,
    bindings: Res<Bindings>,
    run: Option<Res<Run>>,
    mut commands: Commands,
) {
    let is_requested =
        input.0 == Input::FocusLost || is_action_press(input.0, general::PAUSE, &bindings);
    if is_requested && stack.is_empty() && run.is_some() {
        commands.queue(MenuRequest::Open(MenuPage::new(build_pause_menu)));
    }
}

pub fn build_pause_menu(run_rows: RunRowBuilder) -> Menu {
    let mode = run_rows.run.mode;
    // The rows common to all modes come first, so that the same key sequence never discards a run
    // in another mode.
    let mut rows = vec![MenuRow::new("Resume").closes_page()];
    rows.extend(run_rows.list_leave_rows());
    rows.extend(run_rows.list_retry_rows());
    rows.extend([
        MenuRow::from_section(MenuSection::PAUSE.for_mode(mode)),
        MenuRow::from_section(MenuSection::PAUSE_FOOTER.for_mode(mode)),
        MenuRow::new("Quit").sends(Request::Quit),
    ]);
    Menu { hint: "↑↓ move   Enter select   Esc resume", ..Menu::new("Paused", rows) }
        .with_input_handler(handle_quick_save_keys)
}
