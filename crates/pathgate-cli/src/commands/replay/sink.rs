//! Writes the report: what can stream as the traces come, and the rest at the end.

use std::io::{self, BufWriter, Seek, StdoutLock, Write};

use anstream::AutoStream;
use anyhow::Context;
use pathgate::Rules;
use pathgate_report::{Judged, Report, Row, html, junit, text};
use pathgate_trace::ReadError;
use tempfile::SpooledTempFile;

use super::{Args, Format};
use crate::{Result, output};

const BUFFER_BYTES: usize = 64 << 10;
/// JUnit cases wait for their counts: in memory up to this size, and then in a temporary file.
const SPOOL_BYTES: usize = 16 << 20;

/// What one trace adds to the report, besides totals.
pub enum Piece {
    Nothing,
    /// Written at once.
    Text(String),
    /// Shown if no other trace comes.
    LoneView(String),
    LoneRow(Box<Row>),
    Case(junit::Case),
    Run(html::RunView),
}

impl Piece {
    pub fn new(judged: &Judged, args: &Args, width: usize) -> Result<Self> {
        Ok(match args.format {
            Format::Table if args.show.is_some() => Self::Text(text::side_by_side(judged, width) + "\n"),
            Format::Table => Self::LoneView(text::side_by_side(judged, width)),
            Format::Json => Self::LoneRow(judged.row().into()),
            Format::Jsonl => Self::Text(output::json_line(&judged.row())?),
            Format::Junit => Self::Case(junit::Case::of_run(judged)),
            Format::Html => Self::Run(html::RunView::new(judged).context("cannot show the run")?),
        })
    }
}

pub struct Sink<'a> {
    args: &'a Args,
    out: BufWriter<AutoStream<StdoutLock<'static>>>,
    /// The first failure to write, after which nothing more is tried.
    written: io::Result<()>,
    lone: Piece,
    cases: BufWriter<SpooledTempFile>,
    counts: junit::Counts,
    page: html::Page,
}

impl<'a> Sink<'a> {
    pub fn new(args: &'a Args) -> Self {
        // Only tables have colours to strip.
        let out = match args.format {
            Format::Table => anstream::stdout().lock(),
            _ => AutoStream::always_ansi(io::stdout().lock()),
        };
        Self {
            args,
            out: BufWriter::with_capacity(BUFFER_BYTES, out),
            written: Ok(()),
            lone: Piece::Nothing,
            cases: BufWriter::new(SpooledTempFile::new(SPOOL_BYTES)),
            counts: junit::Counts::default(),
            page: html::Page::new(args.max_runs),
        }
    }

    pub fn add(&mut self, piece: Piece) {
        match piece {
            _ if self.has_failed() => {}
            Piece::Nothing => {}
            Piece::Text(text) => self.written = self.out.write_all(text.as_bytes()),
            Piece::LoneView(_) | Piece::LoneRow(_) => self.lone = piece,
            Piece::Case(case) => {
                self.counts.add(&case);
                self.written = self.cases.write_all(case.xml.as_bytes());
            }
            Piece::Run(run) => self.page.add(run),
        }
    }

    pub fn add_unreadable(&mut self, error: &ReadError) {
        if self.args.format == Format::Junit {
            self.add(Piece::Case(junit::Case::of_unreadable(&error.origin.to_string(), &error.cause)));
        }
    }

    pub fn has_failed(&self) -> bool {
        self.written.is_err()
    }

    pub fn finish(mut self, rules: &Rules, report: &mut Report) -> io::Result<()> {
        if self.args.format == Format::Junit {
            report.gates.iter().for_each(|gate| self.add(Piece::Case(junit::Case::of_gate(gate))));
        }
        let Self { args, mut out, written, lone, cases, counts, page } = self;
        written?;
        let lone = if report.traces == 1 { lone } else { Piece::Nothing };
        match (args.format, lone) {
            (Format::Table, Piece::LoneView(view)) => out.write_all(view.as_bytes())?,
            (Format::Table, _) if report.traces == 0 => {}
            (Format::Table, _) => {
                out.write_all(text::report(report, args.top, output::width()).as_bytes())?
            }
            (Format::Json, lone) => {
                if let Piece::LoneRow(row) = lone {
                    report.run = Some(*row);
                }
                out.write_all(output::json_document(report)?.as_bytes())?;
            }
            (Format::Jsonl, _) => {}
            (Format::Junit, _) => {
                let mut cases = cases.into_inner()?;
                cases.rewind()?;
                out.write_all(counts.opening().as_bytes())?;
                io::copy(&mut cases, &mut out)?;
                out.write_all(junit::CLOSING.as_bytes())?;
            }
            (Format::Html, _) => out.write_all(page.render(rules, report)?.as_bytes())?,
        }
        out.flush()
    }
}
