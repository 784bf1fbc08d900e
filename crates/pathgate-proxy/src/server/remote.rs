//! A server on streamable HTTP. A request is posted once and never again, so no write is doubled.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::header::{ACCEPT, CONTENT_TYPE, HeaderValue};
use hyper::{HeaderMap, Method, Request, Response, StatusCode, Uri};
use hyper_rustls::{ConfigBuilderExt, HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::{Client, connect::HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use parking_lot::Mutex;
use tokio::task::JoinHandle;

use super::events::Events;
use super::{Failure, Server, Transport};
use crate::frame::{Kind, Message, classify, too_long};
use crate::protocol::{INITIALIZE, INITIALIZED, excerpt};
use crate::{headers, limits};

const RETRY: Duration = Duration::from_secs(1);
/// Below the two to five seconds after which common servers close a connection, perhaps under a request.
const IDLE_CONNECTION: Duration = Duration::from_millis(1500);

type Connections = Client<HttpsConnector<HttpConnector>, Full<Bytes>>;

pub struct Remote {
    url: Uri,
    configured: HeaderMap,
    /// The session's id and version, from the handshake.
    session: Mutex<HeaderMap>,
    connections: OnceLock<Result<Connections, String>>,
    listener: Mutex<Option<JoinHandle<()>>>,
}

impl Remote {
    pub fn new(url: Uri, configured: HeaderMap) -> Self {
        Self {
            url,
            configured,
            session: Mutex::default(),
            connections: OnceLock::new(),
            listener: Mutex::default(),
        }
    }

    pub async fn post(
        &self,
        server: &Arc<Server>,
        message: &Message,
        id: Option<u64>,
    ) -> Result<(), Failure> {
        let mut extra = HeaderMap::new();
        if message.is_stateless() {
            headers::write([headers::standard(message), server.mirrored(message)].concat(), &mut extra);
        } else if message.method() != INITIALIZE {
            extra = self.session.lock().clone();
        }
        extra.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let response = self.call(Method::POST, extra, message.to_line().into()).await?;
        let stream = Stream { remote: self, server, id, is_handshake: message.method() == INITIALIZE };
        if stream.is_handshake {
            let session = response.headers().get(headers::SESSION).cloned();
            *self.session.lock() = session.map(|id| (headers::SESSION, id)).into_iter().collect();
        }
        if message.method() == INITIALIZED {
            self.listen(server.clone());
        }
        if id.is_none() && response.status().is_success() {
            Ok(())
        } else if is_event_stream(&response) {
            Ok(stream.follow(response, !message.is_stateless()).await?)
        } else {
            Ok(stream.read_whole(response).await?)
        }
    }

    pub async fn stop(&self) {
        self.listener.lock().take().inspect(|listener| listener.abort());
        let session = std::mem::take(&mut *self.session.lock());
        if session.contains_key(headers::SESSION) {
            // A courtesy: the server also ends idle sessions by itself.
            let _ = tokio::time::timeout(RETRY, self.call(Method::DELETE, session, Bytes::new())).await;
        }
    }

    /// Opens the stream for messages that belong to no request. A server need not offer one.
    fn listen(&self, server: Arc<Server>) {
        let listener = tokio::spawn(async move {
            let Transport::Remote(remote) = &server.transport else { return };
            let stream = Stream { remote, server: &server, id: None, is_handshake: false };
            if let Ok(response) = remote.reopen(None).await {
                let _ = stream.follow(response, true).await;
            }
        });
        self.listener.lock().replace(listener).inspect(|earlier| earlier.abort());
    }

    async fn reopen(&self, after: Option<&[u8]>) -> Result<Response<Incoming>, String> {
        let mut extra = self.session.lock().clone();
        extra.extend(
            after.and_then(|id| HeaderValue::from_bytes(id).ok()).map(|id| (headers::LAST_EVENT, id)),
        );
        // Whatever fails here, the request itself has been delivered.
        let response = self.call(Method::GET, extra, Bytes::new()).await;
        let response = response.map_err(|(Failure::Undelivered(cause) | Failure::Broken(cause))| cause)?;
        match is_event_stream(&response) {
            true => Ok(response),
            false => Err(format!("closed its stream, and did not resume it (HTTP {})", response.status())),
        }
    }

    async fn call(
        &self,
        method: Method,
        extra: HeaderMap,
        body: Bytes,
    ) -> Result<Response<Incoming>, Failure> {
        let mut request = Request::new(Full::new(body));
        *request.method_mut() = method;
        *request.uri_mut() = self.url.clone();
        *request.headers_mut() = self.configured.clone();
        request.headers_mut().extend(extra);
        request.headers_mut().insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        let connections = self.connections.get_or_init(|| connect(&self.url)).as_ref();
        let connections = connections.map_err(|cause| Failure::Undelivered(cause.clone()))?;
        connections.request(request).await.map_err(|error| match error.is_connect() {
            true => Failure::Undelivered(format!("cannot be reached: {}", root_cause(&error))),
            false => Failure::Broken(format!("broke off the connection: {}", root_cause(&error))),
        })
    }
}

/// The body of one response.
struct Stream<'a> {
    remote: &'a Remote,
    server: &'a Arc<Server>,
    /// The request that it answers.
    id: Option<u64>,
    is_handshake: bool,
}

impl Stream<'_> {
    async fn read_whole(&self, response: Response<Incoming>) -> Result<(), String> {
        let status = response.status();
        let body = Limited::new(response.into_body(), limits::MESSAGE_BYTES).collect().await;
        let body = body.map_err(|error| format!("broke off its reply: {}", root_cause(&*error)))?.to_bytes();
        if let Ok(mut reply) = classify(body.clone())
            && reply.kind() == Kind::Response
            && !reply.has_malformed_error()
        {
            reply.status = Some(status.as_u16()).filter(|_| status != StatusCode::UNAUTHORIZED);
            self.deliver(reply).await;
            if self.is_answered() {
                return Ok(());
            }
        }
        let start = String::from_utf8_lossy(&body[..body.len().min(1024)]);
        Err(format!("answered HTTP {status} with no MCP reply: {}", excerpt(&start)))
    }

    async fn follow(&self, mut response: Response<Incoming>, may_resume: bool) -> Result<(), String> {
        let mut events = Events::default();
        loop {
            while let Some(Ok(frame)) = response.frame().await {
                events.push(frame.data_ref().map_or(&[], |data| data));
                while let Some(data) = events.next() {
                    tokio::task::consume_budget().await;
                    match classify(data.clone()) {
                        Ok(message) => self.deliver(message).await,
                        Err(why) => self.server.receive_junk(&data, &why),
                    }
                }
                if events.pending_bytes() > limits::MESSAGE_BYTES {
                    return Err(format!("sent too much: {}", too_long()));
                }
            }
            if self.is_answered() {
                return Ok(());
            }
            if !may_resume || (self.id.is_some() && events.last_id.is_none()) {
                return Err("closed its stream with no reply".into());
            }
            tokio::time::sleep(events.retry.unwrap_or(RETRY).max(RETRY / 20)).await;
            events.reconnect();
            response = self.remote.reopen(events.last_id.as_deref()).await?;
        }
    }

    async fn deliver(&self, message: Message) {
        if self.is_handshake
            && let Some(version) = message.result().and_then(|result| result.text("protocolVersion"))
        {
            headers::write(vec![(headers::VERSION, Some(version.into()))], &mut self.remote.session.lock());
        }
        self.server.receive(message, self.id).await;
    }

    fn is_answered(&self) -> bool {
        self.id.is_some_and(|id| !self.server.awaits(id))
    }
}

fn is_event_stream(response: &Response<Incoming>) -> bool {
    let kind = response.headers().get(CONTENT_TYPE).map(HeaderValue::as_bytes).unwrap_or_default();
    response.status().is_success() && kind.to_ascii_lowercase().starts_with(b"text/event-stream")
}

fn connect(url: &Uri) -> Result<Connections, String> {
    let no_tls = |error: &dyn std::error::Error| format!("cannot be reached: TLS: {error}");
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but needs no build tools")]
    let tls = rustls::ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let tls = tls.with_safe_default_protocol_versions().map_err(|error| no_tls(&error))?;
    let tls = match url.scheme_str() {
        Some("https") => tls.with_native_roots().map_err(|error| no_tls(&error))?,
        _ => tls.with_root_certificates(rustls::RootCertStore::empty()),
    };
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    let connector = HttpsConnectorBuilder::new().with_tls_config(tls.with_no_client_auth());
    let connector = connector.https_or_http().enable_http1().wrap_connector(tcp);
    let mut builder = Client::builder(TokioExecutor::new());
    Ok(builder.pool_timer(TokioTimer::new()).pool_idle_timeout(IDLE_CONNECTION).build(connector))
}

fn root_cause(mut error: &dyn std::error::Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
