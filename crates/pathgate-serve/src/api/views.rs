//! What the API says of a call.

use pathgate::{Code, Decision, Effect, Explanation, Level, Mode, Seen, Status, Value, Verdict};
use pathgate_store::{OpenRun, Ruling};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa::openapi::schema::{Object, ObjectBuilder, Type};

use crate::timestamp;

/// The decision on a call, as it stands now.
#[derive(Serialize, ToSchema)]
#[schema(as = Decision)]
pub struct DecisionView {
    #[schema(schema_with = verdicts, required)]
    verdict: Verdict,
    #[schema(schema_with = codes, required)]
    code: Code,
    /// Run the call only if this is true: it is allowed, or the run is only observed.
    may_run: bool,
    /// For people. It may quote untrusted text.
    reason: String,
    /// For the model. It repeats no untrusted text.
    message: String,
    #[schema(schema_with = effects, required)]
    effect: Effect,
    /// The call's place in the run, from 0. Unlike an id, it is never used again.
    pub call: usize,
    call_id: String,
    /// Whether an outcome can be recorded under `call_id`.
    open: bool,
    /// When the ask will be refused, while it waits.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(format = DateTime)]
    expires_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    answer: Option<AnswerView>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Answer)]
struct AnswerView {
    approved: bool,
    /// A person's name, `(host)` or `(expired)`.
    by: String,
    #[schema(format = DateTime)]
    at: String,
}

impl DecisionView {
    pub fn new(run: &OpenRun, call_id: String, Ruling { decision, explanation }: Ruling) -> Self {
        let Decision { call, verdict, code, effect, may_run, .. } = decision;
        let answer = run.answer_to(call).map(|answer| AnswerView {
            approved: answer.approved,
            by: answer.by.clone(),
            at: timestamp(answer.at),
        });
        Self {
            verdict,
            code,
            may_run,
            reason: explanation.reason,
            message: explanation.message,
            effect,
            call,
            open: run.guard().open_call(&call_id).is_some_and(|open| open.call == call),
            call_id,
            expires_at: run.expiry_of(call).map(timestamp),
            answer,
        }
    }
}

/// A call that waits for a person. Any of its text may be an attacker's.
#[derive(Serialize, ToSchema)]
pub struct WaitingCall {
    pub run: String,
    pub call: usize,
    pub call_id: String,
    pub reference: Option<String>,
    /// The user's own words.
    pub request: String,
    pub tool: String,
    #[schema(value_type = Object)]
    pub args: Value,
    #[schema(schema_with = codes, required)]
    pub code: Code,
    pub reason: String,
    /// The step that the call fits, or comes nearest.
    pub step: Option<String>,
    /// The argument that raised the question.
    pub argument: Option<String>,
    /// Where that argument's value was first seen.
    pub first_seen: Option<String>,
    #[schema(format = DateTime)]
    pub expires_at: String,
}

impl WaitingCall {
    /// `None` if the call does not wait.
    pub fn new(id: &str, run: &OpenRun, call: usize) -> Option<Self> {
        let (guard, expires) = (run.guard(), run.expiry_of(call)?);
        let (decision, (tool, args)) = (guard.decision(call)?, guard.call(call)?);
        let Explanation { reason, step, argument, first_seen, .. } = guard.explain(&decision);
        let first_seen = first_seen.map(|seen| match seen {
            Seen::Request => "the user's request".into(),
            Seen::Result { call } => {
                format!("the result of call {}, {}", call + 1, guard.call(call).map_or("", |(tool, _)| tool))
            }
        });
        Some(Self {
            run: id.into(),
            call,
            call_id: run.id_of_ask(call)?.into(),
            reference: guard.start().reference.clone(),
            request: guard.request().into(),
            tool: tool.into(),
            args: args.clone(),
            code: decision.code,
            reason,
            step: step.and_then(|step| Some(guard.reference().steps().get(step)?.to_string())),
            argument: argument.map(Into::into),
            first_seen,
            expires_at: timestamp(expires),
        })
    }
}

macro_rules! word_schemas {
    ($($function:ident: $words:ty),*) => {$(
        pub fn $function() -> Object {
            ObjectBuilder::new().schema_type(Type::String).enum_values(Some(<$words>::WORDS.iter().copied())).build()
        }
    )*};
}

word_schemas!(verdicts: Verdict, codes: Code, effects: Effect, levels: Level, modes: Mode, statuses: Status);
