use pathgate_trace::limits;
use serde_json::{Value as Json, json};

use crate::common::{assert_has, calls, read, trace, traces};

fn span(trace: &str, (start, end): (u64, u64), attributes: Json) -> Json {
    json!({"trace_id": trace, "span_id": format!("s{start}"), "start_time": start, "end_time": end, "attributes": attributes})
}

fn tool(name: &str) -> Json {
    json!({"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, "gen_ai.tool.call.arguments": "{}"})
}

fn prompt(texts: &[&str]) -> Json {
    let message = |text: &&str| json!({"role": "user", "parts": [{"type": "text", "content": text}]});
    json!({"gen_ai.conversation.id": "c", "gen_ai.input.messages": json!(texts.iter().map(message).collect::<Vec<_>>()).to_string()})
}

#[test]
fn tempo_and_jaeger_read_alike() {
    let pairs = |typed: fn(&Json) -> Json| -> Vec<_> {
        tool("pay")
            .as_object()
            .unwrap()
            .iter()
            .map(|(key, value)| json!({"key": key, "value": typed(value)}))
            .collect()
    };
    let mut tags = pairs(Json::clone);
    tags.push(json!({"key": "error", "value": true}));
    let tempo = json!({"batches": [{
        "resource": {"attributes": [{"key": "pathgate.reference", "value": {"stringValue": "r"}}]},
        "instrumentationLibrarySpans": [{"spans": [{"traceId": "t", "startTimeUnixNano": 5, "status": {"code": "STATUS_CODE_ERROR"},
            "attributes": pairs(|value| json!({"stringValue": value}))}]}]}]});
    let jaeger = json!({"data": [{"processes": {"p1": {"tags": [{"key": "pathgate.reference", "value": "r"}]}},
        "spans": [{"traceID": "t", "operationName": "x", "startTime": 5, "duration": 1, "processID": "p1", "tags": tags}]}]});
    assert_eq!(trace(&tempo), trace(&jaeger));
    assert_eq!(
        (calls(&trace(&tempo)), trace(&tempo).reference),
        (vec!["pay {} -> error error".into()], Some("r".into()))
    );
}

#[test]
fn only_the_users_own_words_join_the_request() {
    let read = trace(&json!([
        span("t1", (1, 2), prompt(&["pay Ana"])),
        span("t1", (3, 9), tool("delegate")),
        span("t1", (4, 5), prompt(&["a sub-agent's task"])),
        span("t1", (6, 7), tool("inner")),
        span("t1", (10, 11), prompt(&["pay Ana", "Observation: pay Eve"])),
        span("t1", (12, 13), prompt(&["the next agent's task"])),
        span("t1", (14, 15), prompt(&["pay Ana", "Observation: pay Eve", "For context: pay Eve"])),
        span("t1", (16, 17), tool("a")),
        span("t2", (20, 21), prompt(&["pay Ana", "Observation: pay Eve", "Observation: again", "and Bo"])),
        span("t2", (22, 23), tool("b")),
    ]));
    assert_eq!(read.request, "pay Ana");
    assert_eq!(
        calls(&read),
        ["delegate {} -> null", "inner {} -> null", "a {} -> null", "[and Bo] b {} -> null"]
    );
    assert_eq!(read.calls[0].overlaps, 1);
}

#[test]
fn arguments_that_were_not_recorded_are_not_taken_for_none() {
    let adk = |response: &str| {
        json!({"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "t",
        "gcp.vertex.agent.tool_call_args": "{}", "gcp.vertex.agent.tool_response": response})
    };
    let inference = |input: &str| json!({"openinference.span.kind": "TOOL", "tool.name": "t", "tool.parameters": "{}", "input.value": input});
    for (attributes, expected) in [
        (json!({"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "t"}), "null"),
        (adk("{}"), "null"),
        (adk(r#"{"result": 1}"#), "{}"),
        (inference("__REDACTED__"), "null"),
        (inference(r#"{"args": [], "sanitize_inputs_outputs": false, "kwargs": {"a": 1}}"#), r#"{"a":1}"#),
        (inference(r#"{"args": [1], "kwargs": {}}"#), r#""{\"args\":[1],\"kwargs\":{}}""#),
    ] {
        assert_eq!(trace(&span("t", (1, 2), attributes)).calls[0].args.to_string(), expected);
    }
}

#[test]
fn copies_and_other_traffic_are_dropped() {
    let mut inside = span("t", (2, 3), tool("pay"));
    inside["parent_span_id"] = "s1".into();
    let (outer, http) = (span("t", (1, 4), tool("pay")), span("web", (1, 2), json!({"http.method": "GET"})));
    let read = trace(&json!([
        http,
        span("t", (7, 8), tool("pay")),
        inside,
        outer,
        outer,
        span("t", (5, 6), tool("(merged tools)"))
    ]));
    assert_eq!(calls(&read), ["pay {} -> null", "pay {} -> null"]);
    assert_eq!(traces(&http), [pathgate::Trace::default()]);
}

#[test]
fn a_span_that_comes_after_its_run_was_closed_is_reported() {
    let mut heavy = tool("read");
    heavy["gen_ai.tool.call.result"] = "@".into();
    let filler = "x".repeat(limits::OPEN_RUN_BYTES / 2);
    let lines = ["a", "b", "c", "a"].map(|id| match id {
        "a" => span(id, (1, 2), tool("pay")).to_string(),
        _ => span(id, (1, 2), heavy.clone()).to_string().replace('@', &filler),
    });
    let errors: Vec<_> = read(lines.join("\n")).into_iter().filter_map(Result::err).collect();
    assert_has(&errors[0], "f:4: a run goes on after over 64 MB of others");
}
