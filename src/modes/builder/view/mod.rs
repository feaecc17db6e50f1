//! Renders the blocks and the target outlines, and requests a redraw when they change.

mod grid;
mod hotbar;
mod hud;
mod key_hints;
mod mouse;
mod preview;

use std::time::Duration;

use bevy::prelude::*;

use super::{
    MODE,
    camera::{cursor::BlockCursor, pilot::Pilot, slice_plane::SlicePlane, target::Target},
    document::appearance::WorldAppearance,
    level_editor::grid_cursor::is_grid_view_active,
    tools::{hotbar::Hotbar, selection::BlockSelection},
};
use crate::{
    canvas::{Picture, Rgb},
    engine::{Actions, Blend, Facing, GameSystems, LastPosition, Pacing, Phase, Redraw, Settings},
    render::{BlockRenderer, Viewpoint},
    ui::theme::{BLUE, GOLD, GREEN},
    world::{Region, Voxels},
};

pub(super) fn plugin(app: &mut App) {
    app.add_plugins((grid::plugin, hud::plugin, mouse::plugin, preview::plugin))
        .add_systems(
            Update,
            (rebuild_renderer, update_viewpoint_and_request_redraw)
                .chain()
                .in_set(MODE.set(GameSystems::Watch)),
        )
        .add_systems(
            Update,
            (draw_blocks, draw_outlines)
                .chain()
                .run_if(not(is_grid_view_active))
                .in_set(MODE.set(GameSystems::DrawWorld)),
        );
}

/// The first block within this distance below the cursor is outlined, to show the cursor's height.
const MAX_GROUND_MARKER_DISTANCE_BLOCKS: f32 = 64.0;

/// The limit on meshing time per frame under [`Pacing::Live`].
const MESHING_TIME_BUDGET: Duration = Duration::from_millis(3);

/// The block renderer and the interpolated viewpoint of the current frame.
#[derive(Resource)]
struct WorldView {
    renderer: BlockRenderer,
    viewpoint: Viewpoint,
    /// Whether the last frame left chunks unmeshed, so that another redraw is required.
    has_pending_meshes: bool,
}

fn rebuild_renderer(appearance: Res<WorldAppearance>, pacing: Res<Pacing>, mut commands: Commands) {
    if appearance.is_changed() {
        let mut renderer =
            BlockRenderer::new(&appearance.block_appearances, appearance.view_distance);
        if *pacing == Pacing::Live {
            renderer.meshing_time_budget = MESHING_TIME_BUDGET;
        }
        commands.insert_resource(WorldView {
            renderer,
            viewpoint: default(),
            has_pending_meshes: false,
        });
    }
}

/// Interpolates the viewpoint, and requests a redraw if it or any other visible state changed.
fn update_viewpoint_and_request_redraw(
    blend: Res<Blend>,
    settings: Res<Settings>,
    actions: Res<Actions>,
    phase: Res<State<Phase>>,
    voxels: Res<Voxels>,
    target: Res<Target>,
    hotbar: Res<Hotbar>,
    pilot: Single<(&Pilot, &LastPosition, &Facing, Option<&BlockCursor>)>,
    mut world_view: ResMut<WorldView>,
    mut redraw: ResMut<Redraw>,
) {
    let (pilot, last_position, facing, cursor) = *pilot;
    let Vec2 { x: yaw, y: pitch } = facing.blended(**blend);
    let position = match cursor {
        Some(cursor) => cursor.compute_eye_position(yaw, pitch, **blend),
        None => last_position.towards(pilot.eye_position, &blend),
    };
    let viewpoint = Viewpoint { position, yaw, pitch, field_of_view: settings.field_of_view() };
    let has_input = *phase == Phase::Playing && actions.is_any_held();
    if std::mem::replace(&mut world_view.viewpoint, viewpoint) != viewpoint
        || voxels.is_changed()
        || target.is_changed()
        || hotbar.is_changed()
        || has_input
        || std::mem::take(&mut world_view.has_pending_meshes)
    {
        redraw.request();
    }
}

fn draw_blocks(
    voxels: Res<Voxels>,
    slice_plane: Res<SlicePlane>,
    world_view: ResMut<WorldView>,
    mut picture: ResMut<Picture>,
) {
    let WorldView { renderer, viewpoint, has_pending_meshes } = world_view.into_inner();
    renderer.max_visible_layer = slice_plane.max_visible_y();
    renderer.draw_voxels(&mut picture, &voxels, viewpoint);
    *has_pending_meshes = !renderer.is_frame_complete();
}

fn draw_outlines(
    voxels: Res<Voxels>,
    target: Res<Target>,
    selection: Res<BlockSelection>,
    slice_plane: Res<SlicePlane>,
    cursor: Option<Single<&BlockCursor>>,
    world_view: Res<WorldView>,
    mut picture: ResMut<Picture>,
) {
    let renderer = &world_view.renderer;
    let ground_marker = cursor.as_ref().and_then(|cursor| {
        let hit = voxels.slice_at_height(slice_plane.max_visible_y()).cast_ray(
            cursor.position.as_vec3() + 0.5,
            Vec3::NEG_Y,
            MAX_GROUND_MARKER_DISTANCE_BLOCKS,
        )?;
        Some(Region::at(hit.position))
    });
    for (region, colour) in [
        (ground_marker, Rgb::BLACK),
        (selection.region, BLUE),
        (selection.compute_paste_region(target.placement_position), GREEN),
    ] {
        region.inspect(|&region| renderer.draw_outline(&mut picture, region, colour));
    }
    if let Some(cursor) = &cursor {
        renderer.draw_xray_outline(&mut picture, Region::at(cursor.position), Rgb::WHITE);
    }
    match (target.box_region(), target.hit.filter(|_| cursor.is_none())) {
        (Some(region), _) => renderer.draw_outline(&mut picture, region, GOLD),
        (None, Some(hit)) => {
            let is_block_bright = picture
                .get(picture.size() / 2)
                .is_some_and(|(sample, _)| sample.colour().luma() > 150);
            renderer.draw_outline(
                &mut picture,
                Region::at(hit.position),
                if is_block_bright { Rgb::BLACK } else { Rgb::WHITE },
            );
        }
        (None, None) => {}
    }
}
