use pathgate::Audit;

use crate::support::rules;

fn audit(steps: &str) -> Audit {
    let tools = "
tools:
  list: {effect: read, trusted: [id, name], args: {}}
  search: {effect: read, trusted: [id, name], args: {query: key}}
  drop: {args: {id: key, count: {type: number}}}
  say: {args: {to: key, body: text}}";
    rules(&format!("{tools}\nreferences: {{task: {{steps: [{steps}]}}}}")).audit()
}

#[test]
fn coverage_is_counted_by_folder() {
    let text = "
tools: {get: {effect: read}, put: {}, idle: {}}
references:
  one: {steps: [{call: get, as: got}, {call: put, args: {a: $got.id, b: 1, c: {from: request}}}]}
  alias: {include: one}
  twice: {include: [one, one]}
  blank:
  looks: {read_only: true}";
    let audit = rules(text).audit();
    let folder = &audit.folders[0];
    assert_eq!((folder.references, folder.combined, folder.blank, folder.symbolic_arguments), (5, 1, 1, 2));
    assert_eq!(folder.unused_tools, ["idle"]);
    assert_eq!(audit.references[2].max_writes, Some(2));
}

#[test]
fn steps_that_can_never_match_are_found() {
    for (steps, reason) in [
        ("{call: drop, args: {count: {min: 5, max: 3}}}", "rules out"),
        ("{call: drop, args: {id: {equals: b, matches: a+}}}", "rules out"),
        ("{call: drop, args: {count: many}}", "not a number"),
        ("{call: drop, as: a, args: {id: $a.id}}", "it needs `a`"),
        ("{call: drop, as: a, after: b}, {call: say, as: b, after: a}", "it needs `b`"),
        (
            "{call: list, as: a}, {call: drop, args: {id: {where: 'a.exists(f, f.body == value)'}}}",
            "`body` of `a`",
        ),
        ("{call: drop, times: 2, args: {id: 1}}", "repeat: true"),
    ] {
        let dead = &audit(steps).folders[0].dead_steps;
        assert!(dead.first().is_some_and(|dead| dead.reason.contains(reason)), "{steps}: {dead:?}");
    }
    let sound = "{call: drop, as: a, args: {id: {one_of: [1, $a.id, $b.id]}, count: {min: 3, max: 3}}}, {call: list, as: b}";
    assert!(audit(sound).folders[0].dead_steps.is_empty());
}

#[test]
fn exposure_names_each_hole_and_nothing_else() {
    let drop = |read: &str, id: &str| format!("{{call: {read}, as: a}}, {{call: drop, args: {{id: {id}}}}}");
    let cases: [(String, &[&str]); 13] = [
        (drop("list", "$a.id"), &[]),
        (drop("list", "{any: true}"), &["open_argument"]),
        (drop("list", "{one_of: [1, {glob: '*'}]}"), &["open_argument"]),
        (drop("list", "{where: 'a.exists(f, f.id == value)'}"), &[]),
        (drop("list", "{where: 'a.exists(f, f.id != value)'}"), &["open_argument"]),
        (drop("list", "{from: $a.body}"), &["untrusted_binding"]),
        (drop("list", "{from: $a.body, one_of: [$a.id]}"), &[]),
        (drop("search", "$a.id"), &["steerable_read"]),
        (drop("search, args: {query: {from: request}}", "$a.id"), &[]),
        (drop("search, select: {name: {from: request}}", "$a.id"), &[]),
        (drop("list, select: {body: {from: request}}", "$a.id"), &["steerable_read"]),
        ("{call: say, args: {to: ana}, times: {max: 3}}".into(), &["free_text", "many_writes"]),
        ("{call: say, args: {to: ana, body: Done}}".into(), &[]),
    ];
    for (steps, expected) in cases {
        let exposure = &audit(&steps).references[0].exposure;
        assert_eq!(exposure.iter().map(|found| found.kind.as_str()).collect::<Vec<_>>(), expected, "{steps}");
    }
}
