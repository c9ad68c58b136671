use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks past a poisoning, since a panic in users' code leaves our lists whole.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
