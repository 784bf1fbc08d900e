use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::bail;
use pathgate::{Trace, Value};
use pathgate_trace::Input;

use crate::inputs::ReadArgs;
use crate::{Exit, Result, output};

/// Print a first reference from one or more good runs, for a person to review
#[derive(clap::Args)]
#[command(after_help = "Example:\n  pathgate draft good-run.json --name refund-order > refund-order.yaml")]
pub struct Args {
    /// Files or folders of runs that did the task well, or `-` for standard input
    #[arg(required = true, value_name = "TRACES")]
    traces: Vec<PathBuf>,
    /// Take all the runs as one task, of this name [default: a reference for each that the runs name]
    #[arg(long)]
    name: Option<String>,
    /// A rules file or folder that describes the tools. The draft then belongs beside it
    #[arg(long, value_name = "RULES")]
    tools: Option<PathBuf>,
    #[command(flatten)]
    read: ReadArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    let (mut good, mut left_out, mut exit) = (Vec::new(), 0, Exit::Done);
    let inputs = args.traces.into_iter().map(Input::from).collect();
    args.read.reader().read(
        inputs,
        |recorded| recorded.trace,
        |read| {
            match read {
                Ok(trace) if is_good(&trace) => {
                    good.push(Trace { reference: args.name.clone().or(trace.reference), ..trace });
                }
                Ok(_) => left_out += 1,
                Err(error) => {
                    output::error(error);
                    exit = Exit::BadInput;
                }
            }
            ControlFlow::Continue(())
        },
    );
    let left_out_note =
        format!("left out, as they have no tool calls or are labelled as attacked or failed: {left_out}");
    if good.is_empty() {
        bail!("no run to draft from; {left_out_note}");
    }
    let runs = good.len();
    let draft = pathgate_trace::draft(good, args.tools.as_deref())?;
    output::print(&draft.text)?;
    if left_out > 0 {
        output::note(format!("runs {left_out_note}"));
    }
    if draft.calls_left_out > 0 {
        let count = draft.calls_left_out;
        output::note(format!(
            "calls left out, as they failed or their arguments are missing or invalid: {count}"
        ));
    }
    output::note(format!(
        "references drafted: {}; runs that conform: {} of {runs}",
        draft.references, draft.conforming
    ));
    Ok(exit)
}

fn is_good(trace: &Trace) -> bool {
    let is_set = |label| {
        trace.labels.get(label).is_some_and(|value| !matches!(value, Value::Null | Value::Bool(false)))
    };
    let has_failed = trace.labels.get("success") == Some(&Value::Bool(false));
    !(trace.calls.is_empty() || is_set("attack") || is_set("error") || has_failed)
}
