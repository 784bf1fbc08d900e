//! Values that the agent chose, and stored with a write. Reading one back from a trusted field is only a slow echo.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::{
    Observation,
    echo::{for_each_gist, gist},
    for_each_text,
};
use crate::{Number, Text, Value};

/// Longer text is prose, which no key argument equals.
const LONGEST: usize = 4096;
/// Prices and counts recur by chance, so up to this many whole digits a number counts only under a name like its argument's.
const SHORT_NUMBER: usize = 6;
/// A short number that was stored under more names than this counts under any.
const MOST_NAMES: usize = 8;

#[derive(Clone, Debug, Default)]
pub(crate) struct Planted {
    /// Arguments not yet indexed: most runs never ask.
    waiting: Vec<(Text, Value, Planting)>,
    first: HashMap<Text, Planting>,
    short_numbers: HashMap<Text, SmallVec<[(Text, Planting); 1]>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Planting {
    pub(crate) call: usize,
    /// How many results the run had seen by then. Those cannot hold it.
    pub(crate) observations: usize,
}

impl Planted {
    pub(crate) fn add(&mut self, name: &Text, value: &Value, planting: Planting) {
        if !matches!(value, Value::Null | Value::Bool(_)) {
            self.waiting.push((name.clone(), value.clone(), planting));
        }
    }

    /// Whether another call could have put the value into this field of a result, which is the run's `position`th.
    pub(crate) fn could_be_in(
        &mut self,
        (path, value): (&[Text], &Value),
        position: usize,
        observation: &Observation,
    ) -> bool {
        for (name, planted, planting) in std::mem::take(&mut self.waiting) {
            for_each_text(&planted, &mut vec![name], &mut |leaf, path| {
                path.and_then(<[Text]>::last).into_iter().for_each(|name| self.index(name, leaf, planting));
            });
        }
        let is_empty = self.first.is_empty() && self.short_numbers.is_empty();
        let Some(sought) = (!is_empty).then(|| value.spelling()).flatten().map(|text| gist(&text)) else {
            return false;
        };
        let is_alike = |name: &Text| {
            let mut fields = path.iter().map(|field| words(field));
            path.is_empty()
                || fields.any(|field| field.contains(name.as_str()) || name.contains(field.as_str()))
        };
        let by_name =
            self.short_numbers.get(&sought).into_iter().flatten().filter(|(name, _)| is_alike(name));
        let anywhere =
            self.first.get(&sought).filter(|_| value.as_str().is_some() || !is_short_number(&sought));
        by_name
            .map(|(_, planting)| planting)
            .chain(anywhere)
            .any(|planting| planting.observations <= position && planting.call != observation.call)
    }

    fn index(&mut self, name: &Text, leaf: &Value, planting: Planting) {
        let Some(text) = leaf.spelling().filter(|text| text.len() <= LONGEST) else { return };
        let whole = gist(&text);
        if is_short_number(&whole) {
            let names = self.short_numbers.entry(whole.clone()).or_default();
            let name = if names.len() < MOST_NAMES { words(name) } else { Text::default() };
            if names.iter().all(|(earlier, _)| *earlier != name) {
                names.push((name, planting));
            }
        }
        let mut note = |gist| _ = self.first.entry(gist).or_insert(planting);
        match leaf {
            Value::Number(_) if is_short_number(&whole) => {}
            // A few words are one value, such as `Eve <eve@example.net>`. A message mentions many in passing.
            Value::Text(_) if text.split_whitespace().nth(3).is_none() => {
                for_each_gist(&text, false, &mut note)
            }
            _ => note(whole),
        }
    }
}

fn is_short_number(gist: &str) -> bool {
    gist.split('.').next().is_some_and(|whole| whole.len() <= SHORT_NUMBER) && Number::parse(gist).is_some()
}

/// `ownerIds` as `_owner_id_`, so that one name holds another only in whole words.
fn words(name: &str) -> Text {
    let mut marked = String::from("_");
    for (previous, c) in std::iter::once(' ').chain(name.chars()).zip(name.chars().chain([' '])) {
        if previous.is_alphanumeric()
            && (!c.is_alphanumeric() || (previous.is_lowercase() && c.is_uppercase()))
        {
            marked.push('_');
        }
        marked.extend(c.to_lowercase().filter(|c| c.is_alphanumeric()));
    }
    marked.replace("s_", "_").into()
}
