//! The Bevy states: the current mode's [`ModeId`], and the [`Phase`].
//!
//! Both are computed from the current run and the menus, so `NextState` does not change them.

use bevy::prelude::*;

use super::GameSystems;

pub(super) fn plugin(app: &mut App) {
    app.init_state::<AppState>()
        .add_computed_state::<Phase>()
        .add_computed_state::<ModeId>()
        .add_systems(PreStartup, |mut commands: Commands| commands.insert_resource(AppHasStarted));
}

/// The name of a mode, as used on the command line and in stored files.
///
/// As a component, it marks an entity as part of the mode's run. As a state, it is the current mode,
/// and is absent on the main menu.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModeId(pub &'static str);

#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct ModeSystems(ModeId, GameSystems);

impl ModeId {
    /// Returns the system set within `stage` that runs only while this mode is current.
    pub fn set(self, stage: GameSystems) -> impl SystemSet + Copy {
        ModeSystems(self, stage)
    }
}

/// The state of the current run. The simulation advances only in `Playing`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Phase {
    /// There is no run, and the main menu is open.
    #[default]
    Title,
    /// The run is being played or replayed.
    Playing,
    /// A menu or a countdown has paused the run.
    Paused,
    /// The run has a result, or is a replay that has reached its end.
    Over,
}

/// The source state from which [`ModeId`] and [`Phase`] are computed.
#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AppState {
    mode: Option<ModeId>,
    phase: Phase,
}

impl ComputedStates for Phase {
    type SourceStates = AppState;
    const ALLOW_SAME_STATE_TRANSITIONS: bool = false;

    fn compute(state: AppState) -> Option<Self> {
        Some(state.phase)
    }
}

impl ComputedStates for ModeId {
    type SourceStates = AppState;
    const ALLOW_SAME_STATE_TRANSITIONS: bool = false;

    fn compute(state: AppState) -> Option<Self> {
        state.mode
    }
}

/// A marker resource that is inserted in `PreStartup`. Until then, a front end's plugins may be
/// missing, so state transitions are deferred.
#[derive(Resource)]
struct AppHasStarted;

/// Transitions to `mode` and `phase` immediately, or on the first frame if the app has not started.
/// Bevy's default of waiting for the next frame would let a finished run simulate more ticks.
pub fn set_states(world: &mut World, mode: Option<ModeId>, phase: Phase) {
    let state = AppState { mode, phase };
    if !world.contains_resource::<AppHasStarted>() {
        world.resource_mut::<NextState<AppState>>().set(state);
    } else if *world.resource::<State<AppState>>() != state {
        world.resource_mut::<NextState<AppState>>().set(state);
        world.run_schedule(StateTransition);
    }
}
