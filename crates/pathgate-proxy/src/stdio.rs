//! Serves one client on standard input and output.

use std::sync::Arc;

use tokio::time::timeout;

use crate::exchange::{Exchange, Sink};
use crate::frame::{Kind, Message, Rejection};
use crate::pipe::{Intake, Outlet, Pipe};
use crate::session::Session;
use crate::{Error, Proxy, limits};

/// Serves until the client leaves or `shutdown` completes, and then ends the servers.
pub async fn serve_stdio(proxy: Arc<Proxy>, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
    let (input, output) = Pipe::standard()?;
    let output = Outlet::new(output);
    let session = Session::new(proxy, Sink::Pipe(output.clone()), true);
    let served = tokio::select! {
        served = serve(&session, input) => served,
        () = output.broken() => Ok(()),
        () = shutdown => Ok(()),
    };
    session.close().await;
    let _ = timeout(limits::GRACE / 5, async {
        session.settle().await;
        output.down_to(0).await;
    })
    .await;
    served
}

async fn serve(session: &Arc<Session>, input: Pipe) -> Result<(), Error> {
    session.router.start()?;
    let reader = session.clone();
    Intake::open(input, move |_, read| take(reader.clone(), read)).ended().await;
    session.peer.hang_up();
    // A client may close its side first, and still read the replies.
    let _ = timeout(limits::GRACE, session.settle()).await;
    Ok(())
}

async fn take(session: Arc<Session>, read: Result<Message, Rejection>) {
    let output = &session.peer.general;
    match read {
        Ok(request) if request.kind() == Kind::Request => {
            session.request(Exchange::new(request, output.clone())).await
        }
        Ok(other) => session.accept(other).await,
        Err(rejection) => drop(output.send(rejection.reply()).await),
    }
}
