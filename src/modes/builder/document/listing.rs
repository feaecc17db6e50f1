//! The builder's launch choices: templates, and the worlds, models and levels in the home
//! directory.

use std::path::PathBuf;

use bevy::prelude::*;

use super::state::EditedDocument;
use crate::{
    engine::{Choice, Launch, SeedOverride},
    formats::{LevelReader, WorldHeader},
    modes::builder::MODE,
    storage::HomeDirectory,
};

/// The directories that are searched for worlds, relative to the home directory. New worlds are
/// saved in the first.
pub(super) const WORLD_DIRECTORIES: [&str; 2] = ["worlds", ""];
pub(super) const LEVELS_DIRECTORY: &str = "levels";

// The values of `Launch::level` that select a template for a new document.
pub(crate) const TERRAIN_TEMPLATE: &str = "terrain";
pub(crate) const CANVAS_TEMPLATE: &str = "canvas";
pub(crate) const LEVEL_TEMPLATE: &str = "level";

/// Returns the paths of the editable level files in `home`.
pub(crate) fn list_level_files(home: &HomeDirectory) -> Vec<PathBuf> {
    home.list_files(&["", LEVELS_DIRECTORY], &["txt"])
}

/// Returns the entries of the Worlds menu: the templates, then the files in the home directory.
pub(crate) fn list_launch_choices(
    seed: Res<SeedOverride>,
    home: Option<Res<HomeDirectory>>,
    document: Option<Res<EditedDocument>>,
) -> Vec<Choice> {
    let build_template_choice = |label: &str, description: &str, template: &str| Choice {
        label: label.to_owned(),
        description: description.to_owned(),
        launch: Launch {
            level: template.to_owned(),
            seed: seed.get_or_generate_seed(),
            ..Launch::new(MODE)
        },
        prompts_for_name: true,
        ..default()
    };
    // The most recently saved world is the default choice.
    let latest_world_path = home
        .iter()
        .flat_map(|home| home.list_files(&WORLD_DIRECTORIES, &["world"]))
        .filter(|path| WorldHeader::read_from_file(path).is_ok())
        .max_by_key(|path| path.metadata().and_then(|metadata| metadata.modified()).ok());
    let open_file = document.as_ref().and_then(|document| document.file_state.as_ref());
    let build_file_choice = |path: PathBuf| {
        let file_name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (label, description) = match WorldHeader::read_from_file(&path) {
            Ok(header) => (header.name, format!("{} blocks, in {file_name}", header.block_count)),
            Err(_) if file_name.to_lowercase().ends_with(".txt") => {
                (LevelReader::read_display_name(&path), format!("A maze level, in {file_name}"))
            }
            Err(_) => (file_name, "From your home directory.".to_owned()),
        };
        Choice {
            label,
            description,
            launch: Launch::new(MODE),
            is_default: Some(&path) == latest_world_path.as_ref(),
            is_highlighted: open_file.is_some_and(|open_file| open_file.path == path),
            path: Some(path),
            ..default()
        }
    };
    let paths = home
        .iter()
        .flat_map(|home| {
            [home.list_files(&WORLD_DIRECTORIES, &["world", "vox"]), list_level_files(home)]
        })
        .flatten();
    let template_choices = [
        ("New platform", "Flat ground to build on, with a small gatehouse.", "platform"),
        ("New terrain", "Hills, lakes and woods.", TERRAIN_TEMPLATE),
        ("New canvas", "An empty world: the first block is placed in mid-air.", CANVAS_TEMPLATE),
        ("New level", "A level for the maze, to play and to share.", LEVEL_TEMPLATE),
    ]
    .map(|(label, description, template)| build_template_choice(label, description, template));
    template_choices.into_iter().chain(paths.map(build_file_choice)).collect()
}
