//! Files in: rules folders, and traces in the formats that agents' tools write.
//!
//! [`load_rules`] reads rules. A [`Reader`] turns files into [`pathgate::Trace`]s, in parallel and in order.
//! [`import`] and [`draft`] write first references.
//!
//! ```
//! let chat = br#"[{"role": "user", "content": "Refund A1"}, {"role": "assistant", "tool_calls":
//!     [{"id": "1", "function": {"name": "refund", "arguments": "{\"order\": \"A1\"}"}}]}]"#;
//! let read = pathgate_trace::Reader::default().read_bytes("chat.json", chat).remove(0)?;
//! assert_eq!(read.trace.request, "Refund A1");
//! assert_eq!(read.trace.calls[0].tool, "refund");
//! # Ok::<(), pathgate_trace::ReadError>(())
//! ```
//!
//! Bytes are split into records (`input`), each record is read into parts (`formats`), and parts that are
//! less than a run, such as spans, are put together (`assemble`).

mod assemble;
mod compose;
mod conversation;
mod formats;
mod input;
mod json;
pub mod limits;
mod ordered;
mod password;
mod reader;
mod recorded;
mod rules;

pub use compose::{ComposeError, Draft, Import, draft, import};
pub use formats::Format;
pub use input::decoded;
pub use password::without_password;
pub use reader::{Input, Reader};
pub use recorded::{Origin, ReadError, Recorded};
pub use rules::{RulesError, load_rules};
