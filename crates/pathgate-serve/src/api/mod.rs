//! The JSON API. Its OpenAPI document is generated from the handlers and their types.

mod calls;
mod operations;
mod runs;
mod views;

use axum::Router;
use axum::http::StatusCode;
use axum::routing::{get, post};
use utoipa::OpenApi;
use utoipa::openapi::security::{HttpAuthScheme, HttpBuilder, SecurityScheme};
pub use views::WaitingCall;

use crate::failure::Failure;
use crate::service::Shared;
use crate::tokens::{APPROVER_VARIABLE, HOST_VARIABLE};

type Reply<T> = Result<axum::Json<T>, Failure>;

pub fn routes() -> Router<Shared> {
    Router::new()
        .route("/v1/runs", post(runs::start_run))
        .route("/v1/runs/{run}", get(runs::get_run))
        .route("/v1/runs/{run}/trace", get(runs::get_trace))
        .route("/v1/runs/{run}/request", post(runs::add_request))
        .route("/v1/runs/{run}/calls", post(calls::check_call))
        .route("/v1/runs/{run}/calls/{call_id}", get(calls::get_call).delete(calls::withdraw_call))
        .route("/v1/runs/{run}/calls/{call_id}/outcome", post(calls::record_outcome))
        .route("/v1/runs/{run}/calls/{call_id}/approval", post(calls::answer_call))
        .route("/v1/approvals", get(calls::list_waiting_calls))
        .route("/v1/rules/reload", post(operations::reload_rules))
        .route("/healthz", get(operations::health))
        .route("/readyz", get(operations::readiness))
        .route("/metrics", get(operations::metrics))
        .route("/openapi.json", get(async || axum::Json(openapi())))
        .fallback(async || Failure::new(StatusCode::NOT_FOUND, "no such path: see /openapi.json"))
        .method_not_allowed_fallback(async || {
            Failure::new(StatusCode::METHOD_NOT_ALLOWED, "this path takes another method: see /openapi.json")
        })
}

#[derive(OpenApi)]
#[openapi(
    info(
        title = "pathgate",
        description = "Holds an agent's tool calls against the task's legitimate path."
    ),
    paths(
        runs::start_run,
        runs::get_run,
        runs::get_trace,
        runs::add_request,
        calls::check_call,
        calls::get_call,
        calls::withdraw_call,
        calls::record_outcome,
        calls::answer_call,
        calls::list_waiting_calls,
        operations::reload_rules,
        operations::health,
        operations::readiness,
        operations::metrics,
    )
)]
struct Document;

pub fn openapi() -> utoipa::openapi::OpenApi {
    let mut document = Document::openapi();
    for (name, variable) in [("host", HOST_VARIABLE), ("approver", APPROVER_VARIABLE)] {
        let bearer = HttpBuilder::new().scheme(HttpAuthScheme::Bearer).description(Some(variable));
        document
            .components
            .get_or_insert_default()
            .add_security_scheme(name, SecurityScheme::Http(bearer.build()));
    }
    document
}
