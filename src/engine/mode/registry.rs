//! The registry of modes, through which the engine accesses every mode's definition and systems.

use std::ops::Index;

use bevy::{ecs::system::SystemId, platform::collections::HashMap, prelude::*};

use super::{Choice, Launch, LoadedData, Mode, SeedOverride, StartInput};
use crate::engine::{
    app::{GameSystems, ModeId, Notice, describe_system_error},
    input::{Action, Bindings},
    settings::Settings,
};

/// Adds modes and actions to an [`App`].
pub trait RegisterMode {
    /// Registers `mode`, which gives it a menu entry, a command-line name, key bindings, scores and
    /// replays.
    ///
    /// # Panics
    ///
    /// If a mode with the same name is already registered.
    fn register_mode(&mut self, mode: Mode) -> &mut Self;

    /// Adds `action` to the registered `mode`. The action can be rebound and is recorded in replays.
    /// It does not get a default key that another action already has.
    ///
    /// # Panics
    ///
    /// If `mode` is not registered, already has an action of that name, or has 64 actions.
    fn register_action(&mut self, mode: ModeId, action: Action) -> &mut Self;
}

impl RegisterMode for App {
    fn register_mode(&mut self, mut mode: Mode) -> &mut Self {
        let id = mode.id;
        let world = self.world_mut();
        let registry = world.resource::<ModeRegistry>();
        assert!(
            registry.find_mode_by_name(id.0).is_none(),
            "there is already a mode called {}",
            id.0
        );
        let other_ids: Vec<_> = registry.iter().map(|mode| mode.id).collect();

        world.resource_mut::<Bindings>().add_actions(Some(id), &mode.actions);
        world.resource_mut::<Settings>().register_mode(id, &mode.settings);
        let systems = ModeSystemIds {
            start: mode.start_system.take().map(|system| world.register_boxed_system(system)),
            choices: mode.choices_system.take().map(|system| world.register_boxed_system(system)),
            report: mode.report_system.take().map(|system| world.register_boxed_system(system)),
        };
        let mut registry = world.resource_mut::<ModeRegistry>();
        registry.systems.insert(id, systems);
        registry.modes.push(mode);

        use GameSystems::*;
        let configure_stage = |stage| id.set(stage).in_set(stage).run_if(in_state(id));
        self.configure_sets(FixedUpdate, configure_stage(Simulate));
        // Two modes never run on the same tick, so their relative order is irrelevant.
        for other_id in other_ids {
            self.configure_sets(
                FixedUpdate,
                id.set(Simulate).ambiguous_with(other_id.set(Simulate)),
            );
        }
        for stage in [Watch, DrawWorld, DrawHud, DrawOverlay] {
            self.configure_sets(Update, configure_stage(stage));
        }
        self
    }

    fn register_action(&mut self, id: ModeId, action: Action) -> &mut Self {
        let registry = self.world_mut().resource_mut::<ModeRegistry>().into_inner();
        let mode = registry.modes.iter_mut().find(|mode| mode.id == id);
        let mode = mode.unwrap_or_else(|| panic!("there is no mode called {}", id.0));
        assert!(
            !mode.actions.contains(&action),
            "the {} already has an action called {}",
            id.0,
            action.name
        );
        mode.add_actions(&[action]);
        self.world_mut().resource_mut::<Bindings>().add_extension_action(id, action);
        self
    }
}

/// The error for a mode or level name that is not registered.
#[derive(Debug, thiserror::Error)]
pub enum ModeLookupError {
    /// No mode has the given name. The second field lists the valid names.
    #[error("unknown mode {0:?}: expected one of {modes}", modes = .1.join(", "))]
    UnknownMode(String, Vec<&'static str>),
    /// The mode has no choice with the given name. The third field lists the valid names.
    #[error("unknown {mode} level {1:?}: expected one of {levels}", mode = .0.0, levels = .2.join(", "))]
    UnknownLevel(ModeId, String, Vec<String>),
}

/// The registered modes, in menu order.
#[derive(Resource, Default)]
pub struct ModeRegistry {
    modes: Vec<Mode>,
    systems: HashMap<ModeId, ModeSystemIds>,
}

#[derive(Clone, Copy, Default)]
struct ModeSystemIds {
    start: Option<SystemId<StartInput>>,
    choices: Option<SystemId<(), Vec<Choice>>>,
    report: Option<SystemId<(), serde_json::Value>>,
}

impl Index<ModeId> for ModeRegistry {
    type Output = Mode;

    fn index(&self, id: ModeId) -> &Mode {
        self.find_mode_by_name(id.0).expect("the mode is registered")
    }
}

impl ModeRegistry {
    pub fn iter(&self) -> impl Iterator<Item = &Mode> {
        self.modes.iter()
    }

    pub fn find_mode_by_name(&self, name: &str) -> Option<&Mode> {
        self.iter().find(|mode| mode.id.0.eq_ignore_ascii_case(name))
    }

    pub fn require_mode_by_name(&self, name: &str) -> Result<&Mode, ModeLookupError> {
        let list_names = || self.iter().map(|mode| mode.id.0).collect();
        self.find_mode_by_name(name)
            .ok_or_else(|| ModeLookupError::UnknownMode(name.to_owned(), list_names()))
    }

    /// Runs the choices system of mode `id` and returns its result. If there is no such system or
    /// it fails, returns one choice with the overridden seed or a random one.
    pub fn list_choices(world: &mut World, id: ModeId) -> Vec<Choice> {
        let system = Self::get_system_ids(world, id).choices;
        run_optional_system(world, id, "choices", system).unwrap_or_else(|| {
            let seed = world.resource::<SeedOverride>().get_or_generate_seed();
            vec![Launch { seed, ..Launch::new(id) }.into()]
        })
    }

    /// Returns the choice that the main menu starts mode `id` with.
    pub fn find_default_choice(world: &mut World, id: ModeId) -> Choice {
        select_default_choice(id, Self::list_choices(world, id))
    }

    /// Returns the choice called `level` of the mode called `name`. With no `level`, returns the
    /// default among the choices that have no file.
    pub fn find_choice(
        world: &mut World,
        name: &str,
        level: Option<&str>,
    ) -> Result<Choice, ModeLookupError> {
        let id = world.resource::<Self>().require_mode_by_name(name)?.id;
        let mut choices = Self::list_choices(world, id);
        let Some(level) = level else {
            choices.retain(|choice| choice.path.is_none());
            return Ok(select_default_choice(id, choices));
        };
        let matches = choices.iter().filter(|choice| choice.matches_level_name(level));
        let best_match = matches.min_by_key(|choice| !choice.name().eq_ignore_ascii_case(level));
        best_match.cloned().ok_or_else(|| {
            let names = choices.iter().map(Choice::name).filter(|name| !name.is_empty());
            ModeLookupError::UnknownLevel(id, level.to_owned(), names.map(str::to_owned).collect())
        })
    }

    pub(in crate::engine) fn run_report_system(
        world: &mut World,
        id: ModeId,
    ) -> Option<serde_json::Value> {
        run_optional_system(world, id, "report", Self::get_system_ids(world, id).report)
    }

    /// Runs the start system of mode `id` on `loaded_data`, and returns its error message if it fails.
    pub(in crate::engine) fn run_start_system(
        world: &mut World,
        id: ModeId,
        loaded_data: Option<LoadedData>,
    ) -> Result<(), String> {
        let Some(system) = Self::get_system_ids(world, id).start else { return Ok(()) };
        world.run_system_with(system, loaded_data).map_err(describe_system_error)
    }

    fn get_system_ids(world: &World, id: ModeId) -> ModeSystemIds {
        world.resource::<Self>().systems.get(&id).copied().unwrap_or_default()
    }
}

fn select_default_choice(id: ModeId, choices: Vec<Choice>) -> Choice {
    let choice = choices.into_iter().min_by_key(|choice| !choice.is_default);
    choice.unwrap_or_else(|| Launch::new(id).into())
}

/// Runs `system` of mode `id`, if it is `Some`, and returns its output. On failure, sends an error
/// notice that names `system_name` and returns `None`.
fn run_optional_system<T: 'static>(
    world: &mut World,
    id: ModeId,
    system_name: &str,
    system: Option<SystemId<(), T>>,
) -> Option<T> {
    let result = world.run_system(system?);
    let report_failure = |error| {
        let cause = describe_system_error(error);
        let message = format!("the {}'s `{system_name}` system has failed: {cause}", id.0);
        world.write_message(Notice::Error(message));
    };
    result.map_err(report_failure).ok()
}
