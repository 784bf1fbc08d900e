//! Messages on pipes, one a line: the proxy's standard streams, and those of a server.

mod intake;
mod outlet;
#[cfg(unix)]
mod poller;

use std::fs::File;
use std::io::{self, Read, Write};
#[cfg(unix)]
use std::os::fd::OwnedFd as Owned;
#[cfg(windows)]
use std::os::windows::io::OwnedHandle as Owned;
use std::sync::Arc;

pub use self::intake::Intake;
pub use self::outlet::Outlet;

/// One end of a pipe, or whatever else a standard stream is.
pub struct Pipe {
    file: Arc<File>,
    /// If so, it never blocks. Files, terminals and all of Windows cross a thread for each message instead.
    #[cfg(unix)]
    is_polled: bool,
    /// From the first read on.
    #[cfg(unix)]
    reader: Option<poller::Reader>,
}

impl Pipe {
    pub fn new(end: impl Into<Owned>) -> Self {
        let file = Arc::new(File::from(end.into()));
        Self {
            #[cfg(unix)]
            is_polled: poller::prepare(&file),
            #[cfg(unix)]
            reader: None,
            file,
        }
    }

    /// Standard input and output.
    pub fn standard() -> io::Result<(Self, Self)> {
        #[cfg(unix)]
        use std::os::fd::AsFd as Stream;
        #[cfg(windows)]
        use std::os::windows::io::AsHandle as Stream;

        let copy = |stream: &dyn Stream| {
            #[cfg(unix)]
            let borrowed = stream.as_fd();
            #[cfg(windows)]
            let borrowed = stream.as_handle();
            borrowed.try_clone_to_owned().map(Self::new)
        };
        Ok((copy(&io::stdin())?, copy(&io::stdout())?))
    }

    async fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        if self.is_polled {
            let reader = match &mut self.reader {
                Some(reader) => reader,
                none => none.insert(poller::Reader::new(self.file.clone())?),
            };
            return reader.read(buffer).await;
        }
        let (file, mut read) = (self.file.clone(), vec![0; buffer.len()]);
        let (size, read) = tokio::task::spawn_blocking(move || ((&*file).read(&mut read), read)).await?;
        buffer.copy_from_slice(&read);
        size
    }

    /// How many of the bytes could be written with no wait. An error shows when the rest is written.
    fn write_some(&self, bytes: &[u8]) -> usize {
        match bytes {
            #[cfg(unix)]
            _ if self.is_polled => rustix::io::write(&self.file, bytes).unwrap_or(0),
            _ => 0,
        }
    }

    /// Blocks.
    fn write_all(&self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            match (&*self.file).write(bytes) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(written) => bytes = &bytes[written..],
                #[cfg(unix)]
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => poller::await_room(&self.file),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}
