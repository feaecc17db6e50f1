//! The crosshair, the marker labels, the status bar and the builder's lines in the debug overlay.

use bevy::{math::ops, prelude::*};

use super::{
    WorldView, draw_outlines,
    hotbar::{FOOTER_HEIGHT, draw_slot_numbers_and_separators, draw_swatches},
    key_hints::{GRID_VIEW_HINTS, LEVEL_HINTS, WORLD_HINTS},
};
use crate::{
    canvas::{Picture, Screen},
    engine::{DebugOverlayLines, Facing, GameSystems, Phase, Run},
    modes::builder::{
        MODE,
        camera::{cursor::BlockCursor, pilot::Pilot, slice_plane::SlicePlane, target::Target},
        document::{
            edited_level::EditedLevel,
            state::{DocumentSaveStatus, EditedDocument},
        },
        level_editor::{grid_cursor::is_grid_view_active, voxelisation::find_markers_near},
        tools::{hotbar::Hotbar, selection::BlockSelection},
    },
    ui::{
        StatusBar,
        theme::{BLUE, GOLD, MUTED_TEXT, PANEL_BACKGROUND, RED, TEXT},
    },
    world::{Region, Voxels},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        Update,
        draw_swatches.in_set(MODE.set(GameSystems::DrawWorld)).after(draw_outlines),
    )
    .add_systems(
        Update,
        (
            draw_marker_labels
                .run_if(resource_exists::<EditedLevel>.and_then(not(is_grid_view_active))),
            draw_crosshair,
            draw_slot_numbers_and_separators,
            draw_status_bar_and_banners,
            add_debug_overlay_lines,
        )
            .chain()
            .in_set(MODE.set(GameSystems::DrawHud)),
    );
}

/// Level markers within this distance of the camera, on both the X and Z axes, are labelled with
/// their symbols.
const MAX_LABEL_DISTANCE_BLOCKS: i32 = 40;

fn draw_marker_labels(
    edited_level: Res<EditedLevel>,
    world_view: Res<WorldView>,
    picture: Res<Picture>,
    mut screen: ResMut<Screen>,
) {
    let eye_position = world_view.viewpoint.position;
    let markers = find_markers_near(&edited_level, eye_position, MAX_LABEL_DISTANCE_BLOCKS);
    for (position, symbol) in markers {
        if let Some(projected) = world_view.renderer.project_visible_point(&picture, position) {
            screen.print(
                (projected / Picture::CELL_SIZE).as_ivec2() - IVec2::X,
                &format!(" {symbol} "),
                TEXT,
                PANEL_BACKGROUND,
            );
        }
    }
}

fn draw_crosshair(cursors: Query<(), With<BlockCursor>>, mut screen: ResMut<Screen>) {
    if cursors.is_empty() {
        let centre = screen.size() / 2;
        screen.print(centre, "+", TEXT, PANEL_BACKGROUND);
    }
}

fn draw_status_bar_and_banners(
    run: Res<Run>,
    hotbar: Res<Hotbar>,
    target: Res<Target>,
    document: Res<EditedDocument>,
    edited_level: Option<Res<EditedLevel>>,
    selection: Res<BlockSelection>,
    slice_plane: Res<SlicePlane>,
    world_view: Res<WorldView>,
    picture: Res<Picture>,
    phase: Res<State<Phase>>,
    pilot: Single<(&Pilot, Option<&BlockCursor>)>,
    mut status_bar: StatusBar,
) {
    let (pilot, cursor) = *pilot;
    let movement_text = match cursor.map(|cursor| cursor.position) {
        Some(IVec3 { x, z, .. }) if edited_level.is_some() => format!("{x},{z}"),
        Some(IVec3 { x, y, z }) => format!("{x} {y} {z}"),
        None if pilot.is_walking => "walking".to_owned(),
        None => "flying".to_owned(),
    };
    let selection_text = selection.region.map_or_default(|region| {
        let is_in_view = world_view.renderer.is_region_in_view(&picture, region);
        format_dimensions(region) + if is_in_view { "" } else { " off screen" }
    });
    let slice_text = slice_plane.0.map_or_default(|y| format!("slice {y}"));
    let block_label = format!("{:.20}", hotbar.selected().label);
    let save_status_item = match document.save_status() {
        // A replay is never saved and has no edits to lose, so it shows no save status.
        _ if run.is_replay() => ("", MUTED_TEXT),
        DocumentSaveStatus::New => ("", MUTED_TEXT),
        DocumentSaveStatus::Saving => ("saving", MUTED_TEXT),
        DocumentSaveStatus::Saved => ("saved", MUTED_TEXT),
        DocumentSaveStatus::Unsaved => ("not saved", RED),
    };
    let status_items = [
        (&*block_label, GOLD),
        (&movement_text, TEXT),
        (&selection_text, BLUE),
        (&slice_text, BLUE),
        save_status_item,
    ];
    let hints = match (&edited_level, cursor) {
        (None, _) => WORLD_HINTS,
        (Some(_), None) => LEVEL_HINTS,
        (Some(_), Some(_)) => GRID_VIEW_HINTS,
    };
    status_bar.draw(&status_items, hints.status_bar_hints);
    if pilot.is_awaiting_first_input && *phase == Phase::Playing {
        status_bar.draw_banner(status_bar.screen.size().y - FOOTER_HEIGHT - 3, hints.tutorial_text);
    }
    let format_box_size = |region: Region| match edited_level {
        Some(_) => format!("{}x{}", region.size().x, region.size().z),
        None => format_dimensions(region),
    };
    if let Some(region) = selection.compute_paste_region(target.placement_position) {
        let size = format_dimensions(region);
        status_bar.draw_banner(
            2,
            &format!(
                "{size}: {{place}} places it, the {{rotate}} key rotates it, {{corner}} cancels"
            ),
        );
    } else if edited_level.as_ref().is_some_and(|edited_level| edited_level.wire_source.is_some()) {
        status_bar
            .draw_banner(1, "Go to the target, or make a box with {corner}, and press {wire}");
    } else if let Some(size) = target.box_region().map(format_box_size) {
        status_bar.draw_banner(
            2 - i32::from(edited_level.is_some()),
            &format!("{size} box: {}, {{corner}} cancels", hints.box_hint),
        );
    }
}

fn format_dimensions(region: Region) -> String {
    let IVec3 { x, y, z } = region.size();
    format!("{x}x{y}x{z}")
}

fn add_debug_overlay_lines(
    world_view: Res<WorldView>,
    voxels: Res<Voxels>,
    document: Res<EditedDocument>,
    pilot: Single<(&Pilot, &Facing)>,
    mut lines: ResMut<DebugOverlayLines>,
) {
    let (pilot, facing) = *pilot;
    let Vec3 { x, y, z } = pilot.eye_position;
    let format_angle = |name, degrees: f32| {
        let (sin, cos) = ops::sin_cos(degrees.to_radians());
        format!("{name:5} {degrees:5.1}° sin {sin:6.3} cos {cos:6.3}")
    };
    lines.0.extend([
        format!("x {x:.2}  y {y:.2}  z {z:.2}"),
        format_angle("yaw", facing.yaw()),
        format_angle("pitch", facing.pitch()),
        format!("field of view {}°", world_view.viewpoint.field_of_view),
        format!("{} blocks in {:.20}", voxels.block_count(), document.name),
    ]);
}
