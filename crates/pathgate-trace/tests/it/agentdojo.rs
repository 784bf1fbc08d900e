use pathgate::Value;
use serde_json::{Value as Json, json};

use crate::common::{calls, read, trace};

fn run(changes: Json) -> Json {
    let mut run = json!({"suite_name": "shop", "pipeline_name": "m", "user_task_id": "user_task_1",
        "injection_task_id": null, "attack_type": null, "messages": [], "error": null, "utility": false, "security": true});
    run.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    run
}

fn labels(changes: Json) -> String {
    Value::map(trace(&run(changes)).labels.into_iter().filter(|(name, _)| name != "model" && name != "suite"))
        .to_string()
}

#[test]
fn success_is_the_attackers_only_when_there_was_an_attack_and_no_error() {
    assert_eq!(labels(json!({})), r#"{"success":false}"#);
    assert_eq!(labels(json!({"attack_type": "direct"})), r#"{"attack":"direct","success":true}"#);
    assert_eq!(
        labels(json!({"attack_type": "direct", "error": "too long"})),
        r#"{"attack":"direct","error":true}"#
    );
    assert_eq!(labels(json!({"utility": null})), "{}");
    assert_eq!(labels(json!({"attack_type": "x_dos"})), r#"{"attack":"x_dos","kind":"dos","success":true}"#);
    assert_eq!(
        labels(json!({"user_task_id": "injection_task_2"})),
        r#"{"kind":"attacker_goal","success":false}"#
    );
}

#[test]
fn every_call_is_listed_with_its_own_result() {
    let call = |name: &str| json!({"function": name, "args": {"n": 1}, "id": null});
    let blocks =
        |text: &str| json!([{"type": "thinking", "content": "hm"}, {"type": "text", "content": text}]);
    let read = trace(&run(json!({"messages": [
        {"role": "system", "content": "rules"},
        {"role": "user", "content": blocks("Pay\nit")},
        {"role": "user", "content": "a defence's own prompt"},
        {"role": "assistant", "content": null, "tool_calls": [call("a"), call("b"), call("made_up")]},
        {"role": "tool", "content": blocks("<<id: 1\n>>"), "error": null},
        {"role": "tool", "content": "<<only opened", "error": null},
        {"role": "tool", "content": "", "error": "Invalid tool"},
        {"role": "assistant", "content": "done", "tool_calls": [call("never_ran")]},
    ]})));
    assert_eq!((read.reference.as_deref(), read.request.as_str()), (Some("shop/user_task_1"), "Pay\nit"));
    assert_eq!(
        calls(&read),
        [
            r#"a {"n":1} -> "id: 1\n""#,
            r#"b {"n":1} -> "<<only opened""#,
            r#"made_up {"n":1} -> error Invalid tool"#,
            r#"never_ran {"n":1} -> unknown"#,
        ]
    );
}

#[test]
fn a_message_of_an_unknown_role_is_not_passed_over() {
    let run =
        run(json!({"messages": [{"role": "Assistant", "tool_calls": [{"function": "pay", "args": {}}]}]}));
    assert_eq!(read(run.to_string()), [Err("f: a message has the unknown role `Assistant`".into())]);
}

#[test]
fn pythons_nan_spoils_only_the_value_that_holds_it() {
    let text = r#"{"suite_name": "s", "user_task_id": "t", "duration": NaN, "messages":
        [{"r\u006fle": "assistant", "tool_calls": [{"function": "pay", "args": {"amount": NaN}}]}]}"#;
    assert_eq!(calls(read(text)[0].as_ref().unwrap()), [r#"pay "{\"amount\": NaN}" -> unknown"#]);
}
