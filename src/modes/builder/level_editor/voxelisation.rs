//! Converts a level to voxels for the 3D view. Each cell becomes a column, with a marker block on
//! top if the cell has a start, thing, light, door, grate or trigger.

use bevy::{platform::collections::HashSet, prelude::*};

use crate::{
    formats::{SavedPose, SavedWorld},
    modes::builder::document::edited_level::EditedLevel,
    world::{Block, Level, Region, Tile, VoxelEdit, VoxelLimitError, Voxels},
};

/// The voxel Y coordinate of a floor at height 0.
const GROUND_Y: i32 = 56;
/// The vertical scale from level heights to blocks.
const BLOCKS_PER_HEIGHT_UNIT: f32 = 3.0;
/// The height of a wall above [`GROUND_Y`]. It is low, so that walls do not occlude rooms from
/// above.
const WALL_HEIGHT_BLOCKS: i32 = 2;
/// The side length of the square patches in which columns are rebuilt.
const PATCH_SIZE_CELLS: i32 = 16;

/// The voxel column for one legend entry.
struct TileColumn {
    top_y: i32,
    /// The block number of the column. The marker's is one greater.
    block_number: u16,
    has_marker: bool,
}

/// Returns `edited_level` as a voxel world, with the camera above the start cell.
pub(crate) fn voxelise_level(edited_level: &EditedLevel) -> Result<SavedWorld, VoxelLimitError> {
    let mut voxels = Voxels::default();
    write_level_columns(edited_level, None, &mut voxels)?;
    let level = &edited_level.level;
    Ok(SavedWorld {
        name: level.name.clone(),
        pose: Some(compute_overhead_pose(level, level.start)),
        view_distance: Some(0.0),
        voxels,
    })
}

/// Returns a camera pose that looks down at `cell`, facing north.
pub(super) fn compute_overhead_pose(level: &Level, cell: IVec2) -> SavedPose {
    let eye_position = [
        cell.x as f32 + 0.5,
        compute_column_top(level.tile(cell)) as f32 + 14.0,
        cell.y as f32 + 2.5,
    ];
    SavedPose { eye_position, yaw: 270.0, pitch: -80.0, is_walking: false }
}

/// Writes the columns of `edited_level` to `voxels`. Given an `old_level`, which must have the same
/// size and legend, it rewrites only the patches that differ.
pub(super) fn write_level_columns(
    edited_level: &EditedLevel,
    old_level: Option<&Level>,
    voxels: &mut Voxels,
) -> Result<(), VoxelLimitError> {
    let level = &*edited_level.level;
    let changed_cells = level.cells_with(|_| true).map(|(cell, _)| cell).filter(|&cell| {
        old_level.is_none_or(|old_level| old_level.tile_index(cell) != level.tile_index(cell))
    });
    let patch_origins: HashSet<IVec2> =
        changed_cells.map(|cell| cell / PATCH_SIZE_CELLS * PATCH_SIZE_CELLS).collect();
    let columns: Vec<_> = level
        .legend()
        .iter()
        .map(|tile| TileColumn {
            top_y: compute_column_top(tile),
            block_number: 2 * edited_level.get_block_for_symbol(tile.symbol).0 - 1,
            has_marker: has_marker(tile),
        })
        .collect();
    let compute_block = |position: IVec3| {
        let column = &columns[level.tile_index(position.xz())];
        if (column.top_y.min(GROUND_Y)..=column.top_y).contains(&position.y) {
            Block(column.block_number)
        } else if column.has_marker && position.y == column.top_y + 1 {
            Block(column.block_number + 1)
        } else {
            Block::AIR
        }
    };
    let column_tops = columns.iter().map(|column| column.top_y);
    let min_y = column_tops.clone().fold(GROUND_Y, i32::min);
    let max_y = column_tops.fold(GROUND_Y, i32::max) + 1;
    for min_cell in patch_origins {
        let max_cell = (min_cell + PATCH_SIZE_CELLS).min(level.size()) - 1;
        let region =
            Region::from_corners(min_cell.extend(min_y).xzy(), max_cell.extend(max_y).xzy());
        VoxelEdit::from_fn(region, compute_block)?.apply_to_voxels(voxels)?;
    }
    Ok(())
}

/// Returns the top-face centre and the symbol of each marker within `radius` cells of `position` on
/// both the X and Z axes.
pub(crate) fn find_markers_near(
    edited_level: &EditedLevel,
    position: Vec3,
    radius: i32,
) -> impl Iterator<Item = (Vec3, char)> {
    edited_level
        .iter_cells_in_region(Region::at(position.as_ivec3()).grown(radius))
        .map(|cell| (cell, edited_level.level.tile(cell)))
        .filter(|(_, tile)| has_marker(tile))
        .map(|(cell, tile)| {
            let top_y = compute_column_top(tile) as f32 + 2.0;
            ((cell.as_vec2() + 0.5).extend(top_y).xzy(), tile.symbol)
        })
}

fn has_marker(tile: &Tile) -> bool {
    let has_triggers = tile.triggers != default();
    tile.is_start
        || tile.has_thing_or_light()
        || tile.door.is_some()
        || tile.grate_texture.is_some()
        || has_triggers
}

/// Returns the Y coordinate of the top block of the column for `tile`, excluding its marker.
pub(super) fn compute_column_top(tile: &Tile) -> i32 {
    if tile.solid {
        GROUND_Y + WALL_HEIGHT_BLOCKS
    } else {
        GROUND_Y + (tile.floor * BLOCKS_PER_HEIGHT_UNIT).round() as i32
    }
}
