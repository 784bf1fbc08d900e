//! What a JSON-RPC message is, decided once. Pure: bytes in, a message or a rejection out.
//!
//! Parsers disagree on repeated keys, on letter case and on where a line ends. A message that two of them
//! could read in different ways is rejected, and one that is accepted is written out again from what was
//! read here, on one line.

mod message;

use bytes::Bytes;
use foldhash::HashSet;
use pathgate::Text;
use serde_json::error::Category;
use serde_json::value::RawValue;

pub use self::message::{Kind, Message};
use crate::json::{Keep, Object, Raw};
use crate::limits::MESSAGE_BYTES;
use crate::protocol::{Fault, STAGE_KEYS, TOOLS_CALL, code};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const ENVELOPE_KEYS: &[&str] = &["jsonrpc", "id", "method", "params", "result", "error"];
const CALL_KEYS: &[&str] = &["name", "arguments", "_meta", "task", "requestState", "inputResponses"];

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
    if bytes.starts_with(BYTE_ORDER_MARK) {
        bytes = bytes.slice(BYTE_ORDER_MARK.len()..);
    }
    let parsed = Object::parse_opening(&bytes, [("params", Keep::All), ("result", Keep::Only(STAGE_KEYS))]);
    let (fields, [params, stage]) = parsed.map_err(|error| match error.classify() {
        Category::Data if bytes.trim_ascii_start().starts_with(b"[") => {
            Rejection::invalid("batches are not accepted: send one message at a time")
        }
        Category::Data => Rejection::invalid("a message must be an object"),
        _ => Rejection { id: Raw::NULL, code: code::PARSE, cause: format!("not JSON: {error}") },
    })?;
    // Only a request can be answered: any other message's id belongs to the other side.
    let id = fields.get("id").filter(|id| is_id(id) && fields.get("method").is_some()).cloned();
    read(fields, params, stage.unwrap_or_default())
        .map_err(|cause| Rejection { id: id.unwrap_or(Raw::NULL), ..Rejection::invalid(cause) })
}

pub(crate) fn too_long() -> Rejection {
    Rejection::invalid(format!("a message is larger than {} MiB", MESSAGE_BYTES >> 20))
}

/// For fuzzing: panics if what would be forwarded for these bytes could be read in another way.
pub fn check_round_trip(bytes: &[u8]) {
    let Ok(message) = classify(Bytes::copy_from_slice(bytes)) else { return };
    let given = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    assert!(serde_json::from_slice::<&RawValue>(given).is_ok());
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

fn read(fields: Object, params: Option<Object>, stage: Object) -> Result<Message, String> {
    check_keys(&fields, ENVELOPE_KEYS)?;
    let (has_result, has_error) = (fields.get("result").is_some(), fields.has("error"));
    let Some(method) = fields.get("method") else {
        if !has_result && !has_error {
            return Err("a message needs a `method`, a `result` or an `error`".into());
        }
        return Ok(Message::response(fields, stage));
    };
    let method = method.text().ok_or("`method` must be a string")?;
    if has_result || has_error {
        return Err("a message cannot be both a request and a response".into());
    }
    if fields.get("id").is_some_and(|id| !is_id(id)) {
        return Err("`id` must be a string or a number".into());
    }
    if params.is_none() && fields.has("params") {
        return Err("`params` must be an object".into());
    }
    let params = params.unwrap_or_default();
    if method == TOOLS_CALL {
        fields.get("id").ok_or("`tools/call` must be a request, with an `id`")?;
        check_keys(&params, CALL_KEYS)?;
        params.text("name").ok_or("`tools/call` needs the tool's `name`, as a string")?;
        check_argument_names(&params.object("arguments"))?;
    } else if reads_as(&method, TOOLS_CALL) {
        return Err(format!("the method must be spelt `{TOOLS_CALL}`"));
    }
    Ok(Message::calling(fields, method, params))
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
fn check_argument_names(arguments: &Object) -> Result<(), String> {
    if arguments.members().len() < 2 {
        return Ok(());
    }
    let names: HashSet<&str> = arguments.keys().collect();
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
