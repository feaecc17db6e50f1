//! Handles the level editor's room, flood fill, wire, legend and playtest actions.

use bevy::prelude::*;

use super::{legend_page, wiring};
use crate::{
    engine::{Action, Actions, Launch, Notice, Request},
    modes::builder::{
        BuilderSystems, MODE,
        camera::target::Target,
        controls::*,
        document::edited_level::EditedLevel,
        tools::{
            edit_messages::{EditError, Fill, Stroke},
            hotbar::Hotbar,
            selection::actions::apply_selection_tools,
        },
    },
    ui::{MenuRequest, MenuRow},
    world::{Block, Region},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        FixedUpdate,
        (apply_drawing_tools, handle_legend_and_wire_actions)
            .chain()
            .run_if(resource_exists::<EditedLevel>)
            .in_set(BuilderSystems::Act)
            .after(apply_selection_tools),
    )
    .add_systems(FixedUpdate, handle_playtest_action.in_set(BuilderSystems::Settle));
}

const WORLD_ONLY_ACTIONS: [Action; 10] =
    [PAINT, DRAW_SPHERE, SELECT, COPY, CUT, PASTE, MOVE, ROTATE, MIRROR, REPLACE];
const LEVEL_ONLY_ACTIONS: [Action; 3] = [PLAYTEST, OPEN_LEGEND, CONNECT_WIRE];

fn apply_drawing_tools(
    actions: Res<Actions>,
    edited_level: Res<EditedLevel>,
    hotbar: Res<Hotbar>,
    mut target: ResMut<Target>,
    mut strokes: MessageWriter<Stroke>,
    mut notices: MessageWriter<Notice>,
) {
    let block = hotbar.selected().block;
    let cell = target.spot.xz();
    let stroke = if actions.pressed(HOLLOW) {
        target
            .box_region()
            .map(|region| build_room_stroke(&edited_level, region, block))
            .ok_or(EditError::NoAnchor)
    } else if actions.pressed(FLOOD_FILL) {
        let to_fill = |cell: IVec2| Fill { region: Region::at(cell.extend(0).xzy()), block };
        let level = &edited_level.level;
        level
            .compute_cell_index(cell)
            .map(|_| level.find_connected_cells(cell).into_iter().map(to_fill).collect())
            .ok_or(EditError::OutOfBounds)
    } else if WORLD_ONLY_ACTIONS.into_iter().any(|action| actions.pressed(action)) {
        Err(EditError::UnsupportedInLevel)
    } else {
        return;
    };
    match stroke {
        Ok(stroke) => {
            strokes.write(stroke);
            target.box_anchor = None;
        }
        Err(error) => _ = notices.write(Notice::Info(error.to_string())),
    }
}

/// Returns a stroke that fills the perimeter of `region` with wall and its interior with floor.
/// `selected_block` replaces the default wall if it is solid, or the default floor if it is an
/// empty floor.
fn build_room_stroke(edited_level: &EditedLevel, region: Region, selected_block: Block) -> Stroke {
    let tile =
        edited_level.level.find_legend_tile(edited_level.get_symbol_for_block(selected_block));
    let is_empty_floor =
        !tile.solid && !tile.is_start && !tile.has_thing_or_light() && tile.door.is_none();
    let wall_block =
        if tile.solid { selected_block } else { edited_level.get_block_for_symbol('#') };
    let floor_block = if is_empty_floor { selected_block } else { Block::AIR };
    let inset = IVec3::new(1, 0, 1);
    let interior = Region { min: region.min + inset, max: region.max - inset };
    Stroke(vec![Fill { region, block: wall_block }, Fill { region: interior, block: floor_block }])
}

fn handle_legend_and_wire_actions(
    actions: Res<Actions>,
    hotbar: Res<Hotbar>,
    mut edited_level: ResMut<EditedLevel>,
    mut target: ResMut<Target>,
    mut menus: MessageWriter<MenuRequest>,
) {
    if actions.pressed(OPEN_LEGEND) {
        menus.write(
            MenuRow::new(legend_page::PAGE_TITLE)
                .with_submenu(legend_page::build_legend_page)
                .into_request(),
        );
    } else if actions.pressed(CONNECT_WIRE) {
        let cell = target.spot.xz();
        let target_region = target.box_region().unwrap_or(Region::at(target.spot));
        let selected_symbol = edited_level.get_symbol_for_block(hotbar.selected().block);
        match edited_level.wire_source.take() {
            None => {
                edited_level.wire_source = edited_level.level.compute_cell_index(cell).map(|_| cell)
            }
            Some(source_cell) => {
                let level = &edited_level.level;
                let menu =
                    wiring::build_effect_menu(level, source_cell, target_region, selected_symbol);
                menus.write(menu.into_request());
            }
        }
        target.box_anchor = None;
    }
}

/// Starts a maze run of the edited level on [`PLAYTEST`]. In a block world, any level-only action
/// shows a notice instead.
pub(crate) fn handle_playtest_action(
    actions: Res<Actions>,
    edited_level: Option<Res<EditedLevel>>,
    mut requests: MessageWriter<Request>,
    mut notices: MessageWriter<Notice>,
) {
    match edited_level {
        Some(edited_level) if actions.pressed(PLAYTEST) => {
            let launch = Launch {
                mode: "maze".to_owned(),
                file: Some(edited_level.to_source()),
                parent_mode: Some(MODE),
                ..default()
            };
            requests.write(Request::Start(launch.into()));
        }
        None if LEVEL_ONLY_ACTIONS.into_iter().any(|action| actions.pressed(action)) => {
            notices.write(Notice::Info("Only available in the level editor".to_owned()));
        }
        _ => {}
    }
}
