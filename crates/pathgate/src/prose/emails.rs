//! Email addresses in prose.

use super::{is_word, links::without_next_sentence};

/// These may be inside a mailbox, as in `ana_x.com#EXT#@`, but never inside a host.
const JOINS: [char; 3] = ['=', '#', '$'];
/// A list puts its member in the mailbox: `list-ana=example.com@`. Other endings are surnames too, as in `ana.li`.
const ENCODED_HOSTS: [&str; 3] = [".com", ".org", ".net"];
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

/// The `reply+7=` of `reply+7=ana@example.com`. In `to=ana@example.com` it is only a label.
fn start_of_mailbox<'a>(before: &'a str, rest: &str) -> &'a str {
    if !before.ends_with(JOINS) || rest.starts_with(['\'', '’']) {
        return "";
    }
    let may_be_query = before.ends_with('=');
    let continues = |c: char| JOINS.contains(&c) || (is_part(c) && !(may_be_query && c == '&'));
    let back = before.char_indices().rev().take(LONGEST_MAILBOX).take_while(|(_, c)| continues(*c));
    let start = back.last().map_or("", |(at, _)| before[at..].trim_start_matches(|c| !is_word(c)));
    let is_encoded = ENCODED_HOSTS.iter().any(|ending| rest.ends_with(ending));
    let labels = if is_encoded { start.trim_end_matches('=') } else { start };
    let labels = labels.split(['+', '#', '$']).next().unwrap_or_default();
    labels.rfind('=').map_or(start, |at| &start[at + 1..])
}

fn is_part(c: char) -> bool {
    is_word(c) || ".@+-'’%&".contains(c)
}
