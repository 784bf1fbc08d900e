//! Calls whose outcome comes later, through a task.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::{call::Permit, memory::Memory};
use crate::exchange::Exchange;
use crate::frame::Message;
use crate::inline::start;
use crate::outcome::{self, Progress};
use crate::protocol::{Fault, excerpt};
use crate::server::Server;

#[derive(Default)]
pub struct Tasks(Memory<Task>);

struct Task {
    server: Weak<Server>,
    /// Until the outcome is recorded.
    permit: Mutex<Option<Permit>>,
}

impl Tasks {
    /// Fails if another server has given out this id: the client could not tell the two tasks apart.
    pub(super) fn expect(&self, id: &str, server: &Arc<Server>, permit: Permit) -> Result<(), Fault> {
        if self.is_anothers(id, server) {
            let (name, id) = (&server.name, excerpt(id));
            return Err(Fault::internal(format!(
                "server `{name}` gave its task the id {id}, which another server's task has"
            )));
        }
        self.0.keep(id, Task { server: Arc::downgrade(server), permit: Mutex::new(Some(permit)) });
        Ok(())
    }

    /// The server that has the task which a request is about.
    pub fn server_for(&self, request: &Message) -> Option<Arc<Server>> {
        let id = request.params().text("taskId").filter(|_| request.method().starts_with("tasks/"))?;
        self.0.peek(&id, |task| task.server.upgrade())?
    }

    /// Forwards a request about a task, and records the outcome if the reply holds it.
    pub async fn follow(&self, server: &Arc<Server>, exchange: &Exchange) -> Result<Message, Fault> {
        let reply = server.request(exchange).await?;
        let progress = match (exchange.request.method(), reply.raw_result()) {
            // An error here may be about this request, and says nothing sure of the call.
            ("tasks/result", Some(_)) => outcome::of_reply(&reply),
            // It may hold a result, which the agent must not see unless the guard does.
            ("tasks/get", Some(_)) => outcome::of_task(&server.result_of(&reply)?),
            _ => Progress::Unknown,
        };
        self.record(&exchange.request, progress);
        Ok(reply)
    }

    /// Whether the notification may pass. No server may speak of another's task.
    pub fn notice(&self, server: &Server, notification: &Message) -> bool {
        if notification.method().starts_with("notifications/tasks")
            && notification.params().text("taskId").is_some_and(|id| self.is_anothers(&id, server))
        {
            return false;
        }
        if notification.method() == "notifications/tasks" {
            self.record(notification, outcome::of_task(notification.params()));
        }
        true
    }

    fn is_anothers(&self, id: &str, server: &Server) -> bool {
        self.0.peek(id, |task| !std::ptr::eq(task.server.as_ptr(), server)).unwrap_or(false)
    }

    fn record(&self, about: &Message, progress: Progress) {
        let (Progress::Done(ending), Some(id)) = (progress, about.params().text("taskId")) else { return };
        if let Some(permit) = self.0.peek(&id, |task| task.permit.lock().take()).flatten() {
            start(permit.record(ending));
        }
    }
}
