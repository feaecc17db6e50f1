//! The story pages, before a run and after it.

use std::time::Duration;

use bevy::prelude::*;

use crate::{
    engine::{
        Choice, Input, Request, Run, Setting, SettingChanged, SettingKind, Settings, StoryPage,
    },
    ui::{Menu, MenuRow, MenuStack},
};

pub(super) fn plugin(app: &mut App) {
    app.add_observer(start_run_with_setting);
}

/// The time for which a page that follows a run ignores key presses, so that late gameplay input
/// does not dismiss it.
const INPUT_DELAY: Duration = Duration::from_millis(750);

#[derive(Event, Clone)]
struct StartWithSetting {
    choice: Choice,
    setting: Setting,
    value: i32,
}

fn create_story_menu(story: &StoryPage, rows: impl IntoIterator<Item = MenuRow>) -> Menu {
    Menu {
        background: story.background.clone(),
        text: story.text.clone(),
        ..Menu::new(&story.title, rows)
    }
}

/// Builds the page that shows the story of `choice`, and asks for its setting.
pub(super) fn build_briefing_menu(In(choice): In<Choice>, settings: Res<Settings>) -> Menu {
    let story =
        choice.story.clone().unwrap_or(StoryPage { title: choice.label.clone(), ..default() });
    let Some(setting @ Setting { kind: SettingKind::OneOf(names), .. }) = choice.prompted_setting
    else {
        return create_story_menu(
            &story,
            [MenuRow::new("Start").sends(Request::Continue(choice.into()))],
        );
    };
    let rows = (0..).zip(names).map(|(value, name)| {
        let label = name.chars().take(1).flat_map(char::to_uppercase).chain(name.chars().skip(1));
        MenuRow::new(String::from_iter(label)).triggers(StartWithSetting {
            choice: choice.clone(),
            setting,
            value,
        })
    });
    Menu { initial_index: Some(settings.get(setting) as usize), ..create_story_menu(&story, rows) }
}

fn start_run_with_setting(
    start: On<StartWithSetting>,
    mut settings: ResMut<Settings>,
    mut changes: MessageWriter<SettingChanged>,
    mut requests: MessageWriter<Request>,
) {
    let step_count = start.value - settings.get(start.setting);
    if step_count != 0 {
        changes.write(settings.step_value(start.setting, step_count));
    }
    requests.write(Request::Continue(start.choice.clone().into()));
}

/// Builds the story page of the current run's result. Its last row starts the next level or, if
/// there is none, closes the page.
pub(super) fn build_story_menu(run: Res<Run>) -> Menu {
    let result = run.result.as_ref();
    let story = result.and_then(|result| result.story.clone()).unwrap_or_default();
    let detail_rows =
        story.details.iter().map(|(label, value)| MenuRow::new(*label).with_value(value));
    let (last_row, hint) = match result.and_then(|result| result.next_launch.clone()) {
        Some((_, launch)) => {
            (MenuRow::new("Start").sends(Request::Start(launch.into())), "Enter start   Esc back")
        }
        None => (MenuRow::new("Continue").closes_page(), "Enter continue"),
    };
    Menu { hint, ..create_story_menu(&story, detail_rows.chain([last_row])) }
        .with_input_handler(ignore_early_presses)
}

pub(super) fn ignore_early_presses(
    In(input): In<Input>,
    time: Res<Time<Real>>,
    stack: Res<MenuStack>,
) -> bool {
    matches!(input, Input::Press(_))
        && stack.opened_at().is_some_and(|opened_at| time.elapsed() < opened_at + INPUT_DELAY)
}
