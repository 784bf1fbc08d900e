//! The pathgate engine.

pub mod limits;
mod trace;
mod value;
mod vocabulary;
mod wording;

pub use trace::{Call, Labels, Outcome, Trace};
pub use value::{Number, ParseError, Text, Value};
pub use vocabulary::{Asks, Code, Effect, Level, ListKind, Mode, Role, Status, Type, UnknownWord, Verdict};
pub use wording::printable;
