//! Requests that go to every server, and get one reply.

use futures_util::future::join_all;
use serde_json::Value as Json;

use super::Router;
use crate::exchange::{Exchange, Sink};
use crate::frame::Message;
use crate::json::{Object, Raw};
use crate::protocol::{ACKNOWLEDGED, Fault, code, implementation, meta};

impl Router {
    pub(super) async fn initialize(&self, exchange: &Exchange) -> Result<Message, Fault> {
        let results = self.ask_all(exchange).await.into_iter().collect::<Result<Vec<_>, _>>()?;
        let oldest = results.iter().filter_map(|result| result.text("protocolVersion")).min();
        let result = combine(&results).with("protocolVersion", Raw::of(oldest));
        Ok(Message::success(exchange.request.id(), result.with("serverInfo", implementation())))
    }

    pub(super) async fn discover(&self, exchange: &Exchange) -> Result<Message, Fault> {
        let results = self.ask_all(exchange).await;
        let asked = exchange.request.meta().get(meta::VERSION).cloned().unwrap_or(Raw::NULL);
        let versions = |result: &Object| result.items("supportedVersions");
        let is_fit = |result: &Result<_, _>| result.as_ref().is_ok_and(|it| versions(it).contains(&asked));
        if let Some(at) = results.iter().position(|result| !is_fit(result)) {
            // A process keeps the era of its first request, and the client will now try a handshake.
            // Over HTTP that starts a session with processes of its own.
            if exchange.headers.is_none() {
                let spoiled = self.servers.iter().zip(&results).filter(
                    |(_, result)| !matches!(result, Err(fault) if fault.code == code::METHOD_NOT_FOUND),
                );
                join_all(spoiled.map(|(server, _)| server.stop(false))).await;
            }
            let message = format!("server `{}` does not speak this revision", self.servers[at].name);
            return Err(Fault::new(code::METHOD_NOT_FOUND, message));
        }
        let results: Vec<_> = results.into_iter().flatten().collect();
        let mut shared = results.first().map(versions).unwrap_or_default();
        shared.retain(|version| results.iter().all(|result| versions(result).contains(version)));
        let result = combine(&results)
            .with("supportedVersions", Raw::list(shared))
            .with("ttlMs", Raw::of(0))
            .with("cacheScope", "private")
            .with("_meta", Object::default().with(meta::SERVER, implementation()));
        Ok(exchange.request.complete(result))
    }

    /// One subscription over all servers, acknowledged once.
    pub(super) async fn listen(&self, exchange: &Exchange) -> Result<Message, Fault> {
        let request = &exchange.request;
        let subscription =
            Object::default().with("_meta", Object::default().with(meta::SUBSCRIPTION, request.id()));
        let filter = request.params().object("notifications");
        let acknowledgement =
            Message::notification(ACKNOWLEDGED, subscription.clone().with("notifications", filter));
        exchange.stream.send(acknowledgement).await;
        let (stream, mut messages) = Sink::open(false);
        let asking = async move { self.ask_all(&Exchange { stream, ..exchange.clone() }).await };
        let relaying = async {
            while let Some(message) = messages.recv().await {
                if message.method() != ACKNOWLEDGED {
                    exchange.stream.send(message).await;
                }
            }
        };
        tokio::join!(asking, relaying);
        Ok(request.complete(subscription))
    }

    /// Succeeds if any server does.
    pub(super) async fn tell_all(&self, exchange: &Exchange) -> Result<Message, Fault> {
        let result = self.ask_all(exchange).await.into_iter().reduce(Result::or);
        Ok(Message::success(exchange.request.id(), result.transpose()?.unwrap_or_default()))
    }

    async fn ask_all(&self, exchange: &Exchange) -> Vec<Result<Object, Fault>> {
        join_all(
            self.servers.iter().map(|server| async { server.result_of(&server.request(exchange).await?) }),
        )
        .await
    }
}

/// The capabilities and instructions of all servers.
fn combine(results: &[Object]) -> Object {
    let mut capabilities = Json::Object(serde_json::Map::new());
    for more in results.iter().filter_map(|result| result.get("capabilities")?.parse()) {
        unite(&mut capabilities, more);
    }
    let instructions: Vec<_> = results.iter().filter_map(|result| result.text("instructions")).collect();
    let combined = Object::default().with("capabilities", capabilities);
    if instructions.is_empty() {
        combined
    } else {
        combined.with("instructions", Raw::of(instructions.join("\n\n")))
    }
}

fn unite(into: &mut Json, more: Json) {
    match (into, more) {
        (Json::Object(into), Json::Object(more)) => {
            for (key, value) in more {
                unite(into.entry(key).or_insert(Json::Null), value);
            }
        }
        (into @ (Json::Null | Json::Bool(false)), more) => *into = more,
        _ => {}
    }
}
