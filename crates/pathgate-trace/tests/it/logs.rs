use serde_json::{Value as Json, json};

use crate::{
    common::{assert_has, calls, error, trace, traces},
    messages::{answer, reply, user},
};

fn exchange(history: &[Json], message: Json) -> Json {
    json!({"request": {"messages": history}, "response": {"choices": [{"message": message}]}})
}

#[test]
fn mixed_conversations_come_apart_even_when_they_begin_alike() {
    let log = json!([
        exchange(&[user("same")], reply(&[("", "a")])),
        exchange(&[user("same")], reply(&[("", "b")])),
        exchange(&[user("same")], reply(&[])),
        exchange(&[user("same")], reply(&[])),
        {"request": {"messages": [user("same"), reply(&[("9", "b")]), answer("9", "B")]}, "response": {"error": "busy"}},
        exchange(&[user("same"), reply(&[("9", "b")]), answer("9", "B")], reply(&[("", "c")])),
        exchange(&[user("same"), reply(&[("8", "a")]), answer("8", "A")], reply(&[])),
    ]);
    let found: Vec<_> = traces(&log).iter().map(|trace| calls(trace).join("; ")).collect();
    assert_eq!(found, [r#"a {} -> "A""#, r#"b {} -> "B"; c {} -> unknown"#, "", ""]);
}

#[test]
fn history_that_the_provider_holds_is_followed_or_missed_aloud() {
    let call = |id: &str| json!([{"type": "function_call", "id": "item", "call_id": id, "name": id, "arguments": "{}"}]);
    let output = json!([{"type": "function_call_output", "call_id": "a", "output": "A"}]);
    for (first, second) in [("unrelated", "previous_response_id"), ("conversation", "conversation")] {
        let later = json!({"request": {second: "r1", "input": output}, "response": {"id": "r2", "output": call("b")}});
        let log = json!([{"request": {first: "r1", "model": "m", "input": "go"}, "response": {"id": "r1", "output": call("a")}}, later]);
        assert_eq!(calls(&trace(&log)), [r#"a {} -> "A""#, "b {} -> unknown"]);
    }
    let body = json!({"previous_response_id": "r0", "input": output});
    assert_has(&error(json!({"request": body}).to_string()), "the response `r0`");
    assert_has(&error(body.to_string()), "hides the earlier turns");
}

#[test]
fn a_body_may_be_logged_as_text() {
    let (request, response) =
        (json!({"messages": [user("a")]}), json!({"choices": [{"message": reply(&[("1", "t")])}]}));
    let logged =
        |response: String| json!({"request": {"body": request.to_string()}, "response": {"body": response}});
    assert_eq!(calls(&trace(&logged(response.to_string()))), ["t {} -> unknown"]);
    assert_has(&error(logged("data: {}\n\n".into()).to_string()), "a stream of events");
}
