//! The `check` and `convert` commands for level and voxel files.

use std::path::Path;

use bevy::prelude::*;
use serde_json::json;

use super::{CliError, args::CliArgs, outputs, print_json, print_to_stderr, write_stdout};
use crate::{
    formats::{
        LevelReader, SavedWorld, VoxFileKind, WorldHeader, check_vox_size, format_moving_ai_map,
        write_vox,
    },
    storage::{self, FileKind, Source, escape_control_characters},
    world::Solvability,
};

fn create_level_reader(world: &World) -> LevelReader<'_> {
    LevelReader { things: world.resource(), gallery: world.resource() }
}

/// Validates the level or voxel file at `path` and prints a summary, as JSON if `json` is set.
pub(super) fn check_file(
    world: &World,
    args: &CliArgs,
    path: &Path,
    json: bool,
) -> Result<(), CliError> {
    let file = args.read_maze(path)?;
    let (report, summary) = if SavedWorld::is_voxel_file(&file) {
        reject_endpoint_overrides(args, "a model")?;
        let voxels = SavedWorld::from_source(&file)?.voxels;
        let [width, height, depth] =
            voxels.compute_bounds().map_or([0; 3], |extent| extent.size().into());
        let summary = format!(
            "{} blocks, {width} wide, {depth} deep and {height} high",
            voxels.block_count()
        );
        (json!({ "blocks": voxels.block_count(), "extent": [width, depth, height] }), summary)
    } else {
        let level = create_level_reader(world).read(&file, args.to_endpoint_overrides())?;
        level
            .parse_warning
            .iter()
            .for_each(|warning| print_to_stderr(&format!("{}: {warning}", path.display())));
        let solvability = LevelReader::check_solvability(&level, &file)?;
        let size = level.size();
        let softlock_cell = (solvability == Solvability::Solvable)
            .then(|| {
                level
                    .build_difficulty_variants()
                    .iter()
                    .find_map(|(_, level)| level.find_softlock())
            })
            .flatten();
        let route_length =
            level.find_shortest_exit_route().map(|route| (route.length * 1e6).round() / 1e6);
        let route_summary = match (solvability.inconclusive_reason(), route_length) {
            (Some(reason), _) => format!("and {reason}"),
            (None, Some(route_length)) => {
                format!("exit reachable, shortest route {route_length:.2} cells")
            }
            (None, None) => "with no exit".to_owned(),
        };
        let softlock_warning = softlock_cell.map_or_default(|cell| {
            format!(
                ". A player can get stuck in cell {},{}, counting from 0,0 at the top left",
                cell.x, cell.y
            )
        });
        let signal_warnings = String::from_iter(
            level.lint_unmatched_signals().into_iter().map(|warning| format!("; {warning}")),
        );
        let report = json!({
            "name": level.name,
            "width": size.x,
            "height": size.y,
            "route": route_length,
            "proved": solvability.inconclusive_reason().is_none(),
            "trap": softlock_cell.map(|cell| cell.to_array()),
        });
        (
            report,
            format!(
                "\"{}\" is {}x{} cells, {route_summary}{signal_warnings}{softlock_warning}",
                level.name, size.x, size.y
            ),
        )
    };
    if json {
        print_json(&report)
    } else {
        write_stdout(&(escape_control_characters(&format!("{}: {summary}", path.display())) + "\n"))
    }
}

/// Returns a usage error if `--start` or `--exit` is given. `format_name` names the unsupported
/// format in the message.
fn reject_endpoint_overrides(args: &CliArgs, format_name: &str) -> Result<(), CliError> {
    match args.start.or(args.exit) {
        Some(_) => {
            Err(CliError::Usage(format!("{format_name} does not support --start or --exit")))
        }
        None => Ok(()),
    }
}

pub(super) fn convert_file(
    world: &World,
    args: &CliArgs,
    input: &Path,
    output: &Path,
) -> Result<(), CliError> {
    let input_source = Source::named(input, []);
    let output_source = Source::named(output, []);
    let level_file = create_level_reader(world).create_file_kind(output);
    let (kind, convert): (&dyn FileKind, ConvertFn) = match SavedWorld::is_voxel_file(&input_source)
    {
        true if output_source.has_extension("world") => (SavedWorld::FILE_KIND, convert_to_world),
        true if output_source.has_extension("vox") => (&VoxFileKind, convert_to_vox),
        false if output_source.has_extension("txt") => (&level_file, convert_to_level),
        false if !input_source.has_extension("map") && output_source.has_extension("map") => {
            (&level_file, convert_to_map)
        }
        _ => {
            let hint = "supported conversions are .vox or .world to either, a maze to .txt, \
                           and a level to .map";
            let input = input.display();
            let output = output.display();
            return Err(CliError::Usage(format!("cannot convert {input} to {output}: {hint}")));
        }
    };
    outputs::validate_output_paths(&[Some(input)], &[(Some(output), kind)])?;
    Ok(storage::write_file(output, kind, &convert(world, args, input)?)?)
}

/// A function that reads the input path and returns the file's bytes in the output format.
type ConvertFn = fn(&World, &CliArgs, &Path) -> Result<Vec<u8>, CliError>;

fn convert_to_world(_: &World, args: &CliArgs, input: &Path) -> Result<Vec<u8>, CliError> {
    reject_endpoint_overrides(args, "a .world")?;
    Ok(SavedWorld::from_source(&Source::read(input)?)?.to_bytes())
}

fn convert_to_vox(world: &World, args: &CliArgs, input: &Path) -> Result<Vec<u8>, CliError> {
    reject_endpoint_overrides(args, "a .vox")?;
    let check_size = |block_count| {
        check_vox_size(block_count).map_err(|diagnostic| diagnostic.into_file_error(input))
    };
    // Check the block count in the header first, to avoid decoding a world that is too large.
    WorldHeader::read_from_file(input).map_or(Ok(()), |header| check_size(header.block_count))?;
    let voxels = SavedWorld::from_source(&Source::read(input)?)?.voxels;
    check_size(voxels.block_count())?;
    let (bytes, remapped_count) = write_vox(&voxels, world.resource(), world.resource());
    if remapped_count > 0 {
        print_to_stderr(&format!(
            ".vox supports 255 colours: remapped the {remapped_count} least used to the nearest"
        ));
    }
    Ok(bytes)
}

fn convert_to_level(world: &World, args: &CliArgs, input: &Path) -> Result<Vec<u8>, CliError> {
    if args.start.is_some() && args.start == args.exit {
        return Err(CliError::Usage(
            "--start and --exit must be different cells in a level file".to_owned(),
        ));
    }
    let file = args.read_maze(input)?;
    let level = create_level_reader(world).read(&file, args.to_endpoint_overrides())?;
    level
        .parse_warning
        .iter()
        .for_each(|warning| print_to_stderr(&format!("{}: {warning}", input.display())));
    let text = create_level_reader(world).import_maze(&file, args.to_endpoint_overrides())?;
    let create_native_format_error =
        || CliError::Usage(format!("{} is already a Glyphdelve level", input.display()));
    text.map(String::into_bytes).ok_or_else(create_native_format_error)
}

fn convert_to_map(world: &World, args: &CliArgs, input: &Path) -> Result<Vec<u8>, CliError> {
    reject_endpoint_overrides(args, "a .map")?;
    let level = create_level_reader(world).read(&args.read_maze(input)?, default())?;
    print_to_stderr(".map stores only walls and floor: other level data is omitted");
    Ok(format_moving_ai_map(&level).into_bytes())
}
