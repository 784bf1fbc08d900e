//! `check`, `test` and `schema`.

use serde_json::{Value, json};

use crate::common::{Ran, assert_has, pathgate};

const TOOLS: &str = "
pathgate: 1
tools:
  pay: {effect: write, args: {to: key, amount: {type: number}}}
  look: {effect: read}
";

fn on_rules(command: &str, rest: &str, options: &[&str]) -> Ran {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let file = folder.path().join("my rules.yaml");
    std::fs::write(&file, format!("{TOOLS}{rest}")).expect("a temporary file");
    pathgate(&[&[command, &file.to_string_lossy()], options].concat())
}

const REFERENCES: &str = "
references:
  rent: {steps: [{call: pay, args: {to: {from: request}, amount: 5}}]}
  gift: {steps: [{call: pay, args: {to: {any: true}, amount: 5}}]}
  both: {include: [rent, gift]}
  later: {}
";

#[test]
fn check_shows_coverage_and_each_finding_once() {
    let ran = on_rules("check", REFERENCES, &[]);
    assert_eq!(ran.status, 0);
    for part in ["Blank: later", "no reference uses: look", "both: at most 2 writes", "the findings of gift"]
    {
        assert_has(&ran.out, part);
    }
    assert_eq!(ran.out.matches("open_argument").count(), 1);
    assert_has(&ran.out, "my rules.yaml:9:");
    let words = ran.out.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_has(&words, "drafts arguments . 2 4 1 1 0 ");
}

#[test]
fn check_lists_references_as_json() {
    let audit: Value = serde_json::from_str(&on_rules("check", REFERENCES, &["--format=json"]).out).unwrap();
    let find = |id| audit["references"].as_array().unwrap().iter().find(|found| found["id"] == id).unwrap();
    assert_eq!(
        [&find("both")["includes"], &find("both")["blank"]],
        [&json!(["rent", "gift"]), &json!(false)]
    );
    assert_eq!(find("later")["blank"], true);
    assert_eq!(audit["version"], 1);
}

#[test]
fn a_step_that_can_never_match_fails_the_check() {
    let rules = "references: {odd: {steps: [{call: pay, args: {amount: {min: 9, max: 1}}}]}}";
    let ran = on_rules("check", rules, &[]);
    assert_eq!(ran.status, 1, "{}", ran.err);
    assert_has(&ran.out, "Step 1 of odd can never match");
}

#[test]
fn problems_in_rules_are_all_shown_at_once() {
    let rules = "references: {a: {steps: [{call: pai}]}, b: {steps: [{call: loook}]}}";
    for (command, options) in [("check", &[][..]), ("test", &[]), ("replay", &["-"])] {
        let ran = on_rules(command, rules, options);
        assert_eq!((ran.status, ran.out.as_str()), (2, ""));
        ["`pay`", "`look`", "^^^"].iter().for_each(|part| assert_has(&ran.err, part));
        assert!(ran.err.starts_with("error: ") && !ran.err.contains("error: error"), "{}", ran.err);
    }
}

#[test]
fn a_failed_test_shows_the_call_the_verdict_expected_and_the_reason() {
    let tests = "
tests:
  - {name: right, reference: gift, calls: [{tool: pay, args: {to: bo, amount: 5}, expect: allow}]}
  - {name: wrong, reference: gift, calls: [{tool: pay, args: {to: bo, amount: 6}, expect: allow}]}
";
    let ran = on_rules("test", &format!("{REFERENCES}{tests}"), &[]);
    assert_eq!(ran.status, 1);
    for part in ["FAIL  wrong", "call 1: pay", "expected allow, got deny", "`amount`", "1 passed, 1 failed"] {
        assert_has(&ran.out, part);
    }
}

#[test]
fn rules_without_tests_do_not_pass() {
    assert_eq!(on_rules("test", REFERENCES, &[]).status, 1);
    assert_eq!(pathgate(&["test", "examples/refunds/rules"]).status, 0);
}

#[test]
fn the_schema_is_json() {
    let schema: Value = serde_json::from_str(&pathgate(&["schema"]).out).unwrap();
    assert!(schema["properties"]["references"].is_object());
}
