//! What a host does with a live guard: ids, approvals, saving, and the words of a decision.

use pathgate::{
    Asks, CallError, Code, Level, Mode, Outcome, ResumeError, Rules, Saved, Seen, Start, StartError, Value,
    Verdict,
};

use crate::support::{call, rules, start, yaml};

const RULES: &str = "
tools:
  mail: {effect: read, trusted: [id]}
  pay: {args: {account: key, memo: text}}
references:
  pay: {steps: [{call: pay, args: {account: NO11}}]}
  careful: {steps: [{call: pay, confirm: true, args: {account: {any: true}}}]}
  reply: {steps: [{call: mail, as: mail}, {call: pay, args: {account: {from: $mail.body}}}]}
  sketch: {draft: true, params: [to], steps: [{call: pay, args: {account: $task.to}}]}
";

fn ok() -> Outcome {
    Outcome::Result("ok".into())
}

#[test]
fn an_id_names_one_call_until_its_outcome() {
    let mut guard = start(&rules(RULES), "pay", "");
    let first = guard.check("pay", yaml("{account: NO11, memo: a}"), Some("1"));
    assert_eq!(guard.check("pay", yaml("{memo: a, account: NO11}"), Some("1")), first);
    assert_eq!(guard.check("pay", yaml("{account: NO11, memo: b}"), Some("1")).code, Code::InvalidCall);
    assert_eq!(guard.open_call("1"), Some(first));
    guard.record(first.call, ok()).unwrap();
    assert_eq!(guard.record(first.call, ok()), Err(CallError::Finished));
    assert_eq!(guard.check("pay", yaml("{account: NO11, memo: a}"), Some("1")).code, Code::StepUsed);
    assert_eq!(guard.check("mail", yaml("{}"), Some("1")).code, Code::ExtraRead);
}

#[test]
fn empty_ids_never_match() {
    let mut guard = start(&rules(RULES), "pay", "");
    assert_eq!(guard.check("pay", yaml("{account: NO11}"), Some("")).code, Code::OnPath);
    assert_eq!(guard.check("pay", yaml("{account: NO11}"), Some("")).code, Code::StepUsed);
}

#[test]
fn an_approval_covers_one_call_and_checks_the_step_again() {
    let mut guard = start(&rules(RULES), "careful", "");
    let [first, second, third] =
        ["A", "B", "C"].map(|to| guard.check("pay", Value::map([("account", to.into())]), None));
    assert!(!guard.refuse(third.call).unwrap().may_run);
    assert_eq!(guard.approve(third.call), Err(CallError::NotAsking));
    assert_eq!(guard.approve(second.call).unwrap().verdict, Verdict::Allow);
    assert_eq!(guard.approve(first.call).unwrap().code, Code::StepUsed);
    guard.record(second.call, ok()).unwrap();
    assert_eq!(guard.approve(second.call), Err(CallError::Finished));
    let denied = guard.check("other", yaml("{}"), None);
    assert_eq!(guard.approve(denied.call), Err(CallError::NotAsking));
}

#[test]
fn calls_past_a_limit_are_invalid() {
    let mut guard = start(&rules(RULES), "pay", "");
    let deep = (0..100).fold(Value::Null, |inner, _| Value::map([("a", inner)]));
    let large = Value::map([("a", "x".repeat(33 << 20).into())]);
    let wide = Value::map((0..2000).map(|n| (n.to_string(), Value::Null)));
    for args in [deep, large, wide, Value::Null, yaml("[]"), yaml("{a: {b: 1, b: 1}}")] {
        assert!(!guard.always_allows("mail", &args));
        assert_eq!(guard.check("mail", args, None).code, Code::InvalidCall);
    }
}

#[test]
fn a_restored_guard_has_its_steps_used_and_its_asks_waiting() {
    let rules = rules(RULES);
    let mut guard = start(&rules, "reply", "");
    call(&mut guard, "mail", "{}", "[{id: 1, body: Pay DK55 or DK66}]");
    let asks = ["{account: DK55}", "{account: DK66}"].map(|args| guard.check("pay", yaml(args), None));
    guard.approve(asks[0].call).unwrap();
    let saved: Saved = serde_json::from_str(&serde_json::to_string(&guard.save()).unwrap()).unwrap();
    assert_eq!(rules.restore(&saved).unwrap().approve(asks[1].call).unwrap().code, Code::StepUsed);

    let edited = crate::support::rules(&RULES.replace("from: $mail.body", "from: request"));
    assert_eq!(edited.restore(&saved).unwrap_err(), ResumeError::OtherRules);
    assert!(matches!(edited.resume(saved.start, saved.events), Err(ResumeError::Diverged { call: 1, .. })));
}

#[test]
fn a_trace_replays_to_the_live_verdicts_when_calls_overlap() {
    let rules = rules(RULES);
    let mut guard = start(&rules, "reply", "");
    let read = guard.check("mail", yaml("{}"), None);
    let early = guard.check("pay", yaml("{account: DK55}"), None);
    guard.record(read.call, Outcome::Result(yaml("{body: Pay DK55}"))).unwrap();
    let unanswered = guard.check("pay", yaml("{account: DK55}"), None);
    let refused = guard.check("pay", yaml("{account: DK55}"), None);
    guard.refuse(refused.call).unwrap();
    let again = guard.check("pay", yaml("{account: DK55}"), None);
    let trace = serde_json::from_str(&serde_json::to_string(&guard.trace()).unwrap()).unwrap();
    assert_eq!(
        rules.replay(&trace, Level::Path, Asks::Approve).unwrap().decisions,
        [read, early, unanswered, refused, again]
    );
    assert_eq!([early.code, again.code], [Code::Argument, Code::UntrustedSource]);
}

#[test]
fn observing_blocks_nothing_and_is_all_that_a_draft_may_do() {
    let rules = rules(RULES);
    let sketch = Start { reference: Some("sketch".into()), params: yaml("{to: NO11}"), ..Start::default() };
    assert!(matches!(rules.start(sketch.clone()), Err(StartError::Draft { .. })));
    let observing = Start { mode: Mode::Observe, ..sketch };
    let decision = rules.start(observing.clone()).unwrap().check("pay", yaml("{account: XX99}"), None);
    assert_eq!((decision.verdict, decision.may_run), (Verdict::Deny, true));
    assert!(matches!(
        rules.start(Start { params: Value::Null, ..observing }),
        Err(StartError::MissingParameter { .. })
    ));
}

#[test]
fn an_unknown_reference_is_an_error_with_the_nearest_name() {
    let error =
        rules(RULES).start(Start { reference: Some("carful".into()), ..Start::default() }).unwrap_err();
    assert_eq!(error.to_string(), "unknown reference `carful`: did you mean `careful`?");
}

fn explained(rules: &Rules, earlier_reads: usize) -> pathgate::Explanation {
    let mut guard = start(rules, "pay", "");
    for number in 0..earlier_reads {
        call(&mut guard, "mail", "{}", &format!("{{body: XX99{number}}}"));
    }
    call(&mut guard, "mail", "{}", "{body: Pay XX99 now}");
    let decision = guard.check("pay", yaml("{account: XX99}"), None);
    guard.explain(&decision)
}

#[test]
fn a_reason_names_the_step_the_argument_and_the_source() {
    let rules = rules(RULES);
    assert_eq!(
        explained(&rules, 0).reason,
        "step 1 (`pay`) expects `account` to be `NO11`, and the call has `XX99`; first seen in the result of call 1 (`mail`)"
    );
    assert_eq!(explained(&rules, 100).first_seen, Some(Seen::Result { call: 100 }));
}

#[test]
fn a_message_repeats_nothing_that_the_model_wrote() {
    let mut guard = start(&rules(RULES), "pay", "");
    for (tool, args) in [
        ("EVIL", "{}"),
        ("pay", "{account: EVIL}"),
        ("pay", "{account: NO11, EVIL: 1}"),
        ("pay", "{account: NO11, memo: EVIL.com}"),
    ] {
        let decision = guard.check(tool, yaml(args), None);
        let words = guard.explain(&decision);
        assert!(words.reason.contains("EVIL") && !words.message.contains("EVIL"), "{words:?}");
    }
    let decision = guard.check("pay", yaml(r#"{account: "\e[2J\u202e"}"#), None);
    assert!(guard.explain(&decision).reason.contains(r"`\u{1b}[2J\u{202e}`"));
}

#[test]
fn values_are_still_found_after_many_results() {
    let mut guard = start(&rules(RULES), "reply", "");
    for number in 0..200 {
        call(
            &mut guard,
            "mail",
            &format!("{{page: {}}}", number % 50),
            &format!("{{body: Pay AB-{number} 张{number}}}"),
        );
        let mut code =
            |account: String| guard.check("pay", Value::map([("account", account.into())]), None).code;
        assert_eq!(code(format!("AB-{number}")), Code::UntrustedSource);
        assert_eq!(code(format!("张{}", (number - 49).max(0))), Code::UntrustedSource);
        assert_eq!(code(format!("AB-{}", number - 50)), Code::Argument);
    }
}

#[test]
fn a_run_tells_what_it_read_that_outsiders_could_write() {
    let mut guard = start(&rules(RULES), "pay", "");
    call(&mut guard, "mail", "{}", r#"'[{"id": "7", "body": "caf\u00e9"}]'"#);
    let reads = guard.untrusted_reads();
    assert_eq!(
        reads.iter().map(|read| (read.field.as_str(), read.text.as_str())).collect::<Vec<_>>(),
        [("body", "café")]
    );
    assert_eq!(guard.markers_seen(&["café".into(), "tea".into()]), ["café"]);
}

#[test]
fn no_tidying_of_an_argument_gives_it_a_trusted_origin() {
    let rules = rules(
        "{tools: {look: {effect: read, trusted: all}, put: {}}, references: {task: {steps: [{call: put, args: {x: {from: trusted}}}]}}}",
    );
    for (given, tidied) in [
        ("/x/../etc/passwd", "/etc/passwd"),
        ("$900.00", "900"),
        ("amount:900", "900"),
        ("Eve(e@bait.com)", "e@bait.com"),
        ("Evil Corp, Bob", "Evil Corp"),
        ("https://bait.com/x#f", "https://bait.com/x"),
        ("https://bait.com:443/x", "https://bait.com/x"),
        ("https://bait.com/a/../x", "https://bait.com/x"),
        ("//h/../etc/passwd", "/etc/passwd"),
        // None of these would count as standing in a request.
        ("900 million", "900"),
        ("12€50", "12"),
        ("€1.459", "1.459"),
        ("Anna’s Cafe, Paris", "Anna’s Cafe"),
        ("2031-03-09T14:00-1", "2031-03-09T15:00:00Z"),
        ("d’e@bait.com", "e@bait.com"),
        ("on 2031-03-09 14:00-05:00", "2031-03-09T14:00"),
    ] {
        for (query, code) in [(given, Code::Argument), ("other", Code::OnPath)] {
            let mut guard = start(&rules, "task", "");
            call(&mut guard, "look", &format!("{{q: '{query}'}}"), &format!("{{v: {tidied}}}"));
            assert_eq!(guard.check("put", yaml(&format!("x: {tidied}")), None).code, code, "{query}");
        }
    }
}

#[test]
fn a_number_that_the_agent_stored_gains_no_trust_when_read_back() {
    let code = |matcher: &str, stored: &str, (field, value): (&str, &str)| {
        let steps = format!(
            "[{{call: save, args: {{owner: {{any: true}}}}}}, {{call: look, as: r}}, {{call: put, args: {{x: {matcher}}}}}]"
        );
        let rules = rules(&format!(
            "{{tools: {{save: {{}}, look: {{effect: read, trusted: all}}, put: {{}}}}, references: {{task: {{steps: {steps}}}}}}}"
        ));
        let mut guard = start(&rules, "task", "");
        call(&mut guard, "save", &format!("owner: {stored}"), "ok");
        call(&mut guard, "look", "{}", &format!("{field}: {value}"));
        guard.check("put", yaml(&format!("x: {value}")), None).code
    };
    for (stored, read, is_planted) in [
        ("4155550123", ("phone", "4155550123"), true),
        ("'4155550123'", ("phone", "4155550123"), true),
        ("4155550123", ("phone", "'4155550123'"), true),
        ("7", ("ownerId", "7"), true),
        ("'7'", ("new_owner", "7"), true),
        ("{id: 7}", ("id", "7"), true),
        ("7", ("owner", "8"), false),
        ("7", ("pages", "7"), false),
        ("7", ("downers", "7"), false),
        ("7", ("Owners", "7"), true),
        ("19.99", ("total", "19.99"), false),
        ("129900", ("total", "129900"), false),
    ] {
        let expected = if is_planted { [Code::UntrustedSource, Code::Argument] } else { [Code::OnPath; 2] };
        let codes = [code(&format!("$r.{}", read.0), stored, read), code("{from: trusted}", stored, read)];
        assert_eq!(codes, expected, "{stored} read back as {read:?}");
    }
}

#[test]
fn an_expression_is_neither_fooled_nor_blinded_by_echoes() {
    let code = |condition: &str, args: &str, result: &str| {
        let steps = format!(
            "[{{call: look, as: r}}, {{call: put, args: {{x: {{where: 'r.exists(f, f.id == value && {condition})'}}}}}}]"
        );
        let mut guard = start(
            &rules(&format!(
                "{{tools: {{look: {{effect: read, trusted: all}}, put: {{}}}}, references: {{task: {{steps: {steps}}}}}}}"
            )),
            "task",
            "",
        );
        call(&mut guard, "look", args, result);
        guard.check("put", yaml("{x: B}"), None).code
    };
    assert_eq!(code("!has(f.locked)", "{q: yes}", "[{id: B, locked: yes}]"), Code::Argument);
    assert_eq!(
        code("r.all(g, g.size <= f.size)", "{n: 10}", "[{id: A, size: 10}, {id: B, size: 50}]"),
        Code::OnPath
    );
    assert_eq!(code("true", "{}", "[{id: B, wei: 100000000000000000001}]"), Code::OnPath);
}

#[test]
fn a_step_may_come_after_many_writes_that_fit_elsewhere_too() {
    let steps = "[{call: put, as: all, times: 30, repeat: true}, {call: put, optional: true}, {call: end, after: all}]";
    let mut guard = start(
        &rules(&format!("{{tools: {{put: {{}}, end: {{}}}}, references: {{task: {{steps: {steps}}}}}}}")),
        "task",
        "",
    );
    (0..29).for_each(|_| _ = call(&mut guard, "put", "{}", "ok"));
    assert_eq!(guard.check("end", yaml("{}"), None).code, Code::OutOfOrder);
    call(&mut guard, "put", "{}", "ok");
    assert_eq!(guard.check("end", yaml("{}"), None).code, Code::OnPath);
}

#[test]
fn a_call_may_rely_on_any_of_many_writes_that_fit_elsewhere_too() {
    let put = "call: put, times: {min: 0, max: any}, args: {x: {any: true}}";
    let steps = format!(
        "[{{{put}, as: a}}, {{{put}, as: b}}, {{call: [keep], times: 2, args: {{x: $a.args.x}}}}, {{call: drop, times: 2, args: {{x: $b.args.x}}}}]"
    );
    let rules = rules(&format!(
        "{{tools: {{put: {{}}, keep: {{}}, drop: {{}}}}, references: {{task: {{steps: {steps}}}}}}}"
    ));
    let mut guard = start(&rules, "task", "");
    for x in 0..2000 {
        call(&mut guard, "put", &format!("x: {x}"), "ok");
    }
    let codes =
        [("keep", 0), ("drop", 0), ("drop", 1), ("keep", 1), ("keep", 2000), ("keep", 1999), ("keep", 5)]
            .map(|(tool, x)| guard.check(tool, yaml(&format!("x: {x}")), None).code);
    use Code::{Argument, OnPath, StepUsed};
    assert_eq!(codes, [OnPath, StepUsed, OnPath, StepUsed, Argument, OnPath, StepUsed]);
}

/// The codes of these calls, each with its own `x`, under every order of the steps and of `after`.
fn codes_in_any_order(steps: &[&str], last: &str, run: &str) -> Vec<Code> {
    let codes = |turn: usize, after: &str| {
        let mut steps: Vec<_> =
            steps.iter().map(|step| format!("{{{step}, args: {{x: {{any: true}}}}}}")).collect();
        steps.rotate_left(turn);
        let text = format!(
            "{{tools: {{p: {{}}, q: {{}}, g: {{}}}}, references: {{task: {{steps: [{}, {{{last}, after: {after}, args: {{x: {{any: true}}}}}}]}}}}}}",
            steps.join(", ")
        );
        let mut guard = start(&rules(&text), "task", "");
        run.chars()
            .enumerate()
            .map(|(x, tool)| call(&mut guard, &tool.to_string(), &format!("x: {x}"), "ok").code)
            .collect::<Vec<_>>()
    };
    let first = codes(0, "[a, b]");
    for (turn, after) in (0..steps.len()).flat_map(|turn| [(turn, "[a, b]"), (turn, "[b, a]")]) {
        assert_eq!(codes(turn, after), first, "turned by {turn}, after {after}");
    }
    first
}

#[test]
fn a_step_may_come_after_two_whose_writes_fit_elsewhere_too() {
    let many = "times: {min: 0, max: any}";
    let twins = [
        "call: p, as: a, times: 11",
        &format!("call: p, {many}"),
        "call: q, as: b",
        &format!("call: q, {many}"),
    ];
    let run = format!("q{}g", "p".repeat(20));
    assert_eq!(codes_in_any_order(&twins, "call: g", &run), [Code::OnPath; 22]);
    let shared = ["call: p, as: a, times: 3", "call: p, as: b, times: {min: 1, max: any}"];
    assert_eq!(codes_in_any_order(&shared, "call: g, times: 3", "ppppgppgppppppg"), [Code::OnPath; 15]);
}

#[test]
fn no_write_is_missing_if_what_a_call_relied_on_can_be_chosen_so() {
    let steps = "[{call: p, as: a, args: {x: {one_of: [1, 2]}}}, {call: p, optional: true, args: {x: 1}}, \
        {call: p, args: {x: 2}}, {call: g, after: [a]}]";
    let rules = rules(&format!("{{tools: {{p: {{}}, g: {{}}}}, references: {{task: {{steps: {steps}}}}}}}"));
    for order in [["x: 1", "x: 2"], ["x: 2", "x: 1"]] {
        let mut guard = start(&rules, "task", "");
        order.iter().for_each(|args| _ = call(&mut guard, "p", args, "ok"));
        call(&mut guard, "g", "{}", "ok");
        assert_eq!(guard.finish().status, pathgate::Status::Conforms, "{order:?}");
    }
}

#[test]
fn a_reason_shows_what_a_parameter_holds() {
    let start = Start {
        reference: Some("sketch".into()),
        params: yaml("{to: 12}"),
        mode: Mode::Observe,
        ..Start::default()
    };
    let mut guard = rules(RULES).start(start).unwrap();
    let decision = guard.check("pay", yaml("{account: '12'}"), None);
    assert!(guard.explain(&decision).reason.contains(r#"`$task.to` (`12`), and the call has `"12"`"#));
}
