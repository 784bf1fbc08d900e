//! Which run a call belongs to. The operator, the host or the person says; the agent has no way to.

use std::sync::Arc;
use std::time::Instant;

use foldhash::HashMap;
use parking_lot::Mutex;
use pathgate::{Start, Value};
use pathgate_store::{FreeRead, FreeReads, Ruling, Run};
use serde::Deserialize;
use tokio::sync::OnceCell;

use super::Proxy;
use crate::exchange::Exchange;
use crate::json::Raw;
use crate::protocol::meta;
use crate::session::Session;
use crate::{Error, headers, limits};

pub struct BoundRun {
    pub run: Run,
    free_reads: FreeReads,
    /// When the log last took a call, unless it has failed one since.
    logged: Mutex<Option<Instant>>,
}

impl BoundRun {
    /// Nobody waits to hear that a free read was logged. So now and then one takes the long way, and finds
    /// out if the run is full or has been pruned.
    pub fn free_read(&self, tool: &str, arguments: &Value) -> Option<FreeRead> {
        self.logged.lock().filter(|at| at.elapsed() < limits::READS_AHEAD)?;
        self.free_reads.check(tool, arguments)
    }

    pub async fn check(&self, tool: &str, arguments: &Value) -> Result<Ruling, Error> {
        // No call id: the guard would allow a repeated id again, and the server would run it twice.
        let ruling = self.run.check(tool, arguments.clone(), None).await;
        *self.logged.lock() = ruling.is_ok().then(Instant::now);
        Ok(ruling?)
    }
}

#[derive(Default)]
pub struct Runs {
    launched: OnceCell<Arc<BoundRun>>,
    /// A cache of those that hosts have named.
    named: Mutex<HashMap<Binding, Arc<BoundRun>>>,
}

/// The run of a session's calls that name none.
#[derive(Default)]
pub struct SessionRun {
    picked: Mutex<Option<Arc<BoundRun>>>,
    unbound: Mutex<Arc<OnceCell<Arc<BoundRun>>>>,
}

/// What a host sends with a call.
#[derive(Clone, Deserialize, PartialEq, Eq, Hash)]
#[serde(deny_unknown_fields)]
struct Binding {
    run: String,
    reference: Option<String>,
    #[serde(default)]
    params: Value,
    #[serde(default)]
    request: String,
    /// What the user has said since the call before.
    said: Option<String>,
}

impl Proxy {
    pub(super) async fn launch_run(&self) -> Result<Arc<BoundRun>, Error> {
        let begin = || Box::pin(self.begin(self.launch.run.as_deref(), self.launch.start.clone()));
        self.runs.launched.get_or_try_init(begin).await.cloned()
    }

    async fn named_run(&self, mut binding: Binding) -> Result<Arc<BoundRun>, Error> {
        let said = binding.said.take();
        let cached = self.runs.named.lock().get(&binding).cloned();
        let bound = match cached {
            Some(bound) => bound,
            None => {
                let Binding { run, reference, params, request, .. } = binding.clone();
                let start = Start { reference, params, request, ..self.launch.start.clone() };
                let bound = self.begin(Some(&run), start).await?;
                let mut named = self.runs.named.lock();
                if named.len() >= limits::CACHED_RUNS {
                    named.clear();
                }
                named.entry(binding).or_insert(bound).clone()
            }
        };
        if let Some(said) = said {
            bound.run.add_request(&said).await?;
        }
        Ok(bound)
    }

    async fn begin(&self, name: Option<&str>, start: Start) -> Result<Arc<BoundRun>, Error> {
        let reference = start.reference.clone().map_or("no reference".into(), |id| format!("reference {id}"));
        let run = self.store.start(name, &self.rules, start).await?;
        crate::note(format_args!("run {}, {reference}", run.id()));
        Ok(Arc::new(BoundRun {
            free_reads: run.free_reads().await?,
            run,
            logged: Mutex::new(Some(Instant::now())),
        }))
    }
}

impl Session {
    pub(super) async fn run_of(&self, call: &Exchange) -> Result<Arc<BoundRun>, Error> {
        let proxy = &self.proxy;
        match binding_of(call)? {
            Some(_) if proxy.is_bound() => {
                Err(Error::Config("the task was bound at launch, so a call cannot name another".into()))
            }
            Some(binding) => Box::pin(proxy.named_run(binding)).await,
            None if proxy.is_bound() => proxy.launch_run().await,
            None => {
                if let Some(picked) = self.run.picked.lock().clone() {
                    return Ok(picked);
                }
                let begin = || Box::pin(proxy.begin(None, proxy.launch.start.clone()));
                let unbound = self.run.unbound.lock().clone();
                unbound.get_or_try_init(begin).await.cloned()
            }
        }
    }

    /// Lets go of a run that was pruned. Fails if only the operator or the person may start its task again.
    pub(super) fn forget(&self, id: &str) -> Result<(), Error> {
        let is_it = |bound: &Arc<BoundRun>| bound.run.id() == id;
        let gone = |remedy| Error::Config(format!("run `{id}` was pruned from the event log: {remedy}"));
        if self.proxy.runs.launched.get().is_some_and(is_it) {
            return Err(gone("restart the proxy to begin its task again"));
        }
        if self.run.picked.lock().as_ref().is_some_and(is_it) {
            return Err(gone("pick the task again"));
        }
        self.proxy.runs.named.lock().retain(|_, bound| !is_it(bound));
        let mut unbound = self.run.unbound.lock();
        if unbound.get().is_some_and(is_it) {
            *unbound = Arc::default();
        }
        Ok(())
    }

    /// Starts the task that the person has confirmed, for all later calls.
    pub(super) async fn pick(&self, start: Start) -> Result<(), Error> {
        let picked = self.proxy.begin(None, start).await?;
        *self.run.picked.lock() = Some(picked);
        Ok(())
    }
}

/// A binding holds the user's words, which are not for the servers.
pub fn without_binding(exchange: &Exchange) -> Exchange {
    if exchange.request.meta().get(meta::BINDING).is_none() {
        return exchange.clone();
    }
    let mut given = exchange.request.meta().clone();
    given.remove(meta::BINDING);
    exchange.carrying(exchange.request.clone().with_param("_meta", given))
}

fn binding_of(call: &Exchange) -> Result<Option<Binding>, Error> {
    let in_headers = call.headers.iter().flat_map(|given| given.get_all(headers::BINDING));
    let mut given: Vec<_> =
        in_headers.map(|value| headers::decode(value).unwrap_or_default().into_bytes()).collect();
    given.extend(call.request.meta().get(meta::BINDING).map(Raw::bytes).map(Vec::from));
    let wrong =
        |cause: &dyn std::fmt::Display| Error::Config(format!("the call's binding is not valid: {cause}"));
    match given.as_slice() {
        [] => Ok(None),
        [json] => serde_json::from_slice(json).map(Some).map_err(|error| wrong(&error)),
        _ => Err(wrong(&"there is more than one")),
    }
}
