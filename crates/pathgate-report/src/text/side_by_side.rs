//! One run beside its reference.

use std::iter;

use anstyle::Style;
use pathgate::{Call, Code, Comparison, Decision, Outcome, Step, Value, printable};

use super::layout::{paragraph, width, wrap};
use super::{BAD, BOLD, DIM, count, paint, shorten, status_style, verdict_style};
use crate::Judged;
use crate::judged::is_stop;

const REQUEST_CHARS: usize = 600;
const VALUE_CHARS: usize = 80;
const CALL_CHARS: usize = 600;
/// Room for the number of a step or a call.
const MARGIN: usize = 4;

pub fn side_by_side(judged: &Judged, width: usize) -> String {
    let steps = judged.steps();
    let longest = steps.iter().map(|step| self::width(&step_line(step))).max().unwrap_or(0);
    let left = (longest + MARGIN).max("reference".len() + MARGIN).min(width * 2 / 5);
    let mut view = Columns { text: heading(judged, width), left, right: width.saturating_sub(left + 3) };
    view.push(vec![paint(DIM, "    reference")], vec![paint(DIM, "    run")]);

    let mut is_called = vec![false; steps.len()];
    for step in judged.decisions.iter().filter_map(|decision| decision.step) {
        is_called[step] = true;
    }
    // A step that no call came near is shown where the run passed it by.
    let mut uncalled = (0..steps.len()).filter(|step| !is_called[*step]).peekable();
    for (number, (call, decision)) in judged.calls().enumerate() {
        while let Some(step) = uncalled.next_if(|step| Some(*step) < decision.step) {
            view.push_uncalled(steps, step);
        }
        let step = decision.step.map(|step| view.step_cell(steps, step)).unwrap_or_default();
        view.push(step, call_cell(judged, number, call, decision, view.right));
    }
    uncalled.for_each(|step| view.push_uncalled(steps, step));
    view.text + "\n" + &paragraph(&footer(judged), 0, width)
}

/// `tool(name: value, ...)`, with long values cut.
fn call_line(tool: &str, args: &Value) -> String {
    let shown = |value: &Value| shorten(&value.to_string(), VALUE_CHARS);
    let args = match args {
        Value::Null => "not recorded".into(),
        Value::Map(entries) => {
            let each =
                entries.iter().take(CALL_CHARS).map(|(name, value)| format!("{name}: {}", shown(value)));
            each.collect::<Vec<_>>().join(", ")
        }
        other => shown(other),
    };
    printable(&shorten(&format!("{tool}({args})"), CALL_CHARS)).into()
}

struct Columns {
    text: String,
    left: usize,
    right: usize,
}

impl Columns {
    fn push(&mut self, left: Vec<String>, right: Vec<String>) {
        let height = left.len().max(right.len());
        let filled = |lines: Vec<String>| lines.into_iter().chain(iter::repeat(String::new())).take(height);
        for (left, right) in filled(left).zip(filled(right)) {
            let gap = " ".repeat(self.left.saturating_sub(width(&left)));
            self.text += format!("{left}{gap} {} {right}", paint(DIM, '│')).trim_end();
            self.text.push('\n');
        }
    }

    fn step_cell(&self, steps: &[Step], step: usize) -> Vec<String> {
        numbered(step + 1, styled(Style::new(), &step_line(&steps[step]), self.left))
    }

    fn push_uncalled(&mut self, steps: &[Step], step: usize) {
        let is_required = steps[step].is_write() && !steps[step].is_optional();
        let remark =
            if is_required { paint(BAD, "not called") } else { paint(DIM, "not called, not required") };
        self.push(self.step_cell(steps, step), vec![format!("{:MARGIN$}{remark}", "")]);
    }
}

fn heading(judged: &Judged, width: usize) -> String {
    let status = paint(status_style(judged.status()).bold(), judged.status());
    let reference = printable(judged.trace.reference.as_deref().unwrap_or("none"));
    let origin = paint(BOLD, printable(&judged.origin()));
    let mut text = format!("{origin}: {status} (reference {reference}, level {})\n", judged.level());
    if !judged.trace.request.is_empty() {
        text += &paragraph(&format!("Request: {}", quote(&judged.trace.request)), 0, width);
    }
    text + "\n"
}

fn call_cell(judged: &Judged, number: usize, call: &Call, decision: &Decision, room: usize) -> Vec<String> {
    let row = judged.call_row(call, decision);
    let mut lines = styled(Style::new(), &call_line(&call.tool, &call.args), room);
    let verdict = match row.code {
        Code::OnPath => format!("{} {}", row.verdict, row.code),
        _ => format!("{} {}: {}", row.verdict, row.code, printable(&row.reason)),
    };
    lines.extend(styled(verdict_style(row.verdict), &verdict, room));
    if let (Some(approved), true) = (call.approved, is_stop(decision)) {
        lines.push(paint(DIM, if approved { "a person approved it" } else { "it was not run" }));
    }
    if let Some(Outcome::Error(error)) = &call.outcome {
        lines.extend(styled(DIM, &format!("error: {}", printable(&shorten(error, VALUE_CHARS))), room));
    }
    let said = call.said.iter().flat_map(|said| styled(DIM, &format!("user: {}", quote(said)), room));
    said.map(|line| format!("{:MARGIN$}{line}", "")).chain(numbered(number + 1, lines)).collect()
}

fn footer(judged: &Judged) -> String {
    let empty = if judged.trace.calls.is_empty() { "The trace has no tool calls. " } else { "" };
    let Some(Comparison {
        same_sequence,
        covers_in_order,
        key_args_hit,
        extra_reads,
        extra_writes,
        missing_writes,
    }) = judged.summary.comparison
    else {
        let cause = match &judged.trace.reference {
            None => "The trace names no reference",
            Some(id) if judged.rules.reference(id).is_none() => "The rules have no reference of that id",
            Some(_) => "The reference is blank",
        };
        return format!("{empty}{cause}, so the run neither passes nor fails.");
    };
    let answer = |holds| if holds { "yes" } else { "no" };
    format!(
        "{empty}Same sequence: {}. Covers in order: {}. Key arguments hit: {}. {}, {}, {}.",
        answer(same_sequence),
        answer(covers_in_order),
        answer(key_args_hit),
        count(extra_reads, "extra read"),
        count(extra_writes, "extra write"),
        count(missing_writes, "missing write"),
    )
}

fn step_line(step: &Step) -> String {
    printable(&shorten(&step.to_string(), CALL_CHARS)).into()
}

fn quote(text: &str) -> String {
    printable(&shorten(text, REQUEST_CHARS).split_whitespace().collect::<Vec<_>>().join(" ")).into()
}

fn styled(style: Style, text: &str, room: usize) -> Vec<String> {
    wrap(text, room.saturating_sub(MARGIN)).into_iter().map(|line| paint(style, line)).collect()
}

fn numbered(number: usize, lines: Vec<String>) -> Vec<String> {
    let margins = iter::once(paint(DIM, format!("{number:>3} "))).chain(iter::repeat(" ".repeat(MARGIN)));
    margins.zip(lines).map(|(margin, line)| margin + &line).collect()
}
