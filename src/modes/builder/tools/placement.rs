//! Converts the place, remove and box actions into [`Fill`] messages.

use bevy::prelude::*;

use super::{edit_messages::Fill, hotbar::Hotbar, selection::BlockSelection};
use crate::{
    engine::{Actions, Notice},
    modes::builder::{
        BuilderSystems,
        camera::{cursor::BlockCursor, pilot::Pilot, target::Target},
        controls::*,
        document::edited_level::EditedLevel,
        key_repeat::ActionRepeater,
        mouse_cues::MouseClickEvent,
    },
    world::{Block, Region, Voxels},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(FixedUpdate, handle_placement_actions.in_set(BuilderSystems::Act));
}

/// Returns the repeat interval of a held tool. It is 1 tick while the keys control `cursor`, so
/// that the tool applies at every position that the cursor visits.
pub(super) fn get_repeat_interval_ticks(cursor: Option<&BlockCursor>) -> u32 {
    if cursor.is_some_and(|cursor| cursor.mouse_ray_slope.is_none()) { 1 } else { 10 }
}

pub(super) fn handle_placement_actions(
    actions: Res<Actions>,
    hotbar: Res<Hotbar>,
    voxels: Res<Voxels>,
    mut selection: ResMut<BlockSelection>,
    edited_level: Option<Res<EditedLevel>>,
    pilot: Single<(&Pilot, Option<&BlockCursor>)>,
    mut repeater: ResMut<ActionRepeater>,
    mut target: ResMut<Target>,
    mut fills: MessageWriter<Fill>,
    mut notices: MessageWriter<Notice>,
) {
    // While there is a floating selection, these actions commit or cancel it instead.
    if selection.floating.is_some() {
        return;
    }
    if actions.pressed(MARK_CORNER) {
        target.box_anchor = target.box_anchor.xor(Some(target.spot));
    }
    let (pilot, cursor) = *pilot;
    let tools = [(PLACE_BLOCK, hotbar.selected().block), (REMOVE_BLOCK, Block::AIR)];
    if actions.cues::<MouseClickEvent>().next().is_some() {
        tools.into_iter().for_each(|(action, _)| repeater.suppress_action_until_pressed(action));
        return;
    }
    let is_triggered =
        |&(action, _): &(_, _)| repeater.is_triggered(action, get_repeat_interval_ticks(cursor));
    let Some((action, block)) = tools.into_iter().find(is_triggered) else { return };
    let region = match (target.box_region(), target.hit) {
        (Some(region), _) => Ok(region),
        (None, None) if block == Block::AIR && edited_level.is_none() => Err("No block to remove"),
        (None, None) if cursor.is_some() || voxels.block_count() == 0 => {
            Ok(Region::at(target.spot))
        }
        (None, None) => Err("No block in range"),
        // In a level, placing replaces the targeted cell instead of adding an adjacent block.
        (None, Some(hit)) if block == Block::AIR || edited_level.is_some() => {
            Ok(Region::at(hit.position))
        }
        _ if cursor.is_none()
            && pilot.occupied_region().contains_position(target.placement_position) =>
        {
            Err("You are in the way")
        }
        _ => Ok(Region::at(target.placement_position)),
    };
    match region {
        Ok(region) => _ = fills.write(Fill { region, block }),
        Err(message) if actions.pressed(action) => {
            notices.write(Notice::Info(message.to_owned()));
        }
        Err(_) => {}
    }
    if let Some(region) = target.box_region() {
        if block != Block::AIR && edited_level.is_none() {
            selection.select_filled_region(region);
        }
        target.box_anchor = None;
        repeater.suppress_action_until_pressed(action);
    }
}
