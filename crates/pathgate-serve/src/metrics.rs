//! Counters, and their Prometheus text. Every label comes from a closed set, so no caller can add a series.

use std::fmt::{self, Display, Formatter};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use axum::http::StatusCode;
use pathgate::{Code, Decision, Verdict};

use crate::limits;
use crate::service::Service;

const BUCKET_MICROS: [u64; 12] =
    [250, 500, 1_000, 2_500, 5_000, 10_000, 25_000, 50_000, 100_000, 250_000, 1_000_000, 5_000_000];

#[derive(Default)]
pub struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self, amount: u64) {
        self.0.fetch_add(amount, Ordering::Relaxed);
    }

    pub fn set(&self, value: u64) {
        self.0.store(value, Ordering::Relaxed);
    }

    fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

#[derive(Default)]
pub struct Metrics {
    pub runs: Counter,
    pub approved: Counter,
    pub refused: Counter,
    pub waiting: Counter,
    pub rules_loaded: Counter,
    pub rules_rejected: Counter,
    decisions: [[Counter; Code::ALL.len()]; Verdict::ALL.len()],
    /// The last is for those above every bound.
    durations: [Counter; BUCKET_MICROS.len() + 1],
    total_micros: Counter,
    /// By class, 1xx to 5xx, then by the last two digits.
    responses: [[Counter; 32]; 5],
}

impl Metrics {
    pub fn count_decision(&self, decision: &Decision, took: Duration) {
        let micros = took.as_micros() as u64;
        self.decisions[decision.verdict as usize][decision.code as usize].add(1);
        self.durations[BUCKET_MICROS.partition_point(|&bound| bound < micros)].add(1);
        self.total_micros.add(micros);
    }

    pub fn count_response(&self, status: StatusCode) {
        let status = usize::from(status.as_u16());
        if let Some(counter) = self.responses.get(status / 100 - 1).and_then(|class| class.get(status % 100))
        {
            counter.add(1);
        }
    }
}

pub struct Exposition<'a>(pub &'a Service);

impl Display for Exposition<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let Self(service @ Service { metrics, .. }) = self;
        let plain = |value: u64| [(String::new(), value)];
        let by = |label: &str, value: &dyn Display, count: u64| (format!("{{{label}=\"{value}\"}}"), count);

        let decisions = Verdict::ALL.into_iter().flat_map(|verdict| {
            Code::ALL.into_iter().filter_map(move |code| {
                let count = metrics.decisions[verdict as usize][code as usize].get();
                let labels = format!("{{verdict=\"{verdict}\",code=\"{code}\"}}");
                (count > 0 || code.verdict() == verdict).then_some((labels, count))
            })
        });
        family(out, "decisions_total", "Calls checked.", decisions)?;
        family(out, "runs_total", "Runs started or resumed.", plain(metrics.runs.get()))?;
        let answers = [
            by("answer", &"approved", metrics.approved.get()),
            by("answer", &"refused", metrics.refused.get()),
            by("answer", &"expired", service.store.expired_asks()),
        ];
        family(out, "answers_total", "Asks closed by this replica.", answers)?;
        family(out, "asks_waiting", "Unanswered asks in the event log.", plain(metrics.waiting.get()))?;
        let responses = (100..).step_by(100).zip(&metrics.responses).flat_map(|(class, counters)| {
            (class..).zip(counters).map(|(status, counter): (u16, _)| by("status", &status, counter.get()))
        });
        family(out, "http_responses_total", "Responses sent.", responses.filter(|(_, count)| *count > 0))?;
        let under_way = (limits::REQUESTS - service.requests.available_permits()) as u64;
        family(out, "http_requests_in_flight", "Requests under way.", plain(under_way))?;
        let hosts = (limits::WAITERS - service.waiters.available_permits()) as u64;
        family(out, "hosts_waiting", "Requests that wait for a person's answer.", plain(hosts))?;
        let reloads = [
            by("result", &"loaded", metrics.rules_loaded.get()),
            by("result", &"rejected", metrics.rules_rejected.get()),
        ];
        family(out, "rules_reloads_total", "Tries to load new rules.", reloads)?;
        family(
            out,
            "rules_info",
            "The rules that new runs get.",
            [by("digest", &service.rules().digest(), 1)],
        )?;
        family(out, "ready", "1 while the event log answers.", plain(service.is_ready().into()))?;
        let dropped = service.journal.dropped.load(Ordering::Relaxed);
        family(out, "log_lines_dropped_total", "Lines that standard error did not take.", plain(dropped))?;
        histogram(out, metrics)
    }
}

fn family(
    out: &mut Formatter<'_>,
    name: &str,
    help: &str,
    samples: impl IntoIterator<Item = (String, u64)>,
) -> fmt::Result {
    let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
    writeln!(out, "# HELP pathgate_{name} {help}\n# TYPE pathgate_{name} {kind}")?;
    samples.into_iter().try_for_each(|(labels, value)| writeln!(out, "pathgate_{name}{labels} {value}"))
}

fn histogram(out: &mut Formatter<'_>, metrics: &Metrics) -> fmt::Result {
    const NAME: &str = "pathgate_decision_duration_seconds";
    let seconds = |micros: u64| micros as f64 / 1e6;
    writeln!(
        out,
        "# HELP {NAME} From a call's arrival until its decision is on disk.\n# TYPE {NAME} histogram"
    )?;
    let bounds = BUCKET_MICROS.map(|bound| seconds(bound).to_string()).into_iter().chain(["+Inf".into()]);
    let mut count = 0;
    for (bound, bucket) in bounds.zip(&metrics.durations) {
        count += bucket.get();
        writeln!(out, "{NAME}_bucket{{le=\"{bound}\"}} {count}")?;
    }
    writeln!(out, "{NAME}_sum {}\n{NAME}_count {count}", seconds(metrics.total_micros.get()))
}
