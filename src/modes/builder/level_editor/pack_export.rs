//! The Share levels page, which exports levels from the home directory and the images that they
//! reference as a `.zip` pack.

use std::path::{Path, PathBuf};

use bevy::prelude::*;
use indexmap::IndexSet;

use crate::{
    engine::{GameSystems, Notice, save_current_run},
    formats::{LevelReader, LevelText},
    modes::builder::{
        MODE,
        document::{edited_level::EditedLevel, listing::list_level_files},
    },
    packs::{Pack, PackFileKind, create_zip_archive, validate_pack},
    storage::{FileError, HomeDirectory, Source},
    ui::{MenuRequest, MenuRow, MenuSection, RegisterPage, TextPrompt},
};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<SelectedLevels>()
        .add_message::<ExportPackRequest>()
        .register_rows(MenuSection::list_mode_sections(MODE), list_share_link)
        .add_systems(
            PreUpdate,
            handle_export_request.after(GameSystems::Menus).run_if(on_message::<ExportPackRequest>),
        );
}

fn list_share_link(home: If<Res<HomeDirectory>>, level: Option<Res<EditedLevel>>) -> Vec<MenuRow> {
    // Show the row for an open level too, because its first save may still be pending.
    let has_levels = level.is_some() || !list_level_files(&home).is_empty();
    Vec::from_iter(has_levels.then(|| MenuRow::new("Share levels").with_submenu(build_share_page)))
}

/// The paths of the levels to export, in play order.
#[derive(Resource, Default)]
struct SelectedLevels(IndexSet<PathBuf>);

/// A request to export the [`SelectedLevels`] as a pack with this name.
#[derive(Message)]
struct ExportPackRequest(String);

fn build_share_page(
    home: Res<HomeDirectory>,
    mut selected_levels: ResMut<SelectedLevels>,
) -> Vec<MenuRow> {
    let level_paths = list_level_files(&home);
    // A deleted file has no row, so the player could not deselect it.
    selected_levels.0.retain(|path| level_paths.contains(path));
    let build_row = |path: PathBuf| {
        let file_name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let level_name = LevelReader::read_display_name(&path);
        let order_label =
            selected_levels.0.get_index_of(&path).map(|index| format!("level {}", index + 1));
        let toggle_level = move |mut selected_levels: ResMut<SelectedLevels>| {
            if !selected_levels.0.shift_remove(&path) {
                selected_levels.0.insert(path.clone());
            }
        };
        MenuRow::new(level_name)
            .with_value(order_label.unwrap_or_default())
            .with_description(format!("Select levels in play order. File: {file_name}"))
            .on_pick(toggle_level)
    };
    let mut rows: Vec<_> = level_paths.into_iter().map(build_row).collect();
    let request_export = |In(name): In<String>, mut requests: MessageWriter<ExportPackRequest>| {
        requests.write(ExportPackRequest(name));
    };
    let export_row = MenuRow::new("Export the pack").with_value(".zip");
    rows.push(match selected_levels.0.is_empty() {
        true => export_row,
        false => export_row
            .with_text_prompt(TextPrompt::new("Type the pack's name.", ""), request_export),
    });
    rows
}

fn handle_export_request(world: &mut World) {
    let request = world.resource_mut::<Messages<ExportPackRequest>>().drain().last();
    let Some(ExportPackRequest(name)) = request else { return };
    save_current_run(world);
    let notice = match export_pack(world, if name.is_empty() { "My levels" } else { &name }) {
        Ok(path) => Notice::Info(format!(
            "Pack exported. To play it: glyphdelve play maze {}",
            path.display()
        )),
        Err(error) => Notice::Error(format!("Export failed: {error}")),
    };
    world.write_message(notice);
    world.write_message(MenuRequest::Refresh);
}

/// Archives and validates the [`SelectedLevels`] as the pack `name`, then writes it to `exports` in
/// the home directory. Returns the archive's path.
fn export_pack(world: &mut World, name: &str) -> Result<PathBuf, FileError> {
    let home = world.resource::<HomeDirectory>().clone();
    let pack_stem = HomeDirectory::sanitise_file_stem(name);
    let level_paths = &world.resource::<SelectedLevels>().0;
    let levels = level_paths.iter().map(Source::read).collect::<Result<Vec<_>, _>>()?;
    let mut files = collect_referenced_images(&levels, &home)?;
    for (number, level) in (1..).zip(&levels) {
        // The `pack_stem` prefix prevents name collisions with the levels of other packs.
        let path = format!(
            "levels/{pack_stem}-{number}-{}.txt",
            HomeDirectory::sanitise_file_stem(&level.stem())
        );
        let bytes = match LevelReader::parse_level_name(level) {
            None if !LevelReader::is_external_format(level) => LevelText::new(level)?
                .with_header_value(&["name"], &level.stem().into())
                .map_err(|diagnostic| diagnostic.into_file_error(&level.path))?
                .to_bytes(),
            _ => level.bytes.to_vec(),
        };
        files.push(Source::named(path, bytes));
    }
    let path = HomeDirectory::find_unused_path(&home.0.join(format!("exports/{pack_stem}.zip")));
    let archive = Source::named(
        &path,
        create_zip_archive(&files).map_err(|diagnostic| diagnostic.into_file_error(&path))?,
    );
    if let Some(error) =
        validate_pack(world, &Pack::from_zip_archive(&archive)?, &path).errors.into_iter().next()
    {
        let file_name = error.path.file_name().unwrap_or_default();
        return Err(error.diagnostic.into_file_error(file_name));
    }
    home.write_file(&path, &PackFileKind, &archive.bytes).map(|()| path)
}

/// Reads each PNG in `home` whose name is quoted in the header of one of `levels`, and gives it a
/// path in the pack's `art` directory.
fn collect_referenced_images(
    levels: &[Source],
    home: &HomeDirectory,
) -> Result<Vec<Source>, FileError> {
    let texts = levels.iter().map(LevelText::new).collect::<Result<Vec<_>, _>>()?;
    let is_referenced = |path: &PathBuf| {
        let stem = Source::named(path, []).stem().to_lowercase();
        let name = stem.split('@').next().unwrap_or_default();
        texts.iter().any(|text| text.header().split(['"', '\'']).any(|quoted| quoted == name))
    };
    let read_image = |path: PathBuf| {
        let file = Source::read(&path)?;
        Ok(Source { path: Path::new("art").join(path.file_name().unwrap_or_default()), ..file })
    };
    home.list_art_files().into_iter().filter(is_referenced).map(read_image).collect()
}
