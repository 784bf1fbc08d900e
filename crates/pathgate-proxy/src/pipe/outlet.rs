//! Writes messages to a pipe, in order, and never waits for it. What does not fit at once is left to a thread.

use std::mem::take;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::Pipe;
use crate::frame::Message;

/// The pipe closes when the last clone is dropped and all is written.
#[derive(Clone)]
pub struct Outlet(Arc<Shared>);

struct Shared {
    pipe: Pipe,
    state: Mutex<State>,
    progress: Notify,
}

#[derive(Default)]
struct State {
    queued: Vec<u8>,
    /// How much of `queued` fitted at once.
    written: usize,
    /// Lines that are queued, or that the thread has taken. The thread runs while there are any.
    unwritten: usize,
    is_broken: bool,
}

impl Outlet {
    pub fn new(pipe: Pipe) -> Self {
        Self(Arc::new(Shared { pipe, state: Mutex::default(), progress: Notify::new() }))
    }

    /// Gives the number of lines that now wait, or `None` if the reader has gone.
    pub fn push(&self, message: &Message) -> Option<usize> {
        let state = &mut *self.0.state.lock();
        if state.is_broken {
            return None;
        }
        message.write_line(&mut state.queued);
        if state.unwritten == 0 {
            let written = self.0.pipe.write_some(&state.queued);
            if written == state.queued.len() {
                state.queued.clear();
                return Some(0);
            }
            state.written = written;
            let shared = self.0.clone();
            tokio::task::spawn_blocking(move || shared.write_queued());
        }
        state.unwritten += 1;
        Some(state.unwritten)
    }

    pub fn waiting(&self) -> usize {
        self.0.state.lock().unwritten
    }

    pub fn is_broken(&self) -> bool {
        self.0.state.lock().is_broken
    }

    /// Completes when at most this many lines wait.
    pub async fn down_to(&self, lines: usize) {
        self.until(|state| state.unwritten <= lines).await;
    }

    pub async fn broken(&self) {
        self.until(|state| state.is_broken).await;
    }

    async fn until(&self, holds: impl Fn(&State) -> bool) {
        loop {
            let progress = self.0.progress.notified();
            if holds(&self.0.state.lock()) {
                return;
            }
            progress.await;
        }
    }
}

impl Shared {
    fn write_queued(&self) {
        loop {
            let (bytes, from, count) = {
                let State { queued, written, unwritten, .. } = &mut *self.state.lock();
                (take(queued), take(written), *unwritten)
            };
            let written = self.pipe.write_all(&bytes[from..]);
            let mut state = self.state.lock();
            match written {
                Ok(()) => state.unwritten -= count,
                Err(_) => *state = State { is_broken: true, ..State::default() },
            }
            let is_done = state.unwritten == 0;
            drop(state);
            self.progress.notify_waiters();
            if is_done {
                return;
            }
        }
    }
}
