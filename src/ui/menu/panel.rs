//! Panels: pages whose drawing and input handling a plugin implements.

use bevy::prelude::*;

use super::{InputCapture, Menu, MenuPage, MenuRequest, MenuStack, stack::open_page};
use crate::engine::{Input, Key};

/// The player's input while a panel is open. Read it in `PreUpdate`, after
/// [`GameSystems::Menus`](crate::engine::GameSystems::Menus).
#[derive(Message, Clone, Copy, Debug)]
pub struct PanelInput(pub Input);

/// Returns a run condition that is true while the panel called `name` is the top page.
pub fn panel_is_open(name: &'static str) -> impl Fn(Res<MenuStack>) -> bool + Clone {
    move |stack| stack.top_menu().is_some_and(|menu| is_panel(menu, name))
}

fn is_panel(menu: &Menu, name: &str) -> bool {
    !menu.is_visible && menu.title == name
}

pub(super) fn open_panel(world: &mut World, name: &'static str) {
    if !world.resource::<MenuStack>().0.iter().any(|page| is_panel(&page.menu, name)) {
        open_page(world, MenuPage::new(move || build_panel_menu(name)));
    }
}

fn build_panel_menu(name: &str) -> Menu {
    Menu {
        is_visible: false,
        dims_game: false,
        input_capture: InputCapture::TextKeys,
        ..Menu::new(name, [])
    }
    .with_input_handler(forward_panel_input)
}

fn forward_panel_input(
    In(input): In<Input>,
    mut inputs: MessageWriter<PanelInput>,
    mut commands: Commands,
) -> bool {
    match input {
        Input::Press(Key::Esc | Key::PadB | Key::MouseRight) => commands.queue(MenuRequest::Back),
        _ => _ = inputs.write(PanelInput(input)),
    }
    true
}
