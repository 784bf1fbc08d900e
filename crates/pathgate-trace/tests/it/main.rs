#![expect(clippy::unwrap_used, reason = "a test's helpers may panic")]

mod agentdojo;
mod common;
mod files;
mod limits;
mod logs;
mod messages;
mod rules;
mod spans;
