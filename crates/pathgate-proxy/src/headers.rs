//! The HTTP headers that mirror a stateless request's body: written for servers, and checked for clients.

use base64::{Engine, engine::general_purpose::STANDARD};
use hyper::HeaderMap;
use hyper::header::{HeaderName, HeaderValue};
use pathgate::{Number, Text, Value};

use crate::frame::Message;
use crate::json::{Object, Raw};
use crate::protocol::{Fault, TOOLS_CALL, code, meta};

pub const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");
pub const VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
pub const LAST_EVENT: HeaderName = HeaderName::from_static("last-event-id");
pub const BINDING: HeaderName = HeaderName::from_static("pathgate-binding");
const METHOD: HeaderName = HeaderName::from_static("mcp-method");
const NAME: HeaderName = HeaderName::from_static("mcp-name");

/// A header and the value that the body gives it, if any.
pub type Mirrored = (HeaderName, Option<Value>);

/// An argument that a tool's schema marks with `x-mcp-header`.
pub struct Marked {
    header: HeaderName,
    path: Vec<Text>,
}

pub fn standard(request: &Message) -> Vec<Mirrored> {
    let version = request.meta().get(meta::VERSION).map(Raw::value);
    let mut mirrored = vec![(VERSION, version), (METHOD, Some(request.method().into()))];
    let key = match request.method() {
        TOOLS_CALL | "prompts/get" => "name",
        "resources/read" => "uri",
        "tasks/get" | "tasks/update" | "tasks/cancel" => "taskId",
        _ => return mirrored,
    };
    mirrored.extend(request.params().text(key).map(|name| (NAME, Some(name.into()))));
    mirrored
}

pub fn marked_arguments(tool: &Object) -> Vec<Marked> {
    let mut marked = Vec::new();
    let mut open = vec![(Vec::new(), tool.get("inputSchema").map(Raw::value).unwrap_or_default())];
    while let Some((path, schema)) = open.pop() {
        for (name, property) in schema.get("properties").map(Value::entries).unwrap_or_default() {
            let path = [path.as_slice(), std::slice::from_ref(name)].concat();
            let token = property.get("x-mcp-header").and_then(Value::as_str);
            if let Some(header) = token.and_then(|token| format!("mcp-param-{token}").parse().ok()) {
                marked.push(Marked { header, path: path.clone() });
            }
            open.push((path, property.clone()));
        }
    }
    marked
}

pub fn of_arguments(marked: &[Marked], call: &Message) -> Vec<Mirrored> {
    let arguments = call.params().get("arguments").filter(|_| !marked.is_empty()).map(Raw::value);
    let find = |path: &[Text]| path.iter().try_fold(arguments.as_ref()?, |value, key| value.get(key));
    let scalar = |value: &&Value| matches!(value, Value::Text(_) | Value::Number(_) | Value::Bool(_));
    marked.iter().map(|mark| (mark.header.clone(), find(&mark.path).filter(scalar).cloned())).collect()
}

pub fn write(mirrored: Vec<Mirrored>, headers: &mut HeaderMap) {
    for (name, value) in mirrored {
        let Some(value) = value else { continue };
        let text = value.as_str().map_or_else(|| value.to_string(), String::from);
        let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
            && text == text.trim()
            && wrapped(&text).is_none();
        let text = if is_plain { text } else { format!("=?base64?{}?=", STANDARD.encode(text)) };
        headers.extend(HeaderValue::try_from(text).map(|value| (name, value)));
    }
}

pub fn check(mirrored: &[Mirrored], headers: &HeaderMap) -> Result<(), Fault> {
    for (name, expected) in mirrored {
        let given: Vec<_> = headers.get_all(name).iter().map(decode).collect();
        let agrees = match (given.as_slice(), expected) {
            ([], None) => true,
            ([Some(text)], Some(Value::Text(expected))) => text == expected,
            ([Some(text)], Some(Value::Number(expected))) => text.parse::<Number>().as_ref() == Ok(expected),
            ([Some(text)], Some(expected)) => *text == expected.to_string(),
            _ => false,
        };
        if !agrees {
            let message = format!("the header `{name}` does not agree with the body");
            return Err(Fault::new(code::HEADER_MISMATCH, message).with_status(400));
        }
    }
    Ok(())
}

/// A header's text, unwrapped if it is in base64.
pub fn decode(value: &HeaderValue) -> Option<String> {
    let text = std::str::from_utf8(value.as_bytes()).ok()?;
    match wrapped(text) {
        Some(payload) => String::from_utf8(STANDARD.decode(payload).ok()?).ok(),
        None => Some(text.into()),
    }
}

fn wrapped(text: &str) -> Option<&str> {
    text.strip_prefix("=?base64?")?.strip_suffix("?=")
}
