//! Dates and times among words. What could mean two things is found as neither.

use std::ops::Range;

use jiff::{
    SignedDuration,
    civil::{Date, Time},
};

use super::{Clock, Reader, midnight, stamp};

const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const BEFORE_A_DAY: [&str; 11] =
    ["on ", "by ", "due ", "for ", "from ", "to ", "until ", "till ", "through ", "before ", "after "];
const BEFORE_A_TIME: [&str; 4] = ["at ", "around ", "between ", "and "];
const FROM: [&str; 2] = ["from ", "between "];

/// `10:00 to 11:00`, or `2-3pm`.
struct Span {
    start: Clock,
    end: Clock,
    /// Where the end is written.
    end_at: usize,
    has_dash: bool,
}

/// What one phrase names.
struct Phrase {
    moments: Vec<String>,
    /// Its times just as they are written, which is how a tool might take them.
    literal: Vec<String>,
    /// Where the search goes on: a part of the phrase may be an item too.
    next: usize,
}

/// Each date in prose: with its time, or else as a day. A doubtful reading comes without its place.
pub(crate) fn find_all(text: &str, as_days: bool, mut found: impl FnMut(Option<Range<usize>>, String)) {
    let bytes = text.as_bytes();
    let mut at = 0;
    while at < bytes.len() {
        let starts_word =
            bytes[at].is_ascii_alphanumeric() && (at == 0 || !bytes[at - 1].is_ascii_alphanumeric());
        let mut reader = Reader { text: bytes, at, is_prose: true };
        let mut next = at + 1;
        if starts_word && let Some(date) = reader.date() {
            let day = at..reader.at;
            // "2031-03-09 at 14:00" names the day too; "2031-03-09 14:00" is one longer item.
            let is_apart =
                reader.sees(|r| r.take(&[", ", " "]).and_then(|()| r.word(&["at", "from", "between"])));
            let phrase = reader.attempt(|r| r.times_after(date));
            next = phrase.as_ref().map_or(day.end, |phrase| phrase.next);
            if as_days {
                found(Some(day), date.to_string());
                found(Some(at..reader.at), date.to_string());
            } else if is_apart || phrase.is_none() {
                found(Some(day), midnight(date));
            }
            if let Some(phrase) = phrase.filter(|_| !as_days) {
                phrase.report(at..reader.at, &mut found);
            }
        } else if starts_word && as_days {
            next = reader.day_without_year(&mut found).unwrap_or(next);
        } else if starts_word
            && !bytes[..at].ends_with(b"+")
            && let Some(phrase) = reader.times_before()
        {
            next = phrase.next;
            phrase.report(at..reader.at, &mut found);
        }
        at = next;
    }
}

impl Reader<'_> {
    /// Gives where the search goes on.
    fn day_without_year(&mut self, found: &mut impl FnMut(Option<Range<usize>>, String)) -> Option<usize> {
        let start = self.at;
        let (month, day) = self.month_and_day()?;
        // In `room 12 March 9`, the month could go with either number. A year settles it.
        let has_two_days = self.text[start].is_ascii_digit()
            && self.sees(|r| {
                r.take(&[" "])
                    .filter(|()| !r.sees(Self::time) && !r.sees(|r| r.span(false)))
                    .and_then(|()| r.day())
            });
        if !has_two_days {
            found((!self.ends_in_verb(start)).then_some(start..self.at), format!("-{month:02}-{day:02}"));
        }
        let has_year = self.sees(|r| r.take(&[" "]).and_then(|()| r.day()).and_then(|_| r.year()));
        (!has_two_days || !has_year).then_some(self.at)
    }

    /// As in `order 12 may be late`.
    fn ends_in_verb(&self, start: usize) -> bool {
        let number = self.text[start..self.at].strip_suffix(b" may");
        if !number.is_some_and(|number| number.iter().all(u8::is_ascii_digit)) {
            return false;
        }
        let mut ahead = Self { ..*self };
        ahead.take(&[","]);
        while ahead.take(&[" ", "\r", "\n"]).is_some() {}
        let time_follows = ahead.sees(|r| {
            r.take(&BEFORE_A_TIME).or_else(|| r.take(&BEFORE_A_DAY))?;
            r.word(&["noon"]).or_else(|| r.digits(1, 2).map(drop))
        });
        ahead.text.get(ahead.at).is_some_and(u8::is_ascii_lowercase)
            && !time_follows
            && (self.follows(start, &["up to "]) || !self.follows(start, &BEFORE_A_DAY))
    }

    /// Whether one of these words comes just before this place.
    fn follows(&self, at: usize, words: &[&str]) -> bool {
        words.iter().any(|word| {
            let (earlier, end) = self.text[..at].split_at(at.saturating_sub(word.len()));
            end.eq_ignore_ascii_case(word.as_bytes()) && !earlier.last().is_some_and(u8::is_ascii_alphabetic)
        })
    }

    /// ` at 10:00`, or ` from 10:00 to 11:00`.
    fn times_after(&mut self, date: Date) -> Option<Phrase> {
        let follows_from = self.attempt(|r| r.take(&[", ", " "]).and_then(|()| r.take(&FROM))).is_some();
        let span = self.attempt(|r| {
            r.take(&[" at ", ", at ", ", ", " ", ""])?;
            r.span(follows_from)
        });
        let Some(span) = span else {
            let (start, mut moments) = (self.at, vec![self.moment(date)?]);
            // In `10:00 on March 9, 2031, 11:00 on March 10, 2031`, the second time goes with the second day.
            let is_anothers = self.sees(Self::on_date);
            let literal = if is_anothers { std::mem::take(&mut moments) } else { Vec::new() };
            return Some(Phrase { moments, literal, next: if is_anothers { start } else { self.at } });
        };
        let offset = self.offset_minutes();
        let (times, next) = match self.sees(Self::another_day) {
            true => (span.start_alone().into_iter().collect(), span.end_at),
            false => (
                span.in_one_day().map_or_else(|| span.start_alone().into_iter().collect(), Vec::from),
                self.at,
            ),
        };
        let literal = stamps(date, vec![span.start.time, span.end.time], None);
        Some(Phrase { moments: stamps(date, times, offset), literal, next })
    }

    /// `10:00 on Monday, March 9, 2031`, or `from 10:00 to 11:00 on` that day.
    fn times_before(&mut self) -> Option<Phrase> {
        let follows_from = self.follows(self.at, &FROM);
        // In `Saturday at 10:00 to 11:00 on ...`, the start has a day of its own.
        let span = self.attempt(|r| r.span(follows_from).filter(|span| span.has_dash || follows_from));
        let (times, literal) = match span {
            Some(span) => {
                (span.in_one_day().map_or_else(|| Vec::from_iter(span.end_alone()), Vec::from), span.end.time)
            }
            None => self.time().map(|time| (vec![time], time))?,
        };
        let first_offset = self.offset_minutes();
        let (next, date) = self.on_date()?;
        let moments = stamps(date, times, first_offset.or(self.offset_minutes()));
        Some(Phrase { moments, literal: stamps(date, vec![literal], None), next })
    }

    /// Also gives where the date starts.
    fn on_date(&mut self) -> Option<(usize, Date)> {
        self.take(&[" on the ", " on "])?;
        self.attempt(|r| r.word(&WEEKDAYS).and_then(|()| r.take(&[", ", " "])));
        Some((self.at, self.date()?))
    }

    fn span(&mut self, follows_from: bool) -> Option<Span> {
        let start = self.clock()?;
        let is_spaced = self.sees(|r| r.take(&[" "]));
        // After seconds, a dash starts an offset.
        let has_dash = !start.has_seconds && self.take(&[" - ", " -", "-", " – ", "–"]).is_some();
        if !has_dash {
            self.take(&[" to ", " until ", " till ", " and "])?;
        }
        let (end_at, end) = (self.at, self.clock().filter(Clock::is_plain)?);
        let is_span = start.is_plain() || (end.has_half_day && ((has_dash && !is_spaced) || follows_from));
        is_span.then_some(Span { start, end, end_at, has_dash })
    }

    fn another_day(&mut self) -> Option<()> {
        self.take(&[", ", " (", " "])?;
        self.take(&["on "]);
        self.take(&["the "]);
        let is_named = self.sees(|r| r.word(&["next", "following", "tomorrow", "day"]))
            || WEEKDAYS.iter().any(|day| self.sees(|r| r.word(&[day, &day[..3]])))
            || self.sees(|r| r.take(&["+"]));
        (is_named || self.sees(Self::month) || self.sees(|r| r.digits(1, 4))).then_some(())
    }
}

impl Phrase {
    fn report(self, place: Range<usize>, found: &mut impl FnMut(Option<Range<usize>>, String)) {
        self.moments.into_iter().for_each(|moment| found(Some(place.clone()), moment));
        self.literal.into_iter().for_each(|moment| found(None, moment));
    }
}

impl Span {
    fn in_one_day(&self) -> Option<[Time; 2]> {
        let Self { start, end, .. } = self;
        let mut first = start.time;
        // `2-3pm` starts in the afternoon, and `11-1pm` before it.
        if self.borrows_half_day() {
            let morning = first.with().hour(first.hour() % 12).build().ok()?;
            let afternoon = morning.checked_add(SignedDuration::from_hours(12)).ok()?;
            first = if afternoon < end.time { afternoon } else { morning };
        }
        (first < end.time && (end.has_half_day || !start.has_half_day)).then_some([first, end.time])
    }

    fn start_alone(&self) -> Option<Time> {
        (!self.borrows_half_day() && !self.may_be_offset()).then_some(self.start.time)
    }

    fn end_alone(&self) -> Option<Time> {
        (!self.may_be_offset() && (self.end.has_half_day || !self.start.has_half_day))
            .then_some(self.end.time)
    }

    fn borrows_half_day(&self) -> bool {
        self.end.has_half_day && !self.start.has_half_day && (1..=12).contains(&self.start.time.hour())
    }

    /// As in `14:00-05:00`.
    fn may_be_offset(&self) -> bool {
        self.has_dash
            && !self.start.has_half_day
            && !self.end.has_half_day
            && self.end.time <= self.start.time
    }
}

fn stamps(date: Date, times: Vec<Time>, offset_minutes: Option<i64>) -> Vec<String> {
    times.into_iter().filter_map(|time| stamp(date, time, offset_minutes)).collect()
}
