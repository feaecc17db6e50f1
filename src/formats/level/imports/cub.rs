//! Imports cub3D `.cub` maps: texture and colour directives in any order, and a grid of digits in
//! which N, E, S or W is the start.

use super::{
    maze::{FLOOR, ImportedMaze, START, WALL},
    text_grid::{SourceLine, TextGrid},
};
use crate::{canvas::Rgb, storage::Diagnostic, world::Level};

/// The start markers, in 90-degree clockwise steps from heading 0.
const START_MARKERS: &str = "ESWN";

pub(super) fn parse_maze(text: &str) -> Result<ImportedMaze, Diagnostic> {
    let mut floor_texture = "flagstone".to_owned();
    let mut ceiling_texture = "slab".to_owned();
    let mut rows = Vec::new();
    let lines = (1..).zip(text.lines().map(str::trim_end));
    for (line_number, line) in lines.filter(|(_, line)| !line.is_empty()) {
        let content = line.trim_start();
        let key = content.split(|symbol: char| !symbol.is_ascii_alphabetic()).next();
        let key = key.unwrap_or_default();
        let value = &content[key.len()..];
        let is_grid_row = || content.chars().all(|symbol| convert_symbol(symbol).is_some());
        match key {
            "F" => floor_texture = parse_colour(line_number, value)?.into(),
            "C" => ceiling_texture = parse_colour(line_number, value)?.into(),
            // Ignore other directives: paths of external textures, and the window resolution.
            _ if !key.is_empty() && !is_grid_row() => {}
            _ if rows.len() <= Level::MAX_SIDE_LENGTH => {
                rows.push(SourceLine { number: line_number, text: line })
            }
            _ => break,
        }
    }
    let grid = TextGrid::from_lines(rows);
    let mut maze = ImportedMaze::default();
    let mut heading_degrees = 0;
    for &row in &grid.rows {
        if let Some(quarter_turns) = START_MARKERS.find(|marker| row.text.contains(marker)) {
            heading_degrees = quarter_turns * 90;
        }
        let parse_cell = |(column, cell): (usize, &str)| {
            cell.parse().ok().and_then(convert_symbol).ok_or_else(|| {
                let cause = format!("'{cell:.20}' is not a cell of a cub3D map");
                Diagnostic::from_position(row.number, column, cause)
            })
        };
        maze.add_row(row.number, grid.split_row(row).map(parse_cell))?;
    }
    maze.has_heading = true;
    maze.header = format!(
        "heading = {heading_degrees}\n\n[legend]\n\"#\" = {{ wall = \"stone\" }}\n\
         \".\" = {{ floor_texture = \"{floor_texture}\", \
         ceiling_texture = \"{ceiling_texture}\" }}\n\
         \"o\" = {{ thing = \"barrel\" }}\n"
    );
    maze.define_numbered_walls();
    Ok(maze)
}

/// Returns the native symbol for the cub3D `symbol`, or `None` if it is not a valid cell.
fn convert_symbol(symbol: char) -> Option<u8> {
    match symbol {
        '0' => Some(FLOOR),
        '1' | ' ' => Some(WALL),
        // In cub3D, 2 is a sprite without collision.
        '2' => Some(b'o'),
        '3'..='9' | 'D' => Some(symbol as u8),
        _ => START_MARKERS.contains(symbol).then_some(START),
    }
}

fn parse_colour(line_number: usize, text: &str) -> Result<Rgb, Diagnostic> {
    let channels: Option<Vec<u8>> =
        text.split(',').take(4).map(|channel| channel.trim().parse::<u8>().ok()).collect();
    let channels = channels.and_then(|channels| channels.try_into().ok());
    let cause = "invalid colour: expected three numbers from 0 to 255, such as 220,100,0";
    channels.map(Rgb::new).ok_or(Diagnostic::from_position(line_number, 1, cause))
}
