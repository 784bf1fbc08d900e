//! Tells when a result only repeats what its call said. Tools tidy what they repeat, so the test is loose.

use foldhash::HashSet;

use super::for_each_text;
use crate::{
    Number, Role, Text, Type, Value, prose,
    rules::catalogue::{ResultFormat, Tool},
    types::{self, datetime},
};

/// Longer text is a document: a tool may pick a word out of it, but does not read it as one value.
const SHORT: usize = 2048;

#[derive(Clone, Debug)]
pub(super) struct Echoes(Vec<Said>);

#[derive(Clone, Debug)]
struct Said {
    argument: Text,
    gists: HashSet<Text>,
    /// A tool may put a path that it was given below a folder of its own.
    is_path: bool,
    /// In text that a regex cuts up, any part of an argument can come back as a field.
    texts: Vec<Text>,
}

impl Echoes {
    pub(super) fn new(tool: &Tool, args: &Value, records: &[Value]) -> Self {
        // A page size of 10 must not cast doubt on one payment of 10 among others.
        let is_page_size = |(name, value): &(Text, Value)| {
            let lacks_it = |record: &Value| {
                let mut has_it = false;
                record.for_each_leaf(&mut |leaf| has_it |= types::same(leaf, value, Type::Number));
                !has_it
            };
            value.as_number().is_some()
                && (tool.argument(name).role == Role::Free || records.iter().any(lacks_it))
        };
        let said = |(name, value): &(Text, Value)| {
            let argument = tool.argument(name);
            let is_path = argument.ty == Type::Path;
            let mut said =
                Said { argument: name.clone(), gists: HashSet::default(), is_path, texts: Vec::new() };
            // A list sent as text is repeated as a list.
            for element in types::elements(value).iter() {
                for_each_text(element, &mut Vec::new(), &mut |leaf, _| {
                    let Some(text) = leaf.spelling() else { return };
                    for_each_gist(&text, argument.role != Role::Text, &mut |gist| {
                        _ = said.gists.insert(gist)
                    });
                    if leaf.as_str().is_some() && matches!(tool.result, ResultFormat::Regex(_)) {
                        said.texts.push(text.to_lowercase().into());
                    }
                });
            }
            said
        };
        Self(args.entries().iter().filter(|arg| !is_page_size(arg)).map(said).collect())
    }

    pub(super) fn contain(&self, value: &Value, vouched: &[Text]) -> bool {
        let mut found = false;
        for said in self.0.iter().filter(|said| !vouched.contains(&said.argument)) {
            value.for_each_leaf(&mut |leaf| found |= leaf.spelling().is_some_and(|text| said.has(&text)));
        }
        found
    }
}

impl Said {
    fn has(&self, text: &str) -> bool {
        let endings =
            text.rmatch_indices('/').take(if self.is_path { 64 } else { 0 }).map(|(at, _)| &text[at..]);
        endings.chain([text]).any(|part| self.gists.contains(&gist(part)))
            || self.texts.iter().any(|said| said.contains(&text.to_lowercase()))
    }
}

/// What a tool could take from this text: all of it, a phrase, a word, or a value of some type in it.
pub(super) fn for_each_gist(text: &str, with_numbers: bool, found: &mut impl FnMut(Text)) {
    found(gist(text));
    if text.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return;
    }
    let is_distinctive = |word: &&str| word.len() > 4 || word.contains(char::is_alphabetic);
    for phrase in text.split([',', ';', '"', '\'', '<', '>', '(', ')', '|', '\n']) {
        let words = phrase.split_whitespace().chain([phrase]);
        let unlabelled = words.flat_map(|word| [word, word.rsplit([':', '=']).next().unwrap_or(word)]);
        unlabelled.filter(is_distinctive).for_each(|word| found(gist(word)));
    }
    if text.len() > SHORT {
        return;
    }
    let mut typed = |spelling: &str| {
        found(gist(spelling));
        spelling.match_indices(['?', '#']).take(2).for_each(|(at, _)| found(gist(&spelling[..at])));
    };
    typed(&types::without_dots(text));
    // In prose, a small number is more often a day or a count than an id.
    for ty in [Type::Email, Type::Url, Type::Datetime].into_iter().chain(with_numbers.then_some(Type::Number))
    {
        prose::readings(text, ty, |item, _| typed(&item.key.value.spelling().unwrap_or_default()));
    }
}

/// What is left of a value without its case, punctuation and spelling.
pub(super) fn gist(text: &str) -> Text {
    let digits = text.trim().trim_start_matches(['-', '+']);
    if let Some(number) = Number::parse(digits).or_else(|| Number::parse(digits.trim_start_matches('0'))) {
        return smol_str::format_smolstr!("{number}");
    }
    if let Some(moment) = datetime::canonical(text) {
        return moment.trim_end_matches('Z').into();
    }
    let place = text.split_once(":/").map_or(text, |(_, place)| place.trim_start_matches('/'));
    place
        .trim_start_matches("www.")
        .chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}
