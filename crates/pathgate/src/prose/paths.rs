//! Where a path ends in prose. A part of one names another place, often the folder that holds it.

use std::ops::Range;

use super::{is_unspaced, is_word};

const SLASHES: [char; 2] = ['/', '\\'];
const QUOTES: [(char, char); 7] =
    [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’'), ('«', '»'), ('「', '」')];
/// How many characters are searched for the rest of a name, and for a quote.
const NAME: usize = 32;
const REACH: usize = 128;

pub(super) fn is_part_of_path(text: &str, span: &Range<usize>) -> bool {
    let (before, item, after) = (&text[..span.start], &text[span.clone()], &text[span.end..]);
    let is_bold = before.ends_with("**") && after.starts_with("**") && !after[2..].starts_with(SLASHES);
    !is_bold
        && (has_begun(before, item)
            || (item.contains(SLASHES) && goes_on(item, after))
            || quoted_path(text, span.start)
                .is_some_and(|path| path.trim_end_matches(SLASHES).len() > item.len()))
}

/// `/data/报告/a` and `/data/*/a` hold no `/a`. But `销售/市场部的Anna` holds `Anna`.
fn has_begun(before: &str, item: &str) -> bool {
    let mut back =
        before.chars().rev().take(NAME).skip_while(|c| is_unspaced_letter(*c) || "*?".contains(*c));
    back.next().is_some_and(|c| SLASHES.contains(&c))
        && (item.contains(['/', '\\', '.'])
            || (item.starts_with(is_unspaced_letter) && back.next().is_some_and(is_word)))
}

/// Whether a path whose last character is a slash ends there.
pub(super) fn ends_at_slash(after: &str) -> bool {
    let mut ahead = after.chars();
    ahead.next().is_none_or(|c| {
        c.is_whitespace()
            || (".,;:!?)]\"'`”’»」』）】>|。，、；：！？".contains(c)
                && !ahead.next().is_some_and(|c| is_word(c) || c == '/'))
    })
}

fn goes_on(path: &str, after: &str) -> bool {
    let is_name = |rest: &str| rest.starts_with(|c| is_word(c) || is_unspaced_letter(c));
    let has_extension = |rest: &str| rest.strip_prefix('.').is_some_and(is_name);
    match after.chars().next() {
        _ if path.ends_with(SLASHES) => !ends_at_slash(after),
        Some('(' | '[') => !names_file(path),
        Some('{' | '$') => true,
        Some('.' | '-' | '_') => is_name(&after[1..]),
        Some('*') => {
            let rest = after.trim_start_matches('*');
            is_name(rest) || has_extension(rest) || rest.starts_with(SLASHES)
        }
        Some('\\') => path.contains('/'),
        // Nothing shows where a name in such a script ends and the prose goes on.
        Some(next) if is_unspaced_letter(next) => {
            let end = after.char_indices().take(NAME).find(|(_, c)| !is_unspaced_letter(*c));
            path.ends_with(is_unspaced_letter)
                || (!names_file(path) && end.is_some_and(|(at, _)| has_extension(&after[at..])))
        }
        _ => false,
    }
}

/// The path with spaces in it, such as `"/home/My Files/a"`, within whose quotes this position lies.
fn quoted_path(text: &str, at: usize) -> Option<&str> {
    let closer = |c| QUOTES.iter().find(|(open, _)| *open == c).map(|(_, close)| *close);
    let mut back = text[..at].char_indices().rev().take(REACH).take_while(|(_, c)| *c != '\n');
    let (open, mark) = back.find(|(_, c)| QUOTES.iter().any(|(open, close)| c == open || c == close))?;
    let (close, inside) = (closer(mark)?, &text[open + mark.len_utf8()..]);
    let (length, _) = inside.char_indices().take(2 * REACH).find(|(_, c)| *c == close)?;
    let (first_word, _) = inside[..length].split_once(' ')?;
    let opens = !text[..open].ends_with(|c| is_word(c) || SLASHES.contains(&c));
    let is_rooted = first_word.split_once(SLASHES).is_some_and(|(root, _)| {
        matches!(root, "" | "." | ".." | "~") || (root.len() == 2 && root.ends_with(':'))
    });
    (opens && is_rooted && !names_file(first_word)).then_some(&inside[..length])
}

fn names_file(path: &str) -> bool {
    path.rsplit(SLASHES).next().is_some_and(|name| name.trim_start_matches('.').contains('.'))
}

fn is_unspaced_letter(c: char) -> bool {
    is_unspaced(c) && c.is_alphabetic()
}
