//! Indexes only save time: each must find whatever trying everything would.

use pathgate::{Code, Outcome, Seen, Value};
use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};

use crate::support::{call, rules, start, yaml};

const ARGUMENTS: [&str; 6] = [
    "key",
    "{type: number}",
    "{type: email}",
    "{type: email, list: set, also: [c@x.example]}",
    "{type: url, list: ordered}",
    "{type: name, default: ann}",
];
const VALUES: [&str; 16] = [
    "1",
    "1.0",
    "'1'",
    "null",
    "[]",
    "ann",
    "' Ann'",
    "a@x.example",
    "A@X.example",
    "[a@x.example]",
    "[A@x.example, b@x.example]",
    "[b@x.example, c@x.example, a@x.example]",
    "x.example",
    "'http://X.example/'",
    "['https://x.example']",
    "{k: 1}",
];
const BOUNDS: [&str; 10] = [
    "-1",
    "2",
    "'2.5'",
    "7",
    "[0, 9]",
    "soon",
    "2031-03-09",
    "2031-03-10 08:00",
    "2031-03-09T12:00Z",
    "null",
];
const PIECES: [&str; 8] = ["a", "ab", "A b", "''", "1", "b-a", "é", "[b, ab]"];
const TEMPLATES: [&str; 5] = ["${r.v}", "a ${r.v}", "${r.v}-${r.w}", "${task.p}${r.w}", "${r.w} ${r.v}b"];

fn codes(argument: &str, matchers: impl Iterator<Item = String>, run: &[&str]) -> Vec<Code> {
    let steps: Vec<_> = matchers.map(|matcher| format!("{{call: put, args: {{x: {matcher}}}}}")).collect();
    let rules = rules(&format!(
        "{{tools: {{put: {{args: {{x: {argument}}}}}}}, references: {{task: {{steps: [{}]}}}}}}",
        steps.join(", ")
    ));
    let mut guard = start(&rules, "task", "");
    run.iter().map(|value| guard.check("put", yaml(&format!("x: {value}")), None).code).collect()
}

/// Whether the value fits with one of the records, which come in results of their own.
fn fits(matcher: &str, records: &[String], value: &Value) -> bool {
    let steps = format!("[{{call: look, as: r}}, {{call: put, args: {{x: {matcher}}}}}]");
    let rules = rules(&format!(
        "{{tools: {{look: {{effect: read, trusted: all}}, put: {{}}}}, references: {{task: {{params: [p], steps: {steps}}}}}}}"
    ));
    let begin =
        pathgate::Start { reference: Some("task".into()), params: yaml("p: a"), ..Default::default() };
    let mut guard = rules.start(begin).unwrap();
    for (page, record) in records.iter().enumerate() {
        call(&mut guard, "look", &format!("page: page{page}"), record);
        guard.check("put", yaml("x: false"), None);
    }
    guard.check("put", Value::map([("x", value.clone())]), None).code == Code::OnPath
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn many_steps_with_literals_fit_as_if_each_were_tried(
        argument in select(&ARGUMENTS[..]),
        literals in prop::collection::vec(select(&VALUES[..]), 5..12),
        run in prop::collection::vec(select(&VALUES[..]), 1..12),
    ) {
        let indexed = literals.iter().map(|literal| format!("{{equals: {literal}}}"));
        let tried = indexed.clone().map(|matcher| format!("{{one_of: [{matcher}]}}"));
        prop_assert_eq!(codes(argument, indexed, &run), codes(argument, tried, &run));
    }

    #[test]
    fn a_bound_is_found_among_many_records(
        (key, ty) in (select(&["min", "max"][..]), select(&["json", "number", "datetime", "date"][..])),
        bounds in prop::collection::vec(select(&BOUNDS[..]), 1..9),
        value in select(&BOUNDS[..]),
    ) {
        let records: Vec<_> = bounds.iter().map(|bound| format!("v: {bound}")).collect();
        let elements = bounds.iter().flat_map(|bound| bound.trim_matches(['[', ']']).split(", "));
        let fits_literal = |bound: &str| fits(&format!("{{type: {ty}, {key}: {bound}}}"), &[], &yaml(value));
        let expected = elements.filter(|bound| !["soon", "null"].contains(bound)).any(fits_literal);
        prop_assert_eq!(fits(&format!("{{type: {ty}, {key}: $r.v}}"), &records, &yaml(value)), expected);
    }

    #[test]
    fn a_template_is_filled_from_any_one_record(
        (template, ty) in (select(&TEMPLATES[..]), select(&["json", "name"][..])),
        fields in prop::collection::vec((select(&PIECES[..]), select(&PIECES[..])), 1..12),
        taken in any::<prop::sample::Index>(),
    ) {
        let records: Vec<_> = fields.iter().map(|(v, w)| format!("{{v: {v}, w: {w}}}")).collect();
        let spelt = |piece: &'static str| piece.trim_matches(['\'', ']']).rsplit(", ").next().unwrap();
        let (v, w) = taken.get(&fields);
        let text = template.replace("${r.v}", spelt(v)).replace("${r.w}", spelt(w)).replace("${task.p}", "a");
        let text = if ty == "name" { text.to_uppercase() } else { text };
        let matcher = format!("{{type: {ty}, template: '{template}'}}");
        prop_assert!(fits(&matcher, &records, &text.as_str().into()));
        prop_assert!(!fits(&matcher, &records, &(text + "!").into()));
    }
}

#[test]
fn among_many_steps_a_denial_names_the_one_that_shares_a_literal() {
    let steps: Vec<_> =
        (0..20).map(|n| format!("{{call: pay, args: {{to: N{}, sum: {n}}}}}", n / 2)).collect();
    let rules =
        rules(&format!("{{tools: {{pay: {{}}}}, references: {{task: {{steps: [{}]}}}}}}", steps.join(", ")));
    let mut guard = start(&rules, "task", "");
    let denial = guard.check("pay", yaml("{to: N7, sum: 900}"), None);
    assert_eq!((denial.step, guard.explain(&denial).argument), (Some(14), Some("sum".into())));
}

#[test]
fn a_value_is_first_seen_in_the_same_result_late_in_a_run() {
    let rules = rules(
        "{tools: {read: {effect: read}, pay: {}}, references: {task: {steps: [{call: pay, args: {to: me}}]}}}",
    );
    let results =
        [r#"[{"a": "Ana Berg2"}, "Berg", 7]"#, r#""Bø\\nBerg\\nBerg, then Ana Berg""#, r#"["x", {"y": 70}]"#];
    for earlier in [0, 40] {
        let mut guard = start(&rules, "task", "");
        for result in std::iter::repeat_n("null", earlier).chain(results) {
            let read = guard.check("read", Value::empty_map(), None);
            guard.record(read.call, Outcome::Result(Value::from_json(result.as_bytes()).unwrap())).unwrap();
        }
        for (value, call) in [("Ana Berg", Some(1)), ("Berg", Some(0)), ("70", Some(2)), ("Ana B", None)] {
            let refused = guard.check("pay", Value::map([("to", value.into())]), None);
            let expected = call.map(|call| Seen::Result { call: earlier + call });
            assert_eq!(guard.explain(&refused).first_seen, expected, "{value} after {earlier}");
        }
    }
}
