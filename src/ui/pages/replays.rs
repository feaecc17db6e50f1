//! The page that lists the stored replays.

use std::path::{Path, PathBuf};

use bevy::prelude::*;

use crate::{
    engine::{Launch, LaunchConfig, Replay, ReplaySource, Request, Run, RunSwitched},
    storage::HomeDirectory,
    ui::{Menu, MenuPage, MenuRow, MenuSection, RegisterPage},
};

pub(super) fn plugin(app: &mut App) {
    app.register_rows([MenuSection::TITLE_FOOTER], list_title_rows)
        .add_observer(watch_replay_file)
        .add_observer(clear_launches_after_replay);
}

/// The labelled launches that the result screen offered when Watch was selected on it. The end of that
/// replay offers them again.
#[derive(Resource)]
pub(super) struct LaunchesAfterReplay(pub Vec<(String, Launch)>);

#[derive(Event, Clone)]
struct WatchReplayFile(PathBuf);

fn list_replay_paths(home: Option<Res<HomeDirectory>>) -> Vec<PathBuf> {
    home.map_or_default(|home| home.list_files(&["replays"], &["replay"]))
}

fn list_title_rows(home: Option<Res<HomeDirectory>>) -> Vec<MenuRow> {
    let row = MenuRow::new("Replays")
        .with_description("Watch your last and best runs.")
        .opens(MenuPage::new(build_replays_menu));
    if list_replay_paths(home).is_empty() { Vec::new() } else { vec![row] }
}

pub(super) fn build_replays_menu(home: Option<Res<HomeDirectory>>, config: LaunchConfig) -> Menu {
    let paths = list_replay_paths(home);
    let text = if paths.is_empty() { "Finish a run, and it can be watched here." } else { "" };
    let rows = paths
        .into_iter()
        .map(|path| create_replay_row(&path, &config).triggers(WatchReplayFile(path)));
    Menu { text: text.to_owned(), ..Menu::new("Replays", rows.chain([MenuRow::new_back_row()])) }
}

fn create_replay_row(path: &Path, config: &LaunchConfig) -> MenuRow {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let Ok((launch, result)) = Replay::read_summary(path) else {
        return MenuRow::new(stem).with_value("cannot be read");
    };
    let mode = config.modes.find_mode_by_name(&launch.mode);
    let mode_title = mode.map_or(&*launch.mode, |mode| mode.title);
    let category = match &*stem {
        stem if stem.contains("-best-") => "best",
        stem if stem.contains("-last") => "last",
        stem => stem,
    };
    let label = format!("{mode_title} {category}: {}", launch.format_label());
    let description = match config.packs.find_missing_pack(&launch.packs) {
        Some(pack) => format!("It needs the pack {}.", pack.name),
        None => {
            let settings = mode.iter().flat_map(|mode| &mode.settings).map(|&setting| {
                format!(
                    "{}: {}",
                    setting.label,
                    setting.format_value(launch.parse_setting_value(setting))
                )
            });
            let packs = launch.packs.iter().map(|pack| format!("pack {}", pack.name));
            Vec::from_iter(settings.chain(packs)).join(", ")
        }
    };
    MenuRow::new(label.trim_end_matches([':', ' ']))
        .with_value(result.to_string())
        .with_description(description)
}

fn watch_replay_file(
    event: On<WatchReplayFile>,
    mut requests: MessageWriter<Request>,
    mut commands: Commands,
) {
    commands.remove_resource::<LaunchesAfterReplay>();
    requests.write(Request::Watch(ReplaySource::File(event.0.clone())));
}

fn clear_launches_after_replay(_: On<RunSwitched>, run: Option<Res<Run>>, mut commands: Commands) {
    if !run.is_some_and(|run| run.is_replay()) {
        commands.remove_resource::<LaunchesAfterReplay>();
    }
}
