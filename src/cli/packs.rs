//! The `--pack` option, and the `check` command for packs.

use std::path::Path;

use bevy::prelude::*;
use serde_json::json;

use super::{CliError, print_json, print_to_stderr, subprocess::SubprocessArgs, write_stdout};
use crate::{
    packs::{Pack, PackItem},
    storage::{FileError, escape_control_characters},
};

pub(super) fn is_pack(path: &Path) -> bool {
    path.is_dir() || Pack::is_archive(path)
}

pub(super) fn install_pack(world: &mut World, pack_path: &Path) -> Result<(), CliError> {
    crate::packs::install_pack(world, pack_path).or_else(report_errors)?;
    if let Some(mut subprocess_args) = world.get_resource_mut::<SubprocessArgs>() {
        subprocess_args.add_pack(pack_path);
    }
    Ok(())
}

pub(super) fn check_pack(world: &mut World, pack_path: &Path, json: bool) -> Result<(), CliError> {
    let report = crate::packs::validate_pack(world, &Pack::read_from_path(pack_path)?, pack_path);
    report_errors(report.errors)?;
    let ignored_files: Vec<_> =
        report.ignored_files.iter().map(|path| path.to_string_lossy()).collect();
    if json {
        return print_json(&json!({
            "adds": report.added_items,
            "replaces": report.replaced_items,
            "unread": ignored_files,
        }));
    }
    let format_items = |verb: &'static str, items: Vec<PackItem>| {
        items.into_iter().map(move |item| format!("  {verb} the {} {}", item.kind, item.name))
    };
    let lines = [format!("{}: the pack is valid", pack_path.display())]
        .into_iter()
        .chain(format_items("adds", report.added_items))
        .chain(format_items("replaces", report.replaced_items))
        .chain(ignored_files.iter().map(|path| format!("  does not use {path}")));
    write_stdout(&lines.map(|line| escape_control_characters(&line) + "\n").collect::<String>())
}

/// Prints all of `errors` except the last, which it returns. Returns `Ok` if `errors` is empty.
fn report_errors(mut errors: Vec<FileError>) -> Result<(), CliError> {
    let Some(last_error) = errors.pop() else { return Ok(()) };
    errors.iter().for_each(|error| print_to_stderr(&error.to_string()));
    Err(last_error.into())
}
