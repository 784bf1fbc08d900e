//! One request on its way through the proxy, with the means to reach its sender and to call it off.

use std::sync::Arc;

use hyper::HeaderMap;
use tokio::sync::mpsc;

use crate::frame::{Kind, Message};
use crate::json::Object;
use crate::limits;
use crate::pipe::Outlet;
use crate::protocol::CANCELLED;
use crate::watched::Watched;

#[derive(Clone)]
pub struct Exchange {
    pub request: Message,
    /// Where messages about this request go, before its reply.
    pub stream: Sink,
    pub cancel: Cancel,
    /// Present when the request came over HTTP.
    pub headers: Option<Arc<HeaderMap>>,
    pub shortcut: Option<Arc<dyn Shortcut>>,
}

/// Sees a server's reply on the thread that read it. The request's task then gets the reply all the same.
pub trait Shortcut: Send + Sync {
    fn offer(&self, reply: &Message);
}

impl Exchange {
    pub fn new(request: Message, stream: Sink) -> Self {
        Self { request, stream, cancel: Cancel::default(), headers: None, shortcut: None }
    }

    /// Nobody waits for the reply to a cancelled request.
    pub async fn answer(&self, reply: Message) {
        if !self.cancel.has_happened() {
            self.stream.send(reply).await;
        }
    }

    /// The same exchange, carrying another request.
    pub fn carrying(&self, request: Message) -> Self {
        Self {
            request,
            stream: self.stream.clone(),
            cancel: self.cancel.clone(),
            headers: self.headers.clone(),
            shortcut: None,
        }
    }
}

/// A stream of messages to the client.
#[derive(Clone)]
pub enum Sink {
    Pipe(Outlet),
    Channel {
        messages: mpsc::Sender<Message>,
        /// An HTTP stream may have no reader for a long time, and must not hold up the server meanwhile.
        may_drop_notifications: bool,
    },
}

impl Sink {
    pub fn open(may_drop_notifications: bool) -> (Self, mpsc::Receiver<Message>) {
        let (messages, receiver) = mpsc::channel(limits::QUEUED_MESSAGES);
        (Self::Channel { messages, may_drop_notifications }, receiver)
    }

    /// Whether the message was taken. Waits while the client is far behind.
    pub async fn send(&self, message: Message) -> bool {
        match self {
            Self::Pipe(outlet) => {
                let waiting = outlet.push(&message);
                if waiting > Some(limits::QUEUED_MESSAGES) {
                    outlet.down_to(limits::QUEUED_MESSAGES).await;
                }
                waiting.is_some()
            }
            Self::Channel { messages, may_drop_notifications: true }
                if message.kind() == Kind::Notification =>
            {
                messages.try_send(message).is_ok()
            }
            Self::Channel { messages, .. } => messages.send(message).await.is_ok(),
        }
    }

    pub fn is_open(&self) -> bool {
        match self {
            Self::Pipe(outlet) => !outlet.is_broken(),
            Self::Channel { messages, .. } => !messages.is_closed(),
        }
    }
}

/// Calls a request off, and keeps the notification that says so.
#[derive(Clone, Default)]
pub struct Cancel(Watched<Option<Message>>);

impl Cancel {
    pub fn by(&self, notification: Message) {
        self.0.change(|kept| *kept = Some(notification));
    }

    pub fn because(&self, reason: &str) {
        self.by(cancellation(reason));
    }

    pub fn has_happened(&self) -> bool {
        self.0.look(Option::is_some)
    }

    pub fn wait(&self) -> impl Future<Output = Message> {
        self.0.until(|kept| kept.clone())
    }

    pub fn is(&self, other: &Self) -> bool {
        self.0.is(&other.0)
    }
}

/// A cancellation that still lacks its `requestId`.
pub fn cancellation(reason: &str) -> Message {
    Message::notification(CANCELLED, Object::default().with("reason", reason))
}
