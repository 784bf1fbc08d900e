//! Splits text into records without parsing them, so that workers can do the parsing.
//!
//! A record is a line of JSON Lines, a top-level object, or an item of a top-level list.

use jiter::Jiter;
use memchr::{memchr, memchr2};

use super::{Stream, count_lines};
use crate::limits;

pub(crate) enum Frame<Bytes> {
    Record(Bytes),
    /// A top-level list starts or ends.
    Bracket,
    /// Nothing after this can be read.
    Failure(String),
}

impl<Bytes> Frame<Bytes> {
    pub(crate) fn map<Other>(self, change: impl FnOnce(Bytes) -> Other) -> Frame<Other> {
        match self {
            Self::Record(bytes) => Frame::Record(change(bytes)),
            Self::Bracket => Frame::Bracket,
            Self::Failure(cause) => Frame::Failure(cause),
        }
    }
}

pub(crate) struct Splitter<'s, 'a> {
    stream: &'s mut Stream<'a>,
    state: State,
    line: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Lines,
    TopLevel,
    BeforeItem,
    AfterItem,
    Done,
}

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

impl<'s, 'a> Splitter<'s, 'a> {
    /// The layout is told from what the stream has read so far.
    pub(crate) fn new(stream: &'s mut Stream<'a>) -> Self {
        let state = if is_json_lines(stream.unread()) { State::Lines } else { State::TopLevel };
        Self { stream, state, line: 1 }
    }

    /// The next frame, and the line that it starts on.
    pub(crate) fn next(&mut self) -> Option<(u64, Frame<&[u8]>)> {
        while self.state != State::Done {
            let next = self.skip_space();
            match (self.state, next) {
                (State::Lines, Some(_)) => return self.record(line_end()),
                (State::TopLevel, Some(b'[')) => return self.bracket(State::BeforeItem),
                (State::TopLevel, Some(b'{')) => return self.record(value_end()),
                (State::TopLevel, Some(_)) => return self.record(stray_text_end()),
                (State::BeforeItem | State::AfterItem, Some(b']')) => return self.bracket(State::TopLevel),
                (State::BeforeItem, Some(_)) => {
                    self.state = State::AfterItem;
                    return self.record(value_end());
                }
                (State::AfterItem, Some(b',')) => {
                    self.state = State::BeforeItem;
                    self.stream.take(1);
                }
                (State::AfterItem, Some(_)) => {
                    return self.fail(Some("invalid JSON: expected `,` or `]`".into()));
                }
                (State::BeforeItem | State::AfterItem, None) => {
                    return self.fail(Some("invalid JSON: the file ends inside a list".into()));
                }
                _ => return self.fail(None),
            }
        }
        None
    }

    fn bracket(&mut self, then: State) -> Option<(u64, Frame<&[u8]>)> {
        self.state = then;
        self.stream.take(1);
        Some((self.line, Frame::Bracket))
    }

    fn fail(&mut self, cause: Option<String>) -> Option<(u64, Frame<&[u8]>)> {
        self.state = State::Done;
        let cause = self.stream.failure.take().map(|error| error.to_string()).or(cause)?;
        Some((self.line, Frame::Failure(cause)))
    }

    /// Files that were joined keep their byte-order marks, so those count as space.
    fn skip_space(&mut self) -> Option<u8> {
        loop {
            self.stream.fill(BYTE_ORDER_MARK.len());
            let unread = self.stream.unread();
            let mark = if unread.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
            match unread.len() - unread[mark..].trim_ascii_start().len() {
                0 => return unread.first().copied(),
                space => self.line += count_lines(self.stream.take(space)),
            }
        }
    }

    /// `find_end` is shown more and more of the record, and goes on from where it stopped.
    fn record(&mut self, mut find_end: impl FnMut(&[u8]) -> Option<usize>) -> Option<(u64, Frame<&[u8]>)> {
        let length = loop {
            let found = find_end(self.stream.unread());
            if found.unwrap_or(self.stream.unread().len()) > limits::RECORD_BYTES {
                let limit = limits::RECORD_BYTES >> 20;
                return self
                    .fail(Some(format!("a record is larger than {limit} MB; write JSON Lines instead")));
            }
            match found {
                Some(length) => break length,
                None if self.stream.read_more() => {}
                None if self.stream.failure.is_some() => return self.fail(None),
                None => break self.stream.unread().len(),
            }
        };
        let (line, bytes) = (self.line, self.stream.take(length));
        if self.state != State::Lines {
            self.line += count_lines(bytes);
        }
        Some((line, Frame::Record(bytes)))
    }
}

/// True when the first line is a whole value, or is broken and a whole value stands alone on the second.
fn is_json_lines(head: &[u8]) -> bool {
    let is_whole = |line: &[u8]| {
        let mut json = Jiter::new(line).with_allow_inf_nan();
        matches!(line[0], b'{' | b'[') && json.next_skip().and_then(|()| json.finish()).is_ok()
    };
    let mut lines = head.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    let (Some(first), Some(second)) = (lines.next(), lines.next()) else { return false };
    is_whole(first) || (is_whole(second) && !matches!(lines.next(), Some([b',' | b']' | b'}', ..])))
}

fn line_end() -> impl FnMut(&[u8]) -> Option<usize> {
    let mut searched = 0;
    move |bytes| {
        let from = std::mem::replace(&mut searched, bytes.len());
        memchr(b'\n', &bytes[from..]).map(|at| from + at)
    }
}

/// Text that is no JSON reaches to the next line that opens an object.
fn stray_text_end() -> impl FnMut(&[u8]) -> Option<usize> {
    let mut searched = 0;
    move |bytes| {
        let from = std::mem::replace(&mut searched, bytes.len() - 1);
        memchr::memmem::find(&bytes[from..], b"\n{").map(|at| from + at)
    }
}

/// Matches brackets. A value that was cut short ends where another starts, at the head of a line.
fn value_end() -> impl FnMut(&[u8]) -> Option<usize> {
    let (mut at, mut depth, mut in_text, mut before) = (0, 0_usize, false, b':');
    move |bytes| {
        while at < bytes.len() {
            if in_text {
                let Some(end) = text_end(bytes, at) else {
                    at = bytes.len();
                    break;
                };
                (at, in_text) = (end + 1, false);
                continue;
            }
            let byte = bytes[at];
            match byte {
                b'"' => in_text = true,
                b'{' if !matches!(before, b':' | b',' | b'[') && bytes[at - 1] == b'\n' => return Some(at),
                b'{' | b'[' => depth += 1,
                b',' | b'}' | b']' if depth == 0 => return Some(at),
                b'}' | b']' if depth == 1 => return Some(at + 1),
                b'}' | b']' => depth -= 1,
                _ => {}
            }
            if byte > b' ' {
                before = byte;
            }
            at += 1;
        }
        None
    }
}

/// The first quote or line end from `at` on that is not escaped.
fn text_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    const BLOCK: usize = 16;
    // JSON inside a string is full of escaped quotes. This has no branches, so it takes a block at once.
    let may_end = |block: &[u8; 2 + BLOCK]| {
        (0..BLOCK).fold(false, |found, at| {
            let is_escaped = (block[at] != b'\\') & (block[at + 1] == b'\\');
            found | (((block[at + 2] == b'"') | (block[at + 2] == b'\n')) & !is_escaped)
        })
    };
    loop {
        while at >= 2 && bytes[at - 2..].first_chunk().is_some_and(|block| !may_end(block)) {
            at += BLOCK;
        }
        at += memchr2(b'"', b'\n', &bytes[at..])?;
        if bytes[..at].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 0 {
            return Some(at);
        }
        at += 1;
    }
}
