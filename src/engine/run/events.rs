//! The events of a run's life cycle. [`Started`] shows their order.

use bevy::prelude::*;

use crate::engine::app::ModeId;

/// Triggered when a run of the given mode has been set up, before its first tick.
///
/// It is also triggered for a replay and for a saved run: see
/// [`Run::is_replay`](super::Run::is_replay) and [`Run::is_continued`](super::Run::is_continued).
/// A [`Request`](crate::engine::Request) that replaces one run by another triggers, in order:
///
/// ```text
/// ClosingSoon    old run   may start saving; the request can still fail or be cancelled
/// Closing        old run   is being left or replaced
/// Started        new run   not for a run that was suspended in memory
/// Restored       new run   only for a saved run, a save point or a keyframe
/// RunSwitched    new run   also when there is no new run
/// ```
///
/// [`Ended`] and [`PacksReloaded`] are triggered during play.
#[derive(Event, Clone, Copy, Debug)]
pub struct Started(pub ModeId);

/// Triggered after [`Started`] once the saved components, resources, score and RNG are restored.
#[derive(Event)]
pub struct Restored;

/// Triggered after a request has changed the current run, or has left it for the main menu.
#[derive(Event)]
pub struct RunSwitched {
    /// Whether the run was loaded from its save file, in which case it opens paused.
    pub is_loaded_from_disk: bool,
}

/// Triggered after a pack of the current run has been modified and the registries are reloaded.
#[derive(Event)]
pub struct PacksReloaded;

/// Triggered on the tick on which the run gets its result.
#[derive(Event)]
pub struct Ended;

/// Triggered when the current run may be about to close, such as at the start of a request.
///
/// A mode that is slow to save can start here, as [`LongWork`](crate::engine::LongWork), so that
/// frames are still drawn.
#[derive(Event, Clone, Copy, Debug)]
pub struct ClosingSoon;

/// Triggered just before the current run is left or replaced, or the app exits. A request that fails
/// or is cancelled does not trigger it.
#[derive(Event, Clone, Copy, Debug)]
pub struct Closing;
