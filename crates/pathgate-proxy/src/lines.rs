//! Byte streams as lines, with a limit on their length.

use std::io;

use bytes::{Bytes, BytesMut};
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::frame::{Message, Rejection, classify};
use crate::limits::MESSAGE_BYTES;

const READ_BYTES: usize = 64 << 10;

/// Messages, one a line. Blank lines are skipped.
pub struct Lines<R> {
    input: R,
    buffer: BytesMut,
    /// How much of the buffer is known to hold no line ending.
    scanned: usize,
    /// The rest of a line that was too long is being thrown away.
    skipping: bool,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub fn new(input: R) -> Self {
        Self { input, buffer: BytesMut::new(), scanned: 0, skipping: false }
    }

    /// The next line and how it reads, or `None` at the end. Safe to cancel.
    pub async fn next(&mut self) -> io::Result<Option<(Bytes, Result<Message, Rejection>)>> {
        // One read may hold thousands of lines, which must not keep timers and other tasks waiting.
        tokio::task::consume_budget().await;
        loop {
            let end = match memchr::memchr(b'\n', &self.buffer[self.scanned..]) {
                Some(at) => self.scanned + at + 1,
                None if self.buffer.len() > MESSAGE_BYTES => {
                    (self.buffer, self.scanned) = (BytesMut::new(), 0);
                    if std::mem::replace(&mut self.skipping, true) {
                        continue;
                    }
                    return Ok(Some((Bytes::new(), Err(too_long()))));
                }
                None => {
                    self.scanned = self.buffer.len();
                    if self.buffer.capacity() - self.scanned < READ_BYTES / 16 {
                        self.buffer.reserve(READ_BYTES);
                    }
                    match self.input.read_buf(&mut self.buffer).await? {
                        0 if self.buffer.is_empty() => return Ok(None),
                        0 => self.buffer.len(),
                        _ => continue,
                    }
                }
            };
            self.scanned = 0;
            let line = self.buffer.split_to(end).freeze();
            if !std::mem::take(&mut self.skipping) && !line.trim_ascii().is_empty() {
                let read = if line.len() > MESSAGE_BYTES { Err(too_long()) } else { classify(line.clone()) };
                return Ok(Some((line, read)));
            }
        }
    }
}

pub fn too_long() -> Rejection {
    Rejection::invalid(format!("a message is larger than {} MiB", MESSAGE_BYTES >> 20))
}
