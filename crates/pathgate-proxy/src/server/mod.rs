//! One server behind the proxy, over either transport: requests to it, and the wait for their replies.

mod events;
mod inbox;
mod process;
mod remote;

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use foldhash::HashMap;
use parking_lot::Mutex;
use pathgate::Text;
use tokio::time::Instant;

use self::inbox::{Event, Events, Waiting};
use self::process::Process;
use self::remote::Remote;
use crate::config::{Place, ServerSpec};
use crate::exchange::{Cancel, Exchange, cancellation};
use crate::frame::Message;
use crate::headers::{self, Marked, Mirrored};
use crate::json::{Object, Raw};
use crate::limits;
use crate::peer::Peer;
use crate::protocol::{Fault, INITIALIZE, LISTEN, List, TOOLS_CALL, code, meta};

/// Sees each notification of a server before the client does, and says whether it may pass.
pub type Watcher = Arc<dyn Fn(&Server, &Message) -> bool + Send + Sync>;

pub struct Server {
    pub name: String,
    transport: Transport,
    /// How long the server may stay silent on a request.
    timeout: Duration,
    peer: Arc<Peer>,
    watcher: Watcher,
    /// Requests go out under ids of ours, so a reply can never be taken for another call's.
    last_id: AtomicU64,
    waiting: Mutex<BTreeMap<u64, Waiting>>,
    /// The server's own requests, by its ids, while the client works on them.
    asking: Mutex<HashMap<Raw, Cancel>>,
    marked: Mutex<HashMap<Text, Vec<Marked>>>,
    last_complaint: Mutex<Option<Instant>>,
}

enum Transport {
    Process(Process),
    Remote(Box<Remote>),
}

/// Why a transport failed.
enum Failure {
    /// Before anything was sent.
    Undelivered(String),
    Broken(String),
}

impl From<String> for Failure {
    fn from(cause: String) -> Self {
        Self::Broken(cause)
    }
}

impl Server {
    pub fn new(spec: &ServerSpec, timeout: Duration, peer: Arc<Peer>, watcher: Watcher) -> Arc<Self> {
        let server = Arc::new(Self {
            name: spec.name.clone(),
            transport: match &spec.place {
                Place::Program(program) => Transport::Process(Process::new(program.clone())),
                Place::Url(url, headers) => {
                    Transport::Remote(Remote::new(url.clone(), headers.clone()).into())
                }
            },
            timeout,
            peer,
            watcher,
            last_id: AtomicU64::new(0),
            waiting: Mutex::default(),
            asking: Mutex::default(),
            marked: Mutex::default(),
            last_complaint: Mutex::default(),
        });
        tokio::spawn(inbox::tick(Arc::downgrade(&server), timeout));
        server
    }

    /// Starts a server that is a program. Otherwise its first message does.
    pub fn start(self: &Arc<Self>) -> Result<(), Fault> {
        match &self.transport {
            Transport::Process(process) => process.start(self).map_err(|cause| self.fault(cause)),
            Transport::Remote(_) => Ok(()),
        }
    }

    /// Ends the server's processes, or its session. With `for_good` false, the next message starts anew.
    pub async fn stop(&self, for_good: bool) {
        match &self.transport {
            Transport::Process(process) => process.stop(for_good).await,
            Transport::Remote(remote) => remote.stop().await,
        }
        self.abandon("was stopped");
    }

    /// The server's reply, under the client's id. A fault is ours: the server did not reply.
    pub async fn request(self: &Arc<Self>, exchange: &Exchange) -> Result<Message, Fault> {
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let events = Events::default();
        let (_entry, sent) = self.expect(id, exchange, events.clone());
        let mut reply = self.await_reply(&sent, id, &events, &exchange.cancel).await?;
        if sent.method() == List::TOOLS.method && sent.is_stateless() {
            self.learn_marked_arguments(&reply);
        }
        if let Some(result) = (sent.method() == LISTEN).then(|| reply.result()).flatten() {
            let renamed = result.object("_meta").with(meta::SUBSCRIPTION, exchange.request.id());
            reply = reply.with_result(result.with("_meta", renamed));
        }
        Ok(reply.with_id(exchange.request.id()))
    }

    /// Sends a notification or a response. Nothing waits for one, so a failure is only noted.
    pub async fn send(self: &Arc<Self>, message: &Message) {
        let sent = tokio::time::timeout(limits::GRACE, self.transfer(message, None)).await;
        if let Ok(Err(fault)) = sent {
            crate::note(crate::Error::from(fault));
        }
    }

    /// Every item of a list, over all its pages.
    pub async fn list(self: &Arc<Self>, list: List, exchange: &Exchange) -> Result<Vec<Object>, Fault> {
        let mut params = exchange.request.envelope();
        let mut items = Vec::new();
        for _ in 0..limits::PAGES {
            let reply =
                self.request(&exchange.carrying(Message::request(list.method, params.clone()))).await?;
            let page = self.result_of(&reply)?;
            items.extend(page.items(list.key).iter().filter_map(Raw::object));
            match page.text("nextCursor").filter(|cursor| !cursor.is_empty()) {
                Some(cursor) => params.set("cursor", cursor.as_str()),
                None => return Ok(items),
            }
        }
        Err(self.fault(format_args!("has a list of more than {} pages", limits::PAGES)))
    }

    /// A reply's result, or its error with the server's name.
    pub fn result_of(&self, reply: &Message) -> Result<Object, Fault> {
        match reply.fault() {
            Some(fault) => Err(Fault { code: fault.code, ..self.fault(format_args!("replied: {fault}")) }),
            None => reply.result().ok_or_else(|| self.fault("replied with a result that is no object")),
        }
    }

    /// Where HTTP is involved, learns which of a call's arguments go in headers, and checks the client's.
    pub async fn check_headers(self: &Arc<Self>, call: &Exchange) -> Result<(), Fault> {
        let uses_http = call.headers.is_some() || matches!(self.transport, Transport::Remote(_));
        if !uses_http || !call.request.is_stateless() {
            return Ok(());
        }
        if !self.marked.lock().contains_key(&call.request.params().text("name").unwrap_or_default()) {
            // If the list fails, the call itself will show why.
            let _ = Box::pin(self.list(List::TOOLS, call)).await;
        }
        call.headers.as_ref().map_or(Ok(()), |given| headers::check(&self.mirrored(&call.request), given))
    }

    async fn await_reply(
        self: &Arc<Self>,
        sent: &Message,
        id: u64,
        events: &Events,
        cancel: &Cancel,
    ) -> Result<Message, Fault> {
        let is_long_lived = matches!(sent.method(), LISTEN | "tasks/result");
        let mut transfer = pin!(self.transfer(sent, Some(id)));
        let (mut since, mut time, mut is_timed) = (Instant::now(), self.timeout, false);
        let (mut transferred, mut cancelled, mut junk) = (false, false, None);
        loop {
            let timer = async move {
                if let Some(left) = time.checked_sub(since.elapsed()) {
                    tokio::time::sleep(left).await;
                }
            };
            tokio::select! {
                biased;
                // First, so that no flood of events can put it off.
                () = timer, if is_timed && !is_long_lived => {
                    if !cancelled && !self.asking.lock().is_empty() {
                        (since, time) = (Instant::now(), self.timeout);
                        continue;
                    }
                    if !cancelled && sent.method() != INITIALIZE {
                        self.call_off(sent, id, cancellation("timed out"));
                    }
                    return Err(self.fault(match junk {
                        Some(what) => format!("sent {what}, and no reply"),
                        None => format!("did not reply within {:?} (see --timeout)", self.timeout),
                    }));
                }
                event = events.next() => match event {
                    Event::Reply(reply) => return Ok(reply),
                    Event::Failed(cause) => return Err(self.fault(cause)),
                    Event::Junk(what) => {
                        junk = Some(what);
                        (time, is_timed) = (time.min(since.elapsed() + limits::GRACE), true);
                    }
                    Event::Tick => is_timed = true,
                    Event::Progress if cancelled => {}
                    Event::Progress => {
                        junk = None;
                        (since, time) = (Instant::now(), self.timeout);
                    }
                },
                result = &mut transfer, if !transferred => {
                    transferred = true;
                    result?;
                }
                notification = cancel.wait(), if !cancelled => {
                    self.call_off(sent, id, notification);
                    // A tool's reply may already be on its way, and belongs in the log.
                    if sent.method() != TOOLS_CALL || self.cancels_by_closing(sent) {
                        return Err(Fault::internal("the request was cancelled"));
                    }
                    cancelled = true;
                    (since, time, is_timed) = (Instant::now(), limits::GRACE, true);
                }
            }
        }
    }

    fn call_off(self: &Arc<Self>, sent: &Message, id: u64, notification: Message) {
        if !self.cancels_by_closing(sent) {
            let (server, notification) = (self.clone(), notification.with_param("requestId", Raw::of(id)));
            crate::inline::start(async move { server.send(&notification).await });
        }
    }

    fn cancels_by_closing(&self, sent: &Message) -> bool {
        matches!(self.transport, Transport::Remote(_)) && sent.is_stateless()
    }

    /// Hands a message over. Whatever comes back goes to `receive`.
    async fn transfer(self: &Arc<Self>, message: &Message, id: Option<u64>) -> Result<(), Fault> {
        let transferred = match &self.transport {
            Transport::Process(process) => process.send(self, message).map_err(Failure::Undelivered),
            // Boxed, as every request's future would otherwise be as large as this one.
            Transport::Remote(remote) => Box::pin(remote.post(self, message, id)).await,
        };
        transferred.map_err(|failure| match failure {
            Failure::Undelivered(cause) => Fault { code: code::UNDELIVERED, ..self.fault(cause) },
            Failure::Broken(cause) => self.fault(cause),
        })
    }

    fn learn_marked_arguments(&self, reply: &Message) {
        let tools = reply.result().unwrap_or_default().items(List::TOOLS.key);
        let learnt = tools.iter().filter_map(Raw::object);
        let learnt = learnt.filter_map(|tool| Some((tool.text("name")?, headers::marked_arguments(&tool))));
        self.marked.lock().extend(learnt);
    }

    fn mirrored(&self, request: &Message) -> Vec<Mirrored> {
        let tool = request.params().text("name").filter(|_| request.method() == TOOLS_CALL);
        let marked = self.marked.lock();
        let marked = tool.and_then(|tool| marked.get(&tool));
        marked.map(|marked| headers::of_arguments(marked, request)).unwrap_or_default()
    }

    fn fault(&self, what: impl std::fmt::Display) -> Fault {
        Fault::internal(format_args!("server `{}` {what}", self.name))
    }
}
