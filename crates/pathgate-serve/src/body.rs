//! Reading a request's path, query and JSON body, within the limits. Each failure is a `Failure`.

use axum::body::{Body, HttpBody};
use axum::extract::{self, FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use http_body_util::BodyExt;
use serde::de::DeserializeOwned;
use tokio::sync::SemaphorePermit;

use crate::failure::Failure;
use crate::limits;
use crate::service::Shared;

/// Larger bodies are parsed off the threads that serve connections.
const SMALL_BYTES: usize = 256 << 10;

pub struct Path<T>(pub T);

pub struct Query<T>(pub T);

/// Any content type will do: a token in a header already keeps other sites out.
/// The permit is the body's share of memory, and is held until the reply.
pub struct Json<T>(pub T, pub SemaphorePermit<'static>);

impl<T: DeserializeOwned + Send> FromRequestParts<Shared> for Path<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, service: &Shared) -> Result<Self, Failure> {
        Ok(Self(extract::Path::from_request_parts(parts, service).await?.0))
    }
}

impl<T: DeserializeOwned> FromRequestParts<Shared> for Query<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &Shared) -> Result<Self, Failure> {
        Ok(Self(extract::Query::try_from_uri(&parts.uri)?.0))
    }
}

impl<T: DeserializeOwned> FromRequest<Shared> for Json<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, &service: &Shared) -> Result<Self, Failure> {
        let sent_unasked = !request.headers().contains_key(header::EXPECT);
        let mut body = request.into_body();
        let late = |_| Failure::new(StatusCode::REQUEST_TIMEOUT, "the body did not arrive in time");
        let read = tokio::time::timeout(limits::ARRIVAL, read(&mut body, service)).await.map_err(late)?;
        let (bytes, memory) = read.inspect_err(|_| {
            if sent_unasked {
                tokio::spawn(tokio::time::timeout(limits::ARRIVAL, discard(body)));
            }
        })?;
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        if !json.trim_ascii_start().starts_with(b"{") {
            return Err(Failure::bad_request("the body must be a JSON object"));
        }
        let parse = || serde_json::from_slice(json);
        let parsed = if json.len() < SMALL_BYTES { parse() } else { tokio::task::block_in_place(parse) };
        Ok(Self(parsed.map_err(|error| Failure::bad_request(format!("bad body: {error}")))?, memory))
    }
}

async fn read(body: &mut Body, service: Shared) -> Result<(Vec<u8>, SemaphorePermit<'static>), Failure> {
    let reserve =
        |bytes: usize| service.body_bytes.try_acquire_many(bytes as u32).map_err(|_| Failure::overloaded());
    let (mut bytes, mut memory) = (Vec::new(), reserve(0)?);
    let mut expected = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
    while expected <= limits::BODY_BYTES {
        let Some(frame) = body.frame().await else { return Ok((bytes, memory)) };
        if let Ok(data) = frame.map_err(Failure::bad_request)?.into_data() {
            memory.merge(reserve(data.len())?);
            bytes.extend_from_slice(&data);
            expected = bytes.len();
        }
    }
    let limit = limits::BODY_BYTES >> 20;
    Err(Failure::new(StatusCode::PAYLOAD_TOO_LARGE, format!("a body may hold at most {limit} MiB")))
}

/// A client that is cut off while it sends would never read the refusal.
async fn discard(body: Body) {
    let mut body = http_body_util::Limited::new(body, 4 * limits::BODY_BYTES);
    while let Some(Ok(_)) = body.frame().await {}
}
