//! Finds the spans in OTLP JSON, in Tempo's and Jaeger's exports, and in flat lists.

use jiff::Timestamp;

use super::attributes::Attributes;
use crate::{
    formats::{Key, key},
    json::Json,
};

const BATCHES: [&str; 3] = ["resourceSpans", "resource_spans", "batches"];
const SCOPES: [&str; 3] = ["scopeSpans", "scope_spans", "instrumentationLibrarySpans"];
const TRACE_ID: [&str; 4] = ["traceId", "traceID", "trace_id", "context.trace_id"];
const SPAN_ID: [&str; 4] = ["spanId", "spanID", "span_id", "context.span_id"];
const START: [&str; 4] = ["startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime"];
const END: [&str; 4] = ["endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime"];

pub(super) struct RawSpan<'a> {
    pub(super) json: Json<'a>,
    pub(super) attributes: Attributes<'a>,
    pub(super) resource: &'a Attributes<'a>,
}

type Visit<'v> = &'v mut dyn FnMut(RawSpan) -> Result<(), String>;

pub(crate) fn is_export(json: Json) -> bool {
    let is_span = |span: Json| {
        let ids = span.get("context").or(span);
        ids.any(&TRACE_ID).exists()
            && (ids.any(&SPAN_ID).exists() || span.has("attributes"))
            && !span.has("messages")
    };
    unwrapped(json).any(&BATCHES).is_list()
        || json.get("spans").is_list()
        || json.get("data").first().has("spans")
        || is_span(json)
        || is_span(json.get("data").first())
}

/// The query APIs of Tempo and Jaeger put OTLP under one more key.
fn unwrapped(json: Json<'_>) -> Json<'_> {
    Some(json.any(&["trace", "result"])).filter(|inner| inner.is_map()).unwrap_or(json)
}

pub(super) fn for_each(export: Json, visit: Visit) -> Result<(), String> {
    let batches = unwrapped(export).any(&BATCHES);
    if batches.is_list() {
        for batch in batches.items() {
            let resource = Attributes::new(batch.get("resource").get("attributes"));
            let mut spans = batch.any(&SCOPES).items().flat_map(|scope| scope.get("spans").items());
            spans.try_for_each(|span| visit(RawSpan::new(span, &resource)))?;
        }
        Ok(())
    } else if export.get("spans").is_list() {
        export.get("spans").items().try_for_each(|span| {
            let process = export.get("processes").get(span.get("processID").str());
            visit(RawSpan::new(span, &Attributes::new(process.get("tags"))))
        })
    } else if export.get("data").is_list() {
        export.get("data").items().try_for_each(|inner| for_each(inner, visit))
    } else {
        visit(RawSpan::new(export, &Attributes::new(export.get("resource").get("attributes"))))
    }
}

impl<'a> RawSpan<'a> {
    fn new(json: Json<'a>, resource: &'a Attributes<'a>) -> Self {
        Self { json, attributes: Attributes::new(json.any(&["attributes", "tags"])), resource }
    }

    pub(super) fn name(&self) -> &'a str {
        self.json.any(&["name", "operationName"]).str()
    }

    pub(super) fn trace_id(&self) -> &'a str {
        self.json.get("context").or(self.json).any(&TRACE_ID).str()
    }

    /// Its own id and its parent's.
    pub(super) fn ids(&self) -> (Option<Key>, Option<Key>) {
        let own = self.json.get("context").or(self.json).any(&SPAN_ID);
        let parent = self.json.any(&["parentSpanId", "parent_span_id", "parent_id"]);
        let parent = parent.or(self.json.get("references").first().get("spanID"));
        let key = |id: Json| Some(id.str()).filter(|id| !id.is_empty()).map(|id| key((self.trace_id(), id)));
        (key(own), key(parent))
    }

    pub(super) fn times(&self) -> Result<(i128, i128), String> {
        let nanoseconds = |time: Json| {
            let time = time.str();
            let number =
                time.parse().ok().or_else(|| time.parse::<f64>().ok().map(|time| (time * 1e9) as i128));
            number.or_else(|| time.parse().ok().map(Timestamp::as_nanosecond))
        };
        let start = nanoseconds(self.json.any(&START));
        let start =
            start.ok_or_else(|| format!("the span `{}` has no start time to order it by", self.name()))?;
        if self.json.has("operationName") {
            // Jaeger counts microseconds.
            let duration = nanoseconds(self.json.get("duration")).unwrap_or(0).max(0);
            return Ok((start.saturating_mul(1000), start.saturating_add(duration).saturating_mul(1000)));
        }
        Ok((start, nanoseconds(self.json.any(&END)).unwrap_or(start).max(start)))
    }

    /// What went wrong, if the span failed.
    pub(super) fn error(&self) -> Option<pathgate::Text> {
        let status = self.json.get("status");
        let code = status.any(&["code", "status_code"]).or(self.json.get("status_code")).str();
        let kind = self.attributes.text(&["error.type"]);
        let failed = code == "2"
            || code.ends_with("ERROR")
            || !kind.is_empty()
            || self.attributes.text(&["otel.status_code"]) == "ERROR"
            || self.attributes.text(&["error"]) == "true";
        let messages = [
            status.any(&["message", "description"]).text(),
            self.attributes.text(&["otel.status_description"]),
            kind,
        ];
        failed.then(|| messages.into_iter().find(|message| !message.is_empty()).unwrap_or("error".into()))
    }
}
