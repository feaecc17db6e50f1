//! Opens the level of a run: an existing file, an import, a new level or a copy of a built-in one.

use bevy::prelude::*;
use serde_json::json;

use super::{editor::TextHistory, validation::LevelCheckJob};
use crate::{
    engine::{Choice, Launch, Request},
    formats::{LevelReader, LevelText, SavedWorld},
    modes::builder::{
        MODE,
        document::{
            edited_level::{EditedLevel, LevelOrigin},
            listing::LEVEL_TEMPLATE,
            state::EditedDocument,
        },
    },
    packs::Pack,
    storage::{FileError, Source},
    ui::{MenuRequest, MenuRow, MenuSection, RegisterPage},
};

pub(super) fn plugin(app: &mut App) {
    app.register_rows(MenuSection::list_mode_sections(MODE), list_copy_level_link)
        .add_message::<CreateFileRequest>()
        .add_systems(Update, schedule_level_file_creation.run_if(on_message::<CreateFileRequest>));
}

fn list_copy_level_link() -> Vec<MenuRow> {
    vec![MenuRow::new("Copy a level").with_submenu(build_copy_level_page)]
}

/// The value of `Launch::level` that opens a copy of the built-in level in `Launch::file`.
const COPY_TEMPLATE: &str = "copy";

/// Opens the level that `launch` specifies. Returns `Ok(None)` if it specifies a block world.
pub(crate) fn open_level(
    launch: &Launch,
    reader: LevelReader,
) -> Result<Option<(EditedLevel, LevelOrigin)>, FileError> {
    let template_text = include_str!("new.txt");
    let (file, origin) = match &launch.file {
        None if launch.level == LEVEL_TEMPLATE => {
            let name = launch.parse_option(Choice::NAME_OPTION).filter(|name| !name.is_empty());
            let template = Source::named("level.txt", template_text);
            (
                copy_level_with_name(&template, name.as_deref().unwrap_or("My level"))?,
                LevelOrigin::Created,
            )
        }
        Some(file) if launch.level == COPY_TEMPLATE && !file.is_on_disk => {
            let name = LevelReader::parse_level_name(file).unwrap_or_else(|| file.stem());
            (copy_level_with_name(file, &format!("Copy of {name}"))?, LevelOrigin::Created)
        }
        Some(file) if file.has_extension("txt") && file.bytes.is_empty() => {
            (Source::named(&file.path, template_text), LevelOrigin::MissingFile)
        }
        Some(file) if !SavedWorld::is_voxel_file(file) => {
            match reader.import_maze(file, default())? {
                Some(text) => {
                    let converted = Source::named(file.path.with_extension("txt"), text);
                    (copy_level_with_name(&converted, &file.stem())?, LevelOrigin::Imported)
                }
                None => (file.clone(), LevelOrigin::ExistingFile),
            }
        }
        _ => return Ok(None),
    };
    Ok(Some((EditedLevel::from_source(&file, reader)?, origin)))
}

/// Returns a copy of `file` whose header has its `name` key set to `name`.
fn copy_level_with_name(file: &Source, name: &str) -> Result<Source, FileError> {
    let text = LevelText::new(file)?
        .with_header_value(&["name"], &json!(name))
        .map_err(|diagnostic| diagnostic.into_file_error(&file.path))?;
    Ok(Source::named(&file.path, text.to_bytes()))
}

/// Inserts the editor's run resources, and prompts to create `file` if `origin` is
/// [`LevelOrigin::MissingFile`].
pub(crate) fn init_level_editor(
    origin: LevelOrigin,
    file: Option<&Source>,
    commands: &mut Commands,
) {
    commands.init_resource::<TextHistory>();
    commands.init_resource::<LevelCheckJob>();
    if let Some(file) = file.filter(|_| origin == LevelOrigin::MissingFile) {
        commands.write_message(build_create_file_prompt(file));
    }
}

/// Sent when the player confirms the creation of a missing level file.
#[derive(Message)]
struct CreateFileRequest;

fn build_create_file_prompt(file: &Source) -> MenuRequest {
    let confirm_creation = |mut requests: MessageWriter<CreateFileRequest>,
                            mut menus: MessageWriter<MenuRequest>| {
        requests.write(CreateFileRequest);
        menus.write(MenuRequest::Back);
    };
    let request_quit = |mut requests: MessageWriter<Request>| _ = requests.write(Request::Quit);
    let rows = [
        MenuRow::new("Create a new level").on_pick(confirm_creation),
        MenuRow::new("Quit").on_pick(request_quit),
    ];
    let file_name = file.path.file_name().unwrap_or_default().to_string_lossy();
    MenuRow::new(format!("There is no level in {file_name:.20}"))
        .with_submenu(move || rows.to_vec())
        .into_request()
}

/// Enables autosave and marks the document dirty, so that the next autosave creates the file.
fn schedule_level_file_creation(mut document: If<ResMut<EditedDocument>>) {
    document.autosave_enabled = true;
    document.record_unsaved_edit();
}

fn build_copy_level_page() -> Vec<MenuRow> {
    let build_row = |file: &'static Source| {
        let open_copy = |mut requests: MessageWriter<Request>| {
            let launch = Launch {
                level: COPY_TEMPLATE.to_owned(),
                file: Some(file.clone()),
                ..Launch::new(MODE)
            };
            requests.write(Request::Start(launch.into()));
        };
        MenuRow::new(LevelReader::parse_level_name(file).unwrap_or_else(|| file.stem()))
            .on_pick(open_copy)
    };
    Pack::get_built_in_pack()
        .iter_files()
        .filter(|file| file.path.starts_with("levels"))
        .map(build_row)
        .collect()
}
