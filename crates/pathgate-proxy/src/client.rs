//! The proxy's servers, used directly: one call at a time, in whichever era they all speak.

use std::sync::Arc;
use std::time::Duration;

use pathgate::{Outcome, Value};
use serde_json::json;

use crate::exchange::{Exchange, Sink};
use crate::frame::{Kind, Message};
use crate::json::{Object, Raw};
use crate::outcome::{self, Progress};
use crate::peer::Peer;
use crate::protocol::{
    Fault, HANDSHAKE_VERSIONS, INITIALIZE, INITIALIZED, List, STATELESS_VERSION, TOOLS_CALL, code,
    implementation, meta,
};
use crate::router::Router;
use crate::server::Watcher;
use crate::{Error, ServerSpec};

/// Call [`Client::connect`] first, and [`Client::close`] last, whatever happens between.
pub struct Client {
    router: Router,
    stream: Sink,
    /// The parameters that every request has.
    envelope: Object,
}

impl Client {
    pub fn new(servers: &[ServerSpec], timeout: Duration) -> Self {
        let (stream, mut messages) = Sink::open(false);
        let peer = Arc::new(Peer::new(stream.clone()));
        let watcher: Watcher = Arc::new(|_, _| true);
        let router = Router::new(servers, timeout, &peer, &watcher);
        tokio::spawn(async move {
            while let Some(message) = messages.recv().await {
                match (message.kind(), message.method()) {
                    (Kind::Request, "ping") => peer.answer(message.complete(Object::default())),
                    (Kind::Request, _) => {
                        peer.answer(message.fail(&Fault::new(code::METHOD_NOT_FOUND, "not offered")))
                    }
                    _ => {}
                }
            }
        });
        Self { router, stream, envelope: Object::default() }
    }

    pub async fn connect(&mut self) -> Result<(), Error> {
        let hello = Object::of(json!({"protocolVersion": HANDSHAKE_VERSIONS[0], "capabilities": {}}));
        let reply =
            self.router.forward(&self.exchange(INITIALIZE, hello.with("clientInfo", implementation()))).await;
        match reply.and_then(|reply| reply.fault().map_or(Ok(()), Err)) {
            Ok(()) => self.router.notify(&Message::notification(INITIALIZED, Object::default())).await,
            Err(fault) if matches!(fault.code, code::INTERNAL | code::UNDELIVERED) => {
                return Err(fault.into());
            }
            Err(_) => {
                self.router.stop(false).await;
                let given = Object::of(json!({meta::VERSION: STATELESS_VERSION, meta::CAPABILITIES: {}}));
                self.envelope.set("_meta", given.with(meta::CLIENT, implementation()));
            }
        }
        Ok(())
    }

    /// The servers' tools, as they describe them, under the names that the proxy gives them.
    pub async fn tools(&self) -> Result<Vec<Value>, Error> {
        let tools =
            self.router.list(List::TOOLS, &self.exchange(List::TOOLS.method, self.envelope.clone())).await?;
        Ok(tools.into_iter().map(|tool| Raw::from(tool).value()).collect())
    }

    /// An error means that the outcome is unknown.
    pub async fn call(&self, tool: &str, arguments: &Value) -> Result<Outcome, Error> {
        let params = self.envelope.clone().with("name", tool).with("arguments", Raw::of(arguments));
        let (server, call) = self.router.route_call(self.exchange(TOOLS_CALL, params)).await?;
        match outcome::of_reply(&server.request(&call).await?) {
            Progress::Done(ending) => Ok(ending.outcome()),
            _ => Err(Error::Server(format!("server `{}` did not say how the call ended", server.name))),
        }
    }

    pub async fn close(&self) {
        self.router.stop(true).await;
    }

    fn exchange(&self, method: &str, params: Object) -> Exchange {
        Exchange::new(Message::request(method, params), self.stream.clone())
    }
}
