//! The rows that distinguish a level's unfinished runs, and the pages that delete one.

use bevy::prelude::*;

use crate::{
    engine::{ModeId, Request, UnfinishedRun, UnfinishedRuns},
    ui::{Menu, MenuPage, MenuRequest, MenuRow},
};

pub(super) fn plugin(app: &mut App) {
    app.add_observer(delete_run);
}

const DELETE_PAGE_TITLE: &str = "Delete an unfinished run";

#[derive(Event, Clone)]
struct DeleteRun(UnfinishedRun);

/// Returns a row that continues `run`, with `indent` before its label.
pub(super) fn create_continue_row(run: &UnfinishedRun, indent: &str) -> MenuRow {
    MenuRow::new(format!("{indent}{}", run.format_full_label()))
        .with_value(format!("continue {}", run.describe_progress()).trim_end())
        .with_description(run.describe_save_time())
        .sends(Request::Continue(run.clone().into()))
}

/// Returns the unfinished runs of `mode`, except the current run and runs with a document, which
/// their mode deletes.
fn list_deletable_runs(runs: &UnfinishedRuns, mode: ModeId) -> Vec<UnfinishedRun> {
    let mut deletable = runs.list_mode_runs(mode);
    deletable.retain(|run| !run.has_document() && !runs.is_current(run));
    deletable
}

/// Returns the row that opens the deletion page of `mode`, if there is a run to delete.
pub(super) fn create_delete_row(runs: &UnfinishedRuns, mode: ModeId) -> Option<MenuRow> {
    let has_runs = !list_deletable_runs(runs, mode).is_empty();
    has_runs.then(|| {
        MenuRow::new(DELETE_PAGE_TITLE).opens(MenuPage::new_with_input(build_delete_menu, mode))
    })
}

fn build_delete_menu(In(mode): In<ModeId>, runs: UnfinishedRuns) -> Menu {
    let rows = list_deletable_runs(&runs, mode).into_iter().map(|run| {
        MenuRow::new(run.format_full_label())
            .with_value(run.describe_progress())
            .with_description(run.describe_save_time())
            .opens(MenuPage::new_with_input(build_delete_confirmation, run))
    });
    Menu::new(DELETE_PAGE_TITLE, rows.chain([MenuRow::new_back_row()]))
}

fn build_delete_confirmation(In(run): In<UnfinishedRun>) -> Menu {
    let text = format!(
        "{} ({}) will be permanently deleted.",
        run.format_full_label(),
        run.describe_progress()
    );
    let rows =
        [MenuRow::new("Cancel").closes_page(), MenuRow::new("Delete").triggers(DeleteRun(run))];
    Menu { text, ..Menu::new("Delete this run?", rows) }
}

fn delete_run(event: On<DeleteRun>, mut commands: Commands) {
    let run = event.0.clone();
    commands.queue(move |world: &mut World| run.delete_run(world));
    commands.queue(MenuRequest::Back);
}
