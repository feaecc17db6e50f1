//! The [`Level`] resource: a grid of tiles with a start cell, exits and an atmosphere.

use std::{array, collections::BTreeSet, sync::Arc};

use bevy::{platform::collections::HashMap, prelude::*};
use serde::{Deserialize, Serialize};

use super::{DoorType, Mechanism, Tile};
use crate::canvas::Rgb;

/// The offsets from a cell to its four edge-adjacent neighbours: east, south, west and north.
pub const CARDINAL_DIRECTIONS: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];

/// A maze level: a 2D grid in which each cell refers to a [`Tile`].
///
/// Cell (0, 0) is the top left corner. Every out-of-bounds cell is a wall.
#[derive(Resource, Clone, Debug)]
pub struct Level {
    /// The display name of the level.
    pub name: String,
    /// The cell in which the player starts.
    pub start: IVec2,
    /// The player's initial heading, in degrees: 0 is east and 90 is south.
    pub heading: f32,
    /// The cells that complete the level. A level without exits is for free exploration.
    pub exits: Vec<IVec2>,
    /// The target completion time, in seconds.
    pub par_seconds: Option<u32>,
    /// The sky, the fog and the ambient light.
    pub atmosphere: LevelAtmosphere,
    /// The 1-based line number of the first map row in the level file.
    pub first_row_line: usize,
    /// A warning that the format of the level file was ambiguous.
    pub parse_warning: Option<String>,
    pub(crate) size: IVec2,
    /// The index in `tiles` of each cell, in row-major order. It is copied on write.
    pub(crate) cells: Arc<[u8]>,
    /// The tile of each symbol. Index 0 is the wall, which out-of-bounds cells also use.
    pub(crate) legend: Vec<Tile>,
    /// The current tile for each index of `legend`. Mechanisms modify these entries.
    pub(crate) tiles: Vec<Tile>,
    pub(crate) mechanisms: Vec<Mechanism>,
    /// The open fraction, from 0 to 1, of each door that has moved.
    pub(crate) door_open_fractions: HashMap<IVec2, f32>,
    /// The index of each cell that `set_cell` has modified since the level was loaded.
    pub(crate) modified_cells: BTreeSet<usize>,
    /// The wrapping counter that [`Level::revision`] returns.
    pub(crate) revision: u32,
}

/// The error returned by [`Level::set_cell`].
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SetCellError {
    /// The given cell is outside the grid.
    #[error("the cell {0} is outside the level")]
    OutOfBounds(IVec2),
    /// The given symbol is not in the level's legend.
    #[error("symbol {0:?} is not in the level's legend")]
    UnknownSymbol(char),
}

/// The sky, the fog and the ambient light of a level.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LevelAtmosphere {
    /// The name of the sky texture, which is visible above cells without a ceiling.
    pub sky: String,
    /// The colour towards which distant surfaces are blended.
    #[serde(rename = "fog")]
    pub fog_colour: Rgb,
    /// The distance at which the fog is fully opaque, in cells.
    pub view_distance: f32,
    /// The colour of the ambient light.
    pub ambient: Rgb,
}

impl Level {
    /// The maximum width and height of a level, in cells.
    pub const MAX_SIDE_LENGTH: usize = 4096;
    /// The maximum number of cells with a thing or a light. Each such cell spawns an entity.
    pub const MAX_THINGS: usize = 50_000;
    /// The open fraction at which a sliding door stops blocking bodies, sight and shots.
    const DOOR_PASSABLE_FRACTION: f32 = 0.7;

    /// Returns the level's width and height, in cells.
    pub fn size(&self) -> IVec2 {
        self.size
    }

    /// Returns the tile definition of each symbol that the level can use.
    pub fn legend(&self) -> &[Tile] {
        &self.legend
    }

    /// Returns the legend tile for `symbol`, or the wall tile if `symbol` is not in the legend.
    pub fn find_legend_tile(&self, symbol: char) -> &Tile {
        self.legend.iter().find(|tile| tile.symbol == symbol).unwrap_or(&self.legend[0])
    }

    /// Returns the current tile for each index of [`Level::legend`], including the changes that
    /// mechanisms have made.
    pub fn tiles(&self) -> &[Tile] {
        &self.tiles
    }

    /// Returns the cell that contains the world position `point`.
    pub fn cell_at(point: Vec3) -> IVec2 {
        point.xz().floor().as_ivec2()
    }

    /// Returns the current tile of the cell that contains the world position `point`.
    pub fn tile_at(&self, point: Vec3) -> &Tile {
        self.tile(Self::cell_at(point))
    }

    /// Iterates in row-major order over the cells within Chebyshev distance `radius` of `centre`.
    pub fn iter_cells_around(centre: IVec2, radius: i32) -> impl Iterator<Item = IVec2> {
        (-radius..=radius)
            .flat_map(move |y| (-radius..=radius).map(move |x| centre + IVec2::new(x, y)))
    }

    /// Returns the world position of the centre of `cell`, at floor height.
    pub fn centre_of(&self, cell: IVec2) -> Vec3 {
        Vec3::new(cell.x as f32 + 0.5, self.tile(cell).floor, cell.y as f32 + 0.5)
    }

    /// Returns the row-major index of `cell`, or `None` if `cell` is out of bounds.
    #[inline]
    pub fn compute_cell_index(&self, cell: IVec2) -> Option<usize> {
        let is_in_bounds =
            (cell.x as u32) < self.size.x as u32 && (cell.y as u32) < self.size.y as u32;
        is_in_bounds.then(|| (cell.y * self.size.x + cell.x) as usize)
    }

    /// Returns the cell with the row-major `index`. This is the inverse of [`Level::compute_cell_index`].
    pub fn cell_from_index(&self, index: usize) -> IVec2 {
        IVec2::new(index as i32 % self.size.x, index as i32 / self.size.x)
    }

    /// Returns the index in [`Level::tiles`] of the tile at `cell`.
    #[inline]
    pub fn tile_index(&self, cell: IVec2) -> usize {
        self.compute_cell_index(cell).map_or(0, |index| self.cells[index].into())
    }

    /// Returns the current tile at `cell`, or the wall tile if `cell` is out of bounds.
    #[inline]
    pub fn tile(&self, cell: IVec2) -> &Tile {
        &self.tiles[self.tile_index(cell)]
    }

    /// Sets `cell` to the tile that `symbol` represents in the level file.
    ///
    /// This also updates `exits`, closes any door in `cell` and increments [`Level::revision`]. If
    /// the tile has transitions, the cell joins its [`Mechanism`]. This method does not spawn or
    /// despawn things or lights, and does not move bodies out of a new wall.
    ///
    /// # Errors
    ///
    /// Returns an error if `cell` is out of bounds or `symbol` is not in the legend.
    pub fn set_cell(&mut self, cell: IVec2, symbol: char) -> Result<(), SetCellError> {
        let cell_index = self.compute_cell_index(cell).ok_or(SetCellError::OutOfBounds(cell))?;
        let tile_index = self.legend.iter().position(|tile| tile.symbol == symbol);
        let tile_index = tile_index.ok_or(SetCellError::UnknownSymbol(symbol))?;
        for mechanism in &mut self.mechanisms {
            if mechanism.tile_index == usize::from(self.cells[cell_index]) {
                mechanism.cells.retain(|&other| other != cell);
            }
            mechanism.cells.extend((mechanism.tile_index == tile_index).then_some(cell));
        }
        self.exits.retain(|&exit| exit != cell);
        self.exits.extend(self.tiles[tile_index].is_exit.then_some(cell));
        Arc::make_mut(&mut self.cells)[cell_index] = tile_index as u8;
        self.modified_cells.insert(cell_index);
        self.door_open_fractions.remove(&cell);
        self.revision = self.revision.wrapping_add(1);
        Ok(())
    }

    /// Returns a counter that changes on each [`Level::set_cell`], and when a mechanism changes
    /// whether its cells are walls, doors or barriers. Use it to invalidate cached data that is
    /// derived from the cells.
    pub fn revision(&self) -> u32 {
        self.revision
    }

    /// Iterates in row-major order over each cell whose tile satisfies `predicate`, with that tile.
    pub fn cells_with(
        &self,
        predicate: impl Fn(&Tile) -> bool,
    ) -> impl Iterator<Item = (IVec2, &Tile)> {
        let match_table: [bool; 256] =
            array::from_fn(|tile_index| self.tiles.get(tile_index).is_some_and(&predicate));
        let is_match = move |tile_index: u8| match_table[usize::from(tile_index)];
        // A level has up to 16 million cells, so a branchless test first rejects whole chunks.
        const CHUNK_LENGTH: usize = 64;
        let cells = if match_table.contains(&true) { &self.cells[..] } else { &[] };
        let matching_chunks = cells.chunks(CHUNK_LENGTH).enumerate().filter(move |(_, chunk)| {
            chunk.iter().fold(false, |has_match, &tile_index| has_match | is_match(tile_index))
        });
        matching_chunks
            .flat_map(|(chunk_index, chunk)| (chunk_index * CHUNK_LENGTH..).zip(chunk))
            .filter(move |&(_, &tile_index)| is_match(tile_index))
            .map(|(cell_index, &tile_index)| {
                (self.cell_from_index(cell_index), &self.tiles[usize::from(tile_index)])
            })
    }

    /// Returns the open fraction of the door at `cell`, from 0 (closed) to 1 (open).
    pub fn door_open_fraction(&self, cell: IVec2) -> f32 {
        self.door_open_fractions.get(&cell).copied().unwrap_or(0.0)
    }

    /// Sets the open `fraction` of the door at `cell`, from 0 (closed) to 1 (open).
    pub fn set_door_open_fraction(&mut self, cell: IVec2, fraction: f32) {
        self.door_open_fractions.insert(cell, fraction);
    }

    /// Returns whether `cell` blocks bodies: it is a wall, a closed door, a grate or an obstacle.
    pub fn is_blocked(&self, cell: IVec2) -> bool {
        self.tile(cell).is_barrier() || self.is_opaque(cell)
    }

    /// Returns whether `cell` blocks sight and shots: it is a wall or a closed door.
    pub fn is_opaque(&self, cell: IVec2) -> bool {
        let tile = self.tile(cell);
        match tile.door {
            None => tile.solid,
            Some(DoorType::Secret) => self.door_open_fraction(cell) < 1.0,
            Some(_) => self.door_open_fraction(cell) < Self::DOOR_PASSABLE_FRACTION,
        }
    }
}
