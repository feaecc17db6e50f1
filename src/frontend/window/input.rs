//! Translates window events into [`Input`] messages, and grabs the cursor for mouse look.

use bevy::{
    prelude::*,
    window::{CursorGrabMode, CursorOptions, PrimaryWindow, RawHandleWrapper, WindowEvent},
};

use super::{
    grid::CellGrid, keys::KeyEventTranslator, mouse_motion::MouseMotionAccumulator,
    wheel::ScrollAccumulator, x11,
};
use crate::engine::{Facing, GameSystems, Input, Key, Notice, Phase, Request, Run};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(PreUpdate, handle_window_events.before(GameSystems::Input));
}

#[derive(Default)]
struct WindowInputState {
    has_focus: bool,
    has_shown_grab_hint: bool,
    keys: KeyEventTranslator,
    motion: MouseMotionAccumulator,
    scroll: ScrollAccumulator,
}

fn handle_window_events(
    mut events: MessageReader<WindowEvent>,
    run: Option<Res<Run>>,
    phase: Res<State<Phase>>,
    grid: Res<CellGrid>,
    facings: Query<&Facing>,
    window: Single<
        (Entity, &Window, &mut CursorOptions, Option<&RawHandleWrapper>),
        With<PrimaryWindow>,
    >,
    mut inputs: MessageWriter<Input>,
    mut requests: MessageWriter<Request>,
    mut notices: MessageWriter<Notice>,
    mut state: Local<WindowInputState>,
    mut commands: Commands,
) {
    let (primary_entity, window, mut cursor, handle) = window.into_inner();
    let can_grab = *phase == Phase::Playing
        && run.is_some_and(|run| !run.is_replay())
        && facings.iter().any(|facing| !facing.is_cursor_free);
    let was_grabbed = can_grab && !cursor.visible;
    let mut is_grabbed = was_grabbed;
    if can_grab && !std::mem::replace(&mut state.has_shown_grab_hint, true) {
        notices.write(Notice::Info("Click to look with the mouse".to_owned()));
    }
    let is_x11 = handle.and_then(x11::get_window_id).is_some();
    state.motion.is_x11 = is_x11;
    state.scroll.is_x11 = is_x11;
    state.scroll.begin_frame();
    for event in events.read() {
        match event {
            WindowEvent::WindowCloseRequested(request) if request.window != primary_entity => {
                commands.entity(request.window).try_despawn()
            }
            _ if get_target_window(event).is_some_and(|entity| entity != primary_entity) => {}
            WindowEvent::KeyboardInput(event) => state.keys.translate_event(event, &mut inputs),
            WindowEvent::MouseButtonInput(event) => match event.state.is_pressed() {
                true if can_grab && !is_grabbed => is_grabbed = true,
                true => _ = inputs.write_batch(find_button_key(event.button).map(Input::Press)),
                false => _ = inputs.write_batch(find_button_key(event.button).map(Input::Release)),
            },
            WindowEvent::MouseWheel(event) => {
                if let Some(key) = state.scroll.accumulate_scroll(event) {
                    inputs.write_batch([Input::Press(key), Input::Release(key)]);
                }
            }
            WindowEvent::MouseMotion(event) => state.motion.handle_device_motion(event.delta),
            WindowEvent::CursorMoved(event) => {
                let pixel = event.position * window.scale_factor();
                state.motion.handle_cursor_motion(pixel, window.physical_size().as_vec2());
                inputs.write(Input::PointerMoved(grid.convert_pixel_to_cell(pixel)));
            }
            // Without a window manager the first event reports no focus, which must not pause the
            // game. Only a transition from focused to unfocused counts.
            WindowEvent::WindowFocused(event) => {
                let had_focus = std::mem::replace(&mut state.has_focus, event.focused);
                inputs.write_batch((had_focus && !event.focused).then_some(Input::FocusLost));
            }
            WindowEvent::WindowCloseRequested(_) => _ = requests.write(Request::Quit),
            WindowEvent::WindowDestroyed(_) => _ = requests.write(Request::Terminate),
            _ => {}
        }
    }
    let mouse_delta = state.motion.take_delta();
    if was_grabbed && mouse_delta != Vec2::ZERO {
        inputs.write(Input::MouseMotion(mouse_delta));
    }
    if cursor.visible == is_grabbed {
        cursor.visible = !is_grabbed;
        cursor.grab_mode = if is_grabbed { CursorGrabMode::Locked } else { CursorGrabMode::None };
    }
}

/// Returns the window entity that `event` targets, for the event types that the game handles. It
/// may be a secondary window opened by a plugin.
fn get_target_window(event: &WindowEvent) -> Option<Entity> {
    match event {
        WindowEvent::KeyboardInput(event) => Some(event.window),
        WindowEvent::MouseButtonInput(event) => Some(event.window),
        WindowEvent::MouseWheel(event) => Some(event.window),
        WindowEvent::CursorMoved(event) => Some(event.window),
        WindowEvent::WindowFocused(event) => Some(event.window),
        WindowEvent::WindowDestroyed(event) => Some(event.window),
        _ => None,
    }
}

fn find_button_key(button: MouseButton) -> Option<Key> {
    Key::MOUSE_BUTTONS.iter().find(|&&(_, candidate)| candidate == button).map(|&(key, _)| key)
}
