//! The [`MenuPage`] builder, and the [`Menu`] content that it returns.

use std::sync::Arc;

use bevy::{ecs::system::RunSystemOnce, prelude::*};

use super::MenuRow;
use crate::{
    canvas::{PixelArt, Rgb},
    engine::{Input, format_first_line},
    ui::theme::GOLD,
};

/// A system that builds a [`Menu`]. It runs when the page opens, and again whenever it is refreshed.
#[derive(Clone)]
pub struct MenuPage(Arc<dyn Fn(&mut World) -> Result<Menu, String> + Send + Sync>);

impl MenuPage {
    /// Creates a page that `system` builds.
    pub fn new<M>(system: impl IntoSystem<(), Menu, M> + Clone + Send + Sync + 'static) -> Self {
        Self(Arc::new(move |world| {
            world.run_system_once(system.clone()).map_err(format_first_line)
        }))
    }

    /// Creates a page that `system` builds from a clone of `input`.
    pub fn new_with_input<T: Clone + Send + Sync + 'static, M>(
        system: impl IntoSystem<In<T>, Menu, M> + Clone + Send + Sync + 'static,
        input: T,
    ) -> Self {
        Self(Arc::new(move |world| {
            world.run_system_once_with(system.clone(), input.clone()).map_err(format_first_line)
        }))
    }

    pub(super) fn build_menu(&self, world: &mut World) -> Menu {
        let mut menu = self.0(world).unwrap_or_else(|cause| Menu {
            text: format!("This page cannot be shown: {cause}"),
            ..Menu::new("Error", [MenuRow::new_back_row()])
        });
        menu.rows = menu.rows.into_iter().flat_map(|row| row.into_displayed_rows(world)).collect();
        menu
    }
}

/// A page's input callback. It returns true if it has consumed the input.
type InputHandler = Arc<dyn Fn(&mut World, Input) -> bool + Send + Sync>;

/// The content and the behaviour of a page. Create it with [`Menu::new`], and override fields as needed.
pub struct Menu {
    /// The heading in the top border.
    pub title: String,
    /// The colour of `title`.
    pub title_colour: Rgb,
    /// A paragraph above the rows.
    pub text: String,
    /// The rows, from top to bottom.
    pub rows: Vec<MenuRow>,
    /// The key hints in the bottom border.
    pub hint: &'static str,
    /// The index of the row that is selected when the page opens. `None` is the first selectable row.
    pub initial_index: Option<usize>,
    /// An image that replaces the game. The menu then moves to the bottom of the screen.
    pub background: Option<Arc<PixelArt>>,
    /// Whether Esc and [`MenuRequest::Back`](super::MenuRequest::Back) close the page.
    pub is_closable: bool,
    /// Whether the page is drawn. If not, its plugin draws it.
    pub is_visible: bool,
    /// Whether the game's picture is darkened behind the page.
    pub dims_game: bool,
    /// Whether the game's logo is drawn above the page.
    pub shows_logo: bool,
    /// Whether the selection wraps around at the first and the last row.
    pub wraps_selection: bool,
    /// The keys that stop working as hotkeys while the page is on top.
    pub input_capture: InputCapture,
    /// The handlers that [`Menu::with_input_handler`] has added.
    pub input_handlers: Vec<InputHandler>,
}

/// The keys that a page captures, so that they do not trigger hotkeys such as Mute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputCapture {
    /// No key is captured.
    None,
    /// Every key but the function keys, for text entry.
    TextKeys,
    /// Every key.
    AllKeys,
}

impl Menu {
    /// Creates a closable page with `title` and `rows`.
    pub fn new(title: impl Into<String>, rows: impl IntoIterator<Item = MenuRow>) -> Self {
        Self {
            title: title.into(),
            title_colour: GOLD,
            text: String::new(),
            rows: rows.into_iter().collect(),
            hint: "↑↓ move   Enter select   Esc back",
            initial_index: None,
            background: None,
            is_closable: true,
            is_visible: true,
            dims_game: true,
            shows_logo: false,
            wraps_selection: true,
            input_capture: InputCapture::None,
            input_handlers: Vec::new(),
        }
    }

    /// Adds `system` as an input handler, which runs before the default navigation and returns true
    /// to consume the input. Handlers run in the order in which they are added.
    pub fn with_input_handler<M>(
        mut self,
        system: impl IntoSystem<In<Input>, bool, M> + Clone + Send + Sync + 'static,
    ) -> Self {
        self.input_handlers.push(Arc::new(move |world, input| {
            world.run_system_once_with(system.clone(), input).unwrap_or(false)
        }));
        self
    }
}
