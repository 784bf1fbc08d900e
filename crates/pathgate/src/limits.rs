//! Every limit of the engine. Each counts work or size, never time, so a busy machine changes no verdict.

/// Nesting of any JSON or YAML document.
pub const DOCUMENT_DEPTH: usize = 128;
/// Nesting of a call's arguments.
pub const ARGUMENT_DEPTH: usize = 64;
/// Size of a call's arguments: their text, and a byte for each other value.
pub const ARGUMENT_BYTES: usize = 32 << 20;
/// Values in a call's arguments.
pub const ARGUMENT_VALUES: usize = 1_000_000;
/// Length of a tool's name or a call's id.
pub const NAME_BYTES: usize = 4096;
/// Calls in one run.
pub const CALLS: usize = 1_000_000;
/// Digits of a number, and the size of its exponent.
pub const NUMBER_DIGITS: usize = 1000;
/// Values that YAML aliases may add to a document.
pub const ALIASED_VALUES: usize = 1_000_000;
/// Steps of one reference, with those that it includes.
pub const STEPS: usize = 10_000;
/// Steps of all references together.
pub const ALL_STEPS: usize = 1_000_000;
/// Length of a `where` or `confirm` expression.
pub const EXPRESSION_BYTES: usize = 4096;
/// Loop iterations in one evaluation of an expression.
pub const EXPRESSION_ITERATIONS: u64 = 1_000_000;
/// Combinations of records tried for one call on one step.
pub const RECORD_COMBINATIONS: usize = 1_000_000;
/// Records that one result may yield.
pub const RECORDS: usize = 1_000_000;
/// Sets of earlier writes tried for a call to rely on, when those fit several steps.
pub const PLACEMENTS: usize = 1024;
/// Writes placed in all the tries to reconcile what calls rely on. A try places each write of the run.
pub const PLACED_WRITES: usize = 100_000;
/// References that include one another, in a chain.
pub const INCLUDE_DEPTH: usize = 64;
/// Arguments of one call.
pub const ARGUMENTS: usize = 1024;
/// Nesting of an expression.
pub const EXPRESSION_DEPTH: u16 = 32;
/// Sets of such writes that one call may choose among, newest first.
pub const RELIANCES: usize = 64;
