//! Mutex locking that tolerates poisoning, so that the game can still save after a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

pub fn lock_mutex<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
