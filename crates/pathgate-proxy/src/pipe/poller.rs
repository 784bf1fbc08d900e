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
/// By descriptor, which is also the token. A late event for a closed pipe only costs its successor a read.
static READERS: Mutex<Vec<Option<Watched<News>>>> = Mutex::new(Vec::new());

/// What has happened to a pipe since it was last read.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum News {
    #[default]
    Nothing,
    Bytes,
    /// Perhaps after some bytes.
    Closed,
}

/// The reading end of a pipe that the thread waits on.
pub struct Reader {
    file: Arc<File>,
    registry: &'static Registry,
    news: Watched<News>,
}

impl Reader {
    pub fn new(file: Arc<File>) -> io::Result<Self> {
        let registry = REGISTRY.as_ref().map_err(io::Error::kind)?;
        let reader = Self { file, registry, news: Watched::default() };
        let mut readers = READERS.lock();
        let places = readers.len().max(reader.token().0 + 1);
        readers.resize(places, None);
        readers[reader.token().0] = Some(reader.news.clone());
        drop(readers);
        registry.register(&mut SourceFd(&reader.file.as_raw_fd()), reader.token(), Interest::READABLE)?;
        Ok(reader)
    }

    /// Reads once for each event, so no pipe can starve the others.
    pub async fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let news = self
                .news
                .until(|news| Some(std::mem::take(news)).filter(|news| *news != News::Nothing))
                .await;
            let read = rustix::io::read(&self.file, &mut *buffer);
            // Only changes are reported. A short read has emptied the pipe; after any other, ask to be told again.
            match read {
                Err(Errno::AGAIN) => continue,
                Ok(size) if size < buffer.len() && news == News::Bytes => {}
                _ => self.registry.reregister(
                    &mut SourceFd(&self.file.as_raw_fd()),
                    self.token(),
                    Interest::READABLE,
                )?,
            }
            return Ok(read?);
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
            for event in &events {
                let latest = if event.is_read_closed() { News::Closed } else { News::Bytes };
                if let Some(Some(news)) = readers.get(event.token().0) {
                    news.change(|news| *news = latest.max(*news));
                }
            }
        });
    }
}
