//! The records behind each `as` name.

use std::sync::OnceLock;

use foldhash::HashMap;

use super::{Index, Lookup, Seen, fields, for_each_at, for_each_text};
use crate::{
    Effect, Reference, Step, Text, Type, Value,
    rules::{
        catalogue::Path,
        expression::Converted,
        matcher::{Matcher, Operand, Pick},
    },
};

/// By step. A step is here once a call that fitted it has succeeded.
#[derive(Clone, Debug, Default)]
pub(crate) struct NamedSteps(HashMap<usize, NamedStep>);

#[derive(Clone, Debug, Default)]
pub(crate) struct NamedStep {
    /// The observation that gave the step its first result.
    pub(crate) first: usize,
    pub(crate) results: Vec<Bound>,
    /// The calls of those results that could equally sit in another step.
    pub(crate) ambiguous: Vec<usize>,
    /// For reads: the latest result of each distinct call.
    latest: HashMap<Value, usize>,
    replaced: usize,
    tables: Vec<Table>,
    /// The records as expressions see them, while nothing but a new result can change that.
    pub(crate) converted: OnceLock<Converted>,
}

#[derive(Clone, Debug)]
pub(crate) struct Bound {
    pub(crate) observation: usize,
    /// False once a repeated read has replaced it.
    pub(crate) live: bool,
    pub(crate) ambiguous: bool,
    /// Arguments that the step tied to trusted values, whose echoes are therefore sound.
    pub(crate) vouched: Vec<Text>,
}

/// A step's records, split so that each row has one element of each of the `shared` lists.
#[derive(Clone, Debug)]
pub(crate) struct Table {
    shared: Vec<Path>,
    pub(crate) rows: Vec<Row>,
    results_read: usize,
    indexes: Vec<(Path, Index, usize)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Row {
    /// Which of the step's results it is from.
    pub(crate) result: usize,
    pub(crate) record: Value,
    /// What `$name.args` reads, for a write.
    key_args: Option<Value>,
}

impl NamedSteps {
    pub(crate) fn get(&self, step: usize) -> Option<&NamedStep> {
        self.0.get(&step)
    }

    pub(crate) fn bind(&mut self, step: usize, bound: Bound, seen: Seen) {
        let named = self
            .0
            .entry(step)
            .or_insert_with(|| NamedStep { first: bound.observation, ..NamedStep::default() });
        let (tool, observation) = (seen.tool(bound.observation), &seen.observations[bound.observation]);
        if bound.ambiguous {
            named.ambiguous.push(observation.call);
        }
        if tool.effect != Effect::Write {
            let given = observation
                .args
                .entries()
                .iter()
                .filter(|(name, value)| !tool.argument(name).is_unset(value));
            let args = Value::map(given.map(|(name, value)| {
                (name.clone(), tool.argument(name).canonical(value, tool.argument(name).ty).into_owned())
            }));
            if let Some(earlier) =
                named.latest.insert(Value::list([tool.name.clone().into(), args]), named.results.len())
            {
                named.results[earlier].live = false;
                named.replaced += 1;
            }
        }
        named.results.push(bound);
        named.converted.take();
        // Dropping replaced results once they are the majority keeps lookups flat at amortised constant cost.
        if named.replaced * 2 >= named.results.len() {
            named.drop_replaced();
        }
    }

    /// Brings up to date all that evaluating this step will look at.
    pub(crate) fn prepare(&mut self, step: &Step, reference: &Reference, seen: Seen) {
        let mut preparation = Preparation { named: self, reference, seen, selected: Vec::new() };
        for choice in &step.rule.choices {
            for group in &choice.groups {
                for expected in group.args.iter().map(|arg| &choice.args[*arg]) {
                    preparation.matcher(&expected.matcher, expected.argument.ty, &group.picks, step.base);
                }
            }
        }
        step.rule.reads_steps.iter().for_each(|read| _ = preparation.table(step.base + read, &[]));
    }
}

impl NamedStep {
    /// None unless it was prepared.
    pub(crate) fn table(&self, shared: &[Path]) -> Option<&Table> {
        self.tables.iter().find(|table| table.shared == shared)
    }

    /// Whether any record, replaced or not, has the value at the path. False unless that was prepared.
    pub(crate) fn ever_had(&self, path: &[Text], value: &Value, ty: Type) -> bool {
        self.tables
            .iter()
            .find_map(|table| table.index(path, Lookup::Equal(ty)))
            .is_some_and(|index| index.contains(value))
    }

    fn drop_replaced(&mut self) {
        let mut positions = Vec::with_capacity(self.results.len());
        let mut kept = 0;
        self.results.retain(|bound| {
            positions.push(kept);
            kept += usize::from(bound.live);
            bound.live
        });
        self.latest.values_mut().for_each(|position| *position = positions[*position]);
        self.replaced = 0;
        self.tables.clear();
    }
}

impl Table {
    pub(crate) fn index(&self, path: &[Text], lookup: Lookup) -> Option<&Index> {
        self.indexes
            .iter()
            .find(|(own, index, _)| own == path && index.lookup == lookup)
            .map(|(_, index, _)| index)
    }
}

impl Row {
    /// Where a path starts. A write's `args` is never read from its result, which could imitate it.
    pub(crate) fn root<'a>(&'a self, path: &'a [Text]) -> (&'a Value, &'a [Text]) {
        match (&self.key_args, path) {
            (Some(args), [first, rest @ ..]) if first == "args" => (args, rest),
            _ => (&self.record, path),
        }
    }

    pub(crate) fn key_args(&self) -> Option<&Value> {
        self.key_args.as_ref()
    }

    /// The scalars at the path, with lists taken apart.
    pub(crate) fn values_at(&self, path: &[Text]) -> Vec<Value> {
        let (root, path) = self.root(path);
        let mut values = Vec::new();
        for_each_at(root, path, &mut |value| {
            values.extend_from_slice(value.as_list().unwrap_or(std::slice::from_ref(value)))
        });
        values
    }
}

struct Preparation<'a> {
    named: &'a mut NamedSteps,
    reference: &'a Reference,
    seen: Seen<'a>,
    /// Steps whose `select` has been prepared.
    selected: Vec<usize>,
}

impl Preparation<'_> {
    fn matcher(&mut self, matcher: &Matcher, ty: Type, picks: &[Pick], base: usize) {
        let shared = |step| picks.iter().find(|pick| pick.step == step).map_or(&[][..], |pick| &pick.shared);
        for binding in matcher.operands().iter().filter_map(Operand::binding) {
            let lookups: &[Lookup] = match matcher {
                Matcher::Equals(_) | Matcher::List(_) => &[Lookup::Equal(ty)],
                Matcher::From(_) if ty == Type::Json => &[Lookup::Within(ty), Lookup::Within(Type::Number)],
                Matcher::From(_) => &[Lookup::Within(ty)],
                Matcher::Template(_) => &[Lookup::Piece(ty)],
                Matcher::Min(_) | Matcher::Max(_) => &[Lookup::Bound(ty)],
                _ => &[],
            };
            self.table(base + binding.step, shared(binding.step));
            lookups.iter().for_each(|lookup| {
                self.index(base + binding.step, shared(binding.step), &binding.path, *lookup)
            });
        }
        match matcher {
            Matcher::Each(scope) => self.matcher(&scope.matcher, ty, &scope.picks, base),
            Matcher::Links(scope) => self.matcher(&scope.matcher, Type::Url, &scope.picks, base),
            Matcher::Typed(ty, inner) => self.matcher(inner, *ty, picks, base),
            Matcher::Fields(fields) => {
                fields.iter().for_each(|(_, inner)| self.matcher(inner, Type::Json, picks, base))
            }
            Matcher::Where(expression) => {
                expression.named_steps().for_each(|step| _ = self.table(base + step, &[]))
            }
            Matcher::OneOf(options) => {
                options.others().for_each(|option| self.matcher(option, ty, picks, base))
            }
            other => other.parts().into_iter().for_each(|part| self.matcher(part, ty, picks, base)),
        }
    }

    fn table(&mut self, step: usize, shared: &[Path]) -> Option<usize> {
        let Step { rule, base } = &self.reference.steps[step];
        if !rule.select.is_empty() && !self.selected.contains(&step) {
            self.selected.push(step);
            rule.select
                .iter()
                .for_each(|(_, scope)| self.matcher(&scope.matcher, Type::Json, &scope.picks, *base));
        }
        let NamedStep { tables, results, .. } = self.named.0.get_mut(&step)?;
        let position = tables.iter().position(|table| table.shared == shared).unwrap_or_else(|| {
            tables.push(Table {
                shared: shared.to_vec(),
                rows: Vec::new(),
                results_read: 0,
                indexes: Vec::new(),
            });
            tables.len() - 1
        });
        let table = &mut tables[position];
        for (result, bound) in
            results.iter().enumerate().skip(table.results_read).filter(|(_, bound)| bound.live)
        {
            // `select` judges the inner records that its fields lie in, so those lists are split too.
            let selected =
                rule.select.iter().flat_map(|(path, _)| (1..path.len()).map(|end| path[..end].to_vec()));
            let mut lists: Vec<_> = selected.chain(shared.iter().cloned()).collect();
            lists.sort();
            lists.dedup();
            let key_args = self.seen.key_args(bound.observation);
            let records = match self.seen.records(bound.observation) {
                [] if key_args.is_some() => &[Value::Null],
                records => records,
            };
            let rows = records.iter().flat_map(|record| fields::narrowed(record, &lists));
            let rows = rows.take(crate::limits::RECORDS.max(records.len()));
            table.rows.extend(rows.map(|record| Row { result, record, key_args: key_args.clone() }));
        }
        table.results_read = results.len();
        Some(position)
    }

    fn index(&mut self, step: usize, shared: &[Path], path: &Path, lookup: Lookup) {
        let Some(NamedStep { tables, results, .. }) = self.named.0.get_mut(&step) else { return };
        let Some(Table { rows, indexes, .. }) = tables.iter_mut().find(|table| table.shared == shared) else {
            return;
        };
        let position = indexes.iter().position(|(own, index, _)| own == path && index.lookup == lookup);
        let position = position.unwrap_or_else(|| {
            indexes.push((path.clone(), Index::new(lookup), 0));
            indexes.len() - 1
        });
        let (_, index, rows_read) = &mut indexes[position];
        for (number, row) in rows.iter().enumerate().skip(*rows_read) {
            let tool = self.seen.tool(results[row.result].observation);
            let (root, rest) = row.root(path);
            for_each_at(root, rest, &mut |field| match lookup {
                Lookup::Equal(_) | Lookup::Piece(_) | Lookup::Bound(_) => {
                    index.add(number, field, tool.trusts(path))
                }
                Lookup::Within(_) => for_each_text(field, &mut path.clone(), &mut |text, own| {
                    // Only a path that was written with `args` reaches the checked arguments.
                    let imitates_args = path.is_empty() && own.is_some_and(|own| tool.is_own_argument(own));
                    index.add(number, text, !imitates_args && own.is_some_and(|own| tool.trusts(own)));
                }),
            });
        }
        *rows_read = rows.len();
    }
}
