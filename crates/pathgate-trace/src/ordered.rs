//! Runs jobs on every core, and hands their results over in order.

use std::{
    num::NonZero,
    ops::ControlFlow,
    sync::{LazyLock, Mutex, mpsc::sync_channel},
    thread,
};

static THREADS: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

/// How far each thread may get ahead of delivery. This is what bounds memory.
const JOBS_AHEAD: usize = 4;

/// Workers take turns to draw the next job, so making jobs overlaps with doing them.
pub(crate) fn map<Job, Done: Send>(
    jobs: impl Iterator<Item = Job> + Send,
    work: impl Fn(Job) -> Done + Sync,
    deliver: impl FnMut(Done) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let jobs = Mutex::new(jobs.fuse());
    let (queue, queued) = sync_channel(*THREADS * JOBS_AHEAD);
    thread::scope(|scope| {
        for queue in vec![queue; *THREADS] {
            let (jobs, work) = (&jobs, &work);
            let work_once = move || {
                let (reply, slot) = sync_channel(1);
                let job = {
                    let mut jobs = jobs.lock().ok()?;
                    let job = jobs.next()?;
                    queue.send(slot).ok()?;
                    job
                };
                reply.send(work(job)).ok()
            };
            scope.spawn(move || while work_once().is_some() {});
        }
        // Dropping the queue stops the workers. An empty slot means that one panicked, which the scope passes on.
        queued.into_iter().map_while(|slot| slot.recv().ok()).try_for_each(deliver)
    })
}
