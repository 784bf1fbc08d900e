use std::io::{BufWriter, Write};
use std::time::Duration;

use pathgate::{Event, Mode, printable};
use pathgate_serve::timestamp;
use pathgate_store::{Entry, Error, Location, Log, Millis, RunSummary};
use pathgate_trace::{Format, Input, Origin, ReadError, Recorded};
use serde::Serialize;

use crate::{Exit, Result, output};

/// List, show, export and prune the runs in an event log
#[derive(clap::Args)]
#[command(after_help = "Example:\n  pathgate log list\n  pathgate log prune --older-than 30d")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    store: StoreArgs,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the runs, oldest first
    #[command(after_help = "Example:\n  pathgate log list")]
    List {
        /// Print a JSON object a line
        #[arg(long)]
        jsonl: bool,
    },
    /// Print a run's events as JSON Lines, with their times and who answered
    #[command(after_help = "Example:\n  pathgate log show ticket-7")]
    Show {
        /// The run's id or name
        run: String,
    },
    /// Print every run as a native trace
    #[command(after_help = "Example:\n  pathgate log export > runs.jsonl")]
    Export,
    /// Delete the runs in which nothing has happened for a while
    #[command(after_help = "Example:\n  pathgate log prune --older-than 30d")]
    Prune {
        /// For how long, such as 12h or 30d
        #[arg(long, value_name = "DURATION", value_parser = duration)]
        older_than: Duration,
    },
}

#[derive(clap::Args)]
pub struct StoreArgs {
    /// The event log: a SQLite file or a postgres:// URL [default: ~/.local/state/pathgate/log.db]
    // Parsed later, since clap would print a bad URL with its password.
    #[arg(long, global = true, value_name = "FILE|URL", env = "PATHGATE_STORE", hide_env_values = true)]
    store: Option<String>,
}

impl StoreArgs {
    pub fn location(&self) -> Result<Location> {
        Ok(self.store.as_deref().map_or_else(Location::default_file, str::parse)?)
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let mut log = Log::open(&args.store.location()?)?;
    match args.action {
        Action::List { jsonl: true } => print_lines(log.runs(), |run| json(&Listed::from(run))),
        Action::List { jsonl: false } => {
            output::print(row(["RUN", "LAST ACTIVE", "EVENTS", "MODE", "REFERENCE"]))?;
            print_lines(log.runs(), |run| {
                let Listed { id, last_active, events, mode, reference, .. } = run.into();
                let reference = printable(reference.as_deref().unwrap_or("-"));
                Ok(row([&id, &last_active, &events.to_string(), mode.as_str(), &reference]))
            })
        }
        Action::Show { run } => print_lines(log.entries(&run)?.into_iter().map(Ok), |entry| {
            let Entry { at, answered_by, event } = entry;
            json(&Shown { at: timestamp(at), answered_by, event })
        }),
        Action::Export => print_lines(log.traces(), |(id, mut trace)| {
            trace.labels.insert("run".into(), id.into());
            json(&trace)
        }),
        Action::Prune { older_than } => {
            let pruned = log.prune(pathgate_store::now() - older_than.as_millis() as Millis)?;
            output::print(format_args!("Pruned {pruned} run{}.\n", if pruned == 1 { "" } else { "s" }))?;
            Ok(Exit::Done)
        }
    }
}

/// The runs of an event log, each with `LOG#ID` as its source.
pub fn traces(location: &Location) -> Input {
    let name = location.to_string();
    let origin = |name: &str| Origin { path: name.into(), line: None };
    Input::Traces(match Log::open(location) {
        Err(error) => Box::new(std::iter::once(Err(ReadError::new(origin(&name), error)))),
        Ok(log) => Box::new(log.traces().map(move |read| match read {
            Ok((id, trace)) => {
                Ok(Recorded { origin: origin(&format!("{name}#{id}")), trace, format: Format::Native })
            }
            Err(error) => Err(ReadError::new(origin(&name), error)),
        })),
    })
}

/// Such as `90s`, `15m`, `2h 30m` or `30d`.
pub fn duration(text: &str) -> Result<Duration> {
    let span = text.parse::<jiff::Span>().ok();
    let length = span.and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok());
    length
        .and_then(|length| length.try_into().ok())
        .ok_or_else(|| anyhow::anyhow!("write it like 90s, 15m, 12h or 30d"))
}

#[derive(Serialize)]
struct Listed {
    id: String,
    started: String,
    last_active: String,
    events: usize,
    mode: Mode,
    reference: Option<String>,
    rules: String,
}

impl From<RunSummary> for Listed {
    fn from(RunSummary { id, started, last_active, rules, start, events }: RunSummary) -> Self {
        let (started, last_active) = (timestamp(started), timestamp(last_active));
        Self { id, started, last_active, events, mode: start.mode, reference: start.reference, rules }
    }
}

#[derive(Serialize)]
struct Shown {
    at: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    answered_by: Option<String>,
    event: Event,
}

fn row([id, last_active, events, mode, reference]: [&str; 5]) -> String {
    format!("{id:32}  {last_active:24}  {events:>6}  {mode:7}  {reference}\n")
}

fn json(value: &impl Serialize) -> Result<String> {
    Ok(output::json_line(value)?)
}

/// One run that cannot be read is reported, and the others are still printed.
fn print_lines<T>(
    items: impl Iterator<Item = std::result::Result<T, Error>>,
    line: impl Fn(T) -> Result<String>,
) -> Result<Exit> {
    let (mut out, mut exit, mut written) = (BufWriter::new(std::io::stdout().lock()), Exit::Done, Ok(()));
    for item in items {
        match item {
            Ok(item) => written = out.write_all(line(item)?.as_bytes()),
            Err(error) => {
                output::error(error);
                exit = Exit::BadInput;
            }
        }
        if written.is_err() {
            break;
        }
    }
    output::finish(written.and_then(|()| out.flush())).map(|()| exit)
}
