//! Puts together the runs of one file that are spread over several records.

mod exchanges;
mod spans;
mod window;

use pathgate::Trace;

use crate::{
    Format, Origin, ReadError, Recorded,
    conversation::Turn,
    formats::{Messages, Part},
    limits,
};

type Emit<'a> = &'a mut dyn FnMut(Result<Recorded, ReadError>);

pub(crate) struct Assembler {
    file: Origin,
    list: List,
    exchanges: exchanges::Log,
    spans: spans::Runs,
    has_reported: bool,
    has_seen_references: bool,
    broken_in_a_row: usize,
}

/// The messages since the last bracket.
#[derive(Default)]
struct List {
    start: Option<Origin>,
    messages: Messages,
    weight: usize,
    /// A run with a message missing could pass for a good one, so it is not given.
    has_gap: bool,
}

impl Assembler {
    pub(crate) fn new(file: Origin) -> Self {
        let (list, exchanges, spans) = Default::default();
        Self {
            file,
            list,
            exchanges,
            spans,
            has_reported: false,
            has_seen_references: false,
            broken_in_a_row: 0,
        }
    }

    /// For a whole trace that did not pass through here.
    pub(crate) fn note_trace(&mut self) {
        (self.has_reported, self.broken_in_a_row) = (true, 0);
    }

    pub(crate) fn has_given_up(&self) -> bool {
        self.broken_in_a_row > limits::BROKEN_IN_A_ROW
    }

    pub(crate) fn add(&mut self, line: Option<u64>, mut part: Part, emit: Emit) {
        if self.has_given_up() {
            return;
        }
        let origin = self.file.at(line);
        // Empty lists count too, or a small compressed file of them would take minutes to say nothing.
        self.broken_in_a_row = match part {
            Part::Broken(_) | Part::Bracket => self.broken_in_a_row + 1,
            _ => 0,
        };
        if self.has_given_up() {
            part = Part::Broken("too many records in a row are broken or empty; the rest is not read".into());
        }
        let emit: Emit = &mut |read| {
            self.has_reported = true;
            emit(read);
        };
        match part {
            Part::Trace(trace, format) => emit(Ok(Recorded { origin, trace, format })),
            Part::Message(message) => self.list.add(origin, message, emit),
            Part::Bracket => std::mem::take(&mut self.list).finish(emit),
            Part::Exchange(exchange) => self.exchanges.add(origin, *exchange, emit),
            Part::Spans(spans) => self.spans.add(&origin, spans, emit),
            Part::References => {
                self.list.has_gap = true;
                if !std::mem::replace(&mut self.has_seen_references, true) {
                    let cause = "this holds references, not a run; `pathgate import` reads it";
                    emit(Err(ReadError::new(origin, cause)));
                }
            }
            Part::Broken(cause) => {
                self.list.has_gap = true;
                emit(Err(ReadError::new(origin, cause)));
            }
        }
    }

    pub(crate) fn finish(self, emit: Emit) {
        let Self { file, list, exchanges, spans, mut has_reported, .. } = self;
        let has_spans = spans.has_seen_any();
        let mut report = |read| {
            has_reported = true;
            emit(read);
        };
        list.finish(&mut report);
        exchanges.finish(&mut report);
        spans.finish(&mut report);
        if !has_reported && has_spans {
            emit(Ok(Recorded { origin: file, trace: Trace::default(), format: Format::Spans }));
        } else if !has_reported {
            emit(Err(ReadError::new(file, "the file holds no trace")));
        }
    }
}

impl List {
    fn add(&mut self, origin: Origin, message: Messages, emit: Emit) {
        if self.has_gap {
            return;
        }
        let start = self.start.get_or_insert(origin);
        self.weight += message.turns.iter().map(Turn::weight).sum::<usize>();
        self.messages.append(message);
        if self.weight > limits::RECORD_BYTES {
            self.has_gap = true;
            emit(Err(ReadError::new(
                start.clone(),
                format!("a run is larger than {} MB", limits::RECORD_BYTES >> 20),
            )));
        }
    }

    fn finish(self, emit: Emit) {
        if let Some(origin) = self.start.filter(|_| !self.has_gap) {
            let (trace, format) = self.messages.into_trace(Trace::default());
            emit(Ok(Recorded { origin, trace, format }));
        }
    }
}
