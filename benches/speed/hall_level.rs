//! A test level: a 32x32 hall with pillars, textured walls, floor and ceiling, and 16 lights.

use glyphdelve::{prelude::*, storage::Source};

pub fn get_symbol(cell: IVec2) -> char {
    match (cell.x, cell.y) {
        (0 | 31, _) | (_, 0 | 31) => '#',
        (x, y) if x % 4 == 0 && y % 4 == 0 => '#',
        (x, y) if x % 8 == 2 && y % 8 == 2 => 't',
        (14, 15) => '@',
        _ => '.',
    }
}

pub fn iter_cells() -> impl Iterator<Item = IVec2> {
    (0..32 * 32).map(|index| IVec2::new(index % 32, index / 32))
}

pub fn create_hall_level() -> Source {
    let grid: String = iter_cells()
        .flat_map(|cell| [get_symbol(cell)].into_iter().chain((cell.x == 31).then_some('\n')))
        .collect();
    Source::named(
        "hall.txt",
        format!("ambient = \"#b0b0b0\"\n[legend]\n\".\" = {{ ceiling = 1 }}\n---\n{grid}"),
    )
}
