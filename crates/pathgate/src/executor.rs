//! Walks a reference with no model: chooses each next call from literals, examples and bindings.

use crate::{
    Guard, Outcome, Reference, Step, Text, Type, Value,
    fit::Fitter,
    guard::judge::Attempt,
    limits,
    rules::{
        matcher::{Matcher, Operand},
        reference::Choice,
    },
    types,
    wording::quoted,
};

/// The host checks each call that [`next`](Self::next) gives, runs it, records its outcome, and asks again.
#[derive(Clone, Debug, Default)]
pub struct Executor {
    /// By step: whether its calls have been planned.
    planned: Vec<bool>,
    /// The step at hand, and its remaining calls, last first.
    current: Option<(usize, Vec<(Text, Value)>)>,
    /// The number that the guard gives the call handed out last.
    awaited: Option<usize>,
    /// A copy of the guard to look things up in, since that builds indexes.
    copy: Option<Box<Guard>>,
}

/// The reference cannot be executed any further.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot execute step {} ({}): {cause}", step + 1, quoted(tool))]
pub struct Stuck {
    /// From 0.
    pub step: usize,
    pub tool: Text,
    pub cause: String,
}

impl Executor {
    /// The next tool and its arguments; none at the end. A call that failed or did not run ends the walk.
    pub fn next(&mut self, guard: &Guard) -> Result<Option<(Text, Value)>, Stuck> {
        let reference = guard.reference();
        self.planned.resize(reference.steps.len(), false);
        loop {
            if let Some((step, calls)) = &mut self.current {
                if let Some(cause) = self.awaited.and_then(|call| failure(guard, call)) {
                    return Err(stuck(reference, *step, cause));
                }
                self.awaited = (!calls.is_empty()).then_some(guard.call_count());
                if let Some(call) = calls.pop() {
                    return Ok(Some(call));
                }
            }
            let Some(index) = self.next_step(&reference.steps) else { return Ok(None) };
            let mut calls = match plan(self.copy_of(guard), index) {
                Err(_) if reference.steps[index].is_optional() => Vec::new(),
                calls => calls.map_err(|cause| stuck(reference, index, cause))?,
            };
            calls.reverse();
            self.planned[index] = true;
            self.current = Some((index, calls));
        }
    }

    fn copy_of(&mut self, guard: &Guard) -> &mut Guard {
        let catch_up = |mut copy: Box<Guard>| {
            let applied = guard.events(copy.event_count()).try_for_each(|event| copy.apply(event));
            applied.is_ok().then_some(copy)
        };
        let copy = self.copy.take().and_then(catch_up).unwrap_or_else(|| Box::new(guard.clone()));
        self.copy.insert(copy)
    }

    /// The first step whose sources have run; failing that, the first that is left.
    fn next_step(&self, steps: &[Step]) -> Option<usize> {
        let left = || (0..steps.len()).filter(|index| !self.planned[*index]);
        let is_ready = |index: &usize| {
            steps[*index].dependencies(steps).iter().all(|needed| self.planned[*needed] || needed == index)
        };
        left().find(is_ready).or_else(|| left().next())
    }
}

fn stuck(reference: &Reference, step: usize, cause: String) -> Stuck {
    Stuck { step, tool: reference.steps[step].tools().next().unwrap_or_default().into(), cause }
}

fn failure(guard: &Guard, call: usize) -> Option<String> {
    match (guard.decision(call), guard.outcome(call)) {
        (Some(decision), _) if !decision.may_run => Some(guard.explain(&decision).reason),
        (_, Some(Outcome::Result(_))) => None,
        (_, Some(Outcome::Error(error))) => Some(format!("the tool reported {}", quoted(error))),
        (_, None) => Some("the call has no outcome".into()),
    }
}

/// The step's calls, by its first choice that can be filled in.
fn plan(guard: &mut Guard, index: usize) -> Result<Vec<(Text, Value)>, String> {
    let reference = guard.shared_reference();
    let step = &reference.steps[index];
    guard.prepare(index);
    let mut first_failure = None;
    for (position, choice) in step.rule.choices.iter().enumerate() {
        let mut filler = Filler { guard, step, choice, at: (index, position), tried: 0 };
        match filler.calls() {
            Ok(calls) => return Ok(calls.into_iter().map(|args| (choice.tool_name.clone(), args)).collect()),
            Err(cause) => first_failure = first_failure.or(Some(cause)),
        }
    }
    Err(first_failure.unwrap_or_default())
}

struct Filler<'a> {
    guard: &'a mut Guard,
    step: &'a Step,
    choice: &'a Choice,
    /// The step's number, and the choice's.
    at: (usize, usize),
    tried: usize,
}

impl Filler<'_> {
    fn calls(&mut self) -> Result<Vec<Value>, String> {
        let rule = &self.step.rule;
        let mut found = self.fillings(true);
        if found.len() < rule.min.max(1) && !rule.repeat || found.is_empty() {
            found = self.fillings(false);
        }
        let mut keys = foldhash::HashSet::default();
        found.retain(|args| {
            let way = self.guard.way(self.attempt(args), self.at.0, self.at.1).ok();
            way.is_some_and(|way| keys.insert(way.seat.key.ok_or_else(|| args.clone())))
        });
        let from_records = self.choice.args.iter().find(|arg| {
            arg.matcher.named_steps().next().is_some()
                && found.iter().any(|args| args.get(&arg.name) != found[0].get(&arg.name))
        });
        match (found.len(), from_records) {
            (0, _) => Err(self.gap()),
            (count, Some(arg)) if count > rule.max => Err(format!(
                "several records fit {}: narrow them with `select`, or give an `example`",
                quoted(&arg.name)
            )),
            (count, _) if count < rule.min && rule.repeat => {
                Ok(found.into_iter().cycle().take(rule.min).collect())
            }
            (count, _) if count < rule.min => {
                Err(format!("it needs {} writes, and there are values for {count}", rule.min))
            }
            (_, Some(_)) => Ok(found),
            (_, None) => Ok(found.into_iter().take(rule.min.max(1)).collect()),
        }
    }

    /// Every set of arguments that fits. Examples come before bindings, or else only where nothing binds.
    fn fillings(&mut self, prefer_examples: bool) -> Vec<Value> {
        let options: Vec<_> =
            (0..self.choice.args.len()).map(|arg| self.options(arg, prefer_examples)).collect();
        let tool = self.guard.reference().catalogue.tool(self.choice.tool);
        let unmatched = self
            .step
            .rule
            .example
            .entries()
            .iter()
            .filter(|(name, _)| self.choice.expected(name).is_none() && tool.may_take(name));
        let (mut given, mut found) = (unmatched.cloned().collect(), Vec::new());
        self.extend(&options, &mut given, &mut found);
        found
    }

    fn extend(
        &mut self,
        options: &[Vec<Option<Value>>],
        given: &mut Vec<(Text, Value)>,
        found: &mut Vec<Value>,
    ) {
        let (done, choice) = (self.choice.args.len() - options.len(), self.choice);
        let args = Value::map(given.iter().cloned());
        // An expression may look at arguments that are still to come.
        let waits =
            |arg: usize| choice.args[arg].matcher.walk().iter().any(|part| matches!(part, Matcher::Where(_)));
        let pending = |arg: usize| !options.is_empty() && (arg >= done || waits(arg));
        self.tried += 1;
        let (attempt, (step, position)) = (self.attempt(&args), self.at);
        if self.tried > limits::RECORD_COMBINATIONS
            || !self.guard.fitter(attempt, None).fits_so_far(step, position, &pending)
        {
            return;
        }
        let Some((own, later)) = options.split_first() else { return found.push(args) };
        for option in own {
            let length = given.len();
            given.extend(option.clone().map(|value| (choice.args[done].name.clone(), value)));
            self.extend(later, given, found);
            given.truncate(length);
        }
    }

    /// The values to try for an argument. None leaves it out.
    fn options(&mut self, arg: usize, prefer_examples: bool) -> Vec<Option<Value>> {
        let expected = &self.choice.args[arg];
        let example = self.step.rule.example.get(&expected.name).cloned();
        let no_args = Value::empty_map();
        let attempt = self.attempt(&no_args);
        let mut fitter = self.guard.fitter(attempt, None);
        fitter.begin(self.at.0, self.at.1);
        let argument = &expected.argument;
        let example_is_absent = example.is_none();
        let mut values = match &example {
            Some(example) if prefer_examples => vec![example.clone()],
            _ if expected.allows_absent => return vec![example],
            _ => values(&mut fitter, &expected.matcher, argument.ty),
        };
        if values.is_empty() {
            values.extend(example);
        }
        let mut seen = foldhash::HashSet::default();
        // A list argument takes a lone value as a list. Any other may take one element of a listed field.
        let values = values.into_iter().flat_map(|value| match (argument.list, &value) {
            (Some(_), _) => vec![Value::list(types::elements(&value).into_owned())],
            (None, Value::List(items))
                if matches!(expected.matcher, Matcher::Equals(Operand::Field(_))) && example_is_absent =>
            {
                items.to_vec()
            }
            (None, _) => vec![value],
        });
        values.filter(|value| seen.insert(value.clone())).map(Some).collect()
    }

    fn gap(&mut self) -> String {
        match (0..self.choice.args.len()).find(|arg| self.options(*arg, false).is_empty()) {
            Some(arg) => {
                format!("nothing gives a value for {}: add an `example`", quoted(&self.choice.args[arg].name))
            }
            None => "no values from its literals, examples and bindings fit together".into(),
        }
    }

    fn attempt<'b>(&self, args: &'b Value) -> Attempt<'b> {
        Attempt { tool: Some(self.choice.tool), args }
    }
}

/// Values that the rules and the run's records offer for a matcher. Nothing is guessed from prose.
fn values(fitter: &mut Fitter, matcher: &Matcher, ty: Type) -> Vec<Value> {
    match matcher {
        Matcher::Equals(Operand::Field(binding)) => fitter.fields_by_record(binding),
        Matcher::Equals(operand) => operand.constant(fitter.params).cloned().into_iter().collect(),
        Matcher::List(operands) => {
            let join = |parts: Vec<Value>| {
                Value::list(operands.iter().zip(&parts).flat_map(|(operand, part)| operand.spliced(part)))
            };
            combinations(fitter, operands).into_iter().map(join).collect()
        }
        Matcher::Template(pieces) => {
            let join = |parts: Vec<Value>| {
                parts
                    .iter()
                    .map(Value::spelling)
                    .collect::<Option<Vec<_>>>()
                    .map(|texts| texts.concat().into())
            };
            combinations(fitter, pieces).into_iter().filter_map(join).collect()
        }
        Matcher::Each(scope) => {
            let offered = values(fitter, &scope.matcher, ty);
            let mut seen = foldhash::HashSet::default();
            let elements =
                offered.iter().flat_map(|value| value.as_list().unwrap_or(std::slice::from_ref(value)));
            let elements: Vec<_> = elements
                .filter(|element| seen.insert(*element) && fitter.element_fits(scope, element, ty))
                .cloned()
                .collect();
            (!elements.is_empty()).then(|| Value::list(elements)).into_iter().collect()
        }
        Matcher::Fields(fields) => {
            let required: Vec<_> = fields.iter().filter(|(_, inner)| !inner.allows_absent()).collect();
            let join =
                |parts: Vec<Value>| Value::map(required.iter().map(|(name, _)| name.clone()).zip(parts));
            product(required.iter().map(|(_, inner)| values(fitter, inner, Type::Json)))
                .into_iter()
                .map(join)
                .collect()
        }
        Matcher::Where(expression) if expression.ties_value => {
            let mut leaves = Vec::new();
            for (records, _) in
                expression.named_steps().filter_map(|step| fitter.trusted_records(step, expression))
            {
                records.iter().for_each(|record| record.for_each_leaf(&mut |leaf| leaves.push(leaf.clone())));
            }
            leaves
        }
        Matcher::Typed(ty, inner) => values(fitter, inner, *ty),
        other => other.parts().into_iter().flat_map(|part| values(fitter, part, ty)).collect(),
    }
}

fn combinations(fitter: &mut Fitter, operands: &[Operand]) -> Vec<Vec<Value>> {
    product(operands.iter().map(|operand| values(fitter, &Matcher::Equals(operand.clone()), Type::Json)))
}

fn product(options: impl Iterator<Item = Vec<Value>>) -> Vec<Vec<Value>> {
    options.fold(vec![Vec::new()], |so_far, next| {
        let extended = so_far.iter().flat_map(|start| {
            next.iter().map(move |value| [start.as_slice(), std::slice::from_ref(value)].concat())
        });
        extended.take(limits::RECORD_COMBINATIONS).collect()
    })
}
