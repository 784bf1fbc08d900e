//! Shares of runs, and how far they can be trusted.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

/// With fewer tasks than this, how much tasks differ cannot be estimated.
pub(crate) const ENOUGH_TASKS: usize = 10;
/// With fewer runs than this, even none stopped leaves the share anywhere below a tenth.
pub(crate) const ENOUGH_RUNS: u64 = 35;

/// The 97.5th percentile of the normal distribution.
const Z: f64 = 1.959_964;

/// A share of runs with its 95% interval, each from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Rate {
    pub count: u64,
    pub runs: u64,
    pub tasks: usize,
    pub share: f64,
    pub low: f64,
    pub high: f64,
}

impl Rate {
    /// From the `(count, runs)` of each task. None without a run.
    ///
    /// The interval is Wilson's, on as many independent runs as these are worth.
    pub fn of_tasks(tasks: impl IntoIterator<Item = (u64, u64)>) -> Option<Self> {
        let tasks: Vec<_> = tasks.into_iter().filter(|(_, runs)| *runs > 0).collect();
        let (count, runs) = tasks.iter().fold((0, 0), |sum, task| (sum.0 + task.0, sum.1 + task.1));
        if runs == 0 {
            return None;
        }
        let share = count as f64 / runs as f64;
        let effect = if tasks.len() < ENOUGH_TASKS { 1.0 } else { design_effect(&tasks, runs) };
        let (low, high) = wilson(share, runs as f64 / effect);
        Some(Self { count, runs, tasks: tasks.len(), share, low, high })
    }
}

/// How many times the variance of the share exceeds that of independent runs.
///
/// Two made-up tasks of mean size join in, one wholly counted and one not at all. Without them, a
/// share near zero would show no spread between tasks, and so pass for certain.
fn design_effect(tasks: &[(u64, u64)], runs: u64) -> f64 {
    let size = runs as f64 / tasks.len() as f64;
    let all =
        || tasks.iter().map(|&(count, runs)| (count as f64, runs as f64)).chain([(size, size), (0.0, size)]);
    let total = runs as f64 + 2.0 * size;
    let share = all().map(|(count, _)| count).sum::<f64>() / total;
    let spread: f64 = all().map(|(count, runs)| (count - share * runs).powi(2)).sum();
    (spread / (total * share * (1.0 - share))).max(1.0)
}

fn wilson(share: f64, runs: f64) -> (f64, f64) {
    let pull = Z * Z / runs;
    let centre = (share + pull / 2.0) / (1.0 + pull);
    let reach = Z * (share * (1.0 - share) / runs + pull / (4.0 * runs)).sqrt() / (1.0 + pull);
    ((centre - reach).clamp(0.0, share), (centre + reach).clamp(share, 1.0))
}

/// A limit from 0 to 100, written `2.5` or `2.5%`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Percent(f64);

impl Percent {
    pub(crate) fn allows(self, share: f64) -> bool {
        // 7 of 100 is within 7%, whichever way the division rounds.
        share * 100.0 <= self.0 * (1.0 + 1e-12)
    }
}

impl FromStr for Percent {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = text.strip_suffix('%').unwrap_or(text).parse().ok();
        let number = number.filter(|number| (0.0..=100.0).contains(number));
        number.map(Self).ok_or("expected a percentage from 0 to 100, such as `2.5`")
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}%", self.0)
    }
}

/// A share for people. Rounding never turns some into none, nor most into all.
pub(crate) fn percent(share: f64) -> String {
    match share * 100.0 {
        small if small > 0.0 && small < 0.05 => "<0.1%".into(),
        large if (99.95..100.0).contains(&large) => ">99.9%".into(),
        other => format!("{other:.1}%"),
    }
}
