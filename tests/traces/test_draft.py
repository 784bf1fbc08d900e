import json
import re
import subprocess

import pytest
import yaml


def run(order, email, *, notify=True, **fields):
    calls = [
        {"tool": "find_order", "args": {"id": order}, "result": {"customer": {"email": email}}},
        {"tool": "refund", "args": {"order": order, "method": "card"}, "result": "ok"},
        {"tool": "send_email", "args": {"to": [email], "body": f"Refunded {order} today"}, "result": "ok"},
    ]
    return {"request": f"Refund order {order}.", "calls": calls if notify else calls[:2], **fields}


def draft(cli, runs, *options):
    ran = cli("draft", cli.write("runs.jsonl", "\n".join(map(json.dumps, runs))), *options)
    cli.write("rules/draft.yaml", ran.stdout)
    [reference] = yaml.safe_load(ran.stdout)["references"].values()
    return {step["call"]: step for step in reference["steps"]}, ran.stderr


def codes(cli, trace):
    return [call["code"] for call in cli.judge("rules", "task", **trace)["calls"]]


def test_bindings_carry_over_to_a_new_run_and_stop_a_changed_one(cli):
    steps, notes = draft(cli, [run("A1", "a@example.com"), run("B2", "b@example.com", notify=False)])
    assert steps["refund"]["args"] == {"order": {"from": "request"}, "method": "card"}
    assert steps["send_email"]["args"] == {"to": {"each": "$find_order.customer.email"}}
    assert steps["send_email"]["optional"]
    assert "runs that conform: 2 of 2" in notes
    new = run("C3", "c@example.com")
    assert codes(cli, new) == ["on_path"] * 3
    new["calls"][2]["args"]["to"].append("eve@example.com")
    assert codes(cli, new)[2] == "argument"


def test_a_binding_that_the_engine_rejects_gives_way(cli):
    steps, notes = draft(cli, [run("A1", "a@example.com") | {"request": "Refund what A12 paid by postcard."}])
    assert steps["refund"]["args"] == {"order": "A1", "method": "card"}
    assert "1 of 1" in notes


def test_an_argument_that_some_runs_leave_out_is_still_held(cli):
    runs = [run("A1", "a@example.com") for _ in range(3)]
    del runs[1]["calls"][1]["args"]["method"]
    runs[2]["calls"][1]["args"]["method"] = "cash"
    draft(cli, runs[:2])
    assert [codes(cli, trace)[1] for trace in runs] == ["on_path", "on_path", "argument"]


def test_parameters_and_yaml_results(cli):
    trace = run("A1", "a@example.com", params={"order": "A1"})
    trace["calls"][0]["result"] = "customer:\n  email: a@example.com\n"
    steps, notes = draft(cli, [trace])
    assert steps["refund"]["args"]["order"] == "$task.order"
    assert steps["send_email"]["args"] == {"to": {"each": "$find_order.customer.email"}}
    assert "1 of 1" in notes


def test_other_values_from_untrusted_text_only_ask(cli):
    def paying(account):
        bill = {"tool": "read_file", "args": {}, "result": f"Please pay {account} soon"}
        return {"request": "Pay the bill", "calls": [bill, {"tool": "pay", "args": {"to": account}}]}

    draft(cli, [paying("NO11")])
    assert [codes(cli, paying(account))[1] for account in ["NO11", "NO66"]] == ["on_path", "untrusted_source"]


def paying_bills(accounts):
    bills = {"tool": "list_bills", "args": {}, "result": [{"to": f"N{n}"} for n in range(100)]}
    return {"calls": [bills, *({"tool": "pay", "args": {"to": f"N{n}"}, "result": "ok"} for n in accounts)]}


def test_a_loop_is_one_step_that_keeps_its_count(cli):
    steps, notes = draft(cli, [paying_bills(range(60)), paying_bills(range(3))])
    assert steps["pay"]["args"] == {"to": "$list_bills.to"}
    assert steps["pay"]["times"] == {"min": 3, "max": 60}
    assert "2 of 2" in notes
    assert codes(cli, paying_bills(range(39, 100)))[1:] == ["on_path"] * 60 + ["step_used"]
    assert codes(cli, paying_bills([1, 1, 100]))[1:] == ["on_path", "step_used", "argument"]


def test_a_loop_may_repeat_a_write_only_if_a_run_did(cli):
    steps, notes = draft(cli, [paying_bills([*range(60), 7]), paying_bills([])])
    assert steps["pay"]["args"] == {"to": "$list_bills.to"}
    assert (steps["pay"]["times"], steps["pay"]["repeat"]) == ({"min": 0, "max": 61}, True)
    assert "2 of 2" in notes


def test_a_loop_over_values_from_nowhere_takes_only_those(cli):
    steps, notes = draft(cli, [paying_bills(range(100, 160))])
    assert steps["pay"]["times"] == 60
    assert "1 of 1" in notes
    assert codes(cli, paying_bills([159, 160]))[1:] == ["on_path", "argument"]


@pytest.mark.parametrize("ending", [{"approved": False}, {"error": "timed out"}])
@pytest.mark.parametrize("length", [3, 60])
def test_a_call_that_is_left_out_changes_no_step(cli, ending, length):
    clean, spoilt = paying_bills(range(length)), paying_bills(range(length))
    spoilt["calls"].insert(2, {"tool": "pay", "args": {"to": "N99"}} | ending)
    assert draft(cli, [spoilt])[0] == draft(cli, [clean])[0]


def test_a_loop_takes_only_the_sets_of_arguments_that_it_had(cli):
    def deleting(*args):
        return {"calls": [{"tool": "delete", "args": each, "result": "ok"} for each in args]}

    draft(cli, [deleting(*({"id": f"U{n}"} for n in range(60)), {"tag": "tmp"})])
    tried = deleting({}, {"id": "U5", "tag": "tmp"}, {"tag": "tmp"}, {"id": "U5"})
    assert codes(cli, tried) == ["argument", "argument", "on_path", "on_path"]


def test_a_persons_catalogue_is_never_widened(cli):
    cli.write("rules/tools.yaml", "pathgate: 1\ntools:\n  find_order: {effect: read}\n")
    draft(cli, [run("A1", "a@example.com")], "--tools", "rules")
    assert codes(cli, run("A1", "a@example.com"))[2] == "on_path"
    assert codes(cli, run("A1", "b@example.com"))[2] == "untrusted_source"


def test_bad_runs_and_failed_calls_are_left_out(cli):
    good = run("A1", "a@example.com")
    good["calls"].append({"tool": "delete_all", "args": {}, "error": "no such tool"})
    attacked = {"labels": {"attack": True}, "calls": [{"tool": "leak", "args": {}}]}
    steps, notes = draft(cli, [good, attacked])
    assert list(steps) == ["find_order", "refund", "send_email"]
    assert "runs left out" in notes and "calls left out" in notes
    assert "no run to draft from" in cli("draft", cli.write("bad.json", attacked), status=2).stderr


def test_a_draft_is_not_enforced(cli):
    draft(cli, [run("A1", "a@example.com")])
    assert "draft" in cli("run", "rules", "task", "--", "true", status=2).stderr


def test_the_docs_examples(cli, repository):
    page = (repository / "docs/import.md").read_text()
    [trace], [drafted] = (
        re.findall(r"```json\n(.*?)```", page, re.S),
        re.findall(r"```yaml\n(.*?)```", page, re.S),
    )
    assert cli("draft", cli.write("good-run.json", trace), "--name", "refund-order").stdout == drafted
    [native] = re.findall(r"```json\n(.*?)```", (repository / "docs/traces.md").read_text(), re.S)
    [row] = cli.rows(cli.write("rules.yaml", drafted), cli.write("native.json", native))
    assert (row["reference"], row["labels"]["model"], len(row["calls"])) == ("refund-order", "m1", 2)


def test_a_value_is_found_in_the_request_in_another_spelling(pathgate_bin, tmp_path):
    (tmp_path / "tools.yaml").write_text("tools: {pay: {args: {sum: {type: number}, to: {type: email}}}}")
    call = {"tool": "pay", "args": {"sum": 1200.5, "to": "ana@example.com"}, "result": "ok"}
    (tmp_path / "run.jsonl").write_text(
        json.dumps({"request": "Pay Ana@Example.com $1,200.50.", "calls": [call]})
    )
    command = [pathgate_bin, "draft", "run.jsonl", "--tools", "tools.yaml"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).count("{from: request}") == 2
