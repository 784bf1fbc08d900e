//! What each matcher asks of one value, once the records are chosen.

use std::cmp::Ordering;

use super::{Basis, Fit, Fitter, Part, Shape};
use crate::{
    ListKind, Text, Type, Value,
    evidence::{Lookup, lists_at, stands_in},
    rules::matcher::{Matcher, Operand, Scope},
    types::{self, Item},
};

const FIXED: Fit = Fit { basis: Basis::Trusted, loose: false };
const SOURCED: Fit = Fit { basis: Basis::Trusted, loose: true };
const TESTED: Fit = Fit { basis: Basis::Neutral, loose: true };

impl Fit {
    /// Of two parts of one value.
    fn worst(self, other: Self) -> Self {
        Self { basis: self.basis.max(other.basis), loose: self.loose || other.loose }
    }

    /// Of two tests of one value. If trusted data gives it, it is no worse for standing in a document too.
    fn both(self, other: Self) -> Self {
        let is_trusted = self.basis.min(other.basis) == Basis::Trusted;
        Self {
            basis: if is_trusted { Basis::Trusted } else { self.basis.max(other.basis) },
            loose: self.loose && other.loose,
        }
    }
}

impl Fitter<'_> {
    pub(super) fn holds(&mut self, matcher: &Matcher, value: &Value, shape: Shape) -> Option<Fit> {
        let ty = shape.ty;
        match matcher {
            Matcher::Any | Matcher::Links(_) => Some(TESTED),
            Matcher::Optional(inner) => self.holds(inner, value, shape),
            Matcher::Typed(ty, inner) => self.holds(inner, value, Shape { ty: *ty, ..shape }),
            Matcher::All(parts) => {
                parts.iter().try_fold(TESTED, |fit, part| Some(fit.both(self.holds(part, value, shape)?)))
            }
            Matcher::OneOf(options) => {
                let fit = |option| self.holds(option, value, shape);
                match options.worth_trying(value, ty, shape.list) {
                    Some(few) => few.filter_map(fit).min(),
                    None => options.iter().filter_map(fit).min(),
                }
            }
            Matcher::Equals(operand) => self.equals(operand, value, shape),
            Matcher::List(operands) => self.equals_list(operands, value, shape),
            Matcher::Each(scope) => {
                self.each(value, shape, |this, element| this.in_scope(scope, element, shape.element()))
            }
            Matcher::Where(condition) => {
                let read = match shape.list {
                    Some(argument) => {
                        Value::list(argument.elements(value).iter().map(|e| types::as_read(e, ty)))
                    }
                    None => types::as_read(value, ty),
                };
                (types::is_sound(&read, ty) && self.evaluate(condition, &read)?).then_some(TESTED)
            }
            // The rest speak of one value, so in a list argument they speak of each element.
            _ if shape.list.is_some() => {
                self.each(value, shape, |this, element| this.holds(matcher, element, shape.element()))
            }
            Matcher::FromRequest => self.origins.in_request(value, ty).then_some(SOURCED),
            Matcher::FromTrusted => self.origins.has(value, ty, self.seen).then_some(SOURCED),
            Matcher::From(Operand::Field(binding)) => {
                Some(Fit { basis: self.look_up(binding, value, Lookup::within(ty, value))?, loose: true })
            }
            Matcher::From(text) => stands_in(text.constant(self.params)?, value, ty).then_some(SOURCED),
            Matcher::Min(bound) => self.in_range(bound, value, ty, Ordering::Less),
            Matcher::Max(bound) => self.in_range(bound, value, ty, Ordering::Greater),
            Matcher::Matches(regex, pattern) => {
                types::fits_regex(value, ty, regex, pattern).then_some(TESTED)
            }
            Matcher::Glob(glob) => types::fits_glob(value, ty, glob).then_some(TESTED),
            Matcher::Template(pieces) => {
                let text = types::fold_text(value.as_str()?, ty);
                Some(Fit { basis: self.fills(pieces, &text, ty)?, loose: false })
            }
            Matcher::Fields(fields) => self.fields(fields, value),
        }
    }

    pub(super) fn in_scope(&mut self, scope: &Scope, value: &Value, shape: Shape) -> Option<Fit> {
        self.with_records(&scope.picks, &[Part { matcher: &scope.matcher, value, shape, needs_trust: true }])?
            .pop()
    }

    pub(crate) fn element_fits(&mut self, scope: &Scope, element: &Value, ty: Type) -> bool {
        self.in_scope(scope, element, Shape { ty, list: None }).is_some()
    }

    /// Whether a list that fits could have this element.
    pub(super) fn has_place_for(&mut self, matcher: &Matcher, element: &Value, ty: Type) -> bool {
        let shape = Shape { ty, list: None };
        let has = |this: &mut Self, operand: &Operand| match operand.constant(this.params) {
            Some(list) => types::elements(list).iter().any(|own| types::same(element, own, ty)),
            None => operand.binding().is_some_and(|binding| this.any_record_has(binding, element, ty)),
        };
        match matcher {
            Matcher::Equals(_) | Matcher::List(_) => {
                matcher.operands().iter().any(|operand| has(self, operand))
            }
            Matcher::Each(scope) => self.element_fits(scope, element, ty),
            Matcher::Optional(inner) => self.has_place_for(inner, element, ty),
            Matcher::Typed(ty, inner) => self.has_place_for(inner, element, *ty),
            Matcher::OneOf(options) => options.iter().any(|option| self.has_place_for(option, element, ty)),
            Matcher::All(parts) => parts.iter().all(|part| self.has_place_for(part, element, ty)),
            Matcher::Where(_) => false,
            single => self.holds(single, element, shape).is_some(),
        }
    }

    fn each(
        &mut self,
        list: &Value,
        shape: Shape,
        mut fits: impl FnMut(&mut Self, &Value) -> Option<Fit>,
    ) -> Option<Fit> {
        let elements = match shape.list {
            Some(argument) if !types::elements(list).is_empty() => argument.elements(list),
            _ => list.as_list().filter(|items| !items.is_empty())?.to_vec(),
        };
        elements.iter().try_fold(FIXED, |fit, element| Some(fit.worst(fits(self, element)?)))
    }

    fn equals(&mut self, operand: &Operand, value: &Value, shape: Shape) -> Option<Fit> {
        let Operand::Field(binding) = operand else {
            return same(value, operand.constant(self.params)?, shape).then_some(FIXED);
        };
        if shape.list.is_none() {
            return Some(Fit { basis: self.look_up(binding, value, Lookup::Equal(shape.ty))?, loose: false });
        }
        let chosen = self.chosen(binding)?;
        let (root, path) = chosen.row()?.root(&binding.path);
        let list = lists_at(root, path).into_iter().find(|list| same(value, list, shape))?;
        Some(Fit { basis: self.basis(chosen, &binding.path, &list, shape.ty), loose: false })
    }

    fn equals_list(&mut self, operands: &[Operand], value: &Value, shape: Shape) -> Option<Fit> {
        let (mut expected, mut fit) = (Vec::new(), FIXED);
        for operand in operands {
            let Operand::Field(binding) = operand else {
                expected.extend(operand.spliced(operand.constant(self.params)?));
                continue;
            };
            let chosen = self.chosen(binding)?;
            let (root, path) = chosen.row()?.root(&binding.path);
            // A field that the record lacks is a miss, not an empty list.
            lists_at(root, path).first()?;
            let values = chosen.row()?.values_at(&binding.path);
            fit.basis =
                fit.basis.max(self.basis(chosen, &binding.path, &Value::list(values.clone()), shape.ty));
            expected.extend(values);
        }
        same(value, &Value::list(expected), shape).then_some(fit)
    }

    /// The values that an operand gives with the chosen records, each with its basis.
    fn values_of(&mut self, operand: &Operand, ty: Type) -> Vec<(Value, Basis)> {
        let Operand::Field(binding) = operand else {
            return operand
                .constant(self.params)
                .map(|value| (value.clone(), Basis::Trusted))
                .into_iter()
                .collect();
        };
        let Some(chosen) = self.chosen(binding) else { return Vec::new() };
        let values = chosen.row().map(|row| row.values_at(&binding.path)).unwrap_or_default();
        values
            .into_iter()
            .map(|value| (value.clone(), self.basis(chosen, &binding.path, &value, ty)))
            .collect()
    }

    fn in_range(&mut self, bound: &Operand, value: &Value, ty: Type, outside: Ordering) -> Option<Fit> {
        let is_inside = |bound: &Value| types::order(value, bound, ty).is_some_and(|order| order != outside);
        if let Some(constant) = bound.constant(self.params) {
            return is_inside(constant).then_some(TESTED);
        }
        let basis = self
            .values_of(bound, ty)
            .into_iter()
            .filter(|(bound, _)| is_inside(bound))
            .map(|(_, basis)| basis)
            .min()?;
        Some(Fit { basis: basis.max(Basis::Neutral), loose: true })
    }

    fn fills(&mut self, pieces: &[Operand], text: &str, ty: Type) -> Option<Basis> {
        let Some((piece, later)) = pieces.split_first() else {
            return text.is_empty().then_some(Basis::Trusted);
        };
        let options = self.values_of(piece, Type::Json).into_iter().filter_map(|(value, basis)| {
            // A name's runs of spaces are one space, and none at a seam.
            let rest = if ty == Type::Name { text.trim_start() } else { text };
            let rest = rest.strip_prefix(types::fold_text(&value.spelling()?, ty).as_str())?;
            self.may_try_another().then(|| self.fills(later, rest, ty))?.map(|later| later.max(basis))
        });
        options.min()
    }

    fn fields(&mut self, fields: &[(Text, Matcher)], value: &Value) -> Option<Fit> {
        let is_listed = |name: &Text| fields.iter().any(|(listed, _)| listed == name);
        value.as_map()?.iter().all(|(name, inner)| is_listed(name) || inner.is_null()).then_some(())?;
        fields.iter().try_fold(FIXED, |fit, (name, matcher)| match value.get(name) {
            None | Some(Value::Null) if matcher.allows_absent() => Some(fit),
            inner => Some(fit.worst(self.holds(matcher, inner?, Shape::default())?)),
        })
    }
}

fn same(value: &Value, expected: &Value, shape: Shape) -> bool {
    let items = |list: &[Value]| list.iter().map(|element| Item::new(element, shape.ty)).collect::<Vec<_>>();
    match (shape.list, value, expected) {
        (Some(argument), ..) => {
            let kind = argument.list.unwrap_or(ListKind::Ordered);
            types::same_lists(&items(&argument.elements(value)), &items(&argument.elements(expected)), kind)
        }
        (None, Value::List(given), Value::List(expected)) => {
            types::same_lists(&items(given), &items(expected), ListKind::Ordered)
        }
        _ => types::same(value, expected, shape.ty),
    }
}
