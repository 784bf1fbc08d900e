//! The steps that call one tool, indexed by their literals so that a call meets only those that it could fit.

use std::borrow::Cow;

use foldhash::HashMap;

use super::{
    catalogue::Argument,
    matcher::{Matcher, Operand},
    reference::{Expected, Step},
};
use crate::{Text, Type, Value};

/// Up to this many, trying them all beats looking them up.
const FEW_CALLERS: usize = 4;
/// More indexes than this would only narrow what is narrow already.
const MOST_INDEXES: usize = 4;

/// A step, and which of its choices.
pub(crate) type Caller = (usize, usize);

#[derive(Debug, Default)]
pub(crate) struct Callers {
    /// In the order of the steps, as is every list here.
    pub(crate) all: Vec<Caller>,
    /// Those whose step asks on a near miss.
    pub(crate) lenient: Vec<Caller>,
    indexes: Vec<LiteralIndex>,
}

/// The callers by what they want in one argument.
#[derive(Debug)]
struct LiteralIndex {
    name: Text,
    argument: Argument,
    ty: Type,
    by_literal: HashMap<Value, Vec<Caller>>,
    /// Those that want no literal of this type there.
    others: Vec<Caller>,
}

impl Callers {
    pub(crate) const NONE: &Self = &Self { all: Vec::new(), lenient: Vec::new(), indexes: Vec::new() };

    pub(super) fn new(all: Vec<Caller>, steps: &[Step]) -> Self {
        let lenient = all.iter().copied().filter(|(step, _)| steps[*step].rule.asks_on_near_miss).collect();
        let indexes = if all.len() > FEW_CALLERS { best_indexes(&all, steps) } else { Vec::new() };
        Self { all, lenient, indexes }
    }

    /// All that the arguments could fit. Also a few that they cannot, so that a denial can name the nearest.
    pub(crate) fn worth_trying(&self, args: &Value) -> Cow<'_, [Caller]> {
        if self.indexes.is_empty() {
            return Cow::Borrowed(&self.all);
        }
        let found: Vec<_> = self.indexes.iter().map(|index| (index.wanting(args), &index.others)).collect();
        let fewest = found.iter().min_by_key(|(wanting, others)| wanting.len() + others.len());
        let possible = fewest.into_iter().flat_map(|(wanting, others)| wanting.iter().chain(*others));
        let near = found.iter().filter_map(|(wanting, _)| wanting.first()).chain(self.all.first());
        let mut callers: Vec<_> = possible.chain(near).copied().collect();
        callers.sort_unstable();
        callers.dedup();
        callers.into()
    }
}

impl LiteralIndex {
    fn wanting(&self, args: &Value) -> &[Caller] {
        let given = args.get(&self.name).or(self.argument.default.as_ref());
        let callers = given.and_then(|value| self.by_literal.get(&*self.argument.canonical(value, self.ty)));
        callers.map_or(&[], Vec::as_slice)
    }
}

fn best_indexes(all: &[Caller], steps: &[Step]) -> Vec<LiteralIndex> {
    let mut indexes: HashMap<(&Text, Type), LiteralIndex> = HashMap::default();
    for &(step, choice) in all {
        for expected in &steps[step].rule.choices[choice].args {
            let Some((literal, ty)) = literal(expected, &expected.matcher, expected.argument.ty) else {
                continue;
            };
            let index = indexes.entry((&expected.name, ty)).or_insert_with(|| LiteralIndex {
                name: expected.name.clone(),
                argument: expected.argument.clone(),
                ty,
                by_literal: HashMap::default(),
                others: Vec::new(),
            });
            index
                .by_literal
                .entry(expected.argument.canonical(literal, ty).into_owned())
                .or_default()
                .push((step, choice));
        }
    }
    let mut indexes: Vec<_> = indexes.into_values().collect();
    indexes.sort_by_key(|index| (usize::MAX - index.by_literal.len(), index.name.clone(), index.ty.as_str()));
    indexes.truncate(MOST_INDEXES);
    for index in &mut indexes {
        let indexed: foldhash::HashSet<_> = index.by_literal.values().flatten().collect();
        index.others = all.iter().filter(|caller| !indexed.contains(caller)).copied().collect();
    }
    indexes
}

/// The literal that a matcher demands, and the type that it compares as.
fn literal<'a>(expected: &Expected, matcher: &'a Matcher, ty: Type) -> Option<(&'a Value, Type)> {
    match matcher {
        Matcher::Typed(ty, inner) => literal(expected, inner, *ty),
        Matcher::Equals(Operand::Literal(Value::Null)) => None,
        // Its elements compare by type, but only a list argument has a canonical spelling of them.
        Matcher::Equals(Operand::Literal(Value::List(_))) if expected.argument.list.is_none() => None,
        Matcher::Equals(Operand::Literal(value)) => Some((value, ty)),
        _ => None,
    }
}
