//! The selected region, the clipboard, and the floating selection of a paste or move.

pub(crate) mod actions;
mod block_buffer;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{edit_messages::EditError, shapes::apply_shape_tools};
use crate::{
    engine::RegisterSaved,
    modes::builder::{
        BuilderSystems, MODE,
        document::{edited_level::EditedLevel, history::EditBatch},
    },
    world::{Block, Region, VoxelEdit, Voxels},
};
use block_buffer::BlockBuffer;

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        FixedUpdate,
        (
            actions::update_selection_region,
            actions::update_floating_selection,
            actions::apply_selection_tools,
        )
            .chain()
            .run_if(not(resource_exists::<EditedLevel>))
            .in_set(BuilderSystems::Act)
            .after(apply_shape_tools),
    )
    .register_saved(MODE)
    .resource_as(
        "selection",
        |selection: &BlockSelection| selection.region,
        |region, selection| {
            selection.region = region.map(VoxelEdit::clip_region).and_then(Result::ok);
            Ok(())
        },
    )
    .large_resource_as("clipboard", BlockSelection::clone, |saved_selection, selection| {
        *selection = BlockSelection {
            region: selection.region,
            ..saved_selection.discard_invalid_buffers()
        };
        Ok(())
    });
}

/// The selection and clipboard state of a block world.
///
/// `None` fields are not serialised. Saving verifies any value that contains `null` by
/// deserialising it, which would take most of a frame for a large clipboard.
#[derive(Resource, Clone, Default, Serialize, Deserialize)]
pub(crate) struct BlockSelection {
    /// The selected box. It is saved separately, under the key `selection`.
    #[serde(skip)]
    pub region: Option<Region>,
    /// The blocks of a pending paste or move, which follow the target until they are committed.
    #[serde(rename = "carried", skip_serializing_if = "Option::is_none")]
    pub floating: Option<FloatingSelection>,
    /// The most recently filled box, while it is selected only implicitly by that fill.
    #[serde(rename = "filled", skip_serializing_if = "Option::is_none")]
    last_filled_region: Option<Region>,
    #[serde(skip_serializing_if = "Option::is_none")]
    clipboard: Option<BlockBuffer>,
    /// The layers from the last paste or transform. If the region is unchanged since then, the next
    /// move or cut restores the background.
    #[serde(rename = "landing", skip_serializing_if = "Option::is_none")]
    layers: Option<SelectionLayers>,
}

/// The blocks of a paste or move that has not been committed.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct FloatingSelection {
    pub blocks: BlockBuffer,
    /// Whether committing removes the blocks from the selected region. It is false for a paste.
    is_move: bool,
}

/// The selected blocks, and the blocks that they overwrote. Both buffers have the same size.
#[derive(Clone, Serialize, Deserialize)]
struct SelectionLayers {
    #[serde(rename = "content")]
    foreground: BlockBuffer,
    #[serde(rename = "covered")]
    background: BlockBuffer,
}

impl BlockSelection {
    /// Returns the destination of the floating selection, with the centre of its base at
    /// `base_position`, or `None` if there is no floating selection.
    pub fn compute_paste_region(&self, base_position: IVec3) -> Option<Region> {
        let size = self.floating.as_ref()?.blocks.size;
        Some(Region::from_min_size(base_position - (size / 2).with_y(0), size))
    }

    /// Selects `region` after a fill, clipped to the world bounds, so that the next selection tool
    /// applies to it. Discards the cached layers.
    pub fn select_filled_region(&mut self, region: Region) {
        self.region = VoxelEdit::clip_region(region).ok().filter(|region| region.volume() > 0);
        self.last_filled_region = self.region;
        self.layers = None;
    }

    fn discard_invalid_buffers(mut self) -> Self {
        self.clipboard.take_if(|clipboard| !clipboard.is_valid());
        self.floating.take_if(|floating| !floating.blocks.is_valid());
        self.layers.take_if(|SelectionLayers { foreground, background }| {
            !(foreground.is_valid() && background.is_valid() && foreground.size == background.size)
        });
        self
    }

    /// Returns the block count of the largest buffer, or 0 if there are no buffers.
    pub fn max_buffer_volume(&self) -> usize {
        let floating = self.floating.as_ref().map(|floating| &floating.blocks);
        let foreground = self.layers.as_ref().map(|layers| &layers.foreground);
        let buffers = [self.clipboard.as_ref(), floating, foreground].into_iter().flatten();
        buffers.map(BlockBuffer::block_count).max().unwrap_or(0)
    }

    fn selected_volume(&self) -> u64 {
        self.region.map_or(0, Region::volume)
    }

    /// Updates the selected region if `batch`, from an undo or redo, moves the selected blocks.
    pub fn track_move(&mut self, batch: &EditBatch) {
        if let [source_edit, destination_edit] = &batch[..]
            && self.region == Some(source_edit.region())
        {
            self.region = Some(destination_edit.region());
        }
    }

    /// Takes the cached layers if they still match `region` of `voxels`. Otherwise returns the
    /// blocks of `region` over a background of air.
    fn take_layers(&mut self, voxels: &Voxels, region: Region) -> SelectionLayers {
        let current_blocks = BlockBuffer::from_region(voxels, region);
        match self.layers.take() {
            Some(layers)
                if layers.foreground.composite_over_background(&layers.background)
                    == current_blocks =>
            {
                layers
            }
            _ => SelectionLayers {
                background: BlockBuffer::from_fn(current_blocks.size, |_| Block::AIR),
                foreground: current_blocks,
            },
        }
    }

    /// Returns the foreground from [`BlockSelection::take_layers`], and keeps the layers cached.
    fn copy_foreground(&mut self, voxels: &Voxels, region: Region) -> BlockBuffer {
        let layers = self.take_layers(voxels, region);
        self.layers.insert(layers).foreground.clone()
    }

    /// Returns the edits that remove the selected blocks and write them to `destination`, after
    /// applying `transform`. Selects `destination`.
    fn move_blocks(
        &mut self,
        voxels: &Voxels,
        destination: Region,
        transform: impl Fn(&BlockBuffer) -> BlockBuffer,
    ) -> Result<EditBatch, EditError> {
        let source = self.region.ok_or(EditError::NoSelection)?;
        check_bounds(destination)?;
        let SelectionLayers { foreground, background } = self.take_layers(voxels, source);
        let get_background_block = |position| {
            if source.contains_position(position) {
                background.get(position - source.min)
            } else {
                voxels.get_block(position)
            }
        };
        let new_background = BlockBuffer::from_fn(destination.size(), |offset| {
            get_background_block(destination.min + offset)
        });
        // Only the second edit changes the overlap, so that no block is changed twice.
        let compute_source_block = |position| {
            if destination.contains_position(position) {
                voxels.get_block(position)
            } else {
                get_background_block(position)
            }
        };
        Ok(vec![
            VoxelEdit::from_fn(source, compute_source_block)?,
            self.paste_blocks(transform(&foreground), new_background, destination)?,
        ])
    }

    /// Returns the edit that writes `foreground` over `background` to `destination`. Selects
    /// `destination` and caches both layers.
    fn paste_blocks(
        &mut self,
        foreground: BlockBuffer,
        background: BlockBuffer,
        destination: Region,
    ) -> Result<VoxelEdit, EditError> {
        check_bounds(destination)?;
        let composite = foreground.composite_over_background(&background);
        self.region = Some(destination);
        self.layers = Some(SelectionLayers { foreground, background });
        Ok(VoxelEdit::from_fn(destination, |position| composite.get(position - destination.min))?)
    }
}

fn check_bounds(region: Region) -> Result<(), EditError> {
    (region.compute_intersection(Voxels::BOUNDS) == region).ok_or(EditError::OutOfBounds)
}
