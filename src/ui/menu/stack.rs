//! The stack of open pages, and the requests that change it.

use std::time::Duration;

use bevy::prelude::*;

use super::{Menu, MenuPage, MenuRow, MenuSystems, panel::open_panel};
use crate::engine::{GameSystems, Redraw, discard_messages_in_replay};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<MenuStack>()
        .add_message::<MenuRequest>()
        .add_systems(FixedLast, discard_messages_in_replay::<MenuRequest>)
        .add_systems(
            Update,
            apply_menu_requests.in_set(GameSystems::Watch).before(MenuSystems::OpenRootPage),
        );
}

/// The open pages. The top one is shown, and the game is paused while there is any.
#[derive(Resource, Default)]
pub struct MenuStack(pub(super) Vec<OpenPage>);

pub(super) struct OpenPage {
    page: MenuPage,
    pub menu: Menu,
    pub selected_index: usize,
    /// The index of the first visible row.
    pub scroll_offset: usize,
    opened_at: Duration,
}

impl MenuStack {
    /// Returns the number of open pages.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Returns whether no page is open.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the content of the top page.
    pub fn top_menu(&self) -> Option<&Menu> {
        self.0.last().map(|page| &page.menu)
    }

    /// Returns the index of the selected row of the top page.
    pub fn selected_index(&self) -> Option<usize> {
        self.0.last().map(|page| page.selected_index)
    }

    /// Returns the elapsed real time at which the top page opened.
    pub fn opened_at(&self) -> Option<Duration> {
        self.0.last().map(|page| page.opened_at)
    }

    pub(in crate::ui) fn has_closable_page(&self) -> bool {
        self.0.iter().any(|page| page.menu.is_closable)
    }

    pub(in crate::ui) fn close_all_pages(&mut self) {
        self.0.clear();
    }
}

/// A request to change the [`MenuStack`]. Send it as a message, which is applied in `Update`, or
/// queue it as a command.
#[derive(Message, Clone)]
pub enum MenuRequest {
    /// Opens a page on top of the others.
    Open(MenuPage),
    /// Closes the top page if it is closable, and refreshes the page that is then on top.
    Back,
    /// Builds the top page again.
    Refresh,
    /// Performs the action of a row. See [`MenuRow::into_request`].
    Activate(Box<MenuRow>),
    /// Pauses the game for the panel of this name, which is a page that its plugin draws in
    /// [`GameSystems::DrawOverlay`]. Until Esc or [`MenuRequest::Back`] closes it, input arrives as
    /// [`PanelInput`](super::PanelInput).
    OpenPanel(&'static str),
}

impl Command for MenuRequest {
    type Out = ();

    fn apply(self, world: &mut World) {
        match self {
            Self::Open(page) => open_page(world, page),
            Self::Back => close_page(world),
            Self::Refresh => refresh_page(world),
            Self::Activate(row) => row.run_action(world, 1),
            Self::OpenPanel(name) => open_panel(world, name),
        }
    }
}

fn apply_menu_requests(mut requests: ResMut<Messages<MenuRequest>>, mut commands: Commands) {
    requests.drain().for_each(|request| commands.queue(request));
}

pub(super) fn open_page(world: &mut World, page: MenuPage) {
    let menu = page.build_menu(world);
    let first_selectable = menu.rows.iter().position(MenuRow::is_selectable);
    let selected_index = menu.initial_index.or(first_selectable).unwrap_or(0);
    let opened_at = world.resource::<Time<Real>>().elapsed();
    world.resource_mut::<MenuStack>().0.push(OpenPage {
        page,
        menu,
        selected_index,
        scroll_offset: 0,
        opened_at,
    });
    world.resource_mut::<Redraw>().request();
}

pub(super) fn refresh_page(world: &mut World) {
    if let Some(mut open) = world.resource_mut::<MenuStack>().0.pop() {
        open.menu = open.page.build_menu(world);
        open.selected_index = open.selected_index.min(open.menu.rows.len().saturating_sub(1));
        world.resource_mut::<MenuStack>().0.push(open);
    }
    world.resource_mut::<Redraw>().request();
}

pub(super) fn close_page(world: &mut World) {
    world.resource_mut::<MenuStack>().0.pop_if(|page| page.menu.is_closable);
    refresh_page(world);
}
