//! The options of a `one_of`, indexed by their literals so that a long list costs no more than a short one.

use std::{borrow::Cow, ops::Deref, sync::OnceLock};

use foldhash::HashMap;

use super::{
    catalogue::Argument,
    matcher::{Matcher, Operand},
};
use crate::{Type, Value, types};

/// Up to this many, trying them all beats looking them up.
const FEW_OPTIONS: usize = 8;

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    all: Vec<Matcher>,
    /// The places of those that are no plain literal.
    others: Vec<usize>,
    /// Made when first needed, since the type comes from the argument.
    index: OnceLock<Box<Index>>,
}

#[derive(Clone, Debug)]
struct Index {
    ty: Type,
    list: Option<Argument>,
    by_literal: HashMap<Value, Vec<usize>>,
}

impl Options {
    /// All that the value could fit. None where all must be tried. `list` is its argument, if that is a list.
    pub(crate) fn worth_trying(
        &self,
        value: &Value,
        ty: Type,
        list: Option<&Argument>,
    ) -> Option<impl Iterator<Item = &Matcher>> {
        let index =
            (self.all.len() > FEW_OPTIONS).then(|| self.index.get_or_init(|| self.index(ty, list).into()));
        let index = index.filter(|index| index.ty == ty && index.list.as_ref() == list)?;
        let literals = index.by_literal.get(&*spelling(value, ty, list)).into_iter().flatten();
        Some(literals.map(|at| &self.all[*at]).chain(self.others()))
    }

    /// All but the plain literals.
    pub(crate) fn others(&self) -> impl ExactSizeIterator<Item = &Matcher> {
        self.others.iter().map(|at| &self.all[*at])
    }

    fn index(&self, ty: Type, list: Option<&Argument>) -> Index {
        let mut by_literal: HashMap<_, Vec<_>> = HashMap::default();
        for (at, literal) in self.all.iter().enumerate().filter_map(|(at, it)| Some((at, plain_literal(it)?)))
        {
            by_literal.entry(spelling(literal, ty, list).into_owned()).or_default().push(at);
        }
        Index { ty, list: list.cloned(), by_literal }
    }
}

fn spelling<'a>(value: &'a Value, ty: Type, list: Option<&Argument>) -> Cow<'a, Value> {
    match (list, value) {
        (Some(argument), _) => argument.canonical(value, ty),
        (None, Value::List(items)) => {
            Cow::Owned(Value::list(items.iter().map(|item| types::canonical(item, ty).into_owned())))
        }
        _ => types::canonical(value, ty),
    }
}

fn plain_literal(option: &Matcher) -> Option<&Value> {
    match option {
        Matcher::Equals(Operand::Literal(literal)) if !literal.is_null() => Some(literal),
        _ => None,
    }
}

impl FromIterator<Matcher> for Options {
    fn from_iter<I: IntoIterator<Item = Matcher>>(options: I) -> Self {
        let all: Vec<_> = options.into_iter().collect();
        let others = (0..all.len()).filter(|at| plain_literal(&all[*at]).is_none()).collect();
        Self { all, others, index: OnceLock::new() }
    }
}

impl Deref for Options {
    type Target = [Matcher];

    fn deref(&self) -> &[Matcher] {
        &self.all
    }
}
