//! One request on its way through the proxy, with the means to reach its sender and to call it off.

use std::sync::Arc;

use futures_util::FutureExt;
use hyper::HeaderMap;
use tokio::sync::{mpsc, watch};

use crate::frame::{Kind, Message};
use crate::json::Object;
use crate::limits;
use crate::protocol::CANCELLED;

#[derive(Clone)]
pub struct Exchange {
    pub request: Message,
    /// Where messages about this request go, before its reply.
    pub stream: Sink,
    pub cancel: Cancel,
    /// Present when the request came over HTTP.
    pub headers: Option<Arc<HeaderMap>>,
}

impl Exchange {
    pub fn new(request: Message, stream: Sink) -> Self {
        Self { request, stream, cancel: Cancel::default(), headers: None }
    }

    /// The same exchange, carrying another request.
    pub fn carrying(&self, request: Message) -> Self {
        Self {
            request,
            stream: self.stream.clone(),
            cancel: self.cancel.clone(),
            headers: self.headers.clone(),
        }
    }
}

/// A stream of messages to the client.
#[derive(Clone)]
pub struct Sink {
    messages: mpsc::Sender<Message>,
    /// An HTTP stream may have no reader for a long time, and must not hold up the server meanwhile.
    may_drop_notifications: bool,
}

impl Sink {
    pub fn open(may_drop_notifications: bool) -> (Self, mpsc::Receiver<Message>) {
        let (messages, receiver) = mpsc::channel(limits::QUEUED_MESSAGES);
        (Self { messages, may_drop_notifications }, receiver)
    }

    /// Whether the message was taken.
    pub async fn send(&self, message: Message) -> bool {
        if self.may_drop_notifications && message.kind() == Kind::Notification {
            return self.messages.try_send(message).is_ok();
        }
        self.messages.send(message).await.is_ok()
    }

    pub fn is_open(&self) -> bool {
        !self.messages.is_closed()
    }
}

/// Calls a request off, and keeps the notification that says so.
#[derive(Clone, Default)]
pub struct Cancel(watch::Sender<Option<Message>>);

impl Cancel {
    pub fn by(&self, notification: Message) {
        self.0.send_replace(Some(notification));
    }

    pub fn because(&self, reason: &str) {
        self.by(cancellation(reason));
    }

    pub fn has_happened(&self) -> bool {
        self.0.borrow().is_some()
    }

    pub async fn wait(&self) -> Message {
        let mut changes = self.0.subscribe();
        loop {
            if let Some(notification) = changes.borrow_and_update().clone() {
                return notification;
            }
            // `self` keeps the channel open.
            let _ = changes.changed().await;
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        self.0.same_channel(&other.0)
    }
}

/// A cancellation that still lacks its `requestId`.
pub fn cancellation(reason: &str) -> Message {
    Message::notification(CANCELLED, Object::default().with("reason", reason))
}

/// Runs work up to its first wait, and the rest in the background. Messages thus keep their order.
pub fn start(work: impl Future<Output = ()> + Send + 'static) {
    let mut work = Box::pin(work);
    if (&mut work).now_or_never().is_none() {
        tokio::spawn(work);
    }
}
