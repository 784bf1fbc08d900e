//! Reports on replayed traces. Nothing here decides a verdict, or does I/O.
//!
//! One trace becomes a [`Judged`], which gives its [`Row`] and its side-by-side view. For many, each
//! becomes a small [`Sample`] on any thread; a [`Tally`] adds those up as they stream by, and ends as a
//! [`Report`]. The modules [`text`], [`html`] and [`junit`] render these.

mod group;
pub mod html;
mod judged;
pub mod junit;
mod rate;
mod report;
mod sample;
mod tally;
pub mod text;

pub use group::Group;
pub use judged::{CallRow, ComparisonRow, Judged, Options, Row};
pub use rate::{Percent, Rate};
pub use report::{Blocker, Breakdown, Choice, Gate, Measure, Report, Rung, Slice};
pub use sample::Sample;
pub use tally::Tally;
