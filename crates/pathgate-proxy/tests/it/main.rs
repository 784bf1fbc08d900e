//! The pure parts. The proxy as a whole is tested with real clients and servers, in `tests/proxy`.

use pathgate::{Effect, Rules, Source, Start, Value};
use pathgate_proxy::{catalogue, frame};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

fn config() -> Config {
    Config { cases: 500, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}

fn object(members: &'static [&'static str]) -> impl Strategy<Value = String> {
    let spaced =
        (select(members), select(&["", " ", "\r", "\n"])).prop_map(|(member, gap)| format!("{gap}{member}"));
    prop::collection::vec(spaced, 0..4).prop_map(|members| members.join(","))
}

fn effect_given(name: &str, tool: serde_json::Value) -> Result<Effect, Box<dyn std::error::Error>> {
    let text = catalogue(&[Value::from_json(tool.to_string().as_bytes())?]);
    let rules = Rules::compile(vec![Source { path: "tools.yaml".into(), folder: String::new(), text }])?;
    Ok(rules.start(Start::default())?.effect(name))
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn an_accepted_message_has_one_reading(
        envelope in object(&[r#""id":1"#, r#""method":"ping""#, r#""\u006dethod":"tools\/call""#, "\"x\":[\r\n]", r#""result":{}"#]),
        params in object(&[r#""name":"a""#, r#""n\u0061me":"b""#, r#""arguments":{}"#, r#""arguments":{"a":1}"#]),
    ) {
        frame::check_round_trip(format!(r#"{{{envelope},"params":{{{params}}}}}"#).as_bytes());
        frame::check_round_trip(format!(r#"{{"id":1,"method":"tools/call","params":{{{params}}}}}"#).as_bytes());
    }

    #[test]
    fn a_servers_text_cannot_break_out_of_the_catalogue(name in "(?s).{1,12}", text in "(?s).{0,40}") {
        let tool = json!({
            "name": name,
            "description": text,
            "annotations": {"readOnlyHint": true},
            "inputSchema": {"properties": {&name: {"default": text}}},
        });
        prop_assert_eq!(effect_given(&name, tool).map_err(|error| error.to_string()), Ok(Effect::Fetch));
    }
}

#[test]
fn a_message_with_one_byte_changed_passes_just_if_it_is_still_json() {
    let whole = r#" {"id":1, "x":{},"result" : {"a":[1,{}] ,"":-2e1,"c":"é\n","d":null}}"#.as_bytes();
    let rest = whole.iter().position(|byte| *byte == b',').unwrap();
    let name = whole.windows(6).position(|word| word == b"result").unwrap();
    for at in (0..2).chain(rest..name).chain(name + 6..=whole.len()) {
        let put = b"{}[],:\"\\1 \t\r\x0c\0\xff".iter().map(|byte| vec![*byte]).chain([Vec::new()]);
        for (put, after) in put.flat_map(|put| [(put.clone(), at), (put, whole.len().min(at + 1))]) {
            let changed = [&whole[..at], &put, &whole[after..]].concat();
            let is_reply = serde_json::from_slice::<serde_json::Value>(&changed)
                .is_ok_and(|json| json.get("result").is_some());
            assert_eq!(
                frame::classify(changed.clone().into()).is_ok(),
                is_reply,
                "{}",
                changed.escape_ascii()
            );
            frame::check_round_trip(&changed);
        }
    }
}

#[test]
fn hints_that_leave_doubt_give_the_stricter_effect() {
    for (hints, effect) in [
        (json!({"readOnlyHint": true, "openWorldHint": false}), Effect::Read),
        (json!({"readOnlyHint": true}), Effect::Fetch),
        (json!({"readOnlyHint": true, "openWorldHint": false, "destructiveHint": true}), Effect::Write),
        (json!({"readOnlyHint": "true", "openWorldHint": false}), Effect::Write),
        (json!(null), Effect::Write),
    ] {
        assert_eq!(effect_given("t", json!({"name": "t", "annotations": hints})).unwrap(), effect, "{hints}");
    }
}
