//! Menu rows and their actions.

use std::sync::Arc;

use bevy::{
    ecs::{event::GlobalTrigger, system::RunSystemOnce},
    prelude::*,
};

use super::{
    Menu, MenuPage, MenuRequest, MenuSection,
    stack::{close_page, open_page, refresh_page},
};
use crate::engine::{Notice, PlaySound, Run, call_with_run_suspended, format_first_line};

/// One row of a [`Menu`]. It is selectable once it has an action.
#[derive(Clone)]
pub struct MenuRow {
    pub(in crate::ui) label: String,
    pub(in crate::ui) value: String,
    pub(super) description: String,
    has_arrows: bool,
    action: RowAction,
}

#[derive(Clone)]
enum RowAction {
    None,
    Activate(Arc<dyn Fn(&mut World) + Send + Sync>),
    /// Takes -1 for Left, and 1 for Right or Enter.
    Step(Arc<dyn Fn(&mut World, i32) + Send + Sync>),
    /// The row is a placeholder for the rows that are registered in this section.
    Section(MenuSection),
}

impl MenuRow {
    /// Creates a row that only shows `label`.
    pub fn new(label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            value: String::new(),
            description: String::new(),
            has_arrows: false,
            action: RowAction::None,
        }
    }

    /// Creates the "Back" row, which closes its page.
    pub fn new_back_row() -> Self {
        Self::new("Back").closes_page()
    }

    /// Creates a placeholder for the rows that plugins have registered in `section`.
    pub fn from_section(section: MenuSection) -> Self {
        Self { action: RowAction::Section(section), ..Self::new("") }
    }

    /// Shows `value` at the right end of the row.
    pub fn with_value(self, value: impl Into<String>) -> Self {
        Self { value: value.into(), ..self }
    }

    /// Shows `description` below the rows while this row is selected.
    pub fn with_description(self, description: impl Into<String>) -> Self {
        Self { description: description.into(), ..self }
    }

    /// Makes the row close its page.
    pub fn closes_page(self) -> Self {
        self.with_action(close_page)
    }

    /// Makes the row open `page`.
    pub fn opens(self, page: MenuPage) -> Self {
        self.with_action(move |world| open_page(world, page.clone()))
    }

    /// Makes the row open a page with the row's label as its title, the rows that `system` returns, and
    /// a "Back" row.
    pub fn with_submenu<M>(
        self,
        system: impl IntoSystem<(), Vec<MenuRow>, M> + Clone + Send + Sync + 'static,
    ) -> Self {
        let title = self.label.clone();
        let build_menu = move |In(rows): In<Vec<MenuRow>>| {
            Menu::new(&title, rows.into_iter().chain([Self::new_back_row()]))
        };
        self.opens(MenuPage::new(system.pipe(build_menu)))
    }

    /// Makes the row write `message`, such as a [`Request`](crate::engine::Request).
    pub fn sends(self, message: impl Message + Clone) -> Self {
        self.with_action(move |world| _ = world.write_message(message.clone()))
    }

    /// Makes the row trigger `event`, and then refresh its page. An observer can read the run, but must
    /// not change the simulation, because menu input is not recorded.
    pub fn triggers<E: for<'a> Event<Trigger<'a> = GlobalTrigger> + Clone>(self, event: E) -> Self {
        self.with_refreshing_action(move |world| {
            world.trigger(event.clone());
            world.flush();
        })
    }

    /// Makes Left and Right trigger the event that `create_event` returns for -1 or 1. See
    /// [`MenuRow::triggers`].
    pub fn triggers_on_step<E: for<'a> Event<Trigger<'a> = GlobalTrigger>>(
        self,
        create_event: impl Fn(i32) -> E + Send + Sync + 'static,
    ) -> Self {
        self.with_step_action(move |world, step| {
            world.trigger(create_event(step));
            world.flush();
        })
    }

    /// Makes the row run `system`, and then refresh its page. Menu input is not recorded, so the current
    /// run is suspended meanwhile and `system` cannot see it.
    pub fn on_pick<M>(
        self,
        system: impl IntoSystem<(), (), M> + Clone + Send + Sync + 'static,
    ) -> Self {
        let label = self.label.clone();
        self.with_refreshing_action(move |world| {
            call_with_run_suspended(world, |world| {
                run_row_system(world, &label, system.clone(), ())
            })
        })
    }

    /// Makes the row run a `system` that changes the current run. The run is then no longer scored or
    /// recorded, and the player is told so. `system` does not run on the main menu or in a replay.
    pub fn on_pick_in_run<M>(
        self,
        system: impl IntoSystem<(), (), M> + Clone + Send + Sync + 'static,
    ) -> Self {
        let label = self.label.clone();
        self.with_refreshing_action(move |world| {
            let message = match world.get_resource_mut::<Run>().filter(|run| !run.is_replay()) {
                Some(mut run) => {
                    run.disable_recording();
                    run_row_system(world, &label, system.clone(), ());
                    "This run is no longer scored or recorded"
                }
                None => "Only available during play",
            };
            world.write_message(Notice::Info(message.to_owned()));
        })
    }

    /// Makes Left and Right run `system` with -1 or 1, in the same way as [`MenuRow::on_pick`]. The
    /// row's value is shown between arrows.
    pub fn on_step<M>(
        self,
        system: impl IntoSystem<In<i32>, (), M> + Clone + Send + Sync + 'static,
    ) -> Self {
        let label = self.label.clone();
        Self { has_arrows: true, ..self }.with_step_action(move |world, step| {
            call_with_run_suspended(world, |world| {
                run_row_system(world, &label, system.clone(), step)
            })
        })
    }

    /// Returns a request that runs the row's action, without adding the row to a page.
    pub fn into_request(self) -> MenuRequest {
        MenuRequest::Activate(Box::new(self))
    }

    pub(super) fn with_action(self, action: impl Fn(&mut World) + Send + Sync + 'static) -> Self {
        Self { action: RowAction::Activate(Arc::new(action)), ..self }
    }

    pub(super) fn with_refreshing_action(
        self,
        action: impl Fn(&mut World) + Send + Sync + 'static,
    ) -> Self {
        self.with_action(move |world| {
            action(world);
            refresh_page(world);
        })
    }

    fn with_step_action(self, action: impl Fn(&mut World, i32) + Send + Sync + 'static) -> Self {
        let step_and_refresh = move |world: &mut World, step| {
            action(world, step);
            refresh_page(world);
        };
        Self { action: RowAction::Step(Arc::new(step_and_refresh)), ..self }
    }

    pub(super) fn is_selectable(&self) -> bool {
        !matches!(self.action, RowAction::None)
    }

    pub(super) fn is_steppable(&self) -> bool {
        matches!(self.action, RowAction::Step(_))
    }

    /// Returns the rows to display for this one: those of its section, or else the row itself.
    pub(super) fn into_displayed_rows(self, world: &mut World) -> Vec<Self> {
        match self.action {
            RowAction::Section(section) => section.list_rows(world),
            _ if self.has_arrows => vec![Self { value: format!("< {} >", self.value), ..self }],
            _ => vec![self],
        }
    }

    /// Runs the row's action, if it has one, and plays the selection sound. Only a steppable row
    /// uses `step`.
    pub(super) fn run_action(&self, world: &mut World, step: i32) {
        match &self.action {
            RowAction::Activate(action) => action(world),
            RowAction::Step(action) => action(world, step),
            RowAction::None | RowAction::Section(_) => return,
        }
        world.write_message(PlaySound::new("select"));
    }
}

/// Runs `system` once on `input`. On failure, sends an error notice that names the row's `label`.
pub(super) fn run_row_system<I: SystemInput, M>(
    world: &mut World,
    label: &str,
    system: impl IntoSystem<I, (), M>,
    input: I::Inner<'_>,
) {
    if let Err(error) = world.run_system_once_with(system, input) {
        world.write_message(Notice::Error(format!(
            "{label:?} has failed: {}",
            format_first_line(error)
        )));
    }
}
