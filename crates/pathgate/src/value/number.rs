//! Exact decimal numbers: `1` equals `1.0`, and nothing is rounded.

use std::{cmp::Ordering, fmt, str::FromStr, sync::Arc};

use bigdecimal::{BigDecimal, ToPrimitive};

use super::ParseError;
use crate::limits;

/// A JSON number, held exactly.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Number(Repr);

/// Each number has one representation, so equality and hashing can be derived.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Repr {
    /// `units / 10^scale`, with no trailing zero after the point.
    Small {
        units: i64,
        scale: u8,
    },
    Big(Arc<BigDecimal>),
}

const SMALL_DIGITS: u8 = 18;

impl Number {
    pub(crate) const ZERO: Self = Self(Repr::Small { units: 0, scale: 0 });

    /// The shortest decimal that reads back as this float; none for NaN and the infinities.
    pub fn from_f64(float: f64) -> Option<Self> {
        // Up to 15 digits a decimal that reads back is the only one, so money needs no formatting.
        for (scale, unit) in [(0, 1.0), (1, 10.0), (2, 100.0)] {
            let units = (float * unit + 0.5_f64.copysign(float)) as i64;
            if float.abs() < 1e12 && units as f64 / unit == float {
                return Some(Self(Repr::Small { units, scale }));
            }
        }
        Self::parse(&smol_str::format_smolstr!("{float:?}"))
    }

    pub fn as_i64(&self) -> Option<i64> {
        match self.0 {
            Repr::Small { units, scale: 0 } => Some(units),
            _ => None,
        }
    }

    pub fn is_integer(&self) -> bool {
        match &self.0 {
            Repr::Small { scale, .. } => *scale == 0,
            Repr::Big(big) => big.fractional_digit_count() <= 0,
        }
    }

    /// The nearest float.
    pub fn to_f64(&self) -> f64 {
        match self.0 {
            // Both operands are exact floats, so the quotient is correctly rounded.
            Repr::Small { units, scale } if units.unsigned_abs() < 1 << 53 => {
                units as f64 / 10_i64.pow(scale.into()) as f64
            }
            _ => self.to_string().parse().unwrap_or(f64::NAN),
        }
    }

    /// Reads JSON's grammar only, so `0123`, `+44` and `1_000` are not numbers.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        if !unsigned.starts_with(|first: char| first.is_ascii_digit()) || text.len() > limits::NUMBER_DIGITS {
            return None;
        }
        let (mantissa, exponent) =
            unsigned.split_once(['e', 'E']).map_or((unsigned, None), |(m, e)| (m, Some(e)));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
        if !digits(whole) || !digits(fraction) || (whole.len() > 1 && whole.starts_with('0')) {
            return None;
        }
        let fraction = fraction.trim_end_matches('0');
        match exponent {
            None if whole.len() + fraction.len() <= SMALL_DIGITS.into() => {
                let units =
                    whole.bytes().chain(fraction.bytes()).fold(0, |sum, d| sum * 10 + i64::from(d - b'0'));
                let units = if unsigned.len() < text.len() { -units } else { units };
                Some(Self(Repr::Small { units, scale: fraction.len() as u8 }))
            }
            Some(power) if power.parse::<isize>().ok()?.unsigned_abs() > limits::NUMBER_DIGITS => None,
            _ => text.parse().ok().map(|big| Self::from_big(&big)),
        }
    }

    pub(crate) fn plus(&self, other: &Self) -> Self {
        match self.as_i64().zip(other.as_i64()).and_then(|(left, right)| left.checked_add(right)) {
            Some(sum) => sum.into(),
            None => Self::from_big(&(self.to_big() + other.to_big())),
        }
    }

    pub(crate) fn minus(&self, other: &Self) -> Self {
        Self::from_big(&(self.to_big() - other.to_big()))
    }

    pub(crate) fn to_big(&self) -> BigDecimal {
        match &self.0 {
            Repr::Small { units, scale } => BigDecimal::new((*units).into(), (*scale).into()),
            Repr::Big(big) => BigDecimal::clone(big),
        }
    }

    pub(crate) fn from_big(big: &BigDecimal) -> Self {
        let big = big.normalized();
        let scale = big.fractional_digit_count().max(0);
        let units =
            (scale <= SMALL_DIGITS.into()).then(|| big.with_scale(scale).into_bigint_and_exponent().0);
        match units.and_then(|units| units.to_i64()) {
            Some(units) => Self(Repr::Small { units, scale: scale as u8 }),
            None => Self(Repr::Big(Arc::new(big))),
        }
    }
}

impl From<i64> for Number {
    fn from(units: i64) -> Self {
        Self(Repr::Small { units, scale: 0 })
    }
}

impl FromStr for Number {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Self::parse(text)
            .ok_or_else(|| ParseError(format!("not a number of at most {} digits", limits::NUMBER_DIGITS)))
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            (
                Repr::Small { units: left, scale: left_scale },
                Repr::Small { units: right, scale: right_scale },
            ) => {
                let widen = |units: &i64, scale: &u8| i128::from(*units) * 10_i128.pow((*scale).into());
                widen(left, right_scale).cmp(&widen(right, left_scale))
            }
            _ => self.to_big().cmp(&other.to_big()),
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(integer) = self.as_i64() {
            return integer.fmt(out);
        }
        let big = self.to_big();
        let plain = big.to_plain_string();
        // What is written must read back, and reading has a limit.
        out.write_str(&if plain.len() > limits::NUMBER_DIGITS { big.to_scientific_notation() } else { plain })
    }
}
