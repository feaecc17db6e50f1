//! The menu system: a stack of pages, each built by a system. It is independent of the built-in
//! pages.

mod draw;
mod layout;
mod navigation;
mod page;
mod panel;
mod prompt;
mod row;
mod section;
mod stack;

use bevy::prelude::*;

pub(super) use layout::VALUE_WIDTH;
pub use navigation::UnhandledInput;
pub(super) use navigation::{find_direction, is_action_press};
pub use page::{InputCapture, Menu, MenuPage};
pub use panel::{PanelInput, panel_is_open};
pub use prompt::TextPrompt;
pub use row::MenuRow;
pub use section::{MenuSection, RegisterPage};
pub use stack::{MenuRequest, MenuStack};

use crate::engine::{ExportInProgress, GameSystems};

pub(super) fn plugin(app: &mut App) {
    use MenuSystems::*;
    let needs_root_page = |stack: Res<MenuStack>, export: Option<Res<ExportInProgress>>| {
        stack.is_empty() && export.is_none()
    };
    app.init_resource::<section::RegisteredRows>()
        .add_message::<PanelInput>()
        .configure_sets(
            PreUpdate,
            (OpenRootPage.run_if(needs_root_page), Navigate).chain().in_set(GameSystems::Menus),
        )
        .configure_sets(Update, OpenRootPage.run_if(needs_root_page).in_set(GameSystems::Watch))
        .configure_sets(Update, Draw.in_set(GameSystems::DrawOverlay))
        .add_plugins((stack::plugin, navigation::plugin, draw::plugin));
}

/// The system sets of the menu system.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MenuSystems {
    /// In `PreUpdate` and `Update`, while no page is open: opens the title or the result screen.
    OpenRootPage,
    /// In `PreUpdate`: applies input to the top page.
    Navigate,
    /// In `Update`: draws the top page.
    Draw,
}
