use pathgate::{Reference, Rules, json_schema};

use crate::support::{compile, rules, source};

fn problems(text: &str) -> Vec<String> {
    let problem =
        |p: pathgate::Problem| format!("{}: {}; {}", p.place.line, p.message, p.help.unwrap_or_default());
    compile(text).unwrap_err().problems.into_iter().map(problem).collect()
}

#[test]
fn a_problem_shows_its_line_a_caret_and_the_nearest_name() {
    let error = compile("tools:\n  café: {efect: read}\n").unwrap_err().to_string();
    let expected = "\
error: unknown key `efect`
 --> rules.yaml:2:10
  |
2 |   café: {efect: read}
  |          ^^^^^
  |
  = help: did you mean `effect`?";
    assert_eq!(error, expected);
}

#[test]
fn all_problems_come_in_one_go() {
    let text = "\
known: {me: kim}
tools:
  find: {effect: raed}
  pay: {args: {account: key}}
references:
  task:
    params: [order]
    include: [tusk]
    steps:
      - {call: fnid, as: found}
      - {call: pay, args: {acount: $fund.id}}
      - {call: pay, args: {account: {one_of: [$task.ordr, $known.mee]}}, after: [fond]}
      - {call: pay, args: {account: {where: fund.size() > 0}}}
";
    let expected = [
        "3: unknown effect `raed`; did you mean `read`?",
        "8: unknown reference `tusk`; did you mean `task`?",
        "10: unknown tool `fnid`; did you mean `find`?",
        "11: unknown argument `acount`; did you mean `account`?",
        "11: unknown name `fund`; did you mean `found`?",
        "12: unknown parameter `ordr`; did you mean `order`?",
        "12: unknown constant `mee`; did you mean `me`?",
        "12: unknown name `fond`; did you mean `found`?",
        "13: unknown name `fund`; did you mean `found`?",
    ];
    assert_eq!(problems(text), expected);
}

#[test]
fn each_kind_of_mistake_is_named() {
    let step = |step: &str| {
        format!("{{tools: {{get: {{effect: read}}, put: {{}}}}, references: {{task: {{steps: [{step}]}}}}}}")
    };
    let matcher = |matcher: &str| step(&format!("{{call: put, args: {{x: {matcher}}}}}"));
    let laughs = (1..30).fold("known:\n  a0: &a0 [x, x]\n".to_owned(), |text, n| {
        format!("{text}  a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)
    });
    let doubling = (1..30)
        .fold("tools: {put: {}}\nreferences:\n  r0: {steps: [{call: put}]}\n".to_owned(), |text, n| {
            format!("{text}  r{n}: {{include: [r{0}, r{0}]}}\n", n - 1)
        });
    let mistakes = [
        ("pathgate: 2".into(), "unknown format version `2`"),
        ("tools: [".into(), "invalid YAML"),
        ("a: 1\n---\nb: 2".into(), "more than one YAML document"),
        ("[".repeat(10_000), "invalid YAML"),
        (laughs, "aliases expand"),
        (doubling, "more than 10000 steps"),
        ("tools: {a: {}, a: {}}".into(), "`a` is given twice"),
        ("tools: {a: {atomic: no}}".into(), "expected `true` or `false`"),
        ("tools: {a: {private: true}}".into(), "`private` is for reads only"),
        ("references: {a: {include: b}, b: {include: a}}".into(), "includes itself"),
        (
            "{tools: {put: {}}, references: {a: {read_only: true, steps: [{call: put}]}}}".into(),
            "has a write",
        ),
        ("tests: [{name: a, calls: [{tool: b}]}]".into(), "expects nothing"),
        (step("{as: a}"), "calls no tool"),
        (step("{call: [get, put]}"), "all writes, or none"),
        (step("{call: get, times: 2}"), "for writes only"),
        (step("{call: put, times: {min: 3, max: 2}}"), "no less than `min`"),
        (step("{call: get, as: a}, {call: get, as: a}"), "two steps are named"),
        (step("{call: get, as: task}"), "cannot name a step"),
        (matcher("{}"), "the matcher is empty"),
        (matcher("{any: false}"), "can only be `true`"),
        (matcher("{from: requests}"), "did you mean `request`?"),
        (matcher("{matches: 'a)|(b'}"), "invalid regex"),
        (matcher("{glob: '[a'}"), "invalid glob"),
        (matcher("{min: low}"), "expected a number"),
        (matcher("{where: 'value =='}"), "does not parse"),
        (matcher("{where: 'value.shout()'}"), "unknown function `shout`"),
        (matcher(&format!("{{where: '{}1{}'}}", "(".repeat(1000), ")".repeat(1000))), "expression"),
        (matcher(&format!("{{where: '1{}'}}", "+1".repeat(2000))), "expression"),
    ];
    for (text, cause) in mistakes {
        let found = problems(&text);
        assert!(found.iter().any(|problem| problem.contains(cause)), "{cause}: {found:?}");
    }
}

#[test]
fn files_of_a_folder_share_their_tools_and_other_folders_do_not() {
    let (tools, task) = ("tools: {put: {}}", "references: {task: {steps: [{call: put}]}}");
    let shared =
        Rules::compile(vec![source("a/b/task.yaml", task), source("a/b/tools.yaml", tools)]).unwrap();
    assert_eq!(shared.references().map(Reference::id).collect::<Vec<_>>(), ["a/b/task"]);
    assert!(Rules::compile(vec![source("a/task.yaml", task), source("tools.yaml", tools)]).is_err());
    let twice = Rules::compile(vec![source("x.yaml", tools), source("y.yaml", tools)]).unwrap_err();
    assert_eq!(twice.problems[0].help.as_deref(), Some("see x.yaml:1:9"));
}

#[test]
fn a_byte_order_mark_and_line_ends_change_nothing() {
    let clean = include_str!("../cases/origins.yaml");
    let saved = rules(&format!("\u{feff}{}", clean.replace('\n', "\r\n")));
    assert_eq!(saved.digest(), rules(clean).digest());
    assert!(saved.run_tests().iter().all(|test| test.failures.is_empty()));
}

#[test]
fn the_published_schema_is_current() {
    assert_eq!(include_str!("../../../../docs/rules.schema.json").trim_end(), json_schema());
}
