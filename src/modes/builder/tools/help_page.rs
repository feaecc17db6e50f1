//! The Tools page of the pause menu: the `.vox` export commands, and help for each advanced tool.

use bevy::prelude::*;

use super::selection::BlockSelection;
use crate::{
    engine::{Action, Bindings, RegisterMode},
    modes::builder::{
        MODE,
        controls::*,
        document::{edited_level::EditedLevel, export::VoxExporter, state::EditedDocument},
    },
    ui::{MenuRow, MenuSection, RegisterPage},
    world::Voxels,
};

pub(super) fn plugin(app: &mut App) {
    // With `register_action`, a player's custom binding takes precedence over these default keys.
    for action in
        WORLD_TOOL_HELP.map(|(action, _)| action).into_iter().chain([OPEN_LEGEND, CONNECT_WIRE])
    {
        app.register_action(MODE, action);
    }
    app.register_rows([MenuSection::PAUSE.for_mode(MODE)], list_tools_link);
}

fn list_tools_link(_: If<Res<EditedDocument>>) -> Vec<MenuRow> {
    vec![MenuRow::new("Tools").with_submenu(build_export_rows.pipe(build_tools_page))]
}

/// The help text of each tool in a block world. `{name}` expands to that action's key.
const WORLD_TOOL_HELP: [(Action, &str); 20] = [
    (OPEN_PALETTE, "Any block, colour or glass, for any slot."),
    (TOGGLE_CURSOR, "Move it with the movement keys or the mouse."),
    (ZOOM_IN, "The camera orbits the cursor."),
    (ZOOM_OUT, "The camera orbits the cursor."),
    (RESET_CAMERA, "Returns to a view of your work."),
    (SLICE_DOWN, "Hides everything above the targeted block."),
    (SLICE_UP, "Above the top block, slicing turns off."),
    (PAINT, "Repaints a block or a box, without adding blocks."),
    (DRAW_LINE, "Start with {corner}, and aim at its other end."),
    (DRAW_SPHERE, "Start with {corner} at its centre, and aim at its edge."),
    (FLOOD_FILL, "Replaces connected blocks of the same type."),
    (SELECT, "Start a box with {corner}, then select it."),
    (COPY, "Copies the selection."),
    (CUT, "Copies the selection, and clears it."),
    (PASTE, "Aim the preview, then press {place} to place it."),
    (MOVE, "Aim the preview, then press {place} to place it."),
    (ROTATE, "Rotates the selection 90 degrees clockwise."),
    (MIRROR, "Flips the selection horizontally."),
    (REPLACE, "Replaces the targeted type in the selection."),
    (HOLLOW, "Leaves only the shell of the selection."),
];

/// The help text of each tool that the level editor supports.
const LEVEL_TOOL_HELP: [(Action, &str); 7] = [
    (OPEN_PALETTE, "Every character. Type one to find it."),
    (TOGGLE_CURSOR, "Switches between the 2D and 3D views."),
    (DRAW_LINE, "Start with {corner}, and go to its other end."),
    (HOLLOW, "Start a box with {corner}: it gets walls and a floor."),
    (FLOOD_FILL, "Replaces connected cells of the same type."),
    (OPEN_LEGEND, "Edits the selected character's properties."),
    (CONNECT_WIRE, "Press it on a wall, floor or thing, then on the target."),
];

/// Returns the rows that export the open world and its selection. A level has none.
fn build_export_rows(
    voxels: Option<Res<Voxels>>,
    document: Option<Res<EditedDocument>>,
    selection: Option<Res<BlockSelection>>,
    edited_level: Option<Res<EditedLevel>>,
) -> Vec<MenuRow> {
    let Some((voxels, document)) = voxels.zip(document).filter(|_| edited_level.is_none()) else {
        return Vec::new();
    };
    let world_export = ("Export the world", None, document.name.clone());
    let selection_export = selection
        .and_then(|selection| selection.region)
        .map(|region| ("Export the selection", Some(region), format!("{} part", document.name)));
    let build_row = |(label, region, name): (&str, Option<_>, String)| {
        let voxels = voxels.clone();
        let start_export = move |mut exporter: VoxExporter| {
            let voxels = voxels.clone();
            exporter.export_voxels(&name, move || match region {
                Some(region) => voxels.crop_to_region(region).map_err(|error| error.to_string()),
                None => Ok(voxels),
            });
        };
        MenuRow::new(label)
            .with_value(".vox")
            .with_description("For MagicaVoxel, Goxel and others.")
            .on_pick(start_export)
    };
    [world_export].into_iter().chain(selection_export).map(build_row).collect()
}

fn build_tools_page(
    In(export_rows): In<Vec<MenuRow>>,
    bindings: Res<Bindings>,
    edited_level: Option<Res<EditedLevel>>,
) -> Vec<MenuRow> {
    let expand_keys = |text: &str| bindings.expand_key_placeholders(Some(MODE), text);
    let build_row = |(action, help_text): (Action, &str)| {
        let key_name = expand_keys(&format!("{{{}}}", action.name()));
        // Only a selectable row shows its description, so each row gets a no-op callback.
        MenuRow::new(action.label())
            .with_value(key_name)
            .with_description(expand_keys(help_text))
            .on_pick(|| {})
    };
    let tool_help: &[_] = if edited_level.is_some() { &LEVEL_TOOL_HELP } else { &WORLD_TOOL_HELP };
    export_rows.into_iter().chain(tool_help.iter().copied().map(build_row)).collect()
}
