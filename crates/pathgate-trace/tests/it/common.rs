use std::{ops::ControlFlow, path::Path};

use pathgate::{Outcome, Trace};
use pathgate_trace::{Input, Reader};
use serde_json::Value as Json;

/// Each trace, or each error as it would be printed.
pub fn read(bytes: impl AsRef<[u8]>) -> Vec<Result<Trace, String>> {
    let all = Reader::default().read_bytes("f", bytes.as_ref());
    all.into_iter().map(|read| read.map(|read| read.trace).map_err(|error| error.to_string())).collect()
}

#[track_caller]
pub fn traces(json: &Json) -> Vec<Trace> {
    read(json.to_string()).into_iter().map(Result::unwrap).collect()
}

#[track_caller]
pub fn trace(json: &Json) -> Trace {
    let [trace] = traces(json).try_into().unwrap();
    trace
}

#[track_caller]
pub fn error(bytes: impl AsRef<[u8]>) -> String {
    let [read] = read(bytes).try_into().unwrap();
    read.unwrap_err()
}

/// Each trace's request, or each error.
pub fn requests(bytes: impl AsRef<[u8]>) -> Vec<String> {
    read(bytes).into_iter().map(|read| read.map_or_else(|error| error, |trace| trace.request)).collect()
}

/// The same through the workers, with the path below `folder`.
pub fn requests_in(folder: &Path) -> Vec<String> {
    let mut all = Vec::new();
    Reader::default().read(
        vec![Input::Path(folder.into())],
        |read| read.trace.request,
        |read| {
            all.push(read.unwrap_or_else(|error| error.to_string().replace(folder.to_str().unwrap(), "")));
            ControlFlow::Continue(())
        },
    );
    all
}

/// A line a call: `[said] tool args -> outcome`.
pub fn calls(trace: &Trace) -> Vec<String> {
    let line = |call: &pathgate::Call| {
        let outcome = match &call.outcome {
            Some(Outcome::Result(result)) => result.to_string(),
            Some(Outcome::Error(error)) => format!("error {error}"),
            None => "unknown".into(),
        };
        let said = call.said.as_ref().map(|said| format!("[{said}] ")).unwrap_or_default();
        format!("{said}{} {} -> {outcome}", call.tool, call.args)
    };
    trace.calls.iter().map(line).collect()
}

pub fn native(request: impl std::fmt::Display) -> String {
    format!(r#"{{"request": "{request}", "calls": [{{"tool": "t", "args": {{"a": "}}]\"\\"}}}}]}}"#)
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in: {text}");
}
