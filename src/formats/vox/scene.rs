//! Flattens the scene graph of a `.vox` file into translated and rotated model instances.

use std::collections::HashSet;

use bevy::{
    math::{I64Vec3, U8Vec3},
    prelude::*,
};

use super::chunks::{VoxDictionary, VoxDocument, VoxModel, VoxNode};
use crate::{
    storage::Diagnostic,
    world::{Region, VoxelLimitError},
};

/// The maximum number of node visits in one traversal. A small file can reference the same nodes
/// exponentially often.
const MAX_NODE_VISITS: usize = 1 << 20;
const MAX_VOXEL_COUNT: usize = 1 << 26;
const ROOT_NODE_ID: u32 = 0;
/// The first format version in which the earlier of two overlapping models takes precedence.
const FIRST_MODEL_PRECEDENCE_VERSION: u32 = 200;

/// An axis-aligned rotation, followed by a translation.
#[derive(Clone, Copy)]
struct VoxTransform {
    rotation_rows: [I64Vec3; 3],
    translation: I64Vec3,
}

impl VoxTransform {
    const IDENTITY: Self = Self { rotation_rows: I64Vec3::AXES, translation: I64Vec3::ZERO };

    fn rotate_vector(&self, vector: I64Vec3) -> I64Vec3 {
        self.rotation_rows.map(|row| row.dot(vector)).into()
    }

    /// Returns the transform that applies the child transform in `frame` first, and then `self`.
    fn compose_with_frame(&self, frame: &VoxDictionary) -> Result<Self, Diagnostic> {
        let components = frame.get("_t").unwrap_or("0 0 0").split_whitespace();
        let Ok(&[x, y, z]) = components.map(str::parse).collect::<Result<Vec<i32>, _>>().as_deref()
        else {
            return Err(Diagnostic::new("invalid translation in the scene graph"));
        };
        let child_translation = IVec3::new(x, y, z).into();
        // Bits 0-1 and 2-3 are the non-zero columns of matrix rows 0 and 1. Bits 4-6 are the signs
        // of the three rows.
        let bits = frame.get("_r").map_or(Some(4), |text| text.trim().parse::<usize>().ok());
        let child_rows = match bits.map(|bits| (bits & 3, bits >> 2 & 3, bits)) {
            Some((column_0 @ ..3, column_1 @ ..3, bits)) if column_0 != column_1 => {
                let build_row = |row_index: usize, column: usize| {
                    I64Vec3::AXES[column] * if bits >> (4 + row_index) & 1 == 1 { -1 } else { 1 }
                };
                let column_2 = 3 - column_0 - column_1;
                [build_row(0, column_0), build_row(1, column_1), build_row(2, column_2)]
            }
            _ => return Err(Diagnostic::new("invalid rotation in the scene graph")),
        };
        Ok(Self {
            rotation_rows: self
                .rotation_rows
                .map(|row| child_rows[0] * row.x + child_rows[1] * row.y + child_rows[2] * row.z),
            translation: self.rotate_vector(child_translation) + self.translation,
        })
    }
}

/// A model with its transform in the scene.
pub(super) struct ModelInstance<'a> {
    model: &'a VoxModel<'a>,
    transform: VoxTransform,
}

impl ModelInstance<'_> {
    /// Yields the position, in world axes, and the palette index of each non-empty voxel.
    pub fn iter_voxels(&self) -> impl Iterator<Item = (IVec3, usize)> {
        self.model.voxels.iter().filter_map(|&[x, y, z, colour_id]| {
            let position = self.transform_position(U8Vec3::new(x, y, z).into());
            Some((position, usize::from(colour_id).checked_sub(1)?))
        })
    }

    /// Computes the declared bounding box of the model, including empty space, in world axes.
    pub fn compute_bounds(&self) -> Region {
        let max_corner = self.model.size.saturating_sub(UVec3::ONE);
        Region::from_corners(
            self.transform_position(UVec3::ZERO),
            self.transform_position(max_corner),
        )
    }

    fn transform_position(&self, model_position: UVec3) -> IVec3 {
        // The rotation applies to the centre of the voxel, so compute it in half-voxel units.
        let centre = (model_position.as_i64vec3() - (self.model.size / 2).as_i64vec3()) * 2 + 1;
        let rotated_position = self.transform.rotate_vector(centre) >> 1_i64;
        let scene_position = (rotated_position + self.transform.translation).as_ivec3();
        IVec3::new(scene_position.x, scene_position.z, -scene_position.y)
    }
}

/// Returns the visible model instances of `document`. Where two overlap, the later one in the
/// result takes precedence.
pub(super) fn collect_instances<'a>(
    document: &'a VoxDocument,
) -> Result<Vec<ModelInstance<'a>>, Diagnostic> {
    if document.nodes.is_empty() {
        let first_model = document.models.first();
        return Ok(Vec::from_iter(
            first_model.map(|model| ModelInstance { model, transform: VoxTransform::IDENTITY }),
        ));
    }
    let create_reference_error = |item_type: &str, id: u32| {
        Diagnostic::new(format!("the scene graph references missing {item_type} {id}"))
    };
    let mut instances = Vec::new();
    let mut voxel_count = 0;
    let mut visit_count = 0;
    // The node IDs from the root to the current node. The set is for cycle detection.
    let mut ancestors = Vec::new();
    let mut ancestor_set = HashSet::new();
    let mut stack = vec![(ROOT_NODE_ID, 0, VoxTransform::IDENTITY)];
    while let Some((node_id, depth, transform)) = stack.pop() {
        ancestors.drain(depth..).for_each(|finished_id| _ = ancestor_set.remove(&finished_id));
        if !ancestor_set.insert(node_id) {
            return Err(Diagnostic::new("the scene graph contains a cycle"));
        }
        ancestors.push(node_id);
        match document.nodes.get(&node_id).ok_or_else(|| create_reference_error("node", node_id))? {
            VoxNode::Transform { child_id, is_hidden, layer_id, frame } => {
                if !is_hidden && document.hidden_layers.get(layer_id) != Some(&true) {
                    stack.push((*child_id, depth + 1, transform.compose_with_frame(frame)?));
                }
            }
            VoxNode::Group { child_ids } => {
                stack.extend(child_ids.iter().rev().map(|&id| (id, depth + 1, transform)));
            }
            VoxNode::Shape { model_id: None } => {}
            VoxNode::Shape { model_id: Some(model_id) } => {
                let model = document.models.get(*model_id as usize);
                let model = model.ok_or_else(|| create_reference_error("model", *model_id))?;
                if transform.translation.abs().max_element() > 1 << 24 {
                    return Err(Diagnostic::new(VoxelLimitError::SideTooLong));
                }
                voxel_count += model.voxels.len();
                instances.push(ModelInstance { model, transform });
            }
        }
        visit_count += 1;
        if visit_count + stack.len() > MAX_NODE_VISITS || voxel_count > MAX_VOXEL_COUNT {
            return Err(Diagnostic::new(format!(
                "the scene exceeds the limit of {MAX_NODE_VISITS} nodes or {MAX_VOXEL_COUNT} voxels"
            )));
        }
    }
    if document.version >= FIRST_MODEL_PRECEDENCE_VERSION {
        instances.reverse();
    }
    Ok(instances)
}
