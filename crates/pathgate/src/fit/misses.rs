//! What is wrong with arguments that do not fit, and whether they nearly do.

use super::{Blame, Fitter, Miss};
use crate::{
    Value,
    rules::reference::{Choice, Expected},
    types,
};

impl Miss {
    /// The argument to blame, where the rules alone tell it: the group has no other, and it is no list.
    pub(crate) fn lone_argument(self, choice: &Choice) -> Option<u16> {
        let Self::AfterGroups(fitted) = self else { return None };
        let [arg] = *choice.groups.get(fitted)?.args else { return None };
        arg.try_into().ok().filter(|_| choice.args[arg].argument.list.is_none())
    }
}

impl Fitter<'_> {
    /// Whether the arguments would fit but for values that have a trusted origin.
    pub(crate) fn nearly_fits(&mut self, step: usize, choice: usize) -> bool {
        let (_, choice) = self.begin(step, choice);
        for group in &choice.groups {
            if !self.group_fits(choice, group, &|_| false) {
                let is_excused = |arg: &&usize| {
                    let expected = &choice.args[**arg];
                    self.args.get(&expected.name).is_some_and(|value| {
                        !types::elements(value).is_empty() && self.stray(expected, value, true).is_none()
                    })
                };
                let excused: Vec<_> = group.args.iter().filter(is_excused).collect();
                if !self.group_fits(choice, group, &|arg| excused.contains(&&arg)) {
                    return false;
                }
            }
        }
        self.unexpected(choice)
            .collect::<Vec<_>>()
            .into_iter()
            .all(|(name, value)| self.has_trusted_origin(name, value))
    }

    /// The argument that a miss turns on. Of a group, it is one that does not fit even by itself, or else the last.
    pub(crate) fn blame(&mut self, step: usize, choice: usize, miss: Miss) -> Option<Box<Blame>> {
        let (step, choice) = self.begin(step, choice);
        let group = match miss {
            Miss::Total(total) => {
                let mut blame = self.whole(&step.rule.totals[total].0);
                blame.value.take_if(|value| value.is_null());
                return Some(blame);
            }
            Miss::AfterGroups(fitted) if let Some(group) = choice.groups.get(fitted) => group,
            Miss::AfterGroups(_) => return self.unexpected(choice).next().map(|(name, _)| self.whole(name)),
        };
        let (last, earlier) = group.args.split_last()?;
        let fails_alone = |arg: &&usize| !self.group_fits(choice, group, &|other| other != **arg);
        let expected = &choice.args[*earlier.iter().find(fails_alone).unwrap_or(last)];
        let mut blame = self.whole(&expected.name);
        let list = blame.value.as_ref().filter(|_| expected.argument.list.is_some());
        if let Some(stray) = list.and_then(|list| self.stray(expected, list, false)) {
            blame.value = Some(stray);
        }
        Some(blame)
    }

    /// The first element that the matcher has no place for; or a value that is no list. Trusted ones may be let off.
    fn stray(&mut self, expected: &Expected, value: &Value, excuse_trusted: bool) -> Option<Value> {
        let Expected { matcher, argument, .. } = expected;
        let is_list = argument.list.is_some() || value.as_list().is_some();
        let mut elements = if is_list { argument.elements(value) } else { vec![value.clone()] }.into_iter();
        elements.find(|element| {
            let is_placed = is_list && self.has_place_for(matcher, element, argument.ty);
            !(is_placed || (excuse_trusted && self.origins.has(element, argument.ty, self.seen)))
        })
    }
}
