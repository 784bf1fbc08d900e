//! The words of MCP, and how its two eras differ.
//!
//! Up to 2025-11-25 a connection begins with a handshake. From 2026-07-28, here called stateless, each
//! request carries its version and capabilities in `_meta`.

use serde_json::json;

use crate::frame::Message;
use crate::json::{Object, Raw};

pub const HANDSHAKE_VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
pub const STATELESS_VERSION: &str = "2026-07-28";

pub const INITIALIZE: &str = "initialize";
pub const INITIALIZED: &str = "notifications/initialized";
pub const DISCOVER: &str = "server/discover";
pub const TOOLS_CALL: &str = "tools/call";
pub const CANCELLED: &str = "notifications/cancelled";
pub const LISTEN: &str = "subscriptions/listen";
pub const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";

/// The keys by which a result says that its call has not ended.
pub const STAGE_KEYS: &[&str] = &["resultType", "requestState", "taskId", "task"];

/// Keys of `_meta`.
pub mod meta {
    pub const VERSION: &str = "io.modelcontextprotocol/protocolVersion";
    pub const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
    pub const CLIENT: &str = "io.modelcontextprotocol/clientInfo";
    pub const SERVER: &str = "io.modelcontextprotocol/serverInfo";
    pub const SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";
    pub const PROGRESS: &str = "progressToken";
    pub const BINDING: &str = "pathgate/binding";
    pub const DECISION: &str = "pathgate/decision";
}

/// Codes of JSON-RPC errors.
pub mod code {
    pub const PARSE: i32 = -32700;
    pub const INVALID_REQUEST: i32 = -32600;
    pub const METHOD_NOT_FOUND: i32 = -32601;
    pub const INVALID_PARAMS: i32 = -32602;
    pub const INTERNAL: i32 = -32603;
    pub const HEADER_MISMATCH: i32 = -32020;
    pub const MISSING_CAPABILITY: i32 = -32021;
    pub const UNSUPPORTED_VERSION: i32 = -32022;
    // Ours, so outside the reserved range.
    pub const REFUSED: i32 = 4030;
    /// The request certainly did not reach its server.
    pub const UNDELIVERED: i32 = 5030;
}

/// A list that a server offers: its method, and the key of its items.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct List {
    pub method: &'static str,
    pub key: &'static str,
}

impl List {
    pub const TOOLS: Self = Self { method: "tools/list", key: "tools" };
    pub const PROMPTS: Self = Self { method: "prompts/list", key: "prompts" };
    pub const RESOURCES: Self = Self { method: "resources/list", key: "resources" };
    pub const TEMPLATES: Self = Self { method: "resources/templates/list", key: "resourceTemplates" };
    const TASKS: Self = Self { method: "tasks/list", key: "tasks" };

    pub fn of(method: &str) -> Option<Self> {
        let all = [Self::TOOLS, Self::PROMPTS, Self::RESOURCES, Self::TEMPLATES, Self::TASKS];
        all.into_iter().find(|list| list.method == method)
    }
}

/// A JSON-RPC error.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    pub code: i32,
    pub message: String,
    pub status: Option<u16>,
}

impl Fault {
    pub fn new(code: i32, message: impl std::fmt::Display) -> Self {
        Self { code, message: format!("pathgate: {message}"), status: None }
    }

    pub fn internal(message: impl std::fmt::Display) -> Self {
        Self::new(code::INTERNAL, message)
    }

    pub fn invalid_params(message: impl std::fmt::Display) -> Self {
        Self::new(code::INVALID_PARAMS, message)
    }

    pub fn read(error: &Object) -> Self {
        Self {
            code: error.get("code").and_then(Raw::parse).unwrap_or(code::INTERNAL),
            message: error.text("message").unwrap_or_default().into(),
            status: None,
        }
    }

    pub fn with_status(self, status: u16) -> Self {
        Self { status: Some(status), ..self }
    }
}

impl From<Fault> for crate::Error {
    fn from(fault: Fault) -> Self {
        Self::Server(pathgate::printable(fault.message.trim_start_matches("pathgate: ")).into())
    }
}

/// How the proxy names itself.
pub fn implementation() -> Raw {
    json!({"name": "pathgate", "version": env!("CARGO_PKG_VERSION")}).into()
}

/// Text from outside, cut to a length that fits an error.
pub fn excerpt(text: &str) -> String {
    let shown: String = text.trim().chars().take(200).collect();
    format!("`{}`", pathgate::printable(&shown))
}

impl Message {
    pub(crate) fn is_stateless(&self) -> bool {
        self.meta().has(meta::VERSION)
    }

    /// A successful reply to this request, in its era.
    pub(crate) fn complete(&self, mut result: Object) -> Message {
        if self.is_stateless() {
            result.set("resultType", "complete");
            if List::of(self.method()).is_some() {
                result = result.with("ttlMs", Raw::of(0)).with("cacheScope", "private");
            }
        }
        Message::success(self.id(), result)
    }

    pub(crate) fn fail(&self, fault: &Fault) -> Message {
        Message::failure(self.id(), fault)
    }

    /// Parameters for another message on behalf of the same client.
    pub(crate) fn envelope(&self) -> Object {
        let given = self.meta();
        if !given.has(meta::VERSION) {
            return Object::default();
        }
        let mut kept = Object::default();
        for key in [meta::VERSION, meta::CAPABILITIES, meta::CLIENT] {
            if let Some(value) = given.get(key) {
                kept.set(key, value.clone());
            }
        }
        Object::default().with("_meta", kept)
    }
}
