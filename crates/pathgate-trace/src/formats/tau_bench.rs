//! Runs in the results of tau-bench (`traj`) and tau2-bench (`messages`).

use pathgate::{Labels, Trace};

use super::{content, openai_chat};
use crate::{
    conversation::{self, Turn, outcome},
    json::Json,
};

pub(crate) fn is_run(json: Json) -> bool {
    json.has("task_id") && (json.has("traj") || json.has("termination_reason") || json.has("reward_info"))
}

pub(crate) fn has_runs(json: Json) -> bool {
    is_run(json) || json.get("simulations").is_list()
}

/// The name that `import` gives the task's reference. In an id, `/` would mean a folder.
pub(crate) fn reference_name(task_id: &str) -> String {
    format!("task_{}", task_id.replace('/', "_"))
}

pub(super) fn read(run: Json) -> Result<Trace, String> {
    let messages = run.any(&["traj", "messages"]);
    if !messages.first().exists() && run.get("ticks").first().exists() {
        return Err("a voice run has `ticks` in place of `messages`, and cannot be read".into());
    }
    let mut turns = Vec::new();
    for message in messages.items() {
        match message.get("role").str() {
            "tool" if message.has("tool_messages") => {
                turns.extend(message.get("tool_messages").items().filter_map(answer))
            }
            "tool" => turns.extend(answer(message)),
            // This takes only the words of a user's message, so the user's own calls are left out.
            _ => openai_chat::read(message, &mut turns)?,
        }
    }
    let header = Trace {
        reference: Some(reference_name(run.get("task_id").str())),
        labels: labels(run),
        ..Trace::default()
    };
    Ok(conversation::trace_of(header, turns))
}

fn answer(message: Json) -> Option<Turn> {
    let result = content::result(message.get("content"));
    let failed = match message.get("error") {
        flag if flag.exists() => flag.is_true(),
        _ => result
            .as_str()
            .is_some_and(|text| text.starts_with("Error") || text.starts_with("Unknown action")),
    };
    let id = message.any(&["tool_call_id", "id"]).text();
    (message.get("requestor").str() != "user").then(|| Turn::Outcome { id, outcome: outcome(result, failed) })
}

fn labels(run: Json) -> Labels {
    let mut labels = Labels::new();
    let reward = run.get("reward").or(run.get("reward_info").get("reward"));
    if run.get("info").get("error").exists() || run.get("termination_reason").str() == "infrastructure_error"
    {
        labels.insert("error".into(), true.into());
    } else if let Ok(reward) = reward.str().parse::<f64>() {
        labels.insert("success".into(), ((reward - 1.0).abs() <= 1e-6).into());
    }
    if run.get("trial").exists() {
        labels.insert("trial".into(), run.get("trial").value());
    }
    labels
}
