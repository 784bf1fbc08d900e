//! What the commands that talk to MCP servers share: naming servers and a task, and running to a clean end.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, bail};
use pathgate::{Start, Text, Value};
use pathgate_proxy::{Client, ServerSpec};
use pathgate_store::Location;

use crate::Result;

#[derive(clap::Args)]
pub struct ServerArgs {
    /// Several servers: a JSON file with `mcpServers`
    #[arg(long, value_name = "FILE", required_unless_present = "server", conflicts_with = "server")]
    servers: Option<PathBuf>,
    /// How long a server may stay silent on a request; progress starts the time again
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = crate::commands::log::duration)]
    pub timeout: Duration,
    /// One server: its command and arguments, or its URL
    #[arg(last = true, value_name = "SERVER")]
    server: Vec<OsString>,
}

#[derive(clap::Args)]
pub struct TaskArgs {
    /// A parameter of the task: NAME=TEXT, or NAME:=JSON; may be repeated
    #[arg(long = "param", value_name = "K=V", value_parser = parameter)]
    params: Vec<(Text, Value)>,
    /// The user's own words, whose values the guard trusts
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    request: String,
    /// Name the run, so that it resumes with its steps still used
    #[arg(long, value_name = "NAME", requires = "reference")]
    pub run: Option<String>,
}

impl ServerArgs {
    pub fn specs(&self, log: Option<&Location>) -> Result<Vec<ServerSpec>> {
        let mut specs = self.read()?;
        if let Some(log) = log {
            specs.iter_mut().for_each(|spec| spec.withhold_password_of(log));
        }
        Ok(specs)
    }

    fn read(&self) -> Result<Vec<ServerSpec>> {
        let Some(path) = &self.servers else { return Ok(vec![ServerSpec::from_words(&self.server)?]) };
        let read = || -> Result<_> {
            let text = std::io::read_to_string(pathgate_trace::decoded(std::fs::File::open(path)?))?;
            Ok(ServerSpec::from_file(&text, |name| std::env::var(name).ok())?)
        };
        read().with_context(|| path.display().to_string())
    }

    /// Does some work with the servers, and ends them whatever happens.
    pub fn with_client<T>(
        &self,
        log: Option<&Location>,
        work: impl AsyncFnOnce(&Client) -> Result<T>,
    ) -> Result<T> {
        let specs = self.specs(log)?;
        block_on(async {
            let interrupted = interrupted()?;
            let mut client = Client::new(&specs, self.timeout);
            let done = tokio::select! {
                done = async { client.connect().await?; work(&client).await } => done,
                () = interrupted => Err(anyhow::anyhow!("interrupted")),
            };
            client.close().await;
            done
        })
    }
}

impl TaskArgs {
    pub fn start(&self, reference: Option<String>) -> Result<Start> {
        let params = Value::map(self.params.iter().cloned());
        if params.has_repeated_key() {
            bail!("a parameter is given twice");
        }
        Ok(Start { reference, params, request: self.request.clone(), ..Start::default() })
    }
}

/// One thread is enough: it has only timers, HTTP and the log's answers to see to.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let done = runtime.block_on(work);
    // A thread may still wait for standard input.
    runtime.shutdown_background();
    done
}

/// Completes when the process is told to end.
pub fn interrupted() -> Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let (mut terminate, mut interrupt) =
            (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        Ok(async move {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            }
        })
    }
    #[cfg(not(unix))]
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}

fn parameter(text: &str) -> Result<(Text, Value)> {
    let (name, value) = text.split_once('=').context("write it as NAME=TEXT, or NAME:=JSON")?;
    Ok(match name.strip_suffix(':') {
        Some(name) => (name.into(), Value::from_json(value.as_bytes())?),
        None => (name.into(), value.into()),
    })
}
