//! Runs saves on a background thread, so that disk I/O never blocks a frame.

use std::{
    sync::{Arc, Mutex, MutexGuard, Once, PoisonError},
    thread::{self, JoinHandle},
};

type SaveTask<T> = Box<dyn FnOnce(&mut T) + Send>;

/// A queue that runs the save tasks of one file sequentially on a background thread.
///
/// At most one task is pending, because a newer task supersedes it. Each task has mutable access to
/// a state of type `T`, in which it records its result for later tasks and for [`Self::flush_tasks`].
#[derive(Default)]
pub struct SaveQueue<T>(Arc<SaveQueueInner<T>>);

impl<T> Clone for SaveQueue<T> {
    /// Returns another handle to the same queue.
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

#[derive(Default)]
struct SaveQueueInner<T> {
    pending_task: Mutex<Option<SaveTask<T>>>,
    /// Locked while a task runs, which serialises the tasks.
    state: Mutex<T>,
}

impl<T> SaveQueueInner<T> {
    fn run_pending_task(&self) -> MutexGuard<'_, T> {
        let mut state = lock_mutex_ignoring_poison(&self.state);
        let pending_task = lock_mutex_ignoring_poison(&self.pending_task).take();
        if let Some(task) = pending_task {
            task(&mut state);
        }
        state
    }
}

impl<T: Send + 'static> SaveQueue<T> {
    /// Creates an empty queue with the initial `state`.
    pub fn new(state: T) -> Self {
        Self(Arc::new(SaveQueueInner { pending_task: Mutex::new(None), state: Mutex::new(state) }))
    }

    /// Schedules `task` to run after the current task finishes. It replaces any pending task.
    ///
    /// # Panics
    ///
    /// Panics if the operating system cannot create a thread.
    pub fn submit_task(&self, task: impl FnOnce(&mut T) + Send + 'static) {
        let superseded_task =
            lock_mutex_ignoring_poison(&self.0.pending_task).replace(Box::new(task));
        if superseded_task.is_none() {
            let inner = self.0.clone();
            join_thread_at_exit(thread::spawn(move || drop(inner.run_pending_task())));
        }
    }

    /// Blocks until the current task has finished, runs any pending task on the calling thread, and
    /// returns the locked state.
    pub fn flush_tasks(&self) -> MutexGuard<'_, T> {
        self.0.run_pending_task()
    }
}

fn lock_mutex_ignoring_poison<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Registers `thread` to be joined by an `atexit` handler. A direct call to `exit` bypasses Bevy's
/// systems, and Xlib makes that call when the display connection is lost.
fn join_thread_at_exit(thread: JoinHandle<()>) {
    static THREADS: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());
    static HANDLER_REGISTRATION: Once = Once::new();
    extern "C" fn join_all_threads() {
        lock_mutex_ignoring_poison(&THREADS).drain(..).for_each(|thread| _ = thread.join());
    }
    // SAFETY: `join_all_threads` has no parameters, and neither unwinds nor calls `exit`.
    HANDLER_REGISTRATION.call_once(|| _ = unsafe { libc::atexit(join_all_threads) });
    let mut threads = lock_mutex_ignoring_poison(&THREADS);
    threads.retain(|thread| !thread.is_finished());
    threads.push(thread);
}
