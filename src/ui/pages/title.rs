//! The main menu.

use bevy::prelude::*;

use super::level_select::{create_level_select_page, describe_best_result, format_continue_value};
use crate::{
    engine::{Choice, HighScores, ModeId, ModeRegistry, Request, Run, UnfinishedRuns},
    ui::{Menu, MenuPage, MenuRequest, MenuRow, MenuSection, MenuSystems},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(PreUpdate, open_title_page.in_set(MenuSystems::OpenRootPage))
        .add_systems(Update, open_title_page.in_set(MenuSystems::OpenRootPage));
}

fn open_title_page(run: Option<Res<Run>>, mut commands: Commands) {
    if run.is_none() {
        commands
            .queue(MenuRequest::Open(MenuPage::new(list_default_choices.pipe(build_title_menu))));
    }
}

fn list_default_choices(world: &mut World) -> Vec<(ModeId, Choice)> {
    let ids: Vec<_> = world.resource::<ModeRegistry>().iter().map(|mode| mode.id).collect();
    ids.into_iter().map(|id| (id, ModeRegistry::find_default_choice(world, id))).collect()
}

fn build_title_menu(
    In(choices): In<Vec<(ModeId, Choice)>>,
    runs: UnfinishedRuns,
    scores: Res<HighScores>,
) -> Menu {
    let unfinished = runs.list_all_runs();
    let last_mode = runs.last_played_mode().or(unfinished.first().map(|run| run.mode));
    let initial_index = choices.iter().position(|&(id, _)| Some(id) == last_mode);
    let create_mode_row = |(id, choice): (ModeId, Choice)| {
        let best = describe_best_result(&scores, &runs.config, id, &choice.launch);
        let value = match unfinished.iter().find(|run| run.mode == id) {
            Some(run) => {
                let best = best.filter(|_| runs.matches_choice(run, &choice) && !choice.is_default);
                format_continue_value(&run.format_full_label(), best)
            }
            None if choice.is_default => choice.label,
            None => best.unwrap_or_default(),
        };
        let mode = &runs.config.modes[id];
        let row = MenuRow::new(mode.title).with_value(value).with_description(mode.description);
        match mode.choices_title {
            Some(_) => row.opens(create_level_select_page(id)),
            None => row.sends(Request::Continue(id.into())),
        }
    };
    let rows = choices.into_iter().map(create_mode_row).chain([
        MenuRow::from_section(MenuSection::TITLE),
        MenuRow::from_section(MenuSection::TITLE_FOOTER),
        MenuRow::new("Quit").sends(Request::Quit),
    ]);
    Menu {
        hint: "↑↓ move   Enter select",
        initial_index,
        is_closable: false,
        dims_game: false,
        shows_logo: true,
        ..Menu::new("", rows)
    }
}
