//! Tests of the real binary.

mod common;
mod help;
mod replay;
mod rules;
