//! What a call would take up in a step: a seat, and its share of the step's quotas.

use std::{hash::BuildHasher, num::NonZeroU64};

use foldhash::{HashSet, quality::FixedState};

use super::{Guard, judge::Attempt};
use crate::{
    Number, Role, Text, Type, Value,
    fit::{Blame, Miss},
    ledger::{Seat, Share, Way},
    rules::matcher::Operand,
    types::Item,
};

impl Guard {
    /// An amount that cannot be added to its total is a miss.
    #[inline(always)]
    pub(crate) fn way<'a>(&'a self, attempt: Attempt<'a>, step: usize, choice: usize) -> Result<Way, Miss> {
        let (rule, tool) = (&self.reference.steps[step].rule, self.reference.catalogue.tool(attempt.tool));
        let total = |(name, cap): &(Text, Operand)| {
            let number = |value: &Value| Item::new(value, Type::Number).valid_value()?.as_number().cloned();
            let given = attempt.args.get(name).filter(|value| !value.is_null());
            // A negative amount would make room for larger ones.
            let amount = given
                .or(tool.argument(name).default.as_ref())
                .and_then(number)
                .filter(|amount| *amount >= Number::ZERO);
            let (amount, cap) = amount.zip(cap.constant(&self.start.params).and_then(number))?;
            Some(Share { quota: (name.clone(), None), amount, cap })
        };
        let mut shares = Vec::new();
        for (position, cap) in rule.totals.iter().enumerate() {
            shares.push(total(cap).ok_or(Miss::Total(position))?);
        }
        // What tells this write from others.
        let telling = |(name, value): &'a (Text, Value)| {
            let expected = rule.choices[choice].expected(name);
            let argument = expected.map_or_else(|| tool.argument(name), |expected| &expected.argument);
            let counts = if rule.once_per.is_empty() {
                argument.role == Role::Key
            } else {
                rule.once_per.contains(name)
            };
            let ty = expected.and_then(|expected| expected.own_type).unwrap_or(argument.ty);
            (counts && !argument.is_unset(value)).then_some((name, argument, value, ty))
        };
        let mut sum = 0_u64;
        let has_key = rule.is_write && !rule.repeat && rule.max > 1;
        let counted = if has_key || !rule.once_per.is_empty() { attempt.args.entries() } else { &[] };
        for (name, argument, value, ty) in counted.iter().filter_map(telling) {
            let value = &*argument.canonical(value, ty);
            // A sum, since the order of the arguments means nothing.
            sum = sum.wrapping_add(FixedState::default().hash_one((name, value)));
            // Once for each recipient means each element, or else every subset of them would be a new value.
            if let ([_], Value::List(elements)) = (rule.once_per.as_slice(), value) {
                let once = |element: &Value| Share {
                    quota: (name.clone(), Some(element.clone())),
                    amount: 1.into(),
                    cap: 1.into(),
                };
                shares.extend(elements.iter().collect::<HashSet<_>>().into_iter().map(once));
            }
        }
        let key = has_key.then_some(NonZeroU64::MIN | sum);
        Ok(Way::new(Seat { step, key }, Vec::new(), shares))
    }

    /// The argument that would take one of the step's totals past its cap.
    pub(super) fn over_quota(&self, way: &Way, attempt: Attempt) -> Option<Box<Blame>> {
        let (name, _) = &self.ledger.exceeded(way, None).filter(|share| share.quota.1.is_none())?.quota;
        Some(Blame::new(name, attempt.args.get(name).cloned()))
    }
}
