//! Writes messages to a pipe, in order, and never waits for it. What does not fit at once is left to a thread.

use std::mem::take;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::Pipe;
use crate::frame::Message;

/// The thread tells of its progress after this many bytes.
const PART_BYTES: usize = 64 << 10;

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
    /// Lines that ever had to wait, and those of them that are written. The thread runs while these differ.
    pushed: usize,
    flushed: usize,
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
        if state.pushed == state.flushed {
            let written = self.0.pipe.write_some(&state.queued);
            if written == state.queued.len() {
                state.queued.clear();
                return Some(0);
            }
            state.written = written;
            let shared = self.0.clone();
            tokio::task::spawn_blocking(move || shared.write_queued());
        }
        state.pushed += 1;
        Some(state.pushed - state.flushed)
    }

    pub fn waiting(&self) -> usize {
        let state = self.0.state.lock();
        state.pushed - state.flushed
    }

    pub fn is_broken(&self) -> bool {
        self.0.state.lock().is_broken
    }

    /// Completes when at most this many of the present lines wait. Later ones do not put it off.
    pub async fn down_to(&self, lines: usize) {
        let enough = self.0.state.lock().pushed.saturating_sub(lines);
        self.until(|state| state.flushed >= enough || state.is_broken).await;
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
            let (bytes, from) = {
                let State { queued, written, .. } = &mut *self.state.lock();
                (take(queued), take(written))
            };
            for part in bytes[from..].chunks(PART_BYTES) {
                let written = self.pipe.write_all(part);
                let mut state = self.state.lock();
                match written {
                    Ok(()) => state.flushed += memchr::memchr_iter(b'\n', part).count(),
                    Err(_) => *state = State { is_broken: true, ..State::default() },
                }
                let is_done = state.pushed == state.flushed;
                drop(state);
                self.progress.notify_waiters();
                if is_done {
                    return;
                }
            }
        }
    }
}
