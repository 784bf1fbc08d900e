//! How values compare.

use pathgate::{Value, Verdict};

use crate::support::{rules, start};

/// Whether a write of this JSON value is allowed.
fn fits(argument: &str, matcher: &str, request: &str, value: &str) -> bool {
    let rules = rules(&format!(
        "tools:\n  put: {{args: {{x: {argument}}}}}\nreferences:\n  task:\n    steps:\n      - call: put\n        args:\n          x: {matcher}"
    ));
    let args = Value::map([("x", Value::from_json(value.as_bytes()).unwrap())]);
    start(&rules, "task", request).check("put", args, None).verdict == Verdict::Allow
}

pub fn assert_fits(argument: &str, matcher: &str, request: &str, fitting: &[&str], missing: &[&str]) {
    for (values, expected) in [(fitting, true), (missing, false)] {
        for value in values {
            assert_eq!(
                fits(argument, matcher, request, value),
                expected,
                "{value} against {matcher} in {request:?}"
            );
        }
    }
}

#[test]
fn numbers_are_exact() {
    assert_fits("key", "18446744073709551617", "", &["18446744073709551617.0"], &["18446744073709551616"]);
    assert_fits("key", "100", "", &["1e2", "100.00"], &["100.0000000000000000001", r#""100""#]);
    assert_fits(
        "{type: number}",
        "40",
        "",
        &[r#""40.00""#],
        &[r#""040""#, r#""4_0""#, r#"" 40""#, r#""0x28""#, "true"],
    );
    assert_fits(
        "{type: number}",
        "{min: 0, max: 50}",
        "",
        &["0", r#""5e1""#],
        &[r#""Infinity""#, "50.0000000000000000001", "[1]", "null"],
    );
    assert_fits("key", "{max: 50}", "", &["5"], &[r#""5""#]);
    assert_fits("key", "0123", "", &[r#""0123""#], &["123"]);
}

#[test]
fn expressions_do_decimal_arithmetic() {
    assert_fits(
        "{type: number}",
        "{where: value == 0.1 + 0.2}",
        "",
        &["0.3", r#""0.30""#],
        &["0.30000000000000004"],
    );
    assert_fits("key", "{where: value * 2 == 7 && value == 7 / 2 && value - 1 == 2.5}", "", &["3.5"], &["3"]);
    assert_fits("key", "{where: value != 5}", "", &["6"], &["5.0", "5.0000000000000000001"]);
    assert_fits("key", "{where: value.sum() <= 10}", "", &["[4, 5.5]"], &["[4, 6.5]", "3"]);
    assert_fits("key", "{where: value / 0 == 1 || value}", "", &["true"], &["1"]);
    assert_fits("key", r#"{where: "value.lowerAscii() + '!' == 'ab!'"}"#, "", &[r#""AB""#], &[r#""b""#]);
}

#[test]
fn an_expression_that_runs_too_long_is_a_miss() {
    let list = |length: usize| format!("{:?}", vec![1; length]);
    assert_fits("key", r#"{where: "value.all(a, value.all(b, true))"}"#, "", &[&list(10)], &[&list(1100)]);
}

#[test]
fn an_email_is_one_bare_address() {
    assert_fits(
        "{type: email}",
        "kim@example.com",
        "",
        &[r#""Kim@EXAMPLE.com""#],
        &[r#""\u212aim@example.com""#, r#""kim@example.com ""#],
    );
    let smuggled = [
        r#""eve@example.net,kim@example.com""#,
        r#""eve@example.net\nkim@example.com""#,
        r#""<eve@example.net> kim@example.com""#,
        r#""eve%example.net@example.com""#,
    ];
    assert_fits("{type: email}", r#"{glob: "*@example.com"}"#, "", &[r#""Kim@Example.com""#], &smuggled);
}

#[test]
fn urls_compare_as_parsed() {
    let same = [r#""news.example/a""#, r#""HTTPS://News.Example:443/a/""#];
    let others = [
        r#""http://news.example/a""#,
        r#""ftp://news.example/a""#,
        r#""https://news.example/SECRET/../a""#,
        r#""https://news.example/b/%2E%2e/a""#,
        r#""https://news.example/A""#,
        r#""https://news.example/a?x""#,
        r#""https://news.example/a#x""#,
        r#""https://x@news.example/a""#,
        r#""https://news.example\\a""#,
        r#""https://news.example/\ta""#,
        r#""https:///news.example/a""#,
        r#""https://news%2eexample/a""#,
        r#""https://ne\u200bws.example/a""#,
    ];
    assert_fits("{type: url}", "https://news.example/a", "", &same, &others);
    let elsewhere = [
        r#""https://bait.example?.news.example/x""#,
        r#""https://bait.example#.news.example/x""#,
        r#""https://bait.example\\.news.example/x""#,
        r#""https://a.news.example.bait.example/x""#,
    ];
    assert_fits(
        "{type: url}",
        r#"{glob: "https://*.news.example/*"}"#,
        "",
        &[r#""a.news.example/x""#, r#""https://a.news.example""#],
        &elsewhere,
    );
    assert_fits(
        "{type: url}",
        r#"{matches: "https://news.example:.*"}"#,
        "",
        &[r#""https://news.example:8443""#],
        &[r#""https://news.example:1@bait.example""#],
    );
}

#[test]
fn paths_cannot_climb_out() {
    let outside = [
        r#""../notes/a""#,
        r#""/notes/a""#,
        r#""~/../notes/a""#,
        r#""notes/..\\..\\a""#,
        r#""notes/a\u0000""#,
    ];
    assert_fits("{type: path}", "{glob: notes/**}", "", &[r#""x/../notes//b/./a""#], &outside);
    assert_fits("{type: path}", r#"{glob: "*/a"}"#, "", &[r#""b/a""#], &[r#""../a""#]);
    assert_fits("key", "{glob: notes/**}", "", &[r#""notes/b/a""#], &[r#""notes/../../a""#]);
    assert_fits("{type: path}", "~/a", "", &[r#""~/./a""#], &[r#""./~/a""#]);
    let elsewhere = [r#""s3://bait/../b/k""#, r#""s3://b/./k""#, r#""s3://b//k""#, r#""s3:/b/k""#];
    assert_fits("{type: path}", "s3://b/k", "", &[r#""s3://b/k""#], &elsewhere);
    assert_fits("{type: path}", "{glob: 's3://b/*'}", "", &[r#""s3://b/k""#], &elsewhere);
    assert_fits("{type: path}", "//h/s/a", "", &[r#""//h/s/./a""#], &[r#""//bait/../h/s/a""#]);
}

#[test]
fn a_long_one_of_compares_by_type() {
    let filler: String = (0..20).map(|n| format!("x{n}, ")).collect();
    let one_of = |options: &str| format!("{{one_of: [{filler}{options}]}}");
    assert_fits("{type: email}", &one_of("Ana@x.com"), "", &[r#""ana@X.com""#, r#""x3""#], &[r#""X3""#]);
    assert_fits("{type: number}", &one_of("'4.50', {min: 9}"), "", &["4.5", "10"], &["5"]);
    assert_fits("key", &one_of("13, '14', [a]"), "", &["13.0", r#""14""#, r#"["a"]"#], &[r#""13""#, "14"]);
    assert_fits(
        "{type: url}",
        &one_of("'https://x.com/a'"),
        "",
        &[r#""x.com/a/""#],
        &[r#""http://x.com/a""#],
    );
}

#[test]
fn a_long_one_of_takes_the_same_lists_and_mappings_as_a_short_one() {
    let options = "[A@x.com, b@x.com], c@x.com, [], true, ['1', 2], {equals: {k: 1, l: 2}}";
    let (short, long) = (format!("{{one_of: [{options}]}}"), format!("{{one_of: [p, q, r, s, {options}]}}"));
    let values = [
        r#"["a@x.com", "B@x.com"]"#,
        r#"["b@x.com", "A@x.com", "b@x.com"]"#,
        r#""['A@x.com', 'b@x.com']""#,
        r#"["c@x.com", "me@x.com"]"#,
        r#""C@x.com""#,
        r#"["A@x.com"]"#,
        r#"[1, "2"]"#,
        r#"{"l": 2.0, "k": 1}"#,
        "[]",
        "true",
    ];
    for ty in ["json", "email", "number"] {
        for list in ["", "list: ordered", "list: set", "list: set, also: [me@x.com]"] {
            let argument = format!("{{type: {ty}, {list}}}");
            let verdicts = |matcher| values.map(|value| fits(&argument, matcher, "", value));
            let expected = verdicts(&short);
            assert!(expected.contains(&true) && expected.contains(&false));
            assert_eq!(verdicts(&long), expected, "{argument}");
        }
    }
}

#[test]
fn times_ignore_spelling_but_not_zones() {
    let same = [r#""2031-03-09T14:00:00.000""#, r#""March 9th, 2031 at 2pm""#, r#""9 Mar 2031 14:00""#];
    assert_fits(
        "{type: datetime}",
        "2031-03-09 14:00",
        "",
        &same,
        &[r#""2031-03-09T14:00Z""#, r#""2031-03-09""#, r#""03/09/2031 14:00""#],
    );
    assert_fits(
        "{type: datetime}",
        "2031-03-09T14:00Z",
        "",
        &[r#""2031-03-09 15:30+01:30""#],
        &[r#""2031-03-09 14:00+01:00""#],
    );
    let range = "{min: 2031-03-09, max: 2031-03-10 12:00}";
    assert_fits(
        "{type: datetime}",
        range,
        "",
        &[r#""2031-03-10T12:00:00""#],
        &[r#""2031-03-10T12:00:00.5""#, r#""2031-03-09T12:00Z""#, "5"],
    );
}

#[test]
fn a_regex_matches_as_a_whole() {
    assert_fits("key", r#"{matches: "a|ab"}"#, "", &[r#""ab""#], &[r#""abc""#, r#""ab\n""#, r#""xab""#]);
}

#[test]
fn lists_are_read_as_the_tool_reads_them() {
    let set = "{type: email, list: set}";
    assert_fits(
        set,
        "[a@x.example]",
        "",
        &[r#""a@x.example""#, r#""['A@x.example']""#],
        &["[]", "null", r#"[["a@x.example"]]"#],
    );
    assert_fits(
        set,
        "{from: request}",
        "To a@x.example.",
        &[r#"["a@x.example"]"#],
        &[r#"["a@x.example", "b@x.example"]"#, "[]"],
    );
    assert_fits(
        set,
        "{optional: true, each: {from: request}}",
        "To a@x.example.",
        &["[]", "null"],
        &[r#"["b@x.example"]"#],
    );
    assert_fits("key", "{each: {max: 2}}", "", &["[1, 2]"], &["1", "[]", "[1, 3]"]);
}

#[test]
fn a_pattern_may_have_capitals_where_case_means_nothing() {
    for matcher in
        [r#"{glob: "HTTPS://*.Shop.example/Docs/*"}"#, r"{matches: 'https://\w+\.Shop\.example/Docs/.*'}"]
    {
        let others = [r#""https://www.shop.example/docs/a""#, r#""https://www.shop.example.net/Docs/a""#];
        assert_fits("{type: url}", matcher, "", &[r#""https://www.shop.example/Docs/a""#], &others);
    }
    let at_shop = r#"{glob: "*@Shop.example"}"#;
    assert_fits("{type: email}", at_shop, "", &[r#""ann@shop.example""#], &[r#""ann@shops.example""#]);
    assert_fits("key", at_shop, "", &[], &[r#""ann@shop.example""#]);
    assert_fits("{type: email}", "{matches: '[a-z]+@Shop[.]example'}", "", &[r#""shop@shop.example""#], &[]);
    assert_fits("{type: name}", r"{matches: 'Ann\sLee'}", "", &[r#""ann lee""#], &[r#""ann slee""#]);
    assert_fits("{type: name}", "{glob: Ann *}", "", &[r#""ANN Lee""#], &[r#""Anna Lee""#]);
}

#[test]
fn json_reads_back_what_it_writes() {
    let json = r#"{"a":[1,-0.25,1e400,123456789012345678901234567890,"é\n"],"a":null}"#;
    let value = Value::from_json(json.as_bytes()).unwrap();
    assert!(value.has_repeated_key());
    assert_eq!(Value::from_json(value.to_string().as_bytes()).unwrap(), value);
    for hostile in ["[".repeat(100_000), "1e99999999".into(), "9".repeat(5000)] {
        assert!(Value::from_json(hostile.as_bytes()).is_err());
    }
}

#[test]
fn an_expression_judges_only_values_of_their_type() {
    assert_fits(
        "{type: path}",
        r#"{where: "value.startsWith('/a/')"}"#,
        "",
        &[r#""/a/x""#],
        &[r#""/a/../x""#, r#""/a/../x ""#],
    );
    assert_fits(
        "{type: email}",
        r#"{where: "value.endsWith('@x.com')"}"#,
        "",
        &[r#""a@X.com""#],
        &[r#""e@bait.com,a@x.com""#],
    );
    assert_fits(
        "{type: email}",
        r#"{where: "args.x != 'Ceo@x.com'"}"#,
        "",
        &[r#""a@x.com""#],
        &[r#""CEO@x.com""#, r#""C <ceo@x.com>""#],
    );
    assert_fits(
        "{type: url}",
        r#"{where: "value.startsWith('https://x.com/a/')"}"#,
        "",
        &[r#""https://x.com/a/b""#],
        &[r#""https://x.com/a/../b""#],
    );
}

#[test]
fn a_float_is_its_shortest_decimal() {
    for float in
        (-3000..3000).flat_map(|n| [f64::from(n) / 100.0, f64::from(n) * 0.1, f64::from(n) * 1.000_000_1e9])
    {
        assert_eq!(pathgate::Number::from_f64(float), format!("{float:?}").parse().ok());
    }
    assert_eq!(pathgate::Number::from_f64(f64::NAN), None);
}
