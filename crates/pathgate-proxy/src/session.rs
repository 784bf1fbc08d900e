//! One client's connection: its servers, its open requests, and where each of its messages goes.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use crate::exchange::{Cancel, Exchange, Sink};
use crate::frame::{Kind, Message};
use crate::gate::{Proxy, SessionRun, Tasks};
use crate::inline::start;
use crate::json::Raw;
use crate::limits;
use crate::peer::Peer;
use crate::protocol::{CANCELLED, Fault, INITIALIZE, TOOLS_CALL};
use crate::router::Router;
use crate::server::Watcher;

pub struct Session {
    pub proxy: Arc<Proxy>,
    pub peer: Arc<Peer>,
    pub router: Router,
    pub tasks: Arc<Tasks>,
    pub run: SessionRun,
    /// Only where the session is one person's, and the launch left the task open.
    pub offers_prompts: bool,
    open: Mutex<HashMap<Raw, Cancel>>,
    places: Arc<Semaphore>,
}

impl Session {
    pub fn new(proxy: Arc<Proxy>, general: Sink, is_stdio: bool) -> Arc<Self> {
        let (peer, tasks) = (Arc::new(Peer::new(general)), Arc::new(Tasks::default()));
        let watching = tasks.clone();
        let watcher: Watcher = Arc::new(move |server, notification| watching.notice(server, notification));
        Arc::new(Self {
            router: Router::new(&proxy.launch.servers, proxy.launch.timeout, &peer, &watcher),
            offers_prompts: is_stdio && !proxy.is_bound() && proxy.offered().next().is_some(),
            proxy,
            peer,
            tasks,
            run: SessionRun::default(),
            open: Mutex::default(),
            places: Semaphore::new(limits::OPEN_REQUESTS).into(),
        })
    }

    /// Takes a request. Its reply goes to the exchange's stream, unless it is cancelled first.
    ///
    /// Waits only to turn one away from a client that is far behind, so that no more are read meanwhile.
    pub async fn request(self: &Arc<Self>, exchange: Exchange) {
        let Ok(place) = self.places.clone().try_acquire_owned() else {
            let busy = Fault::internal(format!("more than {} requests are open", limits::OPEN_REQUESTS));
            exchange.stream.send(exchange.request.fail(&busy)).await;
            return;
        };
        let session = self.clone();
        start(async move {
            let (Exchange { request, cancel, .. }, _place) = (&exchange, place);
            session.open.lock().insert(request.id(), cancel.clone());
            if let Err(fault) = session.reply_to(&exchange).await {
                exchange.answer(request.fail(&fault)).await;
            }
            let mut open = session.open.lock();
            if open.get(&request.id()).is_some_and(|other| other.is(cancel)) {
                open.remove(&request.id());
            }
        });
    }

    /// Takes a notification or a response.
    pub async fn accept(&self, message: Message) {
        if message.kind() == Kind::Response {
            self.peer.answer(message);
        } else if message.method() == CANCELLED {
            let open = message.params().get("requestId").and_then(|id| self.open.lock().get(id).cloned());
            open.into_iter().for_each(|cancel| cancel.by(message.clone()));
        } else {
            self.router.notify(&message).await;
        }
    }

    pub fn is_idle(&self) -> bool {
        self.places.available_permits() == limits::OPEN_REQUESTS
    }

    /// Waits until every request has its reply.
    pub async fn settle(&self) {
        let _ = self.places.acquire_many(limits::OPEN_REQUESTS as u32).await;
    }

    pub async fn close(&self) {
        self.peer.hang_up();
        self.router.stop(true).await;
    }

    async fn reply_to(&self, exchange: &Exchange) -> Result<(), Fault> {
        let request = &exchange.request;
        if request.method() == TOOLS_CALL {
            return self.call_tool(exchange).await;
        }
        if request.method() == INITIALIZE {
            self.peer.greet(request);
        }
        // Boxed, to keep the future of a tool call small.
        Box::pin(async {
            let exchange = &crate::gate::without_binding(exchange);
            let reply = match self.tasks.server_for(request) {
                Some(server) => self.tasks.follow(&server, exchange).await,
                None if self.offers_prompts => self.forward_with_prompts(exchange).await,
                None => self.router.forward(exchange).await,
            };
            exchange.answer(reply?).await;
            Ok(())
        })
        .await
    }
}
