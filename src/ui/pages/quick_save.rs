//! The quick save and quick load keys, which work in play and on the pause and result pages.

use bevy::prelude::*;

use crate::{
    engine::{
        Bindings, CreateSavePoint, Input, Notice, QUICK_SAVE_ACTIONS, Request, Run, RunSaveState,
        SaveKind,
    },
    ui::{MenuStack, UnhandledInput},
};

pub(super) fn plugin(app: &mut App) {
    app.add_observer(handle_quick_save_keys_in_play);
}

fn handle_quick_save_keys_in_play(
    input: On<UnhandledInput>,
    stack: Res<MenuStack>,
    mut commands: Commands,
) {
    if stack.is_empty() && matches!(input.0, Input::Press(_)) {
        commands.run_system_cached_with(handle_quick_save_keys.map(drop), input.0);
    }
}

pub(super) fn handle_quick_save_keys(
    In(input): In<Input>,
    run: Option<Res<Run>>,
    state: Option<Res<RunSaveState>>,
    bindings: Res<Bindings>,
    mut commands: Commands,
) -> bool {
    let (Input::Press(key), Some(run), Some(state)) = (input, run, state) else { return false };
    let [quick_save, quick_load] = QUICK_SAVE_ACTIONS;
    let action = bindings.find_action(Some(run.mode), key).filter(|_| !run.is_replay());
    // If there is no quick save, a quick load uses the checkpoint.
    let kind =
        state.iter_save_points().map(|(kind, _)| kind).min_by_key(|&kind| kind != SaveKind::Quick);
    match kind {
        _ if action == Some(quick_save) => commands.write_message(CreateSavePoint(SaveKind::Quick)),
        _ if action != Some(quick_load) => return false,
        Some(kind) => commands.write_message(Request::Load(kind)),
        None => commands.write_message(Notice::Info("There is no save to load".to_owned())),
    };
    true
}
