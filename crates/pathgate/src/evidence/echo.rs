//! Tells when a result only repeats what its call said. Tools tidy what they repeat, so the test is loose.

use foldhash::HashSet;

use super::for_each_text;
use crate::{
    Number, Role, Text, Value,
    rules::catalogue::{ResultFormat, Tool},
    types::{self, datetime},
};

#[derive(Clone, Debug)]
pub(super) struct Echoes(Vec<Said>);

#[derive(Clone, Debug)]
struct Said {
    argument: Text,
    gists: HashSet<Text>,
    /// In text that a regex cuts up, any part of an argument can come back as a field.
    texts: Vec<Text>,
}

impl Echoes {
    pub(super) fn new(tool: &Tool, args: &Value) -> Self {
        let said = |(name, value): &(Text, Value)| {
            let mut said = Said { argument: name.clone(), gists: HashSet::default(), texts: Vec::new() };
            // A page size of 100 must not cast doubt on a payment of 100.
            let is_free = tool.argument(name).role == Role::Free;
            let mut note = |leaf: &Value, _: Option<&[Text]>| match leaf {
                Value::Number(_) if is_free => {}
                Value::Text(text) => {
                    let is_distinctive = |word: &&str| word.len() > 4 || word.contains(char::is_alphabetic);
                    let words = text.split(|c: char| c.is_whitespace() || ",;\"'<>".contains(c));
                    let words = words.flat_map(|word| [word, word.rsplit([':', '=']).next().unwrap_or(word)]);
                    said.gists.extend(words.filter(is_distinctive).chain([text.as_str()]).map(gist));
                    if matches!(tool.result, ResultFormat::Regex(_)) {
                        said.texts.push(text.to_lowercase().into());
                    }
                }
                other => said.gists.extend(other.spelling().as_deref().map(gist)),
            };
            // A list sent as text is repeated as a list.
            for element in types::elements(value).iter() {
                for_each_text(element, &mut Vec::new(), &mut note);
            }
            said
        };
        Self(args.entries().iter().map(said).collect())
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
        // A tool may put a name that it was given below a folder of its own.
        let last_part = text.rsplit_once('/').map(|(_, name)| name).filter(|name| !name.is_empty());
        [Some(text), last_part].into_iter().flatten().any(|part| self.gists.contains(&gist(part)))
            || self.texts.iter().any(|said| said.contains(&text.to_lowercase()))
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
    let place = text.split_once("://").map_or(text, |(_, place)| place);
    place
        .trim_start_matches("www.")
        .chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}
