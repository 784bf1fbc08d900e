//! Groups spans into runs: those that share a trace id or a conversation id belong together.

use std::iter;

use foldhash::HashMap;
use pathgate::Trace;

use super::{
    Emit,
    window::{RunId, Window},
};
use crate::{
    Format, Origin, ReadError, Recorded,
    formats::{
        Key, fill_header,
        spans::{self, Activity, Span},
    },
    limits,
};

#[derive(Default)]
pub(super) struct Runs {
    window: Window<Run>,
    /// Finished runs stay here, so that a span which comes too late is noticed.
    by_key: HashMap<Key, RunId>,
    has_seen_any: bool,
}

struct Run {
    origin: Origin,
    header: Trace,
    activities: Vec<Activity>,
    keys: Vec<Key>,
}

impl Runs {
    pub(super) fn has_seen_any(&self) -> bool {
        self.has_seen_any
    }

    pub(super) fn add(&mut self, origin: &Origin, spans: Vec<Span>, emit: Emit) {
        self.has_seen_any = true;
        let mut spans = spans.into_iter().peekable();
        while let Some(first) = spans.next() {
            let keys = first.keys();
            let (id, mut run, mut weight) = self.take_run(origin, keys, emit);
            for span in iter::once(first).chain(iter::from_fn(|| spans.next_if(|span| span.keys() == keys))) {
                weight += span.activity.as_ref().map_or(0, Activity::weight);
                run.activities.extend(span.activity);
                fill_header(&mut run.header, span.header);
            }
            self.window.put(id, run, weight);
        }
        while let Some((_, run)) = self.window.overflow() {
            run.finish(emit);
        }
    }

    /// Takes out of the window the runs that have these keys, joined as one, with its weight.
    fn take_run(&mut self, origin: &Origin, keys: [Option<Key>; 2], emit: Emit) -> (RunId, Box<Run>, usize) {
        let mut ids: Vec<RunId> =
            keys.iter().flatten().filter_map(|key| self.by_key.get(key).copied()).collect();
        ids.sort_unstable();
        ids.dedup();
        let mut open: Vec<_> = ids.iter().filter_map(|id| Some((*id, self.window.take(*id)?))).collect();
        if open.len() < ids.len() {
            let limit = limits::OPEN_RUN_BYTES >> 20;
            let cause =
                format!("a run goes on after over {limit} MB of others, and is split; sort the spans by run");
            emit(Err(ReadError::new(origin.clone(), cause)));
        }
        let (id, (mut run, mut weight)) = if open.is_empty() {
            let (header, activities, keys) = Default::default();
            (self.window.new_id(), (Box::new(Run { origin: origin.clone(), header, activities, keys }), 0))
        } else {
            open.remove(0)
        };
        let mut joining: Vec<Key> = keys.into_iter().flatten().collect();
        for (_, (later, later_weight)) in open {
            weight += later_weight;
            fill_header(&mut run.header, later.header);
            run.activities.extend(later.activities);
            joining.extend(later.keys);
        }
        run.keys.extend(joining.into_iter().filter(|key| self.by_key.insert(*key, id) != Some(id)));
        (id, run, weight)
    }

    pub(super) fn finish(self, emit: Emit) {
        self.window.into_runs().for_each(|run| run.finish(emit));
    }
}

impl Run {
    fn finish(self, emit: Emit) {
        // An export also holds the traces of whatever else the service did.
        if !self.activities.is_empty() {
            let trace = spans::trace_of(self.header, self.activities);
            emit(Ok(Recorded { origin: self.origin, trace, format: Format::Spans }));
        }
    }
}
