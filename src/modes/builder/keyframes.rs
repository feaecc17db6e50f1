//! The builder's state in replay keyframes.
//!
//! A saved run omits the blocks, which are stored in the world file. A replay has no such file, so
//! each keyframe also stores the difference from the generated world.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    MODE,
    document::history::EditHistory,
    key_repeat::ActionRepeater,
    tools::{appearance::rebuild_hotbar_and_materials, selection::BlockSelection},
};
use crate::{
    engine::{RegisterRunResource, RegisterSaved},
    world::{Material, VoxelEdit, Voxels},
};

pub(super) fn plugin(app: &mut App) {
    // Entries are restored in key order. "blocks" precedes "hotbar", which needs the materials.
    app.register_run_resource::<InitialWorld>().register_saved(MODE).in_keyframes(
        "blocks",
        capture_keyframe,
        restore_keyframe,
    );
}

/// The limit on run-length-encoded block runs in a keyframe's edits and undo history. A larger
/// keyframe could not be deserialised within one frame, so it is skipped and a seek starts from an
/// earlier one.
const MAX_BLOCK_RUNS: usize = 200_000;
/// The limit on the blocks in each selection buffer, for the same reason as [`MAX_BLOCK_RUNS`].
const MAX_BUFFER_BLOCKS: usize = 1_000_000;

/// The generated world and the eye position at the start of a replay.
#[derive(Resource, Clone)]
pub(super) struct InitialWorld {
    pub voxels: Voxels,
    pub eye_position: Vec3,
}

#[derive(Serialize, Deserialize)]
struct BuilderKeyframe {
    materials: Vec<Material>,
    /// The edits that transform the [`InitialWorld`] into the current world.
    edits: Vec<VoxelEdit>,
    #[serde(rename = "repeats")]
    repeater: ActionRepeater,
}

fn capture_keyframe(world: &World) -> Result<BuilderKeyframe> {
    let voxels = world.resource::<Voxels>();
    let initial_world =
        world.get_resource::<InitialWorld>().ok_or("the world was not generated")?;
    let remaining_runs = MAX_BLOCK_RUNS
        .checked_sub(world.resource::<EditHistory>().count_block_runs())
        .ok_or("the undo history exceeds MAX_BLOCK_RUNS")?;
    (world.resource::<BlockSelection>().max_buffer_volume() <= MAX_BUFFER_BLOCKS)
        .ok_or("the clipboard exceeds MAX_BUFFER_BLOCKS")?;
    let edits = voxels.compute_edits_since(&initial_world.voxels)?;
    (edits.iter().map(VoxelEdit::run_count).sum::<usize>() <= remaining_runs)
        .ok_or("the edits and the undo history exceed MAX_BLOCK_RUNS")?;
    Ok(BuilderKeyframe {
        materials: voxels.materials().to_vec(),
        edits,
        repeater: world.resource::<ActionRepeater>().clone(),
    })
}

fn restore_keyframe(keyframe: BuilderKeyframe, world: &mut World) -> Result {
    let mut voxels = world.resource_mut::<Voxels>();
    for material in keyframe.materials {
        voxels.block_of(material);
    }
    for edit in keyframe.edits {
        edit.apply_to_voxels(&mut voxels)?;
    }
    world.insert_resource(keyframe.repeater);
    Ok(world.run_system_cached(rebuild_hotbar_and_materials)?)
}
