//! Calls whose outcome comes later, through a task.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::{call::Permit, memory::Memory};
use crate::exchange::{Exchange, start};
use crate::frame::Message;
use crate::outcome::{self, Progress};
use crate::protocol::Fault;
use crate::server::Server;

#[derive(Default)]
pub struct Tasks(Memory<Task>);

struct Task {
    server: Weak<Server>,
    /// Until the outcome is recorded.
    permit: Mutex<Option<Permit>>,
}

impl Tasks {
    pub(super) fn expect(&self, id: &str, server: &Arc<Server>, permit: Permit) {
        self.0.keep(id, Task { server: Arc::downgrade(server), permit: Mutex::new(Some(permit)) });
    }

    /// The server that has the task which a request is about.
    pub fn server_for(&self, request: &Message) -> Option<Arc<Server>> {
        let id = request.params().text("taskId").filter(|_| request.method().starts_with("tasks/"))?;
        self.0.peek(&id, |task| task.server.upgrade())?
    }

    /// Forwards a request about a task, and records the outcome if the reply holds it.
    pub async fn follow(&self, server: &Arc<Server>, exchange: &Exchange) -> Result<Message, Fault> {
        let reply = server.request(exchange).await?;
        let progress = match (exchange.request.method(), reply.result()) {
            // An error here may be about this request, and says nothing sure of the call.
            ("tasks/result", Some(_)) => outcome::of_reply(&reply),
            ("tasks/get", Some(task)) => outcome::of_task(&task),
            _ => Progress::Unknown,
        };
        self.record(server, &exchange.request, progress);
        Ok(reply)
    }

    pub fn notice(&self, server: &Server, notification: &Message) {
        if notification.method() == "notifications/tasks" {
            self.record(server, notification, outcome::of_task(notification.params()));
        }
    }

    fn record(&self, server: &Server, about: &Message, progress: Progress) {
        let (Progress::Done(outcome), Some(id)) = (progress, about.params().text("taskId")) else { return };
        // No server may supply the result of another's tool.
        let take =
            |task: &Task| std::ptr::eq(task.server.as_ptr(), server).then(|| task.permit.lock().take())?;
        if let Some(permit) = self.0.peek(&id, take).flatten() {
            start(permit.record(outcome));
        }
    }
}
