//! State that threads share, and that a panic retires for good.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Mutex,
};

/// Work on the state panicked, now or earlier.
#[derive(Debug, PartialEq, Eq)]
pub struct Failed;

pub struct Contained<T>(Mutex<T>);

impl<T> Contained<T> {
    pub fn new(state: T) -> Self {
        Self(Mutex::new(state))
    }

    /// `work` must not call Python: a thread that waits for this lock may hold the interpreter's.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> Result<R, Failed> {
        // A panic poisons the lock, so a half-made change is never seen.
        let locked = || self.0.lock().map(|mut state| work(&mut state)).map_err(|_| Failed);
        catch_unwind(AssertUnwindSafe(locked)).unwrap_or(Err(Failed))
    }
}
