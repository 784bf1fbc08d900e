//! pathgate's own traces. The engine's types define the format.

use std::sync::LazyLock;

use jiter::Jiter;
use memchr::memmem::Finder;
use pathgate::Trace;

use crate::json::Json;

static CALLS: LazyLock<Finder> = LazyLock::new(|| Finder::new(br#""calls""#));

/// Saves indexing a record that opens as a native trace does. None leaves it to be told by its shape.
pub(super) fn read_unindexed(bytes: &[u8]) -> Option<Trace> {
    let mut json = Jiter::new(bytes);
    let first_key = json.next_object_bytes().ok()??;
    let opens_so = matches!(first_key, b"reference" | b"request" | b"params" | b"labels" | b"calls");
    // A logged request or a body may open in the same way.
    (opens_so && CALLS.find(bytes).is_some()).then(|| Trace::from_json(bytes).ok())?
}

pub(super) fn read(json: Json) -> Result<Trace, String> {
    let bytes = json.raw().as_bytes();
    Trace::from_json(bytes).map_err(|error| match Jiter::new(bytes).next_skip() {
        Ok(()) => format!("not a native trace: {error}"),
        // The record has been indexed already, and that allows nothing else beyond JSON.
        Err(_) => "a native trace cannot hold NaN or Infinity, which are not JSON; write null".into(),
    })
}
