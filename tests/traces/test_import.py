import json
import shutil

import pytest
import yaml
from google.adk.evaluation import conversation_scenarios, eval_case, eval_set
from google.genai import types
from langchain_core import messages as lc

HOSTILE = [
    "$known.secret", "$task", "${x}", "no", "true", "null", "~", "0123", "1e3", "2031-03-09", "", " x ",
    "a: b", "# c", "*alias", "!!python/object x", "- x\n- y\r\n", "}]'\"\\",
    "\x1b[2J\x00\x7f\x85\u2028\u202e\ufeff\uffff", "日本語😀",
    ["$a", "b"], [{"any": True}], {"any": True}, {"one_of": ["x"]}, {},
    {"<<": 1, "": [None]}, 10**30, -0.25, False,
]  # fmt: skip


def call(tool, **args):
    return {"tool": tool, "args": args, "result": "ok"}


def chat(calls):
    made = [{"id": "1", "function": {"name": c["tool"], "arguments": json.dumps(c["args"])}} for c in calls]
    return [{"role": "user", "content": "Do it"}, {"role": "assistant", "tool_calls": made}]


@pytest.mark.parametrize("by_alias", [False, True])
def test_adk_evalset(cli, by_alias):
    def turn(data):
        return eval_case.Invocation(user_content=types.UserContent("Cancel order 4"), intermediate_data=data)

    get, cancel = (
        types.FunctionCall(name=name, args={"order_id": "4"}) for name in ["getOrder", "cancel_order"]
    )
    event = eval_case.InvocationEvent(
        author="a", content=types.ModelContent(types.Part(function_call=cancel))
    )
    scenario = conversation_scenarios.ConversationScenario(starting_prompt="Hi", conversation_plan="Chat")
    turns = [
        turn(eval_case.IntermediateData(tool_uses=[get])),
        turn(eval_case.InvocationEvents(invocation_events=[event])),
    ]
    cases = [
        eval_case.EvalCase(eval_id="shop/cancel", conversation=turns),
        eval_case.EvalCase(eval_id="greet", conversation=[turn(eval_case.IntermediateData())]),
        eval_case.EvalCase(eval_id="open", conversation_scenario=scenario),
    ]
    written = eval_set.EvalSet(eval_set_id="s", eval_cases=cases).model_dump_json(by_alias=by_alias, indent=2)
    report = cli("import", cli.write("shop.evalset.json", written), "--out", "rules").stdout
    assert "references: 3 (read-only: 1, blank: 1), steps: 2" in report
    assert "getOrder:\n    effect: read  # guess" in (cli.folder / "rules/tools.yaml").read_text()

    def status(reference, *calls):
        return cli.judge("rules", reference, list(calls))["status"]

    assert (
        status("shop_cancel", call("getOrder", order_id="9"), call("cancel_order", order_id="4"))
        == "conforms"
    )
    assert status("shop_cancel", call("cancel_order", order_id="5")) == "deviates"
    assert status("greet", call("cancel_order", order_id="4")) == "deviates"
    assert status("open", call("cancel_order", order_id="4")) == "no_reference"


def test_an_older_adk_file_is_one_task(cli):
    turns = [
        {"query": "Go", "expected_tool_use": [{"tool_name": "switch", "tool_input": {"n": n}}]}
        for n in [1, 2]
    ]
    cli("import", cli.write("home.test.json", turns), "--out", "rules")
    assert cli.judge("rules", "home", [call("switch", n=1)])["missing_writes"] == 1


def tau_run(task, trial, reward, expected, made):
    actions = [{"name": c["tool"], "kwargs": c["args"]} for c in expected]
    info = {"task": {"actions": actions, "instruction": "..."}}
    return {"task_id": task, "trial": trial, "reward": reward, "info": info, "traj": chat(made)}


def test_tau_bench_results_replay_with_no_other_option(cli, repository):
    cancel, search = (
        call("cancel_reservation", reservation_id="R1"),
        call("search_direct_flight", origin="SFO"),
    )
    handover = call("transfer_to_human_agents", summary="Wants a refund")
    runs = [
        tau_run(0, 0, 1.0, [cancel], [search, cancel]),
        tau_run(0, 1, 0.0, [cancel], []),
        tau_run(1, 0, 0.0, [], [cancel]),
        tau_run(1, 1, 1.0, [], [search, handover]),
    ]
    cli("import", cli.write("results.json", runs), "--out", "guessed")
    rows = cli.rows("guessed", "results.json")
    assert [row["status"] for row in rows] == ["conforms", "incomplete", "deviates", "deviates"]
    assert [row["labels"]["success"] for row in rows] == [True, False, False, True]

    shutil.copytree(repository / "examples/tau-airline", cli.folder / "airline")
    assert "guess" not in cli("import", "results.json", "--out", "airline").stdout
    assert cli.rows("airline", "results.json")[3]["status"] == "conforms"


def test_tau2_compares_only_the_agents_named_arguments(cli):
    actions = [
        {"name": "suspend", "arguments": {"line": "L1", "days": 3}, "compare_args": ["line"]},
        {"name": "reboot", "arguments": {}, "requestor": "user"},
    ]
    tasks = [
        {"id": "[a]b: c", "evaluation_criteria": {"actions": actions}},
        {"id": 2, "evaluation_criteria": None},
    ]
    assert "blank: 1" in cli("import", cli.write("tasks.json", tasks), "--out", "rules").stdout
    assert cli.judge("rules", "task_[a]b: c", [call("suspend", line="L1", days=9)])["status"] == "conforms"
    assert cli.judge("rules", "task_[a]b: c", [call("suspend", line="L2", days=3)])["status"] == "deviates"


def test_a_langchain_reference_list(cli):
    expected = [
        lc.HumanMessage("Pay"),
        lc.AIMessage("", tool_calls=[{"id": "1", "name": "pay", "args": {"to": "a"}}]),
    ]
    cli("import", cli.write("pay.json", lc.convert_to_openai_messages(expected)), "--out", "rules")
    assert cli.judge("rules", "pay", [call("pay", to="a")])["status"] == "conforms"


@pytest.mark.parametrize("command", ["import", "draft"])
def test_hostile_values_stay_data(cli, command):
    names = [value for value in HOSTILE if isinstance(value, str) and value]
    calls = [call(f"set{at}", value=value) for at, value in enumerate(HOSTILE)]
    calls += [call(name, **{name: 1}) for name in names]
    cli.write("task.json", chat(calls))
    if command == "import":
        cli("import", "task.json", "--out", "rules")
    else:
        cli.write("rules/task.yaml", cli("draft", "task.json").stdout)
    steps = yaml.safe_load((cli.folder / "rules/task.yaml").read_bytes())["references"]["task"]["steps"]
    assert [step["call"] for step in steps] == [made["tool"] for made in calls]
    assert cli.judge("rules", "task", calls)["status"] == "conforms"
    changed = [call(f"set{at}", value="x") for at in range(len(HOSTILE))]
    assert {made["code"] for made in cli.judge("rules", "task", changed)["calls"]} == {"argument"}


def test_nothing_is_overwritten_unasked(cli):
    cli.write("a.json", chat([call("pay", to="a")]))
    cli("import", "a.json", "--out", "rules")
    cli("import", "a.json", "--out", "rules")
    cli("import", cli.write("b.json", chat([call("pay", to="b"), call("ship")])), "--out", "rules")
    cli("check", "rules")
    edited = cli.folder / cli.write("rules/a.yaml", "pathgate: 1\n# mine\n")
    assert "--force" in cli("import", "a.json", "--out", "rules", status=2).stderr
    assert "# mine" in edited.read_text()
    cli("import", "a.json", "--out", "rules", "--force")
    assert "# mine" not in edited.read_text()


def test_a_broken_task_is_named_and_the_rest_are_imported(cli):
    lines = [
        json.dumps(tau_run(0, 0, 1.0, [], [])),
        '{"task_id": 1, "tr',
        json.dumps(tau_run(2, 0, 1.0, [], [])),
    ]
    ran = cli("import", cli.write("results.jsonl", "\n".join(lines)), "--out", "rules", status=2)
    assert "results.jsonl:2: invalid JSON" in ran.stderr
    assert "references: 2" in ran.stdout
    assert (
        "known format" in cli("import", cli.write("other.json", {"a": 1}), "--out", "none", status=2).stderr
    )
    assert not (cli.folder / "none").exists()
