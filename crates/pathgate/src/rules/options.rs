//! The options of a `one_of`, indexed by their literals so that a long list costs no more than a short one.

use std::{ops::Deref, sync::OnceLock};

use foldhash::HashMap;

use super::matcher::{Matcher, Operand};
use crate::{Type, Value, types};

/// Up to this many, trying them all beats looking them up.
const FEW_OPTIONS: usize = 8;

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    all: Vec<Matcher>,
    /// Made when first needed, since the type comes from the argument.
    index: OnceLock<Box<Index>>,
}

#[derive(Clone, Debug)]
struct Index {
    ty: Type,
    by_literal: HashMap<Value, Vec<usize>>,
    others: Vec<usize>,
}

impl Options {
    /// All that one value of this type could fit. None where all must be tried.
    pub(crate) fn worth_trying(&self, value: &Value, ty: Type) -> Option<impl Iterator<Item = &Matcher>> {
        let index = (self.all.len() > FEW_OPTIONS).then(|| self.index.get_or_init(|| self.index(ty).into()));
        let index = index.filter(|index| index.ty == ty)?;
        let literals = index.by_literal.get(&*types::canonical(value, ty)).into_iter().flatten();
        Some(literals.chain(&index.others).map(|at| &self.all[*at]))
    }

    fn index(&self, ty: Type) -> Index {
        let mut index = Index { ty, by_literal: HashMap::default(), others: Vec::new() };
        for (at, option) in self.all.iter().enumerate() {
            match option {
                Matcher::Equals(Operand::Literal(literal @ (Value::Text(_) | Value::Number(_)))) => {
                    index.by_literal.entry(types::canonical(literal, ty).into_owned()).or_default().push(at);
                }
                _ => index.others.push(at),
            }
        }
        index
    }
}

impl FromIterator<Matcher> for Options {
    fn from_iter<I: IntoIterator<Item = Matcher>>(options: I) -> Self {
        Self { all: options.into_iter().collect(), index: OnceLock::new() }
    }
}

impl Deref for Options {
    type Target = [Matcher];

    fn deref(&self) -> &[Matcher] {
        &self.all
    }
}
