//! Background work that blocks the simulation, such as a large edit or the loading of a large file.
//!
//! No tick runs until it finishes, so it takes no game time and a replay needs no timing. Frames are
//! still drawn, and the player can cancel it.

use std::time::Duration;

use bevy::{ecs::system::SystemParam, prelude::*};

use super::{Job, Pacing};
use crate::engine::app::{EngineSystems, Redraw};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Pacing>().init_resource::<LongWorkQueue>().add_systems(
        PreUpdate,
        (poll_running_work, start_work_between_ticks).chain().after(EngineSystems::ExecuteRequests),
    );
}

/// Work that finishes within this time shows no progress indicator.
const PROGRESS_INDICATOR_DELAY: Duration = Duration::from_millis(120);

/// A command that stores the result of some work in the world.
pub type CompletionCommand = Box<dyn FnOnce(&mut World) + Send>;
type LongWorkFn = Box<dyn FnOnce() -> CompletionCommand + Send + Sync>;

/// Queues work that runs on another thread while the simulation waits and a spinner is shown.
#[derive(SystemParam)]
pub struct LongWork<'w>(ResMut<'w, LongWorkQueue>);

impl LongWork<'_> {
    /// Queues `work` to finish before the next tick. `work` returns a command, which is applied unless
    /// the player cancels. `label` is shown beside the spinner, for example "Pasting".
    pub fn enqueue_work<C: FnOnce(&mut World) + Send + 'static>(
        &mut self,
        label: &'static str,
        work: impl FnOnce() -> C + Send + Sync + 'static,
    ) {
        self.0.queued.push((label, Box::new(|| Box::new(work()))));
    }
}

#[derive(Resource, Default)]
pub struct LongWorkQueue {
    queued: Vec<(&'static str, LongWorkFn)>,
    running: Option<RunningWork>,
}

struct RunningWork {
    label: &'static str,
    job: Job<CompletionCommand>,
    origin: WorkOrigin,
}

#[derive(Clone, Copy, PartialEq)]
pub enum WorkOrigin {
    Tick,
    Menu,
    Request,
}

impl LongWorkQueue {
    /// Returns whether a [`Request`](crate::engine::Request) is in progress, which blocks the menus.
    pub fn has_pending_request(&self) -> bool {
        self.running.as_ref().is_some_and(|work| work.origin == WorkOrigin::Request)
    }

    /// Returns the label and the elapsed time of the running work, if that time exceeds
    /// [`PROGRESS_INDICATOR_DELAY`].
    pub fn visible_progress(&self) -> Option<(&'static str, Duration)> {
        let work = self.running.as_ref()?;
        let elapsed = work.job.elapsed();
        (elapsed > PROGRESS_INDICATOR_DELAY).then_some((work.label, elapsed))
    }

    /// Removes all queued work, and returns it combined under its first label.
    pub fn take_queued_work(&mut self) -> Option<(&'static str, LongWorkFn)> {
        let label = self.queued.first()?.0;
        let queued = std::mem::take(&mut self.queued);
        let combined = || -> CompletionCommand {
            let results: Vec<_> = queued.into_iter().map(|(_, work)| work()).collect();
            Box::new(|world| results.into_iter().for_each(|apply| apply(world)))
        };
        Some((label, Box::new(combined)))
    }

    /// Cancels the running work, if any, and returns its origin.
    pub fn cancel_running_work(&mut self) -> Option<WorkOrigin> {
        self.running.take().map(|work| work.origin)
    }
}

/// A run condition that is false while a request is in progress.
pub fn has_no_pending_request(queue: Res<LongWorkQueue>) -> bool {
    !queue.has_pending_request()
}

fn start_work_between_ticks(world: &mut World) {
    let mut queue = world.resource_mut::<LongWorkQueue>();
    if queue.running.is_none()
        && let Some((label, work)) = queue.take_queued_work()
    {
        start_long_work(world, label, work, *world.resource(), WorkOrigin::Menu);
    }
}

/// Starts `work`, and pauses virtual time until it finishes. No other work may be running.
pub fn start_long_work(
    world: &mut World,
    label: &'static str,
    work: impl FnOnce() -> CompletionCommand + Send + 'static,
    pacing: Pacing,
    origin: WorkOrigin,
) {
    let job = Job::spawn_work(pacing, work);
    world.resource_mut::<LongWorkQueue>().running = Some(RunningWork { label, job, origin });
    poll_running_work(world);
    if world.resource::<LongWorkQueue>().running.is_some() {
        // Discard this frame's accumulated time, so that no tick runs while the work is in
        // progress.
        world.resource_mut::<Time<Virtual>>().advance_by(Duration::ZERO);
        world.resource_mut::<Time<Virtual>>().pause();
        world.resource_mut::<Time<Fixed>>().discard_overstep(Duration::MAX);
    }
}

fn poll_running_work(world: &mut World) {
    apply_finished_work(world, Job::try_take_result);
}

/// Blocks until no work is running, so that the next save includes its result.
pub fn finish_long_work(world: &mut World) {
    // Applying one stage of a request may start the next.
    while world.resource::<LongWorkQueue>().running.is_some() {
        apply_finished_work(world, |job| job.wait_for_result(Duration::MAX));
    }
}

fn apply_finished_work(
    world: &mut World,
    take_result: fn(&mut Job<CompletionCommand>) -> Option<CompletionCommand>,
) {
    let Some(mut work) = world.resource_mut::<LongWorkQueue>().running.take() else { return };
    world.resource_mut::<Redraw>().request();
    match take_result(&mut work.job) {
        Some(apply) => {
            world.resource_mut::<Time<Virtual>>().unpause();
            apply(world);
        }
        None => world.resource_mut::<LongWorkQueue>().running = Some(work),
    }
}
