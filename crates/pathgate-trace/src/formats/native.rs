//! pathgate's own traces. The engine's types define the format.

use jiter::Jiter;
use pathgate::Trace;

use crate::json::Json;

/// Saves indexing a record that opens as a native trace does. None leaves it to be told by its shape.
pub(super) fn read_unindexed(bytes: &[u8]) -> Option<Trace> {
    let mut json = Jiter::new(bytes);
    let first_key = json.next_object_bytes().ok()??;
    if !matches!(first_key, b"reference" | b"request" | b"params" | b"labels" | b"calls") {
        return None;
    }
    serde_json::from_str(simdutf8::basic::from_utf8(bytes).ok()?).ok()
}

pub(super) fn read(json: Json) -> Result<Trace, String> {
    serde_json::from_str(json.raw()).map_err(|error| {
        // The record has been indexed already, and that allows nothing else beyond JSON.
        if error.is_syntax() {
            return "a native trace cannot hold NaN or Infinity, which are not JSON; write null".into();
        }
        // serde counts lines from the start of the record, and the caller names the line in the file.
        let (message, column) = (error.to_string(), error.column());
        let message = message.strip_suffix(&format!(" at line 1 column {column}")).map_or_else(
            || format!("{message} of the trace"),
            |message| format!("{message} (column {column})"),
        );
        format!("not a native trace: {message}")
    })
}
