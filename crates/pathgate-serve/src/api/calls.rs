//! Checking a call, answering it, waiting for the answer, and recording its outcome.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::http::StatusCode;
use pathgate::{Effect, Outcome, Text, Value, printable};
use pathgate_store::{OpenRun, Ruling};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use utoipa::{IntoParams, ToSchema};

use super::Reply;
use super::runs::Done;
use super::views::{DecisionView, WaitingCall};
use crate::body::{Json, Path, Query};
use crate::failure::Failure;
use crate::journal::Line;
use crate::limits;
use crate::service::{HOST, Shared, approver_name};
use crate::tokens::{Approver, Either, Host, random_text};

/// The answer may come through any replica, so a waiting host looks at the event log.
const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// A model writes the tool's name, and may put anything in it.
const LOGGED_NAME_BYTES: usize = 128;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct CallPath {
    run: String,
    /// Percent-encoded. It stands for the open call with this id, or else the last that had it.
    call_id: String,
}

impl CallPath {
    /// With `meant`, fails if the id has passed to another call.
    fn find(&self, run: &OpenRun, meant: Option<usize>) -> Result<usize, Failure> {
        let id = || printable(&self.call_id);
        match run.call_with_id(&self.call_id) {
            None => Err(Failure::new(StatusCode::NOT_FOUND, format!("the run has no call `{}`", id()))),
            Some(call) if meant.is_none_or(|meant| meant == call) => Ok(call),
            Some(_) => Err(Failure::new(StatusCode::CONFLICT, format!("`{}` now names another call", id()))),
        }
    }

    /// An error can give a write's step back, so it must not be one that was meant for another call with this id.
    fn find_failed(&self, run: &OpenRun, meant: Option<usize>) -> Result<usize, Failure> {
        let call = self.find(run, meant)?;
        let decision = run.guard().decision(call);
        let writes = decision.is_some_and(|decision| decision.may_run && decision.effect == Effect::Write);
        if writes && meant.is_none() && run.is_reused(&self.call_id) {
            let id = printable(&self.call_id);
            let cause =
                format!("`{id}` has named more than one call: send the decision's `call` with the error");
            return Err(Failure::new(StatusCode::CONFLICT, cause));
        }
        Ok(call)
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewCall {
    /// Until its outcome is recorded, the same id and arguments get the same decision, so a check is safe to repeat.
    /// Without one, the service makes one.
    call_id: Option<String>,
    #[schema(value_type = String)]
    tool: Text,
    #[serde(default = "Value::empty_map", deserialize_with = "value_or_text")]
    #[schema(value_type = Object)]
    args: Value,
}

/// Check a call, and reserve its step.
#[utoipa::path(post, path = "/v1/runs/{run}/calls", params(("run" = String, Path)), request_body = NewCall,
    security(("host" = [])), responses(
    (status = 200, description = "The decision, whatever its verdict. It is on disk.", body = DecisionView),
    (status = "default", description = "There is no decision, and the call must not run.", body = Failure),
))]
pub async fn check_call(
    _: Host,
    State(service): State<Shared>,
    Path(id): Path<String>,
    Json(NewCall { call_id, tool, args }, _memory): Json<NewCall>,
) -> Reply<DecisionView> {
    let began = Instant::now();
    let call_id = call_id.filter(|id| !id.is_empty()).map_or_else(random_text::<12>, Ok);
    let call_id = call_id.map_err(|error| Failure::new(StatusCode::INTERNAL_SERVER_ERROR, error))?;
    let name = tool.clone();
    let checked = service.with_run(&id, move |run| {
        let ruling = run.check(&name, args, Some(&call_id))?;
        Ok((ruling.decision, DecisionView::new(run, call_id, ruling)))
    });
    let (decision, view) = checked.await?;
    let took = began.elapsed();
    service.metrics.count_decision(&decision, took);
    service.journal.add(Line::Decision {
        run: &id,
        call: decision.call,
        tool: &printable(&tool[..tool.floor_char_boundary(LOGGED_NAME_BYTES)]),
        verdict: decision.verdict,
        code: decision.code,
        micros: took.as_micros() as u64,
    });
    Ok(view.into())
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Look {
    /// Seconds to wait while the call waits for a person, at most 300.
    wait: Option<f64>,
    /// The decision's `call`. The request fails if the id has passed to another call.
    call: Option<usize>,
}

/// Get a call's decision, perhaps waiting for a person's answer.
#[utoipa::path(get, path = "/v1/runs/{run}/calls/{call_id}", params(CallPath, Look),
    security(("host" = []), ("approver" = [])), responses(
    (status = 200, description = "The decision now. If it has `expires_at`, it still waits.", body = DecisionView),
    (status = "default", description = "A failure.", body = Failure),
))]
pub async fn get_call(
    admitted: Either,
    State(service): State<Shared>,
    Path(path): Path<CallPath>,
    Query(look): Query<Look>,
) -> Reply<DecisionView> {
    let wait = Duration::try_from_secs_f64(look.wait.unwrap_or(0.0));
    let wait = wait.map_err(|_| Failure::bad_request("`wait` must be a number of seconds"))?;
    let deadline = Instant::now() + wait.min(limits::WAIT);
    let (id, call_id) = (path.run.clone(), path.call_id.clone());
    let call = service.with_run(&id, move |run| path.find(run, look.call)).await?;
    let still_waits = || service.with_run(&id, move |run| Ok(run.expiry_of(call).is_some()));
    if !wait.is_zero() && still_waits().await? {
        let too_many =
            |_| Failure::new(StatusCode::TOO_MANY_REQUESTS, "too many hosts are waiting for answers");
        let _place = service.waiters.try_acquire().map_err(too_many)?;
        drop(admitted);
        while Instant::now() < deadline && !service.stopping.load(Ordering::Relaxed) && still_waits().await? {
            tokio::time::sleep_until(deadline.min(Instant::now() + POLL_INTERVAL).into()).await;
        }
    }
    let view = service.with_run(&id, move |run| {
        let decision = run.guard().decision(call).ok_or(pathgate_store::Error::Internal)?;
        Ok(DecisionView::new(run, call_id, Ruling { explanation: run.guard().explain(&decision), decision }))
    });
    Ok(view.await?.into())
}

/// Either `result` or `error`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewOutcome {
    /// What the tool returned: any JSON, or text, which is parsed as the catalogue says.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<serde_json::Value>)]
    result: Option<Value>,
    /// What the tool reported, if it failed. Null and false mean that it did not.
    #[serde(default, deserialize_with = "value_or_text")]
    #[schema(value_type = Option<serde_json::Value>)]
    error: Value,
    /// The decision's `call`. The request fails if the id has passed to another call.
    /// A write's error needs it if the id has named more than one call.
    call: Option<usize>,
}

/// Record a call's outcome. For a call that may not run, this only frees its id.
#[utoipa::path(post, path = "/v1/runs/{run}/calls/{call_id}/outcome", params(CallPath), request_body = NewOutcome,
    security(("host" = [])), responses(
    (status = 200, description = "It is in the event log.", body = Done),
    (status = "default", description = "A failure. 409 if the call has an outcome already. If the body of a \
        repeated read's outcome cannot be read, its result is recorded as unreadable.", body = Failure),
))]
pub async fn record_outcome(
    _: Host,
    State(service): State<Shared>,
    Path(path): Path<CallPath>,
    body: Result<Json<NewOutcome>, Failure>,
) -> Reply<Done> {
    let read = body.and_then(|Json(NewOutcome { result, error, call }, memory)| {
        let outcome = Outcome::from_fields(result, error).map_err(Failure::bad_request)?;
        Ok((outcome.ok_or_else(|| Failure::bad_request("give either `result` or `error`"))?, call, memory))
    });
    let (outcome, call, _memory) = match read {
        Ok(read) => read,
        Err(failure) if failure.status.is_client_error() => {
            return Err(service
                .with_run(&path.run, move |run| retire_stale(run, &path.call_id, failure))
                .await?);
        }
        Err(overload) => return Err(overload),
    };
    let find = if matches!(outcome, Outcome::Error(_)) { CallPath::find_failed } else { CallPath::find };
    service.with_run(&path.run.clone(), move |run| Ok(run.record(find(&path, run, call)?, outcome)?)).await?;
    Ok(Done {}.into())
}

/// An outcome that cannot be read may hold a newer result of an earlier read, which must not stay in force. So the
/// read gets a result with no fields. Any other call stays open, and its outcome can be sent again.
fn retire_stale(run: &mut OpenRun, call_id: &str, mut failure: Failure) -> Result<Failure, Failure> {
    if let Some(read) = run.guard().open_call(call_id).filter(|open| run.guard().is_reread(open.call)) {
        run.record(read.call, Outcome::Result(Value::unreadable(&failure.error)))?;
        failure.error += "; the call's result is recorded as unreadable, since it may replace an earlier one";
    }
    Ok(failure)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAnswer {
    approve: bool,
    /// Who answers, for the event log.
    by: Option<String>,
    /// The `call` that the person saw. The request fails if the id has passed to another call.
    call: Option<usize>,
}

/// Approve or refuse an ask.
#[utoipa::path(post, path = "/v1/runs/{run}/calls/{call_id}/approval", params(CallPath), request_body = NewAnswer,
    security(("approver" = [])), responses(
    (status = 200, description = "The new decision: a denial, too, if the step has gone.", body = DecisionView),
    (status = "default", description = "403 with the host's token, 409 if nothing waits.", body = Failure),
))]
pub async fn answer_call(
    _: Approver,
    State(service): State<Shared>,
    Path(path): Path<CallPath>,
    Json(new, _memory): Json<NewAnswer>,
) -> Reply<DecisionView> {
    answer(service, path, new.call, new.approve, approver_name(new.by.as_deref())?).await
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Meant {
    /// The decision's `call`. The request fails if the id has passed to another call.
    call: Option<usize>,
}

/// Withdraw an ask, when the host will not wait. It counts as a refusal.
#[utoipa::path(delete, path = "/v1/runs/{run}/calls/{call_id}", params(CallPath, Meant),
    security(("host" = [])), responses(
    (status = 200, description = "The new decision.", body = DecisionView),
    (status = "default", description = "A failure. 409 if the call does not wait.", body = Failure),
))]
pub async fn withdraw_call(
    _: Host,
    State(service): State<Shared>,
    Path(path): Path<CallPath>,
    Query(meant): Query<Meant>,
) -> Reply<DecisionView> {
    answer(service, path, meant.call, false, HOST.into()).await
}

#[derive(Serialize, ToSchema)]
pub struct WaitingCalls {
    /// The 100 that expire soonest.
    calls: Vec<WaitingCall>,
}

/// List the calls that wait for a person.
#[utoipa::path(get, path = "/v1/approvals", security(("approver" = [])), responses(
    (status = 200, description = "The calls of all replicas.", body = WaitingCalls),
    (status = "default", description = "A failure.", body = Failure),
))]
pub async fn list_waiting_calls(_: Approver, State(service): State<Shared>) -> Reply<WaitingCalls> {
    Ok(WaitingCalls { calls: service.waiting(WaitingCall::new).await? }.into())
}

async fn answer(
    service: Shared,
    path: CallPath,
    meant: Option<usize>,
    approve: bool,
    by: String,
) -> Reply<DecisionView> {
    let (id, name) = (path.run.clone(), by.clone());
    let answered = service.with_run(&id, move |run| {
        let call = path.find(run, meant)?;
        if run.expiry_of(call).is_none() {
            return Err(Failure::new(StatusCode::CONFLICT, "the call is not waiting for an answer"));
        }
        let ruling = run.answer(call, approve, &name)?;
        Ok(DecisionView::new(run, path.call_id, ruling))
    });
    let view = answered.await?;
    service.count_answer(&id, view.call, approve, &by);
    Ok(view.into())
}

/// JSON that no `Value` can hold reaches the guard as text. Such arguments are denied.
/// Such a result still replaces the read before it, which would stay in force if the request failed.
fn value_or_text<'de, D: Deserializer<'de>>(input: D) -> Result<Value, D::Error> {
    let json = <&RawValue>::deserialize(input)?.get();
    Ok(Value::from_json(json.as_bytes()).unwrap_or_else(|_| json.into()))
}

/// `"result": null` is a result.
fn present<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Value>, D::Error> {
    value_or_text(input).map(Some)
}
