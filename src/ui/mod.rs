//! Menus, overlays, and the widgets that HUDs are made of.
//!
//! A menu page is a system that returns a [`Menu`] of [`MenuRow`]s. To add a row to an existing page,
//! register a system for one of its [`MenuSection`]s. The built-in pages in `src/ui/pages` use this
//! same API, with one file to a page.
//!
//! ```
//! use glyphdelve::prelude::*;
//!
//! fn heal_player(mut health: Single<&mut maze::Health, With<maze::Player>>) {
//!     health.0 = maze::Health::PLAYER;
//! }
//!
//! fn list_cheat_rows() -> Vec<MenuRow> {
//!     vec![MenuRow::new("Heal").on_pick_in_run(heal_player)]
//! }
//!
//! let mut app = glyphdelve::app();
//! app.register_rows([MenuSection::PAUSE.for_mode(maze::MODE)], list_cheat_rows);
//!
//! let mut sim = Sim::new(app);
//! sim.play("maze")?;
//! sim.run("tap Esc")?;
//! assert!(sim.screen().text().contains("Heal"));
//! # Ok::<(), BevyError>(())
//! ```

mod hud;
mod menu;
mod overlays;
mod pages;
mod pause_state;
pub mod theme;

use bevy::prelude::*;

pub use hud::{StatusBar, StatusItem, draw_large_number, draw_panel, format_meter};
pub use menu::{
    InputCapture, Menu, MenuPage, MenuRequest, MenuRow, MenuSection, MenuStack, MenuSystems,
    PanelInput, RegisterPage, TextPrompt, UnhandledInput, panel_is_open,
};
pub(crate) use overlays::Countdown;

/// Adds the menu system, the built-in pages, the status bar and the overlays.
pub struct UiPlugin;

impl Plugin for UiPlugin {
    fn build(&self, app: &mut App) {
        app.add_plugins((
            hud::plugin,
            menu::plugin,
            pages::plugin,
            overlays::plugin,
            pause_state::plugin,
        ));
    }
}
