//! A file's text as UTF-8, a window at a time.

use std::{
    io::{self, Cursor, ErrorKind, Read},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::limits;

type Bytes<'a> = Box<dyn Read + Send + 'a>;

const FIRST_WINDOW: usize = 64 << 10;
/// What is read at once is still in the processor's cache when it is split.
const READ_BYTES: usize = 128 << 10;
const MAGIC_BYTES: usize = 4;

/// Drops a byte-order mark, and turns UTF-16 that has one into UTF-8.
pub fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

#[derive(Default)]
pub(crate) struct Stream<'a> {
    window: Vec<u8>,
    start: usize,
    end: usize,
    rest: Option<Bytes<'a>>,
    /// Why the text ended early. What came before is still read.
    pub(crate) failure: Option<io::Error>,
}

impl<'a> Stream<'a> {
    /// Starts on other bytes, with the same window. Compression is told by its magic number.
    pub(crate) fn open(&mut self, bytes: impl Read + Send + 'a) {
        self.start_on(Box::new(bytes));
        self.fill(MAGIC_BYTES);
        if matches!(self.unread(), [] | [b'{' | b'[', ..]) {
            return;
        }
        let head = self.unread().to_vec();
        let whole =
            Cursor::new(head.clone()).chain(self.rest.take().unwrap_or_else(|| Box::new(io::empty())));
        let unpacked = match head[..] {
            [0x1f, 0x8b, ..] => Unpacker::boxed(whole, |packed| Ok(MultiGzDecoder::new(packed))),
            // The second is a skippable frame, which `pzstd` writes first.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                Unpacker::boxed(whole, zstd::Decoder::new)
            }
            _ => Ok(Box::new(whole) as Bytes),
        };
        match unpacked {
            Ok(unpacked) => self.start_on(Box::new(decoded(unpacked))),
            Err(error) => (self.end, self.failure) = (0, Some(error)),
        }
    }

    fn start_on(&mut self, bytes: Bytes<'a>) {
        (self.start, self.end, self.rest, self.failure) = (0, 0, Some(bytes), None);
    }

    pub(crate) fn unread(&self) -> &[u8] {
        &self.window[self.start..self.end]
    }

    /// Marks bytes as read, and gives them.
    pub(crate) fn take(&mut self, count: usize) -> &[u8] {
        self.start += count;
        &self.window[self.start - count..self.start]
    }

    /// Whether `count` unread bytes could be had.
    pub(crate) fn fill(&mut self, count: usize) -> bool {
        while self.unread().len() < count {
            if !self.read_more() {
                return false;
            }
        }
        true
    }

    /// False at the end of the text.
    pub(crate) fn read_more(&mut self) -> bool {
        let Some(rest) = &mut self.rest else { return false };
        if self.end == self.window.len() || self.start > self.end / 2 {
            self.window.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        if self.end == self.window.len() {
            let size = (2 * self.end).clamp(FIRST_WINDOW, limits::RECORD_BYTES + FIRST_WINDOW);
            self.window.resize(size, 0);
        }
        let until = self.window.len().min(self.end + READ_BYTES);
        match rest.read(&mut self.window[self.end..until]) {
            Ok(0) => self.rest = None,
            Ok(count) => self.end += count,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => (self.rest, self.failure) = (None, Some(error)),
        }
        self.rest.is_some()
    }
}

/// Stops a small file from unpacking without end.
struct Unpacker<R> {
    decoder: R,
    packed: Arc<AtomicU64>,
    unpacked: u64,
}

struct Counted<R>(R, Arc<AtomicU64>);

impl<'a, R: Read + Send + 'a> Unpacker<R> {
    fn boxed<P>(bytes: P, decoder: impl FnOnce(Counted<P>) -> io::Result<R>) -> io::Result<Bytes<'a>> {
        let packed = Arc::<AtomicU64>::default();
        Ok(Box::new(Self { decoder: decoder(Counted(bytes, packed.clone()))?, packed, unpacked: 0 }))
    }
}

impl<R: Read> Read for Unpacker<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let failure = |error: io::Error| io::Error::new(error.kind(), format!("cannot unpack it: {error}"));
        let count = self.decoder.read(into).map_err(failure)?;
        self.unpacked += count as u64;
        if self.unpacked > limits::UNPACK_BYTES + limits::UNPACK_RATIO * self.packed.load(Relaxed) {
            let ratio = limits::UNPACK_RATIO;
            return Err(io::Error::other(format!(
                "it unpacks to over {ratio} times its size; unpack it first"
            )));
        }
        Ok(count)
    }
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(into)?;
        self.1.fetch_add(count as u64, Relaxed);
        Ok(count)
    }
}
