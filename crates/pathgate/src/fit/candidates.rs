//! Narrows a name's records to those worth trying, by the indexes, so that their number does not matter.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::{Chosen, Fitter, Shape};
use crate::{
    Type, Value,
    evidence::{Hit, Lookup},
    rules::matcher::{Binding, Matcher, Operand},
    types,
};

/// Which rows of a step are worth trying for a matcher.
pub(super) enum Candidates<'a> {
    /// It cannot hold with any other row.
    Only(SmallVec<[&'a [Hit]; 2]>),
    /// Any other row does no more for it than none.
    Useful(SmallVec<[&'a [Hit]; 2]>),
    All,
}

impl<'a> Fitter<'a> {
    pub(super) fn candidates(
        &self,
        matcher: &Matcher,
        value: &Value,
        shape: Shape,
        of: Chosen<'a>,
    ) -> Candidates<'a> {
        let is_own = |binding: &&Binding| self.search.base + binding.step == of.step;
        let own = matcher.operands().iter().filter_map(Operand::binding).find(is_own);
        let inside = |part: &Matcher| self.candidates(part, value, shape, of);
        match (matcher, own) {
            (Matcher::List(_), Some(binding)) => {
                // The record's field gives one of the elements, or nothing that counts.
                let (lookup, unset) = (Lookup::Equal(shape.ty), [Value::list([]), Value::Null]);
                let (index, elements) = (of.table.index(&binding.path, lookup), types::elements(value));
                let sought =
                    elements.iter().chain(&unset).chain(shape.list.into_iter().flat_map(|list| &list.also));
                Candidates::Only(
                    sought
                        .flat_map(|one| index.map(|index| index.candidates(&lookup.query(one))))
                        .flatten()
                        .collect(),
                )
            }
            (_, Some(binding)) => {
                // In a list, every element must fit with the one record, so the first will do.
                let first = shape
                    .list
                    .map_or_else(|| Some(value.clone()), |list| list.elements(value).into_iter().next());
                first
                    .and_then(|first| hits_for(matcher, binding, &first, shape.ty, of))
                    .map_or(Candidates::All, Candidates::Only)
            }
            (Matcher::Optional(inner), _) => inside(inner),
            (Matcher::Typed(ty, inner), _) => self.candidates(inner, value, Shape { ty: *ty, ..shape }, of),
            (Matcher::All(parts), _) => Candidates::for_all(parts.iter().map(inside)),
            (Matcher::OneOf(options), _) => {
                // A literal needs no row.
                let literals =
                    (options.others().len() < options.len()).then(|| Candidates::Useful(SmallVec::new()));
                Candidates::for_any(options.others().map(inside).chain(literals))
            }
            (Matcher::Fields(_), _) if shape.list.is_some() => Candidates::All,
            (Matcher::Fields(fields), _) => Candidates::for_all(fields.iter().filter_map(|(name, inner)| {
                Some(self.candidates(
                    inner,
                    value.get(name).filter(|field| !field.is_null())?,
                    Shape::default(),
                    of,
                ))
            })),
            _ => Candidates::Useful(SmallVec::new()),
        }
    }
}

/// The rows with which one value could fit. None if no index can tell.
fn hits_for<'a>(
    matcher: &Matcher,
    binding: &Binding,
    value: &Value,
    ty: Type,
    of: Chosen<'a>,
) -> Option<SmallVec<[&'a [Hit]; 2]>> {
    let index = |lookup| of.table.index(&binding.path, lookup);
    let holding = |lookup: Lookup| {
        index(lookup).map(|index| index.candidates(&lookup.query(value))).unwrap_or_default()
    };
    match matcher {
        Matcher::Equals(_) => Some(holding(Lookup::Equal(ty))),
        Matcher::From(_) => Some(holding(Lookup::within(ty, value))),
        Matcher::Min(_) => Some(index(Lookup::Bound(ty))?.bounds(value, Ordering::Less)),
        Matcher::Max(_) => Some(index(Lookup::Bound(ty))?.bounds(value, Ordering::Greater)),
        Matcher::Template(pieces) => {
            let position = pieces
                .iter()
                .position(|piece| piece.binding().is_some_and(|own| own.step == binding.step))?;
            // A literal, perhaps empty, stands before each name.
            let Operand::Literal(Value::Text(before)) = pieces[..position].last()? else { return None };
            let (text, before) =
                (types::fold_text(value.as_str().unwrap_or_default(), ty), types::fold_text(before, ty));
            let starts = (0..=if position == 1 { 0 } else { text.len() }).filter_map(|at| text.get(at..));
            let rests = starts.filter_map(|start| start.strip_prefix(before.as_str()));
            let rests = rests.map(|rest| if ty == Type::Name { rest.trim_start() } else { rest });
            index(Lookup::Piece(ty))?.pieces(rests, of.table.rows.len())
        }
        _ => None,
    }
}

impl<'a> Candidates<'a> {
    pub(super) fn for_all(parts: impl Iterator<Item = Self>) -> Self {
        let size = |hits: &[&[Hit]]| hits.iter().map(|hits| hits.len()).sum::<usize>();
        parts.fold(Self::Useful(SmallVec::new()), |so_far, part| match (so_far, part) {
            (Self::Only(left), Self::Only(right)) => {
                Self::Only(if size(&left) <= size(&right) { left } else { right })
            }
            (only @ Self::Only(_), _) | (_, only @ Self::Only(_)) => only,
            (Self::Useful(left), Self::Useful(right)) => {
                Self::Useful(left.into_iter().chain(right).collect())
            }
            _ => Self::All,
        })
    }

    fn for_any(options: impl Iterator<Item = Self>) -> Self {
        options.fold(Self::Only(SmallVec::new()), |so_far, option| match (so_far, option) {
            (Self::Only(left), Self::Only(right)) => Self::Only(left.into_iter().chain(right).collect()),
            (Self::Only(left) | Self::Useful(left), Self::Only(right) | Self::Useful(right)) => {
                Self::Useful(left.into_iter().chain(right).collect())
            }
            _ => Self::All,
        })
    }
}
