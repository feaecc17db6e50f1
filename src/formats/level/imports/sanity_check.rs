//! Heuristics that detect an imported maze whose symbols were interpreted incorrectly.

use super::{
    SYMBOL_OPTIONS_HINT,
    maze::{EXIT, FLOOR, ImportedMaze, START, WALL},
};

/// Returns a warning if `maze` has an enclosed start, a fragmented floor, or inverted symbols.
///
/// A maze with both a start and an exit is skipped, because the solver checks its connectivity.
pub(super) fn detect_suspect_layout(maze: &ImportedMaze) -> Option<String> {
    if maze.contains_symbol(START) && maze.contains_symbol(EXIT) {
        return None;
    }
    let regions = find_floor_regions(maze);
    let floor_count: usize = regions.iter().map(|region| region.cell_count).sum();
    let largest_count = regions.iter().map(|region| region.cell_count).max()?;
    let start_region = regions.iter().find(|region| region.has_start);
    let cause = if start_region.is_some_and(|region| region.cell_count == 1 && floor_count > 1) {
        "the start is enclosed by walls".to_owned()
    } else if regions.len() > 2 && 2 * largest_count < floor_count {
        format!(
            "the floor has {} disconnected regions, and the largest has {largest_count} of \
             {floor_count} cells",
            regions.len()
        )
    } else if !maze.contains_symbol(START) && !maze.contains_symbol(EXIT) && is_inverted(maze) {
        "the border is floor except at two openings, as if walls and floor were swapped".to_owned()
    } else {
        return None;
    };
    Some(format!("{cause}, so the maze may have been misread. {SYMBOL_OPTIONS_HINT}"))
}

/// Returns whether the border of `maze` has exactly two wall cells, connected to all interior
/// walls. These are the two openings of a maze whose wall and floor symbols are swapped.
fn is_inverted(maze: &ImportedMaze) -> bool {
    let [top, middle @ .., bottom] = &maze.rows[..] else { return false };
    let sides = middle.iter().flat_map(|row| [row.first(), row.last()]).flatten();
    if top.iter().chain(bottom).chain(sides).filter(|&&cell| cell == WALL).count() != 2 {
        return false;
    }
    let mut inverted_maze = maze.clone();
    for cell in inverted_maze.rows.iter_mut().flatten() {
        *cell = if *cell == WALL { FLOOR } else { WALL };
    }
    inverted_maze.find_border_gaps().len() == 2 && find_floor_regions(&inverted_maze).len() == 1
}

/// A 4-connected component of floor cells.
#[derive(Default)]
struct FloorRegion {
    cell_count: usize,
    has_start: bool,
}

fn find_floor_regions(maze: &ImportedMaze) -> Vec<FloorRegion> {
    let is_floor = |cell: u8| cell != WALL && !cell.is_ascii_digit();
    // The flood fill marks a cell as visited by overwriting it with `WALL` in this copy.
    let mut rows = maze.rows.clone();
    let mut regions = Vec::new();
    let mut frontier = Vec::new();
    for y in 0..rows.len() {
        for x in 0..rows[y].len() {
            let mut region = FloorRegion::default();
            frontier.push((x, y));
            while let Some((x, y)) = frontier.pop() {
                let cell = rows.get_mut(y).and_then(|row| row.get_mut(x));
                let Some(cell) = cell.filter(|cell| is_floor(**cell)) else { continue };
                region.has_start |= std::mem::replace(cell, WALL) == START;
                region.cell_count += 1;
                frontier.extend([
                    (x.wrapping_sub(1), y),
                    (x + 1, y),
                    (x, y.wrapping_sub(1)),
                    (x, y + 1),
                ]);
            }
            regions.extend((region.cell_count > 0).then_some(region));
        }
    }
    regions
}
