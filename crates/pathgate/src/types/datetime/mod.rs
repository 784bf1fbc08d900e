//! Dates and times in their common spellings. `01/02/2031` is not among them: it could be either of two days.

mod prose;

use jiff::{
    SignedDuration,
    civil::{Date, Time},
};

pub(crate) use self::prose::find_all;
use super::SPACES;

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

/// What follows the year, the month and the day.
const DATE_MARKS: [[&str; 3]; 5] =
    [["-", "-", ""], ["/", "/", ""], ["年", "月", "日"], ["년 ", "월 ", "일"], ["년", "월", "일"]];
/// Before noon, and after it.
const HALF_DAYS: [&[&str]; 2] = [
    &["am", "a.m.", "a.m", "a. m.", "in the morning"],
    &["pm", "p.m.", "p.m", "p. m.", "in the afternoon", "in the evening"],
];

/// `YYYY-MM-DDTHH:MM:SS`; in UTC, and ending in `Z`, if the text gave an offset.
pub(crate) fn canonical(text: &str) -> Option<String> {
    let mut reader = Reader::of_value(text);
    let date = reader.date()?;
    let moment = reader.moment(date).unwrap_or_else(|| midnight(date));
    (reader.at == text.len()).then_some(moment)
}

/// `YYYY-MM-DD`: the day as it is written, whatever time and offset follow.
pub(crate) fn day(text: &str) -> Option<String> {
    canonical(text).and(Reader::of_value(text).date()).map(|date| date.to_string())
}

/// How [`find_all`] gives a day that prose names without its year.
pub(crate) fn in_any_year(day: &str) -> &str {
    day.get(4..).unwrap_or_default()
}

fn midnight(date: Date) -> String {
    date.to_datetime(Time::midnight()).to_string()
}

fn stamp(date: Date, time: Time, offset_minutes: Option<i64>) -> Option<String> {
    let local = date.to_datetime(time);
    Some(match offset_minutes {
        Some(offset) => format!("{}Z", local.checked_sub(SignedDuration::from_mins(offset)).ok()?),
        None => local.to_string(),
    })
}

/// A time of day, and how much of it was written.
#[derive(Clone, Copy)]
struct Clock {
    time: Time,
    has_minutes: bool,
    has_seconds: bool,
    has_half_day: bool,
}

impl Clock {
    /// A bare `10` could be anything.
    fn is_plain(&self) -> bool {
        self.has_minutes || self.has_half_day
    }
}

struct Reader<'a> {
    text: &'a [u8],
    at: usize,
    is_prose: bool,
}

impl<'a> Reader<'a> {
    fn of_value(text: &'a str) -> Self {
        Self { text: text.as_bytes(), at: 0, is_prose: false }
    }

    fn date(&mut self) -> Option<Date> {
        let date = |year, month, day| Date::new(year as i16, month as i8, day as i8).ok();
        let numeric = self.attempt(|r| {
            let year = r.digits(4, 4)?;
            let [before_month, before_day, after] =
                DATE_MARKS.into_iter().find(|marks| r.text[r.at..].starts_with(marks[0].as_bytes()))?;
            let month = r.take(&[before_month]).and_then(|()| r.digits(1, 2))?;
            let day = r.take(&[before_day]).and_then(|()| r.digits(1, 2))?;
            r.take(&[after]).and_then(|()| date(year, month, day))
        });
        numeric.or_else(|| {
            self.attempt(|r| r.month_and_day().and_then(|(month, day)| date(r.year()?, month, day)))
        })
    }

    fn month_and_day(&mut self) -> Option<(i64, i64)> {
        let month_first =
            self.attempt(|r| Some((r.month()?, r.take(&[" the ", " ", ". "]).and_then(|()| r.day())?)));
        month_first.or_else(|| {
            self.attempt(|r| {
                let day = r.day()?;
                Some((r.take(&[" of ", " "]).and_then(|()| r.month())?, day))
            })
        })
    }

    fn moment(&mut self, date: Date) -> Option<String> {
        self.attempt(|r| {
            r.take(&["t", " at ", ", at ", ", ", " ", ""])?;
            stamp(date, r.time()?, r.offset_minutes())
        })
    }

    fn time(&mut self) -> Option<Time> {
        self.clock().filter(Clock::is_plain).map(|clock| clock.time)
    }

    fn clock(&mut self) -> Option<Clock> {
        let mut hour = self.digits(1, 2)?;
        let minute = self.attempt(|r| r.take(&[":"]).and_then(|()| r.digits(2, 2)));
        let second = self.attempt(|r| r.take(&[":"]).and_then(|()| r.digits(2, 2)));
        let nanos = second.and_then(|_| {
            self.attempt(|r| {
                let start = r.take(&["."]).map(|()| r.at)?;
                Some(r.digits(1, 9)? * 10_i64.pow((9 - (r.at - start)) as u32))
            })
        });
        let half_day = self.attempt(|r| {
            while SPACES.iter().any(|space| r.take(&[space.encode_utf8(&mut [0; 4])]).is_some()) {}
            HALF_DAYS.iter().position(|words| r.attempt(|r| r.word(words)).is_some())
        });
        if let Some(half) = half_day {
            hour = (1..=12).contains(&hour).then_some(hour % 12 + 12 * half as i64)?;
        }
        let [hour, minutes, seconds] = [Some(hour), minute, second].map(|part| part.unwrap_or(0) as i8);
        Some(Clock {
            time: Time::new(hour, minutes, seconds, nanos.unwrap_or(0) as i32).ok()?,
            has_minutes: minute.is_some(),
            has_seconds: second.is_some(),
            has_half_day: half_day.is_some(),
        })
    }

    /// Reads nothing if there is none.
    fn offset_minutes(&mut self) -> Option<i64> {
        let named = self.attempt(|r| r.word(&["z", " utc", " gmt", " (utc)", " (gmt)"]));
        let stated = self.attempt(|r| {
            let is_apart = r.take(&[" "]).is_some();
            let sign = r.take(&["+"]).map(|()| 1).or_else(|| r.take(&["-", "−"]).map(|()| -1))?;
            let minutes =
                r.attempt(|r| r.digits(4, 4)).map(|hhmm| hhmm / 100 * 60 + hhmm % 100).or_else(|| {
                    let has_zero = r.sees(|r| r.take(&["0"]));
                    let hours = r.digits(1, 2)?;
                    // Among words, `2pm +1` is as likely a guest, and `9:00-11` a span.
                    let is_sure = !r.is_prose || named.is_some() || has_zero || (sign > 0 && !is_apart);
                    let minutes = r.attempt(|r| r.take(&[":"]).and_then(|()| r.digits(2, 2)));
                    Some(hours * 60 + minutes.or(is_sure.then_some(0))?)
                })?;
            (minutes <= 14 * 60).then_some(sign * minutes)
        });
        stated.or(named.map(|()| 0))
    }

    fn month(&mut self) -> Option<i64> {
        let spellings =
            |name: &'static str| [name, if name == "september" { "sept" } else { name }, &name[..3]];
        let index = MONTHS.iter().position(|name| self.attempt(|r| r.word(&spellings(name))).is_some())?;
        Some(index as i64 + 1)
    }

    fn day(&mut self) -> Option<i64> {
        let day = self.digits(1, 2)?;
        self.take(&["st", "nd", "rd", "th"]);
        Some(day)
    }

    fn year(&mut self) -> Option<i64> {
        self.take(&[", ", ",", " of ", " "]).and_then(|()| self.digits(4, 4))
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

    /// Reads nothing either way.
    fn sees<T>(&self, part: impl FnOnce(&mut Self) -> Option<T>) -> bool {
        part(&mut Self { ..*self }).is_some()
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
