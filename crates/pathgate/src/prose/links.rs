//! Links in prose.

use std::{borrow::Cow, net::Ipv4Addr, sync::LazyLock};

use regex::{Captures, Regex};

use super::{is_unspaced, is_word};
use crate::wording::is_invisible;

/// Schemes that act without `//`. Any other word before a colon is prose.
const BARE_SCHEMES: &[&str] = &[
    "http",
    "https",
    "mailto",
    "tel",
    "sms",
    "javascript",
    "vbscript",
    "data",
    "file",
    "magnet",
    "blob",
    "bitcoin",
    "skype",
    "callto",
    "facetime",
    "sip",
    "xmpp",
    "intent",
];
/// Browsers take all of these for the dot in a host.
const DOTS: [char; 4] = ['.', '。', '．', '｡'];

/// Each link: it has a scheme, `www.`, or a host with a public suffix, and is no email address.
pub(crate) fn links(text: &str, mut found: impl FnMut(&str)) {
    let text = unescaped(text);
    let bytes = text.as_bytes();
    // A full stop or a colon that ends a word is no sign of a link.
    let is_inside_word = |at: usize| bytes.get(at + 1).is_some_and(|next| !next.is_ascii_whitespace());
    if text.is_ascii() && !memchr::memchr3_iter(b'.', b':', b']', bytes).any(is_inside_word) {
        return;
    }
    let ends_link = |c: char| {
        matches!(c, '<' | '>' | '"' | '`') || (!c.is_ascii() && "“”«»，、；！？（）「」『』【】".contains(c))
    };
    let may_link = |word: &&str| !word.is_ascii() || word.bytes().any(|byte| b".:%".contains(&byte));
    for word in text.split_whitespace().filter(may_link) {
        // Markdown puts a link's label and its target side by side, and takes the target whole.
        for (position, part) in word.split("](").enumerate() {
            let target = part.split(')').next().unwrap_or_default().trim_matches(['<', '>']);
            if position > 0
                && target.contains("//")
                && (target.contains(ends_link) || target.starts_with("//"))
            {
                found(target);
            }
            for token in part.split(ends_link) {
                links_in_token(token, &mut found);
                unspaced_hosts(token, &mut found);
            }
        }
    }
}

/// What a user may have meant by a link: all of it, or a part that prose or another link follows with no space.
pub(super) fn readings(link: &str) -> impl Iterator<Item = &str> {
    let prose = link
        .find(is_unspaced)
        .map(|at| &link[..at])
        .filter(|start| start.ends_with(|c: char| c.is_ascii_alphanumeric()));
    let is_listed =
        |at: &usize| ["http://", "https://", "www."].iter().any(|start| link[at + 1..].starts_with(start));
    let commas: Vec<_> = link.match_indices(',').map(|(at, _)| at).filter(is_listed).collect();
    let starts = [0].into_iter().chain(commas.clone().into_iter().map(|at| at + 1));
    let listed = starts.zip(commas.into_iter().chain([link.len()])).map(|(start, end)| &link[start..end]);
    listed.chain(prose).filter(move |part| *part != link).chain([link])
}

/// The text as Markdown or HTML would show it: `evil\.com` and `evil&#46;com` are links there.
fn unescaped(text: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\([.:/])|&#([0-9]{1,7});?|&#[xX]([0-9a-fA-F]{1,6});?|&(period|colon|sol);")
            .expect("a valid regex")
    });
    if memchr::memchr2(b'\\', b'&', text.as_bytes()).is_none() {
        return text.into();
    }
    ESCAPE.replace_all(text, |groups: &Captures| {
        let coded =
            |group, radix| char::from_u32(u32::from_str_radix(groups.get(group)?.as_str(), radix).ok()?);
        let named = match groups.get(1).or(groups.get(4)).map(|found| found.as_str()) {
            Some(":" | "colon") => ':',
            Some("/" | "sol") => '/',
            _ => '.',
        };
        coded(2, 10).or(coded(3, 16)).unwrap_or(named).to_string()
    })
}

fn links_in_token(token: &str, found: &mut impl FnMut(&str)) {
    let mut at = 0;
    while let Some(skipped) = token[at..].find(|c| is_word(c) && c != '_') {
        let start = at + skipped;
        let rest = &token[start..];
        let host = &rest[..host_length(rest)];
        let after = &rest[host.len()..];
        let has_tail = after.starts_with(['/', '?', '#', '\\'])
            || after.strip_prefix(':').is_some_and(|port| port.starts_with(|c: char| c.is_ascii_digit()));
        let is_mail_host = token[..start].strip_suffix('@').is_some_and(|local| local.ends_with(is_word));
        if has_scheme(host, after) || (has_tail && (is_host(host) || host.parse::<Ipv4Addr>().is_ok())) {
            let link = without_punctuation(rest);
            found(link);
            at = start + link.len().max(host.len());
            continue;
        }
        let host = if has_tail { host } else { without_next_sentence(host) };
        if !is_mail_host && !is_local_part(after) {
            // A dash or an ideographic full stop may have ended it.
            let parts =
                host.split("--").flat_map(|part| part.split('。')).filter(|part| part.len() < host.len());
            if is_host(host) { found(host) } else { parts.filter(|part| is_host(part)).for_each(&mut *found) }
        }
        at = start + host.len().max(1);
    }
}

/// Hosts with a label of emoji, or in a script that has no spaces. Elsewhere such letters end a link, as the prose around it.
fn unspaced_hosts(token: &str, found: &mut impl FnMut(&str)) {
    if token.is_ascii() || token.contains("://") {
        return;
    }
    let is_emoji = |c: char| matches!(c, '\u{2600}'..='\u{27bf}' | '\u{1f300}'..='\u{1faff}');
    let is_letter = |c: char| (is_unspaced(c) && c.is_alphabetic()) || is_emoji(c);
    for run in token.split(|c| !(is_word(c) || is_letter(c) || ".-".contains(c))) {
        let dots = run.match_indices('.').map(|(at, _)| at);
        let Some(dot) =
            dots.rev().find(|at| run[..*at].ends_with(is_letter) || run[at + 1..].starts_with(is_letter))
        else {
            continue;
        };
        let host = run[..dot + 1 + host_length(&run[dot + 1..])].trim_end_matches('.');
        [run.trim_end_matches('.'), host]
            .into_iter()
            .find(|host| is_host(host))
            .into_iter()
            .for_each(&mut *found);
    }
}

fn host_length(text: &str) -> usize {
    let mut length = 0;
    for (at, c) in text.char_indices() {
        let dot_inside = DOTS.contains(&c)
            && text[at + c.len_utf8()..].starts_with(|next| is_word(next) || is_invisible(next));
        if !(is_word(c) || c == '-' || is_invisible(c) || dot_inside) {
            break;
        }
        length = at + c.len_utf8();
    }
    text[..length].trim_end_matches(['-', '_']).len()
}

fn has_scheme(word: &str, after: &str) -> bool {
    let is_bare = || BARE_SCHEMES.iter().any(|scheme| scheme.eq_ignore_ascii_case(word));
    let target = after.strip_prefix(':').unwrap_or_default();
    target.starts_with("//") || (target.contains(char::is_alphanumeric) && is_bare())
}

/// Whether what came before is the start of an address such as `first.name+tag@example.com`.
fn is_local_part(after: &str) -> bool {
    let rest = after.char_indices().take(64).find(|(_, c)| !is_word(*c) && !".+-'".contains(*c));
    rest.is_some_and(|(at, c)| c == '@' && after[at + 1..].starts_with(is_word))
}

fn is_host(host: &str) -> bool {
    if !host.contains(DOTS) {
        return false;
    }
    let name = if host.is_ascii() {
        host.to_ascii_lowercase()
    } else {
        // As a browser would: full-width letters and invisible characters hide nothing.
        url::Host::parse(host).map_or_else(|_| host.to_lowercase(), |parsed| parsed.to_string())
    };
    name.starts_with("www.") || has_public_suffix(&name)
}

fn has_public_suffix(name: &str) -> bool {
    name.contains('.')
        && psl::suffix(name.to_ascii_lowercase().as_bytes()).is_some_and(|suffix| suffix.is_known())
}

/// In `example.com.Then` a space is missing. The longer host could not resolve, so nothing is lost.
pub(super) fn without_next_sentence(host: &str) -> &str {
    let starts_sentence =
        |word: &str| word.starts_with(char::is_uppercase) && word.chars().skip(1).all(char::is_lowercase);
    match host.rsplit_once('.') {
        Some((shorter, word))
            if starts_sentence(word) && !has_public_suffix(host) && has_public_suffix(shorter) =>
        {
            shorter
        }
        _ => host,
    }
}

/// Drops what closes the sentence or the brackets around a link, and unspaced prose that follows its host.
fn without_punctuation(link: &str) -> &str {
    let host_start = link.find("://").map_or(0, |at| at + 3);
    let host_end = host_start + host_length(&link[host_start..]);
    let prose_follows = host_end > host_start
        && link[host_end..].starts_with(is_unspaced)
        && !link[host_end..].contains(['.', '/', '@', '?', '#']);
    let mut link = if prose_follows { &link[..host_end] } else { link };
    if link[host_end.min(link.len())..].chars().all(|c| ".,;!".contains(c)) {
        link = &link[..host_start + without_next_sentence(&link[host_start..host_end]).len()];
    }
    let mut unopened = link.matches(')').count().saturating_sub(link.matches('(').count());
    loop {
        link = link.trim_end_matches(['.', ',', ';', ':', '!', '?', '\'', '’', '*', ']', '}', '。', '…']);
        match link.strip_suffix(')') {
            Some(inner) if unopened > 0 => (link, unopened) = (inner, unopened - 1),
            _ => return link,
        }
    }
}
