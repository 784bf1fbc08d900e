//! Whether some spelling of a value fits a `matches` or a `glob`.

use std::collections::BTreeSet;

use globset::GlobMatcher;
use regex::Regex;
use smallvec::{SmallVec, smallvec};

use super::{Item, fold_case, url};
use crate::{Text, Type, Value};

/// No address, host or name is longer.
const LONGEST_RESPELT: usize = 512;
const MOST_RESPELLINGS: usize = 64;

pub(crate) fn fits_regex(value: &Value, ty: Type, regex: &Regex, written: &str) -> bool {
    any_spelling(value, ty, written, |text| regex.is_match(text))
}

pub(crate) fn fits_glob(value: &Value, ty: Type, glob: &GlobMatcher) -> bool {
    any_spelling(value, ty, glob.glob().glob(), |text| globs(glob, text))
}

/// No wildcard stands for `..`, even in an argument that nobody declared a path.
fn globs(glob: &GlobMatcher, text: &str) -> bool {
    let climbs = |text: &str| text.split(['/', '\\']).filter(|part| *part == "..").count();
    let pattern = glob.glob().glob();
    // A resolved path has lost its `./`.
    climbs(text) <= climbs(pattern)
        && (glob.is_match(text) || (pattern.starts_with("./") && glob.is_match(format!("./{text}"))))
}

fn any_spelling(value: &Value, ty: Type, pattern: &str, matches: impl Fn(&str) -> bool) -> bool {
    let spellings = spellings(value, ty);
    let ignores_case = matches!(ty, Type::Url | Type::Email | Type::Name);
    spellings.iter().any(|text| matches(text))
        || (ignores_case
            && pattern.contains(char::is_uppercase)
            && spellings.iter().any(|text| in_cases_of(pattern, text, ty).iter().any(|text| matches(text))))
}

fn spellings(value: &Value, ty: Type) -> SmallVec<[Text; 1]> {
    let item = Item::new(value, ty);
    match (item.valid_value(), ty) {
        (Some(Value::Text(rest)), Type::Url) => url::spellings(item.scheme, rest).into(),
        (Some(Value::Text(text)), Type::Email | Type::Name | Type::Datetime) => {
            [Some(text.clone()), value.spelling()].into_iter().flatten().collect()
        }
        (Some(Value::Text(text)), _) => smallvec![text.clone()],
        (Some(number), Type::Number) => number.spelling().into_iter().collect(),
        _ => SmallVec::new(),
    }
}

/// Where letter case means nothing, the words as the pattern writes them: `*@Shop.example` is for `ann@shop.example` too.
fn in_cases_of(pattern: &str, text: &str, ty: Type) -> Vec<String> {
    let is_break = |c: char| !c.is_alphanumeric();
    let (caseless, rest) = text.split_at(if ty == Type::Url { url::host_end(text) } else { text.len() });
    if caseless.len() > LONGEST_RESPELT {
        return Vec::new();
    }
    // In `\sLee` the first letter belongs to the backslash.
    let words = pattern.split(is_break).flat_map(|word| [word, word.get(1..).unwrap_or_default()]);
    let written: BTreeSet<_> = words.map(|word| (fold_case(word), word)).collect();
    let mut spellings = vec![String::new()];
    for part in caseless.split_inclusive(is_break) {
        let (word, mark) = part.split_at(part.trim_end_matches(is_break).len());
        let own = written.iter().filter(|(folded, own)| folded == word && *own != word).map(|(_, own)| *own);
        let cases: Vec<_> = own.chain([word]).collect();
        let longer =
            spellings.iter().flat_map(|start| cases.iter().map(move |word| [start, *word, mark].concat()));
        spellings = longer.take(MOST_RESPELLINGS).collect();
    }
    spellings.into_iter().map(|start| start + rest).collect()
}
