//! The reply to a request that failed.

use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use pathgate_store::Error;
use serde::Serialize;
use utoipa::ToSchema;

/// The call that the request was about must not run.
#[derive(Debug, Serialize, ToSchema)]
pub struct Failure {
    #[serde(skip)]
    pub status: StatusCode,
    /// The cause, in a line.
    pub error: String,
}

impl Failure {
    pub fn new(status: StatusCode, error: impl ToString) -> Self {
        Self { status, error: error.to_string() }
    }

    pub fn bad_request(error: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, error)
    }

    pub fn overloaded() -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "the service is overloaded")
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let mut response = (self.status, axum::Json(&self)).into_response();
        let (name, value) = match self.status {
            StatusCode::UNAUTHORIZED => (header::WWW_AUTHENTICATE, "Bearer"),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => (header::RETRY_AFTER, "1"),
            _ => return response,
        };
        response.headers_mut().insert(name, HeaderValue::from_static(value));
        response
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Start(_) | Error::BadName => StatusCode::BAD_REQUEST,
            Error::UnknownRun(_) => StatusCode::NOT_FOUND,
            Error::Call(_) | Error::OtherTask(..) => StatusCode::CONFLICT,
            Error::RunFull(_) => StatusCode::PAYLOAD_TOO_LARGE,
            Error::Overloaded | Error::Unusable(_) | Error::Unavailable(_) => StatusCode::SERVICE_UNAVAILABLE,
            Error::Unreadable(_) | Error::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, error)
    }
}

impl From<PathRejection> for Failure {
    fn from(rejection: PathRejection) -> Self {
        Self::bad_request(rejection.body_text())
    }
}

impl From<QueryRejection> for Failure {
    fn from(rejection: QueryRejection) -> Self {
        Self::bad_request(rejection.body_text())
    }
}
