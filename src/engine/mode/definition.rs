//! The [`Mode`] builder, which describes a game mode to the engine.

use std::{any::Any, sync::Arc};

use bevy::{ecs::system::BoxedSystem, prelude::*};
use serde::{Deserialize, Serialize};

use super::{Choice, Launch, LaunchOption};
use crate::engine::{app::ModeId, input::Action, settings::Setting};

/// The criterion by which two runs are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ranking {
    /// Runs are not compared, and no score or replay is stored.
    Unranked,
    /// The higher score is better.
    Score,
    /// The faster win is better. Until there is a win, the higher score is.
    Time,
}

/// The type-erased result of a mode's [loader](Mode::loading), which is passed to its start system.
pub(crate) type LoadedData = Box<dyn Any + Send>;
/// A function that returns the background task that loads a launch.
pub(crate) type ModeLoader =
    Arc<dyn Fn(&World, Launch) -> Box<dyn FnOnce() -> LoadedData + Send + Sync> + Send + Sync>;
pub(crate) type StartInput = In<Option<LoadedData>>;

/// The definition of a game mode, to pass to
/// [`register_mode`](crate::engine::RegisterMode::register_mode).
pub struct Mode {
    pub(crate) id: ModeId,
    pub(crate) title: &'static str,
    pub(crate) description: &'static str,
    pub(crate) actions: Vec<Action>,
    pub(crate) settings: Vec<Setting>,
    pub(crate) level_options: Vec<&'static str>,
    pub(crate) music: Option<&'static str>,
    pub(crate) ranking: Ranking,
    pub(crate) choices_title: Option<&'static str>,
    pub(crate) opens_files: bool,
    pub(crate) allows_restart: bool,
    pub(crate) redraws_on_demand: bool,
    pub(crate) sleeps_when_idle: bool,
    pub(crate) has_resume_countdown: bool,
    pub(crate) has_keyframes: bool,
    pub(crate) loader: Option<ModeLoader>,
    pub(crate) start_system: Option<BoxedSystem<StartInput>>,
    pub(crate) choices_system: Option<BoxedSystem<(), Vec<Choice>>>,
    pub(crate) report_system: Option<BoxedSystem<(), serde_json::Value>>,
}

impl Mode {
    /// Creates a mode whose runs are initialised by the system `start`.
    ///
    /// `start` reads the level and options from [`Run::launch`](crate::engine::Run::launch). If it
    /// returns an error before it has modified the world, the error is shown and the previous run
    /// continues.
    pub fn new<M>(id: ModeId, title: &'static str, start: impl IntoSystem<(), (), M>) -> Self {
        let ignore_loaded_data = |_: StartInput| {};
        Self::from_start_system(id, title, ignore_loaded_data.pipe(start))
    }

    /// Creates a mode like [`Mode::new`], for files that can take longer than a frame to load.
    ///
    /// `load` copies the data that it needs from the world, and returns a closure. The closure runs
    /// on a worker thread, while a cancellable progress indicator is shown. Its result is the input
    /// of `start`.
    ///
    /// # Panics
    ///
    /// The start system panics if it does not receive the closure's result, which would be a bug in
    /// the engine.
    pub fn loading<T: Send + 'static, W: FnOnce() -> T + Send + Sync + 'static, M>(
        id: ModeId,
        title: &'static str,
        load: impl Fn(&World, Launch) -> W + Send + Sync + 'static,
        start: impl IntoSystem<In<T>, (), M>,
    ) -> Self {
        let loader: ModeLoader = Arc::new(move |world, launch| {
            let task = load(world, launch);
            Box::new(|| Box::new(task()))
        });
        let downcast_loaded_data = |In(loaded): StartInput| -> T {
            *loaded.and_then(|data| data.downcast().ok()).expect("the mode's loader returns a `T`")
        };
        let start = downcast_loaded_data.pipe(start);
        Self { loader: Some(loader), ..Self::from_start_system(id, title, start) }
    }

    fn from_start_system<M>(
        id: ModeId,
        title: &'static str,
        start: impl IntoSystem<StartInput, (), M>,
    ) -> Self {
        Self {
            id,
            title,
            description: "",
            actions: Vec::new(),
            settings: Vec::new(),
            level_options: Vec::new(),
            music: None,
            ranking: Ranking::Score,
            choices_title: None,
            opens_files: false,
            allows_restart: true,
            redraws_on_demand: false,
            sleeps_when_idle: false,
            has_resume_countdown: false,
            has_keyframes: false,
            loader: None,
            start_system: Some(Box::new(IntoSystem::into_system(start))),
            choices_system: None,
            report_system: None,
        }
    }

    /// Sets the one-line description that the main menu shows for the mode.
    pub fn about(self, description: &'static str) -> Self {
        Self { description, ..self }
    }

    /// Adds `actions` to the mode's input actions.
    ///
    /// # Panics
    ///
    /// Panics if the mode would have more than 64 actions.
    pub fn actions(mut self, actions: &[Action]) -> Self {
        self.add_actions(actions);
        self
    }

    pub(crate) fn add_actions(&mut self, actions: &[Action]) {
        self.actions.extend(actions);
        assert!(self.actions.len() <= 64, "mode `{}` has more than 64 actions", self.id.0);
    }

    /// Adds `setting` to the mode. A run captures its value at the start: see
    /// [`Run::setting`](crate::engine::Run::setting).
    ///
    /// Each combination of a mode's settings has separate scores and saved runs.
    pub fn setting(mut self, setting: Setting) -> Self {
        self.settings.push(setting);
        self
    }

    /// Includes the value of `option` in the identity of a level file, so that each value has a
    /// separate leaderboard.
    pub fn level_option<T>(mut self, option: LaunchOption<T>) -> Self {
        self.level_options.push(option.name);
        self
    }

    /// Sets the `name` of the music track that loops during the mode's runs.
    pub fn music(self, name: &'static str) -> Self {
        Self { music: Some(name), ..self }
    }

    /// Sets how the mode's runs are compared. The default is [`Ranking::Score`].
    pub fn ranking(self, ranking: Ranking) -> Self {
        Self { ranking, ..self }
    }

    /// Adds a level menu with the heading `title`, whose entries the system `list` returns.
    pub fn choices<M>(
        self,
        title: &'static str,
        list: impl IntoSystem<(), Vec<Choice>, M>,
    ) -> Self {
        Self {
            choices_title: Some(title),
            choices_system: Some(Box::new(IntoSystem::into_system(list))),
            ..self
        }
    }

    /// Adds the JSON fields that the system `report` returns to the state report, which `sim`
    /// prints and replays are verified against.
    ///
    /// A run that was saved before a counter existed restores its default, while its replay counts
    /// from the start. Reporting such a counter makes that replay fail verification.
    pub fn report<M>(self, report: impl IntoSystem<(), serde_json::Value, M>) -> Self {
        Self { report_system: Some(Box::new(IntoSystem::into_system(report))), ..self }
    }

    /// Allows a file argument on the command line, which is loaded into [`Launch::file`].
    pub fn opens_files(self) -> Self {
        Self { opens_files: true, ..self }
    }

    /// Removes Restart from the mode's menus, for a mode in which restarting could only lose work.
    pub fn without_restart(self) -> Self {
        Self { allows_restart: false, ..self }
    }

    /// Draws the mode only when it requests a [`Redraw`](crate::engine::Redraw), instead of on
    /// every frame.
    pub fn with_on_demand_redraw(self) -> Self {
        Self { redraws_on_demand: true, ..self }
    }

    /// Declares that the mode, once it stops requesting redraws, does not change until the next
    /// input, so that the front end may sleep. Implies [`Mode::with_on_demand_redraw`].
    pub fn with_idle_sleep(self) -> Self {
        Self { sleeps_when_idle: true, ..self.with_on_demand_redraw() }
    }

    /// Adds a countdown of 1.5 seconds whenever a run is resumed.
    pub fn with_resume_countdown(self) -> Self {
        Self { has_resume_countdown: true, ..self }
    }

    /// Declares that the mode's [saved types](crate::engine::RegisterSaved) hold the complete run
    /// state, so that a replay can seek from a keyframe instead of from its start.
    pub fn with_keyframes(self) -> Self {
        Self { has_keyframes: true, ..self }
    }
}
