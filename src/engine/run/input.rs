//! Feeds buffered input to the current run: its [`Actions`], and the rotation of its [`Facing`].

use bevy::prelude::*;

use super::{Run, RunSwitched};
use crate::engine::{
    app::{EngineSystems, GameSystems, ModeId, Notice, Phase},
    input::{Actions, Bindings, Cues, Facing, Input, InputBuffer},
    mode::ModeRegistry,
    settings::{
        Settings,
        standard::{INVERT_MOUSE, MOUSE_SENSITIVITY},
    },
    tasks::LongWorkQueue,
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(PreUpdate, apply_mouse_motion.in_set(GameSystems::Input))
        .add_systems(FixedPreUpdate, update_actions.in_set(EngineSystems::SampleInput))
        .add_systems(FixedPreUpdate, apply_turn_keys.in_set(EngineSystems::ApplyInput))
        .add_systems(FixedPostUpdate, report_unregistered_actions)
        .add_observer(clear_pending_input);
}

fn update_actions(
    run: Res<Run>,
    modes: Res<ModeRegistry>,
    bindings: Res<Bindings>,
    mut buffer: ResMut<InputBuffer>,
    mut cues: ResMut<Cues>,
    mut actions: ResMut<Actions>,
) {
    let registered = &modes[run.mode].actions;
    actions.input = buffer.take_tick_input(|key| {
        let action = bindings.find_action(Some(run.mode), key)?;
        registered.iter().position(|&other| other == action)
    });
    actions.cues = std::mem::take(&mut cues.0);
    actions.registered.clone_from(registered);
}

fn clear_pending_input(
    _: On<RunSwitched>,
    mut buffer: ResMut<InputBuffer>,
    mut cues: ResMut<Cues>,
) {
    buffer.release_all_keys();
    cues.0.clear();
}

fn apply_mouse_motion(
    mut inputs: MessageReader<Input>,
    run: Option<Res<Run>>,
    phase: Res<State<Phase>>,
    settings: Res<Settings>,
    long_work: Res<LongWorkQueue>,
    mut facings: Query<&mut Facing, With<ModeId>>,
    mut buffer: ResMut<InputBuffer>,
) {
    let to_counts = |input: &Input| match *input {
        Input::MouseMotion(counts) => counts,
        _ => Vec2::ZERO,
    };
    let mut counts: Vec2 = inputs.read().map(to_counts).sum();
    // This is not a run condition, because unread messages would be kept and applied after the wait.
    let is_playing = *phase == Phase::Playing && !long_work.has_pending_request();
    if counts == Vec2::ZERO || !is_playing || run.is_none_or(|run| run.is_replay()) {
        return;
    }
    if !settings.is_on(INVERT_MOUSE) {
        counts.y = -counts.y;
    }
    let sensitivity_percent = settings.get(MOUSE_SENSITIVITY) as f32;
    for mut facing in &mut facings {
        facing.apply_mouse_motion(counts, sensitivity_percent, &mut buffer.pending_look);
    }
}

fn apply_turn_keys(
    run: Res<Run>,
    actions: Res<Actions>,
    mut facings: Query<&mut Facing, With<ModeId>>,
) {
    for mut facing in &mut facings {
        // In live play, `apply_mouse_motion` has already applied this rotation.
        if run.is_replay() {
            facing.apply_clamped_rotation(actions.input.look_delta);
        }
        facing.apply_turn_keys(&actions);
    }
}

/// Reports, once each, the actions that a system reads but that no mode has registered.
fn report_unregistered_actions(
    actions: Res<Actions>,
    modes: Res<ModeRegistry>,
    mut notices: MessageWriter<Notice>,
    mut checked_count: Local<usize>,
) {
    let unregistered = actions.lock_unregistered_actions();
    for action in &unregistered[std::mem::replace(&mut *checked_count, unregistered.len())..] {
        if !modes.iter().any(|mode| mode.actions.contains(action)) {
            notices.write(Notice::Error(format!(
                "the action {:?} is read but was never registered: see `register_action`",
                action.name
            )));
        }
    }
}
