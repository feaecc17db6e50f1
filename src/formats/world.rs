//! The `.world` format, in which the builder saves block worlds.
//!
//! It is a [`PackedFormat`]. For each chunk, the body contains the chunk coordinates in three
//! bytes, then 4096 block IDs as little-endian `u16`, with x varying fastest and y slowest.
//!
//! Version 1 has no glass, no export bounds, no model palette and no block ID above 1023.

use std::{path::Path, sync::Arc};

use bevy::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, de::Error};

use crate::{
    storage::{
        Diagnostic, FileError, FileKind, Source,
        packed::{PackedFormat, create_corruption_error},
    },
    world::{Block, CHUNK_SIZE, Chunk, Material, ModelPalette, Region, Voxels},
};

const WORLD_FORMAT: PackedFormat<WorldHeader> = PackedFormat::new("world", 2);
const CHUNK_RECORD_BYTES: usize = 3 + 2 * CHUNK_SIZE.pow(3) as usize;

/// The saved position, orientation and movement mode of the player in a block world.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedPose {
    /// The camera position in world coordinates, in blocks.
    #[serde(rename = "eye")]
    pub eye_position: [f32; 3],
    /// The horizontal view angle, in degrees.
    pub yaw: f32,
    /// The vertical view angle, in degrees.
    pub pitch: f32,
    /// Whether gravity applies to the player.
    #[serde(rename = "walking")]
    pub is_walking: bool,
}

/// The content of a `.world` file: the blocks, the world name and the view settings.
#[derive(Clone)]
pub struct SavedWorld {
    /// The display name of the world.
    pub name: String,
    /// The last pose of the player, or `None` if the world has never been played.
    pub pose: Option<SavedPose>,
    /// The view distance in blocks, or `None` if it has not been set.
    pub view_distance: Option<f32>,
    /// The blocks and materials of the world.
    pub voxels: Voxels,
}

/// The JSON metadata of a `.world` file, which can be read without decompressing the blocks.
#[derive(Serialize, Deserialize)]
pub struct WorldHeader {
    /// The display name of the world.
    pub name: String,
    /// The number of non-air blocks in the world.
    #[serde(rename = "blocks")]
    pub block_count: u64,
    pose: Option<SavedPose>,
    view_distance: Option<f32>,
    #[serde(deserialize_with = "deserialise_materials")]
    materials: Vec<Material>,
    #[serde(rename = "chunks")]
    chunk_count: usize,
    #[serde(rename = "canvas")]
    min_export_bounds: Option<Region>,
    model_palette: Option<Arc<ModelPalette>>,
}

/// Deserialises the material list. Returns an error if it exceeds [`Voxels::MAX_MATERIALS`].
fn deserialise_materials<'de, D: Deserializer<'de>>(
    deserialiser: D,
) -> Result<Vec<Material>, D::Error> {
    let materials = Vec::deserialize(deserialiser)?;
    let limit = Voxels::MAX_MATERIALS;
    match materials.len() <= limit {
        true => Ok(materials),
        false => Err(D::Error::custom(format!("more than the limit of {limit} materials"))),
    }
}

impl WorldHeader {
    /// Returns whether the world has minimum export bounds, which the import of a `.vox` model
    /// sets.
    pub fn is_from_model(&self) -> bool {
        self.min_export_bounds.is_some()
    }

    /// Reads only the header of the `.world` file at `path`, which is sufficient to list worlds.
    ///
    /// # Errors
    ///
    /// Returns an error if the file cannot be read, is not a world, has a newer version or has a
    /// corrupt header.
    pub fn read_from_file(path: &Path) -> Result<Self, Diagnostic> {
        WORLD_FORMAT.read_header(path)
    }
}

impl SavedWorld {
    /// The [`FileKind`] of `.world` files.
    pub const FILE_KIND: &dyn FileKind = &WORLD_FORMAT;

    /// Serialises the world in the `.world` format.
    pub fn to_bytes(&self) -> Vec<u8> {
        let header = WorldHeader {
            name: self.name.clone(),
            block_count: self.voxels.block_count(),
            pose: self.pose,
            view_distance: self.view_distance,
            materials: self.voxels.materials().to_vec(),
            chunk_count: self.voxels.iter_chunks().count(),
            min_export_bounds: self.voxels.min_export_bounds,
            model_palette: self.voxels.model_palette.clone(),
        };
        WORLD_FORMAT.encode_file(&header, |body| {
            self.voxels.iter_chunks().try_for_each(|(chunk_coordinates, chunk)| {
                body.write_all(&chunk_coordinates.as_u8vec3().to_array())?;
                body.write_all(chunk.blocks.map(|block| block.0.to_le_bytes()).as_flattened())
            })
        })
    }

    /// Returns whether `file` has the extension `.world` or `.vox`.
    pub fn is_voxel_file(file: &Source) -> bool {
        file.has_extension("world") || file.has_extension("vox")
    }

    /// Parses `file` as a MagicaVoxel model if its extension is `.vox`, and otherwise as a world.
    ///
    /// # Errors
    ///
    /// Returns an error if `file` is in another format, is corrupt, has an unsupported version or
    /// exceeds the limits of [`Voxels`].
    pub fn from_source(file: &Source) -> Result<Self, FileError> {
        match file.has_extension("vox") {
            true => Ok(Self {
                name: file.stem(),
                pose: None,
                view_distance: None,
                voxels: super::read_vox(file)?,
            }),
            false => Self::from_bytes(&file.bytes)
                .map_err(|diagnostic| diagnostic.into_file_error(&file.path)),
        }
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self, Diagnostic> {
        let (header, mut body) = WORLD_FORMAT.open_reader(bytes)?;
        let mut voxels = Voxels::default();
        voxels.min_export_bounds = header.min_export_bounds.map(|Region { min, max }| {
            let clamp_corner = |corner: IVec3| corner.clamp(Voxels::BOUNDS.min, Voxels::BOUNDS.max);
            Region::from_corners(clamp_corner(min), clamp_corner(max))
        });
        voxels.model_palette = header.model_palette;
        let material_blocks =
            header.materials.into_iter().map(|material| voxels.add_material(material));
        let blocks_by_id: Vec<Block> = [Block::AIR].into_iter().chain(material_blocks).collect();
        for _ in 0..header.chunk_count {
            let record = body.read_bytes(CHUNK_RECORD_BYTES)?;
            let chunk_coordinates = IVec3::from([0, 1, 2].map(|axis| i32::from(record[axis])));
            let (encoded_ids, _) = record[3..].as_chunks();
            let mut block_ids = encoded_ids.iter().map(|&id| usize::from(u16::from_le_bytes(id)));
            let read_next_block = |_| {
                block_ids.next().and_then(|id| blocks_by_id.get(id)).copied().unwrap_or_default()
            };
            voxels
                .replace_blocks(Chunk::block_bounds(chunk_coordinates), read_next_block)
                .map_err(Diagnostic::new)?;
        }
        body.verify_end_of_body()?;
        if voxels.block_count() != header.block_count {
            return Err(create_corruption_error(format!(
                "found {} blocks, but the header declares {}",
                voxels.block_count(),
                header.block_count
            )));
        }
        Ok(Self {
            name: header.name,
            pose: header.pose,
            view_distance: header.view_distance,
            voxels,
        })
    }
}
