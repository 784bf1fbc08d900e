//! Links in text arguments that nothing vouches for.

use super::{Blame, Fitter, Shape};
use crate::{
    Role, Text, Type, Value,
    evidence::for_each_text,
    prose,
    rules::{matcher::Matcher, reference::Choice},
    types::Item,
};

impl<'a> Fitter<'a> {
    pub(super) fn new_link(&mut self, choice: &'a Choice, fixed: &[&Text]) -> Option<Box<Blame>> {
        for (name, text) in self.args.entries() {
            if text.as_number().is_some()
                || fixed.contains(&name)
                || self.tool.argument(name).role != Role::Text
            {
                continue;
            }
            let mut new = None;
            for_each_text(text, &mut Vec::new(), &mut |leaf, _| {
                prose::links(leaf.as_str().unwrap_or_default(), |link| {
                    if new.is_none()
                        && !self.accepts_link(&link.into(), choice.expected(name).map(|e| &e.matcher))
                    {
                        new = Some(link.into());
                    }
                });
            });
            if new.is_some() {
                return Some(Blame::new(name, new));
            }
        }
        None
    }

    fn accepts_link(&mut self, link: &Value, matcher: Option<&Matcher>) -> bool {
        let (item, shape) = (Item::new(link, Type::Url), Shape { ty: Type::Url, list: None });
        self.search.tried = 0;
        self.reference.literal_links().has(&item)
            || matcher.into_iter().flat_map(Matcher::walk).any(
                |part| matches!(part, Matcher::Links(scope) if self.in_scope(scope, link, shape).is_some()),
            )
            || self.origins.has(link, Type::Url, self.seen)
    }
}
