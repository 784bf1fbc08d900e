//! What a JSON-RPC message is, decided once. Pure: bytes in, a message or a rejection out.
//!
//! Parsers disagree on repeated keys, on letter case and on where a line ends. A message that two of them
//! could read in different ways is rejected, and one that is accepted is written out again from what was
//! read here, on one line.

use std::sync::Arc;

use bytes::Bytes;
use foldhash::HashSet;
use pathgate::Text;
use serde_json::{error::Category, json};
use smallvec::SmallVec;

use crate::json::{Object, Raw};
use crate::limits::MESSAGE_BYTES;
use crate::protocol::{Fault, TOOLS_CALL, code};

const ENVELOPE_KEYS: &[&str] = &["jsonrpc", "id", "method", "params", "result", "error"];
const CALL_KEYS: &[&str] = &["name", "arguments", "_meta", "task", "requestState", "inputResponses"];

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

#[derive(Clone, Debug, PartialEq, Eq)]
struct Body {
    fields: Object,
    method: Option<Text>,
    params: Object,
    /// `params._meta`, which nearly every stage asks for.
    meta: Object,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Request,
    Notification,
    Response,
}

/// Why bytes are not passed on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct Rejection {
    id: Raw,
    code: i32,
    cause: String,
}

/// Reads one message.
pub fn classify(mut bytes: Bytes) -> Result<Message, Rejection> {
    if bytes.starts_with("\u{feff}".as_bytes()) {
        bytes = bytes.slice(3..);
    }
    let fields = Object::parse(&bytes).map_err(|error| match error.classify() {
        Category::Data if bytes.trim_ascii_start().starts_with(b"[") => {
            Rejection::invalid("batches are not accepted: send one message at a time")
        }
        Category::Data => Rejection::invalid("a message must be an object"),
        _ => Rejection { id: Raw::NULL, code: code::PARSE, cause: format!("not JSON: {error}") },
    })?;
    // Only a request can be answered: any other message's id belongs to the other side.
    let id = fields.get("id").filter(|id| is_id(id) && fields.get("method").is_some()).cloned();
    read(fields).map_err(|cause| Rejection { id: id.unwrap_or(Raw::NULL), ..Rejection::invalid(cause) })
}

pub(crate) fn too_long() -> Rejection {
    Rejection::invalid(format!("a message is larger than {} MiB", MESSAGE_BYTES >> 20))
}

/// For fuzzing: panics if what would be forwarded for these bytes could be read in another way.
pub fn check_round_trip(bytes: &[u8]) {
    let Ok(message) = classify(Bytes::copy_from_slice(bytes)) else { return };
    let line = message.to_line();
    assert_eq!(memchr::memchr2(b'\n', b'\r', &line), Some(line.len() - 1));
    assert_eq!(classify(line.clone().into()).map(|again| again.to_line()), Ok(line.clone()));
    // A parser in which the last of repeated keys wins, unlike ours.
    let Ok(other) = serde_json::from_slice::<serde_json::Value>(&line) else { return };
    assert_eq!(other["method"].as_str().unwrap_or_default(), message.method());
    if message.method() == TOOLS_CALL {
        assert_eq!(message.kind(), Kind::Request);
        for key in CALL_KEYS {
            assert_eq!(other["params"].get(key), message.params().get(key).and_then(Raw::parse).as_ref());
        }
    }
}

fn read(fields: Object) -> Result<Message, String> {
    check_keys(&fields, ENVELOPE_KEYS)?;
    let (has_result, has_error) = (fields.get("result").is_some(), fields.has("error"));
    let Some(method) = fields.get("method") else {
        if !has_result && !has_error {
            return Err("a message needs a `method`, a `result` or an `error`".into());
        }
        return Ok(Message::new(fields, None, Object::default()));
    };
    let method = method.text().ok_or("`method` must be a string")?;
    if has_result || has_error {
        return Err("a message cannot be both a request and a response".into());
    }
    if fields.get("id").is_some_and(|id| !is_id(id)) {
        return Err("`id` must be a string or a number".into());
    }
    let params = match fields.get("params").filter(|params| **params != Raw::NULL) {
        Some(params) => params.object().ok_or("`params` must be an object")?,
        None => Object::default(),
    };
    if method == TOOLS_CALL {
        fields.get("id").ok_or("`tools/call` must be a request, with an `id`")?;
        check_keys(&params, CALL_KEYS)?;
        params.text("name").ok_or("`tools/call` needs the tool's `name`, as a string")?;
        params.get("arguments").map_or(Ok(()), check_argument_names)?;
    } else if reads_as(&method, TOOLS_CALL) {
        return Err(format!("the method must be spelt `{TOOLS_CALL}`"));
    }
    Ok(Message::new(fields, Some(method), params))
}

fn is_id(id: &Raw) -> bool {
    matches!(id.bytes().first(), Some(b'"' | b'-' | b'0'..=b'9'))
}

/// The keys that we act on must stand once, and in their one spelling.
fn check_keys(object: &Object, reserved: &[&str]) -> Result<(), String> {
    let mut seen = 0_u32;
    for key in object.keys() {
        if let Some(at) = reserved.iter().position(|name| *name == key) {
            if seen & (1 << at) != 0 {
                return Err(format!("the key `{key}` is repeated"));
            }
            seen |= 1 << at;
        } else if let Some(name) = reserved.iter().find(|name| reads_as(key, name)) {
            return Err(format!("a key must be spelt `{name}`"));
        }
    }
    Ok(())
}

/// An exact repeat is left to the guard, which refuses it and logs it.
fn check_argument_names(arguments: &Raw) -> Result<(), String> {
    let mut names = SmallVec::<[Text; 8]>::new();
    if !arguments.each_member(|name, _| names.push(name)) || names.len() < 2 {
        return Ok(());
    }
    let names: HashSet<&str> = names.iter().map(Text::as_str).collect();
    let loose: HashSet<Text> = names.iter().map(|name| loosely(name).collect()).collect();
    if loose.len() < names.len() {
        return Err("two arguments have names that differ only in letter case or spacing".into());
    }
    Ok(())
}

fn reads_as(text: &str, name: &str) -> bool {
    loosely(text).eq(loosely(name))
}

/// A name as the most lenient parser reads it: Go's folds case across Unicode, C's stop at a NUL.
fn loosely(text: &str) -> impl Iterator<Item = char> {
    let shown = text.chars().take_while(|c| *c != '\0');
    let shown = shown.filter(|c| !c.is_whitespace() && !c.is_control() && *c != '\u{feff}');
    shown.flat_map(char::to_uppercase).filter_map(|c| c.to_lowercase().next())
}

impl Rejection {
    pub(crate) fn invalid(cause: impl Into<String>) -> Self {
        Self { id: Raw::NULL, code: code::INVALID_REQUEST, cause: cause.into() }
    }

    pub(crate) fn reply(self) -> Message {
        Message::failure(self.id, &Fault::new(self.code, self.cause).with_status(400))
    }
}

impl Message {
    fn new(fields: Object, method: Option<Text>, params: Object) -> Self {
        let id = fields.get("id").cloned().map(Id::Given);
        let body = Arc::new(Body { fields, method, meta: params.object("_meta"), params });
        Self { body, id, is_doubtful: false, status: None }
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
        Self::new(fields, Some(method.into()), Object::default()).with_params(params)
    }

    /// A request of our own. It gets its real id when it is sent.
    pub(crate) fn request(method: &str, params: Object) -> Self {
        Self::notification(method, params).numbered(0)
    }

    pub(crate) fn success(id: Raw, result: impl Into<Raw>) -> Self {
        let fields = Object::default().with("jsonrpc", "2.0").with("id", id).with("result", result);
        Self::new(fields, None, Object::default())
    }

    pub(crate) fn failure(id: Raw, fault: &Fault) -> Self {
        let error = json!({"code": fault.code, "message": fault.message});
        let fields = Object::default().with("jsonrpc", "2.0").with("id", id).with("error", error);
        Self { status: fault.status, ..Self::new(fields, None, Object::default()) }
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
        Arc::make_mut(&mut self.body).fields.set("result", result);
        self
    }
}
