//! The positions in a page at which plugins add rows.

use bevy::{
    ecs::system::{RegisteredSystemError, SystemId},
    prelude::*,
};

use super::MenuRow;
use crate::engine::{ModeId, Notice, describe_system_error};

/// A named position in a page, at which [`RegisterPage::register_rows`] adds rows.
///
/// A page declares one with [`MenuRow::from_section`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MenuSection {
    name: &'static str,
    mode: Option<ModeId>,
}

impl MenuSection {
    /// The main menu, below the modes.
    pub const TITLE: Self = Self::new("title");
    /// The main menu, just above Quit.
    pub const TITLE_FOOTER: Self = Self::new("title_footer");
    /// The pause menu, below Restart.
    pub const PAUSE: Self = Self::new("pause");
    /// The pause menu, just above Quit.
    pub const PAUSE_FOOTER: Self = Self::new("pause_footer");
    /// A mode's level menu, below the levels.
    pub const LEVEL_SELECT: Self = Self::new("level_select");
    /// The result screen, just above Quit.
    pub const RESULT: Self = Self::new("result");
    /// The settings page, below the settings.
    pub const SETTINGS: Self = Self::new("settings");

    /// Creates the section called `name`, for a plugin's page.
    pub const fn new(name: &'static str) -> Self {
        Self { name, mode: None }
    }

    /// Restricts the section to the pages of `mode`.
    pub const fn for_mode(self, mode: ModeId) -> Self {
        Self { mode: Some(mode), ..self }
    }

    /// Returns the level menu section and the pause menu section, both restricted to `mode`.
    pub const fn list_mode_sections(mode: ModeId) -> [Self; 2] {
        [Self::LEVEL_SELECT.for_mode(mode), Self::PAUSE.for_mode(mode)]
    }

    /// Runs each system that is registered for this section, and returns their rows.
    pub(super) fn list_rows(self, world: &mut World) -> Vec<MenuRow> {
        let mut rows = Vec::new();
        for (section, system) in world.resource::<RegisteredRows>().0.clone() {
            if section.name != self.name || section.mode.is_some_and(|mode| Some(mode) != self.mode)
            {
                continue;
            }
            match world.run_system(system) {
                Ok(new_rows) => rows.extend(new_rows),
                Err(RegisteredSystemError::Skipped(_)) => {}
                Err(error) => {
                    let cause = describe_system_error(error);
                    let message =
                        format!("the rows of menu section {:?} have failed: {cause}", self.name);
                    world.write_message(Notice::Error(message));
                }
            }
        }
        rows
    }
}

/// Each section and the system that returns its rows, in registration order.
#[derive(Resource, Default)]
pub(super) struct RegisteredRows(Vec<(MenuSection, SystemId<(), Vec<MenuRow>>)>);

/// Adds rows and pages to the menus of an [`App`].
pub trait RegisterPage {
    /// Adds the rows that `system` returns to each of `sections`, below those registered earlier.
    ///
    /// `system` runs whenever such a page is built. To show a row conditionally, return no rows, or take
    /// a parameter that skips the system, such as `Single` or `If`.
    fn register_rows<M>(
        &mut self,
        sections: impl IntoIterator<Item = MenuSection>,
        system: impl IntoSystem<(), Vec<MenuRow>, M> + 'static,
    ) -> &mut Self;

    /// Adds a row called `title` to the main menu and the pause menu. It opens a page of the rows that
    /// `system` returns.
    fn register_page<M>(
        &mut self,
        title: &'static str,
        system: impl IntoSystem<(), Vec<MenuRow>, M> + 'static,
    ) -> &mut Self;
}

impl RegisterPage for App {
    fn register_rows<M>(
        &mut self,
        sections: impl IntoIterator<Item = MenuSection>,
        system: impl IntoSystem<(), Vec<MenuRow>, M> + 'static,
    ) -> &mut Self {
        let system = self.register_system(system);
        let entries = sections.into_iter().map(|section| (section, system));
        self.world_mut().resource_mut::<RegisteredRows>().0.extend(entries);
        self
    }

    fn register_page<M>(
        &mut self,
        title: &'static str,
        system: impl IntoSystem<(), Vec<MenuRow>, M> + 'static,
    ) -> &mut Self {
        let system = self.register_system(system);
        let list_rows = move |world: &mut World| -> Result<Vec<MenuRow>> {
            Ok(world.run_system(system).map_err(describe_system_error)?)
        };
        self.register_rows([MenuSection::TITLE, MenuSection::PAUSE], move || {
            vec![MenuRow::new(title).with_submenu(list_rows)]
        })
    }
}
