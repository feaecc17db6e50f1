//! Background work on Bevy's `AsyncComputeTaskPool`.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::mpsc::{self, Receiver},
    thread,
    time::{Duration, Instant},
};

use bevy::{platform::cell::SyncCell, prelude::*, tasks::AsyncComputeTaskPool};

use crate::cancellation::{CancellationToken, is_cancelled};

/// The time after a job's start during which polling blocks, so that a short job finishes within
/// its frame.
const INITIAL_WAIT: Duration = Duration::from_millis(3);

/// Returns a `TaskPoolPlugin` whose async compute pool always has its maximum thread count, so that
/// a slow job does not delay the others. By default, that pool has one thread on a two-core
/// machine.
pub fn create_task_pool_plugin() -> TaskPoolPlugin {
    let mut plugin = TaskPoolPlugin::default();
    let policy = &mut plugin.task_pool_options.async_compute;
    policy.min_threads = policy.max_threads;
    plugin
}

/// Whether slow work blocks the frame or runs in the background.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pacing {
    /// Work runs synchronously, as in `sim` and in tests, so that timing cannot affect the result.
    #[default]
    Stepped,
    /// Work runs on a worker thread, as in interactive play, so that frames are not delayed.
    Live,
}

/// A handle to background work. Dropping it discards the result, and makes [`is_cancelled`] return
/// true inside the work. Work that has not started yet is skipped.
pub struct Job<T> {
    /// The receiver of the result. It is a channel because Bevy's `Task` cannot be awaited with a
    /// timeout.
    result: SyncCell<Receiver<thread::Result<T>>>,
    started_at: Instant,
    token: CancellationToken,
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.token.request_cancellation();
    }
}

impl<T: Send + 'static> Job<T> {
    /// Starts `work`. With [`Pacing::Stepped`] it finishes before this function returns.
    pub fn spawn_work(pacing: Pacing, work: impl FnOnce() -> T + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::channel();
        let token = CancellationToken::default();
        let task_token = token.clone();
        let run_work = move || _ = sender.send(panic::catch_unwind(AssertUnwindSafe(work)));
        match pacing {
            Pacing::Stepped => run_work(),
            Pacing::Live => {
                let task =
                    async move { task_token.run_in_scope(|| _ = (!is_cancelled()).then(run_work)) };
                AsyncComputeTaskPool::get_or_init(default).spawn(task).detach();
            }
        }
        Self { result: SyncCell::new(receiver), started_at: Instant::now(), token }
    }

    /// Returns the result if the work has finished and the result has not been taken yet. Blocks
    /// until at most 3 ms after the job's start.
    ///
    /// # Panics
    ///
    /// Resumes the panic if the work panicked.
    pub fn try_take_result(&mut self) -> Option<T> {
        self.wait_for_result(INITIAL_WAIT.saturating_sub(self.elapsed()))
    }

    pub(super) fn wait_for_result(&mut self, timeout: Duration) -> Option<T> {
        let result = self.result.get().recv_timeout(timeout).ok()?;
        Some(result.unwrap_or_else(|payload| panic::resume_unwind(payload)))
    }

    pub(super) fn elapsed(&self) -> Duration {
        self.started_at.elapsed()
    }
}
