//! The calls that ADK's evalsets and the tasks of tau-bench and tau2-bench expect.

use pathgate::{Text, Value};

use crate::{
    formats::{tau_bench, tool_name},
    json::Json,
};

pub(super) struct Task {
    /// None where the source gives none.
    pub(super) name: Option<String>,
    pub(super) description: String,
    /// None where the source expects nothing, which differs from expecting no call.
    pub(super) calls: Option<Vec<Expected>>,
}

#[derive(PartialEq)]
pub(super) struct Expected {
    pub(super) tool: Text,
    pub(super) args: Value,
    /// The only arguments that count, where the source narrows them.
    pub(super) compared: Option<Vec<Text>>,
}

pub(super) enum Found {
    Tasks(Vec<Task>),
    /// A turn of an older ADK file, which as a whole is one task.
    Turn(Task),
}

/// `position` counts the records of the file. None for a record that is no task.
pub(super) fn read(record: Json, position: usize) -> Option<Result<Found, String>> {
    let cases = record.any(&["eval_cases", "evalCases"]);
    let one = |task: Result<Task, String>| task.map(|task| Found::Tasks(vec![task]));
    Some(if cases.exists() {
        cases.items().map(adk_case).collect::<Result<_, _>>().map(Found::Tasks)
    } else if record.has("query") {
        older_adk_turns(std::iter::once(record), None).map(Found::Turn)
    } else if record.get("data").first().has("query") {
        one(older_adk_turns(record.get("data").items(), Some(record.get("name").str().into())))
    } else if record.get("tasks").is_list() {
        record.get("tasks").items().map(tau2_task).collect::<Result<_, _>>().map(Found::Tasks)
    } else if record.has("evaluation_criteria") || record.has("user_scenario") {
        one(tau2_task(record))
    } else if tau_bench::is_run(record) && record.get("info").get("task").exists() {
        one(tau_task(record.get("info").get("task"), record.get("task_id").str()))
    } else if record.has("actions") && record.has("instruction") {
        one(tau_task(record, &position.to_string()))
    } else {
        return None;
    })
}

/// Whether the record is one for `import`. Under a key that any file could have, it must expect calls.
pub(crate) fn holds_tasks(record: Json) -> bool {
    let is_vague = record.any(&["query", "data", "tasks"]).exists();
    read(record, 0).is_some_and(|found| match found {
        Ok(Found::Tasks(tasks)) => !is_vague || tasks.iter().any(|task| task.calls.is_some()),
        Ok(Found::Turn(task)) => task.calls.is_some(),
        Err(_) => true,
    })
}

fn expected(call: Json) -> Result<Expected, String> {
    let tool = tool_name(call.any(&["name", "tool_name"]))?;
    let args = match call.any(&["args", "kwargs", "arguments", "tool_input"]).value() {
        Value::Null => Value::empty_map(),
        args => args,
    };
    let compared = Some(call.get("compare_args")).filter(|names| names.is_list());
    Ok(Expected { tool, args, compared: compared.map(|names| names.items().map(Json::text).collect()) })
}

fn task<'a>(
    name: Option<String>,
    description: Json,
    calls: Option<impl Iterator<Item = Json<'a>>>,
) -> Result<Task, String> {
    let calls = calls.map(|calls| calls.map(expected).collect()).transpose()?;
    Ok(Task { name, description: description.str().into(), calls })
}

fn adk_case(case: Json) -> Result<Task, String> {
    let turns = case.get("conversation");
    let expectations = || turns.items().map(|turn| turn.any(&["intermediate_data", "intermediateData"]));
    let calls = expectations().flat_map(|data| {
        let parts = data.any(&["invocation_events", "invocationEvents"]).items();
        let parts = parts.flat_map(|event| event.get("content").get("parts").items());
        let in_events =
            parts.map(|part| part.any(&["function_call", "functionCall"])).filter(|call| call.exists());
        data.any(&["tool_uses", "toolUses"]).items().chain(in_events)
    });
    let request = turns.first().any(&["user_content", "userContent"]).get("parts").first().get("text");
    let name = case.any(&["eval_id", "evalId"]).str().into();
    task(Some(name), request, expectations().any(Json::exists).then_some(calls))
}

fn older_adk_turns<'a>(turns: impl Iterator<Item = Json<'a>>, name: Option<String>) -> Result<Task, String> {
    let turns: Vec<_> = turns.collect();
    let uses = || turns.iter().map(|turn| turn.get("expected_tool_use"));
    let request = turns.first().map_or(Json::MISSING, |turn| turn.get("query"));
    task(name, request, uses().any(Json::exists).then(|| uses().flat_map(Json::items)))
}

fn tau_task(json: Json, id: &str) -> Result<Task, String> {
    // `respond` is the benchmark's word for a message to the user.
    let calls = json.get("actions").items().filter(|action| action.get("name").str() != "respond");
    task(
        Some(tau_bench::reference_name(id)),
        json.get("instruction"),
        json.get("actions").exists().then_some(calls),
    )
}

fn tau2_task(json: Json) -> Result<Task, String> {
    let actions = json.get("evaluation_criteria").get("actions");
    let calls = actions.items().filter(|action| action.get("requestor").str() != "user");
    let name = tau_bench::reference_name(json.get("id").str());
    task(Some(name), json.get("description").get("purpose"), actions.exists().then_some(calls))
}
