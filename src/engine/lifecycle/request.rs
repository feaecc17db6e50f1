//! The requests by which menus, modes and the command line change the current run.

use std::path::PathBuf;

use bevy::prelude::*;

use super::start_request;
use crate::engine::{
    app::{EngineSystems, ModeId},
    mode::Choice,
    replay::Replay,
    run::discard_messages_in_replay,
    save::{SaveKind, UnfinishedRun},
};

pub(super) fn plugin(app: &mut App) {
    app.add_message::<Request>()
        .add_systems(PreUpdate, start_requests.in_set(EngineSystems::ExecuteRequests))
        .add_systems(
            FixedLast,
            (discard_messages_in_replay::<Request>, start_requests)
                .chain()
                .in_set(EngineSystems::ExecuteRequests),
        );
}

/// A message that asks the engine to change the current run.
///
/// Files are read in the background, and a request that fails or is cancelled changes nothing.
/// [`Started`](crate::engine::Started) lists the events that it triggers.
///
/// ```
/// use glyphdelve::prelude::*;
///
/// let mut sim = Sim::new(glyphdelve::app());
/// sim.execute_request(Request::Start(Launch::new(runner::MODE).into()))?;
/// sim.run("wait 1")?;
/// sim.execute_request(Request::Leave)?;
/// sim.execute_request(Request::Continue(runner::MODE.into()))?;
/// assert_eq!(sim.app.world().resource::<Run>().tick, 60);
/// # Ok::<(), BevyError>(())
/// ```
#[derive(Message, Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "requests are rare")]
pub enum Request {
    /// Starts a new run, and keeps the level's unfinished runs. A `Launch` converts into a [`Choice`].
    Start(Choice),
    /// Starts a new run, and discards the newest unfinished run with the same level, seed and
    /// options.
    StartOver(Choice),
    /// Continues the selected unfinished run.
    Continue(RunSelector),
    /// Restarts the current run or replay from tick 0.
    Restart,
    /// Restores the current run's save point of this kind.
    Load(SaveKind),
    /// Plays back a replay.
    Watch(ReplaySource),
    /// Moves the current replay to its last keyframe at or before this tick, or else to its start.
    Seek(u32),
    /// Suspends the current run and opens the main menu.
    Leave,
    /// Exits the app. If a write has failed, the first request is refused.
    Quit,
    /// Exits the app unconditionally, as on a signal.
    Terminate,
}

/// Selects the run for [`Request::Continue`]. The content of each variant converts into it.
#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "requests are rare")]
pub enum RunSelector {
    /// The newest unfinished run of a mode. If there is none or it fails to load, the mode's default
    /// choice is continued instead.
    Mode(ModeId),
    /// The newest unfinished run of a choice, or else a new run of it.
    Choice(Choice),
    /// One specific run.
    Run(UnfinishedRun),
}

impl From<ModeId> for RunSelector {
    fn from(mode: ModeId) -> Self {
        Self::Mode(mode)
    }
}

impl From<Choice> for RunSelector {
    fn from(choice: Choice) -> Self {
        Self::Choice(choice)
    }
}

impl From<UnfinishedRun> for RunSelector {
    fn from(run: UnfinishedRun) -> Self {
        Self::Run(run)
    }
}

/// The replay for [`Request::Watch`]. A [`Replay`] converts into it.
#[derive(Clone, Debug)]
pub enum ReplaySource {
    /// A replay in memory.
    Loaded(Box<Replay>),
    /// The path of a replay file.
    File(PathBuf),
}

impl From<Replay> for ReplaySource {
    fn from(replay: Replay) -> Self {
        Self::Loaded(Box::new(replay))
    }
}

fn start_requests(world: &mut World) {
    let requests: Vec<_> = world.resource_mut::<Messages<Request>>().drain().collect();
    for request in requests {
        start_request(world, request);
    }
}
