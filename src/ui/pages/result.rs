//! The result screen, at the end of a run or a replay.

use std::time::Duration;

use bevy::prelude::*;

use super::{
    quick_save::handle_quick_save_keys,
    replays::LaunchesAfterReplay,
    run_rows::RunRowBuilder,
    story::{build_story_menu, ignore_early_presses},
};
use crate::{
    engine::{
        BestResult, Finished, HighScores, Input, Key, Launch, NewRecord, Outcome, Ranking, Replay,
        ReplayPlayback, Request, Run, SaveGif, capture_replay, clock,
    },
    ui::{
        Menu, MenuPage, MenuRequest, MenuRow, MenuSection, MenuStack, MenuSystems,
        theme::{GOLD, GREEN, RED},
    },
};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<LastSpacePress>()
        .add_systems(PreUpdate, open_result_page.in_set(MenuSystems::OpenRootPage))
        .add_systems(Update, open_result_page.in_set(MenuSystems::OpenRootPage))
        .add_observer(|_: On<WatchRun>, mut commands: Commands| {
            commands.run_system_cached(capture_replay.pipe(watch_run))
        });
}

/// The time for which Space must be idle before it selects a row, because it is also the jump key.
const SPACE_IDLE_TIME: Duration = Duration::from_millis(1500);

/// The elapsed real time at which Space was last pressed on this page.
#[derive(Resource, Default)]
struct LastSpacePress(Duration);

#[derive(Event, Clone)]
struct WatchRun;

fn open_result_page(run: If<Res<Run>>, mut commands: Commands) {
    if run.is_over() {
        commands.queue(MenuRequest::Open(MenuPage::new(build_result_menu)));
        if run.has_ending_story() {
            commands.queue(MenuRequest::Open(MenuPage::new(build_story_menu)));
        }
    }
}

fn build_result_menu(
    run_rows: RunRowBuilder,
    scores: Res<HighScores>,
    new_record: Option<Res<NewRecord>>,
    playback: Option<Res<ReplayPlayback>>,
    launches_after_replay: Option<Res<LaunchesAfterReplay>>,
    gif_requests: Option<Res<Messages<SaveGif>>>,
) -> Menu {
    let run = &*run_rows.run;
    let mode = &run_rows.modes[run.mode];
    let best = scores.find_best_result(mode, &run.launch).unwrap_or_default();
    let mut rows = list_statistic_rows(run, best, new_record.is_some());
    rows.push(MenuRow::new(""));
    rows.extend(create_next_level_row(run));
    rows.extend(
        launches_after_replay.iter().flat_map(|launches| &launches.0).map(create_start_row),
    );
    rows.extend(run_rows.list_retry_rows());
    // After an ending, the page opens on "Main menu".
    let initial_index = run.has_ending_story().then_some(rows.len());
    rows.extend(run_rows.list_leave_rows());
    rows.extend(run.is_recorded().then(|| MenuRow::new("Watch").triggers(WatchRun)));
    if (run.is_recorded() || run.is_replay()) && gif_requests.is_some() {
        rows.push(
            MenuRow::new("Save GIF")
                .with_value(format!("the last {} s", SaveGif::DURATION_SECONDS))
                .sends(SaveGif),
        );
    }
    rows.push(MenuRow::from_section(MenuSection::RESULT.for_mode(run.mode)));
    rows.push(MenuRow::new("Quit").sends(Request::Quit));

    let heading = run.result.as_ref().and_then(|result| result.heading.as_deref());
    let (title, title_colour) = match run.outcome() {
        _ if run.is_replay() => ("End of the replay", GOLD),
        Some(Outcome::Won) => (heading.unwrap_or("You win!"), GREEN),
        _ => (heading.unwrap_or("Game over"), RED),
    };
    let text = match playback {
        Some(playback) => playback.describe_mismatch().unwrap_or_default(),
        None if run.ranking == Ranking::Unranked && mode.ranking != Ranking::Unranked => {
            "This run is not scored.".to_owned()
        }
        None => String::new(),
    };
    let hint = match run.is_replay() {
        true => "↑↓ move   Enter select   0-9 seek   Esc main menu",
        false => "↑↓ move   Enter select   Esc main menu",
    };
    Menu {
        title_colour,
        text,
        hint,
        initial_index,
        is_closable: false,
        wraps_selection: false,
        ..Menu::new(title, rows)
    }
    .with_input_handler(handle_quick_save_keys)
    .with_input_handler(ignore_gameplay_keys)
    .with_input_handler(ignore_early_presses)
    .with_input_handler(leave_run_on_escape)
}

fn list_statistic_rows(run: &Run, best: BestResult, is_new_record: bool) -> Vec<MenuRow> {
    let mut rows = vec![MenuRow::new("Time").with_value(clock(run.tick))];
    if run.ranking != Ranking::Unranked || run.score > 0 {
        rows.push(MenuRow::new("Score").with_value(run.score.to_string()));
    }
    let details = run.result.iter().flat_map(|result| &result.details);
    rows.extend(details.map(|(label, value)| MenuRow::new(*label).with_value(value)));
    // The level's best time and best score may come from different runs.
    if let Some(ticks) = best.ticks {
        let label = if is_new_record { "New best time!" } else { "Best time" };
        rows.push(MenuRow::new(label).with_value(clock(ticks)));
    }
    if best.score > 0 {
        let label =
            if is_new_record && best.ticks.is_none() { "New best score!" } else { "Best score" };
        rows.push(MenuRow::new(label).with_value(best.score.to_string()));
    }
    rows
}

fn create_next_level_row(run: &Run) -> Option<MenuRow> {
    match run.result.as_ref().filter(|_| !run.is_replay())? {
        Finished { next_launch: Some((label, _)), story: Some(_), .. } => {
            Some(MenuRow::new(label).opens(MenuPage::new(build_story_menu)))
        }
        result => result.next_launch.as_ref().map(create_start_row),
    }
}

fn create_start_row((label, launch): &(String, Launch)) -> MenuRow {
    MenuRow::new(label).sends(Request::Start(launch.clone().into()))
}

fn watch_run(
    In(replay): In<Option<Replay>>,
    run: Res<Run>,
    mut requests: MessageWriter<Request>,
    mut commands: Commands,
) {
    let next = run.result.as_ref().and_then(|result| result.next_launch.clone());
    let restart = run.restart_launch.is_none().then(|| ("Restart".to_owned(), run.launch.clone()));
    commands.insert_resource(LaunchesAfterReplay(next.into_iter().chain(restart).collect()));
    requests.write_batch(replay.map(|replay| Request::Watch(replay.into())));
}

/// Consumes the movement and jump keys that the player may still be pressing when the run ends.
fn ignore_gameplay_keys(
    In(input): In<Input>,
    time: Res<Time<Real>>,
    stack: Res<MenuStack>,
    mut last_press: ResMut<LastSpacePress>,
) -> bool {
    match input {
        Input::Press(Key::Space) => {
            let previous_press = std::mem::replace(&mut last_press.0, time.elapsed());
            time.elapsed()
                < previous_press.max(stack.opened_at().unwrap_or_default()) + SPACE_IDLE_TIME
        }
        Input::Press(key) | Input::Repeat(key) => matches!(key, Key::W | Key::S),
        _ => false,
    }
}

fn leave_run_on_escape(In(input): In<Input>, mut requests: MessageWriter<Request>) -> bool {
    let is_escape = matches!(input, Input::Press(Key::Esc | Key::PadStart));
    requests.write_batch(is_escape.then_some(Request::Leave));
    is_escape
}
