import json
import subprocess

import pandas
import pytest

import pathgate


def trace(order):
    calls = [{"tool": "refund", "args": {"order": order, "amount": 12}, "result": "ok"}]
    return {"reference": "refund-order", "params": {"order": "A1"}, "calls": calls}


@pytest.fixture
def runs(tmp_path):
    path = tmp_path / "runs.jsonl"
    path.write_text("".join(json.dumps(trace(order)) + "\n" for order in ("A1", "B2", "A1")))
    return path


def test_rows_are_those_of_the_command(rules, rules_path, runs, pathgate_bin):
    command = [pathgate_bin, "replay", rules_path, runs, "--format", "jsonl"]
    printed = subprocess.run(command, capture_output=True, text=True).stdout
    assert pathgate.replay(rules, runs) == [json.loads(line) for line in printed.splitlines()]


def test_rows_load_into_pandas(rules_path, runs):
    rows = pathgate.replay(rules_path, runs)
    assert pandas.DataFrame(rows).status.tolist() == ["conforms", "deviates", "conforms"]
    assert pandas.json_normalize(rows, "calls", ["source"]).code.tolist() == [
        "on_path",
        "argument",
        "on_path",
    ]


def test_files_and_data_keep_their_order(rules, runs):
    rows = pathgate.replay(rules, trace("B2"), [runs], trace("B2"))
    assert [row["source"] for row in rows] == ["<data>", *[str(runs)] * 3, "<data>"]


def test_level_and_reference(rules):
    assert pathgate.replay(rules, trace("B2"), level="tools")[0]["calls"][0]["verdict"] == "allow"
    assert pathgate.replay(rules, trace("A1"), reference="tag-exactly")[0]["calls"][0]["code"] == "off_path"


def test_a_bad_trace_is_never_dropped_in_silence(rules, runs):
    runs.write_text(runs.read_text() + "{broken\n")
    with pytest.raises(pathgate.TraceError, match=r"runs\.jsonl:4"):
        pathgate.replay(rules, runs)
    with pytest.raises(pathgate.TraceError):
        pathgate.assert_conforms(rules, runs)
    with pytest.warns(UserWarning, match=r"runs\.jsonl:4"):
        assert len(pathgate.replay(rules, runs, errors="warn")) == 3


def test_the_assertion_shows_each_call_beside_its_step(rules, runs):
    pathgate.assert_conforms(rules, trace("A1"))
    with pytest.raises(AssertionError, match="1 of 3 runs") as failure:
        pathgate.assert_conforms(rules, runs)
    assert all(part in str(failure.value) for part in ("$task.order", "B2", "argument"))


def test_the_assertion_takes_a_live_guard(guard):
    with pytest.raises(AssertionError, match="incomplete"):
        pathgate.assert_conforms(guard)
    guard.check("refund", {"order": "A1", "amount": 12})
    pathgate.assert_conforms(guard)


def test_the_assertion_cannot_pass_on_nothing(rules, tmp_path):
    with pytest.raises(pathgate.TraceError):
        pathgate.assert_conforms(rules, tmp_path)
    with pytest.raises(AssertionError):
        pathgate.assert_conforms(rules, {"calls": []})
