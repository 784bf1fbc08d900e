use pathgate_trace::{Format, Reader};
use serde_json::{Value as Json, json};

use crate::common::{assert_has, calls, error, requests, trace, traces};

pub fn user(words: &str) -> Json {
    json!({"role": "user", "content": words})
}

pub fn reply(calls: &[(&str, &str)]) -> Json {
    let call = |(id, tool): &(&str, &str)| json!({"id": id, "function": {"name": tool, "arguments": "{}"}});
    json!({"role": "assistant", "tool_calls": calls.iter().map(call).collect::<Vec<_>>()})
}

pub fn answer(id: &str, content: &str) -> Json {
    json!({"role": "tool", "tool_call_id": id, "content": content})
}

#[test]
fn results_find_their_calls() {
    let read = trace(&json!([
        reply(&[("1", "unanswered")]),
        reply(&[("1", "reused"), ("2", "late"), ("3", "early")]),
        answer("3", "early"),
        answer("1", "reused"),
        answer("1", "a second answer"),
        answer("2", "late"),
        reply(&[("", "first"), ("", "second")]),
        answer("", "first"),
        answer("made up", "second"),
        reply(&[("x", "a"), ("y", "b"), ("y", "c")]),
        answer("y", "b"),
        answer("y", "c"),
        answer("x", "a"),
    ]));
    assert_eq!(calls(&read)[0], "unanswered {} -> unknown");
    for (call, line) in read.calls.iter().zip(calls(&read)).skip(1) {
        assert_eq!(line, format!(r#"{0} {{}} -> "{0}""#, call.tool));
    }
    assert_eq!(read.calls.iter().map(|call| call.overlaps).collect::<Vec<_>>(), [0, 2, 1, 0, 1, 0, 2, 1, 0]);
}

#[test]
fn arguments_are_kept_for_the_guard_to_judge() {
    for (given, expected) in [
        (json!(""), "{}"),
        (json!({"a": 1}), r#"{"a":1}"#),
        (json!(r#"{"a": 9007199254740993, "a": 2}"#), r#"{"a":9007199254740993,"a":2}"#),
        (json!("{\"a\": "), r#""{\"a\": ""#),
        (json!("null"), r#""null""#),
        (Json::Null, "null"),
    ] {
        let read = trace(&json!([{"role": "assistant", "function_call": {"name": "t", "arguments": given}}]));
        assert_eq!(read.calls[0].args.to_string(), expected);
    }
}

#[test]
fn later_words_join_the_request_from_then_on() {
    let read = trace(&json!([
        user("a"),
        user("b"),
        reply(&[("1", "t")]),
        answer("1", "r"),
        user("c"),
        user("d"),
        reply(&[("2", "t")])
    ]));
    assert_eq!(read.request, "a\nb");
    assert_eq!(calls(&read), [r#"t {} -> "r""#, "[c\nd] t {} -> unknown"]);
}

#[test]
fn each_list_is_a_run_and_one_with_a_gap_is_not_given() {
    assert_eq!(traces(&json!([[user("a")], [user("b")]])).len(), 2);
    assert_eq!(requests(format!("[{}]\n[{}]", user("a"), user("b"))), ["a", "b"]);
    assert_eq!(requests(format!("{}\n{}", user("a"), user("b"))), ["a\nb"]);
    assert_has(&error(format!("{}\n{{\"role\": \"assis\n{}", user("a"), user("b"))), "f:2: invalid JSON");
    assert_eq!(requests(json!({"messages": json!([user("a").to_string()]).to_string()}).to_string()), ["a"]);
}

#[test]
fn a_broken_list_does_not_take_the_next_with_it() {
    let found = requests(format!("[{}]\n[{{\"role\n[{}]", user("a"), user("b")));
    assert_eq!((found.len(), found[0].as_str(), found[2].as_str()), (3, "a", "b"));
}

#[test]
fn a_record_with_a_trace_id_and_its_response_beside_is_a_body() {
    let response = json!({"choices": [{"message": reply(&[("1", "t")])}]});
    let logged = json!({"trace_id": "t", "start_time": 1, "messages": [user("a")], "response": response});
    assert_eq!(calls(&trace(&logged)), ["t {} -> unknown"]);
}

#[test]
fn calls_in_an_unknown_form_are_refused_and_not_lost() {
    for message in [
        json!({"role": "model", "parts": [{"functionCall": {"name": "pay"}}]}),
        json!({"role": "assistant", "content": [{"toolUse": {"name": "pay"}}]}),
        json!({"role": "assistant", "content": [{"type": "tool-call", "toolName": "pay"}]}),
    ] {
        assert_has(&error(json!([user("a"), message]).to_string()), "may hold tool calls");
    }
    let reader = Reader { format: Some(Format::Anthropic), reference_from: None };
    let read = reader.read_bytes("f", json!([reply(&[("1", "t")])]).to_string().as_bytes()).remove(0);
    assert_has(&read.unwrap_err().cause, "`openai-chat`, not `anthropic`");
}

#[test]
fn tau2_leaves_out_what_the_user_called() {
    let call = |name: &str, by: &str| json!([{"id": name, "name": name, "arguments": {}, "requestor": by}]);
    let read = trace(
        &json!({"tasks": [], "simulations": [{"task_id": "a/b", "reward_info": {"reward": 1.0}, "messages": [
            {"role": "user", "content": "help"},
            {"role": "assistant", "tool_calls": call("suspend", "assistant")},
            {"role": "tool", "id": "suspend", "content": "no", "requestor": "assistant", "error": true},
            {"role": "assistant", "tool_calls": call("resume", "assistant")},
            {"role": "user", "content": null, "tool_calls": call("reboot", "user")},
            {"role": "tool", "id": "reboot", "content": "rebooted", "requestor": "user", "error": false},
        ]}]}),
    );
    assert_eq!(calls(&read), ["suspend {} -> error no", "resume {} -> unknown"]);
    assert_eq!((read.reference.as_deref(), &read.labels["success"]), (Some("task_a_b"), &true.into()));
}
