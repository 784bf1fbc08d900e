//! Amounts as people type them: `$1,200.50`, `1.200,50 €`, `1 200 kr`, `EUR40`.

use std::borrow::Cow;

use super::{ends_item, is_unspaced, is_word, starts_item};
use crate::{Number, types::SPACES};

/// Letters that may touch an amount. Any others make it a code, such as `A12`.
const CURRENCIES: [&str; 25] = [
    "usd", "eur", "gbp", "chf", "jpy", "cny", "rmb", "inr", "aud", "cad", "nzd", "sek", "nok", "dkk", "pln",
    "czk", "brl", "mxn", "rm", "kr", "zł", "rs", "rs.", "руб", "грн",
];
/// Their users write `1.200` for twelve hundred.
const DOT_CURRENCIES: [&str; 17] = [
    "€", "eur", "euro", "euros", "kr", "kroner", "kronor", "dkk", "nok", "sek", "kč", "czk", "zł", "pln",
    "r$", "brl", "reais",
];
const PER: [&str; 5] = ["/", "per ", "pro ", "je ", "each"];
/// `5万` is fifty thousand, so its digits are only part of an amount.
const MULTIPLIERS: [char; 9] = ['十', '百', '千', '万', '萬', '亿', '億', '만', '천'];
/// So is `1.5` of `1.5 million`.
const SCALES: [&str; 20] = [
    "hundred",
    "thousand",
    "million",
    "billion",
    "trillion",
    "mn",
    "bn",
    "lakh",
    "crore",
    "mil",
    "mille",
    "mio",
    "mrd",
    "millionen",
    "milliard",
    "milliarden",
    "millones",
    "тыс",
    "млн",
    "млрд",
];
const SYMBOLS: [char; 5] = ['$', '€', '£', '¥', '₹'];

/// Gives each number, and whether it is all of its amount.
pub(super) fn find_all(text: &str, mut found: impl FnMut(Number, bool)) {
    let text = with_ascii_digits(text);
    let mut at = 0;
    while let Some(skipped) = text[at..].bytes().position(|byte| byte.is_ascii_digit()) {
        let start = at + skipped;
        at = start + length_of_amount(&text[start..]);
        let (before, after) = (&text[..start], &text[at..]);
        // `$.50` leaves out its zero.
        let before_point = before.strip_suffix('.').filter(|rest| {
            rest.is_empty()
                || rest.ends_with(SYMBOLS)
                || rest.ends_with(|c: char| c.is_whitespace() || c == '(')
        });
        let before = before_point.unwrap_or(before);
        // The sign may stand on either side of a currency symbol.
        let unsigned = before.strip_suffix(SYMBOLS).unwrap_or(before);
        let signed = unsigned
            .strip_suffix(['-', '−'])
            .filter(|rest| !rest.ends_with(|c| is_word(c) || "%€$)".contains(c)));
        let starts =
            signed.is_some() || starts_item(before.trim_end_matches('~'), '0') || follows_currency(before);
        let ends = ends_item(after, '0') || precedes_currency(after) || precedes_word(after);
        if !starts || !ends {
            continue;
        }
        let is_whole = !is_part_of_amount(before, after);
        let amount = &text[start..at];
        let sign = if signed.is_some() { "-" } else { "" };
        if before_point.is_some() {
            Number::parse(&format!("{sign}0.{amount}"))
                .into_iter()
                .for_each(|number| found(number, is_whole));
            continue;
        }
        match (read(amount, sign, false), read(amount, sign, true)) {
            (Some(fraction), Some(thousands)) if fraction != thousands => {
                let dot = meaning_of_dot(before, after);
                found(fraction, is_whole && dot == Dot::Decimal);
                if dot != Dot::Decimal {
                    found(thousands, is_whole && dot == Dot::Thousands);
                }
            }
            (Some(number), _) => found(number, is_whole),
            // No amount is written `3,4,5`, so it is a list.
            _ if signed.is_none() => {
                amount.split(',').filter_map(Number::parse).for_each(|number| found(number, is_whole));
            }
            _ => {}
        }
    }
}

/// In `12€50`, the symbol is the decimal point.
fn is_part_of_amount(before: &str, after: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let next = after.strip_prefix(SPACES).unwrap_or(after);
    let word: String =
        next.chars().take_while(|c| is_word(*c)).take(16).flat_map(char::to_lowercase).collect();
    before.ends_with(MULTIPLIERS)
        || after.starts_with(MULTIPLIERS)
        || next.strip_prefix(MULTIPLIERS).is_some_and(|rest| !rest.starts_with(|c| is_unspaced(c) && !"元円块원，。".contains(c)))
        // With a capital, these are a street and a temperature.
        || (matches!(word.as_str(), "grand" | "k") && next.starts_with(char::is_lowercase))
        || SCALES.iter().any(|scale| word.strip_prefix(scale).is_some_and(|rest| matches!(rest, "" | "s")))
        || before.strip_suffix(SYMBOLS).is_some_and(|rest| rest.ends_with(is_digit))
        || after.strip_prefix(SYMBOLS).is_some_and(|rest| rest.starts_with(is_digit))
}

/// `50/month`, India's `50/-`, or `50.Thanks` with a space missing.
fn precedes_word(after: &str) -> bool {
    let word = |rest: &str| rest.chars().take_while(|c| is_word(*c)).take(32).all(char::is_alphabetic);
    after.strip_prefix('/').is_some_and(|rest| rest.starts_with(char::is_lowercase) && word(rest))
        || after.strip_prefix("/-").is_some_and(|rest| !rest.starts_with(is_word))
        || after.strip_prefix('.').is_some_and(|rest| {
            rest.starts_with(char::is_uppercase) && rest.chars().nth(1).is_some_and(char::is_lowercase)
        })
}

fn with_ascii_digits(text: &str) -> Cow<'_, str> {
    const ZEROS: [u32; 5] = [0xff10, 0x660, 0x6f0, 0x966, 0xe50];
    let digit =
        |c: char| ZEROS.iter().find_map(|zero| char::from_digit(u32::from(c).wrapping_sub(*zero), 10));
    if text.is_ascii() || !text.contains(|c| c == '，' || digit(c).is_some()) {
        return text.into();
    }
    let ascii = |c| match c {
        '，' | '٬' => ',',
        '．' | '٫' => '.',
        c => digit(c).unwrap_or(c),
    };
    text.chars().map(ascii).collect()
}

/// Digits, and the separators between them. A space separates only groups of three.
fn length_of_amount(text: &str) -> usize {
    let digits = |from: usize| text[from..].bytes().take_while(u8::is_ascii_digit).count();
    let mut end = digits(0);
    let mut may_group = end <= 3;
    while let Some(mark) = text[end..].chars().next() {
        let group = digits(end + mark.len_utf8());
        match mark {
            '.' | ',' | '\'' | '’' if group > 0 => may_group = false,
            space if SPACES.contains(&space) && group == 3 && may_group => {}
            _ => break,
        }
        end += mark.len_utf8() + group;
    }
    end
}

#[derive(PartialEq)]
enum Dot {
    Decimal,
    Thousands,
    /// As in `1.459 € per litre` and `1.200 € per month`.
    Either,
}

/// What the dot of `1.200` means, going by the currency beside it.
fn meaning_of_dot(before: &str, after: &str) -> Dot {
    let before = before.strip_suffix(SPACES).unwrap_or(before);
    let after = after.strip_prefix(",-").unwrap_or(after);
    let after = after.strip_prefix(SPACES).unwrap_or(after);
    let rest = DOT_CURRENCIES.iter().find_map(|name| {
        let start = before.len().checked_sub(name.len()).and_then(|at| before.split_at_checked(at));
        let leads =
            start.is_some_and(|(rest, end)| end.eq_ignore_ascii_case(name) && !rest.ends_with(is_word));
        let follows = after.split_at_checked(name.len());
        let follows =
            follows.filter(|(start, rest)| start.eq_ignore_ascii_case(name) && !rest.starts_with(is_word));
        follows.map(|(_, rest)| rest).or(leads.then_some(after))
    });
    let is_rate = |rest: &str| {
        before.chars().rev().take(4).any(|c| c == '/')
            || PER.iter().any(|word| rest.trim_start_matches(' ').starts_with(word))
            // Fuel has three decimals: `a litre`, `le litre`, `el litro`.
            || rest.chars().take(12).collect::<String>().contains(" lit")
    };
    match rest {
        None => Dot::Decimal,
        Some(rest) if is_rate(rest) => Dot::Either,
        Some(_) => Dot::Thousands,
    }
}

/// A lone `,` groups thousands if three digits follow, else it is a decimal comma. A lone `.` does so only `by_dots`.
fn read(amount: &str, sign: &str, by_dots: bool) -> Option<Number> {
    let last_mark = amount.char_indices().rev().find(|(_, c)| !c.is_ascii_digit());
    let (whole, fraction) = match last_mark {
        Some((at, mark @ ('.' | ','))) if !amount[..at].contains(mark) => {
            let (whole, fraction) = (&amount[..at], &amount[at + 1..]);
            let groups = (mark == ',' || by_dots) && fraction.len() == 3 && whole.len() <= 3 && whole != "0";
            if groups { (amount, "0") } else { (whole, fraction) }
        }
        _ => (amount, "0"),
    };
    let groups: Vec<&str> = whole.split(|c: char| !c.is_ascii_digit()).collect();
    // Groups of two are India's lakhs and crores.
    let is_grouped = match groups.as_slice() {
        [first, middle @ .., last] => {
            first.len() <= 3
                && last.len() == 3
                && middle.iter().all(|group| group.len() == 3 || (group.len() == 2 && whole.contains(',')))
        }
        _ => true,
    };
    is_grouped.then(|| Number::parse(&format!("{sign}{}.{fraction}", groups.concat())))?
}

fn follows_currency(before: &str) -> bool {
    CURRENCIES.iter().any(|code| {
        let split = before.len().checked_sub(code.len()).and_then(|at| before.split_at_checked(at));
        split.is_some_and(|(rest, end)| end.eq_ignore_ascii_case(code) && starts_item(rest, 'a'))
    })
}

fn precedes_currency(after: &str) -> bool {
    CURRENCIES.iter().any(|code| {
        let split = after.split_at_checked(code.len());
        split.is_some_and(|(start, rest)| start.eq_ignore_ascii_case(code) && ends_item(rest, 'a'))
    })
}
