//! Starting a run, adding to its request, and looking at it.

use axum::extract::State;
use pathgate::{Level, Mode, Start, Status, Trace, Value};
use pathgate_report::ComparisonRow;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Reply, views};
use crate::body::{Json, Path};
use crate::failure::Failure;
use crate::journal::Line;
use crate::service::Shared;
use crate::tokens::{Either, Host};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRun {
    /// Without one, every write is asked about.
    reference: Option<String>,
    /// The user's own words, without quoted documents.
    request: Option<String>,
    #[serde(default)]
    #[schema(value_type = Option<Object>)]
    params: Value,
    /// A name for the run. If a run has it and the same task, that run is resumed.
    id: Option<String>,
    #[serde(default)]
    #[schema(schema_with = views::levels)]
    level: Level,
    #[serde(default)]
    #[schema(schema_with = views::modes)]
    mode: Mode,
}

#[derive(Serialize, ToSchema)]
pub struct StartedRun {
    id: String,
}

/// Start a run.
#[utoipa::path(post, path = "/v1/runs", request_body = NewRun, security(("host" = [])), responses(
    (status = 200, description = "The run is in the event log.", body = StartedRun),
    (status = "default", description = "There is no run.", body = Failure),
))]
pub async fn start_run(
    _: Host,
    State(service): State<Shared>,
    Json(new, _memory): Json<NewRun>,
) -> Reply<StartedRun> {
    let NewRun { reference, request, params, id, level, mode } = new;
    let start =
        Start { reference: reference.clone(), request: request.unwrap_or_default(), params, level, mode };
    let run = service.store.start(id.as_deref(), &service.rules(), start).await?;
    service.metrics.runs.add(1);
    service.journal.add(Line::RunStarted { run: run.id(), reference: reference.as_deref() });
    Ok(StartedRun { id: run.id().into() }.into())
}

/// How the run so far compares with its reference.
#[derive(Serialize, ToSchema)]
pub struct RunSummary {
    #[schema(schema_with = views::statuses, required)]
    status: Status,
    #[serde(flatten)]
    comparison: ComparisonRow,
}

/// Compare a run with its reference.
#[utoipa::path(get, path = "/v1/runs/{run}", params(("run" = String, Path)),
    security(("host" = []), ("approver" = [])), responses(
    (status = 200, description = "The run so far.", body = RunSummary),
    (status = "default", description = "A failure.", body = Failure),
))]
pub async fn get_run(_: Either, State(service): State<Shared>, Path(id): Path<String>) -> Reply<RunSummary> {
    let summary = service.store.run(&id).read(|guard| guard.finish()).await?;
    Ok(RunSummary { status: summary.status, comparison: summary.comparison.into() }.into())
}

/// Get a run as a native trace, which `pathgate replay` reads.
#[utoipa::path(get, path = "/v1/runs/{run}/trace", params(("run" = String, Path)),
    security(("host" = []), ("approver" = [])), responses(
    (status = 200, description = "The run so far, with arguments and results.", body = Object),
    (status = "default", description = "A failure.", body = Failure),
))]
pub async fn get_trace(_: Either, State(service): State<Shared>, Path(id): Path<String>) -> Reply<Trace> {
    Ok(service.store.run(&id).read(|guard| guard.trace()).await?.into())
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Said {
    /// The user's own words.
    text: String,
}

#[derive(Serialize, ToSchema)]
pub struct Done {}

/// Add to the request, when the user speaks again.
#[utoipa::path(post, path = "/v1/runs/{run}/request", params(("run" = String, Path)), request_body = Said,
    security(("host" = [])), responses(
    (status = 200, description = "It is in the event log.", body = Done),
    (status = "default", description = "A failure.", body = Failure),
))]
pub async fn add_request(
    _: Host,
    State(service): State<Shared>,
    Path(id): Path<String>,
    Json(said, _memory): Json<Said>,
) -> Reply<Done> {
    service.store.run(&id).add_request(&said.text).await?;
    Ok(Done {}.into())
}
