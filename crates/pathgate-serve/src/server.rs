//! Starting, accepting connections, and stopping.

use std::io;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::{Service as _, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use pathgate_store::{Durability, Location, Options, Store};
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::Semaphore;

use crate::journal::{self, Line};
use crate::service::{Service, Shared};
use crate::tokens::{APPROVER_VARIABLE, HOST_VARIABLE, Token};
use crate::{Error, api, limits, page};

const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

static CONNECTIONS: Semaphore = Semaphore::const_new(limits::CONNECTIONS);

pub struct Config {
    pub rules: PathBuf,
    /// `HOST:PORT`.
    pub listen: String,
    pub store: Location,
    pub ask_expiry: Duration,
    /// See [`Options::cache_bytes`].
    pub cache_bytes: usize,
    /// Names by which browsers may reach the approvals page, besides `localhost` and IP addresses.
    pub page_hosts: Vec<String>,
}

/// A service that is ready to run. It needs tokio's multi-threaded runtime, and takes the process's signals.
pub struct Server {
    service: Shared,
    listener: TcpListener,
    signals: Signals,
    url: String,
}

impl Server {
    pub async fn bind(config: Config) -> Result<Self, Error> {
        let rules = pathgate_trace::load_rules(&config.rules)?;
        #[cfg(unix)]
        allow_many_connections();
        let cannot_listen = |error| Error::System(format!("listen on `{}`", config.listen), error);
        let listener = listen(&config.listen).await.map_err(cannot_listen)?;
        let url = format!("http://{}", listener.local_addr().map_err(cannot_listen)?);
        let options = Options {
            durability: Durability::All,
            ask_expiry: Some(config.ask_expiry),
            run_bytes: limits::RUN_BYTES,
            cache_bytes: config.cache_bytes,
            ..Options::default()
        };
        let store = Store::open(&config.store, options).await?;
        let host = Token::find(HOST_VARIABLE, &config.store, "token")?;
        let approver = Token::find(APPROVER_VARIABLE, &config.store, "approver-token")?;
        if host.is_same_as(&approver) {
            return Err(Error::Token(
                "the host's token is also the approver's, so a host could approve".into(),
            ));
        }
        let signals = Signals::new().map_err(|error| Error::System("handle signals".into(), error))?;
        let location = config.store.to_string();
        let service = &*Box::leak(Box::new(Service::new(store, rules, config, [host, approver])));
        service.journal.add(Line::Listening { url: &url, store: &location, rules: service.rules().digest() });
        Ok(Self { service, listener, signals, url })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn host_token(&self) -> &Token {
        &self.service.host_token
    }

    pub fn approver_token(&self) -> &Token {
        &self.service.approver_token
    }

    /// Serves until SIGTERM or SIGINT, then finishes the requests under way. SIGHUP reloads the rules.
    pub async fn run(self) {
        let Self { service, listener, mut signals, .. } = self;
        std::thread::spawn(|| {
            loop {
                service.journal.write();
                std::thread::sleep(journal::WRITE_INTERVAL);
            }
        });
        let upkeep = tokio::spawn(service.keep_up());
        let connections = GracefulShutdown::new();
        tokio::select! {
            () = accept(listener, &connections, service) => {}
            () = signals.until_stop(service) => {}
        }
        service.stopping.store(true, Ordering::Relaxed);
        service.journal.add(Line::Stopping);
        upkeep.abort();
        tokio::select! {
            _ = tokio::time::timeout(limits::DRAIN, connections.shutdown()) => {}
            () = signals.until_stop(service) => {}
        }
        let last_lines = tokio::task::spawn_blocking(|| service.journal.write());
        // Standard error may be a pipe that nobody reads.
        let _ = tokio::time::timeout(Duration::from_secs(1), last_lines).await;
    }
}

/// The usual soft limit of 1,024 open files is below the service's own limits.
#[cfg(unix)]
fn allow_many_connections() {
    use rustix::process::{Resource, getrlimit, setrlimit};
    let mut limit = getrlimit(Resource::Nofile);
    let wanted = (limits::CONNECTIONS as u64 + 256).min(limit.maximum.unwrap_or(u64::MAX));
    limit.current = limit.current.map(|current| current.max(wanted));
    // The service works under the lower limit too.
    let _ = setrlimit(Resource::Nofile, limit);
}

/// With a longer queue than tokio's own, which a fleet that connects at once would overflow.
async fn listen(address: &str) -> io::Result<TcpListener> {
    let address = tokio::net::lookup_host(address).await?.min_by_key(|address| address.is_ipv6());
    let address = address.ok_or(io::ErrorKind::AddrNotAvailable)?;
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(4096)
}

async fn accept(listener: TcpListener, connections: &GracefulShutdown, service: Shared) {
    let routes = TowerToHyperService::new(api::routes().merge(page::routes()).with_state(service));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(limits::ARRIVAL);
    loop {
        let stream = match listener.accept().await {
            Ok((stream, _)) => stream,
            Err(error) => {
                service.journal.add(Line::AcceptFailed { error: &error.to_string() });
                tokio::time::sleep(ACCEPT_PAUSE).await;
                continue;
            }
        };
        let (Ok(place), Ok(())) = (CONNECTIONS.try_acquire(), stream.set_nodelay(true)) else { continue };
        let routes = routes.clone();
        let counted = service_fn(move |request| {
            let response = routes.call(request);
            async move { response.await.inspect(|response| service.metrics.count_response(response.status())) }
        });
        let connection = connections.watch(http.serve_connection(TokioIo::new(stream), counted));
        tokio::spawn(async move {
            // A client that goes away is no event.
            let _ = connection.await;
            drop(place);
        });
    }
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 3]);

#[cfg(unix)]
impl Signals {
    fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([
            signal(SignalKind::hangup())?,
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
        ]))
    }

    async fn until_stop(&mut self, service: Shared) {
        let [hangup, interrupt, terminate] = &mut self.0;
        loop {
            tokio::select! {
                _ = hangup.recv() => drop(tokio::spawn(service.reload())),
                _ = interrupt.recv() => return,
                _ = terminate.recv() => return,
            }
        }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn new() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn until_stop(&mut self, _: Shared) {
        self.0.recv().await;
    }
}
