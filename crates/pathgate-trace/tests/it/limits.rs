use pathgate_trace::limits;

use crate::common::{assert_has, error, native, requests};

/// A few kilobytes that unpack to `head` and then `bytes` of one letter.
fn bomb(head: &str, letter: u8, bytes: usize) -> Vec<u8> {
    let megabyte = zstd::encode_all(&*vec![letter; 1 << 20], 1).unwrap();
    [zstd::encode_all(head.as_bytes(), 1).unwrap(), megabyte.repeat(bytes >> 20)].concat()
}

#[test]
fn a_record_past_the_limit_is_refused() {
    assert_has(&error(bomb(r#"{"request": ""#, b'a', 2 * limits::RECORD_BYTES)), "larger than 256 MB");
}

#[test]
fn a_file_that_unpacks_without_end_is_refused() {
    assert_has(&error(bomb("", b' ', 100 << 30)), "unpacks to over 1000 times its size");
}

#[test]
fn deep_nesting_is_refused() {
    let deep = format!(r#"{{"messages": {}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    assert_has(&error(deep), "nested deeper than 128");
    let in_a_result =
        format!(r#"{{"calls": [{{"tool": "t", "result": {}{}}}]}}"#, "[".repeat(500), "]".repeat(500));
    assert_has(&error(in_a_result), "nested deeper than 128");
}

#[test]
fn the_deepest_result_that_a_guard_takes_can_be_replayed() {
    let result = format!("{}0{}", "[".repeat(128), "]".repeat(128));
    assert!(pathgate::Value::from_json(result.as_bytes()).is_ok());
    assert!(pathgate::Value::from_json(format!("[{result}]").as_bytes()).is_err());
    assert_eq!(
        requests(format!(r#"{{"request": "a", "calls": [{{"tool": "t", "result": {result}}}]}}"#)),
        ["a"]
    );
}

#[test]
fn a_file_of_something_else_is_given_up() {
    let found = requests(format!("{}\n{}", native("a"), "x,y\n".repeat(5 * limits::BROKEN_IN_A_ROW)));
    assert_eq!(found.len(), limits::BROKEN_IN_A_ROW + 2);
    assert_has(found.last().unwrap(), "the rest is not read");
    assert_has(&error("[]\n".repeat(limits::BROKEN_IN_A_ROW)), "the rest is not read");
}
