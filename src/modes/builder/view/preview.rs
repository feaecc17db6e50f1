//! Draws a translucent preview of the blocks that the place action would add.

use bevy::prelude::*;

use super::{WorldView, draw_blocks, draw_outlines};
use crate::{
    canvas::Picture,
    engine::GameSystems,
    modes::builder::{
        MODE,
        camera::{cursor::BlockCursor, pilot::Pilot, target::Target},
        document::{appearance::WorldAppearance, edited_level::EditedLevel},
        tools::{hotbar::Hotbar, selection::BlockSelection},
    },
    render::{BlockRenderer, Viewpoint},
    world::{Block, Region, VoxelEdit, Voxels},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        Update,
        draw_preview
            .run_if(not(resource_exists::<EditedLevel>))
            .in_set(MODE.set(GameSystems::DrawWorld))
            .after(draw_blocks)
            .before(draw_outlines),
    );
}

const PREVIEW_OPACITY: f32 = 0.6;

// Above these volumes, only the outline is drawn. A box has the lower limit because its preview is
// rebuilt whenever its size changes.
const MAX_BOX_PREVIEW_BLOCKS: u64 = 100_000;
const MAX_PASTE_PREVIEW_BLOCKS: u64 = 1_000_000;

/// The preview's blocks, stored at the origin of a separate voxel grid. The preview is positioned
/// by offsetting the viewpoint, so moving it requires no remeshing.
struct PreviewCache {
    /// The preview's size and its fill block, which is `None` for a floating selection.
    key: (IVec3, Option<Block>),
    voxels: Voxels,
    renderer: BlockRenderer,
}

fn draw_preview(
    voxels: Res<Voxels>,
    target: Res<Target>,
    selection: Res<BlockSelection>,
    hotbar: Res<Hotbar>,
    appearance: Res<WorldAppearance>,
    mut world_view: ResMut<WorldView>,
    pilot: Single<(&Pilot, Has<BlockCursor>)>,
    mut picture: ResMut<Picture>,
    mut cache: Local<Option<PreviewCache>>,
) {
    let (pilot, has_cursor) = *pilot;
    let is_placeable = (target.hit.is_some() || voxels.block_count() == 0)
        && !pilot.occupied_region().contains_position(target.placement_position);
    let single_block_region =
        (has_cursor || is_placeable).then_some(Region::at(target.placement_position));
    let paste_region = selection.compute_paste_region(target.placement_position);
    let fill_block = paste_region.is_none().then(|| hotbar.selected().block);
    let max_volume =
        if paste_region.is_some() { MAX_PASTE_PREVIEW_BLOCKS } else { MAX_BOX_PREVIEW_BLOCKS };
    let region = paste_region
        .or(target.box_region())
        .or(single_block_region)
        .filter(|region| region.volume() <= max_volume);
    let key = region.map(|region| (region.size(), fill_block));
    cache.take_if(|cache| {
        Some(cache.key) != key || selection.is_changed() || appearance.is_changed()
    });
    let Some((region, key)) = region.zip(key) else { return };

    let cache = cache.get_or_insert_with(|| {
        let floating = selection.floating.as_ref();
        let mut preview_voxels = Voxels::default();
        let compute_block = |offset| {
            floating.map_or(hotbar.selected().block, |floating| floating.blocks.get(offset))
        };
        // The volume is far below the voxel limits. An error would only leave the preview empty.
        _ = VoxelEdit::from_fn(Region::from_min_size(IVec3::ZERO, region.size()), compute_block)
            .and_then(|edit| edit.apply_to_voxels(&mut preview_voxels));
        let mut renderer =
            BlockRenderer::new(&appearance.block_appearances, appearance.view_distance);
        renderer.casts_shadows = false;
        renderer.meshing_time_budget = world_view.renderer.meshing_time_budget / 2;
        PreviewCache { key, voxels: preview_voxels, renderer }
    });
    let viewpoint = Viewpoint {
        position: world_view.viewpoint.position - region.min.as_vec3(),
        ..world_view.viewpoint
    };
    cache.renderer.draw_translucent_voxels(
        &mut picture,
        &cache.voxels,
        &viewpoint,
        PREVIEW_OPACITY,
    );
    world_view.has_pending_meshes |= !cache.renderer.is_frame_complete();
}
