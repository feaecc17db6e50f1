//! Keyboard, mouse and gamepad navigation of the top page.

use bevy::{ecs::message::MessageCursor, prelude::*};

use super::{MenuStack, MenuSystems, layout::MenuLayout, stack::close_page};
use crate::{
    canvas::Screen,
    engine::{
        Action, Bindings, Input, Key, LongWorkQueue, PlaySound, Redraw, ScreenTooSmall,
        cancel_long_work, general,
    },
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(PreUpdate, dispatch_menu_input.in_set(MenuSystems::Navigate));
}

/// Triggered for each input that no page has used, including all input while no page is open. Observe
/// it to open a page on a key.
#[derive(Event, Clone, Copy, Debug)]
pub struct UnhandledInput(pub Input);

/// Passes each input to the top page's handlers, then to navigation, and otherwise triggers
/// [`UnhandledInput`]. Inputs are dispatched one at a time, since each may change the top page.
fn dispatch_menu_input(
    world: &mut World,
    mut cursor: Local<MessageCursor<Input>>,
    mut pointer: Local<Option<IVec2>>,
) {
    let inputs: Vec<Input> = cursor.read(world.resource()).copied().collect();
    let is_too_small = world.resource::<ScreenTooSmall>().0;
    // A screen that is too small pauses the game in the same way as a loss of focus.
    for input in inputs.into_iter().chain(is_too_small.then_some(Input::FocusLost)) {
        let long_work = world.resource::<LongWorkQueue>();
        let menu = world.resource::<MenuStack>().top_menu();
        let is_blocked =
            long_work.has_pending_request() && (input != Input::FocusLost || menu.is_some());
        let handlers = menu.map_or_default(|menu| menu.input_handlers.clone());
        match input {
            Input::Press(_) | Input::Repeat(_) if is_too_small => {}
            Input::Press(Key::Esc | Key::PadB) if long_work.visible_progress().is_some() => {
                cancel_long_work(world)
            }
            _ if is_blocked => {}
            _ => {
                let is_handled = handlers.iter().any(|handle| handle(world, input))
                    || apply_navigation(world, input, &mut pointer).is_some();
                if !is_handled {
                    world.trigger(UnhandledInput(input));
                    world.flush();
                }
            }
        }
    }
}

/// Applies `input` to the top page. Returns `None` if it is not a navigation input or no page is open.
fn apply_navigation(world: &mut World, input: Input, pointer: &mut Option<IVec2>) -> Option<()> {
    // A window that opens under a stationary pointer reports its position too.
    let has_pointer_moved = matches!(input, Input::PointerMoved(cell) if pointer.replace(cell).is_some_and(|old| old != cell));
    let page = world.resource::<MenuStack>().0.last()?;
    let layout = MenuLayout::new(page, world.resource::<Screen>().size());
    let hovered_index = pointer.and_then(|cell| layout.find_row_at(cell));
    let selected_index = page.selected_index;
    match input {
        Input::PointerMoved(_) if has_pointer_moved => {
            let index = hovered_index.filter(|&index| {
                index != selected_index && page.menu.rows[index].is_selectable()
            })?;
            select_row(world, index);
        }
        Input::Press(Key::Enter | Key::Space | Key::PadA) => activate_row(world, selected_index, 1),
        Input::Press(Key::MouseLeft) => {
            activate_row(world, hovered_index?, layout.find_click_step((*pointer)?))
        }
        Input::Press(Key::Esc | Key::Backspace | Key::PadB | Key::MouseRight) => close_page(world),
        _ if is_action_press(input, general::PAUSE, world.resource()) => close_page(world),
        Input::Press(key) | Input::Repeat(key) => {
            let direction = find_direction(key)?;
            let rows = &page.menu.rows;
            if direction.y != 0 {
                let row_count = rows.len() as i32;
                let index = (1..=row_count)
                    .map(|distance| selected_index as i32 + distance * direction.y)
                    .filter(|index| page.menu.wraps_selection || (0..row_count).contains(index))
                    .map(|index| index.rem_euclid(row_count) as usize)
                    .find(|&index| rows[index].is_selectable())?;
                select_row(world, index);
            } else if rows.get(selected_index)?.is_steppable() {
                activate_row(world, selected_index, direction.x);
            }
        }
        _ => return None,
    }
    Some(())
}

/// Returns whether `input` is a press of a key that is bound to the general `action`.
pub fn is_action_press(input: Input, action: Action, bindings: &Bindings) -> bool {
    matches!(input, Input::Press(key) if bindings.find_action(None, key) == Some(action))
}

/// Returns the direction that `key` has in menus, with y down.
pub fn find_direction(key: Key) -> Option<IVec2> {
    Some(match key {
        Key::Up | Key::W | Key::PadUp | Key::StickUp | Key::WheelUp => IVec2::NEG_Y,
        Key::Down | Key::S | Key::Tab | Key::PadDown | Key::StickDown | Key::WheelDown => IVec2::Y,
        Key::Left | Key::A | Key::PadLeft | Key::StickLeft => IVec2::NEG_X,
        Key::Right | Key::D | Key::PadRight | Key::StickRight => IVec2::X,
        _ => return None,
    })
}

fn activate_row(world: &mut World, index: usize, step: i32) {
    let row = world.resource::<MenuStack>().top_menu().and_then(|menu| menu.rows.get(index));
    if let Some(row) = row.cloned() {
        row.run_action(world, step);
    }
}

fn select_row(world: &mut World, index: usize) {
    let screen_size = world.resource::<Screen>().size();
    if let Some(page) = world.resource_mut::<MenuStack>().0.last_mut() {
        page.selected_index = index;
        page.scroll_offset = MenuLayout::new(page, screen_size).visible_rows.start;
    }
    world.write_message(PlaySound::new("menu"));
    world.resource_mut::<Redraw>().request();
}
