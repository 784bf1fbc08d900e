//! One thread that waits on all pipes, and runs the tasks that read them.
//!
//! A thread for each pipe would need no poller, but the scheduler then spreads client, proxy and server over
//! the cores in ways that cost a call more.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::sync::{Arc, LazyLock};

use mio::unix::SourceFd;
use mio::{Events, Interest, Poll, Registry, Token};
use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{FileType, fstat};
use rustix::io::{Errno, ioctl_fionbio};

use crate::inline;
use crate::watched::Watched;

static REGISTRY: LazyLock<io::Result<Registry>> = LazyLock::new(|| {
    let poll = Poll::new()?;
    let registry = poll.registry().try_clone()?;
    std::thread::Builder::new().name("pathgate-pipes".into()).spawn(move || serve(poll))?;
    Ok(registry)
});
/// Whether each is ready, by descriptor, which is also the token. A late event for a closed pipe only costs its successor a read.
static READERS: Mutex<Vec<Option<Watched<bool>>>> = Mutex::new(Vec::new());

/// The reading end of a pipe that the thread waits on.
pub struct Reader {
    file: Arc<File>,
    registry: &'static Registry,
    is_ready: Watched<bool>,
}

impl Reader {
    pub fn new(file: Arc<File>) -> io::Result<Self> {
        let registry = REGISTRY.as_ref().map_err(io::Error::kind)?;
        let reader = Self { file, registry, is_ready: Watched::default() };
        let mut readers = READERS.lock();
        let places = readers.len().max(reader.token().0 + 1);
        readers.resize(places, None);
        readers[reader.token().0] = Some(reader.is_ready.clone());
        drop(readers);
        registry.register(&mut SourceFd(&reader.file.as_raw_fd()), reader.token(), Interest::READABLE)?;
        Ok(reader)
    }

    /// Always waits first: a pipe is nearly always empty after a read, and no pipe can starve the others.
    pub async fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            // Only changes are reported, so this asks to be told of what the last read left.
            self.registry.reregister(
                &mut SourceFd(&self.file.as_raw_fd()),
                self.token(),
                Interest::READABLE,
            )?;
            self.is_ready.until(|is_ready| std::mem::take(is_ready).then_some(())).await;
            match rustix::io::read(&self.file, &mut *buffer) {
                Err(Errno::AGAIN) => {}
                read => return Ok(read?),
            }
        }
    }

    fn token(&self) -> Token {
        Token(self.file.as_raw_fd() as usize)
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        let _ = self.registry.deregister(&mut SourceFd(&self.file.as_raw_fd()));
        READERS.lock()[self.token().0] = None;
    }
}

/// Whether the file can be polled. If so, it blocks no more.
pub fn prepare(file: &File) -> bool {
    let Ok(stat) = fstat(file) else { return false };
    let is_stream = matches!(FileType::from_raw_mode(stat.st_mode), FileType::Fifo | FileType::Socket);
    // Servers inherit standard error, and expect it to block.
    let is_stderr = fstat(io::stderr()).is_ok_and(|it| (it.st_dev, it.st_ino) == (stat.st_dev, stat.st_ino));
    is_stream && !is_stderr && REGISTRY.is_ok() && ioctl_fionbio(file, true).is_ok()
}

/// Blocks. A failure shows in the next write.
pub fn await_room(file: &File) {
    let _ = poll(&mut [PollFd::new(file, PollFlags::OUT)], None);
}

fn serve(mut poll: Poll) {
    let mut events = Events::with_capacity(64);
    loop {
        // Only a signal can fail it, and then nothing is ready.
        let _ = poll.poll(&mut events, None);
        inline::run_woken(|| {
            let readers = READERS.lock();
            for is_ready in events.iter().filter_map(|event| readers.get(event.token().0)?.as_ref()) {
                is_ready.change(|is_ready| *is_ready = true);
            }
        });
    }
}
