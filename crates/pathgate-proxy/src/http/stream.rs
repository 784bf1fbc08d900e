//! Messages to an HTTP client, as server-sent events. In a session, a broken stream can be resumed.

use std::collections::{BTreeMap, VecDeque};
use std::convert::Infallible;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use hyper::header::{CACHE_CONTROL, CONTENT_TYPE, HeaderValue};
use parking_lot::Mutex;
use tokio::sync::mpsc::Receiver;
use tokio::time::timeout;

use super::{refusal, whole};
use crate::exchange::Cancel;
use crate::frame::{Kind, Message};
use crate::limits;
use crate::protocol::{Fault, code};

/// Keeps clients and gateways from giving up on a quiet stream.
const HEARTBEAT: Duration = Duration::from_secs(15);
/// Events of one stream that are kept for a client that resumes it.
const KEPT_EVENTS: usize = 32;
/// The stream of what belongs to no request.
const GENERAL: u64 = 0;

/// The reply alone if nothing comes before it, else a stream. A client that hangs up cancels its request.
pub async fn stateless(mut messages: Receiver<Message>, cancel: Cancel) -> Response {
    let hang_up = CancelOnDrop(cancel);
    let first = timeout(HEARTBEAT, messages.recv()).await.ok().flatten();
    if let Some(mut reply) = first.clone().filter(|first| first.kind() == Kind::Response) {
        reply.status = reply.status.or_else(|| match reply.fault()?.code {
            code::HEADER_MISMATCH | code::MISSING_CAPABILITY | code::UNSUPPORTED_VERSION => Some(400),
            code::METHOD_NOT_FOUND => Some(404),
            _ => None,
        });
        return whole(&reply);
    }
    let rest = stream::poll_fn(move |context| {
        let _ = &hang_up;
        let message = ready!(messages.poll_recv(context));
        if message.as_ref().is_some_and(|message| message.kind() == Kind::Response) {
            messages.close();
        }
        Poll::Ready(message)
    });
    respond(stream::iter(first).chain(rest).map(|message| event("", &message)))
}

struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.because("the client closed its stream");
    }
}

/// The unfinished streams of one session. An event's id is `STREAM-NUMBER`.
pub struct Streams(Mutex<Open>);

struct Open {
    backlogs: BTreeMap<u64, Backlog>,
    /// Numbers streams and their readers.
    count: u64,
}

struct Backlog {
    messages: Receiver<Message>,
    sent: VecDeque<(u64, Bytes)>,
    reader: Option<u64>,
}

/// One connection that reads a stream, until a later one takes over.
struct Reader {
    streams: Arc<Streams>,
    stream: u64,
    number: u64,
    /// The last event that it has.
    after: u64,
}

impl Streams {
    pub fn new(general: Receiver<Message>) -> Arc<Self> {
        let backlogs = BTreeMap::from([(GENERAL, Backlog::new(general))]);
        Arc::new(Self(Mutex::new(Open { backlogs, count: GENERAL })))
    }

    pub fn open(self: &Arc<Self>, messages: Receiver<Message>, primes: bool) -> Response {
        let stream = {
            let open = &mut *self.0.lock();
            open.count += 1;
            open.backlogs.insert(open.count, Backlog::new(messages));
            if open.backlogs.len() > limits::OPEN_REQUESTS {
                open.backlogs.retain(|id, it| *id == GENERAL || *id == open.count || it.reader.is_some());
            }
            open.count
        };
        let priming = primes.then(|| Bytes::from(format!("id: {stream}-0\nretry: 1000\ndata: \n\n")));
        respond(stream::iter(priming).chain(stream::iter(self.read(stream, Some(0))).flatten()))
    }

    /// Goes on after an event, or else reads the general stream.
    pub fn resume(self: &Arc<Self>, last_event: Option<&HeaderValue>) -> Result<Response, Fault> {
        let parse = |id: &HeaderValue| {
            let (stream, number) = id.to_str().ok()?.split_once('-')?;
            Some((stream.parse().ok()?, Some(number.parse().ok()?)))
        };
        let events =
            last_event.map_or(Some((GENERAL, None)), parse).and_then(|(id, after)| self.read(id, after));
        // Some clients see no response until its first byte.
        let opening = stream::iter([Bytes::from_static(b":\n\n")]);
        events
            .map(|events| respond(opening.chain(events)))
            .ok_or_else(|| refusal(400, "that stream has ended"))
    }

    pub fn has_reader(&self) -> bool {
        self.0.lock().backlogs.values().any(|backlog| backlog.reader.is_some())
    }

    pub fn close(&self) {
        self.0.lock().backlogs.values_mut().for_each(|backlog| backlog.messages.close());
    }

    fn read(self: &Arc<Self>, stream: u64, after: Option<u64>) -> Option<impl Stream<Item = Bytes> + use<>> {
        let open = &mut *self.0.lock();
        let backlog = open.backlogs.get_mut(&stream)?;
        open.count += 1;
        backlog.reader = Some(open.count);
        let after = after.unwrap_or(backlog.last());
        let mut reader = Reader { streams: self.clone(), stream, number: open.count, after };
        Some(stream::poll_fn(move |context| reader.poll(context)))
    }
}

impl Backlog {
    fn new(messages: Receiver<Message>) -> Self {
        Self { messages, sent: VecDeque::new(), reader: None }
    }

    fn last(&self) -> u64 {
        self.sent.back().map_or(0, |(number, _)| *number)
    }
}

impl Reader {
    fn poll(&mut self, context: &mut Context<'_>) -> Poll<Option<Bytes>> {
        let backlogs = &mut self.streams.0.lock().backlogs;
        let Some(backlog) = backlogs.get_mut(&self.stream).filter(|it| it.reader == Some(self.number)) else {
            return Poll::Ready(None);
        };
        if let Some((number, missed)) = backlog.sent.iter().find(|(number, _)| *number > self.after) {
            self.after = *number;
            return Poll::Ready(Some(missed.clone()));
        }
        let Some(message) = ready!(backlog.messages.poll_recv(context)) else {
            backlogs.remove(&self.stream);
            return Poll::Ready(None);
        };
        if message.kind() == Kind::Response {
            backlog.messages.close();
        }
        self.after = backlog.last() + 1;
        let event = event(&format!("id: {}-{}\n", self.stream, self.after), &message);
        if backlog.sent.len() == KEPT_EVENTS {
            backlog.sent.pop_front();
        }
        backlog.sent.push_back((self.after, event.clone()));
        Poll::Ready(Some(event))
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        if let Some(backlog) = self.streams.0.lock().backlogs.get_mut(&self.stream) {
            backlog.reader.take_if(|reader| *reader == self.number);
        }
    }
}

fn event(id_line: &str, message: &Message) -> Bytes {
    [b"event: message\n", id_line.as_bytes(), b"data: ", &message.to_line(), b"\n"].concat().into()
}

fn respond(events: impl Stream<Item = Bytes> + Send + 'static) -> Response {
    let body = stream::unfold(Box::pin(events), |mut events| async {
        let next = timeout(HEARTBEAT, poll_fn(|context| events.poll_next_unpin(context))).await;
        Some((Ok::<_, Infallible>(next.unwrap_or(Some(Bytes::from_static(b":\n\n")))?), events))
    });
    ([(CONTENT_TYPE, "text/event-stream"), (CACHE_CONTROL, "no-cache")], Body::from_stream(body))
        .into_response()
}
