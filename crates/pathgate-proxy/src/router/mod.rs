//! Which server a request goes to. One server gets everything as it is; several are shown as one.

mod directory;
mod merge;

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::Mutex;
use pathgate::Text;

use self::directory::Directory;
use crate::config::ServerSpec;
use crate::exchange::Exchange;
use crate::frame::Message;
use crate::json::Object;
use crate::peer::Peer;
use crate::protocol::{DISCOVER, Fault, INITIALIZE, LISTEN, List, code, excerpt};
use crate::server::{Server, Watcher};

pub struct Router {
    servers: Vec<Arc<Server>>,
    directory: Mutex<Directory>,
}

impl Router {
    pub fn new(specs: &[ServerSpec], timeout: Duration, peer: &Arc<Peer>, watcher: &Watcher) -> Self {
        let servers = specs.iter().map(|spec| Server::new(spec, timeout, peer.clone(), watcher.clone()));
        Self { servers: servers.collect(), directory: Mutex::default() }
    }

    pub fn start(&self) -> Result<(), Fault> {
        self.servers.iter().try_for_each(Server::start)
    }

    /// With `for_good` false, the next message starts the servers anew.
    pub async fn stop(&self, for_good: bool) {
        join_all(self.servers.iter().map(|server| server.stop(for_good))).await;
    }

    pub async fn notify(&self, notification: &Message) {
        join_all(self.servers.iter().map(|server| server.send(notification))).await;
    }

    /// The server that has a call's tool, and the call as that server knows it.
    pub async fn route_call(&self, call: Exchange) -> Result<(Arc<Server>, Exchange), Fault> {
        let (server, call) = match self.servers.as_slice() {
            [only] => (only, call),
            _ => Box::pin(self.by_name(List::TOOLS, &call)).await?,
        };
        server.check_headers(&call).await?;
        Ok((server.clone(), call))
    }

    /// Any request but a tool call.
    pub async fn forward(&self, exchange: &Exchange) -> Result<Message, Fault> {
        if let [only] = self.servers.as_slice() {
            return only.request(exchange).await;
        }
        let request = &exchange.request;
        if let Some(list) = List::of(request.method()) {
            let items = self.list(list, exchange).await?.into_iter().map(Into::into);
            return Ok(request.complete(Object::default().with(list.key, crate::json::Raw::list(items))));
        }
        let (server, exchange) = match request.method() {
            INITIALIZE => return self.initialize(exchange).await,
            DISCOVER => return self.discover(exchange).await,
            LISTEN => return self.listen(exchange).await,
            "ping" | "logging/setLevel" => return self.tell_all(exchange).await,
            "prompts/get" => self.by_name(List::PROMPTS, exchange).await?,
            "completion/complete" => self.by_completion(exchange).await?,
            method if method.starts_with("resources/") => {
                (self.by_uri(request.params(), exchange).await?, exchange.clone())
            }
            _ => return self.try_each(exchange).await,
        };
        server.request(&exchange).await
    }

    /// A list of all servers together, under the names that the client sees.
    pub async fn list(&self, list: List, exchange: &Exchange) -> Result<Vec<Object>, Fault> {
        let pages = join_all(self.servers.iter().map(|server| server.list(list, exchange))).await;
        let mut items = Vec::new();
        for (at, page) in pages.into_iter().enumerate() {
            match page {
                Ok(page) => items.extend(page.into_iter().map(|item| (at, item))),
                Err(fault) if fault.code == code::METHOD_NOT_FOUND => {}
                // With a server left out, another could take over its names.
                Err(fault) if !self.directory.lock().has_listed(list) => return Err(fault),
                Err(fault) => crate::note(crate::Error::from(fault)),
            }
        }
        self.directory.lock().enter(list, &mut items, |at| &self.servers[at].name);
        Ok(items.into_iter().map(|(_, item)| item).collect())
    }

    async fn by_name(&self, list: List, exchange: &Exchange) -> Result<(&Arc<Server>, Exchange), Fault> {
        let (server, name) = self.owner(list, exchange.request.params(), exchange).await?;
        Ok((server, exchange.carrying(exchange.request.clone().with_param("name", name.as_str()))))
    }

    async fn by_completion(&self, exchange: &Exchange) -> Result<(&Arc<Server>, Exchange), Fault> {
        let target = exchange.request.params().object("ref");
        if target.has("uri") {
            return Ok((self.by_uri(&target, exchange).await?, exchange.clone()));
        }
        let (server, name) = self.owner(List::PROMPTS, &target, exchange).await?;
        let request = exchange.request.clone().with_param("ref", target.with("name", name.as_str()));
        Ok((server, exchange.carrying(request)))
    }

    async fn owner(
        &self,
        list: List,
        named: &Object,
        exchange: &Exchange,
    ) -> Result<(&Arc<Server>, Text), Fault> {
        let name = named.text("name").unwrap_or_default();
        let find = || self.directory.lock().owner(list, &name);
        if find().is_none() {
            self.list(list, exchange).await?;
        }
        let unknown =
            || Fault::invalid_params(format!("no server has {} among its {}", excerpt(&name), list.key));
        find().map(|(at, name)| (&self.servers[at], name)).ok_or_else(unknown)
    }

    async fn by_uri(&self, named: &Object, exchange: &Exchange) -> Result<&Arc<Server>, Fault> {
        let uri = named.text("uri").unwrap_or_default();
        if !self.directory.lock().knows_resource(&uri) {
            self.list(List::RESOURCES, exchange).await?;
            self.list(List::TEMPLATES, exchange).await?;
        }
        let unknown = || Fault::invalid_params(format!("no server has the resource {}", excerpt(&uri)));
        self.directory.lock().resource_owner(&uri).map(|at| &self.servers[at]).ok_or_else(unknown)
    }

    /// A method that we do not know goes to the first server that knows it.
    async fn try_each(&self, exchange: &Exchange) -> Result<Message, Fault> {
        for server in &self.servers {
            let reply = server.request(exchange).await?;
            if reply.fault().is_none_or(|fault| fault.code != code::METHOD_NOT_FOUND) {
                return Ok(reply);
            }
        }
        let method = excerpt(exchange.request.method());
        Err(Fault::new(code::METHOD_NOT_FOUND, format!("no server knows the method {method}")))
    }
}
