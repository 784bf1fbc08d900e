//! Holds an agent's tool calls against a *reference*: the task's legitimate path, written down in advance.
//!
//! [`Rules`] compile once from text. A [`Guard`] follows one run, and gives each call a [`Decision`].
//! [`Rules::replay`] sends a recorded [`Trace`] through the same guard. The crate has no I/O, no clock and no async.
//!
//! ```
//! use pathgate::{Rules, Source, Start, Value, Verdict};
//!
//! let text = "
//! tools:
//!   pay: {effect: write, args: {account: key}}
//! references:
//!   pay-one:
//!     steps: [{call: pay, args: {account: {from: request}}}]
//! ";
//! let rules = Rules::compile(vec![Source { path: "rules.yaml".into(), folder: "".into(), text: text.into() }])?;
//! let start = Start { reference: Some("pay-one".into()), request: "Pay NO11.".into(), ..Start::default() };
//! let mut guard = rules.start(start)?;
//! assert_eq!(guard.check("pay", Value::map([("account", "XX99".into())]), None).verdict, Verdict::Deny);
//! assert_eq!(guard.check("pay", Value::map([("account", "NO11".into())]), None).verdict, Verdict::Allow);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[macro_use]
mod vocabulary;

mod audit;
mod evidence;
mod executor;
mod fit;
mod guard;
mod ledger;
pub mod limits;
mod prose;
mod replay;
mod rules;
mod testing;
mod trace;
mod types;
mod value;
mod wording;

pub use audit::{Audit, DeadStep, Exposure, ExposureKind, FolderAudit, ReferenceAudit};
pub use executor::{Executor, Stuck};
pub use guard::{
    CallError, Comparison, Decision, Event, Explanation, Guard, ResumeError, Saved, Seen, Start, StartError,
    Summary, UntrustedRead, trace_of,
};
pub use replay::Replay;
pub use rules::{LoadError, Place, Problem, Reference, Rules, Source, Step, json_schema};
pub use testing::{TestFailure, TestResult};
pub use trace::{Call, Labels, Outcome, Trace};
pub use value::{Number, ParseError, Text, Value};
pub use vocabulary::{Asks, Code, Effect, Level, ListKind, Mode, Role, Status, Type, UnknownWord, Verdict};
pub use wording::{printable, without_password};
