//! Reads any text as JSON, as YAML, as a request, as a result and as an argument of every type.
#![no_main]

use std::sync::LazyLock;

use pathgate::{Code, Outcome, Rules, Source, Start, Type, Value};

static RULES: LazyLock<Rules> = LazyLock::new(|| {
    let matcher = "{one_of: [{from: trusted}, {from: $r}, $r.a.b, {min: 1}, {max: $r.a}, {glob: 'Ab.c/*'}, \
        {template: 'a${r.a}-${r}'}, {where: 'r[0] == value'}]}";
    let tools = Type::WORDS.iter().map(|ty| format!("{ty}: {{args: {{x: {{type: {ty}}}, y: text}}}}, "));
    let steps = Type::WORDS.iter().map(|ty| format!("{{call: {ty}, once_per: x, args: {{x: {matcher}}}}}, "));
    let text = format!(
        "{{tools: {{{}read: {{effect: read, result: yaml, trusted: all}}}}, references: {{task: {{steps: [{}{{call: read, as: r}}]}}}}}}",
        tools.collect::<String>(),
        steps.collect::<String>()
    );
    Rules::compile(vec![Source { path: "rules.yaml".into(), folder: String::new(), text }])
        .expect("valid rules")
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (prose, argument) = text.split_once('|').unwrap_or((text, text));
    let parsed = Value::from_json(argument.as_bytes()).or_else(|_| Value::from_yaml(argument));
    if let Ok(value) = &parsed {
        assert_eq!(Value::from_json(value.to_string().as_bytes()).as_ref(), Ok(value));
    }
    let start = Start { reference: Some("task".into()), request: prose.into(), ..Start::default() };
    let mut guard = RULES.start(start).expect("a known reference");
    let read = guard.check("read", Value::map([("query", argument.into())]), None);
    guard.record(read.call, Outcome::Result(prose.into())).expect("the call is new");
    for value in parsed.into_iter().chain([argument.into()]) {
        for tool in Type::WORDS {
            let decision = guard.check(tool, Value::map([("x", value.clone()), ("y", text.into())]), None);
            assert_ne!(decision.code, Code::Internal);
            assert!(!guard.explain(&decision).reason.contains(char::is_control));
        }
    }
});
