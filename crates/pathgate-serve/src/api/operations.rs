//! What operators and their tools call.

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use serde::Serialize;
use utoipa::ToSchema;

use super::Reply;
use super::runs::Done;
use crate::failure::Failure;
use crate::metrics::Exposition;
use crate::service::Shared;
use crate::tokens::{Approver, Either};

/// Whether the process is alive.
#[utoipa::path(get, path = "/healthz", responses((status = 200, description = "It is.", body = Done)))]
pub async fn health() -> axum::Json<Done> {
    Done {}.into()
}

/// Whether this replica can make decisions.
#[utoipa::path(get, path = "/readyz", responses(
    (status = 200, description = "The event log answered when last tried.", body = Done),
    (status = 503, description = "It did not, or the replica is stopping.", body = Failure),
))]
pub async fn readiness(State(service): State<Shared>) -> Reply<Done> {
    let unready = || Failure::new(StatusCode::SERVICE_UNAVAILABLE, "the service is not ready");
    service.is_ready().then(|| Done {}.into()).ok_or_else(unready)
}

/// Prometheus metrics.
#[utoipa::path(get, path = "/metrics", security(("host" = []), ("approver" = [])), responses(
    (status = 200, description = "The text format.", body = String),
    (status = "default", description = "A failure.", body = Failure),
))]
pub async fn metrics(_: Either, State(service): State<Shared>) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], Exposition(service).to_string())
}

#[derive(Serialize, ToSchema)]
pub struct LoadedRules {
    digest: String,
}

/// Read this replica's rules again. Runs that have begun keep theirs.
#[utoipa::path(post, path = "/v1/rules/reload", security(("approver" = [])), responses(
    (status = 200, description = "New runs get these rules.", body = LoadedRules),
    (status = "default", description = "422 if they do not load. The old ones stay in force.", body = Failure),
))]
pub async fn reload_rules(_: Approver, State(service): State<Shared>) -> Reply<LoadedRules> {
    Ok(LoadedRules { digest: service.reload().await?.digest().into() }.into())
}
