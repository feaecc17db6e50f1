//! Prompts the player to open the edited world when a `.vox` model is reopened. Edits are saved to
//! a world file, never to the model.

use std::path::PathBuf;

use bevy::prelude::*;

use super::listing::WORLD_DIRECTORIES;
use crate::{
    engine::{Choice, Launch, Request, Run, RunSaveState, RunSwitched},
    formats::WorldHeader,
    modes::builder::MODE,
    storage::HomeDirectory,
    ui::{MenuRequest, MenuRow},
};

pub(super) fn plugin(app: &mut App) {
    app.add_observer(prompt_for_edited_world);
}

/// Returns the worlds in `home` that derive from a model called `model_name`, newest first.
fn find_edited_worlds(home: &HomeDirectory, model_name: &str) -> Vec<(PathBuf, WorldHeader)> {
    let paths = home.list_files(&WORLD_DIRECTORIES, &["world"]).into_iter();
    let mut worlds: Vec<_> = paths
        .filter_map(|path| WorldHeader::read_from_file(&path).ok().map(|header| (path, header)))
        .filter(|(_, header)| header.name == model_name && header.is_from_model())
        .collect();
    worlds.sort_by_key(|(path, _)| path.metadata().and_then(|metadata| metadata.modified()).ok());
    worlds.reverse();
    worlds
}

fn prompt_for_edited_world(
    _: On<RunSwitched>,
    run: If<Res<Run>>,
    save_state: If<Res<RunSaveState>>,
    home: If<Res<HomeDirectory>>,
    mut menus: MessageWriter<MenuRequest>,
) {
    let is_model = |path: &PathBuf| {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("vox"))
    };
    if run.mode != MODE
        || !save_state.document.as_ref().is_some_and(|document| is_model(&document.path))
    {
        return;
    }
    let build_row = |(path, header): (PathBuf, WorldHeader)| {
        let file_name = path.file_name().unwrap_or_default().display();
        let description = format!("{} blocks, in {file_name}", header.block_count);
        let choice = Choice { launch: Launch::new(MODE), path: Some(path), ..default() };
        MenuRow::new("Open the edited world").with_description(description).on_pick(
            move |mut requests: MessageWriter<Request>| {
                requests.write(Request::Continue(choice.clone().into()));
            },
        )
    };
    let mut rows: Vec<_> =
        find_edited_worlds(&home, &run.launch.title).into_iter().map(build_row).collect();
    if rows.is_empty() {
        return;
    }
    let close_page = |mut menus: MessageWriter<MenuRequest>| _ = menus.write(MenuRequest::Back);
    rows.push(
        MenuRow::new("Use the original model")
            .with_description("Edits are saved as a new world.")
            .on_pick(close_page),
    );
    let title = format!("You have edited {:.20}", run.launch.title);
    menus.write(MenuRow::new(title).with_submenu(move || rows.clone()).into_request());
}
