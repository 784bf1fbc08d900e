//! The guard's part of the proxy: which run a call belongs to, whether it may go on, and what came of it.

mod ask;
mod binding;
mod call;
mod memory;
mod prompts;
mod shortcut;
mod tasks;

use std::sync::Arc;
use std::time::Duration;

use pathgate::{Rules, Start};
use pathgate_store::Store;

pub use self::ask::question;
pub use self::binding::{SessionRun, without_binding};
pub use self::tasks::Tasks;
use self::{ask::Posed, binding::Runs, call::Unfinished, memory::Memory};
use crate::{Error, ServerSpec};

/// What the operator decides when the proxy starts.
pub struct Launch {
    pub servers: Vec<ServerSpec>,
    /// With a reference, the one task of this proxy. Its level and mode hold for every run.
    pub start: Start,
    /// The name under which that task's run is resumed.
    pub run: Option<String>,
    /// How long a server may stay silent on a request.
    pub timeout: Duration,
}

/// What all of a proxy's clients share.
pub struct Proxy {
    pub(crate) launch: Launch,
    rules: Rules,
    store: Store,
    runs: Runs,
    /// Questions put to stateless clients, by the state that their answer comes back with.
    questions: Memory<Posed>,
    /// Allowed calls for which a server wants more input, by the server's state.
    unfinished: Memory<Unfinished>,
}

impl Proxy {
    /// Fails if the launch's task cannot be started or resumed.
    pub async fn new(rules: Rules, store: Store, launch: Launch) -> Result<Arc<Self>, Error> {
        rules.start(launch.start.clone())?;
        let (questions, unfinished) = (Memory::default(), Memory::default());
        let proxy = Self { launch, rules, store, runs: Runs::default(), questions, unfinished };
        // An unnamed run waits for its first call: some clients launch a server twice, once to probe it.
        if proxy.launch.run.is_some() {
            proxy.launch_run().await?;
        }
        Ok(Arc::new(proxy))
    }

    pub(crate) fn is_bound(&self) -> bool {
        self.launch.start.reference.is_some()
    }
}
