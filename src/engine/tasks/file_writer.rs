//! Writes runs, scores, settings and worlds on a worker thread. A failed write is reported, kept in
//! memory and retried until it succeeds or a newer write with the same key replaces it.

use std::{
    mem,
    sync::{Arc, Mutex},
    time::Duration,
};

use bevy::{prelude::*, time::common_conditions::on_real_timer};
use indexmap::{IndexMap, IndexSet};

use super::Pacing;
use crate::{
    engine::app::{EngineSystems, ErrorResolved, Notice, lock_mutex},
    storage::{FileError, SaveQueue},
};

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<FileWriter>().add_systems(
        Last,
        (retry_failed_writes.run_if(on_real_timer(RETRY_INTERVAL)), send_write_notices)
            .chain()
            .in_set(EngineSystems::ReportWrites),
    );
}

/// Triggered when the write queue becomes empty after at least one write had failed.
#[derive(Event)]
pub struct WritesRecovered;

const RETRY_INTERVAL: Duration = Duration::from_secs(5);

/// A retryable file operation, to be submitted to the [`FileWriter`].
pub struct FileWrite {
    key: String,
    operation: Box<dyn FnMut() -> Result<(), FileError> + Send>,
    confirmation: Option<String>,
    is_result: bool,
    waits_for_results: bool,
}

impl FileWrite {
    /// Creates a write that calls `operation` until it succeeds. It replaces any unfinished write
    /// with the same `key`, so it must store everything that the replaced write would have stored.
    pub fn new(
        key: impl Into<String>,
        operation: impl FnMut() -> Result<(), FileError> + Send + 'static,
    ) -> Self {
        Self {
            key: key.into(),
            operation: Box::new(operation),
            confirmation: None,
            is_result: false,
            waits_for_results: false,
        }
    }

    /// Sets `text` as the notice that is shown when the write succeeds.
    pub fn with_confirmation(self, text: &str) -> Self {
        Self { confirmation: Some(text.to_owned()), ..self }
    }

    /// Marks the write as storing a run's result. A won run's file is not removed until all such
    /// writes have succeeded.
    pub fn with_result_flag(self) -> Self {
        Self { is_result: true, ..self }
    }

    /// Defers the write until every write marked by [`with_result_flag`](Self::with_result_flag)
    /// has succeeded.
    pub(crate) fn with_result_dependency(self) -> Self {
        Self { waits_for_results: true, ..self }
    }
}

/// The status of the latest [`FileWrite`] with a given key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteStatus {
    /// The write is queued, or its first attempt is running.
    Pending,
    /// The last attempt of the write failed.
    Failed,
    /// The write has succeeded, or no write with the key was submitted.
    Done,
}

/// A queue that runs [`FileWrite`]s on a worker thread, in submission order. Clones share the
/// queue.
///
/// The first Quit request is rejected while any write has failed, and the exit code is 1 if a write
/// still fails at exit.
#[derive(Resource, Clone, Default)]
pub struct FileWriter {
    state: Arc<Mutex<WriterState>>,
    worker: SaveQueue<()>,
}

#[derive(Default)]
struct WriterState {
    /// The unfinished writes, by key.
    entries: IndexMap<String, UnfinishedWrite>,
    notices: Vec<Notice>,
    /// The error messages that have been reported since `entries` was last empty.
    reported_errors: IndexSet<String>,
}

struct UnfinishedWrite {
    /// `None` while the worker is running the write.
    write: Option<FileWrite>,
    /// The error of the last attempt.
    error: Option<FileError>,
    is_due: bool,
    is_result: bool,
}

impl FileWriter {
    /// Queues `write`. If `pacing` is [`Pacing::Stepped`], blocks until it has been attempted.
    pub fn queue_write(&self, pacing: Pacing, mut write: FileWrite) {
        let mut state = lock_mutex(&self.state);
        let replaced = state.entries.shift_remove(&write.key).and_then(|entry| entry.write);
        write.confirmation =
            write.confirmation.or(replaced.and_then(|previous| previous.confirmation));
        let key = write.key.clone();
        let is_result = write.is_result;
        state.entries.insert(
            key,
            UnfinishedWrite { write: Some(write), error: None, is_due: true, is_result },
        );
        drop(state);
        self.wake_worker(pacing);
    }

    /// Returns the status of the latest write with `key`.
    pub fn query_status(&self, key: &str) -> WriteStatus {
        match lock_mutex(&self.state).entries.get(key) {
            Some(UnfinishedWrite { error: Some(_), .. }) => WriteStatus::Failed,
            Some(_) => WriteStatus::Pending,
            None => WriteStatus::Done,
        }
    }

    /// Retries every failed write, and blocks until all writes have been attempted.
    pub fn flush_writes(&self) {
        self.schedule_retries(Pacing::Stepped);
    }

    /// Blocks until every pending write has been attempted, without retrying failed writes.
    pub fn wait_for_pending_writes(&self) {
        drop(self.worker.flush_tasks());
    }

    /// Returns the error of each write whose last attempt failed.
    pub(crate) fn collect_errors(&self) -> Vec<FileError> {
        lock_mutex(&self.state).entries.values().filter_map(|entry| entry.error.clone()).collect()
    }

    fn schedule_retries(&self, pacing: Pacing) {
        let mut state = lock_mutex(&self.state);
        state.entries.values_mut().for_each(|entry| entry.is_due = true);
        let has_work = !state.entries.is_empty();
        drop(state);
        if has_work {
            self.wake_worker(pacing);
        }
    }

    fn wake_worker(&self, pacing: Pacing) {
        let state = self.state.clone();
        self.worker.submit_task(move |()| run_due_writes(&state));
        if pacing == Pacing::Stepped {
            self.wait_for_pending_writes();
        }
    }
}

fn run_due_writes(state: &Mutex<WriterState>) {
    // The lock is released before each operation, so that a frame never blocks on disk I/O.
    let take_next_write = || lock_mutex(state).take_due_write();
    while let Some(mut write) = take_next_write() {
        let result = (write.operation)();
        lock_mutex(state).record_attempt(write, result);
    }
}

impl WriterState {
    fn take_due_write(&mut self) -> Option<FileWrite> {
        let has_unwritten_result = self.entries.values().any(|entry| entry.is_result);
        let is_ready = |write: &FileWrite| !(write.waits_for_results && has_unwritten_result);
        let mut entries = self.entries.values_mut();
        let entry =
            entries.find(|entry| entry.is_due && entry.write.as_ref().is_some_and(is_ready))?;
        entry.is_due = false;
        entry.write.take()
    }

    fn record_attempt(&mut self, write: FileWrite, result: Result<(), FileError>) {
        let Some(entry) = self.entries.get_mut(&write.key) else { return };
        let is_replaced = entry.write.is_some();
        match result {
            Ok(()) => {
                self.notices.extend(write.confirmation.map(Notice::Info));
                if !is_replaced {
                    self.entries.shift_remove(&write.key);
                }
            }
            Err(_) if is_replaced => {}
            Err(error) => {
                if entry.error.is_none() {
                    let message = format!("Not saved: {error}. Retrying");
                    self.reported_errors.insert(message.clone());
                    self.notices.push(Notice::Error(message));
                }
                entry.error = Some(error);
                entry.write = Some(write);
            }
        }
    }
}

fn retry_failed_writes(writer: Res<FileWriter>, pacing: Res<Pacing>) {
    if !writer.collect_errors().is_empty() {
        writer.schedule_retries(*pacing);
    }
}

pub(crate) fn send_write_notices(
    writer: Res<FileWriter>,
    mut notices: MessageWriter<Notice>,
    mut resolutions: MessageWriter<ErrorResolved>,
    mut commands: Commands,
) {
    let mut state = lock_mutex(&writer.state);
    notices.write_batch(mem::take(&mut state.notices));
    if state.entries.is_empty() && !state.reported_errors.is_empty() {
        resolutions.write_batch(state.reported_errors.drain(..).map(ErrorResolved));
        commands.trigger(WritesRecovered);
        notices.write(Notice::Info("Saved on retry".to_owned()));
    }
}

/// Calls [`FileWriter::queue_write`] with `write` and the [`Pacing`] of `world`.
pub(crate) fn submit_write(world: &World, write: FileWrite) {
    world.resource::<FileWriter>().queue_write(*world.resource(), write);
}
