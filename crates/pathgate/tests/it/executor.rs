use pathgate::{Executor, Outcome, Verdict};

use crate::support::{rules, start, yaml};

const ORDERS: &str = "[{id: A1, total: 5, to: [a@x.example]}, {id: A2, total: 9, to: [b@x.example]}]";

/// The calls made, and why the walk ended early if it did.
fn execute(steps: &str) -> (Vec<String>, Option<String>) {
    let tools = "{orders: {effect: read, trusted: [id, total, to]}, refund: {}, broken: {}, say: {args: {to: {list: set}, body: text}}}";
    let mut guard = start(
        &rules(&format!("{{tools: {tools}, references: {{task: {{steps: [{steps}]}}}}}}")),
        "task",
        "Refund A2",
    );
    let (mut executor, mut calls) = (Executor::default(), Vec::new());
    loop {
        let (tool, args) = match executor.next(&guard) {
            Ok(Some(call)) => call,
            end => return (calls, end.err().map(|stuck| stuck.to_string())),
        };
        calls.push(format!("{tool} {args}").replace('"', ""));
        let decision = guard.check(&tool, args, None);
        assert_eq!(decision.verdict, Verdict::Allow);
        let outcome =
            if tool == "broken" { Outcome::Error("down".into()) } else { Outcome::Result(yaml(ORDERS)) };
        guard.record(decision.call, outcome).unwrap();
    }
}

#[test]
fn calls_come_from_literals_examples_and_bindings() {
    for (step, expected) in [
        (
            "{call: refund, args: {id: $o.id, sum: $o.total}, once_per: id}",
            &["refund {id:A1,sum:5}", "refund {id:A2,sum:9}"][..],
        ),
        ("{call: refund, args: {id: $o.id, sum: $o.total}, example: {id: A2}}", &["refund {id:A2,sum:9}"]),
        (
            "{call: refund, args: {id: {where: 'o.exists(x, x.id == value && x.total > 6)'}}}",
            &["refund {id:A2}"],
        ),
        ("{call: refund, args: {id: 1}, times: 2, repeat: true}", &["refund {id:1}", "refund {id:1}"]),
        (
            "{call: say, args: {to: {each: $o.to}}, example: {body: Hi}}",
            &["say {body:Hi,to:[a@x.example,b@x.example]}"],
        ),
        ("{call: refund, optional: true, args: {id: {from: request}}}", &[]),
    ] {
        let (calls, stuck) = execute(&format!("{step}, {{call: orders, as: o}}"));
        assert_eq!(
            (calls.iter().filter(|call| *call != "orders {}").collect::<Vec<_>>(), stuck),
            (expected.iter().map(|call| call.to_string()).collect::<Vec<_>>().iter().collect(), None)
        );
    }
    let selected = "{call: orders, as: o, select: {id: {from: request}}}, {call: say, args: {to: $o.to, body: {template: 'On ${o.id}'}}}";
    assert_eq!(execute(selected).0, ["orders {}", "say {to:[b@x.example],body:On A2}"]);
}

#[test]
fn the_walk_stops_rather_than_guess() {
    for (steps, cause) in [
        (
            "{call: orders, as: o}, {call: refund, args: {id: $o.id}}",
            "step 2 (`refund`): several records fit `id`",
        ),
        ("{call: orders}, {call: refund, args: {id: {max: 5}}}", "nothing gives a value for `id`"),
        ("{call: broken}, {call: refund}", "step 1 (`broken`): the tool reported `down`"),
    ] {
        let (calls, stuck) = execute(steps);
        assert!(
            calls.len() == 1 && stuck.as_ref().is_some_and(|stuck| stuck.contains(cause)),
            "{calls:?} {stuck:?}"
        );
    }
}
