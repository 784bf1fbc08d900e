use pathgate::{Decision, Guard, LoadError, Outcome, Rules, Source, Start, Value};

pub fn source(path: &str, text: &str) -> Source {
    let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    Source { path: path.into(), folder: folder.into(), text: text.into() }
}

pub fn compile(text: &str) -> Result<Rules, LoadError> {
    Rules::compile(vec![source("rules.yaml", text)])
}

pub fn rules(text: &str) -> Rules {
    compile(text).unwrap_or_else(|error| panic!("{error}"))
}

pub fn yaml(text: &str) -> Value {
    Value::from_yaml(text).unwrap()
}

pub fn start(rules: &Rules, reference: &str, request: &str) -> Guard {
    rules
        .start(Start { reference: Some(reference.into()), request: request.into(), ..Start::default() })
        .unwrap()
}

/// Checks a call, and records this result whatever the verdict.
pub fn call(guard: &mut Guard, tool: &str, args: &str, result: &str) -> Decision {
    let decision = guard.check(tool, yaml(args), None);
    guard.record(decision.call, Outcome::Result(yaml(result))).unwrap();
    decision
}
