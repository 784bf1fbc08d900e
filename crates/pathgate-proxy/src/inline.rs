//! Tasks that run on the thread that has their message.
//!
//! Between two calls the client and the server push the proxy out of the processor's caches, so a call costs
//! what it touches, and the runtime's poller and scheduler are a lot to touch. Instead, the thread that reads
//! a message also runs the tasks that the message wakes. Whatever else wakes a task, such as a timer or the
//! event log, leaves it to the runtime.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::runtime::Handle;

thread_local! {
    /// Whether this thread is in [`run_woken`], and so about to run the tasks that it wakes.
    static RUNS_TASKS: Cell<bool> = const { Cell::new(false) };
    static WOKEN: RefCell<VecDeque<Arc<Task>>> = const { RefCell::new(VecDeque::new()) };
}

/// Runs work up to its first wait, and the rest in the background. Messages thus keep their order.
pub fn start(work: impl Future<Output = ()> + Send + 'static) {
    Arc::new(Task { work: Mutex::new(Some(Box::pin(work))), runtime: Handle::current() }).run();
}

/// Runs on this thread the tasks that `wake` wakes, and then all that those wake.
#[cfg_attr(not(unix), expect(dead_code, reason = "no pipe is polled"))]
pub fn run_woken(wake: impl FnOnce()) {
    RUNS_TASKS.set(true);
    wake();
    while let Some(task) = WOKEN.with_borrow_mut(VecDeque::pop_front) {
        task.run();
    }
    RUNS_TASKS.set(false);
}

/// Lets the tasks that have been woken go first.
pub async fn give_way() {
    let mut has_waited = false;
    poll_fn(|context| match std::mem::replace(&mut has_waited, true) {
        true => Poll::Ready(()),
        false => {
            context.waker().wake_by_ref();
            Poll::Pending
        }
    })
    .await;
}

struct Task {
    /// Until it is done.
    work: Mutex<Option<BoxFuture<'static, ()>>>,
    runtime: Handle,
}

impl Task {
    fn run(self: Arc<Self>) {
        let waker = Waker::from(self.clone());
        let _inside = self.runtime.enter();
        self.work.lock().take_if(|work| {
            let poll = || work.poll_unpin(&mut Context::from_waker(&waker)).is_ready();
            // As in the runtime, a panic ends its own task alone.
            catch_unwind(AssertUnwindSafe(poll)).unwrap_or(true)
        });
    }
}

impl Wake for Task {
    /// Only queues the task: whoever wakes it may hold a lock that it needs.
    fn wake(self: Arc<Self>) {
        if RUNS_TASKS.get() {
            WOKEN.with_borrow_mut(|woken| woken.push_back(self));
        } else {
            self.runtime.clone().spawn(async { self.run() });
        }
    }
}
