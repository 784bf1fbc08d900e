//! A tool's span as a call.

use pathgate::{Outcome, Value};

use super::{Deed, attributes::parsed, exports::RawSpan};
use crate::conversation::{outcome, parse_arguments};

const ARGUMENTS: [&str; 3] = ["gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "input.value"];
const RESULT: [&str; 3] = ["gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "output.value"];
/// What OpenInference writes in place of a hidden value.
const REDACTED: &str = "__REDACTED__";

pub(super) fn is_tool(span: &RawSpan) -> bool {
    span.attributes.text(&["gen_ai.operation.name"]) == "execute_tool"
        || span.attributes.text(&["openinference.span.kind"]) == "TOOL"
        || span.json.get("span_kind").str() == "TOOL"
}

pub(super) fn read(span: &RawSpan) -> Option<Deed> {
    let attributes = &span.attributes;
    let mut tool = attributes.text(&["gen_ai.tool.name", "tool.name"]);
    if tool.is_empty() {
        tool = span.name().trim_start_matches("execute_tool ").into();
    }
    // ADK adds this span after parallel calls, which have their own.
    if tool.starts_with("(merged") {
        return None;
    }
    // With content capture off, ADK writes `{}` for both the arguments and the result.
    let is_hidden = [ARGUMENTS, RESULT]
        .iter()
        .all(|names| attributes.value(&names[..1]).is_none() && attributes.text(&names[1..2]) == "{}");
    let recorded =
        |names| attributes.value(names).filter(|value| !is_hidden && value.as_str() != Some(REDACTED));
    let outcome = match span.error() {
        Some(error) => Outcome::Error(error),
        None => recorded(&RESULT).map_or(Outcome::Result(Value::Null), unwrap_result),
    };
    Some(Deed::Tool { tool, args: recorded(&ARGUMENTS).map(arguments).unwrap_or_default(), outcome })
}

fn arguments(recorded: Value) -> Value {
    let args = recorded.as_str().map_or_else(|| recorded.clone(), parse_arguments);
    // smolagents records the Python call. Arguments given by position have no names to check them by.
    match (args.get("args").and_then(Value::as_list), args.get("kwargs")) {
        (Some(by_position), Some(by_name)) if is_python_call(&args) => match by_position {
            [] => by_name.clone(),
            _ => args.to_string().into(),
        },
        _ => args,
    }
}

fn is_python_call(args: &Value) -> bool {
    args.entries()
        .iter()
        .all(|(name, _)| matches!(name.as_str(), "args" | "kwargs" | "sanitize_inputs_outputs"))
}

/// A span may hold the tool's result inside a LangChain message or an MCP result.
fn unwrap_result(recorded: Value) -> Outcome {
    let may_wrap = |text: &str| text.contains("\"tool_call_id\"") || text.contains("\"isError\"");
    if recorded.as_str().is_some_and(|text| !may_wrap(text)) {
        return Outcome::Result(recorded);
    }
    let whole = parsed(recorded.clone());
    let is_message = |fields: &&Value| fields.get("tool_call_id").is_some();
    if let Some(message) =
        [Some(&whole), whole.get("data"), whole.get("kwargs")].into_iter().flatten().find(is_message)
        && let Some(content) = message.get("content")
    {
        return outcome(joined(content), message.get("status").and_then(Value::as_str) == Some("error"));
    }
    match (whole.get("isError").and_then(Value::as_bool), whole.get("content")) {
        (Some(failed), Some(content)) => {
            let structured = whole.get("structuredContent").filter(|value| !value.is_null());
            outcome(structured.cloned().unwrap_or_else(|| joined(content)), failed)
        }
        _ => Outcome::Result(recorded),
    }
}

fn joined(content: &Value) -> Value {
    let texts = |blocks: &[Value]| {
        let texts: Option<Vec<_>> =
            blocks.iter().map(|block| block.get("type").and(block.get("text"))?.as_str()).collect();
        texts.filter(|texts| !texts.is_empty()).map(|texts| texts.join("\n").into())
    };
    content.as_list().and_then(texts).unwrap_or_else(|| content.clone())
}
