//! A task that reads messages from a pipe, and handles each before it reads the next.

use std::io::ErrorKind;

use bytes::{Bytes, BytesMut};
use tokio::sync::oneshot;

use super::Pipe;
use crate::frame::{Message, Rejection, classify, too_long};
use crate::inline;
use crate::limits::MESSAGE_BYTES;

const READ_BYTES: usize = 64 << 10;

/// Once this is dropped, no further line is handled.
pub struct Intake(Option<oneshot::Receiver<()>>);

impl Intake {
    /// `handle` gets each line that is not blank, and how it reads.
    pub fn open<F: Future<Output = ()> + Send>(
        pipe: Pipe,
        handle: impl Fn(Bytes, Result<Message, Rejection>) -> F + Send + 'static,
    ) -> Self {
        let (wanted, ended) = oneshot::channel();
        inline::start(async move {
            let mut lines = Lines { pipe, buffer: BytesMut::new(), filled: 0, is_skipping: false };
            while let Some(line) = lines.next().await.filter(|_| !wanted.is_closed()) {
                let read = match line.len() {
                    size if size > MESSAGE_BYTES => Err(too_long()),
                    _ if line.trim_ascii().is_empty() => continue,
                    _ => classify(line.clone()),
                };
                handle(line, read).await;
                if lines.filled > 0 {
                    inline::give_way().await;
                }
            }
        });
        Self(Some(ended))
    }

    /// Completes when the pipe has closed, and all of it is handled. Safe to cancel, and to call again.
    pub async fn ended(&mut self) {
        if let Some(ended) = &mut self.0 {
            let _ = ended.await;
            self.0 = None;
        }
    }
}

/// Lines are cut from the buffer, and never copied.
struct Lines {
    pipe: Pipe,
    buffer: BytesMut,
    /// How much of the buffer was read.
    filled: usize,
    /// The rest of a line that was too long is being thrown away.
    is_skipping: bool,
}

impl Lines {
    /// Of a line that is too long, only a start that is too long as well.
    async fn next(&mut self) -> Option<Bytes> {
        let mut scanned = 0;
        loop {
            let ending = memchr::memchr(b'\n', &self.buffer[scanned..self.filled]).map(|at| scanned + at + 1);
            scanned = self.filled;
            if ending.is_none() && self.filled <= MESSAGE_BYTES && self.read().await {
                continue;
            }
            let end = Some(ending.unwrap_or(self.filled)).filter(|end| *end > 0)?;
            let line = self.buffer.split_to(end).freeze();
            (self.filled, scanned) = (self.filled - end, 0);
            if !std::mem::replace(&mut self.is_skipping, ending.is_none()) {
                return Some(line);
            }
        }
    }

    /// False at the end of the pipe.
    async fn read(&mut self) -> bool {
        if self.buffer.len() - self.filled < READ_BYTES / 16 {
            self.buffer.resize(self.filled + READ_BYTES, 0);
        }
        loop {
            match self.pipe.read(&mut self.buffer[self.filled..]).await {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => {
                    crate::note(format_args!("a pipe cannot be read: {error}"));
                    return false;
                }
                Ok(0) => return false,
                Ok(size) => {
                    self.filled += size;
                    return true;
                }
            }
        }
    }
}
