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

/// Checks that a request names these times of 9 March 2031, and no other whole hour of that day, local or in UTC.
fn assert_times(request: &str, times: &[&str]) {
    let quoted = |time: &str| format!(r#""2031-03-09T{time}""#);
    let hours = (1..24).flat_map(|hour| [format!("{hour:02}:00"), format!("{hour:02}:00Z")]);
    let others: Vec<_> =
        hours.filter(|time| !times.contains(&time.as_str())).map(|time| quoted(&time)).collect();
    let times: Vec<_> = times.iter().map(|time| quoted(time)).collect();
    let [times, others] = [&times, &others].map(|all| all.iter().map(String::as_str).collect::<Vec<_>>());
    assert_found("datetime", request, &times, &others);
    assert_found("date", request, &[r#""2031-03-09""#], &[]);
}

#[test]
fn both_ends_of_a_span_of_time_are_found() {
    for request in [
        "Book it from 14:00 to 15:00 on 2031-03-09.",
        "Book 2pm–3pm on Sunday, March 9, 2031.",
        "14:00-15:00 on March 9, 2031",
        "From 2 to 3pm on March 9,2031",
        "On March 9, 2031, between 14:00 and 15:00.",
        "On 2031-03-09 from 14:00 to 15:00 on Zoom",
        "2031-03-09 14:00 to 15:00",
        "2031-03-09 2pm-3pm",
        "March 9, 2031 at 2:00-3:00 pm",
        "March 9, 2031, 14:00-15:00",
        "9 March 2031, 2-3 p.m.",
    ] {
        assert_times(request, &["14:00", "15:00"]);
    }
    assert_times("March 9, 2031, 11:00-1:00 pm", &["11:00", "13:00"]);
    assert_times("From 10:00 to 11:00 UTC on 2031-03-09.", &["10:00Z", "11:00Z"]);
    assert_times("On 2031-03-09 from 10:00 to 11:00 +02:00.", &["08:00Z", "09:00Z"]);
}

#[test]
fn an_end_of_a_span_that_may_be_on_another_day_is_not_found() {
    for ending in ["the next day", "on Monday", "ON 2031-03-10", "on the 10th", "(+1)"] {
        assert_times(&format!("On 2031-03-09 from 10:00 to 11:00 {ending}"), &["10:00"]);
    }
    let request = "On 2031-03-09 from 10:00 to 11:00 on 2031-03-10.";
    assert_found("datetime", request, &[r#""2031-03-10 11:00""#], &[r#""2031-03-10 10:00""#]);
    assert_times("On 2031-03-09 from 22:00 to 01:00", &["22:00"]);
    assert_times("On 2031-03-09, 2pm-3:00", &["14:00"]);
    assert_times("From March 8 at 10:00 to 11:00 on March 9, 2031", &["11:00"]);
    assert_times("Move it from 10:00 to 09:00 on 2031-03-09.", &["09:00"]);
    assert_times("Move item 2 to 3pm on 2031-03-09.", &["15:00"]);
    assert_times("Room 2 - 3pm on 2031-03-09.", &["15:00"]);
    assert_times("March 9, 2031 at 10:00 on the 3rd floor", &["10:00"]);
    assert_times("2031-03-09 14:00-05:00", &[]);
    assert_times("10:00 on 2031-03-09, 11:00 on 2031-03-10", &["10:00"]);
    assert_times("10:00 on 2031-03-08, 11:00 on 2031-03-09", &["11:00"]);
}

#[test]
fn a_time_keeps_its_half_of_the_day_and_its_offset() {
    for time in ["2:00\u{202f}PM", "2:00  PM", "2:00 p.m", "2 in the afternoon", "2pm +1 guest"] {
        assert_times(&format!("March 9, 2031 at {time}"), &["14:00"]);
    }
    for time in [
        " 14:00:00 -0500",
        " 14:00 UTC-05:00",
        " 14:00 GMT-5",
        "T14:00-05:00",
        " 14:00:00-05:00",
        " 20:00 +01",
    ] {
        assert_times(&format!("2031-03-09{time}"), &["19:00Z"]);
    }
}

#[test]
fn a_pasted_date_is_found_with_its_year() {
    for request in ["March\u{a0}9,\u{a0}2031", "March  9, 2031", "March the 9th of 2031", "2031년 3월 9일에"]
    {
        assert_found("date", request, &[r#""2031-03-09""#], &[r#""2035-03-09""#]);
    }
}

#[test]
fn a_lone_dot_groups_thousands_only_in_currencies_that_are_written_so() {
    for request in
        ["1.200 €", "€1.200", "1.200,- €", "1.200 Euro an Anna", "EUR 1.200", "1.200kr", "R$ 1.200"]
    {
        assert_found("number", request, &["1200"], &["1.2"]);
    }
    for request in ["$1.200", "1.200 kg", "1.20 €", "1.200 European"] {
        assert_found("number", request, &["1.2"], &["1200"]);
    }
    for rate in ["1.200 €/l", "€1.200/month", "€1.200 a litre", "1.200 EUR per USD", "USD/EUR 1.200"] {
        assert_found("number", rate, &[], &["1.2", "1200"]);
    }
}

#[test]
fn a_number_before_a_month_is_not_always_its_day() {
    let (ninth, twelfth) = (r#""2031-03-09""#, r#""2031-03-12""#);
    assert_found("date", "Book room 12 March 9, 2031", &[ninth], &[twelfth]);
    assert_found("date", "On 9 March 10-11am", &[ninth], &[]);
    assert_found("date", "Book room 12 March 9", &[], &[ninth, twelfth]);
    assert_found("date", "On 12 March 9:30, or Sept 2", &[twelfth, r#""2031-09-02""#], &[ninth]);
}

#[test]
fn the_verb_may_is_no_month() {
    let day = [r#""2031-05-12""#];
    for request in [
        "Order 12 may be late",
        "room 12 may not fit",
        "The 12 may leave",
        "Order 12 may or may not ship",
        "Order 12 may, however, be late",
        "Order 12 may\nbe late",
        "Up to 12 may come",
        "Section 12 may at times fail",
    ] {
        assert_found("date", request, &[], &day);
    }
    for request in [
        "on 12 may",
        "12 may at noon",
        "12 May works",
        "12th may works",
        "may 12 works",
        "12 may 2031",
        "due on 12 may thanks",
        "Move it to 12 may if possible",
        "12 may through 14 may",
        "12 may around 3pm",
    ] {
        assert_found("date", request, &day, &[]);
    }
}

#[test]
fn no_end_of_a_longer_mailbox_is_found() {
    for (whole, ending) in [
        ("list-ana=example.com@lists.org", "example.com@lists.org"),
        ("reply+7=ana@x.com", "ana@x.com"),
        ("r&d#2@x.com", "d#2@x.com"),
        ("team#2@x.com", "2@x.com"),
        ("pay$ana@x.com", "ana@x.com"),
        ("ana_y.com#EXT#@x.com", "@x.com"),
    ] {
        let (quoted, ending) = (format!("{whole:?}"), format!("{ending:?}"));
        assert_found("email", &format!("Mail '{whole}'."), &[&quoted], &[&ending]);
        let labelled = format!("to={whole}");
        assert_found("email", &labelled, &[&quoted], &[&ending, &format!("{labelled:?}")]);
    }
    for label in ["to=", "--reply-to=", "user.email=", "?q=a+b&to=", "#", "email==", "--env=ADMIN=", "a+b='"]
    {
        let labelled = format!("{label}ana.li@x.com");
        assert_found("email", &labelled, &[r#""ana.li@x.com""#], &[&format!("{labelled:?}")]);
    }
}

#[test]
fn no_part_of_a_path_is_found() {
    for ty in ["json", "path"] {
        for (request, parts) in [
            ("Delete /tmp/build/*.o", &["/tmp/build/", "/tmp/build", ".o"][..]),
            ("Delete /tmp/a*.log, /tmp/b(1).txt and /tmp/c{1,2}", &["/tmp/a", "/tmp/b", "/tmp/c"]),
            ("Delete /tmp/*/cache", &["/tmp/", "/cache"]),
            ("删除/data/报告.txt", &["/data/", "/data/报", "/data/报告", "告.txt"]),
            ("删除/data/a报告.txt和/srv/旧/b", &["/data/a", "/b"]),
            ("Delete '/home/me/My Old Files/a.txt'", &["/home/me/My", "Old", "Files/a.txt"]),
            (r"Delete /home/me/My\ Files", &["/home/me/My"]),
        ] {
            let parts: Vec<_> = parts.iter().map(|part| format!("{part:?}")).collect();
            assert_found(ty, request, &[], &parts.iter().map(String::as_str).collect::<Vec<_>>());
        }
        for (request, path) in [
            ("Delete /tmp/build/, please", "/tmp/build/"),
            ("Delete **/tmp/a**.", "/tmp/a"),
            ("Delete **/tmp/out/**", "/tmp/out/"),
            ("（/tmp/out/）", "/tmp/out/"),
            ("Fix src/main.rs(12)", "src/main.rs"),
            ("请联系销售/市场部的Anna", "Anna"),
            ("请联系销售/市场部的张三", "张三"),
            ("Close \"CI/CD broken for Anna\"", "Anna"),
            ("删除/data/报告.txt并总结", "/data/报告.txt"),
            ("把/data/a复制到/backup", "/data/a"),
            ("把/data/a复制到/backup", "/backup"),
            ("Delete “/home/me/My Files/a.txt”", "/home/me/My Files/a.txt"),
            ("Copy '/a/b' to /c/d, and 'e'", "/c/d"),
            ("Run `./go.sh data/a.csv`", "data/a.csv"),
        ] {
            assert_found(ty, request, &[&format!("{path:?}")], &[]);
        }
    }
}

#[test]
fn no_part_of_an_amount_or_an_address_is_found() {
    assert_found(
        "number",
        "$1.5 million, 2 Mio. €, 3 lakhs, 4 万, 12€50",
        &[],
        &["1.5", "2", "3", "4", "12", "50"],
    );
    assert_found(
        "number",
        "5 miles, 200руб, Rs. 500/-, 7 Grand Avenue, 8 千叶",
        &["5", "200", "500", "7", "8"],
        &[],
    );
    let found = [r#""o'brien@x.com""#, r#""ana@x.com""#];
    assert_found("email", "To o’brien@x.com and ‘ana@x.com’s’ team", &found, &[r#""brien@x.com""#]);
    assert_found("email", "ana@x.com’a gönder", &found[1..], &[]);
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
