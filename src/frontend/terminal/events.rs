//! Translates terminal events into [`Input`] messages.

use std::time::Instant;

use bevy::{math::U16Vec2, prelude::*};
use termina::event::{KeyEventKind, MouseButton, MouseEvent, MouseEventKind};

use super::{
    decoder::{Keystroke, TerminalEvent},
    held_keys::HeldKeyTracker,
    keyboard_layout::KeyboardLayoutMapper,
};
use crate::engine::{Bindings, Facing, Input, InputBuffer, Key, Run};

/// Mouse counts per cell of pointer motion. Moving 80 columns rotates the view by about 180°.
const MOUSE_COUNTS_PER_CELL: Vec2 = Vec2::new(20.0, 28.0);

/// An event that the terminal event loop handles instead of the game.
pub(super) enum TerminalCommand {
    Quit,
    Suspend,
    Redraw,
    /// Cursor position report: the 1-based column and row.
    CursorPosition(U16Vec2),
    /// Response to the query for the terminal's name and version.
    TerminalName(String),
}

/// Keyboard and mouse state needed to translate [`TerminalEvent`]s.
#[derive(Default)]
pub(super) struct EventTranslator {
    held_keys: HeldKeyTracker,
    layout: KeyboardLayoutMapper,
    pointer_cell: Option<IVec2>,
}

impl EventTranslator {
    /// Queues the inputs for `event`, which arrived at `time`. Returns a command if the event loop
    /// must handle the event.
    pub fn translate_event(
        &mut self,
        event: TerminalEvent,
        time: Instant,
        world: &mut World,
    ) -> Option<TerminalCommand> {
        match event {
            TerminalEvent::Key(keystroke) => {
                return self.translate_keystroke(&keystroke, time, world);
            }
            TerminalEvent::CursorPosition(position) => {
                return Some(TerminalCommand::CursorPosition(position));
            }
            TerminalEvent::TerminalName(name) => return Some(TerminalCommand::TerminalName(name)),
            TerminalEvent::Mouse(event) => self.translate_mouse_event(event, world),
            TerminalEvent::FocusLost => {
                self.pointer_cell = None;
                self.held_keys.release_all_keys();
                world.write_message(Input::FocusLost);
            }
        }
        None
    }

    /// Releases the keys that have timed out by `now`, then writes all queued inputs to `world`.
    pub fn flush_inputs(&mut self, now: Instant, world: &mut World) {
        self.held_keys.apply_expired_timeouts(now);
        world.write_message_batch(self.held_keys.pending_inputs.drain(..));
    }

    /// Returns whether a key timeout will produce an input without further events.
    pub fn has_pending_timeout(&self) -> bool {
        self.held_keys.has_pending_timeout()
    }

    fn translate_keystroke(
        &mut self,
        keystroke: &Keystroke,
        time: Instant,
        world: &World,
    ) -> Option<TerminalCommand> {
        let mode = world.get_resource::<Run>().map(|run| run.mode);
        let bindings = world.resource::<Bindings>();
        let key = self.layout.resolve_key(keystroke, |key| {
            world.resource::<InputBuffer>().is_captured
                || bindings.find_action(mode, key).or(bindings.find_action(None, key)).is_some()
        });
        if keystroke.has_control && keystroke.kind != KeyEventKind::Release {
            return match key? {
                Key::C => Some(TerminalCommand::Quit),
                Key::Z => Some(TerminalCommand::Suspend),
                Key::L => Some(TerminalCommand::Redraw),
                _ => None,
            };
        }
        match (key, keystroke.kind) {
            (key, KeyEventKind::Release) => self.held_keys.handle_key_up(key),
            (Some(key), kind) => {
                let is_compatible_movement = |held_key| {
                    let opposite =
                        bindings.find_action(mode, held_key).and_then(|action| action.opposite);
                    opposite.is_some_and(|opposite| {
                        bindings.find_action(mode, key).is_none_or(|action| action.name != opposite)
                    })
                };
                let is_repeat = kind == KeyEventKind::Repeat;
                self.held_keys.handle_key_down(key, is_repeat, time, is_compatible_movement);
            }
            (None, _) => {}
        }
        if keystroke.kind != KeyEventKind::Release {
            self.held_keys.pending_inputs.extend(keystroke.text.chars().map(Input::Text));
        }
        None
    }

    fn translate_mouse_event(&mut self, event: MouseEvent, world: &mut World) {
        let cell = IVec2::new(event.column.into(), event.row.into());
        let previous_cell = self.pointer_cell.replace(cell);
        let to_key = |button| match button {
            MouseButton::Left => Key::MouseLeft,
            MouseButton::Right => Key::MouseRight,
            MouseButton::Middle => Key::MouseMiddle,
        };
        let is_cursor_free =
            world.query::<&Facing>().iter(world).any(|facing| facing.is_cursor_free);
        let inputs: &[Input] = match event.kind {
            MouseEventKind::Down(button) => {
                &[Input::PointerMoved(cell), Input::Press(to_key(button))]
            }
            MouseEventKind::Up(button) => &[Input::Release(to_key(button))],
            MouseEventKind::ScrollUp => &[Input::Press(Key::WheelUp), Input::Release(Key::WheelUp)],
            MouseEventKind::ScrollDown => {
                &[Input::Press(Key::WheelDown), Input::Release(Key::WheelDown)]
            }
            _ if is_cursor_free => &[Input::PointerMoved(cell)],
            _ => &[
                Input::PointerMoved(cell),
                Input::MouseMotion(
                    (cell - previous_cell.unwrap_or(cell)).as_vec2() * MOUSE_COUNTS_PER_CELL,
                ),
            ],
        };
        world.write_message_batch(
            self.held_keys.pending_inputs.drain(..).chain(inputs.iter().copied()),
        );
    }
}
