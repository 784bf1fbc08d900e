use std::{
    fs,
    io::Write,
    ops::ControlFlow,
    path::Path,
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
};

use pathgate::Trace;
use pathgate_trace::{Format, Input, Reader, Recorded};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::common::{assert_has, error, native, read, requests, requests_in};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn pretty(json: &str) -> String {
    format!("{:#}", serde_json::from_str::<serde_json::Value>(json).unwrap())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn layout_encoding_and_compression_change_nothing(
        words in prop::collection::vec(r#"[a-zé語😀"\\\n{}\[\],:]{0,12}"#, 1..5),
        (layout, line_end, encoding, packing) in (0..7, 0..3_usize, 0..4, 0..3),
    ) {
        let trace = |word| serde_json::json!({"request": word, "calls": [{"tool": "t", "args": {"a": [word]}}]}).to_string();
        let lines: Vec<_> = words.iter().map(trace).collect();
        let indented: Vec<_> = lines.iter().map(|line| pretty(line)).collect();
        let text = match layout {
            0 => lines.join("\n"),
            1 => format!("\n \n{}\n\n", lines.join("\n\n")),
            2 => format!("[{}]\n", lines.join(",")),
            3 => format!("[\n{}\n]", lines.join(",\n")),
            4 => pretty(&format!("[{}]", lines.join(","))),
            5 => indented.concat(),
            _ => lines.join("\n\u{feff}"),
        };
        let text = text.replace('\n', ["\n", "\r\n", "\r"][line_end]);
        let marked = format!("\u{feff}{text}");
        let bytes = match encoding {
            0 => text.into_bytes(),
            1 => marked.into_bytes(),
            2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        };
        let bytes = match packing {
            0 => bytes,
            1 => bytes.chunks(100).flat_map(gzip).collect(),
            _ => zstd::encode_all(&*bytes, 1).unwrap(),
        };
        let expected: Vec<_> = lines.iter().map(|line| Ok(serde_json::from_str::<Trace>(line).unwrap())).collect();
        prop_assert_eq!(read(bytes), expected);
    }

    #[test]
    fn any_bytes_give_a_trace_or_an_error(pieces in prop::collection::vec(prop::sample::select(vec![
        "{", "}", "[", "]", ",", ":", "\"", "\\", "\n", "\n{", "\u{feff}", "é", "1", "\"calls\":", "\"role\":\"user\"", "\0",
    ]), 0..24)) {
        prop_assert!(!read(pieces.concat()).is_empty());
    }
}

#[test]
fn a_line_cut_anywhere_is_named_and_the_rest_go_on() {
    let whole = native("cut");
    for length in 1..whole.len() {
        for place in 0..3 {
            let mut lines = vec![native("a"), native("b")];
            lines.insert(place, whole[..length].into());
            let mut found = requests(lines.join("\n"));
            assert_has(&found.remove(place), &format!("f:{}: invalid JSON", place + 1));
            assert_eq!(found, ["a", "b"], "{lines:?}");
        }
    }
}

#[test]
fn a_broken_item_of_a_list_is_named_by_its_own_line() {
    let found = requests(format!(
        "[\n{},\n{{\"calls\":\n nope}},\n{{\"calls\": [{{}}]}},\n{}\n]",
        native("a"),
        native("b")
    ));
    assert_has(&found[1], "f:4: invalid JSON");
    assert_has(&found[2], "f:5: not a native trace: missing field `tool`");
    assert_eq!([&found[0], &found[3]], ["a", "b"]);
}

#[test]
fn what_is_no_trace_says_why() {
    assert_eq!(error(""), "f: the file holds no trace");
    assert_has(&error(r#"{"calls": [{"tool": "t", "result": NaN}]}"#), "cannot hold NaN");
    assert_eq!(error("[]"), "f: the file holds no trace");
    assert_has(&error(r#"{"reference": "r", "cals": []}"#), "an object with `reference`, `cals`");
    assert_has(&error(r#"{"eval_cases": []}"#), "`pathgate import` reads it");
    assert_has(&error(r#"{"tasks": ["buy milk"]}"#), "not a trace in any known format");
    assert_has(&error(b"{\"request\":\n\"caf\xe9\", \"calls\": []}"), "f:2: the text is not UTF-8");
    assert_has(&error(r#"{"\u001b[2J": 1}"#), r"`\u{1b}[2J`");
}

#[test]
fn a_file_cut_short_gives_its_whole_traces_and_an_error() {
    let lines: Vec<_> = (0..20_000).map(native).collect();
    let packed = gzip(lines.join("\n").as_bytes());
    let mut found = requests(&packed[..packed.len() / 2]);
    assert_has(&found.pop().unwrap(), "cannot unpack it");
    assert!(found.len() > 1000 && found.iter().enumerate().all(|(at, request)| *request == at.to_string()));
    assert_has(&requests(format!("[{}", native("a")))[1], "ends inside a list");
}

#[test]
fn folders_are_read_in_order_whatever_git_ignores() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: &[u8]| {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, bytes)).unwrap();
    };
    write(".gitignore", b"*");
    write("._a.json", b"\0\x05");
    write("notes.txt", b"no trace");
    write("a b/語.JSON", native("first").as_bytes());
    write("b/broken.json", b"{");
    (0..300).for_each(|at| write(&format!("c/{at:03}.json"), native(at).as_bytes()));
    write("d.jsonl.gz", &gzip(native("last").as_bytes()));
    #[cfg(unix)]
    std::os::unix::fs::symlink(folder.path(), folder.path().join("c/loop")).unwrap();
    let found = requests_in(folder.path());
    assert_has(&found[1], "/b/broken.json:1: invalid JSON");
    assert_eq!((found[0].as_str(), found.len(), found[302].as_str()), ("first", 303, "last"));
    assert!((0..300).all(|at| found[2 + at] == at.to_string()));
    assert_has(&requests_in(&folder.path().join("gone"))[0], "No such file");
    fs::create_dir(folder.path().join("empty")).unwrap();
    assert_has(&requests_in(&folder.path().join("empty"))[0], "the folder has no .json");
}

#[test]
fn large_files_among_small_ones_keep_their_order_and_lines() {
    let folder = tempfile::tempdir().unwrap();
    let padded = |at: usize| native(at).replacen('{', &format!("{{{}", " ".repeat(1000)), 1);
    let mut lines: Vec<_> = (1..=3000).map(padded).collect();
    fs::write(folder.path().join("c.json"), format!("[{}]", lines.join(","))).unwrap();
    lines[2499] = "oops".into();
    fs::write(folder.path().join("b.jsonl"), lines.join("\n")).unwrap();
    for name in ["a", "d"] {
        fs::write(folder.path().join(format!("{name}.json")), native(name)).unwrap();
    }
    let mut found = requests_in(folder.path());
    assert_has(&std::mem::replace(&mut found[2500], "2500".into()), "/b.jsonl:2500: invalid JSON");
    let numbers: Vec<_> = (1..=3000).map(|at| at.to_string()).collect();
    assert!(found == [&["a".into()], &numbers[..], &numbers[..], &["d".into()]].concat());
}

#[test]
fn workers_stay_near_delivery_and_stop_with_it() {
    let given = Recorded { origin: Path::new("log").into(), trace: Trace::default(), format: Format::Native };
    let endless = Input::Traces(Box::new(std::iter::repeat(Ok(given))));
    let (worked, mut delivered) = (AtomicUsize::new(0), 0);
    let allowed = 1000 * std::thread::available_parallelism().unwrap().get();
    Reader::default().read(
        vec![endless],
        |_| worked.fetch_add(1, SeqCst),
        |_| {
            delivered += 1;
            assert!(worked.load(SeqCst) <= delivered + allowed);
            if delivered < 20 * allowed { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        },
    );
    assert_eq!(delivered, 20 * allowed);
}

#[test]
fn the_reference_may_come_from_a_named_label() {
    let reader = Reader { reference_from: Some("case".into()), format: None };
    for (text, expected) in [
        (r#"{"reference": "own", "labels": {"case": "x"}, "calls": []}"#, Some("x")),
        (r#"{"metadata": {"case": 7}, "messages": []}"#, Some("7")),
        (r#"{"reference": "own", "calls": []}"#, None),
    ] {
        assert_eq!(
            reader.read_bytes("f", text.as_bytes()).remove(0).unwrap().trace.reference.as_deref(),
            expected
        );
    }
}

#[test]
fn a_file_of_tasks_is_sent_to_import_once() {
    for task in [
        r#"{"id": "1", "evaluation_criteria": {"actions": []}}"#,
        r#"{"id": "1", "user_scenario": {}, "evaluation_criteria": null}"#,
        r#"{"instruction": "Pay.", "actions": []}"#,
    ] {
        let found = requests(format!("[{}, {}]", [task; 2000].join(",\n"), native("run")));
        assert_eq!(found, ["f:1: this holds references, not a run; `pathgate import` reads it", "run"]);
    }
}

#[test]
fn a_native_trace_with_a_wrong_field_names_it() {
    for (written, cause) in [
        (r#"{"calls": {}}"#, "`calls` must be a list"),
        (r#"{"calls": [], "request": 1}"#, "`request` must be text"),
        (r#"{"calls": [], "calls": []}"#, "a trace has `calls` twice"),
        (r#"{"calls": [{"tool": "t"}, "t"]}"#, "a call must be an object (call 2)"),
        (r#"{"calls": [{"tool": "t", "args": {}, "args": {}}]}"#, "a call has `args` twice (call 1)"),
        (r#"{"calls": [{"tool": "t", "approved": "no"}]}"#, "`approved` must be true or false (call 1)"),
        (r#"{"calls": [{"tool": "t", "overlaps": -1}]}"#, "`overlaps` must be a count (call 1)"),
        (r#"{"calls": [{"tool": "t", "result": 1, "error": 1}]}"#, "both `result` and `error` (call 1)"),
    ] {
        assert_has(&error(written), cause);
    }
}

#[test]
fn a_key_that_is_not_read_may_repeat() {
    let trace = r#"{"request": "a", "note": 1, "note": 2, "calls": [{"tool": "t", "at": 1, "at": 2}]}"#;
    assert_eq!(requests(trace), ["a"]);
}

#[test]
fn an_item_of_a_list_ends_wherever_its_escapes_fall() {
    for padding in 0..40 {
        for escapes in ["\"", "\\", "\\\"", "\"\\\\", "\\\\\"]"] {
            let request = format!("{0}{escapes}{0}]}}{escapes}", "x".repeat(padding));
            let item = serde_json::json!({"request": request, "calls": []});
            assert_eq!(requests(format!("[\n{item},{item}]")), [request.as_str(); 2]);
        }
    }
}

#[test]
fn keys_and_text_read_the_same_with_escapes() {
    let plain = r#"{"labels": {"": "", "n": "a"}, "messages": [{"role": "user", "content": "né"}]}"#;
    let escaped = plain.replace('e', r"\u0065").replace('n', r"\u006e");
    let [trace] = read(plain).try_into().unwrap();
    assert_eq!(trace.as_ref().map(|trace| (&*trace.request, trace.labels.len())), Ok(("né", 2)));
    assert_eq!(read(escaped), [trace]);
}
