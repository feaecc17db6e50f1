//! The player's packs: installation, activation and reloading.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use bevy::prelude::*;

use super::{ContentErrors, Pack, PackId, ValidationLevel, ValidationReport, registration};
use crate::storage::{Diagnostic, FileError, HomeDirectory, PollingFileWatcher};

/// The packs from the home directory and the command line, in load order.
#[derive(Resource, Default)]
pub struct InstalledPacks {
    entries: Vec<InstalledPack>,
    /// The packs that are currently loaded into the registries.
    active_packs: Vec<Arc<Pack>>,
}

struct InstalledPack {
    path: PathBuf,
    is_from_home: bool,
    watcher: PollingFileWatcher,
    /// The last version that passed validation.
    pack: Option<Arc<Pack>>,
}

/// The error for a run that needs the named pack, which is not installed.
#[derive(Debug, thiserror::Error)]
#[error("pack {0:?} is not installed: put it under `packs` in the home directory, or pass --pack")]
pub struct MissingPackError(pub String);

impl InstalledPacks {
    /// Returns the ids of the packs that a new run uses.
    pub fn collect_ids(&self) -> Vec<PackId> {
        self.iter_valid_packs().map(|pack| pack.id().clone()).collect()
    }

    /// Returns the first pack in `required` that is not installed in any version.
    pub fn find_missing_pack<'a>(&self, required: &'a [PackId]) -> Option<&'a PackId> {
        required.iter().find(|id| self.find_pack_by_name(&id.name).is_none())
    }

    /// Returns the first pack in `required` whose installed version has a different checksum.
    pub fn find_modified_pack<'a>(&self, required: &'a [PackId]) -> Option<&'a PackId> {
        required
            .iter()
            .find(|&id| self.find_pack_by_name(&id.name).is_some_and(|pack| pack.id() != id))
    }

    fn iter_valid_packs(&self) -> impl Iterator<Item = &Arc<Pack>> {
        self.entries.iter().filter_map(|entry| entry.pack.as_ref())
    }

    fn find_pack_by_name(&self, name: &str) -> Option<&Arc<Pack>> {
        self.iter_valid_packs().find(|pack| pack.id().name == name)
    }
}

/// Loads exactly the packs named in `required` into the registries, and returns their current ids.
/// If one is not installed, returns an error and leaves the registries unchanged.
pub fn activate_packs(
    world: &mut World,
    required: &[PackId],
) -> Result<Vec<PackId>, MissingPackError> {
    let installed = world.resource::<InstalledPacks>();
    let find_pack = |id: &PackId| {
        installed
            .find_pack_by_name(&id.name)
            .cloned()
            .ok_or_else(|| MissingPackError(id.name.clone()))
    };
    let packs = required.iter().map(find_pack).collect::<Result<Vec<_>, _>>()?;
    let ids: Vec<_> = packs.iter().map(|pack| pack.id().clone()).collect();
    if !installed.active_packs.iter().map(|pack| pack.id()).eq(&ids) {
        reload_registries(world, packs);
    }
    Ok(ids)
}

fn reload_registries(world: &mut World, packs: Vec<Arc<Pack>>) {
    registration::reset_registries(world);
    for pack in &packs {
        registration::load_pack(world, pack, ValidationLevel::Trusted);
    }
    world.resource_mut::<InstalledPacks>().active_packs = packs;
}

/// Validates `pack` on top of `base_packs`, and then restores the registries. Errors name `path`.
fn validate_pack_with_base_packs(
    world: &mut World,
    base_packs: Vec<Arc<Pack>>,
    pack: &Pack,
    path: &Path,
    level: ValidationLevel,
) -> ValidationReport {
    let active_packs = world.resource::<InstalledPacks>().active_packs.clone();
    reload_registries(world, base_packs);
    let mut report = registration::load_pack(world, pack, level);
    reload_registries(world, active_packs);
    if report.errors.is_empty() && report.added_items.is_empty() && report.replaced_items.is_empty()
    {
        let cause = "no content found: a pack has a file such as things.toml, or a directory such \
                     as art or levels";
        report.errors.push(Diagnostic::new(cause).into_file_error(path));
    }
    report
}

/// Fully validates `pack`, which was read from `path`, on top of the packs given by `--pack`.
pub fn validate_pack(world: &mut World, pack: &Pack, path: &Path) -> ValidationReport {
    let entries = world.resource::<InstalledPacks>().entries.iter();
    let base_packs = entries
        .filter(|entry| !entry.is_from_home)
        .filter_map(|entry| entry.pack.clone())
        .filter(|other| other.id().name != pack.id().name)
        .collect();
    validate_pack_with_base_packs(world, base_packs, pack, path, ValidationLevel::Full)
}

/// Reads and validates the installed pack at `index`. On an error its last valid version is kept.
fn read_installed_pack(world: &mut World, index: usize) -> Result<(), Vec<FileError>> {
    let entries = &world.resource::<InstalledPacks>().entries;
    let path = entries[index].path.clone();
    let base_packs = entries[..index].iter().filter_map(|entry| entry.pack.clone()).collect();
    let pack = Pack::read_from_path(&path).map_err(|error| vec![error])?;
    let report =
        validate_pack_with_base_packs(world, base_packs, &pack, &path, ValidationLevel::Standard);
    if !report.errors.is_empty() {
        return Err(report.errors);
    }
    world.resource_mut::<InstalledPacks>().entries[index].pack = Some(Arc::new(pack));
    Ok(())
}

fn append_and_activate_pack(
    world: &mut World,
    path: PathBuf,
    is_from_home: bool,
) -> Result<(), Vec<FileError>> {
    let entries = &mut world.resource_mut::<InstalledPacks>().into_inner().entries;
    let name = Pack::derive_name(&path);
    if let Some(other) = entries.iter().find(|entry| Pack::derive_name(&entry.path) == name) {
        let cause = format!("the pack {} has the same name", other.path.display());
        return Err(vec![Diagnostic::new(cause).into_file_error(path)]);
    }
    let watcher = PollingFileWatcher::new(Pack::list_watched_paths(&path));
    entries.push(InstalledPack { path, is_from_home, watcher, pack: None });
    let index = entries.len() - 1;
    let result = read_installed_pack(world, index);
    reload_registries(
        world,
        world.resource::<InstalledPacks>().iter_valid_packs().cloned().collect(),
    );
    result
}

/// Installs the pack at `path`, replacing any pack of the same name from the home directory, and
/// reloads the registries. A `path` that an earlier call installed is not read again.
pub fn install_pack(world: &mut World, path: &Path) -> Result<(), Vec<FileError>> {
    let name = Pack::derive_name(path);
    let has_same_name = |entry: &InstalledPack| Pack::derive_name(&entry.path) == name;
    let is_same_file =
        |entry: &InstalledPack| same_file::is_same_file(&entry.path, path).unwrap_or(false);
    let entries = &mut world.resource_mut::<InstalledPacks>().into_inner().entries;
    entries.retain(|entry| !(entry.is_from_home && has_same_name(entry)));
    if entries.iter().any(|entry| has_same_name(entry) && is_same_file(entry)) {
        return Ok(());
    }
    append_and_activate_pack(world, path.to_owned(), false)
}

/// Installs each directory and archive under `packs` in the home directory, in name order. Errors
/// are queued in [`ContentErrors`].
pub(super) fn install_home_packs(world: &mut World) {
    let Some(home) = world.get_resource::<HomeDirectory>() else { return };
    let entries = fs::read_dir(home.0.join("packs")).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries
        .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    for path in paths {
        if path.is_dir() || Pack::is_archive(&path) {
            if let Err(errors) = append_and_activate_pack(world, path, true) {
                queue_error_summary(world, &errors, "The pack is not loaded");
            }
        } else if path.extension().is_some_and(|extension| extension == "toml") {
            let error = Diagnostic::new("the file is not in a pack").into_file_error(path);
            queue_error_summary(world, &[error], "Move it into a subdirectory");
        }
    }
}

/// Reads each installed pack whose files have changed, returns the names of the valid ones, and
/// queues an error message for each invalid one. The registries keep the old versions until
/// [`activate_packs`] is called.
pub fn reload_modified_packs(world: &mut World) -> Vec<String> {
    let mut reloaded_names = Vec::new();
    for index in 0..world.resource::<InstalledPacks>().entries.len() {
        let entry = &mut world.resource_mut::<InstalledPacks>().into_inner().entries[index];
        if !entry.watcher.poll_paths(Pack::list_watched_paths(&entry.path)) {
            continue;
        }
        let name = Pack::derive_name(&entry.path);
        let consequence = match entry.pack {
            Some(_) => "The last valid version is still in use",
            None => "The pack is not loaded",
        };
        match read_installed_pack(world, index) {
            Ok(()) => reloaded_names.push(name),
            Err(errors) => queue_error_summary(world, &errors, consequence),
        }
    }
    reloaded_names
}

/// Queues one message in [`ContentErrors`], with the first of `errors`, their `consequence`, and
/// their count if there are several.
fn queue_error_summary(world: &mut World, errors: &[FileError], consequence: &str) {
    let count_hint = match errors.len() {
        ..=1 => String::new(),
        count => format!(" (`glyphdelve check` lists all {count} errors)"),
    };
    let first_error = errors.first().map_or_default(FileError::to_string);
    let full_stop = if first_error.ends_with('?') { "" } else { "." };
    let message = format!("{first_error}{full_stop} {consequence}{count_hint}");
    world.resource_mut::<ContentErrors>().0.push(message);
}
