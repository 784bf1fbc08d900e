//! No message that the proxy accepts can be read in two ways.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| pathgate_proxy::frame::check_round_trip(bytes));
