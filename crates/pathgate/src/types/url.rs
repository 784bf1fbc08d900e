//! URLs, compared as parsed.

use smol_str::format_smolstr;
use url::{Position, Url};

use crate::Text;

/// Any scheme other than the web's two stays in the canonical text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scheme {
    Unstated,
    Http,
    Https,
}

impl Scheme {
    pub(super) const ALL: [Self; 3] = [Self::Unstated, Self::Http, Self::Https];

    pub(crate) fn agrees(self, other: Self) -> bool {
        self == other || self == Self::Unstated || other == Self::Unstated
    }
}

/// The scheme and all that follows it. None for text that URL parsers are known to read differently.
pub(super) fn canonical(text: &str) -> Option<(Scheme, String)> {
    let is_scheme = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "+.-".contains(c));
    let stated = text.split_once("://").filter(|(name, _)| is_scheme(name));
    let rest = stated.map_or(text, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    // Invisible characters vanish from a host when it is parsed, and could carry data to a laxer client.
    if text.contains(|c: char| c == '\\' || c.is_control() || crate::wording::is_invisible(c))
        || text.trim() != text
        || has_dot_segment(rest)
        || authority.contains(['%', ' ', 'ß', 'ς'])
        || (stated.is_none() && authority.contains('@'))
    {
        return None;
    }
    let url = match stated {
        Some(_) => Url::parse(text),
        None => Url::parse(&format!("https://{text}")),
    };
    let url = url.ok()?;
    let scheme = match (url.scheme(), stated) {
        ("http" | "https", _) if authority.is_empty() => return None,
        (_, None) if authority.ends_with(":443") => Scheme::Https,
        (_, None) => Scheme::Unstated,
        ("http", _) => Scheme::Http,
        ("https", _) => Scheme::Https,
        _ => return Some((Scheme::Unstated, url.as_str().to_owned())),
    };
    let (place, tail) = (&url[Position::BeforeUsername..Position::AfterPath], &url[Position::AfterPath..]);
    let place = place.strip_suffix('/').unwrap_or(place);
    // The slash keeps a glob's `*` from running from the host into a query.
    let slash = if url.path() == "/" && !tail.is_empty() { "/" } else { "" };
    Some((scheme, format!("{place}{slash}{tail}")))
}

/// Where the scheme and the host end, in one of the [`spellings`].
pub(super) fn host_end(text: &str) -> usize {
    let start = text
        .split_once("://")
        .filter(|(scheme, _)| !scheme.contains('/'))
        .map_or(0, |(scheme, _)| scheme.len() + 3);
    text[start..].find(['/', '?', '#']).map_or(text.len(), |length| start + length)
}

/// Some clients send `/SECRET/..` as it stands, and some servers resolve it their own way.
fn has_dot_segment(rest: &str) -> bool {
    let path = rest.split(['?', '#']).next().unwrap_or_default();
    let is_dots =
        |segment: &str| matches!(segment.to_ascii_lowercase().replace("%2e", ".").as_str(), "." | "..");
    path.split('/').skip(1).any(|segment| segment.starts_with(['.', '%']) && is_dots(segment))
}

/// The ways to write a URL that a pattern may expect. One with a user name has none: `a.example@b.example`
/// would pass for the wrong host.
pub(super) fn spellings(scheme: Scheme, rest: &Text) -> Vec<Text> {
    if rest.split('/').next().is_some_and(|authority| authority.contains('@')) {
        return Vec::new();
    }
    let prefixes: &[&str] = match scheme {
        Scheme::Unstated => &["", "https://", "http://"],
        Scheme::Http => &["", "http://"],
        Scheme::Https => &["", "https://"],
    };
    let endings: &[&str] = if rest.contains(['?', '#']) { &[""] } else { &["", "/"] };
    prefixes.iter().flat_map(|p| endings.iter().map(move |end| format_smolstr!("{p}{rest}{end}"))).collect()
}
