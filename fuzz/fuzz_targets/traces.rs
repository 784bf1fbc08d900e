//! Reads any bytes as a trace file: there is always a trace or an error to report.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    assert!(!pathgate_trace::Reader::default().read_bytes("fuzz", bytes).is_empty());
});
