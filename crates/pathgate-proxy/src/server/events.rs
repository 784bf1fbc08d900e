//! Reads server-sent events.

use std::time::Duration;

use bytes::{Buf, Bytes, BytesMut};

#[derive(Default)]
pub struct Events {
    buffer: BytesMut,
    scanned: usize,
    /// A line may end with CR, LF or both, and a chunk may end between the two.
    after_cr: bool,
    data: Vec<Bytes>,
    data_bytes: usize,
    is_other_type: bool,
    id: Option<Bytes>,
    /// Of the last whole event: where to resume.
    pub last_id: Option<Bytes>,
    pub retry: Option<Duration>,
}

impl Events {
    pub fn push(&mut self, chunk: &[u8]) {
        self.buffer.extend_from_slice(chunk);
    }

    /// The size of the event that is not yet whole.
    pub fn pending_bytes(&self) -> usize {
        self.buffer.len() + self.data_bytes
    }

    /// Forgets a broken event, to go on from a new connection.
    pub fn reconnect(&mut self) {
        *self = Self { last_id: self.last_id.take(), retry: self.retry, ..Self::default() };
    }

    /// The data of the next whole event that has any.
    pub fn next(&mut self) -> Option<Bytes> {
        loop {
            let line = self.next_line()?;
            if line.is_empty() {
                self.last_id = self.id.take().or(self.last_id.take());
                let data = std::mem::take(&mut self.data).join(&b'\n');
                self.data_bytes = 0;
                if !std::mem::take(&mut self.is_other_type) && !data.trim_ascii().is_empty() {
                    return Some(data.into());
                }
                continue;
            }
            let colon = memchr::memchr(b':', &line).unwrap_or(line.len());
            let value = line.get(colon + 1..).unwrap_or_default();
            let value = line.slice_ref(value.strip_prefix(b" ").unwrap_or(value));
            match &line[..colon] {
                b"data" => {
                    self.data_bytes += line.len() + size_of::<Bytes>();
                    self.data.push(value);
                }
                b"id" => self.id = Some(value),
                b"event" => self.is_other_type = !matches!(&*value, b"" | b"message"),
                b"retry" => self.retry = serde_json::from_slice(&value).ok().map(Duration::from_millis),
                _ => {}
            }
        }
    }

    fn next_line(&mut self) -> Option<Bytes> {
        if !self.buffer.is_empty() && std::mem::take(&mut self.after_cr) && self.buffer[0] == b'\n' {
            self.buffer.advance(1);
        }
        let Some(at) = memchr::memchr2(b'\n', b'\r', &self.buffer[self.scanned..]) else {
            self.scanned = self.buffer.len();
            return None;
        };
        let line = self.buffer.split_to(std::mem::take(&mut self.scanned) + at).freeze();
        self.after_cr = self.buffer.get_u8() == b'\r';
        Some(line)
    }
}
