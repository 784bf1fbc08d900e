//! Finds the rows that hold a value, either as a whole field or somewhere in their text, or that bound it.

use std::{cmp::Ordering, collections::BTreeSet};

use foldhash::HashMap;
use smallvec::{SmallVec, smallvec};

use crate::{
    Text, Type, Value, prose,
    types::{self, Item, Key, Rank, Scheme, datetime},
};

/// Up to this many texts, searching them all beats indexing their words.
const FEW_TEXTS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lookup {
    /// The value is the field, or an element of it.
    Equal(Type),
    /// The value stands in the field's text.
    Within(Type),
    /// The field is a piece of the value's text.
    Piece(Type),
    /// The field is a bound of the value.
    Bound(Type),
}

#[derive(Clone, Debug)]
pub(crate) struct Index {
    pub(crate) lookup: Lookup,
    /// Each list is in the order of the rows.
    postings: HashMap<Key, SmallVec<[Hit; 1]>>,
    texts: Vec<Text>,
    /// A hit for each text, for values that only a search can find.
    every_text: Vec<Hit>,
    texts_indexed: usize,
    piece_lengths: BTreeSet<usize>,
    ranks: Vec<Rank>,
    /// Each is in the order of its ranks, and longer than the next, so adding one costs a logarithm.
    ranked: Vec<Vec<Hit>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Hit {
    pub(crate) row: usize,
    pub(crate) trusted: bool,
    /// Which of the texts, or of the ranks.
    entry: usize,
    scheme: Scheme,
}

/// A value, prepared for one kind of lookup.
pub(crate) enum Query {
    Keys(SmallVec<[Key; 1]>, Scheme),
    Spellings(SmallVec<[Text; 1]>),
}

impl Lookup {
    /// An untyped number is looked for as a number.
    pub(crate) fn within(ty: Type, value: &Value) -> Self {
        Self::Within(if ty == Type::Json && value.as_number().is_some() { Type::Number } else { ty })
    }

    pub(crate) fn ty(self) -> Type {
        let (Self::Equal(ty) | Self::Within(ty) | Self::Piece(ty) | Self::Bound(ty)) = self;
        ty
    }

    pub(crate) fn query(self, value: &Value) -> Query {
        let ty = self.ty();
        let Item { key, scheme } = Item::new(value, ty);
        match (self, key.value.as_str()) {
            (Self::Equal(_), _) => Query::Keys(smallvec![key], scheme),
            (_, Some(day)) if ty == Type::Date && key.valid => Query::Keys(
                smallvec![Key { value: datetime::in_any_year(day).into(), valid: true }, key],
                scheme,
            ),
            _ if prose::has_own_shape(ty) && key.valid => Query::Keys(smallvec![key], scheme),
            _ if prose::has_own_shape(ty) => Query::Keys(SmallVec::new(), scheme),
            (_, Some(path)) if ty == Type::Path && key.valid => Query::Spellings(
                [Some(path.into()), Some(format!("./{path}").into()), value.spelling()]
                    .into_iter()
                    .flatten()
                    .collect(),
            ),
            (_, text) => Query::Spellings(text.map(Text::new).into_iter().collect()),
        }
    }
}

impl Index {
    pub(crate) fn new(lookup: Lookup) -> Self {
        Self {
            lookup,
            postings: HashMap::default(),
            texts: Vec::new(),
            every_text: Vec::new(),
            texts_indexed: 0,
            piece_lengths: BTreeSet::new(),
            ranks: Vec::new(),
            ranked: Vec::new(),
        }
    }

    pub(crate) fn add(&mut self, row: usize, value: &Value, trusted: bool) {
        let hit = Hit { row, trusted, entry: self.texts.len(), scheme: Scheme::Unstated };
        match self.lookup {
            Lookup::Equal(ty) => self.post(Item::new(value, ty), hit),
            Lookup::Piece(ty) => value.spelling().into_iter().for_each(|text| {
                let piece = types::fold_text(&text, ty);
                self.piece_lengths.insert(piece.len());
                self.post(Item::new(&piece.into(), Type::Json), hit);
            }),
            Lookup::Bound(ty) => Rank::of_bound(value, ty).into_iter().for_each(|rank| self.rank(rank, hit)),
            Lookup::Within(ty) => {
                let Some(text) = value.spelling() else { return };
                if prose::has_own_shape(ty) {
                    prose::items(&text, ty, |item| self.post(item, hit));
                    self.texts.push(text);
                } else {
                    self.texts.push(if ty == Type::Name { types::fold_name(&text) } else { text });
                    self.every_text.push(hit);
                    self.index_words();
                }
            }
        }
        value.as_list().unwrap_or_default().iter().for_each(|element| self.add(row, element, trusted));
    }

    /// The hits whose piece begins one of these texts. None if that takes more than `most` lookups.
    pub(crate) fn pieces<'a>(
        &self,
        texts: impl Iterator<Item = &'a str>,
        most: usize,
    ) -> Option<SmallVec<[&[Hit]; 2]>> {
        let mut found = SmallVec::new();
        for (done, text) in texts.enumerate() {
            (done * self.piece_lengths.len().max(1) < most).then_some(())?;
            let pieces = self.piece_lengths.range(..=text.len()).filter_map(|length| text.get(..*length));
            let hits =
                pieces.filter_map(|piece| self.postings.get(&Key { value: piece.into(), valid: true }));
            found.extend(hits.map(SmallVec::as_slice));
        }
        Some(found)
    }

    /// The hits whose bound the value does not lie `outside` of.
    pub(crate) fn bounds(&self, value: &Value, outside: Ordering) -> SmallVec<[&[Hit]; 2]> {
        let Some(rank) = Rank::of(value, self.lookup.ty()) else { return SmallVec::new() };
        let bound = |hit: &Hit| &self.ranks[hit.entry];
        let holds = |hit: &Hit| rank.order(bound(hit)).is_some_and(|order| order != outside);
        let starts = |hit: &Hit| holds(hit) || *bound(hit) > rank;
        let from_starts = self.ranked.iter().map(|hits| &hits[hits.partition_point(|hit| !starts(hit))..]);
        from_starts.map(|hits| &hits[..hits.partition_point(holds)]).collect()
    }

    /// Lists of hits among which are all that hold the value. [`Self::confirms`] tells which do.
    pub(crate) fn candidates(&self, query: &Query) -> SmallVec<[&[Hit]; 2]> {
        let posted = |key: &Key| self.postings.get(key).map_or(&[][..], SmallVec::as_slice);
        match query {
            Query::Keys(keys, _) => keys.iter().map(posted).collect(),
            Query::Spellings(_) if self.texts_indexed == 0 => smallvec![self.every_text.as_slice()],
            Query::Spellings(spellings) => {
                let rarest = |spelling: &Text| {
                    word_keys(spelling).map(|key| posted(&key)).min_by_key(|hits| hits.len())
                };
                spellings.iter().map(|spelling| rarest(spelling).unwrap_or(&self.every_text)).collect()
            }
        }
    }

    pub(crate) fn confirms(&self, hit: &Hit, query: &Query) -> bool {
        match query {
            Query::Keys(_, scheme) => hit.scheme.agrees(*scheme),
            Query::Spellings(spellings) => {
                spellings.iter().any(|item| prose::contains_whole(&self.texts[hit.entry], item))
            }
        }
    }

    pub(crate) fn contains(&self, value: &Value) -> bool {
        let query = self.lookup.query(value);
        self.candidates(&query).into_iter().flatten().any(|hit| self.confirms(hit, &query))
    }

    /// The text that a hit was found in.
    pub(crate) fn text(&self, hit: &Hit) -> Option<&Text> {
        self.texts.get(hit.entry)
    }

    fn post(&mut self, item: Item, hit: Hit) {
        let hit = Hit { scheme: item.scheme, ..hit };
        let hits = self.postings.entry(item.key).or_default();
        if !hits.iter().rev().take(3).any(|earlier| *earlier == hit) {
            hits.push(hit);
        }
    }

    fn rank(&mut self, rank: Rank, hit: Hit) {
        let mut hits = vec![Hit { entry: self.ranks.len(), ..hit }];
        self.ranks.push(rank);
        while let Some(mut earlier) = self.ranked.pop_if(|earlier| earlier.len() <= hits.len()) {
            earlier.append(&mut hits);
            hits = earlier;
        }
        hits.sort_by_key(|hit| &self.ranks[hit.entry]);
        self.ranked.push(hits);
    }

    fn index_words(&mut self) {
        while self.texts.len() > FEW_TEXTS && self.texts_indexed < self.texts.len() {
            let (text, hit) = (self.texts[self.texts_indexed].clone(), self.every_text[self.texts_indexed]);
            word_keys(&text).for_each(|key| self.post(Item { key, scheme: Scheme::Unstated }, hit));
            self.texts_indexed += 1;
        }
    }
}

fn word_keys(text: &str) -> impl Iterator<Item = Key> {
    prose::index_terms(text).map(|word| Key { value: word.into(), valid: true })
}

/// Whether the value stands in one text that is not worth keeping an index of.
pub(crate) fn stands_in(text: &Value, value: &Value, ty: Type) -> bool {
    let mut index = Index::new(Lookup::within(ty, value));
    text.for_each_leaf(&mut |leaf| index.add(0, leaf, true));
    index.contains(value)
}
