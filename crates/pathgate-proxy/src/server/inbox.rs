//! What a server sends: each message finds the request that it belongs to.

use std::mem::discriminant;
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use smallvec::SmallVec;
use tokio::time::Instant;

use super::Server;
use crate::exchange::{Cancel, Exchange, Shortcut, Sink};
use crate::frame::{Kind, Message, Rejection};
use crate::inline::start;
use crate::json::Raw;
use crate::protocol::{CANCELLED, LISTEN, excerpt, meta};
use crate::watched::Watched;

const PROGRESS: &str = "notifications/progress";
/// From here up, an HTTP status says that the server behind was not heard from.
const BAD_GATEWAY: u16 = 502;

/// A request that has no reply yet.
#[derive(Clone)]
pub struct Waiting {
    events: Events,
    stream: Sink,
    client_id: Raw,
    /// The progress token as the server knows it, and as the client does.
    progress: Option<(Raw, Raw)>,
    is_subscription: bool,
    shortcut: Option<Arc<dyn Shortcut>>,
}

pub enum Event {
    Reply(Message),
    Progress,
    Junk(String),
    Failed(String),
    /// Its time may soon be up.
    Tick,
}

#[derive(Clone, Default)]
pub struct Events(Watched<SmallVec<[Event; 1]>>);

impl Events {
    pub fn next(&self) -> impl Future<Output = Event> {
        self.0.until(|events| (!events.is_empty()).then(|| events.remove(0)))
    }

    /// Only the latest of each kind is kept, so a flood takes no memory.
    fn send(&self, event: Event) {
        self.0.change(|events| {
            events.retain(|earlier| discriminant(earlier) != discriminant(&event));
            events.push(event);
        });
    }
}

/// Most replies come long before their timeout, so a request sets no timer until it hears a tick.
pub async fn tick(server: Weak<Server>, timeout: Duration) {
    loop {
        tokio::time::sleep(timeout.clamp(Duration::from_millis(10), Duration::from_secs(60))).await;
        let Some(server) = server.upgrade() else { return };
        server.tell_all(|| Event::Tick);
    }
}

/// Forgets a request when nobody waits for it any more.
pub struct Entry<'a>(&'a Server, u64);

impl Drop for Entry<'_> {
    fn drop(&mut self) {
        self.0.waiting.lock().remove(&self.1);
    }
}

impl Server {
    /// Registers a request, and gives it as it is to be sent.
    pub(super) fn expect(&self, id: u64, exchange: &Exchange, events: Events) -> (Entry<'_>, Message) {
        let Exchange { request, stream, shortcut, .. } = exchange;
        let mut sent = request.clone().numbered(id);
        let mut waiting = self.waiting.lock();
        let progress = request.meta().get(meta::PROGRESS).cloned().map(|token| {
            // Stateless clients share a server, and may pick the same token.
            if !waiting.values().any(|other| other.has_token(&token)) {
                return (token.clone(), token);
            }
            let unique = Raw::of(format!("pathgate-{id}"));
            sent =
                sent.clone().with_param("_meta", request.meta().clone().with(meta::PROGRESS, unique.clone()));
            (unique, token)
        });
        let (stream, client_id, is_subscription) = (stream.clone(), request.id(), request.method() == LISTEN);
        waiting.insert(
            id,
            Waiting { events, stream, client_id, progress, is_subscription, shortcut: shortcut.clone() },
        );
        (Entry(self, id), sent)
    }

    /// Takes a message from the server. Over HTTP, `via` is the request on whose stream it came.
    pub(super) async fn receive(self: &Arc<Self>, message: Message, via: Option<u64>) {
        match message.kind() {
            Kind::Response => self.receive_reply(message, via),
            Kind::Notification => self.receive_notification(message, via).await,
            Kind::Request => {
                let stream = self.stream_for(via, true);
                start(self.clone().relay(message, stream));
            }
        }
    }

    pub(super) fn receive_junk(&self, bytes: &[u8], why: &Rejection) {
        let start = String::from_utf8_lossy(&bytes[..bytes.len().min(1024)]);
        self.complain(format!("something that is no MCP message ({why}): {}", excerpt(&start)));
    }

    /// Fails all that waits for this server.
    pub(super) fn abandon(&self, cause: &str) {
        self.tell_all(|| Event::Failed(cause.into()));
        self.asking.lock().values().for_each(|cancel| cancel.because("the server has gone"));
    }

    pub(super) fn awaits(&self, id: u64) -> bool {
        self.waiting.lock().contains_key(&id)
    }

    fn complain(&self, what: String) {
        let mut last = self.last_complaint.lock();
        if last.is_none_or(|at| at.elapsed() > Duration::from_secs(1)) {
            *last = Some(Instant::now());
            crate::note(format_args!("server `{}` sent {what}", self.name));
        }
        self.tell_all(|| Event::Junk(what.clone()));
    }

    fn tell_all(&self, event: impl Fn() -> Event) {
        for waiting in self.waiting.lock().values() {
            waiting.events.send(event());
        }
    }

    fn receive_reply(&self, mut reply: Message, via: Option<u64>) {
        let named = reply.id().number();
        if let Some(shortcut) = named.and_then(|id| self.waiting.lock().get(&id)?.shortcut.clone()) {
            shortcut.offer(&reply);
        }
        // An error with no id may have come before the server read the id, or from what stands between.
        reply.is_doubtful = named.is_none() || reply.status.is_some_and(|status| status >= BAD_GATEWAY);
        let id = named.or(via.filter(|_| reply.fault().is_some()));
        let waiting = id.and_then(|id| self.waiting.lock().remove(&id));
        match (waiting, reply.fault()) {
            (Some(waiting), _) if reply.has_malformed_error() => {
                let shown = excerpt(&String::from_utf8_lossy(&reply.to_line()));
                waiting.events.send(Event::Failed(format!("replied with no JSON-RPC error: {shown}")));
            }
            (Some(waiting), _) => waiting.events.send(Event::Reply(reply)),
            (None, Some(fault)) if id.is_none() => {
                self.complain(format!("the error {}", excerpt(&fault.message)))
            }
            _ => {}
        }
    }

    async fn receive_notification(&self, mut message: Message, via: Option<u64>) {
        if !(self.watcher)(self, &message) {
            return;
        }
        let given = message.meta().clone();
        let stream = if let Some(id) = given.get(meta::SUBSCRIPTION) {
            let Some(waiting) = id.number().and_then(|id| self.waiting.lock().get(&id).cloned()) else {
                return;
            };
            message = message.with_param("_meta", given.with(meta::SUBSCRIPTION, waiting.client_id));
            waiting.stream
        } else if message.method() == CANCELLED {
            let asked = message.params().get("requestId").and_then(|id| self.asking.lock().get(id).cloned());
            return asked.into_iter().for_each(|cancel| cancel.by(message.clone()));
        } else if message.method() == PROGRESS {
            let token = message.params().get(meta::PROGRESS).unwrap_or(&Raw::NULL).clone();
            let waiting = self.waiting.lock().values().find(|waiting| waiting.has_token(&token)).cloned();
            match waiting {
                Some(Waiting { events, stream, progress: Some((_, original)), .. }) => {
                    events.send(Event::Progress);
                    message = message.with_param(meta::PROGRESS, original);
                    stream
                }
                _ => self.peer.general.clone(),
            }
        } else {
            self.stream_for(via, false)
        };
        stream.send(message).await;
    }

    /// Stdio does not say which request a message belongs to. Among several, only a guess is possible.
    fn stream_for(&self, via: Option<u64>, may_guess: bool) -> Sink {
        let waiting = self.waiting.lock();
        let found = match self.transport {
            super::Transport::Remote(_) => via.and_then(|id| waiting.get(&id)),
            super::Transport::Process(_) => {
                let mut open = waiting.values().rev().filter(|waiting| !waiting.is_subscription);
                open.next().filter(|_| may_guess || open.next().is_none())
            }
        };
        found
            .map(|found| &found.stream)
            .filter(|stream| stream.is_open())
            .unwrap_or(&self.peer.general)
            .clone()
    }

    /// Puts a server's request to the client, and returns the answer. Boxed, as sending may receive.
    fn relay(self: Arc<Self>, request: Message, stream: Sink) -> BoxFuture<'static, ()> {
        async move {
            let (id, cancel) = (request.id(), Cancel::default());
            self.asking.lock().insert(id.clone(), cancel.clone());
            let answer = self.peer.ask(request, &stream, &cancel).await;
            self.asking.lock().remove(&id);
            // The time spent waiting for the client was not the server's.
            self.tell_all(|| Event::Progress);
            if !cancel.has_happened() {
                let answer = answer.unwrap_or_else(|fault| Message::failure(Raw::NULL, &fault));
                self.send(&answer.with_id(id)).await;
            }
        }
        .boxed()
    }
}

impl Waiting {
    fn has_token(&self, token: &Raw) -> bool {
        self.progress.as_ref().is_some_and(|(sent, _)| sent == token || sent.value() == token.value())
    }
}
