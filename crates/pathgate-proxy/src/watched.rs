//! A shared value that tasks can wait on. Each request has two, and a channel would cost it far more.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, Waker};

use parking_lot::Mutex;
use smallvec::SmallVec;

#[derive(Default)]
pub struct Watched<T>(Arc<Mutex<(T, SmallVec<[Waker; 1]>)>>);

impl<T> Watched<T> {
    pub fn change(&self, change: impl FnOnce(&mut T)) {
        let watchers = {
            let (value, watchers) = &mut *self.0.lock();
            change(value);
            std::mem::take(watchers)
        };
        watchers.into_iter().for_each(Waker::wake);
    }

    pub fn look<R>(&self, look: impl FnOnce(&T) -> R) -> R {
        look(&self.0.lock().0)
    }

    /// Tries `take` now and after each change, until it gives something. Safe to cancel.
    pub fn until<R>(&self, mut take: impl FnMut(&mut T) -> Option<R>) -> impl Future<Output = R> {
        poll_fn(move |context| {
            let (value, watchers) = &mut *self.0.lock();
            let taken = take(value);
            if taken.is_none() && !watchers.iter().any(|known| known.will_wake(context.waker())) {
                watchers.push(context.waker().clone());
            }
            taken.map_or(Poll::Pending, Poll::Ready)
        })
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Clone for Watched<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
