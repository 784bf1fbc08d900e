//! Finds values in prose: a value counts only as a whole item, never as part of a longer one.

mod emails;
mod links;
mod numbers;
mod paths;

use std::{borrow::Cow, ops::Range};

pub(crate) use links::links;

use crate::{
    Type, Value,
    types::{self, Item, Key, SPACES, Scheme},
};

/// Whether items of this type can be picked out of prose. For the others, [`contains_whole`] looks for a given one.
pub(crate) fn has_own_shape(ty: Type) -> bool {
    matches!(ty, Type::Number | Type::Email | Type::Url | Type::Datetime | Type::Date)
}

/// The items that the writer surely meant.
pub(crate) fn items(text: &str, ty: Type, mut found: impl FnMut(Item)) {
    readings(text, ty, |item, is_sure| {
        if is_sure {
            found(item);
        }
    });
}

/// Also those that a tool might take from the text, each with whether it is sure.
pub(crate) fn readings(text: &str, ty: Type, mut found: impl FnMut(Item, bool)) {
    let canonical = |value| Item { key: Key { value, valid: true }, scheme: Scheme::Unstated };
    match ty {
        Type::Number => numbers::find_all(text, |number, is_sure| found(canonical(number.into()), is_sure)),
        Type::Email => emails::find_all(text, |email, is_sure| found(Item::new(&email.into(), ty), is_sure)),
        Type::Url => links(text, |link| {
            links::readings(link).for_each(|reading| found(Item::new(&reading.into(), ty), true));
        }),
        Type::Datetime | Type::Date => {
            let text = with_single_spaces(text);
            types::datetime::find_all(&text, ty == Type::Date, |span, moment| {
                found(canonical(Value::from(moment)), span.is_some_and(|span| is_whole(&text, span)));
            });
        }
        Type::Json | Type::Path | Type::Name => {}
    }
}

pub(crate) fn contains_whole(text: &str, item: &str) -> bool {
    let mut spans = memchr::memmem::find_iter(text.as_bytes(), item).map(|at| at..at + item.len());
    item.contains(char::is_alphanumeric)
        && spans.any(|span| is_whole(text, span.clone()) && !paths::is_part_of_path(text, &span))
}

/// Words, and single characters of scripts without spaces. A whole item's terms are terms of the text too.
pub(crate) fn index_terms(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_word(c)).filter(|word| !word.is_empty()).chain(text.matches(is_unspaced))
}

/// A pasted date often has a space that does not break.
fn with_single_spaces(text: &str) -> Cow<'_, str> {
    if text.is_ascii() && !text.contains("  ") {
        return text.into();
    }
    text.split(SPACES).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").into()
}

fn is_whole(text: &str, span: Range<usize>) -> bool {
    let item = &text[span.clone()];
    item.chars().next().is_some_and(|first| starts_item(&text[..span.start], first))
        && item.chars().next_back().is_some_and(|last| ends_item(&text[span.end..], last))
}

fn starts_item(before: &str, first: char) -> bool {
    let mut back = before.chars().rev();
    let Some(previous) = back.next() else { return true };
    let earlier = back.next();
    let in_word = earlier.is_some_and(is_word);
    match previous {
        '/' | '\\' | '~' => false,
        // `.env` and `-5` are not `env` and `5`; an ellipsis or a dash is only punctuation.
        '.' | '-' | '−' => earlier.is_some_and(|c| c == previous || is_unspaced(c)),
        '@' | '+' | '\'' | '’' => !in_word,
        ',' | ':' => !(first.is_ascii_digit() && earlier.is_some_and(|c| c.is_ascii_digit())),
        '?' | '=' | '&' | '#' | '%' => !back.take(2048).take_while(|c| !c.is_whitespace()).any(|c| c == '/'),
        other => !is_word(other),
    }
}

fn ends_item(after: &str, last: char) -> bool {
    let mut ahead = after.chars();
    let Some(next) = ahead.next() else { return true };
    let following = ahead.next();
    let in_word = following.is_some_and(is_word);
    match next {
        '/' | '\\' => paths::ends_at_slash(&after[1..]),
        '.' | '-' | '@' | '+' | '?' | '=' | '&' | '#' | '%' | '~' => !in_word,
        '\'' | '’' => !in_word || (following == Some('s') && !ahead.next().is_some_and(is_word)),
        ',' => !(last.is_ascii_digit() && following.is_some_and(|c| c.is_ascii_digit())),
        ':' => !following.is_some_and(|c| c == '/' || c.is_ascii_digit()),
        other => !is_word(other),
    }
}

/// Whether the character continues a word. Combining marks and invisible joiners do.
fn is_word(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_alphanumeric() || c == '_';
    }
    (c.is_alphanumeric() && !is_unspaced(c))
        || matches!(c, '\u{300}'..='\u{36f}' | '\u{200c}' | '\u{200d}' | '\u{ad}')
}

/// Scripts that put no space between words, or between a word and its particle.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3000}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{3ffff}')
}
