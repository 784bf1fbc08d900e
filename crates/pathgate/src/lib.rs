//! The pathgate engine.
