//! Applies each tick's edit requests to a block world. Large edits run on a worker thread.

use std::{mem, sync::Arc};

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{
    edit_messages::{EditCommand, EditError, Fill, Stroke},
    selection::BlockSelection,
};
use crate::{
    engine::{Actions, Job, LongWork, Notice, PlaySound},
    modes::builder::{
        BuilderSystems,
        controls::{REDO, UNDO},
        document::{
            edited_level::EditedLevel,
            history::{EditBatch, EditHistory},
            state::EditedDocument,
        },
    },
    world::{Block, VoxelEdit, Voxels},
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(
        FixedUpdate,
        apply_edit_requests
            .run_if(not(resource_exists::<EditedLevel>))
            .in_set(BuilderSystems::Apply),
    );
}

/// The limit on blocks processed on the main thread per tick. More could exceed the frame time.
const MAX_SYNCHRONOUS_BLOCKS: u64 = 100_000;

/// A request to apply, undo or redo one undo step.
enum EditRequest {
    Fills(Vec<Fill>),
    Command(EditCommand),
    Undo,
    Redo,
}

/// The result of an [`EditRequest`]. It is `Ok(None)` for a request with no edits, such as a copy.
type EditResult = Result<Option<EditReport>, EditError>;

struct EditReport {
    sound_name: &'static str,
    changed_count: u64,
    /// Whether the edit covered exactly one position, in which case no notice is shown.
    is_single_block: bool,
}

/// The inverse and the block counts of an applied [`EditBatch`].
#[derive(Default)]
struct AppliedBatch {
    inverse: EditBatch,
    /// The number of positions whose block changed.
    changed_count: u64,
    /// The total volume of the edited regions.
    covered_count: u64,
}

impl AppliedBatch {
    fn to_report(&self, sound_name: &'static str) -> Option<EditReport> {
        (self.covered_count > 0).then_some(EditReport {
            sound_name,
            changed_count: self.changed_count,
            is_single_block: self.covered_count == 1,
        })
    }
}

impl EditRequest {
    fn estimate_volume(&self, history: &EditHistory) -> u64 {
        let compute_top_volume = |stack: &[Arc<EditBatch>]| {
            stack.last().map_or(0, |batch| batch.iter().map(|edit| edit.region().volume()).sum())
        };
        match self {
            Self::Fills(fills) => fills
                .iter()
                .map(|fill| fill.region.compute_intersection(Voxels::BOUNDS).volume())
                .sum(),
            Self::Command(command) => command.estimated_volume,
            Self::Undo => compute_top_volume(&history.undo_stack),
            Self::Redo => compute_top_volume(&history.redo_stack),
        }
    }

    fn apply_to_voxels(
        self,
        voxels: &mut Voxels,
        history: &mut EditHistory,
        selection: &mut BlockSelection,
    ) -> EditResult {
        let EditHistory { undo_stack, redo_stack } = history;
        let (applied, sound_name) = match self {
            Self::Undo => {
                return apply_history_step(voxels, selection, undo_stack, redo_stack, "undo");
            }
            Self::Redo => {
                return apply_history_step(voxels, selection, redo_stack, undo_stack, "redo");
            }
            Self::Fills(fills) => {
                let is_removal = fills.iter().all(|fill| fill.block == Block::AIR);
                (apply_fills(voxels, &fills)?, if is_removal { "remove" } else { "place" })
            }
            Self::Command(command) => {
                let batch = (command.compute_edits)(voxels, selection)?;
                (apply_batch(voxels, &batch)?, "place")
            }
        };
        let report = applied.to_report(sound_name);
        if applied.changed_count > 0 {
            undo_stack.push(Arc::new(applied.inverse));
            redo_stack.clear();
        }
        Ok(report)
    }
}

/// A system parameter that collects the tick's edit messages and undo or redo actions.
#[derive(SystemParam)]
pub(crate) struct EditRequestReader<'w, 's> {
    actions: Res<'w, Actions>,
    fills: MessageReader<'w, 's, Fill>,
    strokes: MessageReader<'w, 's, Stroke>,
    edit_commands: ResMut<'w, Messages<EditCommand>>,
}

impl EditRequestReader<'_, '_> {
    fn drain_requests(&mut self) -> Vec<EditRequest> {
        let single_fills = self.fills.read().map(|&fill| vec![fill]);
        let stroke_fills = self.strokes.read().map(|stroke| stroke.0.clone());
        let undo_request = self.actions.pressed(UNDO).then_some(EditRequest::Undo);
        let redo_request = self.actions.pressed(REDO).then_some(EditRequest::Redo);
        single_fills
            .chain(stroke_fills)
            .map(EditRequest::Fills)
            .chain(self.edit_commands.drain().map(EditRequest::Command))
            .chain(undo_request.or(redo_request))
            .collect()
    }
}

pub(crate) fn apply_edit_requests(
    mut reader: EditRequestReader,
    mut voxels: ResMut<Voxels>,
    mut history: ResMut<EditHistory>,
    mut selection: ResMut<BlockSelection>,
    mut long_work: LongWork,
    mut commands: Commands,
) {
    let requests = reader.drain_requests();
    let total_volume: u64 = requests.iter().map(|request| request.estimate_volume(&history)).sum();
    if total_volume <= MAX_SYNCHRONOUS_BLOCKS {
        for request in requests {
            let result = request.apply_to_voxels(&mut voxels, &mut history, &mut selection);
            commands.queue(|world: &mut World| finish_edit_request(world, result));
        }
        return;
    }
    // These clones are cheap, because their large buffers are reference-counted.
    let mut voxels = voxels.clone();
    let mut history = history.clone();
    let mut selection = selection.clone();
    long_work.enqueue_work("Building", move || {
        let results: Vec<_> = requests
            .into_iter()
            .map(|request| request.apply_to_voxels(&mut voxels, &mut history, &mut selection))
            .collect();
        move |world: &mut World| {
            let old_resources = (
                mem::replace(&mut *world.resource_mut(), voxels),
                mem::replace(&mut *world.resource_mut(), history),
                mem::replace(&mut *world.resource_mut(), selection),
            );
            // Deallocating millions of blocks takes longer than a frame, so a worker drops them.
            Job::spawn_work(*world.resource(), || drop(old_resources));
            results.into_iter().for_each(|result| finish_edit_request(world, result));
        }
    });
}

/// Shows the notice for `result`. If blocks changed, also plays a sound and marks the document
/// dirty.
fn finish_edit_request(world: &mut World, result: EditResult) {
    let report = match result {
        Ok(Some(report)) => report,
        Ok(None) => return,
        Err(error) => {
            world.write_message(Notice::Info(error.to_string()));
            return;
        }
    };
    if report.changed_count > 0 {
        world.resource_mut::<EditedDocument>().record_unsaved_edit();
        world.write_message(PlaySound::new(report.sound_name));
    }
    if !report.is_single_block {
        let noun = if report.changed_count == 1 { "block" } else { "blocks" };
        world.write_message(Notice::Info(format!("{} {noun} changed", report.changed_count)));
    }
}

/// Pops and applies the top batch of `source_stack`, and pushes its inverse onto `inverse_stack`.
/// `operation` is the verb for the error message if `source_stack` is empty.
fn apply_history_step(
    voxels: &mut Voxels,
    selection: &mut BlockSelection,
    source_stack: &mut Vec<Arc<EditBatch>>,
    inverse_stack: &mut Vec<Arc<EditBatch>>,
    operation: &'static str,
) -> EditResult {
    let applied = apply_batch(voxels, source_stack.last().ok_or(EditError::NoOperand(operation))?)?;
    let report = applied.to_report("menu");
    inverse_stack.push(Arc::new(applied.inverse));
    source_stack.pop().inspect(|batch| selection.track_move(batch));
    Ok(report)
}

/// Applies `batch` atomically: if an edit fails, the preceding edits are rolled back.
fn apply_batch(voxels: &mut Voxels, batch: &EditBatch) -> Result<AppliedBatch, EditError> {
    let mut applied = AppliedBatch::default();
    for edit in batch {
        match edit.apply_to_voxels(voxels) {
            Ok(inverse) => {
                applied.changed_count += edit.count_differences(&inverse);
                applied.covered_count += edit.region().volume();
                applied.inverse.push(inverse);
            }
            Err(error) => {
                for inverse in applied.inverse.iter().rev() {
                    inverse.apply_to_voxels(voxels)?;
                }
                return Err(error.into());
            }
        }
    }
    applied.inverse.reverse();
    Ok(applied)
}

/// Applies `fills` atomically. Out-of-bounds fills are skipped unless all are out of bounds, and a
/// fill that changes no block is omitted from the inverse.
fn apply_fills(voxels: &mut Voxels, fills: &[Fill]) -> Result<AppliedBatch, EditError> {
    let to_batch = |fill: Fill| match fill.region.compute_intersection(Voxels::BOUNDS).volume() {
        0 => Err(EditError::OutOfBounds),
        _ => Ok(vec![VoxelEdit::from_fill(fill.region, fill.block)?]),
    };
    let mut total = AppliedBatch::default();
    let mut skipped_count = 0;
    for &fill in fills {
        match to_batch(fill).and_then(|batch| apply_batch(voxels, &batch)) {
            Ok(applied) => {
                total.changed_count += applied.changed_count;
                total.covered_count += applied.covered_count;
                if applied.changed_count > 0 {
                    total.inverse.extend(applied.inverse);
                }
            }
            Err(EditError::OutOfBounds) if skipped_count + 1 < fills.len() => skipped_count += 1,
            Err(error) => {
                total.inverse.reverse();
                return apply_batch(voxels, &total.inverse).and(Err(error));
            }
        }
    }
    total.inverse.reverse();
    Ok(total)
}
