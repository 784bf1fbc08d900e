//! The approvals page. It shows attackers' text to the one person whose click matters, so it runs no script.
//!
//! People sign in with HTTP Basic. A browser keeps that to one origin, whereas it would send a cookie to every port
//! of the host. It also sends it with other sites' forms, so each form carries a proof that only this page can show.

use askama::Template;
use axum::Router;
use axum::extract::{DefaultBodyLimit, Form, FromRequestParts, State};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use base64::prelude::{BASE64_STANDARD, Engine};
use pathgate::{Value, printable};
use pathgate_store::{Millis, OpenRun};
use serde::Deserialize;

use crate::api::WaitingCall;
use crate::body::Query;
use crate::failure::Failure;
use crate::limits;
use crate::service::{Shared, approver_name};
use crate::tokens::credentials;

/// A call with more text than this is shown, and answered, only on a page of its own.
const LISTED_BYTES: usize = 8 << 10;
const FORM_BYTES: usize = 4 << 10;
const SIGN_IN: &str = "Sign in with your name, and the approver's token as the password.";
const HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; style-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    ),
    ("x-frame-options", "DENY"),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-opener-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("cache-control", "no-store"),
];

pub fn routes() -> Router<Shared> {
    let style = async || ([(header::CONTENT_TYPE, "text/css")], include_str!("../templates/approvals.css"));
    Router::new()
        .route("/", get(async || Redirect::to("approvals")))
        .route("/approvals", get(show).post(answer).layer(DefaultBodyLimit::max(FORM_BYTES)))
        .route("/approvals.css", get(style))
        .layer(axum::middleware::map_response(async |response: Response| (HEADERS, response)))
}

#[derive(Template)]
#[template(path = "approvals.html")]
struct Page {
    person: String,
    notice: Option<&'static str>,
    cards: Vec<Card>,
    is_list: bool,
    may_be_more: bool,
}

struct Card {
    call: WaitingCall,
    arguments: Vec<(String, String)>,
    is_too_long: bool,
    time_left: String,
    proof: String,
}

/// What came of an answer. The address carries one of these words and no text, so a link cannot put words on the page.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Notice {
    Approved,
    Refused,
    StepGone,
    TooLate,
}

impl Notice {
    fn word_and_text(self) -> (&'static str, &'static str) {
        match self {
            Self::Approved => ("approved", "Approved. The call may run."),
            Self::Refused => ("refused", "Refused. The call will not run."),
            Self::StepGone => ("step_gone", "The call will not run: another call has used its step."),
            Self::TooLate => {
                ("too_late", "Nothing was changed: that call had been answered, or had expired.")
            }
        }
    }
}

#[derive(Deserialize)]
struct Wanted {
    run: Option<String>,
    call: Option<usize>,
    notice: Option<Notice>,
}

async fn show(
    Person(person): Person,
    State(service): State<Shared>,
    Query(wanted): Query<Wanted>,
) -> Result<Html<String>, Trouble> {
    let (cards, is_list) = match wanted.run.zip(wanted.call) {
        Some((id, call)) => {
            let card =
                service.with_run(&id.clone(), move |run| Ok(card(service, &id, run, call, usize::MAX)));
            (Vec::from_iter(card.await?), false)
        }
        None => {
            (service.waiting(move |id, run, call| card(service, id, run, call, LISTED_BYTES)).await?, true)
        }
    };
    let notice = wanted.notice.map(|notice| notice.word_and_text().1);
    let page = Page { person, notice, is_list, may_be_more: cards.len() == limits::LISTED_ASKS, cards };
    Ok(Html(page.render().map_err(|error| Failure::new(StatusCode::INTERNAL_SERVER_ERROR, error))?))
}

#[derive(Deserialize)]
struct Answer {
    run: String,
    call: usize,
    approve: bool,
    proof: String,
}

async fn answer(
    Person(person): Person,
    State(service): State<Shared>,
    Form(form): Form<Answer>,
) -> Result<Redirect, Trouble> {
    let Answer { run: id, call, approve, proof } = form;
    let (run_id, by) = (id.clone(), person.clone());
    let answered = service.with_run(&id, move |run| {
        let Some(expires) = run.expiry_of(call) else { return Ok(Notice::TooLate) };
        if !service.approver_token.has_signed(&subject(&run_id, call, expires), &proof) {
            return Err(not_from_the_page());
        }
        Ok(match (approve, run.answer(call, approve, &by)?.decision.may_run) {
            (true, true) => Notice::Approved,
            (true, false) => Notice::StepGone,
            (false, _) => Notice::Refused,
        })
    });
    let notice = answered.await?;
    if !matches!(notice, Notice::TooLate) {
        service.count_answer(&id, call, approve, &person);
    }
    Ok(Redirect::to(&format!("approvals?notice={}", notice.word_and_text().0)))
}

fn card(service: Shared, id: &str, run: &OpenRun, call: usize, room: usize) -> Option<Card> {
    let (mut waiting, expires) = (WaitingCall::new(id, run, call)?, run.expiry_of(call)?);
    let arguments = waiting.args.entries().iter().map(|(name, value)| match value {
        Value::Text(text) if !text.is_empty() => (name.to_string(), text.to_string()),
        other => (name.to_string(), other.to_string()),
    });
    let mut arguments: Vec<_> = arguments.collect();
    let bytes = arguments.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>();
    let is_too_long = bytes + waiting.request.len() > room;
    if is_too_long {
        (arguments, waiting.request) = Default::default();
    }
    let time_left = match (expires - pathgate_store::now()) / 1000 {
        seconds @ ..120 => format!("{} s", seconds.max(0)),
        seconds @ ..7200 => format!("{} min", seconds / 60),
        seconds => format!("{} h", seconds / 3600),
    };
    let proof = service.approver_token.sign(&subject(id, call, expires));
    Some(Card { call: waiting, arguments, is_too_long, time_left, proof })
}

/// What a form's proof is about. The time tells a run from a pruned one of the same name.
fn subject(run: &str, call: usize, expires: Millis) -> String {
    format!("answer {call} {expires} {run}")
}

/// Keeps line breaks, and spells out what would hide or reorder text. The template escapes the HTML.
fn visible(text: &str) -> String {
    text.split('\n').map(printable).collect::<Vec<_>>().join("\n")
}

/// The name of someone who has the approver's token, and did not come by way of another site.
struct Person(String);

impl FromRequestParts<Shared> for Person {
    type Rejection = Trouble;

    async fn from_request_parts(parts: &mut Parts, &service: &Shared) -> Result<Self, Trouble> {
        if !has_known_host(&parts.headers, &service.page_hosts) {
            let advice =
                "This page is not served under that name. To allow it, start with `--page-host NAME`.";
            return Err(Failure::new(StatusCode::FORBIDDEN, advice).into());
        }
        if parts.method == Method::POST
            && parts.headers.get("sec-fetch-site").is_some_and(|site| site != "same-origin")
        {
            return Err(not_from_the_page().into());
        }
        let basic = credentials(&parts.headers, "Basic").and_then(|basic| BASE64_STANDARD.decode(basic).ok());
        let basic = basic.and_then(|basic| String::from_utf8(basic).ok());
        let bearer = credentials(&parts.headers, "Bearer").map(|token| ("", token));
        match basic.as_deref().and_then(|basic| basic.split_once(':')).or(bearer) {
            Some((name, token)) if service.approver_token.is(token.trim().as_bytes()) => {
                Ok(Self(approver_name(Some(name))?))
            }
            _ => Err(Failure::new(StatusCode::UNAUTHORIZED, SIGN_IN).into()),
        }
    }
}

/// Another site can point a name of its own at this address, and would then be the page's origin.
fn has_known_host(headers: &HeaderMap, known: &[String]) -> bool {
    let authority = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    authority.is_some_and(|authority| {
        let host = authority.host();
        host.trim_matches(['[', ']']).parse::<std::net::IpAddr>().is_ok()
            || known
                .iter()
                .map(String::as_str)
                .chain(["localhost"])
                .any(|name| name.eq_ignore_ascii_case(host))
    })
}

fn not_from_the_page() -> Failure {
    Failure::new(
        StatusCode::FORBIDDEN,
        "Nothing was changed: this answer did not come from the approvals page.",
    )
}

/// A failure in plain text, for a person.
struct Trouble(Failure);

impl From<Failure> for Trouble {
    fn from(failure: Failure) -> Self {
        Self(failure)
    }
}

impl IntoResponse for Trouble {
    fn into_response(self) -> Response {
        let Failure { status, error } = self.0;
        let challenge = [(header::WWW_AUTHENTICATE, r#"Basic realm="pathgate approvals", charset="UTF-8""#)];
        (status, (status == StatusCode::UNAUTHORIZED).then_some(challenge), error).into_response()
    }
}
