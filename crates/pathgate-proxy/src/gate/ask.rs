//! Putting a question to the person, through elicitation.
//!
//! After a handshake the proxy sends a request and waits. A stateless client is told `input_required`, and
//! comes back with its answer and a random state, which is good once, and only for what was asked.

use std::fmt::Write;
use std::time::Instant;

use pathgate::{Explanation, Seen, Start, Text, Value, printable};
use pathgate_store::Run;
use serde_json::json;

use super::{Proxy, call::Call};
use crate::exchange::Exchange;
use crate::frame::Message;
use crate::json::Object;
use crate::peer::random_token;
use crate::session::Session;
use crate::{Error, limits};

const ELICIT: &str = "elicitation/create";
/// Sets our states apart from the servers'.
const STATE_PREFIX: &str = "pathgate:";
const INPUT_KEY: &str = "pathgate";
/// Arguments up to this length keep their order in a question. Longer ones follow.
const SHORT_LINE: usize = 200;

pub enum Subject {
    /// With its number in the run.
    Call(Call, usize),
    Task(Start),
}

pub struct Posed(Subject, Instant);

pub enum Answer {
    Given(bool),
    /// Send this reply. The answer comes with the client's next request.
    Later(Message),
    CannotAsk,
    /// Nobody is asked to approve what they cannot see in full.
    TooLong,
}

impl Session {
    pub(super) async fn ask(
        &self,
        exchange: &Exchange,
        text: &str,
        subject: Subject,
    ) -> Result<Answer, Error> {
        let Exchange { request, stream, cancel, .. } = exchange;
        if !self.peer.can_ask(request) {
            return Ok(Answer::CannotAsk);
        }
        if text.len() > limits::QUESTION_BYTES {
            return Ok(Answer::TooLong);
        }
        // A required field: some clients accept an empty form without showing it.
        let approve = json!({"type": "boolean", "title": "Allow", "default": false});
        let schema = json!({"type": "object", "properties": {"approve": approve}, "required": ["approve"]});
        let form = json!({"message": text, "requestedSchema": schema});
        if !request.is_stateless() {
            let reply = self.peer.ask(Message::request(ELICIT, Object::of(form)), stream, cancel).await;
            let given = reply.ok().and_then(|reply| reply.result());
            return Ok(Answer::Given(given.is_some_and(|given| approves(&given)) && !cancel.has_happened()));
        }
        let state = format!("{STATE_PREFIX}{}", random_token()?);
        self.proxy.questions.keep(&state, Posed(subject, Instant::now()));
        let result = json!({
            "resultType": "input_required",
            "inputRequests": {INPUT_KEY: {"method": ELICIT, "params": form}},
            "requestState": state,
        });
        Ok(Answer::Later(Message::success(request.id(), Object::of(result))))
    }
}

impl Proxy {
    /// The question of ours that a request answers, if any, and whether it approves. This uses the question up.
    pub(super) fn answered(&self, request: &Message) -> Result<Option<(Subject, bool)>, Error> {
        let params = request.params();
        let Some(state) = params.text("requestState").filter(|state| state.starts_with(STATE_PREFIX)) else {
            return Ok(None);
        };
        match self.questions.take(&state, |_| true) {
            Some(Posed(subject, at)) if at.elapsed() < limits::QUESTION_TIME => {
                Ok(Some((subject, approves(&params.object("inputResponses").object(INPUT_KEY)))))
            }
            _ => Err(Error::Config("its approval is unknown, used or out of date".into())),
        }
    }
}

fn approves(answer: &Object) -> bool {
    answer.text("action").is_some_and(|action| action == "accept")
        && answer.object("content").is_true("approve")
}

/// What a person is shown about an ask: the reason, where the value came from, and the call.
pub async fn question(run: &Run, tool: &str, arguments: &Value, why: &Explanation) -> Result<String, Error> {
    let mut text = format!("pathgate: allow this call of `{}`?\n\nReason: {}\n", printable(tool), why.reason);
    if let (Some(value), Some(seen)) = (&why.value, &why.first_seen) {
        let place = match *seen {
            Seen::Request => "your request".into(),
            Seen::Result { call } => {
                let tool = run.read(move |guard| guard.call(call).map(|(tool, _)| tool.to_owned())).await?;
                format!("the result of `{}`", printable(&tool.unwrap_or_default()))
            }
        };
        let _ = writeln!(text, "Source: {} came from {place}", shown(value));
    }
    Ok(text + &listed(arguments))
}

/// A line for each entry, in full. As JSON, no value can pass for a line of ours.
pub fn listed(arguments: &Value) -> String {
    let line = |(name, value): &(Text, Value)| format!("\n  {}: {}", printable(name), shown(value));
    let mut lines: Vec<_> = arguments.entries().iter().map(line).collect();
    // A long text must not push a recipient out of sight.
    lines.sort_by_key(|line| line.len().max(SHORT_LINE));
    lines.concat()
}

fn shown(value: &Value) -> String {
    printable(&value.to_string()).into()
}
