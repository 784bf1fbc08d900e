//! A guard, with what the log adds to it: who answered, and which asks still wait.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use pathgate::{
    CallError, Decision, Effect, Event, Explanation, Guard, Mode, Outcome, Text, Value, Verdict, printable,
};

use crate::database::{Changes, EventRow};
use crate::{Error, Millis, Options};

/// Who is said to have refused an ask that nobody answered in time.
pub const EXPIRY: &str = "(expired)";

#[derive(Clone, Debug)]
pub struct Ruling {
    pub decision: Decision,
    pub explanation: Explanation,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub approved: bool,
    pub by: String,
    pub at: Millis,
}

/// A run that is locked and caught up with the log. See [`Run::with`](crate::Run::with).
pub struct OpenRun {
    guard: Guard,
    options: Options,
    key: i64,
    /// Of the database, when the run was last caught up.
    pub(crate) version: Option<i64>,
    /// How much of the backlog the guard has had in this transaction.
    pub(crate) uncommitted_facts: usize,
    /// Events that are in the log or in `unsaved`.
    logged: usize,
    calls: usize,
    bytes: usize,
    latest_with_id: HashMap<Text, usize>,
    reused_ids: HashSet<Text>,
    /// Each waiting ask's expiry and id.
    waiting: HashMap<usize, (Millis, Option<Text>)>,
    /// May still hold asks that were answered.
    deadlines: BTreeSet<(Millis, usize)>,
    answers: HashMap<usize, Answer>,
    now: Millis,
    unsaved: Changes,
    lets_a_write_run: bool,
}

impl OpenRun {
    pub fn guard(&self) -> &Guard {
        &self.guard
    }

    pub fn check(&mut self, tool: &str, args: Value, id: Option<&str>) -> Result<Ruling, Error> {
        self.ensure_room()?;
        let decision = self.check_even_if_full(tool, args, id)?;
        Ok(self.ruling(decision))
    }

    /// Approves or refuses an ask. Only the first answer succeeds.
    pub fn answer(&mut self, call: usize, approve: bool, by: &str) -> Result<Ruling, Error> {
        let decision = if approve { self.guard.approve(call) } else { self.guard.refuse(call) }?;
        if self.guard.event_count() == self.logged {
            return Err(CallError::NotAsking.into());
        }
        self.log_new_events(Some(by))?;
        Ok(self.ruling(decision))
    }

    pub fn record(&mut self, call: usize, outcome: Outcome) -> Result<(), Error> {
        self.ensure_room()?;
        self.record_even_if_full(call, outcome)
    }

    pub fn add_request(&mut self, text: &str) -> Result<(), Error> {
        self.ensure_room()?;
        self.guard.add_request(text);
        self.log_new_events(None)
    }

    /// The call that an id stands for: the open one, else the last that had it.
    pub fn call_with_id(&self, id: &str) -> Option<usize> {
        let open = self.guard.open_call(id).map(|decision| decision.call);
        open.or_else(|| self.latest_with_id.get(id).copied())
    }

    /// Whether more than one call has had this id.
    pub fn is_reused(&self, id: &str) -> bool {
        self.reused_ids.contains(id)
    }

    /// When the ask expires, if it still waits.
    pub fn expiry_of(&self, call: usize) -> Option<Millis> {
        self.waiting.get(&call).map(|(expires, _)| *expires)
    }

    pub fn id_of_ask(&self, call: usize) -> Option<&str> {
        self.waiting.get(&call)?.1.as_deref()
    }

    pub fn answer_to(&self, call: usize) -> Option<&Answer> {
        self.answers.get(&call)
    }

    pub(crate) fn new(key: i64, guard: Guard, start_bytes: usize, options: Options) -> Self {
        Self {
            guard,
            options,
            key,
            version: None,
            uncommitted_facts: 0,
            logged: 0,
            calls: 0,
            bytes: start_bytes,
            latest_with_id: HashMap::default(),
            reused_ids: HashSet::default(),
            waiting: HashMap::default(),
            deadlines: BTreeSet::new(),
            answers: HashMap::default(),
            now: 0,
            unsaved: Changes::default(),
            lets_a_write_run: false,
        }
    }

    /// The key, and the number of the next event.
    pub(crate) fn position(&self) -> (i64, i64) {
        (self.key, self.logged as i64)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn has_room(&self) -> bool {
        self.bytes < self.options.run_bytes
    }

    pub(crate) fn check_even_if_full(
        &mut self,
        tool: &str,
        args: Value,
        id: Option<&str>,
    ) -> Result<Decision, Error> {
        let decision = self.guard.check(tool, args, id);
        self.log_new_events(None).map(|()| decision)
    }

    pub(crate) fn record_even_if_full(&mut self, call: usize, outcome: Outcome) -> Result<(), Error> {
        self.guard.record(call, outcome)?;
        self.log_new_events(None)
    }

    /// Applies what other processes logged, then refuses the asks whose time is up.
    pub(crate) fn catch_up(&mut self, rows: Vec<EventRow>, now: Millis) -> Result<(), Error> {
        for row in rows {
            if row.seq != self.logged as i64 {
                return Err(Error::unreadable(format!("event {} is missing", self.logged)));
            }
            let event = serde_json::from_str(&row.body).map_err(Error::unreadable)?;
            self.follow(&event, &row);
            self.guard.apply(event).map_err(Error::unreadable)?;
        }
        self.now = now;
        while let Some(&(_, call)) = self.deadlines.first().filter(|(expires, _)| *expires <= now) {
            self.deadlines.pop_first();
            if self.waiting.contains_key(&call) {
                self.answer(call, false, EXPIRY)?;
            }
        }
        Ok(())
    }

    /// Moves what is new to `changes`. True if it lets something run that reaches the outside.
    pub(crate) fn hand_over(&mut self, changes: &mut Changes) -> bool {
        let Changes { events, opened_asks, closed_asks } = std::mem::take(&mut self.unsaved);
        changes.events.extend(events);
        changes.opened_asks.extend(opened_asks);
        changes.closed_asks.extend(closed_asks);
        std::mem::take(&mut self.lets_a_write_run)
    }

    fn ruling(&mut self, decision: Decision) -> Ruling {
        self.lets_a_write_run |= decision.may_run && decision.effect != Effect::Read;
        Ruling { explanation: self.guard.explain(&decision), decision }
    }

    fn ensure_room(&self) -> Result<(), Error> {
        if self.has_room() { Ok(()) } else { Err(Error::RunFull(self.options.run_bytes)) }
    }

    fn log_new_events(&mut self, by: Option<&str>) -> Result<(), Error> {
        for event in self.guard.events(self.logged).collect::<Vec<_>>() {
            let waits = matches!(&event, Event::Checked { code, .. } if code.verdict() == Verdict::Ask)
                && self.guard.start().mode == Mode::Enforce;
            let lifetime = self.options.ask_expiry.filter(|_| waits);
            let row = EventRow {
                run: self.key,
                seq: self.logged as i64,
                at: self.now,
                answered_by: by.map(|by| printable(by).into_owned()),
                expires: lifetime.map(|lifetime| self.now.saturating_add(lifetime.as_millis() as Millis)),
                body: serde_json::to_string(&event).map_err(|_| Error::Internal)?,
            };
            if let Some(expires) = row.expires {
                self.unsaved.opened_asks.push((self.key, self.calls as i64, expires));
            }
            if let Some(call) = self.follow(&event, &row) {
                self.unsaved.closed_asks.push((self.key, call as i64));
            }
            self.unsaved.events.push(row);
        }
        Ok(())
    }

    /// Takes note of an event, whoever logged it. Gives the waiting ask that it closes.
    fn follow(&mut self, event: &Event, row: &EventRow) -> Option<usize> {
        self.logged += 1;
        self.bytes += row.body.len();
        let call = match event {
            Event::Said { .. } => return None,
            Event::Checked { id, .. } => {
                if let Some(id) = id
                    && self.latest_with_id.insert(id.clone(), self.calls).is_some()
                {
                    self.reused_ids.insert(id.clone());
                }
                self.waiting.extend(row.expires.map(|expires| (self.calls, (expires, id.clone()))));
                self.deadlines.extend(row.expires.map(|expires| (expires, self.calls)));
                self.calls += 1;
                return None;
            }
            Event::Approved { call } | Event::Refused { call } | Event::Recorded { call, .. } => *call,
        };
        if let Some(by) = row.answered_by.clone() {
            self.answers
                .insert(call, Answer { approved: matches!(event, Event::Approved { .. }), by, at: row.at });
        }
        self.waiting.remove(&call).map(|_| call)
    }
}
