//! Every limit on files. Nesting and numbers are limited as in [`pathgate::limits`].

/// One record: a line of JSON Lines, an item of a top-level list, or a whole top-level object. Also one run.
pub const RECORD_BYTES: usize = 256 << 20;
/// Keys and values in one record.
pub const RECORD_VALUES: usize = 16_000_000;
/// A compressed file may unpack to this much, and to [`UNPACK_RATIO`] times its own size on top.
pub const UNPACK_BYTES: u64 = 512 << 20;
pub const UNPACK_RATIO: u64 = 1000;
/// After this many broken records in a row, or brackets of empty lists, a file is taken to hold something else.
pub const BROKEN_IN_A_ROW: usize = 1000;
/// What is kept of a file's unfinished runs, while more spans or requests may come for them.
pub const OPEN_RUN_BYTES: usize = 64 << 20;
/// All the rules files together.
pub const RULES_BYTES: usize = 64 << 20;
