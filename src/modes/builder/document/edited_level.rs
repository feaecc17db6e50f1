//! The maze level that is open in the editor, and the mapping between its symbols and blocks.

use std::{path::PathBuf, sync::Arc};

use bevy::prelude::*;

use crate::{
    formats::{LevelFileKind, LevelReader, LevelText},
    storage::{Diagnostic, FileError, Source},
    world::{Block, DoorType, Level, Region, Tile},
};

const MAX_SIDE_CELLS: i32 = 1024;

/// The level in the editor. This resource is absent while a block world is open.
#[derive(Resource)]
pub(crate) struct EditedLevel {
    pub text: LevelText,
    /// The result of parsing `text`.
    pub level: Arc<Level>,
    /// A counter that each text change increments, to detect a stale level check.
    pub revision: u32,
    /// The source cell of the wire that the player is connecting, if any.
    pub wire_source: Option<IVec2>,
    path: PathBuf,
    file_kind: Arc<LevelFileKind>,
}

/// The source of an edited level, which determines where and when it is saved.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LevelOrigin {
    /// A native level file, which is saved in place.
    ExistingFile,
    /// A new level, which is saved to the home directory immediately.
    Created,
    /// A maze in an external format, which is saved to the home directory after the first edit.
    Imported,
    /// A file that is empty or does not exist. The player is prompted to create it.
    MissingFile,
}

/// A copy of the edited level's text, for the writer thread to save.
pub(crate) struct LevelSnapshot {
    pub text: LevelText,
    pub file_kind: Arc<LevelFileKind>,
}

impl EditedLevel {
    /// Parses `file` for editing. Fails if it is invalid or a side exceeds [`MAX_SIDE_CELLS`].
    pub fn from_source(file: &Source, reader: LevelReader) -> Result<Self, FileError> {
        let level = parse_level(file, reader)?;
        Ok(Self {
            text: LevelText::new(file)?,
            level: Arc::new(level),
            revision: 0,
            wire_source: None,
            path: file.path.clone(),
            file_kind: Arc::new(reader.create_file_kind(&file.path)),
        })
    }

    /// Replaces the level with `text`, increments `revision`, and clears `wire_source` if the size
    /// changes. If `text` is invalid, returns the error and changes nothing.
    pub fn set_text(&mut self, mut text: LevelText, reader: LevelReader) -> Result<(), Diagnostic> {
        let to_source = |text: &LevelText| Source::named(&self.path, text.to_bytes());
        // An empty header prevents a headerless grid from being detected as an external format.
        if LevelReader::is_external_format(&to_source(&text)) {
            text = text.with_header("");
        }
        let level = parse_level(&to_source(&text), reader).map_err(|error| error.diagnostic)?;
        // A resize can shift cell coordinates, which invalidates a pending wire.
        self.wire_source.take_if(|_| level.size() != self.level.size());
        self.text = text;
        self.level = Arc::new(level);
        self.revision += 1;
        Ok(())
    }

    pub fn to_snapshot(&self) -> LevelSnapshot {
        LevelSnapshot { text: self.text.clone(), file_kind: self.file_kind.clone() }
    }

    pub fn to_source(&self) -> Source {
        Source::named(&self.path, self.text.to_bytes())
    }

    /// Returns the hotbar block that represents `symbol`: its legend index plus 1.
    pub fn get_block_for_symbol(&self, symbol: char) -> Block {
        Block(self.level.find_legend_tile(symbol).legend_index as u16 + 1)
    }

    /// Returns the symbol that the hotbar's `block` represents. Air maps to the floor symbol `.`.
    pub fn get_symbol_for_block(&self, block: Block) -> char {
        let index = usize::from(block.0).checked_sub(1);
        index.and_then(|index| self.level.legend().get(index)).map_or('.', |tile| tile.symbol)
    }

    /// Returns the hotbar block that represents the symbol in `cell`.
    pub fn block_at(&self, cell: IVec2) -> Block {
        self.get_block_for_symbol(self.level.tile(cell).symbol)
    }

    /// Iterates over the grid cells inside the projection of `region` onto the XZ plane.
    pub fn iter_cells_in_region(&self, region: Region) -> impl Iterator<Item = IVec2> + use<> {
        let grid = Region::from_min_size(IVec3::ZERO, self.level.size().extend(1).xzy());
        let projection = Region { min: region.min.with_y(0), max: region.max.with_y(0) };
        projection.compute_intersection(grid).positions().map(|position| position.xz())
    }
}

fn parse_level(file: &Source, reader: LevelReader) -> Result<Level, FileError> {
    let level = reader.read(file, default())?;
    if level.size().max_element() > MAX_SIDE_CELLS {
        let message = format!("larger than the builder's limit of {MAX_SIDE_CELLS} cells a side");
        return Err(Diagnostic::new(message).into_file_error(&file.path));
    }
    Ok(level)
}

/// Returns a short label for `tile`, such as "red door" or "stone wall".
pub(crate) fn describe_tile(tile: &Tile) -> String {
    match (tile.is_start, &tile.thing, tile.door) {
        (true, ..) => "start".to_owned(),
        (_, Some(kind), _) => kind.format_label(),
        (.., Some(DoorType::Plain)) => "door".to_owned(),
        (.., Some(DoorType::Secret)) => "secret wall".to_owned(),
        (.., Some(DoorType::Locked(key))) => format!("{key} door"),
        _ if tile.damage_per_second > 0 => format!("{} hazard", tile.floor_texture),
        _ if tile.is_switch() => "lever".to_owned(),
        _ if tile.triggers.teleport.is_some() => "teleporter".to_owned(),
        _ if tile.plate_signal().is_some() => "plate".to_owned(),
        _ if let Some(grate) = &tile.grate_texture => grate.clone(),
        _ if tile.solid => format!("{} wall", tile.side_texture),
        _ if tile.floor != 0.0 => format!("{} at {}", tile.floor_texture, tile.floor),
        _ => format!("{} floor", tile.floor_texture),
    }
}
