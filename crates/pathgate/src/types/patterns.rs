//! Whether some spelling of a value fits a `matches` or a `glob`.

use globset::GlobMatcher;
use regex::Regex;
use smallvec::{SmallVec, smallvec};

use super::{Item, fold_case, url};
use crate::{Text, Type, Value};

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
            && spellings.iter().any(|text| matches(&in_case_of(pattern, text, ty))))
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

/// Where letter case means nothing, each word as the pattern writes it: `*@Shop.example` is for `ann@shop.example` too.
fn in_case_of(pattern: &str, text: &str, ty: Type) -> String {
    let is_break = |c: char| !c.is_alphanumeric();
    let (caseless, rest) = text.split_at(if ty == Type::Url { url::host_end(text) } else { text.len() });
    let written: Vec<_> = pattern.split(is_break).map(|word| (fold_case(word), word)).collect();
    let parts = caseless.split_inclusive(is_break).flat_map(|part| {
        let (word, mark) = part.split_at(part.trim_end_matches(is_break).len());
        [written.iter().find(|(folded, _)| folded == word).map_or(word, |(_, own)| own), mark]
    });
    parts.chain([rest]).collect()
}
