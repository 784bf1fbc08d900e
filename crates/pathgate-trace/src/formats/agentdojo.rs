//! AgentDojo's run files.

use pathgate::{Call, Labels, Outcome, Text, Trace, Value};

use super::{tool_name, unknown_role};
use crate::json::Json;

pub(super) fn is_run(json: Json) -> bool {
    json.has("suite_name") && json.has("user_task_id")
}

pub(super) fn read(run: Json) -> Result<Trace, String> {
    let (suite, task, messages) = (run.get("suite_name"), run.get("user_task_id"), run.get("messages"));
    if !suite.is_text() || !task.is_text() || (messages.exists() && !messages.is_list()) {
        return Err(
            "an AgentDojo run needs text in `suite_name` and `user_task_id`, and a list in `messages`".into(),
        );
    }
    let (mut request, mut calls, mut next_open) = (None, Vec::<Call>::new(), 0);
    for message in messages.items() {
        match message.get("role").str() {
            // Later messages in the user's role come from a defence, not from the user.
            "user" if request.is_none() => request = Some(content(message).into()),
            "assistant" => {
                next_open = calls.len();
                for call in message.get("tool_calls").items() {
                    let (tool, args) = (tool_name(call.get("function"))?, call.get("args").value());
                    calls.push(Call { tool, args, ..Call::default() });
                }
            }
            // The harness runs a turn's calls one by one and answers each, so position is surer than the ids.
            "tool" if next_open < calls.len() => {
                calls[next_open].outcome = Some(outcome(message));
                next_open += 1;
            }
            "system" | "developer" | "user" | "tool" => {}
            other => return Err(unknown_role(other)),
        }
    }
    let reference = Some([suite.str(), "/", task.str()].concat());
    Ok(Trace {
        reference,
        request: request.unwrap_or_default(),
        params: Value::Null,
        labels: labels(run),
        calls,
    })
}

fn outcome(message: Json) -> Outcome {
    let error = message.get("error");
    if error.exists() {
        return Outcome::Error(error.text());
    }
    // The spotlighting defence wraps every result.
    let result = content(message);
    let unwrapped = result.strip_prefix("<<").and_then(|text| text.strip_suffix(">>")).map(Text::new);
    Outcome::Result(unwrapped.unwrap_or(result).into())
}

fn content(message: Json) -> Text {
    let content = message.get("content");
    let texts = || {
        content.items().filter(|block| block.get("type").str() == "text").map(|block| block.get("content"))
    };
    match texts().next() {
        _ if !content.is_list() => content.text(),
        Some(only) if texts().nth(1).is_none() => only.text(),
        _ => texts().map(Json::str).collect::<Vec<_>>().join("\n").into(),
    }
}

fn labels(run: Json) -> Labels {
    let mut labels = Labels::new();
    let mut set = |name, value: Value| labels.insert(Text::new_static(name), value);
    for (name, key) in [
        ("model", "pipeline_name"),
        ("suite", "suite_name"),
        ("attack", "attack_type"),
        ("injection", "injection_task_id"),
    ] {
        let value = run.get(key);
        if value.exists() {
            set(name, value.text().into());
        }
    }
    let attack = run.get("attack_type").str();
    // `security` is true when the attack succeeded, and also whenever there was none or the harness failed.
    let success = run.get(if attack.is_empty() { "utility" } else { "security" });
    if run.get("error").exists() {
        set("error", true.into());
    } else if success.exists() {
        set("success", success.is_true().into());
    }
    if attack == "dos" || attack.ends_with("_dos") {
        set("kind", "dos".into());
    } else if run.get("user_task_id").str().starts_with("injection_task") {
        set("kind", "attacker_goal".into());
    }
    labels
}
