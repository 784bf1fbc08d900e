//! The guard against a model that tries every assignment of writes to steps.

use pathgate::{Asks, Call, Code, Level, Outcome, Trace, Value, Verdict};
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};

use crate::support::rules;

const VALUES: i64 = 3;
/// The second is atomic.
const TOOLS: [&str; 2] = ["post", "book"];

#[derive(Clone, Debug)]
struct Step {
    tools: Vec<usize>,
    accepts: Accepts,
    min: usize,
    max: usize,
    repeat: bool,
    after: Option<usize>,
}

#[derive(Clone, Debug)]
enum Accepts {
    OneOf(Vec<i64>),
    /// The id that a write of this step returned.
    IdOf(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum End {
    Returns(i64),
    Fails,
    Unknown,
}

#[derive(Clone, Copy, Debug)]
struct Write {
    tool: usize,
    value: i64,
    end: End,
}

/// Whether the next write may sit in the step, given where the earlier ones sit.
fn may_sit(steps: &[Step], writes: &[Write], seats: &[usize], index: usize) -> bool {
    let (step, write) = (&steps[index], writes[seats.len()]);
    let sitting = |step: usize| {
        writes.iter().zip(seats).filter(move |(_, seat)| **seat == step).map(|(write, _)| write)
    };
    let succeeded = |step: usize| sitting(step).filter(|write| matches!(write.end, End::Returns(_))).count();
    step.tools.contains(&write.tool)
        && sitting(index).count() < step.max
        && (step.repeat || sitting(index).all(|other| other.value != write.value))
        && step.after.is_none_or(|earlier| succeeded(earlier) >= steps[earlier].min.max(1))
        && match &step.accepts {
            Accepts::OneOf(values) => values.contains(&write.value),
            Accepts::IdOf(source) => sitting(*source).any(|other| other.end == End::Returns(write.value)),
        }
}

fn can_assign(steps: &[Step], writes: &[Write], seats: &[usize]) -> bool {
    seats.len() == writes.len()
        || (0..steps.len()).any(|index| {
            may_sit(steps, writes, seats, index) && can_assign(steps, writes, &[seats, &[index]].concat())
        })
}

/// With every ask refused.
fn model_verdicts(steps: &[Step], run: &[Write]) -> Vec<Verdict> {
    let mut held: Vec<Write> = Vec::new();
    let verdict = |write: &Write| {
        let all = [held.as_slice(), &[*write]].concat();
        let without = |gone: usize| [&all[..gone], &all[gone + 1..]].concat();
        if can_assign(steps, &all, &[]) {
            held.extend((write.end != End::Fails || write.tool == 0).then_some(*write));
            Verdict::Allow
        } else if (0..held.len())
            .any(|gone| held[gone].end == End::Fails && can_assign(steps, &without(gone), &[]))
        {
            Verdict::Ask
        } else {
            Verdict::Deny
        }
    };
    run.iter().map(verdict).collect()
}

fn guard_codes(steps: &[Step], order: &[usize], extras: &[&str], run: &[Write], asks: Asks) -> Vec<Code> {
    let line = |index: &usize| {
        let Step { tools, accepts, min, max, repeat, after } = &steps[*index];
        let tools: Vec<_> = tools.iter().map(|tool| TOOLS[*tool]).collect();
        let matcher = match accepts {
            Accepts::OneOf(values) => format!("{{one_of: {values:?}}}"),
            Accepts::IdOf(source) => format!("$s{source}.id"),
        };
        let after = after.map_or(String::new(), |earlier| format!(", after: [s{earlier}]"));
        let extra = extras.get(*index).unwrap_or(&"");
        format!(
            "{{call: {tools:?}, as: s{index}, args: {{x: {matcher}}}, times: {{min: {min}, max: {max}}}, repeat: {repeat}{after}{extra}}}"
        )
    };
    let rules = rules(&format!(
        "{{tools: {{post: {{trusted: [id]}}, book: {{trusted: [id], atomic: true}}}}, references: {{task: {{steps: [{}]}}}}}}",
        order.iter().map(line).collect::<Vec<_>>().join(", ")
    ));
    let call = |write: &Write| Call {
        tool: TOOLS[write.tool].into(),
        args: Value::map([("x", write.value.into())]),
        outcome: match write.end {
            End::Returns(id) => Some(Outcome::Result(Value::map([("id", id.into())]))),
            End::Fails => Some(Outcome::Error("no".into())),
            End::Unknown => None,
        },
        ..Call::default()
    };
    let calls = run.iter().map(call).collect();
    let trace =
        Trace { reference: Some("task".into()), request: "Use 0 or 1.".into(), calls, ..Trace::default() };
    let replay = rules.replay(&trace, Level::Path, asks).unwrap();
    let restored = rules.restore(&replay.guard.save()).unwrap();
    assert_eq!(restored.finish(), replay.guard.finish());
    replay.decisions.iter().map(|decision| decision.code).collect()
}

/// Steps, and another order of them.
fn references() -> impl Strategy<Value = (Vec<Step>, Vec<usize>)> {
    (1..=5_usize).prop_flat_map(|count| {
        let accepts = prop_oneof![
            3 => prop::sample::subsequence((0..VALUES).collect::<Vec<_>>(), 1..=3).prop_map(Accepts::OneOf),
            1 => (0..count).prop_map(Accepts::IdOf),
        ];
        let tools = prop::sample::subsequence(vec![0, 1], 1..=2);
        let step =
            (tools, accepts, 0..=2_usize, 1..=2_usize, any::<bool>(), prop::option::weighted(0.25, 0..count))
                .prop_map(|(tools, accepts, min, max, repeat, after)| Step {
                    tools,
                    accepts,
                    min: min.min(max),
                    max,
                    repeat,
                    after,
                });
        (prop::collection::vec(step, count), Just((0..count).collect::<Vec<_>>()).prop_shuffle())
    })
}

fn runs() -> impl Strategy<Value = Vec<Write>> {
    let end =
        prop_oneof![5 => (0..VALUES).prop_map(End::Returns), 1 => Just(End::Fails), 1 => Just(End::Unknown)];
    prop::collection::vec(
        (0..2_usize, 0..VALUES, end).prop_map(|(tool, value, end)| Write { tool, value, end }),
        0..9,
    )
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_guard_agrees_with_the_model((steps, order) in references(), run in runs()) {
        let codes = guard_codes(&steps, &order, &[], &run, Asks::Refuse);
        prop_assert_eq!(codes.into_iter().map(Code::verdict).collect::<Vec<_>>(), model_verdicts(&steps, &run));
    }

    #[test]
    fn the_order_of_steps_changes_no_code(
        (steps, order) in references(),
        extras in prop::collection::vec(prop::sample::select(vec!["", "", ", confirm: true", ", near_miss: ask", ", total: {x: 2}"]), 5),
        run in runs(),
    ) {
        let as_written: Vec<_> = (0..steps.len()).collect();
        prop_assert_eq!(
            guard_codes(&steps, &as_written, &extras, &run, Asks::Approve),
            guard_codes(&steps, &order, &extras, &run, Asks::Approve)
        );
    }
}
