//! From paths to records: the walk, unpacking and decoding, and splitting.

mod split;
mod stream;
mod walk;

pub(crate) use split::{Frame, Splitter};
pub(crate) use stream::Stream;
pub use stream::decoded;
pub(crate) use walk::files;

pub(crate) const NOT_UTF8: &str = "the text is not UTF-8; save it as UTF-8";

pub(crate) fn count_lines(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}
