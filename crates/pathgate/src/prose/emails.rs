//! Email addresses in prose.

use super::{
    is_word,
    links::{has_public_suffix, without_next_sentence},
};

/// These may be inside a mailbox, as in `ana_x.com#EXT#@`, but never inside a host.
const JOINS: [char; 3] = ['=', '#', '$'];
const LONGEST_MAILBOX: usize = 64;

/// Gives each address, and whether it is all of what was written.
pub(super) fn find_all(text: &str, mut found: impl FnMut(&str, bool)) {
    let mut at = 0;
    for piece in text.split_inclusive(|c| !is_part(c)) {
        let (before, token) = (&text[..at], piece.trim_end_matches(|c| !is_part(c)));
        at += piece.len();
        let Some((mailbox, _)) = token.split_once('@') else { continue };
        let start = start_of_mailbox(before, mailbox);
        if !start.is_empty() {
            in_token(token, |ending, _| found(ending, false));
        }
        in_token(&[start, token].concat(), &mut found);
    }
}

fn in_token(token: &str, mut found: impl FnMut(&str, bool)) {
    for token in token.replace('’', "'").split("...") {
        let Some(host) = token.find('@') else { continue };
        // No host has an apostrophe, so one there starts a suffix: `ana@example.com's`.
        let end = token[host..].find('\'').map_or(token.len(), |at| host + at);
        let address = without_next_sentence(token[..end].trim_matches(['.', '\'', '-']));
        found(address, true);
        address.rsplit_once('\'').into_iter().for_each(|(_, ending)| found(ending, false));
    }
}

/// The `list-ana=` of `list-ana=example.com@lists.org`. In `to=ana@example.com` it is only a label.
fn start_of_mailbox<'a>(before: &'a str, rest: &str) -> &'a str {
    if !before.ends_with(JOINS) {
        return "";
    }
    let back = before.char_indices().rev().take(LONGEST_MAILBOX);
    let first = back.take_while(|(_, c)| (is_part(*c) && *c != '&') || JOINS.contains(c)).last();
    let start = first.map_or("", |(at, _)| before[at..].trim_start_matches(|c| !is_word(c)));
    let is_label = start.strip_suffix('=').is_some_and(|label| {
        label.chars().all(is_word)
            || !(label.contains(JOINS) || label.contains('+') || has_public_suffix(rest))
    });
    if is_label { "" } else { start }
}

fn is_part(c: char) -> bool {
    is_word(c) || ".@+-'’%&".contains(c)
}
