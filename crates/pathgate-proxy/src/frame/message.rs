//! A message that was accepted, or one of the proxy's own.

use std::sync::Arc;

use pathgate::Text;
use serde_json::json;

use crate::json::{Object, Raw};
use crate::protocol::{Fault, STAGE_KEYS};

/// A request, a notification or a response, with all of its fields. A clone, also with another id, copies little.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    body: Arc<Body>,
    /// It takes the place of the one among the fields.
    id: Option<Id>,
    /// An error that may come from a gateway or a transport, so that its request may have run all the same.
    pub(crate) is_doubtful: bool,
    /// The HTTP status that a response came with, or should go with.
    pub(crate) status: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Id {
    Given(Raw),
    Number(u64),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Body {
    fields: Object,
    method: Option<Text>,
    params: Object,
    /// `params._meta`, which nearly every stage asks for.
    meta: Object,
    /// Of the result, only the members among [`STAGE_KEYS`].
    stage: Object,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Request,
    Notification,
    Response,
}

impl Message {
    fn new(body: Body) -> Self {
        let id = body.fields.get("id").cloned().map(Id::Given);
        Self { body: Arc::new(body), id, is_doubtful: false, status: None }
    }

    pub(super) fn calling(fields: Object, method: Text, params: Object) -> Self {
        Self::new(Body {
            fields,
            method: Some(method),
            meta: params.object("_meta"),
            params,
            ..Body::default()
        })
    }

    pub(super) fn response(fields: Object, stage: Object) -> Self {
        Self::new(Body { fields, stage, ..Body::default() })
    }

    pub fn kind(&self) -> Kind {
        match (&self.body.method, &self.id) {
            (None, _) => Kind::Response,
            (Some(_), Some(_)) => Kind::Request,
            (Some(_), None) => Kind::Notification,
        }
    }

    /// Empty for a response.
    pub fn method(&self) -> &str {
        self.body.method.as_deref().unwrap_or_default()
    }

    /// The message on one line, with its ending.
    pub fn to_line(&self) -> Vec<u8> {
        let mut line = Vec::new();
        self.write_line(&mut line);
        line
    }

    pub(crate) fn write_line(&self, out: &mut Vec<u8>) {
        let mut digits = itoa::Buffer::new();
        let id = self.id.as_ref().map(|id| match id {
            Id::Given(id) => id.bytes(),
            Id::Number(id) => digits.format(*id).as_bytes(),
        });
        let mut from = out.len();
        self.body.fields.write(id.map(|id| ("id", id)), out);
        // In valid JSON a line break can only be spacing.
        while let Some(at) = memchr::memchr2(b'\n', b'\r', &out[from..]) {
            from += at;
            out[from] = b' ';
        }
        out.push(b'\n');
    }

    pub(crate) fn notification(method: &str, params: Object) -> Self {
        let fields = Object::default().with("jsonrpc", "2.0").with("method", method);
        Self::calling(fields, method.into(), Object::default()).with_params(params)
    }

    /// A request of our own. It gets its real id when it is sent.
    pub(crate) fn request(method: &str, params: Object) -> Self {
        Self::notification(method, params).numbered(0)
    }

    pub(crate) fn success(id: Raw, result: Object) -> Self {
        Self::response(Object::default().with("jsonrpc", "2.0").with("id", id), Object::default())
            .with_result(result)
    }

    pub(crate) fn failure(id: Raw, fault: &Fault) -> Self {
        let error = json!({"code": fault.code, "message": fault.message});
        let fields = Object::default().with("jsonrpc", "2.0").with("id", id).with("error", error);
        Self { status: fault.status, ..Self::response(fields, Object::default()) }
    }

    pub(crate) fn id(&self) -> Raw {
        match &self.id {
            Some(Id::Given(id)) => id.clone(),
            Some(Id::Number(id)) => Raw::of(id),
            None => Raw::NULL,
        }
    }

    pub(crate) fn params(&self) -> &Object {
        &self.body.params
    }

    pub(crate) fn meta(&self) -> &Object {
        &self.body.meta
    }

    /// Whether this has an `error` that JSON-RPC would not call one, such as a gateway's.
    pub(crate) fn has_malformed_error(&self) -> bool {
        if !self.body.fields.has("error") {
            return false;
        }
        let error = self.body.fields.object("error");
        !(self.body.fields.text("jsonrpc").is_some_and(|version| version == "2.0")
            && !self.body.fields.has("result")
            && error.get("code").and_then(Raw::parse::<i64>).is_some()
            && error.get("message").is_some_and(|message| message.bytes().starts_with(b"\"")))
    }

    pub(crate) fn raw_result(&self) -> Option<&Raw> {
        self.body.fields.get("result").filter(|_| !self.body.fields.has("error"))
    }

    pub(crate) fn result(&self) -> Option<Object> {
        self.raw_result()?.object()
    }

    pub(crate) fn stage(&self) -> &Object {
        &self.body.stage
    }

    pub(crate) fn fault(&self) -> Option<Fault> {
        self.body.fields.has("error").then(|| Fault::read(&self.body.fields.object("error")))
    }

    pub(crate) fn with_id(self, id: Raw) -> Self {
        Self { id: Some(Id::Given(id)), ..self }
    }

    pub(crate) fn numbered(self, id: u64) -> Self {
        Self { id: Some(Id::Number(id)), ..self }
    }

    pub(crate) fn with_params(mut self, params: Object) -> Self {
        let body = Arc::make_mut(&mut self.body);
        body.fields.set("params", params.clone());
        body.meta = params.object("_meta");
        body.params = params;
        self
    }

    pub(crate) fn with_param(self, key: &str, value: impl Into<Raw>) -> Self {
        let params = self.params().clone().with(key, value);
        self.with_params(params)
    }

    pub(crate) fn with_result(mut self, result: Object) -> Self {
        let body = Arc::make_mut(&mut self.body);
        let result = Raw::from(result);
        body.stage = result.pick(STAGE_KEYS);
        body.fields.set("result", result);
        self
    }
}
