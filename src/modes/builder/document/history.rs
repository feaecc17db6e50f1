//! The undo and redo stacks of a block world.

use std::sync::Arc;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{engine::RegisterSaved, modes::builder::MODE, world::VoxelEdit};

pub(super) fn plugin(app: &mut App) {
    app.register_saved(MODE).large_resource_as(
        "history",
        EditHistory::to_truncated,
        |saved_history, history| {
            *history = saved_history;
            Ok(())
        },
    );
}

/// The edits of one undo step, in application order.
pub(crate) type EditBatch = Vec<VoxelEdit>;

/// The undo and redo stacks. The last batch of each is the next to be applied.
#[derive(Resource, Clone, Default, Serialize, Deserialize)]
pub(crate) struct EditHistory {
    #[serde(rename = "undo")]
    pub undo_stack: Vec<Arc<EditBatch>>,
    #[serde(rename = "redo")]
    pub redo_stack: Vec<Arc<EditBatch>>,
}

impl EditHistory {
    /// The limit on block runs that are saved for each stack. The largest batch from a built-in
    /// tool is a move, which has two edits, so the latest batch always fits.
    const MAX_SAVED_BLOCK_RUNS: usize = 2 * VoxelEdit::MAX_VOLUME as usize;

    /// Returns the centre of the first edit in the newest undo batch, or `None` if the undo stack
    /// is empty.
    pub fn last_edit_centre(&self) -> Option<IVec3> {
        self.undo_stack.last()?.first().map(|edit| (edit.region().min + edit.region().max) / 2)
    }

    /// Counts the run-length-encoded block runs in both stacks, which determine the history's size.
    pub fn count_block_runs(&self) -> usize {
        self.undo_stack
            .iter()
            .chain(&self.redo_stack)
            .flat_map(|batch| batch.iter())
            .map(VoxelEdit::run_count)
            .sum()
    }

    /// Returns a copy in which each stack keeps only its newest batches, up to
    /// [`Self::MAX_SAVED_BLOCK_RUNS`] block runs.
    fn to_truncated(&self) -> Self {
        let truncate_stack = |stack: &[Arc<EditBatch>]| {
            let mut run_count = 0;
            let retained = stack.iter().rev().take_while(|batch| {
                run_count += batch.iter().map(VoxelEdit::run_count).sum::<usize>();
                run_count <= Self::MAX_SAVED_BLOCK_RUNS
            });
            stack[stack.len() - retained.count()..].to_vec()
        };
        Self {
            undo_stack: truncate_stack(&self.undo_stack),
            redo_stack: truncate_stack(&self.redo_stack),
        }
    }
}
