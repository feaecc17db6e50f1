//! Converts a `.vox` file to a block world.

use std::{cmp::Reverse, sync::Arc};

use bevy::prelude::*;

use super::{
    chunks::VoxDocument,
    scene::{self, ModelInstance},
};
use crate::{
    canvas::Rgb,
    storage::{Diagnostic, FileError, Source},
    world::{Block, Material, ModelPalette, Region, VoxelLimitError, Voxels},
};

/// The world position of the bottom centre of an imported model, if the model fits there. It is
/// above y = 0 so that the player can build below the model.
const IMPORT_ORIGIN: IVec3 = IVec3::new(512, 32, 512);

/// Parses `file` as a MagicaVoxel model, including its palette and scene graph.
///
/// Only the first frame of an animation is imported.
///
/// # Errors
///
/// Returns an error if `file` is not a valid `.vox` file, uses Teardown compression, or exceeds the
/// limits of [`Voxels`].
pub fn read_vox(file: &Source) -> Result<Voxels, FileError> {
    decode_voxels(&file.bytes).map_err(|diagnostic| diagnostic.into_file_error(&file.path))
}

fn decode_voxels(bytes: &[u8]) -> Result<Voxels, Diagnostic> {
    let document = VoxDocument::from_bytes(bytes)?;
    let instances = scene::collect_instances(&document)?;
    let iter_scene_voxels = || instances.iter().flat_map(ModelInstance::iter_voxels);
    let mut voxel_counts = [0; 256];
    let occupied_bounds = iter_scene_voxels()
        .inspect(|&(_, palette_index)| voxel_counts[palette_index] += 1)
        .map(|(position, _)| Region::at(position))
        .reduce(Region::compute_union);
    let mut voxels = Voxels::default();
    let blocks = import_palette(&mut voxels, document.palette.clone(), voxel_counts);

    // If only empty space makes the scene too large, fall back to the bounds of its voxels.
    let is_within_limit = |region: &Region| region.size().max_element() <= Voxels::SIDE_LENGTH;
    let model_bounds = instances.iter().map(ModelInstance::compute_bounds);
    let scene_bounds = model_bounds.chain(occupied_bounds).reduce(Region::compute_union);
    let Some(scene_bounds) = scene_bounds.filter(is_within_limit).or(occupied_bounds) else {
        return Ok(voxels);
    };
    if !is_within_limit(&scene_bounds) {
        return Err(Diagnostic::new(VoxelLimitError::SideTooLong));
    }
    let occupied_bounds = occupied_bounds.unwrap_or(scene_bounds);
    let offset = IMPORT_ORIGIN - ((occupied_bounds.size() + 1) / 2).with_y(0) - occupied_bounds.min;
    let offset = offset.clamp(-scene_bounds.min, Voxels::BOUNDS.max - scene_bounds.max);
    voxels.min_export_bounds =
        Some(Region::from_min_size(scene_bounds.min + offset, scene_bounds.size()));
    for (position, palette_index) in iter_scene_voxels() {
        voxels.set_block(position + offset, blocks[palette_index]).map_err(Diagnostic::new)?;
    }
    Ok(voxels)
}

/// Adds a material to `voxels` for each used colour of `palette`, in descending order of
/// `voxel_counts`. Returns the block for each palette index.
fn import_palette(
    voxels: &mut Voxels,
    mut palette: ModelPalette,
    voxel_counts: [u32; 256],
) -> [Block; 256] {
    if palette.colours.is_empty() {
        palette.colours = dot_vox::DEFAULT_PALETTE.iter().map(Into::into).collect();
    }
    palette.colours.resize(256, [255; 4]);
    let mut used_indices: Vec<usize> =
        (0..voxel_counts.len()).filter(|&index| voxel_counts[index] > 0).collect();
    used_indices.sort_by_key(|&index| Reverse(voxel_counts[index]));
    let mut blocks = [Block::AIR; _];
    for index in used_indices {
        let [red, green, blue, _] = palette.colours[index];
        let colour = Rgb::new([red, green, blue]);
        let material =
            if palette.is_glass(index) { Material::Glass(colour) } else { Material::Plain(colour) };
        blocks[index] = voxels.add_material(material);
        palette.colour_indices.push(index as u8);
    }
    voxels.model_palette = Some(Arc::new(palette));
    blocks
}
