//! Serves clients on streamable HTTP.
//!
//! A handshake opens a session with servers of its own. Stateless requests share one set of servers.

mod access;
mod stream;

use std::sync::Arc;
use std::time::Instant;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use foldhash::HashMap;
use futures_util::future::join_all;
use http_body_util::{BodyExt, Limited};
use hyper::header::{ALLOW, CONTENT_TYPE, HeaderValue};
use hyper::{HeaderMap, Method, StatusCode};
use parking_lot::Mutex;
use tokio::net::TcpListener;

pub use self::access::Access;
use self::stream::Streams;
use crate::exchange::{Exchange, Sink};
use crate::frame::{Kind, Message, classify, too_long};
use crate::json::Raw;
use crate::peer::random_token;
use crate::protocol::{CANCELLED, Fault, HANDSHAKE_VERSIONS, INITIALIZE, code, meta};
use crate::session::Session;
use crate::{Error, Proxy, headers, limits};

struct Front {
    proxy: Arc<Proxy>,
    access: Access,
    stateless: Arc<Session>,
    sessions: Mutex<HashMap<HeaderValue, Arc<HttpSession>>>,
}

struct HttpSession {
    session: Arc<Session>,
    streams: Arc<Streams>,
    last_used: Mutex<Instant>,
}

/// Serves `/mcp` until `shutdown` completes, and then ends the servers.
pub async fn serve_http(
    proxy: Arc<Proxy>,
    listener: TcpListener,
    access: Access,
    shutdown: impl Future<Output = ()>,
) -> Result<(), Error> {
    // What belongs to no request has no way to a stateless client.
    let stateless = Session::new(proxy.clone(), Sink::open(true).0, false);
    let front = Arc::new(Front { proxy, access, stateless, sessions: Mutex::default() });
    crate::note(format_args!("listening on http://{}/mcp", listener.local_addr()?));
    let routes = axum::Router::new().route("/mcp", axum::routing::any(handle)).with_state(front.clone());
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    let served = tokio::select! {
        served = axum::serve(listener, routes).into_future() => served,
        () = front.end_idle_sessions() => Ok(()),
        () = shutdown => Ok(()),
    };
    let sessions = std::mem::take(&mut *front.sessions.lock());
    join_all(sessions.values().map(|open| &open.session).chain([&front.stateless]).map(|it| it.close()))
        .await;
    Ok(served?)
}

async fn handle(State(front): State<Arc<Front>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let served = match front.access.check(&head.headers) {
        Err(fault) => Err(fault),
        Ok(()) if head.method == Method::POST => front.post(head.headers, body).await,
        Ok(()) if !head.headers.contains_key(headers::SESSION) => Ok(not_allowed()),
        Ok(()) if head.method == Method::GET => front
            .find(&head.headers)
            .and_then(|open| open.streams.resume(head.headers.get(headers::LAST_EVENT))),
        Ok(()) if head.method == Method::DELETE => front.delete(&head.headers).await,
        Ok(()) => Ok(not_allowed()),
    };
    served.unwrap_or_else(|fault| whole(&Message::failure(Raw::NULL, &fault)))
}

impl Front {
    async fn post(&self, given: HeaderMap, body: Body) -> Result<Response, Fault> {
        let kind = given.get(CONTENT_TYPE).map(|kind| kind.as_bytes().to_ascii_lowercase());
        if !kind.is_some_and(|kind| kind.starts_with(b"application/json")) {
            return Err(refusal(415, "the body must be `application/json`"));
        }
        let body = Limited::new(body, limits::MESSAGE_BYTES).collect().await;
        let message = match classify(body.map_err(|_| refusal(413, too_long()))?.to_bytes()) {
            Ok(message) => message,
            Err(rejection) => return Ok(whole(&rejection.reply())),
        };
        let id = if message.kind() == Kind::Request { message.id() } else { Raw::NULL };
        let version = given.get(headers::VERSION);
        let is_stateless = message.is_stateless()
            || version.is_some_and(|version| !HANDSHAKE_VERSIONS.iter().any(|known| version == known));
        let served = if is_stateless {
            self.post_stateless(message, given).await
        } else if message.method() == INITIALIZE && message.kind() == Kind::Request {
            self.open_session(message, given).await
        } else {
            self.post_in_session(message, given).await
        };
        Ok(served.unwrap_or_else(|fault| whole(&Message::failure(id, &fault))))
    }

    async fn post_stateless(&self, message: Message, given: HeaderMap) -> Result<Response, Fault> {
        if message.kind() != Kind::Request {
            // Ids are not unique among clients, so closing its stream is the only way to cancel a request.
            if message.kind() == Kind::Notification && message.method() != CANCELLED {
                self.stateless.accept(message).await;
            }
            return Ok(StatusCode::ACCEPTED.into_response());
        }
        if let Some(key) = [meta::VERSION, meta::CAPABILITIES].iter().find(|key| !message.meta().has(key)) {
            return Err(Fault::invalid_params(format!("`params._meta` lacks `{key}`")).with_status(400));
        }
        headers::check(&headers::standard(&message), &given)?;
        if message.method() == INITIALIZE {
            return Err(Fault::new(code::METHOD_NOT_FOUND, "this revision has no handshake").with_status(404));
        }
        let (exchange, messages) = exchange(message, given);
        let cancel = exchange.cancel.clone();
        self.stateless.request(exchange).await;
        Ok(stream::stateless(messages, cancel).await)
    }

    async fn open_session(&self, initialize: Message, given: HeaderMap) -> Result<Response, Fault> {
        let id = HeaderValue::try_from(random_token()?).map_err(Fault::internal)?;
        let (general, unrelated) = Sink::open(true);
        let session = Session::new(self.proxy.clone(), general, false);
        let open =
            HttpSession { session, streams: Streams::new(unrelated), last_used: Instant::now().into() };
        let open = Arc::new(open);
        if let Some(evicted) = self.admit(id.clone(), open.clone())? {
            evicted.close().await;
        }
        let (exchange, mut messages) = exchange(initialize, given);
        // Until the reply gives the client its session, nothing else can reach it.
        open.session.request(exchange).await;
        let reply = loop {
            match messages.recv().await {
                Some(message) if message.kind() == Kind::Response => break message,
                Some(early) => drop(open.session.peer.general.send(early).await),
                None => return Err(Fault::internal("the handshake was cancelled")),
            }
        };
        let mut response = whole(&reply);
        if reply.fault().is_none() {
            response.headers_mut().insert(headers::SESSION, id);
        } else {
            self.sessions.lock().remove(&id);
            open.close().await;
        }
        Ok(response)
    }

    /// Many clients never end their session, so at the limit the one that has been quiet longest makes room.
    fn admit(&self, id: HeaderValue, open: Arc<HttpSession>) -> Result<Option<Arc<HttpSession>>, Fault> {
        let mut sessions = self.sessions.lock();
        let mut evicted = None;
        if sessions.len() >= limits::SESSIONS {
            let quietest =
                sessions.iter().filter(|(_, it)| it.is_quiet()).min_by_key(|(_, it)| *it.last_used.lock());
            let full = || refusal(503, format!("{} sessions are in use already", limits::SESSIONS));
            let quietest = quietest.ok_or_else(full)?.0.clone();
            evicted = sessions.remove(&quietest);
        }
        sessions.insert(id, open);
        Ok(evicted)
    }

    async fn post_in_session(&self, message: Message, given: HeaderMap) -> Result<Response, Fault> {
        let open = self.find(&given)?;
        if message.kind() != Kind::Request {
            open.session.accept(message).await;
            return Ok(StatusCode::ACCEPTED.into_response());
        }
        // Older clients would take the empty event that makes a stream resumable for a broken message.
        let primes = given.get(headers::VERSION).is_some_and(|version| version == HANDSHAKE_VERSIONS[0]);
        let (exchange, messages) = exchange(message, given);
        open.session.request(exchange).await;
        Ok(open.streams.open(messages, primes))
    }

    async fn delete(&self, given: &HeaderMap) -> Result<Response, Fault> {
        let open = self.find(given)?;
        self.sessions.lock().retain(|_, other| !Arc::ptr_eq(other, &open));
        open.close().await;
        Ok(StatusCode::OK.into_response())
    }

    fn find(&self, given: &HeaderMap) -> Result<Arc<HttpSession>, Fault> {
        let id = given.get(headers::SESSION).ok_or_else(|| refusal(400, "`Mcp-Session-Id` is missing"))?;
        let open =
            self.sessions.lock().get(id).cloned().ok_or_else(|| refusal(404, "there is no such session"))?;
        *open.last_used.lock() = Instant::now();
        Ok(open)
    }

    async fn end_idle_sessions(&self) {
        loop {
            tokio::time::sleep(limits::SESSION_IDLE / 30).await;
            let idle: Vec<_> = self.sessions.lock().extract_if(|_, open| open.is_idle()).collect();
            join_all(idle.iter().map(|(_, open)| open.close())).await;
        }
    }
}

impl HttpSession {
    fn is_quiet(&self) -> bool {
        self.session.is_idle() && !self.streams.has_reader()
    }

    fn is_idle(&self) -> bool {
        self.is_quiet() && self.last_used.lock().elapsed() > limits::SESSION_IDLE
    }

    /// In a task of its own, which goes on if the client hangs up.
    async fn close(&self) {
        self.streams.close();
        let session = self.session.clone();
        let _ = tokio::spawn(async move { session.close().await }).await;
    }
}

fn exchange(request: Message, given: HeaderMap) -> (Exchange, tokio::sync::mpsc::Receiver<Message>) {
    let (stream, messages) = Sink::open(true);
    (Exchange { headers: Some(given.into()), ..Exchange::new(request, stream) }, messages)
}

fn whole(reply: &Message) -> Response {
    let status = reply.status.and_then(|status| StatusCode::from_u16(status).ok()).unwrap_or(StatusCode::OK);
    (status, [(CONTENT_TYPE, "application/json")], reply.to_line()).into_response()
}

fn not_allowed() -> Response {
    (StatusCode::METHOD_NOT_ALLOWED, [(ALLOW, "POST")]).into_response()
}

fn refusal(status: u16, message: impl std::fmt::Display) -> Fault {
    Fault::new(code::INVALID_REQUEST, message).with_status(status)
}
