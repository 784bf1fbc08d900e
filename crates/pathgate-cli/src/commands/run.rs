use std::path::PathBuf;

use pathgate::{Effect, Executor, Outcome, Status, Text, Value, Verdict, printable};
use pathgate_proxy::{Client, question};
use pathgate_store::{Options, Run, Store};

use super::log::StoreArgs;
use crate::mcp::{ServerArgs, TaskArgs};
use crate::{Exit, Result, output};

/// Execute a reference against MCP servers, with no model
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  pathgate run rules/ new-branch --param branch=fix-7 -- mcp-server-git

Each call is shown and checked. The exit status is 1 if the run stops before the reference is done.")]
pub struct Args {
    /// A rules file, or a folder tree of them
    rules: PathBuf,
    /// The reference to execute
    #[arg(value_name = "ID")]
    reference: String,
    #[command(flatten)]
    task: TaskArgs,
    /// Make the writes without confirming each. The guard's own asks still need an answer
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    servers: ServerArgs,
}

/// Who answered an ask, as the log has it.
const PERSON: &str = "(the terminal's user)";
const SHOWN_CHARS: usize = 200;

pub fn run(args: Args) -> Result<Exit> {
    let rules = pathgate_trace::load_rules(&args.rules)?;
    let start = args.task.start(Some(args.reference.clone()))?;
    rules.start(start.clone())?;
    let log = args.store.location()?;
    let stopped = args.servers.with_client(Some(&log), async |client| {
        let store = Store::open(&log, Options::default()).await?;
        let run = store.start(args.task.run.as_deref(), &rules, start).await?;
        let stopped = execute(&run, client, args.yes).await;
        store.finish().await?;
        stopped
    })?;
    match stopped {
        None => output::print("Done.\n").map(|()| Exit::Done),
        Some(why) => output::print(format_args!("Stopped: {why}\n")).map(|()| Exit::Failed),
    }
}

/// Why the run stopped early, if it did.
async fn execute(run: &Run, client: &Client, yes: bool) -> Result<Option<String>> {
    let mut executor = Executor::default();
    loop {
        let next;
        (next, executor) = run.read(move |guard| (executor.next(guard), executor)).await?;
        let stopped = match next {
            Ok(Some((tool, arguments))) => call(run, client, tool, arguments, yes).await?,
            Err(stuck) => Some(stuck.to_string()),
            Ok(None) => {
                let status = run.read(|guard| guard.finish().status).await?;
                let is_short = matches!(status, Status::Incomplete | Status::NoReference);
                return Ok(is_short.then(|| format!("the run ended as `{status}`")));
            }
        };
        if stopped.is_some() {
            return Ok(stopped);
        }
    }
}

async fn call(run: &Run, client: &Client, tool: Text, arguments: Value, yes: bool) -> Result<Option<String>> {
    let name = tool.clone();
    let effect = run.read(move |guard| guard.effect(&name)).await?;
    output::print(format_args!("{effect:5}  {} {}\n", printable(&tool), printable(&arguments.to_string())))?;
    // Before the check, which would reserve the step.
    if effect == Effect::Write && !yes && !confirm("Make this write?").await? {
        return Ok(Some("the write was not confirmed (--yes confirms all writes)".into()));
    }
    let mut ruling = run.check(&tool, arguments.clone(), None).await?;
    let reason = format!("{} ({})", ruling.explanation.reason, ruling.decision.code);
    if ruling.decision.verdict == Verdict::Ask {
        output::print(question(run, &tool, &arguments, &ruling.explanation).await? + "\n")?;
        ruling = run.answer(ruling.decision.call, confirm("Allow it?").await?, PERSON).await?;
    }
    if !ruling.decision.may_run {
        return Ok(Some(reason));
    }
    let outcome = client.call(&tool, &arguments).await?;
    run.record(ruling.decision.call, outcome.clone()).await?;
    match outcome {
        Outcome::Error(error) => Ok(Some(format!("`{}` failed: {}", printable(&tool), printable(&error)))),
        Outcome::Result(result) => {
            let text = result.as_str().map_or_else(|| result.to_string(), String::from);
            let cut = text.char_indices().nth(SHOWN_CHARS).map_or(text.len(), |(at, _)| at);
            let more = if cut < text.len() { "…" } else { "" };
            output::print(format_args!("       = {}{more}\n", printable(&text[..cut]))).map(|()| None)
        }
    }
}

/// Reads a line of standard input. Anything but yes is no, and so is its end.
async fn confirm(question: &str) -> Result<bool> {
    output::print(format_args!("{question} [y/N] "))?;
    let line = tokio::task::spawn_blocking(|| std::io::stdin().lines().next()).await?.transpose()?;
    if !std::io::IsTerminal::is_terminal(&std::io::stdin()) {
        output::print("\n")?;
    }
    Ok(line.is_some_and(|line| matches!(line.trim().to_lowercase().as_str(), "y" | "yes")))
}
