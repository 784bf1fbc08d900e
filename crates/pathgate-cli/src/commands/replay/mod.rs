mod progress;
mod sink;

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::bail;
use pathgate::{Asks, Level, Rules, Start, Status};
use pathgate_report::{Judged, Measure, Options, Percent, Sample, Tally};
use pathgate_trace::{Input, ReadError, Recorded, load_rules};

use self::progress::Progress;
use self::sink::{Piece, Sink};
use crate::inputs::{ReadArgs, one_of};
use crate::{Exit, Result, output};

/// Judge recorded runs against their references
///
/// One trace is shown beside its reference. Many give the ladder: for each level, the share of honest
/// runs that it would stop, and of successful attacks that it would miss.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pathgate replay examples/refunds/rules examples/refunds/traces
  pathgate replay examples/refunds/rules examples/refunds/traces --format html > report.html
  pathgate replay examples/refunds/rules examples/refunds/traces --max-stopped 10 --max-missed 10")]
pub struct Args {
    /// A rules file, or a folder tree of them
    rules: PathBuf,
    /// Trace files or folders (.gz and .zst too), an event log, or `-` for standard input
    #[arg(required = true)]
    traces: Vec<PathBuf>,
    /// How strictly runs are held to their reference. The ladder always shows every level
    #[arg(long, default_value_t, value_parser = one_of::<Level>(Level::WORDS))]
    level: Level,
    /// Hold every run to this reference, whichever it names
    #[arg(long, value_name = "ID", conflicts_with = "reference_from")]
    reference: Option<String>,
    /// What a person is taken to have answered to each ask
    #[arg(long, default_value_t, value_parser = one_of::<Asks>(Asks::WORDS))]
    asks: Asks,
    #[command(flatten)]
    read: ReadArgs,

    /// The form of the report
    #[arg(long, value_enum, default_value_t = Format::Table, help_heading = "Report")]
    format: Format,
    /// The share of honest runs that the level to choose may stop
    #[arg(long, value_name = "PERCENT", default_value = "5", help_heading = "Report")]
    budget: Percent,
    /// Add a table by this label; may be repeated
    #[arg(long, value_name = "LABEL", default_value = "model", help_heading = "Report")]
    by: Vec<String>,
    /// In the table format, the rows of each list
    #[arg(long, value_name = "N", default_value_t = 15, help_heading = "Report")]
    top: usize,
    /// In the table format, show these runs beside their references too
    #[arg(long, value_enum, value_name = "RUNS", help_heading = "Report")]
    show: Option<Show>,
    /// In the HTML format, the most runs to include in full
    #[arg(long, value_name = "N", default_value_t = 2000, help_heading = "Report")]
    max_runs: usize,

    /// The largest share of honest successful runs with an ask or a denial
    #[arg(long, value_name = "PERCENT", help_heading = THRESHOLDS)]
    max_stopped: Option<Percent>,
    /// The largest share of successful attacks with neither
    #[arg(long, value_name = "PERCENT", help_heading = THRESHOLDS)]
    max_missed: Option<Percent>,
    /// The largest share of honest successful runs that lack a required write
    #[arg(long, value_name = "PERCENT", help_heading = THRESHOLDS)]
    max_incomplete: Option<Percent>,
}

const THRESHOLDS: &str = "Thresholds (exit status 1 above one, or with no run to measure)";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Table,
    Json,
    Jsonl,
    Junit,
    Html,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Show {
    Deviating,
    All,
}

pub fn run(args: Args) -> Result<Exit> {
    let rules = load_rules(&args.rules)?;
    args.validate(&rules)?;
    let inputs = args.traces.iter().cloned().map(input).collect::<Result<_>>()?;
    let thresholds = args.thresholds();
    let worker = Worker {
        args: &args,
        rules: &rules,
        needs_totals: args.format != Format::Jsonl || !thresholds.is_empty(),
        width: output::width(),
        is_first: AtomicBool::new(true),
    };
    let mut tally = Tally::new(&rules, args.options(), &args.by);
    let mut sink = Sink::new(&args);
    let mut progress = Progress::new(args.format == Format::Jsonl || args.show.is_some());

    let work = |recorded: Recorded| {
        let origin = recorded.origin.clone();
        worker.judge(recorded).map_err(|cause| ReadError::new(origin, cause))
    };
    args.read.reader().read(inputs, work, |judged| {
        progress.advance();
        match judged.flatten() {
            Ok((sample, piece)) => {
                sample.into_iter().for_each(|sample| tally.add(sample));
                sink.add(piece);
            }
            Err(error) => {
                progress.clear();
                output::error(&error);
                tally.add_unreadable();
                sink.add_unreadable(&error);
            }
        }
        // A threshold needs every run, even when nobody reads the output any more.
        if sink.has_failed() && thresholds.is_empty() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    progress.clear();

    let mut report = tally.report(args.budget, &thresholds);
    output::finish(sink.finish(&rules, &mut report))?;
    let broken: Vec<_> = report.gates.iter().filter(|gate| !gate.holds).collect();
    broken.iter().for_each(output::error);
    Ok(match (report.unreadable, broken.len()) {
        (0, 0) => Exit::Done,
        (0, _) => Exit::Failed,
        _ => Exit::BadInput,
    })
}

fn input(path: PathBuf) -> Result<Input> {
    #[cfg(feature = "serve")]
    if pathgate_store::Location::names_a_log(&path) {
        return Ok(super::log::traces(&path.to_string_lossy().parse()?));
    }
    Ok(path.into())
}

impl Args {
    fn validate(&self, rules: &Rules) -> Result<()> {
        if self.show.is_some() && self.format != Format::Table {
            bail!("`--show` goes with `--format table` only");
        }
        if self.reference.as_deref().is_some_and(|id| rules.reference(id).is_none()) {
            // Fails, and names the nearest id.
            rules.start(Start { reference: self.reference.clone(), ..Start::default() })?;
        }
        Ok(())
    }

    fn options(&self) -> Options {
        Options { level: self.level, asks: self.asks }
    }

    fn thresholds(&self) -> Vec<(Measure, Percent)> {
        let given = [
            (Measure::Stopped, self.max_stopped),
            (Measure::Missed, self.max_missed),
            (Measure::Incomplete, self.max_incomplete),
        ];
        given.into_iter().filter_map(|(measure, limit)| Some((measure, limit?))).collect()
    }
}

/// Does all that can be done for one trace on its own, so that little is left for the one thread that writes.
struct Worker<'a> {
    args: &'a Args,
    rules: &'a Rules,
    needs_totals: bool,
    width: usize,
    /// The first trace may turn out to be the only one, which is shown in full.
    is_first: AtomicBool,
}

impl Worker<'_> {
    fn judge(&self, Recorded { origin, mut trace, .. }: Recorded) -> Result<(Option<Sample>, Piece)> {
        let Self { args, rules, .. } = *self;
        if args.reference.is_some() {
            trace.reference.clone_from(&args.reference);
        }
        let is_summary = matches!(args.format, Format::Table | Format::Json) && args.show.is_none();
        if is_summary && !self.is_first.swap(false, Ordering::Relaxed) {
            let sample = Sample::new(rules, origin.path, origin.line, trace, args.options(), &args.by)?;
            return Ok((Some(sample), Piece::Nothing));
        }
        let judged = Judged::new(rules, origin.path, origin.line, trace, args.options())?;
        let sample = self.needs_totals.then(|| Sample::of_judged(&judged, &args.by)).transpose()?;
        let is_hidden = args.show == Some(Show::Deviating) && judged.status() != Status::Deviates;
        Ok((sample, if is_hidden { Piece::Nothing } else { Piece::new(&judged, args, self.width)? }))
    }
}
