//! The rows that leave or retry the current run, on both the pause menu and the result screen.

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{level_select::create_level_select_page, replays::build_replays_menu};
use crate::{
    engine::{
        ModeRegistry, Outcome, Request, Run, RunSaveState, SaveKind, TICKS_PER_SECOND, clock,
    },
    ui::{Menu, MenuPage, MenuRow},
};

/// The minimum run length, in ticks, at which Restart requires confirmation.
const CONFIRM_RESTART_TICKS: u32 = 10 * TICKS_PER_SECOND;

#[derive(SystemParam)]
pub struct RunRowBuilder<'w> {
    pub run: Res<'w, Run>,
    pub modes: Res<'w, ModeRegistry>,
    save_state: Res<'w, RunSaveState>,
}

impl RunRowBuilder<'_> {
    /// Returns the "Main menu" row, followed by a row that opens the replay list or the mode's
    /// level menu, if it has one.
    pub fn list_leave_rows(&self) -> Vec<MenuRow> {
        let mode = self.run.mode;
        let list_row = match self.run.is_replay() {
            true => Some(MenuRow::new("Replays").opens(MenuPage::new(build_replays_menu))),
            false => self.modes[mode]
                .choices_title
                .map(|title| MenuRow::new(title).opens(create_level_select_page(mode))),
        };
        [MenuRow::new("Main menu").sends(Request::Leave)].into_iter().chain(list_row).collect()
    }

    /// Returns the rows that load a save point, end a play-test, or restart.
    pub fn list_retry_rows(&self) -> Vec<MenuRow> {
        let is_won = self.run.outcome() == Some(Outcome::Won);
        let load_rows =
            self.save_state.iter_save_points().filter(|_| !is_won).map(|(kind, tick)| {
                let label = match kind {
                    SaveKind::Checkpoint => "Load checkpoint",
                    SaveKind::Quick => "Load quick save",
                };
                MenuRow::new(label).with_value(clock(tick)).sends(Request::Load(kind))
            });
        let parent_row = self.run.launch.parent_mode.map(|mode| {
            MenuRow::new(format!("Back to the {}", mode.0)).sends(Request::Continue(mode.into()))
        });
        load_rows.chain(parent_row).chain(self.create_restart_row()).collect()
    }

    fn create_restart_row(&self) -> Option<MenuRow> {
        let run = &self.run;
        let loses_inventory = run.restart_launch.is_some();
        let has_progress = run.tick >= CONFIRM_RESTART_TICKS
            || self.save_state.iter_save_points().next().is_some();
        let row = MenuRow::new("Restart").sends(Request::Restart);
        let row = match run.is_over() {
            _ if run.is_replay() => {
                return Some(MenuRow::new("Watch again").sends(Request::Restart));
            }
            _ if !self.modes[run.mode].allows_restart => return None,
            false if loses_inventory || has_progress => {
                row.opens(MenuPage::new(build_restart_confirmation))
            }
            _ if !loses_inventory => row,
            _ if self.save_state.allows_save_points => row.with_value("a fresh start"),
            // A run without save points restarts through the `next_launch` row of its result.
            _ => return None,
        };
        let is_untimed_win = !run.is_record_eligible && run.outcome() == Some(Outcome::Won);
        Some(row.with_description(if is_untimed_win {
            "Only a fresh start with no loads sets a best time."
        } else {
            ""
        }))
    }
}

fn build_restart_confirmation(run: Res<Run>) -> Menu {
    let text = match run.restart_launch {
        Some(_) => {
            "This ends the run, and you lose everything that you have carried over.".to_owned()
        }
        None => format!("This discards the run, which has lasted {}.", clock(run.tick)),
    };
    let rows = [
        MenuRow::new("Cancel").closes_page(),
        MenuRow::new("Discard and restart").sends(Request::Restart),
    ];
    Menu { text, ..Menu::new("Restart", rows) }
}
