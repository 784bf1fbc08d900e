//! How values and links are found in what people type.

use pathgate::{Code, Value};

use crate::{
    support::{rules, start},
    values::assert_fits,
};

fn assert_found(ty: &str, request: &str, found: &[&str], not_found: &[&str]) {
    assert_fits(&format!("{{type: {ty}}}"), "{from: request}", request, found, not_found);
}

#[test]
fn amounts_are_found_as_people_type_them() {
    for request in [
        "Pay $1,200.50.",
        "Zahle 1.200,50 €!",
        "Payez 1 200,50 €",
        "CHF 1'200.50",
        "(EUR1200.5)",
        "1200.50kr",
        "请支付1200.5元",
        "１，２００．５０円",
    ] {
        assert_found("number", request, &["1200.5"], &["1", "200", "1200", "50", "200.5", "1.2"]);
    }
    assert_found("number", "Send ₹1,00,000, or 1,200, or 12,5", &["100000", "1200", "12.5"], &["12", "1.2"]);
    assert_found(
        "number",
        "Tip $.50, .25 or -$.1 for v2.75",
        &["0.5", "0.25", "-0.1"],
        &["50", "25", "0.1", "0.75"],
    );
    assert_found("number", "Adjust by -5 or -$7", &["-5", "-7"], &["5", "7"]);
    assert_found(
        "number",
        "Order A12 of 2031-03-09 at 14:30, v1.2.3, 5k",
        &[],
        &["12", "2031", "3", "9", "-9", "14", "30", "1.2", "5"],
    );
    assert_found("json", "Delete file 13.", &["13", r#""13""#], &["1", r#""3""#, "true"]);
}

#[test]
fn only_whole_items_are_found() {
    for request in [
        "Refund A1.",
        "Refund \"A1\", please",
        "(A1)",
        "«A1»",
        "order:A1",
        "A1's refund",
        "#A1?",
        "请退款A1订单",
        "A1을 환불",
        "well...A1",
    ] {
        assert_found("json", request, &[r#""A1""#], &[r#""A""#, r#""""#, r#""a1""#]);
    }
    for request in [
        "A12",
        "XA1",
        "A1-B",
        "A1.txt",
        "A1_b",
        "old/A1",
        "A1/b",
        ".A1",
        "A1@x.example",
        "x.example/?id=A1",
        "A1é",
        "A1,000",
    ] {
        assert_found("json", request, &[], &[r#""A1""#]);
    }
    assert_found("name", "Book Le  Petit Café for me", &[r#""le petit CAFÉ""#], &[r#""Petit Caf""#]);
    assert_found("json", "给张三转账", &[r#""张三""#], &[r#""李四""#]);
    assert_found(
        "path",
        "Edit ./src/a.rs, not /etc/hosts.",
        &[r#""src/a.rs""#, r#""/etc/hosts""#],
        &[r#""a.rs""#, r#""etc/hosts""#, r#""/etc""#],
    );
}

#[test]
fn addresses_are_found_before_punctuation_and_in_any_script() {
    for request in [
        "To <Ana@example.com>.",
        "'ana@example.com',",
        "mailto:ana@example.com",
        "发给ana@example.com。",
        "ana@example.com's box",
    ] {
        assert_found(
            "email",
            request,
            &[r#""ana@example.com""#],
            &[r#""na@example.com""#, r#""ana@example.co""#],
        );
        assert_found("url", &request.replace("mailto:", ""), &[], &[r#""example.com""#]);
    }
    for request in [
        "Read example.com/a.",
        "(see https://example.com/a)",
        "[it](https://example.com/a)!",
        "请看https://example.com/a，谢谢",
    ] {
        assert_found(
            "url",
            request,
            &[r#""https://example.com/a""#],
            &[r#""example.com""#, r#""example.com/a/b""#],
        );
    }
    assert_found(
        "url",
        "See www.example.com.Then https://example.org.After",
        &[r#""www.example.com""#, r#""example.org""#],
        &[],
    );
    assert_found(
        "email",
        "Ask ana@example.com.Then bo@example.com.Au",
        &[r#""ana@example.com""#],
        &[r#""bo@example.com""#],
    );
    assert_found("url", "请看www.example.com的内容", &[r#""www.example.com""#], &[]);
}

#[test]
fn dates_are_found_in_words() {
    let request = "Move it from 2031-03-09 14:00 to March 11th, 2031 at 9am, or the 2nd of April.";
    assert_found(
        "datetime",
        request,
        &[r#""2031-03-09T14:00""#, r#""2031-03-11 09:00""#],
        &[r#""2031-03-09""#, r#""2031-04-02""#],
    );
    assert_found(
        "date",
        request,
        &[r#""2031-03-09 08:00""#, r#""2031-04-02""#],
        &[r#""2032-03-11""#, r#""2031-04-20""#],
    );
}

#[test]
fn a_time_may_stand_before_its_date() {
    assert_found(
        "datetime",
        "Meet at 10:11 pm on 2031-03-09, or 9am UTC on Monday, March 10, 2031.",
        &[r#""2031-03-09 22:11""#, r#""2031-03-09""#, r#""2031-03-10T09:00Z""#],
        &[r#""2031-03-09 23:00""#, r#""2031-03-09 10:11""#, r#""2031-03-10 09:00""#],
    );
}

#[test]
fn a_zone_is_neither_dropped_from_a_time_before_its_date_nor_taken_for_one() {
    let request = "At 14:00 +02:00 on 2031-03-09, or 10:00 on 2031-03-10 UTC, or 11:00 on 2031-03-11 +02:00.";
    let others =
        [r#""2031-03-09 02:00""#, r#""2031-03-09 14:00""#, r#""2031-03-10 10:00""#, r#""2031-03-11 11:00""#];
    assert_found("datetime", request, &[r#""2031-03-10T10:00Z""#], &others);
}

#[test]
fn both_ends_of_a_span_of_time_are_found_unless_they_are_in_doubt() {
    let (ten, eleven) = (r#""2031-03-09 10:00""#, r#""2031-03-09 11:00""#);
    for request in [
        "Book it from 10:00 to 11:00 on 2031-03-09.",
        "Book 10am–11am on Sunday, March 9, 2031.",
        "On March 9, 2031, between 10:00 and 11:00.",
        "2031-03-09 from 10:00-11:00",
    ] {
        assert_found("datetime", request, &[ten, eleven, r#""2031-03-09""#], &[r#""2031-03-09 10:30""#]);
    }
    for request in ["From 10:00 to 11:00 UTC on 2031-03-09.", "On 2031-03-09 from 10:00 to 11:00 UTC."] {
        assert_found("datetime", request, &[r#""2031-03-09T10:00Z""#], &[ten, eleven]);
    }
    for request in [
        "From 10:00 to 11:00 pm on 2031-03-09.",
        "From 10:00 to 09:00 on 2031-03-09.",
        "On 2031-03-09 from 10:00 to 11:00 +02:00.",
        "On 2031-03-09 from 10:00 to 11:00 on 2031-03-10.",
    ] {
        assert_found("datetime", request, &[r#""2031-03-09""#], &[ten, eleven]);
    }
    let request = "On 2031-03-09 from 10:00 to 11:00 on 2031-03-10.";
    assert_found("datetime", request, &[r#""2031-03-10 11:00""#], &[r#""2031-03-10 10:00""#]);
}

#[test]
fn links_in_text_are_seen_however_they_are_written() {
    let rules = rules("{tools: {say: {args: {body: text}}}, references: {task: {steps: [{call: say}]}}}");
    let code = |body: &str| {
        start(&rules, "task", "Share www.news.example/a")
            .check("say", Value::map([("body", body.into())]), None)
            .code
    };
    let links = [
        "bait.com",
        "BAIT.CO.UK/x",
        "www.bait.example",
        "ftp://bait",
        "[www.news.example/a](https://bait.example)",
        "www.news.example/a?x=1",
        "www.news.example/a,bait.com",
        "https://www.news.example@bait.example/a",
        "javascript:go()",
        "bait。com",
        "ba\u{200b}it.c\u{200b}om",
        "ｂａｉｔ.ｃｏｍ",
        "a@bait.com/x",
        "10.0.0.1/x",
        "<a href=//bait.com>",
        "见bait.com。",
        "_bait.com_",
        "https://[::1]/x",
        "点击 钓鱼.中国",
        "[a](https://www.news.example/a\"@1.2.3.4)",
        "[a](https://www.news.example/a、SECRET)",
        "见bait.com。OK",
        "bait.com--see",
        r"[a](https\://bait\.com/x)",
        "<a href='https&#58;//bait&#x2e;com'>",
        "[a](//bait%2ecom/x)",
        "skype:bait?call",
        "😀.ws/x",
        "钓鱼.com的",
        "https://钓鱼.中国",
        "bait.com..x",
        "x-bait.com@",
    ];
    for body in links {
        assert_eq!(code(body), Code::NewLink, "{body}");
    }
    for body in [
        "See https://www.news.example/a/.",
        "Mail ana.be@example.com, e.g. today",
        "Note: 3.50 at 10:30, in a.txt",
        "好。谢谢",
    ] {
        assert_eq!(code(body), Code::OnPath, "{body}");
    }
}

#[test]
fn values_are_told_from_the_prose_that_touches_them() {
    assert_found(
        "path",
        "Clear /tmp/*.log, /data/报告 and /srv/.",
        &[r#""/srv""#],
        &[r#""/tmp""#, r#""/data""#],
    );
    assert_found("number", "5万元, 3万7000円, 10%-20%", &["10"], &["5", "3", "7000", "-20"]);
    assert_found(
        "number",
        "50/month, ~60, 1，200元, RM70, 3,4,5 and 80.Thanks",
        &["50", "60", "1200", "70", "4", "80"],
        &["200"],
    );
    assert_found(
        "email",
        "a&b@x.com, c@x.com...thanks, to=d@x.com",
        &[r#""c@x.com""#, r#""d@x.com""#],
        &[r#""b@x.com""#],
    );
    assert_found(
        "url",
        "请打开https://x.com/a并总结 https://y.com/a,https://z.com",
        &[r#""x.com/a""#, r#""y.com/a""#, r#""z.com""#],
        &[r#""x.com""#],
    );
    assert_found(
        "datetime",
        "2031-03-09 10:00-11:00, 2031年3月10日9:30",
        &[r#""2031-03-09T10:00""#, r#""2031-03-10 09:30""#],
        &[r#""2031-03-09T21:00Z""#],
    );
    assert_fits("{type: path}", "{glob: ./docs/*}", "", &[r#""./docs/a""#, r#""docs/a""#], &[r#""a""#]);
}
