//! Follows conversations through a log of requests and responses, which may mix many.

use std::collections::BTreeSet;

use pathgate::Trace;

use super::{
    Emit,
    window::{RunId, Window},
};
use crate::{
    Origin, ReadError, Recorded,
    conversation::Turn,
    formats::{Exchange, History, Key, Messages, fill_header},
};

#[derive(Default)]
pub(super) struct Log {
    window: Window<Run>,
    /// Runs that began alike have the same key until they part.
    ends: BTreeSet<(Key, RunId)>,
}

struct Run {
    origin: Origin,
    header: Trace,
    messages: Messages,
    ends: Vec<Key>,
}

impl Log {
    pub(super) fn add(&mut self, origin: Origin, exchange: Exchange, emit: Emit) {
        let Exchange { header, messages, history, ends } = exchange;
        let earlier = match &history {
            History::Repeated(starts) => starts.iter().rev().find_map(|key| self.take(*key)),
            History::Conversation(key) | History::Response(key, _) => self.take(*key),
        };
        let (id, mut run, mut weight) = match (earlier, &history) {
            (Some(earlier), _) => earlier,
            (None, History::Response(_, response)) => {
                let cause = format!(
                    "it goes on from the response `{response}`, which ends no earlier run in the file"
                );
                return emit(Err(ReadError::new(origin, cause)));
            }
            (None, _) => {
                let (header, messages, ends) = Default::default();
                (self.window.new_id(), Box::new(Run { origin, header, messages, ends }), 0)
            }
        };
        if matches!(history, History::Repeated(_)) {
            (run.messages.turns, weight) = (Vec::new(), 0);
        }
        // A request that failed will be sent again, and go on from the same place.
        if !ends.is_empty() {
            run.ends = ends;
        }
        weight += messages.turns.iter().map(Turn::weight).sum::<usize>();
        run.messages.append(messages);
        fill_header(&mut run.header, header);
        self.ends.extend(run.ends.iter().map(|key| (*key, id)));
        self.window.put(id, run, weight);
        while let Some((id, run)) = self.window.overflow() {
            self.forget(id, &run);
            emit(Ok(run.finish()));
        }
    }

    pub(super) fn finish(self, emit: Emit) {
        self.window.into_runs().for_each(|run| emit(Ok(run.finish())));
    }

    fn take(&mut self, key: Key) -> Option<(RunId, Box<Run>, usize)> {
        let &(_, id) = self.ends.range((key, 0)..=(key, RunId::MAX)).next_back()?;
        let (run, weight) = self.window.take(id)?;
        self.forget(id, &run);
        Some((id, run, weight))
    }

    fn forget(&mut self, id: RunId, run: &Run) {
        for key in &run.ends {
            self.ends.remove(&(*key, id));
        }
    }
}

impl Run {
    fn finish(self) -> Recorded {
        let (trace, format) = self.messages.into_trace(self.header);
        Recorded { origin: self.origin, trace, format }
    }
}
