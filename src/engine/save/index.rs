//! Lists and matches the unfinished runs, both in memory and on disk.

use std::{cmp::Reverse, path::PathBuf, sync::Arc};

use bevy::{
    ecs::system::{SystemParam, SystemState},
    prelude::*,
};

use super::{
    RunFile, RunSaveState, RunSummary, SaveSlot, SavedRunHeader, SavedTypeRegistry, SuspendedRuns,
    UnfinishedRun, can_be_continued,
    directory::{UnusableSaves, list_save_paths},
};
use crate::{
    engine::{
        app::ModeId,
        mode::{Choice, Launch, LaunchConfig},
        run::Run,
    },
    storage::HomeDirectory,
};

/// Read-only access to every run that can be continued.
#[derive(SystemParam)]
pub struct UnfinishedRuns<'w> {
    pub config: LaunchConfig<'w>,
    home: Option<Res<'w, HomeDirectory>>,
    current_run: Option<Res<'w, Run>>,
    current_state: Option<Res<'w, RunSaveState>>,
    suspended: Res<'w, SuspendedRuns>,
    saved_types: Res<'w, SavedTypeRegistry>,
    unusable_saves: Res<'w, UnusableSaves>,
}

impl UnfinishedRuns<'_> {
    /// Fetches this system parameter from `world`, and returns the result of calling `function`
    /// with it.
    pub fn query_world<T>(world: &mut World, function: impl FnOnce(&UnfinishedRuns) -> T) -> T {
        let mut state = SystemState::<UnfinishedRuns>::new(world);
        function(&state.get(world).expect("the engine inserts these resources"))
    }

    /// Returns every unfinished run, from the newest to the oldest.
    pub fn list_all_runs(&self) -> Vec<UnfinishedRun> {
        let current = self.get_current_run().filter(|(run, _)| can_be_continued(run));
        let mut runs: Vec<UnfinishedRun> = Vec::new();
        for run in self.list_with_saved_runs(
            current.into_iter().chain(self.suspended.iter_runs_newest_first()),
        ) {
            // Skip the older runs of a document, because only the newest can match its checksum.
            if !(run.has_document()
                && runs.iter().any(|newer| newer.is_in_slot(run.mode, &run.slot)))
            {
                runs.push(run);
            }
        }
        runs
    }

    /// Returns the unfinished runs of `mode`, from the newest to the oldest.
    pub fn list_mode_runs(&self, mode: ModeId) -> Vec<UnfinishedRun> {
        self.list_all_runs().into_iter().filter(|run| run.mode == mode).collect()
    }

    /// Returns the mode of the most recently suspended run in this process, if any.
    pub fn last_played_mode(&self) -> Option<ModeId> {
        self.suspended.last_played_mode
    }

    pub fn is_current(&self, run: &UnfinishedRun) -> bool {
        self.get_current_run().is_some_and(|(current, state)| run.matches_run(current, state))
    }

    /// Returns whether `run` uses every pack that a new run would use.
    pub fn has_all_installed_packs(&self, run: &UnfinishedRun) -> bool {
        let installed = self.config.packs.collect_ids();
        installed.iter().all(|pack| run.packs.iter().any(|used| used.name == pack.name))
    }

    /// Returns whether `run` belongs to the level or the document of `choice`. A level file is
    /// identified by its content, so it matches only once it has been read into the launch.
    pub fn matches_choice(&self, run: &UnfinishedRun, choice: &Choice) -> bool {
        let launch = self.config.complete_launch(choice.launch.clone());
        let slot = match (&run.slot, &choice.path) {
            _ if launch.mode != run.mode.0 => return false,
            (SaveSlot::Level(_), path) if path.is_none() || launch.file.is_some() => {
                SaveSlot::from_launch(&self.config.modes[run.mode], &launch)
            }
            (SaveSlot::Document(_), Some(path)) => {
                SaveSlot::from_document(self.home.as_deref(), path)
            }
            _ => return false,
        };
        run.slot == slot
    }

    /// Returns whether `run` started from `launch`, which must have been
    /// [completed](LaunchConfig::complete_launch).
    pub(in crate::engine) fn matches_launch(&self, run: &UnfinishedRun, launch: &Launch) -> bool {
        launch.mode == run.mode.0
            && launch.seed == run.seed
            && run
                .summary
                .is_none_or(|summary| summary.launch_checksum == launch.compute_options_checksum())
            && run.slot == SaveSlot::from_launch(&self.config.modes[run.mode], launch)
    }

    /// Returns the file of an older run that the current run makes obsolete: one of the same document,
    /// or a [disposable](RunSaveState::is_disposable) one of the same level.
    pub(in crate::engine) fn find_obsolete_file(&self) -> Option<Arc<RunFile>> {
        let current = self.describe_current_run()?;
        self.list_with_saved_runs(self.suspended.iter_runs_newest_first())
            .into_iter()
            .find(|run| {
                run.is_in_slot(current.mode, &current.slot)
                    && (run.has_document()
                        || run.summary.is_some_and(|summary| summary.is_disposable))
            })
            .map(|run| run.file)
    }

    pub(super) fn describe_current_run(&self) -> Option<UnfinishedRun> {
        self.get_current_run().map(|(run, state)| self.describe_run(run, state))
    }

    fn get_current_run(&self) -> Option<(&Run, &RunSaveState)> {
        self.current_run.as_deref().zip(self.current_state.as_deref())
    }

    fn describe_run(&self, run: &Run, state: &RunSaveState) -> UnfinishedRun {
        let slot = match &state.document {
            Some(document) => SaveSlot::from_document(self.home.as_deref(), &document.path),
            None => SaveSlot::from_launch(&self.config.modes[run.mode], &run.launch),
        };
        UnfinishedRun {
            mode: run.mode,
            slot,
            label: run.launch.format_label(),
            seed: run.launch.seed,
            packs: run.launch.packs.clone(),
            summary: Some(RunSummary::from_run(run, state)),
            saved_at: None,
            file: state.file.clone(),
        }
    }

    /// Returns the runs `in_memory`, followed by the other saved runs from the newest to the oldest.
    pub(super) fn list_with_saved_runs<'a>(
        &self,
        in_memory: impl Iterator<Item = (&'a Run, &'a RunSaveState)>,
    ) -> Vec<UnfinishedRun> {
        let mut runs: Vec<_> =
            in_memory.map(|(run, state)| self.describe_run(run, state)).collect();
        let paths = self.home.as_deref().map_or_default(list_save_paths);
        let mut saved: Vec<_> =
            paths.into_iter().filter_map(|path| self.read_saved_run(path, &runs)).collect();
        saved.sort_by_key(|run| Reverse(run.saved_at));
        runs.append(&mut saved);
        runs
    }

    /// Reads the header at `path` and returns its run. Returns `None` if a run of `in_memory` owns
    /// the file, if the file is unusable, or if its mode, a saved type, a pack or its document is
    /// missing. An unlisted run is never overwritten.
    fn read_saved_run(&self, path: PathBuf, in_memory: &[UnfinishedRun]) -> Option<UnfinishedRun> {
        let home = self.home.as_deref()?;
        let header = SavedRunHeader::from_file(&path).ok()?;
        let mode = self.config.modes.find_mode_by_name(&header.mode)?.id;
        let types = self.saved_types.0.get(&mode)?;
        let is_usable = header.required_types.iter().all(|name| types.contains_type(name))
            && self.config.packs.find_missing_pack(&header.packs).is_none()
            && !matches!(&header.slot, SaveSlot::Document(path) if !home.0.join(path).is_file())
            && !self.unusable_saves.0.contains(&path)
            && !in_memory.iter().any(|run| run.file.owns_file(&path, &header));
        is_usable.then(|| UnfinishedRun {
            mode,
            slot: header.slot,
            label: header.label,
            seed: header.seed,
            packs: header.packs,
            summary: header.summary,
            saved_at: Some(header.saved_at),
            file: Arc::new(RunFile::from_predecessor(path, header.saved_at)),
        })
    }
}
