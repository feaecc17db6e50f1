//! Checkpoints and quick saves: earlier states of the current run, which are stored inside it.

use std::sync::Arc;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{RunRevision, RunSaveState, SavedRevisions, SavedRun, create_save_point_write};
use crate::{
    engine::{
        app::{EngineSystems, Notice},
        input::{Action, Key},
        run::Run,
        tasks::submit_write,
    },
    storage::{Diagnostic, HomeDirectory},
};

pub(super) fn plugin(app: &mut App) {
    app.add_message::<CreateSavePoint>()
        .add_systems(FixedLast, create_save_points.before(EngineSystems::ExecuteRequests))
        .add_systems(Update, create_save_points);
}

/// The quick save and quick load actions, for a mode that sets [`RunSaveState::allows_save_points`].
/// Add them with [`register_action`](crate::engine::RegisterMode::register_action).
pub const QUICK_SAVE_ACTIONS: [Action; 2] = [
    Action::new("quick_save", "Quick save", &[Key::F5, Key::K]),
    Action::new("quick_load", "Quick load", &[Key::F9, Key::L]),
];

/// The kind of a save point. A run keeps the newest of each kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SaveKind {
    /// A save point that the mode has created.
    Checkpoint,
    /// A save point that the player has created.
    Quick,
}

/// A message that creates a save point at the end of this tick, if
/// [`RunSaveState::allows_save_points`] is set and the run is neither over nor a replay.
#[derive(Message, Clone, Copy, Debug)]
pub struct CreateSavePoint(pub SaveKind);

#[derive(Clone)]
pub struct SavePoint {
    pub kind: SaveKind,
    pub run: Arc<SavedRun>,
}

impl SavePoint {
    pub fn tick(&self) -> u32 {
        self.run.state.tick
    }
}

fn create_save_points(world: &mut World) {
    let requests: Vec<_> = world.resource_mut::<Messages<CreateSavePoint>>().drain().collect();
    for CreateSavePoint(kind) in requests {
        if world.get_resource::<Run>().is_none_or(|run| run.is_over() || run.is_replay()) {
            return;
        }
        let is_allowed = world.resource::<RunSaveState>().allows_save_points;
        let notice = match is_allowed.then(|| capture_save_point(world, kind)) {
            Some(Ok(())) => store_save_point(world, kind),
            Some(Err(diagnostic)) => {
                Some(Notice::Error(format!("Not saved: {}", diagnostic.cause)))
            }
            None if kind == SaveKind::Checkpoint => None,
            None => Some(Notice::Info("This run has one life, so it has no quick save".to_owned())),
        };
        world.write_message_batch(notice);
    }
}

fn capture_save_point(world: &mut World, kind: SaveKind) -> Result<(), Diagnostic> {
    let mut saved_run = SavedRun::capture_current_run(world)?;
    saved_run.state.is_record_ineligible = true;
    let revision = RunRevision::from_current_run(world);
    let mut state = world.resource_mut::<RunSaveState>();
    state.save_points.retain(|point| point.kind != kind);
    state.save_points.push(SavePoint { kind, run: Arc::new(saved_run) });
    state.revisions = SavedRevisions { last_saved: Some(revision), last_closed: None };
    Ok(())
}

/// Queues the write of the newest save point. A quick save is confirmed when that write succeeds. If
/// the run is not stored on disk, the confirmation is returned instead.
fn store_save_point(world: &World, kind: SaveKind) -> Option<Notice> {
    const CONFIRMATION: &str = "Saved";
    let run = world.resource::<Run>();
    let home = world.get_resource::<HomeDirectory>().filter(|_| !run.is_temporary());
    match (home.and_then(|home| create_save_point_write(run, world.resource(), home)), kind) {
        (Some(write), SaveKind::Quick) => {
            submit_write(world, write.with_confirmation(CONFIRMATION))
        }
        (Some(write), SaveKind::Checkpoint) => submit_write(world, write),
        (None, SaveKind::Quick) => return Some(Notice::Info(CONFIRMATION.to_owned())),
        (None, SaveKind::Checkpoint) => {}
    }
    None
}
