//! Serves one client on standard input and output.

use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use crate::exchange::{Exchange, Sink};
use crate::frame::{Kind, Message};
use crate::lines::Lines;
use crate::session::Session;
use crate::{Error, Proxy, limits};

/// Serves until the client leaves or `shutdown` completes, and then ends the servers.
pub async fn serve_stdio(proxy: Arc<Proxy>, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
    let (output, messages) = Sink::open(false);
    let session = Session::new(proxy, output.clone(), true);
    if let Err(fault) = session.router.start() {
        session.close().await;
        return Err(fault.into());
    }
    let (input, stdout) = standard_streams();
    let (finish, finished) = oneshot::channel();
    let mut writing = tokio::spawn(write_messages(messages, stdout, finished));
    let mut reading = tokio::spawn(read_messages(session.clone(), input, output));
    tokio::select! {
        _ = &mut reading => {}
        _ = &mut writing => {}
        () = shutdown => {}
        () = keep_a_timer() => {}
    }
    reading.abort();
    session.close().await;
    let _ = timeout(limits::GRACE / 5, async {
        session.settle().await;
        drop(finish);
        if !writing.is_finished() {
            let _ = writing.await;
        }
    })
    .await;
    Ok(())
}

/// Tokio wakes its own poller, with a system call, for each timer that is the earliest. With this one
/// standing, a request's timeout never is.
async fn keep_a_timer() {
    loop {
        tokio::time::sleep(Duration::from_secs(30)).await;
    }
}

async fn read_messages(session: Arc<Session>, input: Input, output: Sink) {
    let mut lines = Lines::new(input);
    while let Ok(Some((_, read))) = lines.next().await {
        match read {
            Ok(request) if request.kind() == Kind::Request => {
                session.request(Exchange::new(request, output.clone()))
            }
            Ok(other) => session.accept(other).await,
            Err(rejection) => drop(output.send(rejection.reply()).await),
        }
    }
    session.peer.hang_up();
    // A client may close its side first, and still read the replies.
    let _ = timeout(limits::GRACE, session.settle()).await;
}

async fn write_messages(
    mut messages: mpsc::Receiver<Message>,
    mut out: Output,
    mut end: oneshot::Receiver<()>,
) {
    loop {
        let message = tokio::select! {
            biased;
            Some(message) = messages.recv() => message,
            _ = &mut end => return,
        };
        if out.write_all(&message.to_line()).await.is_err() || out.flush().await.is_err() {
            return;
        }
    }
}

type Input = Box<dyn AsyncRead + Send + Unpin>;
type Output = Box<dyn AsyncWrite + Send + Unpin>;

/// Tokio's own standard streams cross a thread for each message. Pipes and sockets can be polled instead.
#[cfg(unix)]
fn standard_streams() -> (Input, Output) {
    use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

    use rustix::fs::{FileType, fstat};
    use tokio::net::unix::pipe::{Receiver, Sender};

    let pollable = |fd: BorrowedFd<'_>| -> Option<OwnedFd> {
        let stat = fstat(fd).ok()?;
        let is_stream = matches!(FileType::from_raw_mode(stat.st_mode), FileType::Fifo | FileType::Socket);
        // Servers inherit standard error, and expect it to block.
        let is_stderr =
            fstat(std::io::stderr()).is_ok_and(|it| (it.st_dev, it.st_ino) == (stat.st_dev, stat.st_ino));
        (is_stream && !is_stderr).then_some(())?;
        rustix::io::ioctl_fionbio(fd, true).ok()?;
        fd.try_clone_to_owned().ok()
    };
    let input = pollable(std::io::stdin().as_fd()).and_then(|fd| Receiver::from_owned_fd_unchecked(fd).ok());
    let output = pollable(std::io::stdout().as_fd()).and_then(|fd| Sender::from_owned_fd_unchecked(fd).ok());
    (
        input.map_or_else(|| Box::new(tokio::io::stdin()) as Input, |pipe| Box::new(pipe)),
        output.map_or_else(|| Box::new(tokio::io::stdout()) as Output, |pipe| Box::new(pipe)),
    )
}

#[cfg(not(unix))]
fn standard_streams() -> (Input, Output) {
    (Box::new(tokio::io::stdin()), Box::new(tokio::io::stdout()))
}
