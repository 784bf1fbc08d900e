#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod audit;
mod cases;
mod executor;
mod guard;
mod indexes;
mod loading;
mod model;
mod prose;
mod support;
mod values;
