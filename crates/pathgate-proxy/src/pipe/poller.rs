//! One thread that waits on all pipes, and runs the tasks that read them.
//!
//! A thread for each pipe would need no `poll`, but the scheduler then spreads client, proxy and server over
//! the cores in ways that cost a call more.

use std::fs::File;
use std::future::poll_fn;
use std::io::{self, PipeReader, PipeWriter};
use std::sync::{Arc, LazyLock};
use std::task::{Poll, Waker};

use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{FileType, fstat};
use rustix::io::{Errno, ioctl_fionbio};
use smallvec::SmallVec;

use crate::inline;

type Reader = (Arc<File>, Waker);

/// Readers that the thread has not seen yet.
static ARRIVALS: Mutex<Vec<Reader>> = Mutex::new(Vec::new());
/// A byte on this makes the thread look at them.
static BELL: LazyLock<io::Result<PipeWriter>> = LazyLock::new(|| {
    let (heard, bell) = io::pipe()?;
    ioctl_fionbio(&bell, true)?;
    std::thread::Builder::new().name("pathgate-pipes".into()).spawn(move || serve(&heard))?;
    Ok(bell)
});

/// Whether the file can be polled. If so, it blocks no more.
pub fn prepare(file: &File) -> bool {
    let Ok(stat) = fstat(file) else { return false };
    let is_stream = matches!(FileType::from_raw_mode(stat.st_mode), FileType::Fifo | FileType::Socket);
    // Servers inherit standard error, and expect it to block.
    let is_stderr = fstat(io::stderr()).is_ok_and(|it| (it.st_dev, it.st_ino) == (stat.st_dev, stat.st_ino));
    is_stream && !is_stderr && BELL.is_ok() && ioctl_fionbio(file, true).is_ok()
}

/// Always waits first: a pipe is nearly always empty after a read, and no pipe can starve the others.
pub async fn read(file: &Arc<File>, buffer: &mut [u8]) -> io::Result<usize> {
    let mut has_waited = false;
    poll_fn(|context| {
        if std::mem::replace(&mut has_waited, true) {
            match rustix::io::read(file, &mut *buffer) {
                Err(Errno::AGAIN) => {}
                read => return Poll::Ready(Ok(read?)),
            }
        }
        ARRIVALS.lock().push((file.clone(), context.waker().clone()));
        if !inline::is_running_woken()
            && let Ok(bell) = &*BELL
        {
            // If it is full, it will be heard.
            let _ = rustix::io::write(bell, &[0]);
        }
        Poll::Pending
    })
    .await
}

/// Blocks. A failure shows in the next write.
pub fn await_room(file: &File) {
    let _ = poll(&mut [PollFd::new(file, PollFlags::OUT)], None);
}

fn serve(bell: &PipeReader) {
    let mut readers: Vec<Reader> = Vec::new();
    loop {
        readers.append(&mut ARRIVALS.lock());
        let mut pipes = SmallVec::<[PollFd<'_>; 8]>::new();
        pipes.push(PollFd::new(bell, PollFlags::IN));
        pipes.extend(readers.iter().map(|(file, _)| PollFd::new(file, PollFlags::IN)));
        // Only a signal or a passing lack of memory can fail it, and then nothing is ready.
        let _ = poll(&mut pipes, None);
        let ready: SmallVec<[bool; 16]> = pipes.into_iter().map(|pipe| !pipe.revents().is_empty()).collect();
        let mut ready = ready.iter();
        if ready.next() == Some(&true) {
            let _ = rustix::io::read(bell, &mut [0; 64]);
        }
        let woken = readers.extract_if(.., |_| ready.next() == Some(&true));
        inline::run_woken(woken.map(|(_, waker)| waker));
    }
}
