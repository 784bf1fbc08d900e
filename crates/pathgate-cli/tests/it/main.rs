//! Tests of the real binary.

mod common;
mod help;
