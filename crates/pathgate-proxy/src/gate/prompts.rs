//! References as prompts, so that a person at a desktop client picks the task.
//!
//! Some clients let the model fetch prompts too. So picking one binds nothing until the person confirms it.

use pathgate::{Mode, Reference, Start, Value};
use serde_json::json;

use super::Proxy;
use super::ask::{Answer, Subject, listed};
use crate::Error;
use crate::exchange::Exchange;
use crate::frame::Message;
use crate::json::{Object, Raw};
use crate::protocol::{DISCOVER, Fault, INITIALIZE, List, code, excerpt};
use crate::session::Session;

/// The argument for the person's own words, unless a parameter has this name.
const REQUEST: &str = "request";

impl Proxy {
    pub(crate) fn offered(&self) -> impl Iterator<Item = &Reference> {
        self.rules.references().filter(|reference| self.offers(reference))
    }

    fn offers(&self, reference: &Reference) -> bool {
        !reference.is_blank() && (!reference.is_draft() || self.launch.start.mode == Mode::Observe)
    }

    fn prompt(&self, named: &Object) -> Option<&Reference> {
        self.rules.reference(&named.text("name")?).filter(|reference| self.offers(reference))
    }
}

impl Session {
    pub async fn forward_with_prompts(&self, exchange: &Exchange) -> Result<Message, Fault> {
        let request = &exchange.request;
        match request.method() {
            INITIALIZE | DISCOVER => Ok(with_prompts_capability(self.router.forward(exchange).await?)),
            "prompts/list" => self.list_prompts(exchange).await,
            "prompts/get" if let Some(reference) = self.proxy.prompt(request.params()) => {
                self.get_prompt(reference, exchange).await.map_err(|error| Fault::new(code::REFUSED, error))
            }
            "completion/complete" if self.proxy.prompt(&request.params().object("ref")).is_some() => {
                Ok(request.complete(Object::of(json!({"completion": {"values": []}}))))
            }
            _ => self.router.forward(exchange).await,
        }
    }

    async fn list_prompts(&self, exchange: &Exchange) -> Result<Message, Fault> {
        let request = &exchange.request;
        let mut reply = self.router.forward(exchange).await?;
        if reply.fault().is_some_and(|fault| fault.code == code::METHOD_NOT_FOUND) {
            reply = request.complete(Object::default());
        }
        let Some(page) = reply.result() else { return Ok(reply) };
        let ours = self.proxy.offered().filter(|_| !request.params().has("cursor")).map(describe);
        let is_theirs =
            |prompt: &Raw| prompt.object().is_none_or(|prompt| self.proxy.prompt(&prompt).is_none());
        let prompts = Raw::list(ours.chain(page.items(List::PROMPTS.key).into_iter().filter(is_theirs)));
        Ok(reply.with_result(page.with(List::PROMPTS.key, prompts)))
    }

    async fn get_prompt(&self, reference: &Reference, exchange: &Exchange) -> Result<Message, Error> {
        let request = &exchange.request;
        let start = self.start_of(reference, request)?;
        let answer = match self.proxy.answered(request)? {
            Some((Subject::Task(asked), approved)) if is_same(&asked, &start) => Answer::Given(approved),
            Some(_) => return Err(Error::Config("the confirmation was asked for something else".into())),
            None => {
                let text = format!("pathgate: start this task?\n\n{}", summary(reference, &start));
                self.ask(exchange, &text, Subject::Task(start.clone())).await?
            }
        };
        let refusal = match answer {
            Answer::Later(reply) => return Ok(reply),
            Answer::Given(false) => "the task was not confirmed",
            Answer::TooLong => "the task is too long to show in full, so it cannot be confirmed",
            Answer::CannotAsk => {
                "a task must be confirmed, and this client cannot ask: it does not support elicitation. \
                 Bind the task at launch with --reference"
            }
            Answer::Given(true) => {
                let text = format!("Carry out this task.\n\n{}", summary(reference, &start));
                self.pick(start).await?;
                let message = json!({"role": "user", "content": {"type": "text", "text": text}});
                return Ok(request.complete(Object::of(json!({"messages": [message]}))));
            }
        };
        Err(Error::Config(refusal.into()))
    }

    fn start_of(&self, reference: &Reference, request: &Message) -> Result<Start, Error> {
        let given = request.params().get("arguments").map(Raw::value).unwrap_or_default();
        let mut start = Start { reference: Some(reference.id().into()), ..self.proxy.launch.start.clone() };
        let mut params = Vec::new();
        for (name, value) in given.entries() {
            match value.as_str() {
                _ if has_param(reference, name) => params.push((name.clone(), value.clone())),
                Some(words) if name == REQUEST => start.request = words.into(),
                _ => return Err(Error::Config(format!("the task has no parameter {}", excerpt(name)))),
            }
        }
        start.params = Value::map(params);
        self.proxy.rules.start(start.clone())?;
        Ok(start)
    }
}

fn is_same(one: &Start, other: &Start) -> bool {
    (&one.reference, &one.params, &one.request) == (&other.reference, &other.params, &other.request)
}

fn has_param(reference: &Reference, name: &str) -> bool {
    reference.params().iter().any(|param| param == name)
}

fn describe(reference: &Reference) -> Raw {
    let mut arguments: Vec<_> =
        reference.params().iter().map(|name| json!({"name": name, "required": true})).collect();
    if !has_param(reference, REQUEST) {
        arguments.push(
            json!({"name": REQUEST, "description": "What you want, in your own words", "required": false}),
        );
    }
    let description = reference.description().unwrap_or("A task guarded by pathgate");
    json!({"name": reference.id(), "description": description, "arguments": arguments}).into()
}

/// All that the person confirms, and that the model is then told. Nothing is cut, as all of it will be trusted.
fn summary(reference: &Reference, start: &Start) -> String {
    let description = reference.description().map(|text| format!(": {text}")).unwrap_or_default();
    let words = (!start.request.is_empty()).then(|| (REQUEST.into(), start.request.as_str().into()));
    let given = Value::map(start.params.entries().iter().cloned().chain(words));
    let steps: String = reference.steps().iter().map(|step| format!("\n  {step}")).collect();
    format!("{}{description}{}\n\nSteps:{steps}", reference.id(), listed(&given))
}

fn with_prompts_capability(reply: Message) -> Message {
    let Some(result) = reply.result() else { return reply };
    let capabilities = result.object("capabilities");
    let prompts = capabilities.object("prompts");
    reply.with_result(result.with("capabilities", capabilities.with("prompts", prompts)))
}
