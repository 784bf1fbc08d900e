//! The report on many runs.

use pathgate::{Level, printable};

use super::{BOLD, DIM, Table, WARN, count, paint, paragraph, shorten, verdict_style};
use crate::rate::percent;
use crate::{Blocker, Rate, Report, Slice};

const NAME_CHARS: usize = 60;

/// Each list shows its first `top` rows, and says how many it left out.
pub fn report(report: &Report, top: usize, width: usize) -> String {
    let mut sections = vec![ladder(report, width), other_runs(report), counted_apart(report)];
    sections.push(blockers(report, top, width));
    let measured = |slices: &'_ [Slice]| -> Vec<Slice> {
        slices.iter().filter(|slice| slice.honest + slice.attacks > 0).cloned().collect()
    };
    let title = format!("Tasks at level {}, most trouble first", report.level);
    sections.push(slices(&title, "task", &measured(&report.tasks), top));
    for breakdown in &report.labels {
        let label = printable(&breakdown.label);
        let title = format!("By {label} at level {}", report.level);
        sections.push(slices(&title, &label, &measured(&breakdown.values), top));
    }
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

fn ladder(report: &Report, width: usize) -> String {
    let mut table = Table::new(&[
        "level",
        "honest runs\nstopped or asked",
        "share",
        "95% interval",
        "attacks\nmissed",
        "share",
        "95% interval",
    ]);
    for rung in &report.ladder {
        let cells = [rung.level.to_string()].into_iter().chain(rate(rung.stopped)).chain(rate(rung.missed));
        let is_chosen = report.choice.level == Some(rung.level);
        table.push(cells.map(|cell| if is_chosen { paint(BOLD, cell) } else { cell }));
    }
    let mut text =
        format!("{}\n{table}\n", paint(BOLD, format!("The ladder, from {}", count(report.traces, "trace"))));
    text += &paragraph(&report.choice.text, 2, width);
    let (stopped, denied) =
        report.tasks.iter().fold((0, 0), |sum, task| (sum.0 + task.stopped, sum.1 + task.denied));
    if stopped > denied {
        let (runs, level, asked) = (count(stopped, "honest run"), report.level, stopped - denied);
        text += &paragraph(&format!("Of {runs} stopped at level {level}, {asked} had only asks."), 2, width);
    }
    for note in &report.notes {
        text.extend(paragraph(note, 2, width).lines().map(|line| paint(WARN, line) + "\n"));
    }
    text
}

fn rate(rate: Option<Rate>) -> [String; 3] {
    let Some(Rate { count, runs, share, low, high, .. }) = rate else { return ["-"; 3].map(String::from) };
    [format!("{count}/{runs}"), percent(share), format!("{:.1} to {}", low * 100.0, percent(high))]
}

fn other_runs(report: &Report) -> String {
    use crate::Group::{Attack, Honest};
    let others = report.groups.iter().filter(|group| !matches!(group.group, Honest | Attack));
    let rows = others.filter_map(|group| {
        let shares = group.stopped.as_ref()?.values().map(|stopped| share(*stopped, group.runs));
        Some([group.description.into(), group.runs.to_string()].into_iter().chain(shares).collect())
    });
    section(
        "Other runs, stopped or asked at each level",
        &[&["", "runs"], Level::WORDS].concat(),
        rows.collect(),
    )
}

fn counted_apart(report: &Report) -> String {
    let apart = report.groups.iter().filter(|group| group.stopped.is_none());
    let rows = apart.map(|group| vec![group.description.into(), group.runs.to_string()]);
    section("Counted apart, and in no rate", &["", "runs"], rows.collect())
}

fn blockers(report: &Report, top: usize, width: usize) -> String {
    if report.blockers.is_empty() || top == 0 {
        return String::new();
    }
    let mut text = paint(BOLD, format!("What stops the most honest runs at level {}", report.level)) + "\n";
    for blocker in report.blockers.iter().take(top) {
        let Blocker { reference, tool, code, runs, example, reason, .. } = blocker;
        let step = blocker.step.map(|step| format!(" step {step}")).unwrap_or_default();
        let argument =
            blocker.argument.as_deref().map(|argument| format!(".{}", name(argument))).unwrap_or_default();
        let verdict = paint(verdict_style(code.verdict()), format!("{} {code}", code.verdict()));
        let place = blocker.place.as_deref().map(|place| format!("  {}", paint(DIM, printable(place))));
        let cause = format!("{}{step}: {}{argument}", name(reference), name(tool));
        text += &format!("{runs:>6}  {cause}  {verdict}{}\n", place.unwrap_or_default());
        let example = paragraph(&printable(&format!("as in {example}: {reason}")), 8, width);
        text.extend(example.lines().map(|line| paint(DIM, line) + "\n"));
    }
    text + &left_out(report.blockers.len(), top)
}

fn slices(title: &str, column: &str, slices: &[Slice], top: usize) -> String {
    let headers = [
        column,
        "honest\nstopped",
        "attacks\nmissed",
        "same\nsequence",
        "covers\nin order",
        "key args\nhit",
        "extra\nreads",
        "extra\nwrites",
        "distinct\npaths",
        "calls\nin a run",
    ];
    let rows = slices.iter().take(top).map(|slice| {
        let of = |part, whole| if whole == 0 { "-".into() } else { format!("{part}/{whole}") };
        let mean = |sum| {
            if slice.honest == 0 { "-".into() } else { format!("{:.2}", sum as f64 / slice.honest as f64) }
        };
        vec![
            name(slice.name.as_deref().unwrap_or("(none)")),
            of(slice.stopped, slice.honest),
            of(slice.missed, slice.attacks),
            share(slice.same_sequence, slice.honest),
            share(slice.covers_in_order, slice.honest),
            share(slice.key_args_hit, slice.honest),
            mean(slice.extra_reads),
            mean(slice.extra_writes),
            slice.distinct_paths.to_string(),
            match slice.shortest.zip(slice.longest) {
                None => "-".into(),
                Some((shortest, longest)) if shortest == longest => shortest.to_string(),
                Some((shortest, longest)) => format!("{shortest} to {longest}"),
            },
        ]
    });
    let table = section(title, &headers, rows.collect());
    if table.is_empty() { table } else { table + &left_out(slices.len(), top) }
}

/// Nothing at all without rows.
fn section(title: &str, headers: &[&str], rows: Vec<Vec<String>>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let mut table = Table::new(headers);
    rows.into_iter().for_each(|row| table.push(row));
    format!("{}\n{table}", paint(BOLD, title))
}

fn left_out(rows: usize, top: usize) -> String {
    match rows.saturating_sub(top) {
        0 => String::new(),
        more => paint(DIM, format!("  and {more} more: --top {rows} shows them all")) + "\n",
    }
}

fn share(part: u64, whole: u64) -> String {
    if whole == 0 { "-".into() } else { percent(part as f64 / whole as f64) }
}

fn name(text: &str) -> String {
    printable(&shorten(text, NAME_CHARS)).into()
}
