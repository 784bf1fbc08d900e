//! A tool call: checked, asked about if need be, forwarded, and recorded.

use std::sync::Arc;

use pathgate::{Outcome, Text, Value, Verdict};
use pathgate_store::{FreeRead, Ruling, Run};
use serde_json::json;

use super::ask::{Answer, Subject, question};
use super::binding::{BoundRun, without_binding};
use super::shortcut::Forwarded;
use crate::Error;
use crate::exchange::Exchange;
use crate::frame::Message;
use crate::json::{Object, Raw};
use crate::outcome::{self, Ending, Progress};
use crate::protocol::{Fault, code, meta};
use crate::server::Server;
use crate::session::Session;

/// Who answered an ask, as the log has it.
const PERSON: &str = "(the client's user)";
const NOBODY: &str = "(nobody to ask)";

/// The right to forward one call once, and the place of its outcome.
pub enum Permit {
    Checked(Run, usize),
    Free(FreeRead),
}

/// A call as the guard saw it.
#[derive(Clone)]
pub struct Call {
    bound: Arc<BoundRun>,
    tool: Text,
    arguments: Value,
    /// The bytes that `arguments` was read from. These, and no others, go to the server.
    written: Option<Raw>,
}

pub struct Unfinished(Call, Permit);

enum Decided {
    Forward(Call, Permit),
    Reply(Message),
}

impl Session {
    /// Replies from here, so that the client does not wait while all that the call needed is freed.
    pub async fn call_tool(&self, exchange: &Exchange) -> Result<(), Fault> {
        let (server, mut routed) = self.router.route_call(without_binding(exchange)).await?;
        let mut decided = self.decide(exchange, &mut routed).await;
        if let Err(Error::Store(pathgate_store::Error::UnknownRun(pruned))) = &decided {
            decided = match self.forget(pruned) {
                Ok(()) => Box::pin(self.decide(exchange, &mut routed)).await,
                Err(error) => Err(error),
            };
        }
        let reply = match decided {
            Ok(Decided::Forward(call, permit)) => {
                if routed.request.params().get("arguments") != call.written.as_ref() {
                    routed.request =
                        routed.request.with_param("arguments", call.written.clone().unwrap_or(Raw::NULL));
                }
                if let Some(reply) = self.forward(&server, &mut routed, &call, permit).await {
                    exchange.answer(reply).await;
                }
                return Ok(());
            }
            Ok(Decided::Reply(reply)) => reply,
            Err(error) => {
                crate::note(format_args!("refused a call: {error}"));
                tool_error(&exchange.request, format!("pathgate refused this call: {error}"), None)
            }
        };
        exchange.answer(reply).await;
        Ok(())
    }

    /// The reply, unless the client has had it by the shortcut.
    async fn forward(
        &self,
        server: &Arc<Server>,
        routed: &mut Exchange,
        call: &Call,
        permit: Permit,
    ) -> Option<Message> {
        let forwarded = Forwarded::new(routed, permit);
        let replied = server.request(routed).await;
        let (request, permit) = (&routed.request, forwarded.take_permit()?);
        Some(match replied {
            Ok(reply) => match self.conclude(outcome::of_reply(&reply), call, permit, server, routed).await {
                Ok(()) => reply,
                Err(fault) => unknown(request, &fault),
            },
            Err(fault) if fault.code == code::UNDELIVERED => {
                let text = format!("{fault}. The call was not sent.");
                permit.record(Ending::Error(text.as_str().into())).await;
                tool_error(request, text, None)
            }
            // Nothing is recorded: with its outcome unknown, a write keeps its step.
            Err(fault) => unknown(request, &fault),
        })
    }

    async fn decide(&self, exchange: &Exchange, routed: &mut Exchange) -> Result<Decided, Error> {
        let params = exchange.request.params();
        let written = params.get("arguments").cloned();
        let call = Call {
            bound: self.run_of(exchange).await?,
            tool: params.text("name").unwrap_or_default(),
            arguments: written
                .as_ref()
                .filter(|raw| **raw != Raw::NULL)
                .map_or_else(Value::empty_map, Raw::value),
            written,
        };
        if params.has("requestState") || params.has("inputResponses") {
            let state = params.text("requestState").unwrap_or_default();
            if let Some(Unfinished(first, permit)) =
                self.proxy.unfinished.take(&state, |open| open.0.is(&call))
            {
                return Ok(Decided::Forward(first, permit));
            }
        }
        if let Some((subject, approved)) = self.proxy.answered(&exchange.request)? {
            let Subject::Call(asked, number) = subject else { return Err(another_question()) };
            if !asked.is(&call) {
                asked.bound.run.answer(number, false, NOBODY).await?;
                return Err(another_question());
            }
            let mut params = routed.request.params().clone();
            params.remove("requestState");
            params.remove("inputResponses");
            routed.request = routed.request.clone().with_params(params);
            return answer(&exchange.request, asked, number, Answer::Given(approved)).await;
        }
        if let Some(read) = call.bound.free_read(&call.tool, &call.arguments) {
            return Ok(Decided::Forward(call, Permit::Free(read)));
        }
        Box::pin(self.check(exchange, call)).await
    }

    async fn check(&self, exchange: &Exchange, call: Call) -> Result<Decided, Error> {
        let ruling = call.bound.check(&call.tool, &call.arguments).await?;
        let Ruling { decision, explanation } = &ruling;
        if decision.verdict != Verdict::Allow {
            crate::note(format_args!(
                "{} {} ({}): {}",
                decision.verdict, call.tool, decision.code, explanation.reason
            ));
        }
        if decision.may_run || decision.verdict != Verdict::Ask {
            return Ok(follow(&exchange.request, call, &ruling, ""));
        }
        let text = question(&call.bound.run, &call.tool, &call.arguments, explanation).await?;
        match self.ask(exchange, &text, Subject::Call(call.clone(), decision.call)).await? {
            Answer::Later(reply) => Ok(Decided::Reply(reply)),
            now => answer(&exchange.request, call, decision.call, now).await,
        }
    }

    async fn conclude(
        &self,
        progress: Progress,
        call: &Call,
        permit: Permit,
        server: &Arc<Server>,
        exchange: &Exchange,
    ) -> Result<(), Fault> {
        match progress {
            // The error may only say that the call was interrupted, which must not give its step back.
            Progress::Done(ending)
                if exchange.cancel.has_happened() && matches!(ending.outcome(), Outcome::Error(_)) => {}
            Progress::Done(ending) => permit.record(ending).await,
            Progress::NeedsInput(state) => {
                self.proxy.unfinished.keep(&state.unwrap_or_default(), Unfinished(call.clone(), permit));
            }
            Progress::Task(id) => self.tasks.expect(&id, server, permit)?,
            Progress::Unknown => {}
        }
        Ok(())
    }
}

impl Call {
    fn is(&self, other: &Self) -> bool {
        self.bound.run.id() == other.bound.run.id()
            && self.tool == other.tool
            && self.arguments == other.arguments
    }
}

impl Permit {
    /// Queues the outcome at once, ahead of any later check. The future only waits for the log.
    pub fn record(self, ending: Ending) -> impl Future<Output = ()> + Send + 'static {
        let pending = match self {
            Self::Checked(run, call) => Some(run.record(call, ending.outcome())),
            Self::Free(read) => {
                read.record(move || ending.outcome());
                None
            }
        };
        async {
            if let Some(pending) = pending
                && let Err(error) = pending.await
            {
                crate::note(format_args!("an outcome was not recorded: {error}"));
            }
        }
    }
}

async fn answer(request: &Message, call: Call, number: usize, answer: Answer) -> Result<Decided, Error> {
    let (approved, by, remark) = match answer {
        Answer::Given(true) => (true, PERSON, ""),
        Answer::Given(false) => (false, PERSON, " The user was asked, and did not approve it."),
        Answer::TooLong => {
            (false, NOBODY, " It needs the user's approval, and is too long to show them in full.")
        }
        _ => (
            false,
            NOBODY,
            " It needs the user's approval, and this client cannot ask: it does not support elicitation.",
        ),
    };
    let ruling = call.bound.run.answer(number, approved, by).await?;
    Ok(follow(request, call, &ruling, remark))
}

fn follow(request: &Message, call: Call, ruling: &Ruling, remark: &str) -> Decided {
    let Ruling { decision, explanation } = ruling;
    if decision.may_run {
        let permit = Permit::Checked(call.bound.run.clone(), decision.call);
        return Decided::Forward(call, permit);
    }
    let text = format!("pathgate refused this call ({}). {}{remark}", decision.code, explanation.message);
    let decision = json!({"verdict": decision.verdict, "code": decision.code});
    Decided::Reply(tool_error(request, text, Some(decision)))
}

fn unknown(request: &Message, fault: &Fault) -> Message {
    tool_error(request, format!("{fault}. Whether the call took effect is unknown."), None)
}

fn another_question() -> Error {
    Error::Config("its approval was asked for something else".into())
}

/// An error as a result, which clients show to the model.
fn tool_error(request: &Message, text: String, decision: Option<serde_json::Value>) -> Message {
    // A client that asked for a task accepts nothing else as a result.
    if request.params().has("task") && !request.is_stateless() {
        return request.fail(&Fault { code: code::REFUSED, message: text, status: None });
    }
    let mut result = Object::of(json!({"content": [{"type": "text", "text": text}], "isError": true}));
    if let Some(decision) = decision {
        result.set("_meta", Object::default().with(meta::DECISION, decision));
    }
    request.complete(result)
}
