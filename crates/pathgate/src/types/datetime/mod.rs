//! Dates and times in their common spellings. `01/02/2031` is not among them: it could be either of two days.

use std::ops::Range;

use jiff::{
    SignedDuration,
    civil::{Date, Time},
};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// What joins a date and a span of time.
const FROM: [&str; 4] = [" from ", ", from ", " between ", ", between "];

/// `YYYY-MM-DDTHH:MM:SS`; in UTC, and ending in `Z`, if the text gave an offset.
pub(crate) fn canonical(text: &str) -> Option<String> {
    let mut reader = Reader { text: text.as_bytes(), at: 0 };
    let date = reader.date()?;
    let moment = reader.moment(date).unwrap_or_else(|| midnight(date));
    (reader.at == text.len()).then_some(moment)
}

/// `YYYY-MM-DD`: the day as it is written, whatever time and offset follow.
pub(crate) fn day(text: &str) -> Option<String> {
    canonical(text).and(Reader { text: text.as_bytes(), at: 0 }.date()).map(|date| date.to_string())
}

/// How [`find_all`] gives a day that prose names without its year.
pub(crate) fn in_any_year(day: &str) -> &str {
    day.get(4..).unwrap_or_default()
}

/// Each date in prose: with its time, or else as a day.
pub(crate) fn find_all(text: &str, as_days: bool, mut found: impl FnMut(Range<usize>, String)) {
    let bytes = text.as_bytes();
    let mut at = 0;
    while at < bytes.len() {
        let starts_word =
            bytes[at].is_ascii_alphanumeric() && (at == 0 || !bytes[at - 1].is_ascii_alphanumeric());
        let mut reader = Reader { text: bytes, at };
        if starts_word && let Some(date) = reader.date() {
            // "2031-03-09 at 14:00" names the day too; "2031-03-09 14:00" is one longer item.
            if !as_days && text[reader.at..].starts_with(" at ") {
                found(at..reader.at, midnight(date));
            }
            let time_start = reader.at;
            if !as_days && let Some(span) = reader.attempt(|r| r.take(&FROM).and_then(|()| r.span())) {
                found(at..time_start, midnight(date));
                // The end may have a date of its own, and is read again for that.
                if let Some(zone) = reader.zone().filter(|_| !text[reader.at..].starts_with(" on ")) {
                    for time in [span.start, span.end] {
                        found(at..reader.at, format!("{}{zone}", date.to_datetime(time)));
                    }
                }
                at = span.end_at;
                continue;
            }
            let mut moment = reader.moment(date).unwrap_or_else(|| midnight(date));
            // In prose, `10:00-11:00` is a span of time, and no offset.
            if let Some((first, _)) = text[time_start..reader.at]
                .split_once('-')
                .filter(|(first, _)| first.starts_with(' ') && first.matches(':').count() == 1)
            {
                moment = canonical(&format!("{date}{first}")).unwrap_or(moment);
            }
            found(at..reader.at, if as_days { date.to_string() } else { moment });
        } else if starts_word
            && as_days
            && let Some((month, day)) = reader.month_and_day()
        {
            found(at..reader.at, format!("-{month:02}-{day:02}"));
        } else if starts_word
            && !as_days
            && !bytes[..at].ends_with(b"+")
            && let Some(moment) = reader.attempt(Reader::time_on_date)
        {
            found(at..reader.at, moment);
            // The day is an item too.
            reader.at = at;
        }
        at = reader.at.max(at + 1);
    }
}

fn midnight(date: Date) -> String {
    date.to_datetime(Time::midnight()).to_string()
}

/// Two times of one day.
struct Span {
    start: Time,
    end: Time,
    /// Where the second is written.
    end_at: usize,
}

struct Reader<'a> {
    text: &'a [u8],
    at: usize,
}

impl Reader<'_> {
    fn date(&mut self) -> Option<Date> {
        let date = |year, month, day| Date::new(year as i16, month as i8, day as i8).ok();
        let numeric = self.attempt(|r| {
            let year = r.digits(4, 4)?;
            let [before_month, before_day, after] = [["-", "-", ""], ["/", "/", ""], ["年", "月", "日"]]
                .into_iter()
                .find(|marks| r.text[r.at..].starts_with(marks[0].as_bytes()))?;
            let month = r.take(&[before_month]).and_then(|()| r.digits(1, 2))?;
            let day = r.take(&[before_day]).and_then(|()| r.digits(1, 2))?;
            r.take(&[after]).and_then(|()| date(year, month, day))
        });
        numeric.or_else(|| {
            self.attempt(|r| r.month_and_day().and_then(|(month, day)| date(r.year()?, month, day)))
        })
    }

    fn month_and_day(&mut self) -> Option<(i64, i64)> {
        let month_first = self.attempt(|r| Some((r.month()?, r.take(&[" ", ". "]).and_then(|()| r.day())?)));
        month_first.or_else(|| {
            self.attempt(|r| {
                let day = r.day()?;
                Some((r.take(&[" of ", " "]).and_then(|()| r.month())?, day))
            })
        })
    }

    fn moment(&mut self, date: Date) -> Option<String> {
        self.attempt(|r| {
            r.take(&["t", " at ", ", ", " ", ""])?;
            let local = date.to_datetime(r.time()?);
            match r.attempt(Self::offset_minutes) {
                Some(offset) => {
                    Some(format!("{}Z", local.checked_sub(SignedDuration::from_mins(offset)).ok()?))
                }
                None => Some(local.to_string()),
            }
        })
    }

    /// `10:00 on Monday, March 9, 2031`. Of `10:00 to 11:00 on ...`, this is the start.
    fn time_on_date(&mut self) -> Option<String> {
        let time = self.attempt(Self::span).map(|span| span.start).or_else(|| self.time())?;
        let first_zone = self.zone()?;
        self.take(&[" on the ", " on "])?;
        self.attempt(|r| r.word(&WEEKDAYS).and_then(|()| r.take(&[", ", " "])));
        let local = self.date()?.to_datetime(time);
        Some(format!("{local}{}", self.zone()?.max(first_zone)))
    }

    /// `10:00 to 11:00 pm` leaves its start in doubt, and `22:00 to 01:00` its days.
    fn span(&mut self) -> Option<Span> {
        let names_half_day = |r: &Self| !r.text[r.at - 1].is_ascii_digit();
        let (start, start_has_half) = (self.time()?, names_half_day(self));
        self.take(&[" to ", " until ", " till ", " and ", " - ", "-", " – ", "–"])?;
        let (end_at, end) = (self.at, self.time()?);
        (start < end && start_has_half == names_half_day(self)).then_some(Span { start, end, end_at })
    }

    /// `Z` for UTC, and nothing for a local time. None for any other offset.
    fn zone(&mut self) -> Option<&'static str> {
        let is_utc = self.attempt(|r| r.word(&[" utc", " gmt"])).is_some();
        self.attempt(Self::offset_minutes).is_none().then_some(if is_utc { "Z" } else { "" })
    }

    fn time(&mut self) -> Option<Time> {
        let mut hour = self.digits(1, 2)?;
        let minute = self.attempt(|r| r.take(&[":"]).and_then(|()| r.digits(2, 2)));
        let second = self.attempt(|r| r.take(&[":"]).and_then(|()| r.digits(2, 2)));
        let nanos = second.and_then(|_| {
            self.attempt(|r| {
                let start = r.take(&["."]).map(|()| r.at)?;
                Some(r.digits(1, 9)? * 10_i64.pow((9 - (r.at - start)) as u32))
            })
        });
        let half_day = [(0, [" am", "am", " a.m."]), (12, [" pm", "pm", " p.m."])]
            .into_iter()
            .find(|(_, words)| self.attempt(|r| r.word(words)).is_some());
        match half_day {
            Some((hours, _)) if (1..=12).contains(&hour) => hour = hour % 12 + hours,
            None if minute.is_some() => {}
            _ => return None,
        }
        Time::new(hour as i8, minute.unwrap_or(0) as i8, second.unwrap_or(0) as i8, nanos.unwrap_or(0) as i32)
            .ok()
    }

    fn offset_minutes(&mut self) -> Option<i64> {
        let named = self.attempt(|r| r.word(&["z", " utc", " gmt"]));
        let stated = self.attempt(|r| {
            let sign = r.take(&["+", " +"]).map(|()| 1).or_else(|| r.take(&["-"]).map(|()| -1))?;
            let minutes =
                r.attempt(|r| r.digits(4, 4)).map(|hhmm| hhmm / 100 * 60 + hhmm % 100).or_else(|| {
                    let hours = r.digits(1, 2)?;
                    Some(
                        hours * 60 + r.attempt(|r| r.take(&[":"]).and_then(|()| r.digits(2, 2))).unwrap_or(0),
                    )
                })?;
            (minutes <= 14 * 60).then_some(sign * minutes)
        });
        stated.or(named.map(|()| 0))
    }

    fn month(&mut self) -> Option<i64> {
        let index = MONTHS.iter().position(|name| self.attempt(|r| r.word(&[name, &name[..3]])).is_some())?;
        Some(index as i64 + 1)
    }

    fn day(&mut self) -> Option<i64> {
        let day = self.digits(1, 2)?;
        self.take(&["st", "nd", "rd", "th"]);
        Some(day)
    }

    fn year(&mut self) -> Option<i64> {
        self.take(&[", ", " "]).and_then(|()| self.digits(4, 4))
    }

    /// A whole run of digits, of a length in this range.
    fn digits(&mut self, fewest: usize, most: usize) -> Option<i64> {
        let run = self.text[self.at..].iter().take(most + 1).take_while(|byte| byte.is_ascii_digit());
        let (length, value) =
            run.fold((0, 0), |(length, sum), digit| (length + 1, sum * 10 + i64::from(digit - b'0')));
        (fewest..=most).contains(&length).then(|| {
            self.at += length;
            value
        })
    }

    fn word(&mut self, words: &[&str]) -> Option<()> {
        self.take(words).filter(|()| !self.text.get(self.at).is_some_and(u8::is_ascii_alphabetic))
    }

    fn take(&mut self, options: &[&str]) -> Option<()> {
        let rest = &self.text[self.at..];
        let is_next = |option: &&&str| {
            rest.get(..option.len()).is_some_and(|r| r.eq_ignore_ascii_case(option.as_bytes()))
        };
        options.iter().find(is_next).map(|option| self.at += option.len())
    }

    /// Reads nothing if the part fails.
    fn attempt<T>(&mut self, part: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.at;
        let read = part(self);
        if read.is_none() {
            self.at = start;
        }
        read
    }
}
