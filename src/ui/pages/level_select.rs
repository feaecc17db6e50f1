//! The page that lists a mode's levels and unfinished runs.

use bevy::prelude::*;

use super::{
    saved_runs::{create_continue_row, create_delete_row},
    story::build_briefing_menu,
};
use crate::{
    engine::{
        BestResult, Choice, HighScores, Launch, LaunchConfig, ModeId, ModeRegistry, Request, Run,
        UnfinishedRun, UnfinishedRuns, clock,
    },
    ui::{Menu, MenuPage, MenuRow, MenuSection, TextPrompt},
};

const MAX_NAME_LENGTH: usize = 32;

pub(super) fn create_level_select_page(mode: ModeId) -> MenuPage {
    let list_choices = move |world: &mut World| (mode, ModeRegistry::list_choices(world, mode));
    MenuPage::new(list_choices.pipe(build_level_select_menu))
}

fn build_level_select_menu(
    In((id, choices)): In<(ModeId, Vec<Choice>)>,
    runs: UnfinishedRuns,
    scores: Res<HighScores>,
    current_run: Option<Res<Run>>,
) -> Menu {
    let unfinished = runs.list_mode_runs(id);
    let list_runs_of = |choice: &Choice| {
        Vec::from_iter(unfinished.iter().filter(|run| runs.matches_choice(run, choice)))
    };
    let is_locked = |choice: &Choice| choice.is_locked && list_runs_of(choice).is_empty();

    let newest = unfinished.first().filter(|_| current_run.is_none());
    let mut rows = Vec::from_iter(newest.map(|run| {
        MenuRow::new("Continue")
            .with_value(run.format_full_label())
            .sends(Request::Continue(id.into()))
    }));
    let mut highlighted_index = newest.map(|_| 0);
    let mut default_index = None;
    for group in choices.chunk_by(|first, second| is_locked(first) && is_locked(second)) {
        let choice = &group[0];
        highlighted_index = highlighted_index.or(choice.is_highlighted.then_some(rows.len()));
        default_index = default_index.or(choice.is_default.then_some(rows.len()));
        let choice_runs = list_runs_of(choice);
        rows.push(match group.len() {
            1 if is_locked(choice) => MenuRow::new(format!("{} (locked)", choice.label)),
            1 => create_choice_row(
                choice,
                &choice_runs,
                describe_best_result(&scores, &runs.config, id, &choice.launch),
            ),
            locked_count => MenuRow::new(format!("{locked_count} more to unlock")),
        });
        // The choice's own row continues its newest run, and the older runs follow it.
        rows.extend(choice_runs.into_iter().skip(1).map(|run| create_continue_row(run, "  ")));
    }
    let unlisted_runs = unfinished
        .iter()
        .filter(|run| !choices.iter().any(|choice| runs.matches_choice(run, choice)));
    rows.extend(unlisted_runs.map(|run| create_continue_row(run, "")));
    rows.extend(create_delete_row(&runs, id));
    rows.extend([
        MenuRow::from_section(MenuSection::LEVEL_SELECT.for_mode(id)),
        MenuRow::new_back_row(),
    ]);

    let mode = &runs.config.modes[id];
    let title =
        format!("{}: {}", mode.title, mode.choices_title.unwrap_or_default().to_lowercase());
    Menu {
        initial_index: highlighted_index.or(default_index).or(Some(0)),
        ..Menu::new(title, rows)
    }
}

/// Returns the row of `choice`, whose unfinished `runs` are ordered from the newest.
fn create_choice_row(choice: &Choice, runs: &[&UnfinishedRun], best: Option<String>) -> MenuRow {
    let value = match runs {
        [newest, _, ..] => format_continue_value(&newest.describe_progress(), None),
        _ if choice.prompts_for_name => String::new(),
        [_] => format_continue_value("", best),
        [] => best.unwrap_or_default(),
    };
    let description =
        match runs.first().filter(|run| !run.has_document() && !choice.prompts_for_name) {
            Some(run) => {
                format!("{}: {}. {}", run.label, run.describe_progress(), run.describe_save_time())
            }
            None => choice.description.clone(),
        };
    let row = MenuRow::new(&choice.label).with_value(value).with_description(description);
    let choice = choice.clone();
    if choice.prompts_for_name {
        let prompt = TextPrompt {
            max_length: MAX_NAME_LENGTH,
            ..TextPrompt::new("Type a name, or leave it empty.", "")
        };
        row.with_text_prompt(
            prompt,
            move |In(name): In<String>, mut requests: MessageWriter<Request>| {
                let launch = choice.launch.clone().with(Choice::NAME_OPTION, name);
                requests.write(Request::Start(Choice { launch, ..choice.clone() }));
            },
        )
    } else if choice.has_briefing() && runs.is_empty() {
        row.opens(MenuPage::new_with_input(build_briefing_menu, choice))
    } else {
        row.sends(Request::Continue(choice.into()))
    }
}

/// Describes the best result for `launch` of `mode`, with the current settings and packs.
pub(super) fn describe_best_result(
    scores: &HighScores,
    config: &LaunchConfig,
    mode: ModeId,
    launch: &Launch,
) -> Option<String> {
    let mode = &config.modes[mode];
    let launch = config.complete_launch(launch.clone());
    let current = scores.find_best_result(mode, &launch).unwrap_or_default();
    let earlier = scores.find_best_result_of_other_revisions(mode, &launch).unwrap_or_default();
    // The time and the score are labelled separately, since they may come from different runs.
    Some(match (current, earlier) {
        (BestResult { ticks: Some(ticks), score, .. }, _) => {
            format!("best time {}, best score {score}", clock(ticks))
        }
        (_, BestResult { ticks: Some(ticks), .. }) => {
            format!("best time {} on an earlier version", clock(ticks))
        }
        (BestResult { won: true, score, .. }, _) => format!("won, best score {score}"),
        (_, BestResult { won: true, .. }) => "won".to_owned(),
        (BestResult { score: score @ 1.., .. }, _) => format!("best score {score}"),
        (_, BestResult { score: score @ 1.., .. }) => {
            format!("best score {score} on an earlier version")
        }
        _ => return None,
    })
}

/// Returns the value of a row that continues a run, with optional `details` and `best` result.
pub(super) fn format_continue_value(details: &str, best: Option<String>) -> String {
    let best = best.map_or_default(|best| format!("; {best}"));
    format!("continue {details}").trim_end().to_owned() + &best
}
