//! Chooses one record of each `$name`, so that all its uses agree.

use smallvec::SmallVec;

use super::{Basis, Fit, Fitter, Part, Shape, candidates::Candidates};
use crate::{
    Text, Type, Value,
    evidence::{Bound, Hit, Lookup, NamedStep, Row, Table},
    rules::matcher::{Binding, Pick},
};

/// After a fit through untrusted data, how many more records are tried for a trusted one.
const PATIENCE: usize = 256;

/// The record taken of one named step.
#[derive(Clone, Copy)]
pub(crate) struct Chosen<'a> {
    pub(super) step: usize,
    named: &'a NamedStep,
    pub(super) table: &'a Table,
    /// None tries the matchers without a record, for those that can do without.
    row: Option<usize>,
}

type Fits = SmallVec<[Fit; 2]>;

impl<'a> Chosen<'a> {
    pub(super) fn row(self) -> Option<&'a Row> {
        self.row.map(|row| &self.table.rows[row])
    }

    pub(super) fn bound(self) -> Option<&'a Bound> {
        self.row().map(|row| &self.named.results[row.result])
    }
}

impl<'a> Fitter<'a> {
    /// The best fit of all the parts at once, over the ways to take one record for each pick.
    pub(super) fn with_records(&mut self, picks: &[Pick], parts: &[Part]) -> Option<Fits> {
        let Some((pick, later)) = picks.split_first() else {
            return parts.iter().map(|part| self.holds(part.matcher, part.value, part.shape)).collect();
        };
        let Some(unchosen) = self.open(pick.step, &pick.shared) else {
            return self.with_records(later, parts);
        };
        let candidates =
            parts.iter().map(|part| self.candidates(part.matcher, part.value, part.shape, unchosen));
        let (hits, all, without) = match Candidates::for_all(candidates) {
            Candidates::Only(hits) => (hits, 0, None),
            Candidates::Useful(hits) => (hits, 0, Some(None)),
            Candidates::All => (SmallVec::new(), unchosen.table.rows.len(), Some(None)),
        };
        // Newest first: an agent mostly acts on what it has just read.
        let rows =
            hits.into_iter().flat_map(|hits| hits.iter().rev().map(|hit| hit.row)).chain((0..all).rev());
        let doubts = |fits: &Fits| {
            fits.iter()
                .zip(parts)
                .filter(|(fit, part)| part.needs_trust && fit.basis == Basis::Untrusted)
                .count()
        };
        let (mut best, mut patience): (Option<Fits>, _) = (None, PATIENCE);
        for row in without.into_iter().chain(rows.map(Some)) {
            let chosen = Chosen { row, ..unchosen };
            if patience == 0 || !self.may_try_another() {
                break;
            }
            patience -= usize::from(best.is_some());
            if row.is_some() && !self.is_visible(chosen) {
                continue;
            }
            self.search.chosen.push(chosen);
            let fits = self.with_records(later, parts);
            self.search.chosen.pop();
            best = best.into_iter().chain(fits).min_by_key(doubts);
            if best.as_ref().is_some_and(|fits| doubts(fits) == 0) {
                break;
            }
        }
        best
    }

    /// The records that a name stands for, in order. None if its step has no result yet.
    pub(crate) fn records_of(&mut self, step: usize, shared: &[Vec<Text>]) -> Option<Vec<Chosen<'a>>> {
        let unchosen = self.open(step, shared)?;
        let has_result = unchosen.named.results.iter().any(|bound| self.counts(unchosen.step, bound));
        let rows = (0..unchosen.table.rows.len()).map(|row| Chosen { row: Some(row), ..unchosen });
        has_result.then(|| rows.filter(|chosen| self.is_visible(*chosen)).collect())
    }

    /// What the binding gives, over all the records of its name: a value or a list for each.
    pub(crate) fn fields_by_record(&mut self, binding: &Binding) -> Vec<Value> {
        let records = self.records_of(binding.step, &[]).unwrap_or_default();
        let roots = records.into_iter().filter_map(Chosen::row).map(|row| row.root(&binding.path));
        roots.flat_map(|(root, path)| crate::evidence::lists_at(root, path)).collect()
    }

    /// Whether some record has the element at the binding's path.
    pub(super) fn any_record_has(&self, binding: &Binding, element: &Value, ty: Type) -> bool {
        self.named
            .get(self.search.base + binding.step)
            .is_some_and(|named| named.ever_had(&binding.path, element, ty))
    }

    pub(super) fn chosen(&self, binding: &Binding) -> Option<Chosen<'a>> {
        self.search.chosen.iter().rev().find(|chosen| chosen.step == self.search.base + binding.step).copied()
    }

    /// Whether the chosen record holds the value at the binding's path, and on what basis.
    pub(super) fn look_up(&mut self, binding: &Binding, value: &Value, lookup: Lookup) -> Option<Basis> {
        let chosen = self.chosen(binding)?;
        let (row, index) = (chosen.row?, chosen.table.index(&binding.path, lookup)?);
        let (query, ty) = (lookup.query(value), lookup.ty());
        let in_row = |hits: &'a [Hit]| {
            hits[hits.partition_point(|hit| hit.row < row)..].iter().take_while(|hit| hit.row == row)
        };
        let mut basis = None;
        for hit in
            index.candidates(&query).into_iter().flat_map(in_row).filter(|hit| index.confirms(hit, &query))
        {
            let text = index.text(hit).map(|text| Value::Text(text.clone()));
            let mut is_echo = || {
                [Some(value), text.as_ref()]
                    .into_iter()
                    .flatten()
                    .any(|v| self.echoes(chosen, &binding.path, v))
            };
            if hit.trusted && (!is_echo() || self.origins.has(value, ty, self.seen)) {
                return Some(Basis::Trusted);
            }
            basis = Some(Basis::Untrusted);
        }
        basis
    }

    /// The basis of a value that was read from the chosen record at this path.
    pub(super) fn basis(&mut self, chosen: Chosen, path: &[Text], value: &Value, ty: Type) -> Basis {
        let mut trusted = chosen.bound().is_some_and(|bound| self.seen.tool(bound.observation).trusts(path));
        value.for_each_leaf(&mut |leaf| {
            trusted = trusted && (!self.echoes(chosen, path, leaf) || self.origins.has(leaf, ty, self.seen));
        });
        if trusted { Basis::Trusted } else { Basis::Untrusted }
    }

    pub(super) fn echoes(&mut self, chosen: Chosen, path: &[Text], value: &Value) -> bool {
        chosen.bound().is_some_and(|bound| {
            !self.seen.tool(bound.observation).is_own_argument(path)
                && self.origins.is_echo(self.seen, bound.observation, (path, value), &bound.vouched)
        })
    }

    fn open(&self, step: usize, shared: &[Vec<Text>]) -> Option<Chosen<'a>> {
        let step = self.search.base + step;
        let named = self.named.get(step)?;
        Some(Chosen { step, named, table: named.table(shared)?, row: None })
    }

    fn counts(&mut self, step: usize, bound: &Bound) -> bool {
        let pin = || (self.seen.observations[bound.observation].call, step);
        let lacks_pin = bound.ambiguous && self.pins.is_some_and(|pins| !pins.contains(&pin()));
        if lacks_pin {
            self.search.passed_over.push(pin());
        }
        bound.live && !lacks_pin
    }

    /// Whether the record still counts, and its step's `select` keeps it.
    fn is_visible(&mut self, chosen: Chosen) -> bool {
        let (Some(row), Some(bound)) = (chosen.row(), chosen.bound()) else { return false };
        if !self.counts(chosen.step, bound) || self.search.selecting.contains(&chosen.step) {
            return false;
        }
        let step = &self.reference.steps[chosen.step];
        if step.rule.select.is_empty() {
            return true;
        }
        let base = std::mem::replace(&mut self.search.base, step.base);
        self.search.selecting.push(chosen.step);
        let selected = step.rule.select.iter().all(|(path, scope)| {
            let (root, rest) = row.root(path);
            let wholes = crate::evidence::lists_at(root, rest);
            let elements = wholes.iter().filter_map(Value::as_list).flatten();
            (scope.matcher.allows_absent() && wholes.iter().all(Value::is_null))
                || wholes
                    .iter()
                    .chain(elements)
                    .any(|field| self.in_scope(scope, field, Shape::default()).is_some())
        });
        self.search.selecting.pop();
        self.search.base = base;
        selected
    }
}
