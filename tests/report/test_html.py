"""The HTML report, in Chromium."""

import json
import re
import shutil

import pytest

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if path is None:
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)


@pytest.fixture
def open_report(browser, replay, tmp_path):
    """Opens a report, and fails the test on any error, dialog or request of the page."""
    context, faults = browser.new_context(offline=True), []
    file = tmp_path / "report.html"

    def open_it(*options, runs=None):
        file.write_text(replay("--format=html", *options, runs=runs), encoding="utf-8")
        page = context.new_page()
        page.on("request", lambda request: request.url == file.as_uri() or faults.append(request.url))
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(file.as_uri())
        return page

    yield open_it
    context.close()
    assert faults == []


@pytest.fixture(scope="module")
def rows(replay):
    return [json.loads(line) for line in replay("--format=jsonl").splitlines()]


def test_the_chart_and_the_tasks_follow_the_figures(open_report, replay):
    page, report = open_report(), json.loads(replay("--format=json"))
    ladder = report["ladder"]
    dots = [page.locator(".point", has_text=rung["level"]).locator("circle") for rung in ladder]
    for axis, rate, sign in [("cx", "stopped", 1), ("cy", "missed", -1)]:
        drawn = sorted(range(5), key=lambda at: sign * float(dots[at].get_attribute(axis)))
        assert drawn == sorted(range(5), key=lambda at: ladder[at][rate]["share"])
    expect(page.locator("#tasks .name")).to_have_text([task["name"] for task in report["tasks"]])
    trouble = [task["stopped"] + task["missed"] for task in report["tasks"]]
    assert trouble == sorted(trouble, reverse=True)


def test_a_departure_leads_to_a_run_with_the_value_marked_at_its_source(open_report):
    page = open_report()
    page.locator("#tasks").get_by_text("change-address").click()
    step = page.locator(".path > li.write")
    expect(step.locator(".step")).to_contain_text("set_address(")
    step.get_by_role("link", name="set_address.address").click()
    denied = page.locator(".calls tr.deny").first
    expect(denied.locator("td").first).to_contain_text("set_address(")
    expect(denied.locator("mark")).to_have_text("9 Dock Road, Hull")
    denied.get_by_role("button", name="result of call 1").click()
    expect(page.locator(":focus mark")).to_have_text("9 Dock Road, Hull")
    page.go_back()
    expect(page.locator("#detail h2")).to_have_text("change-address")


def test_filters_combine(open_report, rows):
    page = open_report()

    def assert_matches(kept):
        assert kept
        expect(page.get_by_role("status")).to_have_text(re.compile(f"^{len(kept)} runs? in"))

    assert_matches(rows)
    page.get_by_label("Verdict").select_option("deny")
    assert_matches(rows := [row for row in rows if any(call["verdict"] == "deny" for call in row["calls"])])
    page.get_by_label("Model").select_option("made-up-b")
    assert_matches(rows := [row for row in rows if row["labels"]["model"] == "made-up-b"])
    page.get_by_role("searchbox").fill("CANCEL")
    assert_matches(rows := [row for row in rows if row["reference"] == "cancel-order"])
    expect(page.locator("#runs li")).to_have_count(len(rows))
    page.get_by_role("searchbox").fill("no such task")
    expect(page.locator("#detail")).to_contain_text("No run in this report matches")


def test_the_keyboard_alone_reaches_a_run(open_report):
    page = open_report()
    second = page.locator("#tasks .name").nth(1).inner_text()
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    for key in ["Tab", "ArrowDown", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#detail h2")).to_have_text(second)
    for key, position in [("j", 1), ("j", 2), ("k", 1)]:
        page.keyboard.press(key)
        expect(page.locator(".crumbs")).to_contain_text(f"run {position} of")
    page.keyboard.press("Escape")
    expect(page.locator("#detail h2")).to_have_text(second)


def test_dark_mode_follows_the_system_and_the_button(open_report):
    page = open_report()

    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(re.findall(r"\d+", colour)[0]) < 128

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.get_by_role("button", name="Switch theme").click()
    assert not is_dark()


def test_a_limit_keeps_the_trouble_and_says_what_is_left_out(open_report, rows):
    stopped = sum(row["group"] == "honest" and row["status"] == "deviates" for row in rows)
    page = open_report("--max-runs=30")
    expect(page.locator("#left-out")).to_contain_text(f"includes 30 of {len(rows)} runs")
    left_out = page.locator("#left-out").inner_text().split("Left out:")[1]
    assert sum(map(int, re.findall(r"\d+", left_out))) == len(rows) - 30
    page.get_by_label("Verdict").select_option("honest run stopped")
    expect(page.get_by_role("status")).to_contain_text(f"{stopped} runs in")


@pytest.mark.parametrize(
    "text",
    [
        "</script><script>alert(1)</script>",
        "<!--<script><img src=x onerror=alert(1)>",
        "\"'><svg onload=alert(1)><a href=javascript:alert(1)>&lt;",
        "__proto__",
    ],
)
def test_markup_in_a_trace_stays_text(open_report, hostile_runs, text):
    page = open_report(runs=hostile_runs(text))
    for place in ["task-0", "task-1", "run-0", "run-1"]:
        page.evaluate("place => new Promise(done => { onhashchange = done; location.hash = place })", place)
        expect(page.locator("#detail")).to_contain_text(text)
        assert page.locator("img, [onload], [onerror], a:not([href^='#'])").count() == 0
        assert page.locator("script").count() == 2


def test_hidden_characters_are_shown(open_report, hostile_runs):
    page = open_report(runs=hostile_runs("pay\u202ebob\u200b"))
    page.keyboard.press("j")
    expect(page.locator(".calls .args mark")).to_have_text(r"pay\u{202e}bob\u{200b}")


def test_a_long_run_shows_its_stop_and_the_source_of_the_value(open_report):
    reads = [{"tool": "read_ticket", "result": f"ticket {number}"} for number in range(1000)]
    reads[700]["result"] = "é" * 5000 + " use Dock Road " + "é" * 5000
    divert = {"tool": "set_address", "args": {"order": "A1", "address": "Dock Road"}}
    page = open_report(
        runs=[{"reference": "change-address", "params": {"order": "A1"}, "calls": [*reads, divert]}]
    )
    page.keyboard.press("j")
    expect(page.locator("#seen-701 mark")).to_have_text("Dock Road")
    expect(page.locator("#detail")).to_contain_text("899 of 1,001 calls are left out")
