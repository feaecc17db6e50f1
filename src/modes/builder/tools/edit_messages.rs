//! The messages with which tools request edits, and the errors that reject them.

use bevy::prelude::*;

use super::{selection::BlockSelection, shapes::MAX_FLOOD_FILL_BLOCKS};
use crate::{
    modes::builder::document::history::EditBatch,
    storage::Diagnostic,
    world::{Block, Region, VoxelLimitError, Voxels},
};

pub(super) fn plugin(app: &mut App) {
    app.add_message::<Fill>().add_message::<Stroke>().add_message::<EditCommand>();
}

/// A message that sets every position in `region` to `block`, as one undo step.
#[derive(Message, Clone, Copy, Debug)]
pub struct Fill {
    /// The block positions to set.
    pub region: Region,
    /// The block to write. [`Block::AIR`] clears the region.
    pub block: Block,
}

/// A message that applies a sequence of [`Fill`]s in order, as one undo step.
///
/// Positions outside the world bounds are skipped. If a fill fails for any other reason, the whole
/// stroke is rolled back.
#[derive(Message, Clone, Debug)]
pub struct Stroke(pub Vec<Fill>);

impl FromIterator<Fill> for Stroke {
    fn from_iter<I: IntoIterator<Item = Fill>>(fills: I) -> Self {
        Self(fills.into_iter().collect())
    }
}

/// A message with a deferred edit to a block world, for tools that must read the voxels.
#[derive(Message)]
pub(crate) struct EditCommand {
    /// The approximate number of blocks processed. Large commands run on a worker thread.
    pub estimated_volume: u64,
    /// Computes the edits of one undo step. It may run on a worker thread.
    pub compute_edits:
        Box<dyn FnOnce(&Voxels, &mut BlockSelection) -> Result<EditBatch, EditError> + Send + Sync>,
}

impl EditCommand {
    pub fn new(
        estimated_volume: u64,
        compute_edits: impl FnOnce(&Voxels, &mut BlockSelection) -> Result<EditBatch, EditError>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        Self { estimated_volume, compute_edits: Box::new(compute_edits) }
    }

    /// Creates a command that fails with `error`, which is then shown as a notice.
    pub fn from_error(error: EditError) -> Self {
        Self::new(0, |_, _| Err(error))
    }
}

/// The reason that an edit to a world or a level was rejected.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum EditError {
    #[error("Edit too large: {0}")]
    SizeLimitExceeded(#[from] VoxelLimitError),
    #[error("Out of bounds")]
    OutOfBounds,
    #[error("Cannot remove the start: place @ elsewhere to move it")]
    StartCellProtected,
    #[error("Invalid level: {0}")]
    InvalidLevel(#[from] Diagnostic),
    #[error("The legend has no unused characters")]
    NoUnusedSymbol,
    #[error("Cannot raise a wall: choose a floor cell")]
    CannotRaiseWall,
    /// The operation named by this verb, such as "undo", has no input.
    #[error("Nothing to {0}")]
    NoOperand(&'static str),
    #[error("This tool is not available in the level editor")]
    UnsupportedInLevel,
    #[error("Nothing is selected: start a box first")]
    NoSelection,
    #[error("No start point: start a box first")]
    NoAnchor,
    #[error("Aim at the block to replace")]
    NoTargetBlock,
    #[error("Flood fill exceeds the limit of {MAX_FLOOD_FILL_BLOCKS} blocks")]
    FloodFillLimitExceeded,
}
