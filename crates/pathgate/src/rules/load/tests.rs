//! Reads the `tests` section.

use super::{Names, file::At};
use crate::{
    Asks, Call, Code, Level, Status, Trace, Value, Verdict,
    rules::keys,
    testing::{Expectation, Test},
};

pub(super) fn test(at: At, names: &Names) -> Option<Test> {
    let fields = at.fields(keys::TEST);
    let (calls, expected): (_, Vec<_>) = fields.items("calls").into_iter().filter_map(call).unzip();
    let outcome = fields.get("outcome").map(outcome).unwrap_or_default();
    let reference = fields.get("reference").filter(|at| at.scalar() != Some(&Value::Null));
    let reference = reference.and_then(|at| names.find(at, &at.text()?));
    let trace = Trace {
        // An id that no reference has still says whose tools apply.
        reference: Some(reference.map_or_else(|| names.id(""), |(_, id)| id)),
        request: fields.text("request").unwrap_or_default().into(),
        params: Value::map(
            fields.entries("params").into_iter().map(|(name, value)| (name.name(), value.value())),
        ),
        calls,
        ..Trace::default()
    };
    let name = fields.get("name").or_else(|| at.error("the test has no `name`"))?;
    let expects =
        |call: &At| call.entries().iter().any(|(key, _)| ["expect", "code"].contains(&key.name().as_str()));
    if outcome.is_empty() && !fields.items("calls").iter().any(expects) {
        return name.error_with_help(
            "the test expects nothing",
            "give a call an `expect`, or the test an `outcome`",
        );
    }
    Some(Test {
        name: name.text()?,
        place: name.place(),
        level: fields.get("level").and_then(|at| at.parse("level", Level::WORDS)).unwrap_or_default(),
        asks: fields.get("asks").and_then(|at| at.parse("answer", Asks::WORDS)).unwrap_or_default(),
        trace,
        expected,
        outcome,
    })
}

fn call(at: At) -> Option<(Call, Expectation)> {
    let fields = at.fields(keys::TEST_CALL);
    let expectation = Expectation {
        verdict: fields.get("expect").and_then(|at| at.parse("verdict", Verdict::WORDS)),
        code: fields.get("code").and_then(|at| at.parse("code", Code::WORDS)),
        place: at.place(),
    };
    // The rest is a call of a native trace, and is read as one.
    let written = fields.all().iter().map(|(key, value)| match key.name().as_str() {
        "said" | "id" | "tool" => (key.name(), value.text().map_or(Value::Null, Value::from)),
        _ => (key.name(), value.raw_value()),
    });
    match serde_json::from_str(&Value::map(written).to_string()) {
        Ok(call) => Some((call, expectation)),
        Err(error) => at.error(error.to_string().split(" at line ").next().unwrap_or_default()),
    }
}

fn outcome(at: At) -> Vec<(crate::Text, Value)> {
    let fields = at.fields(keys::TEST_OUTCOME);
    if let Some(status) = fields.get("status") {
        status.word("status", Status::WORDS);
    }
    fields.all().iter().map(|(key, value)| (key.name(), value.value())).collect()
}
