//! The Manage worlds page, which renames, duplicates, exports, deletes and restores saved worlds.
//! It also deletes and restores levels.

use std::{
    fs,
    path::{Path, PathBuf},
};

use bevy::prelude::*;

use super::{
    export::VoxExporter,
    listing::{LEVELS_DIRECTORY, WORLD_DIRECTORIES, list_level_files},
    state::EditedDocument,
    world_copy::WorldCopy,
};
use crate::{
    engine::{
        Choice, GameSystems, Launch, LongWork, Notice, Request, Run, close_document,
        relocate_document, save_current_run,
    },
    formats::{LevelReader, SavedWorld, WorldHeader},
    modes::builder::MODE,
    storage::{Diagnostic, FileError, FileFingerprint, HomeDirectory, Source, create_directory},
    ui::{MenuRequest, MenuRow, MenuSection, RegisterPage, TextPrompt},
};

pub(super) fn plugin(app: &mut App) {
    app.add_message::<FileRequest>()
        .register_rows(MenuSection::list_mode_sections(MODE), list_manage_link)
        .add_systems(
            PreUpdate,
            execute_file_requests.after(GameSystems::Menus).run_if(on_message::<FileRequest>),
        );
}

fn list_manage_link(
    home: If<Res<HomeDirectory>>,
    document: Option<Res<EditedDocument>>,
) -> Vec<MenuRow> {
    let directories =
        [WORLD_DIRECTORIES[0], WORLD_DIRECTORIES[1], LEVELS_DIRECTORY, TRASH_DIRECTORY];
    // Show the row for an open document too, because its first save may still be pending.
    let has_documents =
        document.is_some() || !home.list_files(&directories, &["world", "txt"]).is_empty();
    Vec::from_iter(
        has_documents.then(|| MenuRow::new("Manage worlds").with_submenu(build_manage_page)),
    )
}

/// Deleting a file moves it to this subdirectory of the home directory.
const TRASH_DIRECTORY: &str = "worlds/deleted";

/// A request to apply `operation` to the file at `path`. Menu callbacks cannot access the run, so
/// they defer the operation with this message.
#[derive(Message, Clone)]
struct FileRequest {
    path: PathBuf,
    operation: FileOperation,
}

#[derive(Clone)]
enum FileOperation {
    Rename(String),
    Duplicate,
    Delete,
    /// Moves a deleted file to this subdirectory of the home directory.
    RestoreTo(&'static str),
}

#[derive(Debug, thiserror::Error)]
enum FileOperationError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("Cancelled: the open world could not be saved")]
    SaveFailed,
    #[error("The world name cannot be empty")]
    EmptyName,
    #[error("A world with this name already exists (ignoring case and punctuation)")]
    DuplicateName,
    #[error("Rename failed: the world was modified during the rename")]
    ConcurrentModification,
}

/// Returns the path, name and menu row of each readable world in `directories` of `home`.
fn build_world_rows(home: &HomeDirectory, directories: &[&str]) -> Vec<(PathBuf, String, MenuRow)> {
    let read_world = |path: PathBuf| {
        let header = WorldHeader::read_from_file(&path).ok()?;
        let file_name = path.file_name()?.display();
        let row = MenuRow::new(&header.name)
            .with_description(format!("{} blocks, in {file_name}", header.block_count));
        Some((path, header.name, row))
    };
    home.list_files(directories, &["world"]).into_iter().filter_map(read_world).collect()
}

fn build_level_row(path: &Path) -> MenuRow {
    let file_name = path.file_name().unwrap_or_default().display();
    MenuRow::new(LevelReader::read_display_name(path))
        .with_description(format!("A maze level, in {file_name}"))
}

/// Returns a menu callback that requests `operation` on the file at `path`.
fn create_request_callback(
    path: &Path,
    operation: FileOperation,
) -> impl Fn(MessageWriter<FileRequest>) + Clone + use<> {
    let request = FileRequest { path: path.to_owned(), operation };
    move |mut requests| _ = requests.write(request.clone())
}

fn build_manage_page(home: Res<HomeDirectory>) -> Vec<MenuRow> {
    let world_rows = build_world_rows(&home, &WORLD_DIRECTORIES)
        .into_iter()
        .map(|(path, name, row)| row.with_submenu(move || build_operation_rows(&path, &name)));
    let level_rows = list_level_files(&home).into_iter().map(|path| {
        build_level_row(&path)
            .with_value("level")
            .with_submenu(move || vec![build_delete_row(&path)])
    });
    let mut rows: Vec<_> = world_rows.chain(level_rows).collect();
    rows.extend(rows.is_empty().then(|| MenuRow::new("No saved worlds.")));
    let deleted_count = home.list_files(&[TRASH_DIRECTORY], &["world", "txt"]).len();
    let trash_row = MenuRow::new("Deleted worlds")
        .with_value(deleted_count.to_string())
        .with_description("Select one to restore it.");
    rows.extend((deleted_count > 0).then(|| trash_row.with_submenu(build_trash_page)));
    rows
}

fn build_operation_rows(path: &Path, name: &str) -> Vec<MenuRow> {
    let rename_path = path.to_owned();
    let rename_world = move |In(new_name): In<String>, mut requests: MessageWriter<FileRequest>| {
        let operation = FileOperation::Rename(new_name);
        requests.write(FileRequest { path: rename_path.clone(), operation });
    };
    let export_path = path.to_owned();
    let export_name = name.to_owned();
    let export_world = move |mut exporter: VoxExporter| {
        let path = export_path.clone();
        exporter.export_voxels(&export_name, move || {
            let result = Source::read(path).and_then(|file| SavedWorld::from_source(&file));
            result.map(|world| world.voxels).map_err(|error| error.to_string())
        })
    };
    vec![
        MenuRow::new("Rename")
            .with_text_prompt(TextPrompt::new("Type its new name.", name), rename_world),
        MenuRow::new("Duplicate").on_pick(create_request_callback(path, FileOperation::Duplicate)),
        MenuRow::new("Export").with_value(".vox").on_pick(export_world),
        build_delete_row(path),
    ]
}

fn build_delete_row(path: &Path) -> MenuRow {
    MenuRow::new("Delete")
        .with_description("It can be restored from Deleted worlds.")
        .on_pick(create_request_callback(path, FileOperation::Delete))
}

fn build_trash_page(home: Res<HomeDirectory>) -> Vec<MenuRow> {
    let bind_restore = |row: MenuRow, path: &Path, directory| {
        row.with_value("restore")
            .on_pick(create_request_callback(path, FileOperation::RestoreTo(directory)))
    };
    let world_rows = build_world_rows(&home, &[TRASH_DIRECTORY])
        .into_iter()
        .map(|(path, _, row)| bind_restore(row, &path, WORLD_DIRECTORIES[0]));
    let level_rows = home
        .list_files(&[TRASH_DIRECTORY], &["txt"])
        .into_iter()
        .map(|path| bind_restore(build_level_row(&path), &path, LEVELS_DIRECTORY));
    world_rows.chain(level_rows).collect()
}

fn execute_file_requests(world: &mut World) {
    let requests: Vec<_> = world.resource_mut::<Messages<FileRequest>>().drain().collect();
    for FileRequest { path, operation } in requests {
        let home = world.resource::<HomeDirectory>().clone();
        match operation {
            FileOperation::Rename(name) if name.is_empty() => {
                finish_operation(world, |_| Err(FileOperationError::EmptyName));
            }
            FileOperation::Rename(name) if is_duplicate_name(&name, &path, &home) => {
                finish_operation(world, |_| Err(FileOperationError::DuplicateName));
            }
            FileOperation::Rename(name) => start_rename_or_duplicate(world, path, Some(name)),
            FileOperation::Duplicate => start_rename_or_duplicate(world, path, None),
            FileOperation::Delete => {
                finish_operation(world, |world| move_file_to_trash(world, &home, &path));
            }
            FileOperation::RestoreTo(directory) => finish_operation(world, |_| {
                move_file_to_directory(&path, &home.0.join(directory))
                    .map(|()| "Restored".to_owned())
            }),
        }
    }
}

/// Returns whether `name` maps to an existing world file other than `current_path`.
fn is_duplicate_name(name: &str, current_path: &Path, home: &HomeDirectory) -> bool {
    let path = EditedDocument::build_world_path(name, home);
    path != current_path && path.exists()
}

/// Runs `final_step` and shows its message or error as a notice. Unless it closed the run, success
/// closes the current menu page, and failure refreshes it.
fn finish_operation(
    world: &mut World,
    final_step: impl FnOnce(&mut World) -> Result<String, FileOperationError>,
) {
    let had_run = world.contains_resource::<Run>();
    let result = final_step(world);
    // Closing the open world also closes the menus, which then need no update.
    if world.contains_resource::<Run>() == had_run {
        world.write_message(if result.is_ok() { MenuRequest::Back } else { MenuRequest::Refresh });
    }
    world.write_message(result.map_or_else(|error| Notice::Error(error.to_string()), Notice::Info));
}

/// Saves the current run, then starts to rename the world at `path` to `new_name`, or to duplicate
/// it if `new_name` is `None`. Both rewrite the whole file, which can take seconds, so they run as
/// cancellable [`LongWork`].
fn start_rename_or_duplicate(world: &mut World, path: PathBuf, new_name: Option<String>) {
    fn enqueue_world_copy(
        In((path, new_name)): In<(PathBuf, Option<String>)>,
        home: Res<HomeDirectory>,
        mut long_work: LongWork,
    ) {
        let home = home.clone();
        let is_rename = new_name.is_some();
        long_work.enqueue_work(if is_rename { "Renaming" } else { "Duplicating" }, move || {
            let copy = WorldCopy::copy_world_file(&home, &path, new_name);
            move |world: &mut World| {
                finish_operation(world, |world| match is_rename {
                    true => commit_rename(world, &home, copy?),
                    false => Ok(format!("Duplicated as {}", copy?.persist_file().0)),
                })
            }
        });
    }
    save_current_run(world);
    _ = world.run_system_cached_with(enqueue_world_copy, (path, new_name));
}

/// Replaces a world with its renamed `copy`, and points its saved run at the new file to preserve
/// the undo history. An open world is closed and reopened. Returns the notice text.
fn commit_rename(
    world: &mut World,
    home: &HomeDirectory,
    copy: WorldCopy,
) -> Result<String, FileOperationError> {
    let original = copy.original.clone();
    let was_open =
        close_document(world, MODE, &original.path).map_err(|_| FileOperationError::SaveFailed)?;
    if FileFingerprint::from_path(&original.path) != copy.original_fingerprint {
        return Err(FileOperationError::ConcurrentModification);
    }
    let (name, mut renamed) = copy.persist_file();
    // Names that differ only in case or punctuation map to the same file name.
    if EditedDocument::build_world_path(&name, home) == original.path {
        fs::rename(&renamed.path, &original.path)
            .map_err(|error| create_file_error("replaced", &original.path, &error))?;
        renamed.path.clone_from(&original.path);
    }
    relocate_document(world, &original, &renamed, &name)?;
    if renamed.path != original.path {
        fs::remove_file(&original.path)
            .map_err(|error| create_file_error("removed", &original.path, &error))?;
    }
    let choice = Choice { launch: Launch::new(MODE), path: Some(renamed.path), ..default() };
    world.write_message_batch(was_open.then_some(Request::Continue(choice.into())));
    Ok(format!("Renamed to {name}"))
}

/// Closes the document at `path` if it is open, and moves it to [`TRASH_DIRECTORY`]. Returns the
/// notice text.
fn move_file_to_trash(
    world: &mut World,
    home: &HomeDirectory,
    path: &Path,
) -> Result<String, FileOperationError> {
    close_document(world, MODE, path).map_err(|_| FileOperationError::SaveFailed)?;
    move_file_to_directory(path, &home.0.join(TRASH_DIRECTORY))?;
    Ok("Deleted. You can restore it in Manage worlds".to_owned())
}

/// Moves the file at `path` into `directory`, under an unused name if its name exists there.
fn move_file_to_directory(path: &Path, directory: &Path) -> Result<(), FileOperationError> {
    create_directory(directory)?;
    let destination =
        HomeDirectory::find_unused_path(&directory.join(path.file_name().unwrap_or_default()));
    Ok(fs::rename(path, destination).map_err(|error| create_file_error("moved", path, &error))?)
}

/// Wraps `error` with `path` and the failed `operation`, a past participle such as "moved".
fn create_file_error(operation: &str, path: &Path, error: &std::io::Error) -> FileError {
    Diagnostic::new(format!("cannot be {operation}: {error}")).into_file_error(path)
}
