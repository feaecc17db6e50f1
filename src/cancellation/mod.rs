//! Cooperative cancellation of long computations on worker threads.
//!
//! Dropping a background job cancels it. A long loop polls [`is_cancelled`] and returns early, so
//! that it does not compute a result that will be discarded.
//!
//! ```
//! use glyphdelve::cancellation::is_cancelled;
//!
//! fn sum_squares(count: u64) -> Option<u64> {
//!     (1..=count).map(|value| (!is_cancelled()).then_some(value * value)).sum()
//! }
//!
//! // A thread that does not run a job is never cancelled.
//! assert_eq!(sum_squares(3), Some(14));
//! ```

use std::{
    cell::RefCell,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

thread_local! {
    static THREAD_TOKEN: RefCell<Option<CancellationToken>> = const { RefCell::new(None) };
}

/// An atomic flag that one thread sets and another polls. Clones share the flag.
#[derive(Clone, Default)]
pub(crate) struct CancellationToken(Arc<AtomicBool>);

impl CancellationToken {
    pub fn request_cancellation(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Calls `function`, during which [`is_cancelled`] reports this token on the current thread.
    pub fn run_in_scope(self, function: impl FnOnce()) {
        let outer_token = THREAD_TOKEN.replace(Some(self));
        function();
        THREAD_TOKEN.set(outer_token);
    }
}

/// Returns whether the current thread runs a [`Job`](crate::engine::Job) that has been dropped.
///
/// The job's result is then discarded, so the caller can return any value immediately.
pub fn is_cancelled() -> bool {
    THREAD_TOKEN
        .with_borrow(|token| token.as_ref().is_some_and(|token| token.0.load(Ordering::Relaxed)))
}
