//! A free read's result goes on to a client on stdio as soon as it is read, before the call's task wakes.
//!
//! Those microseconds cost more than themselves. With few cores, a client that is woken after the server has gone
//! idle is moved to the server's core, away from its caches.

use std::sync::Arc;

use parking_lot::Mutex;

use super::call::Permit;
use crate::exchange::{Cancel, Exchange, Shortcut, Sink};
use crate::frame::Message;
use crate::json::Raw;
use crate::outcome::{self, Progress};

/// A call that is with its server. Whoever takes its permit answers the client, so that happens once.
pub struct Forwarded {
    permit: Mutex<Option<Permit>>,
    client_id: Raw,
    stream: Sink,
    cancel: Cancel,
}

impl Forwarded {
    pub fn new(call: &mut Exchange, permit: Permit) -> Arc<Self> {
        let is_free = matches!(permit, Permit::Free(_));
        let forwarded = Arc::new(Self {
            permit: Mutex::new(Some(permit)),
            client_id: call.request.id(),
            stream: call.stream.clone(),
            cancel: call.cancel.clone(),
        });
        call.shortcut = is_free.then(|| forwarded.clone() as Arc<dyn Shortcut>);
        forwarded
    }

    pub fn take_permit(&self) -> Option<Permit> {
        self.permit.lock().take()
    }
}

impl Shortcut for Forwarded {
    /// Errors, unfinished calls and a client that is behind are left to the task.
    fn offer(&self, reply: &Message) {
        if let Sink::Pipe(outlet) = &self.stream
            && outlet.waiting() == 0
            && !self.cancel.has_happened()
            && reply.raw_result().is_some()
            && let Progress::Done(ending) = outcome::of_reply(reply)
            && let Some(permit) = self.take_permit()
        {
            // Nobody waits for a free read's outcome to be logged.
            drop(permit.record(ending));
            outlet.push(&reply.clone().with_id(self.client_id.clone()));
        }
    }
}
