//! Serialises a block world as a `.vox` file.

use std::{collections::BTreeMap, ops::Range};

use bevy::prelude::*;
use dot_vox::{Dict, DotVoxData, Model, SceneNode, ShapeModel, Size, Voxel};

use crate::{
    formats::Gallery,
    storage::{Diagnostic, Source},
    world::{BlockKinds, ModelPalette, Region, Voxels},
};

/// The maximum side length of one model, in voxels. A larger world is split into several models.
const MAX_MODEL_SIDE: i32 = 256;
/// The byte range of the MAIN chunk's children length, which counts all bytes after this field.
const CHILDREN_LENGTH_RANGE: Range<usize> = 16..20;

/// Checks, before any serialisation, that `block_count` blocks can fit in a loadable `.vox` file.
///
/// # Errors
///
/// Returns an error if the voxel data alone would exceed the size limit of [`Source::read`].
pub fn check_vox_size(block_count: u64) -> Result<(), Diagnostic> {
    const BYTES_PER_VOXEL: u64 = 4;
    let byte_count = block_count.saturating_mul(BYTES_PER_VOXEL);
    Source::check_size("model.vox", byte_count).map_err(|diagnostic| {
        Diagnostic::new(format!("a .vox file of {block_count} blocks would be {diagnostic}"))
    })
}

/// Serialises `voxels` as a MagicaVoxel model.
///
/// Returns the file content, and the number of colours that were approximated by the nearest of the
/// 255 most frequent. A textured block is exported as the mean colour of its texture, which is
/// looked up in `kinds` and `gallery`.
pub fn write_vox(voxels: &Voxels, kinds: &BlockKinds, gallery: &Gallery) -> (Vec<u8>, usize) {
    let (palette, approximated_count) =
        super::palette::build_export_palette(voxels, kinds, gallery);
    let bounds = voxels
        .compute_bounds()
        .into_iter()
        .chain(voxels.min_export_bounds)
        .reduce(Region::compute_union);
    let scene_size = bounds.map_or(IVec3::ONE, |bounds| bounds.size().xzy());
    let origin = bounds.map_or(IVec3::ZERO, |bounds| bounds.min.with_z(bounds.max.z));
    let mut voxels_by_model: BTreeMap<[i32; 3], Vec<Voxel>> = BTreeMap::new();
    for (position, block) in voxels.iter_blocks() {
        let offset = position - origin;
        let scene_position = IVec3::new(offset.x, -offset.z, offset.y);
        let [x, y, z] = (scene_position % MAX_MODEL_SIDE).as_u8vec3().into();
        voxels_by_model.entry((scene_position / MAX_MODEL_SIDE).into()).or_default().push(Voxel {
            x,
            y,
            z,
            i: palette.colour_indices.get(usize::from(block.0) - 1).copied().unwrap_or(0),
        });
    }
    // The models at opposite corners define the scene bounds, so write them even if they are empty.
    for corner in [IVec3::ZERO, scene_size - 1] {
        voxels_by_model.entry((corner / MAX_MODEL_SIDE).into()).or_default();
    }

    let create_transform_node = |child_id, translation: IVec3| SceneNode::Transform {
        attributes: Dict::default(),
        frames: vec![dot_vox::Frame::new(Dict::from_iter([(
            "_t".to_owned(),
            format!("{} {} {}", translation.x, translation.y, translation.z),
        )]))],
        child: child_id,
        layer_id: if child_id == 1 { u32::MAX } else { 0 },
    };
    let children = (0..voxels_by_model.len() as u32).map(|model_id| 2 + 2 * model_id).collect();
    let mut nodes = vec![
        create_transform_node(1, IVec3::ZERO),
        SceneNode::Group { attributes: Dict::default(), children },
    ];
    let mut models = Vec::new();
    for (model_id, (model_coordinates, voxels)) in (0..).zip(voxels_by_model) {
        let min_corner = IVec3::from(model_coordinates) * MAX_MODEL_SIDE;
        let model_size = (scene_size - min_corner).min(IVec3::splat(MAX_MODEL_SIDE));
        let translation = min_corner + model_size / 2 - (scene_size / 2).with_z(0);
        nodes.push(create_transform_node(3 + 2 * model_id, translation));
        let shape = ShapeModel { model_id, attributes: Dict::default() };
        nodes.push(SceneNode::Shape { attributes: Dict::default(), models: vec![shape] });
        models.push(Model {
            size: Size { x: model_size.x as u32, y: model_size.y as u32, z: model_size.z as u32 },
            voxels,
        });
    }

    let document = DotVoxData {
        version: 150,
        index_map: dot_vox::DEFAULT_INDEX_MAP.to_vec(),
        models,
        palette: palette
            .colours
            .iter()
            .map(|&[r, g, b, a]| dot_vox::Color { r, g, b, a })
            .collect(),
        materials: Vec::new(),
        scenes: nodes,
        layers: vec![dot_vox::Layer { attributes: Dict::default() }],
    };
    let mut bytes = Vec::new();
    document.write_vox(&mut bytes).expect("writing to memory cannot fail");
    append_palette_chunks(&mut bytes, &palette);
    (bytes, approximated_count)
}

/// Appends the IMAP and MATL chunks of `palette` to `bytes`. `dot_vox` omits IMAP, and writes MATL
/// properties in a non-deterministic order.
fn append_palette_chunks(bytes: &mut Vec<u8>, palette: &ModelPalette) {
    let encode_u32 = |value: usize| (value as u32).to_le_bytes();
    let mut append_chunk = |id: &[u8; 4], content: &[u8]| {
        bytes.extend([id, &encode_u32(content.len())[..], &encode_u32(0), content].concat());
    };
    palette.index_map.iter().for_each(|index_map| append_chunk(b"IMAP", index_map));
    for (&colour_id, properties) in &palette.material_properties {
        let mut content = [encode_u32(colour_id as usize), encode_u32(properties.len())].concat();
        for text in properties.iter().flat_map(|(key, value)| [key, value]) {
            content.extend([&encode_u32(text.len()), text.as_bytes()].concat());
        }
        append_chunk(b"MATL", &content);
    }
    let children_length = encode_u32(bytes.len() - CHILDREN_LENGTH_RANGE.end);
    bytes[CHILDREN_LENGTH_RANGE].copy_from_slice(&children_length);
}
