//! Serialisable run state: tick, score, RNG and ECS snapshot.

use bevy::prelude::*;
use rand_pcg::Pcg32;
use serde::{Deserialize, Serialize};

use super::{RunDocument, RunSaveState, ecs_snapshot::EcsSnapshot};
use crate::{
    engine::{
        mode::Ranking,
        run::{Restored, Run, Scored},
    },
    storage::{Diagnostic, HomeDirectory},
};

#[derive(Serialize, Deserialize)]
pub struct RunState {
    pub tick: u32,
    score: u32,
    rng: Pcg32,
    ranking: Ranking,
    pub(super) is_recorded: bool,
    #[serde(default, rename = "sets_no_record")]
    pub(super) is_record_ineligible: bool,
    /// The absolute path of the level file, so that hot reloading continues after a resume.
    pub(super) level_path: Option<String>,
    pub(super) document: Option<RunDocument>,
    pub(super) snapshot: EcsSnapshot,
}

impl RunState {
    /// Captures the state of the current run.
    pub fn capture_current_run(world: &mut World) -> Result<Self, Diagnostic> {
        let snapshot = EcsSnapshot::capture_current_run(world, world.resource::<Run>().mode)?;
        let run = world.resource::<Run>();
        let mut document = world.resource::<RunSaveState>().document.clone();
        if let Some((document, home)) = document.as_mut().zip(world.get_resource::<HomeDirectory>())
        {
            document.path = home.to_relative_path(&document.path);
        }
        let level_file = run.launch.file.as_ref().filter(|file| file.is_on_disk);
        let level_path = level_file.and_then(|file| std::path::absolute(&file.path).ok());
        Ok(Self {
            tick: run.tick,
            score: run.score,
            rng: run.rng.clone(),
            ranking: run.ranking,
            is_recorded: run.is_recorded(),
            is_record_ineligible: !run.is_record_eligible,
            level_path: level_path.and_then(|path| path.into_os_string().into_string().ok()),
            document,
            snapshot,
        })
    }

    /// Restores this state into the run that has just been started, and triggers `Started` and then
    /// [`Restored`].
    pub fn restore_run(&self, world: &mut World) -> Result<(), Diagnostic> {
        let mut run = world.resource_mut::<Run>();
        run.tick = self.tick;
        run.is_continued = true;
        let mode = run.mode;
        self.snapshot.restore_entities_and_resources(world, mode)?;
        self.restore_run_fields(&mut world.resource_mut());
        world.trigger(Restored);
        world.flush();
        // The saved score already includes any points that `Started` observers award.
        if self.tick > 0 {
            world.resource_mut::<Messages<Scored>>().clear();
        }
        // An observer of `Restored` may have used the RNG, which an uninterrupted run would not have.
        self.restore_run_fields(&mut world.resource_mut());
        Ok(())
    }

    fn restore_run_fields(&self, run: &mut Run) {
        run.score = self.score;
        run.rng = self.rng.clone();
        run.ranking = self.ranking;
        run.is_record_eligible = !self.is_record_ineligible;
    }
}
