//! Whether a call's arguments fit a step, and on whose word.

mod candidates;
mod conditions;
mod links;
mod misses;
mod records;
mod values;

use smallvec::SmallVec;

pub(crate) use self::records::Chosen;
use crate::{
    Code, Effect, Reference, Role, Text, Type, Value,
    evidence::{NamedSteps, Origins, Seen},
    limits,
    rules::{
        catalogue::{Argument, Tool},
        matcher::Matcher,
        reference::{Choice, Confirm, Expected, Group, Step},
    },
};

/// A write, as the call's number, taken to sit in a step.
pub(crate) type Pin = (usize, usize);

/// Judges one call against what the run has seen.
pub(crate) struct Fitter<'a> {
    pub(crate) reference: &'a Reference,
    pub(crate) seen: Seen<'a>,
    pub(crate) named: &'a NamedSteps,
    pub(crate) origins: &'a mut Origins,
    pub(crate) request: &'a str,
    pub(crate) params: &'a Value,
    pub(crate) tool: &'a Tool,
    pub(crate) args: &'a Value,
    /// Of the writes that could sit in several steps, the ones to count. None counts them all.
    pub(crate) pins: Option<&'a [Pin]>,
    pub(crate) search: Search<'a>,
}

/// Where the search for records stands.
#[derive(Default)]
pub(crate) struct Search<'a> {
    base: usize,
    chosen: SmallVec<[Chosen<'a>; 2]>,
    selecting: Vec<usize>,
    tried: usize,

    passed_over: Vec<Pin>,
}

/// What a value's fit rests on, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Basis {
    /// Trusted data gives this very value.
    Trusted,
    /// It only passes a test, such as a range.
    Neutral,
    Untrusted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    basis: Basis,
    /// No literal or `$name` fixes it, so the agent chose its words.
    loose: bool,
}

/// How to read a value: its type, and its argument if that is a list.
#[derive(Clone, Copy, Default)]
struct Shape<'a> {
    ty: Type,
    list: Option<&'a Argument>,
}

#[derive(Clone, Copy)]
struct Part<'a> {
    matcher: &'a Matcher,
    value: &'a Value,
    shape: Shape<'a>,
    /// Whether it is worth looking for a record that makes it trusted.
    needs_trust: bool,
}

/// The argument that a verdict turns on, and the value in it that does.
#[derive(Clone, Debug)]
pub(crate) struct Blame {
    pub(crate) argument: Text,
    pub(crate) value: Option<Value>,
}

pub(crate) type Concern = (Code, Option<Box<Blame>>);

/// The arguments fit.
#[derive(Default)]
pub(crate) struct Fitted {
    /// Why a person must be asked all the same.
    pub(crate) concern: Option<Concern>,
    pub(crate) vouched: Vec<Text>,
}

/// Where the arguments fail a step. The greater, the nearer they came.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Miss {
    /// After this many groups of arguments had fitted.
    AfterGroups(usize),
    /// This one of the step's totals cannot count its amount.
    Total(usize),
}

impl<'a> Fitter<'a> {
    pub(crate) fn fit(&mut self, step: usize, choice: usize) -> Result<Fitted, Miss> {
        let (step, choice) = self.begin(step, choice);
        let (mut fitted, mut untrusted) = (Fitted::default(), None);

        let mut fixed: SmallVec<[&Text; 4]> = SmallVec::new();
        for (progress, group) in choice.groups.iter().enumerate() {
            let note = |Expected { name, argument, .. }: &'a Expected, fit: Fit| {
                let is_key = argument.role == Role::Key;
                if fit.basis == Basis::Untrusted && is_key && !step.rule.allows_untrusted {
                    untrusted.get_or_insert(name);
                }
                if !fit.loose && argument.role == Role::Text {
                    fixed.push(name);
                }
                if step.rule.name.is_some() && (fit.basis == Basis::Trusted || (step.is_write() && is_key)) {
                    fitted.vouched.push(name.clone());
                }
            };
            self.group(choice, group, |_| false, note).ok_or(Miss::AfterGroups(progress))?;
        }
        if self.unexpected(choice).next().is_some() {
            return Err(Miss::AfterGroups(choice.groups.len()));
        }
        // A call that would pass with no step at all is not asked about for fitting one.
        if let Some(name) = untrusted
            && !self.is_free_read()
        {
            fitted.concern = Some((Code::UntrustedSource, Some(self.whole(name))));
        }
        if fitted.concern.is_none() && self.tool.effect != Effect::Read && self.tool.takes_text {
            fitted.concern = self.new_link(choice, &fixed).map(|blame| (Code::NewLink, Some(blame)));
        }
        let confirms = |this: &mut Self| match &step.rule.confirm {
            Confirm::Never => false,
            Confirm::Always => true,
            Confirm::When(condition) => this.evaluate(condition, &Value::Null) != Some(false),
        };
        if fitted.concern.is_none() && confirms(self) {
            fitted.concern = Some((Code::Confirm, None));
        }
        Ok(fitted)
    }

    /// As [`Self::fit`], but a miss gives the writes that it might have fitted with, had they been pinned.
    pub(crate) fn fit_pinned(mut self, step: usize, choice: usize) -> Result<Fitted, Vec<Pin>> {
        self.fit(step, choice).map_err(|_| self.search.passed_over)
    }

    /// Whether the arguments given so far fit, leaving aside those that `pending` names.
    pub(crate) fn fits_so_far(
        &mut self,
        step: usize,
        choice: usize,
        pending: &dyn Fn(usize) -> bool,
    ) -> bool {
        let (_, choice) = self.begin(step, choice);
        choice.groups.iter().all(|group| self.group_fits(choice, group, pending))
    }

    /// Whether the call needs no step: a read that is not private, or a fetch of trusted values only.
    pub(crate) fn is_free_read(&mut self) -> bool {
        match self.tool.effect {
            Effect::Read => !self.tool.private,
            Effect::Fetch => !self.tool.private && self.untrusted_argument().is_none(),
            Effect::Write => false,
        }
    }

    /// The first argument, `free` ones aside, that has no trusted origin.
    pub(crate) fn untrusted_argument(&mut self) -> Option<Box<Blame>> {
        let (args, tool) = (self.args, self.tool);
        // A name that the tool does not list is the agent's own text, and leaves with the call.
        let is_made_up = |name: &Text| tool.lists_args && tool.args.iter().all(|(listed, _)| listed != name);
        let is_sent = |(name, value): &&(Text, Value)| {
            is_made_up(name)
                || (tool.argument(name).role != Role::Free && !tool.argument(name).is_unset(value))
        };
        let is_untrusted =
            |(name, value): &&(Text, Value)| is_made_up(name) || !self.has_trusted_origin(name, value);
        let found = args.entries().iter().filter(is_sent).find(is_untrusted);
        found.map(|(name, _)| self.whole(name))
    }

    pub(crate) fn begin(&mut self, step: usize, choice: usize) -> (&'a Step, &'a Choice) {
        let step = &self.reference.steps[step];
        (self.search.base, self.search.tried) = (step.base, 0);
        (step, &step.rule.choices[choice])
    }

    fn has_trusted_origin(&mut self, name: &str, value: &Value) -> bool {
        let argument = self.tool.argument(name);
        match argument.list {
            Some(_) => argument
                .elements(value)
                .iter()
                .all(|element| self.origins.has(element, argument.ty, self.seen)),
            None => self.origins.has(value, argument.ty, self.seen),
        }
    }

    /// If the group fits, notes the fit of each of its arguments that is given, all with the same records.
    fn group(
        &mut self,
        choice: &'a Choice,
        group: &'a Group,
        skip: impl Fn(usize) -> bool,
        mut note: impl FnMut(&'a Expected, Fit),
    ) -> Option<()> {
        let mut given: SmallVec<[_; 2]> = SmallVec::new();
        for expected in group.args.iter().filter(|arg| !skip(**arg)).map(|arg| &choice.args[*arg]) {
            let Expected { name, argument, matcher, .. } = expected;
            let default = argument.default.as_ref().filter(|_| self.tool.effect == Effect::Read);
            match self.args.get(name).or(default) {
                value if expected.allows_absent && value.is_none_or(|value| argument.is_unset(value)) => {}
                // With no records to choose, the group is this one argument.
                value if group.picks.is_empty() => {
                    note(expected, self.holds(matcher, value?, Shape::of(argument))?)
                }
                value => given.push((expected, value?)),
            }
        }
        if !given.is_empty() {
            let parts: SmallVec<[_; 2]> =
                given.iter().map(|(expected, value)| Part::of(expected, value)).collect();
            let fits = self.with_records(&group.picks, &parts)?;
            given.iter().zip(&fits).for_each(|((expected, _), fit)| note(expected, *fit));
        }
        Some(())
    }

    fn group_fits(&mut self, choice: &'a Choice, group: &'a Group, skip: &dyn Fn(usize) -> bool) -> bool {
        self.group(choice, group, skip, |_, _| {}).is_some()
    }

    /// Key arguments that a write or a fetch sets, and that the step does not mention.
    fn unexpected(&self, choice: &'a Choice) -> impl Iterator<Item = &'a (Text, Value)> + use<'a> {
        let tool = self.tool;
        let given = if tool.effect == Effect::Read { &[] } else { self.args.entries() };
        given.iter().filter(move |(name, value)| {
            choice.expected(name).is_none() && {
                let argument = tool.argument(name);
                argument.role == Role::Key && !argument.is_unset(value)
            }
        })
    }

    fn whole(&self, name: &Text) -> Box<Blame> {
        Blame::new(name, self.args.get(name).cloned())
    }

    /// Counts one more combination of records. Past the limit, nothing more fits.
    fn may_try_another(&mut self) -> bool {
        self.search.tried += 1;
        self.search.tried <= limits::RECORD_COMBINATIONS
    }
}

impl Blame {
    /// Boxed, as most calls have none and each call is kept.
    pub(crate) fn new(argument: &Text, value: Option<Value>) -> Box<Self> {
        Box::new(Self { argument: argument.clone(), value })
    }
}

impl<'a> Part<'a> {
    fn of(Expected { matcher, argument, .. }: &'a Expected, value: &'a Value) -> Self {
        Self { matcher, value, shape: Shape::of(argument), needs_trust: argument.role == Role::Key }
    }
}

impl<'a> Shape<'a> {
    fn of(argument: &'a Argument) -> Self {
        Self { ty: argument.ty, list: argument.list.is_some().then_some(argument) }
    }

    fn element(self) -> Self {
        Self { list: None, ..self }
    }
}
