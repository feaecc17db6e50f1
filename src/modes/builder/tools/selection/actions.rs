//! Handles the select, copy, cut, paste, move, rotate, mirror, replace and hollow actions.

use bevy::prelude::*;

use super::{BlockSelection, FloatingSelection, SelectionLayers, block_buffer::BlockBuffer};
use crate::{
    engine::{Actions, Facing, Notice},
    modes::builder::{
        camera::{cursor::compute_forward_axis, pilot::Pilot, target::Target},
        controls::*,
        document::history::EditBatch,
        key_repeat::ActionRepeater,
        tools::{
            edit_messages::{EditCommand, EditError},
            hotbar::Hotbar,
            shapes::NEIGHBOUR_OFFSETS,
        },
    },
    world::{Block, Region, VoxelEdit, Voxels},
};

/// Selects the marked box when any selection tool is pressed. Without a marked box, [`SELECT`]
/// clears the selection, unless the selection is the box that was just filled.
pub(super) fn update_selection_region(
    actions: Res<Actions>,
    mut target: ResMut<Target>,
    mut selection: ResMut<BlockSelection>,
    mut edit_commands: MessageWriter<EditCommand>,
) {
    let tools = [SELECT, COPY, CUT, MOVE, ROTATE, MIRROR, REPLACE, HOLLOW];
    if !tools.into_iter().any(|tool| actions.pressed(tool)) {
        return;
    }
    if selection.floating.is_some() && !actions.pressed(SELECT) {
        return;
    }
    let filled_region =
        selection.last_filled_region.take().filter(|&region| selection.region == Some(region));
    let new_region = target.box_region().or(filled_region);
    if new_region.is_some() || actions.pressed(SELECT) {
        let clipped_region =
            new_region.map(VoxelEdit::clip_region).transpose().unwrap_or_else(|error| {
                edit_commands.write(EditCommand::from_error(error.into()));
                None
            });
        selection.region = clipped_region.filter(|region| region.volume() > 0);
        selection.layers = None;
        selection.floating = None;
        target.box_anchor = None;
    }
}

/// Starts a paste or move, or else rotates, mirrors, commits or cancels the one in progress.
pub(super) fn update_floating_selection(
    actions: Res<Actions>,
    target: Res<Target>,
    facing: Single<&Facing, With<Pilot>>,
    mut repeater: ResMut<ActionRepeater>,
    mut selection: ResMut<BlockSelection>,
    mut edit_commands: MessageWriter<EditCommand>,
) {
    let is_pressed = |action| actions.pressed(action);
    let Some(destination) = selection.compute_paste_region(target.placement_position) else {
        if is_pressed(PASTE) {
            let blocks = selection.clipboard.clone();
            edit_commands.write_batch(
                blocks.is_none().then(|| EditCommand::from_error(EditError::NoOperand("paste"))),
            );
            selection.floating = blocks.map(|blocks| FloatingSelection { blocks, is_move: false });
        } else if is_pressed(MOVE) {
            let volume = selection.selected_volume();
            edit_commands.write(EditCommand::new(volume, |voxels, selection| {
                let region = selection.region.ok_or(EditError::NoSelection)?;
                let blocks = selection.copy_foreground(voxels, region);
                selection.floating = Some(FloatingSelection { blocks, is_move: true });
                Ok(EditBatch::new())
            }));
        }
        return;
    };
    if ![PLACE_BLOCK, PASTE, MOVE, MARK_CORNER, REMOVE_BLOCK, ROTATE, MIRROR]
        .into_iter()
        .any(is_pressed)
    {
        return;
    }
    let is_rotation = is_pressed(ROTATE);
    let mirror_axis = compute_forward_axis(&facing).zyx();
    if is_rotation || is_pressed(MIRROR) {
        edit_commands.write(EditCommand::new(destination.volume(), move |_, selection| {
            if let Some(FloatingSelection { blocks, .. }) = &mut selection.floating {
                *blocks =
                    if is_rotation { blocks.to_rotated() } else { blocks.to_mirrored(mirror_axis) };
            }
            Ok(EditBatch::new())
        }));
    } else if let Some(FloatingSelection { blocks, is_move }) = selection.floating.take()
        && [PLACE_BLOCK, PASTE, MOVE].into_iter().any(is_pressed)
    {
        edit_commands.write(EditCommand::new(destination.volume(), move |voxels, selection| {
            if is_move {
                selection.move_blocks(voxels, destination, |_| blocks.clone())
            } else {
                let background = BlockBuffer::from_region(voxels, destination);
                Ok(vec![selection.paste_blocks(blocks, background, destination)?])
            }
        }));
    }
    repeater.suppress_action_until_pressed(PLACE_BLOCK);
    repeater.suppress_action_until_pressed(REMOVE_BLOCK);
}

/// Writes the [`EditCommand`] for a copy, cut, rotate, mirror, replace or hollow of the selection.
pub(crate) fn apply_selection_tools(
    actions: Res<Actions>,
    voxels: Res<Voxels>,
    target: Res<Target>,
    hotbar: Res<Hotbar>,
    facing: Single<&Facing, With<Pilot>>,
    selection: Res<BlockSelection>,
    mut edit_commands: MessageWriter<EditCommand>,
    mut notices: MessageWriter<Notice>,
) {
    let tools = [COPY, CUT, ROTATE, MIRROR, REPLACE, HOLLOW];
    let Some(tool) = tools.into_iter().find(|&tool| actions.pressed(tool)) else { return };
    if selection.floating.is_some() {
        return;
    }
    let Some(region) = selection.region else {
        edit_commands.write(EditCommand::from_error(EditError::NoSelection));
        return;
    };
    if tool == COPY {
        notices.write(Notice::Info("Copied".to_owned()));
    }
    let mirror_axis = compute_forward_axis(&facing).zyx();
    let new_block = hotbar.selected().block;
    let targeted_block = target.hit.map(|_| voxels.get_block(target.spot));
    edit_commands.write(EditCommand::new(region.volume(), move |voxels, selection| {
        let rewrite_region = |compute_block: &dyn Fn(IVec3) -> Block| {
            Ok(vec![VoxelEdit::from_fn(region, compute_block)?])
        };
        if tool == COPY {
            selection.clipboard = Some(BlockBuffer::from_region(voxels, region));
            Ok(EditBatch::new())
        } else if tool == CUT {
            let SelectionLayers { foreground, background } = selection.take_layers(voxels, region);
            selection.clipboard = Some(foreground);
            rewrite_region(&|position| background.get(position - region.min))
        } else if tool == ROTATE {
            // Integer division truncates towards zero, so two rotations restore the region.
            let size = region.size();
            let destination =
                Region::from_min_size(region.min + (size - size.zyx()) / 2, size.zyx());
            selection.move_blocks(voxels, destination, BlockBuffer::to_rotated)
        } else if tool == MIRROR {
            selection.move_blocks(voxels, region, |blocks| blocks.to_mirrored(mirror_axis))
        } else if tool == REPLACE {
            let old_block = targeted_block.ok_or(EditError::NoTargetBlock)?;
            rewrite_region(&|position| {
                let block = voxels.get_block(position);
                if block == old_block { new_block } else { block }
            })
        } else if region.positions().all(|position| voxels.get_block(position) == Block::AIR) {
            Err(EditError::NoOperand("hollow: fill the box first"))
        } else {
            let is_solid = |position| {
                region.contains_position(position) && voxels.get_block(position) != Block::AIR
            };
            let is_interior = |position: IVec3| {
                NEIGHBOUR_OFFSETS.into_iter().all(|offset| is_solid(position + offset))
            };
            rewrite_region(&|position| {
                if is_interior(position) { Block::AIR } else { voxels.get_block(position) }
            })
        }
    }));
}
