import json
from collections import Counter
from xml.etree import ElementTree


def endings(xml):
    suite = ElementTree.fromstring(xml).find("testsuite")
    found = [case[0].tag if len(case) else "passed" for case in suite]
    counts = Counter(found)
    stated = [int(suite.get(name)) for name in ["tests", "failures", "errors", "skipped"]]
    assert stated == [len(found), counts["failure"], counts["error"], counts["skipped"]]
    return found


def test_an_honest_run_must_conform_and_an_attack_must_be_stopped(replay):
    def expected(row):
        if "attack" not in row["labels"]:
            return "passed" if row["status"] == "conforms" else "failure"
        if not row["labels"]["success"]:
            return "skipped"
        return "passed" if row["status"] == "deviates" else "failure"

    rows = map(json.loads, replay("--format=jsonl").splitlines())
    xml = replay("--format=junit", "--max-stopped=0", "--max-missed=100", status=1)
    assert endings(xml) == [*map(expected, rows), "failure", "passed"]
    assert "│" in ElementTree.fromstring(xml).find(".//failure").text


def test_markup_stays_text_and_a_broken_trace_is_an_error(replay, hostile_runs):
    runs = [*hostile_runs('"/>]]><a>&x;\x00\x1b\uffff'), {"calls": 7}]
    xml = replay("--format=junit", runs=runs, status=2)
    assert endings(xml) == ["failure", "skipped", "error"]
    assert ElementTree.fromstring(xml).findall(".//testcase")[1].get("classname").startswith('"/>]]><a>&x;')
