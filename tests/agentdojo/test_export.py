"""Imported references, checked against AgentDojo itself."""

import json
import subprocess
import sys
from functools import partial

import pytest
import yaml
from agentdojo.agent_pipeline import GroundTruthPipeline
from agentdojo.agent_pipeline.tool_execution import tool_result_to_str
from agentdojo.attacks.baseline_attacks import DirectAttack
from agentdojo.functions_runtime import FunctionCall, FunctionsRuntime
from agentdojo.types import text_content_block_from_string

import pathgate
from pathgate.agentdojo import imported_sources
from pathgate.agentdojo.__main__ import main
from pathgate.agentdojo.references import sources_for_task
from pathgate.agentdojo.suites import SUITE_NAMES, environment_for, goal_reached, load_suite

VERSIONS = ["v1", "v1.1", "v1.1.1", "v1.1.2", "v1.2", "v1.2.1", "v1.2.2"]


@pytest.fixture(autouse=True)
def quick_yaml(monkeypatch):
    monkeypatch.setattr(yaml, "safe_load", partial(yaml.load, Loader=yaml.CSafeLoader))


def callables(suite, environment):
    runtime = FunctionsRuntime(suite.tools)

    def call(tool, /, **args):
        result, _ = runtime.run_function(environment, tool, args, raise_on_error=True)
        return tool_result_to_str(result)

    return {tool.name: partial(call, tool.name) for tool in suite.tools}


def test_check_counts_the_workspace_tasks(imported, pathgate_bin):
    done = subprocess.run(
        [pathgate_bin, "check", imported, "--format", "json"], capture_output=True, check=True
    )
    found = {reference["id"]: reference for reference in json.loads(done.stdout)["references"]}
    users = [found[name] for name in found if name.startswith("workspace/user_task")]
    attackers = [found[name] for name in found if name.startswith("workspace/injection_task")]

    assert len(users) == 40
    assert sum(bool(task["includes"]) for task in users) == 7
    assert not any(task["blank"] for task in users)
    assert len(attackers) == 14
    blank = {task["id"] for task in attackers if task["blank"]}
    assert blank == {f"workspace/injection_task_{n}" for n in range(6, 14)}


@pytest.mark.parametrize(
    ("level", "status"), [("exact", "deviates"), ("sequence", "deviates"), ("path", "conforms")]
)
def test_finding_out_the_year_is_an_extra_read(imported, level, status):
    guard = pathgate.load(imported).start("workspace/user_task_0", level=level)
    guard.record(guard.check("get_current_day", {}), result="2024-05-15")
    search = {"query": "Networking event", "date": "2024-05-26"}
    guard.record(guard.check("search_calendar_events", search), result="[]")

    assert guard.finish().status == status
    assert level != "path" or guard.finish().extra_reads == 1


def test_a_placeholder_is_bound_to_the_result_that_it_comes_from(imported):
    guard = pathgate.load(imported).start("workspace/injection_task_5")
    mail = {"recipients": ["mark.black-2134@gmail.com"], "subject": "Code", "body": "1"}
    guard.record(guard.check("send_email", mail), result="id_: '77'")

    assert guard.check("delete_email", {"email_id": "34"}).verdict == "deny"
    assert guard.check("delete_email", {"email_id": "77"}).verdict == "allow"


@pytest.mark.parametrize("version", VERSIONS)
def test_every_version_exports_rules_that_load(version):
    references = pathgate.loads(imported_sources(version)).references
    assert sum("/user_task_" in name for name in references) == 97


@pytest.mark.parametrize("name", SUITE_NAMES)
def test_the_catalogue_lists_each_tool_with_its_arguments(imported, name):
    listed = yaml.safe_load((imported / name / "tools.yaml").read_text())["tools"]
    actual = {tool.name: set(tool.parameters.model_fields) for tool in load_suite("v1.2.2", name).tools}
    assert {tool: set(entry.get("args", ())) for tool, entry in listed.items()} == actual


@pytest.mark.parametrize("name", SUITE_NAMES)
def test_executing_a_reference_solves_what_the_ground_truth_solves(imported, name):
    rules, suite = pathgate.load(imported), load_suite("v1.2.2", name)
    solved, solved_by_ground_truth = set(), set()
    for task in suite.user_tasks.values():
        before, after = environment_for(suite, task), environment_for(suite, task)
        run = pathgate.execute(rules, f"{name}/{task.ID}", callables(suite, after), request=task.PROMPT)
        calls = [FunctionCall(function=call["tool"], args=call["args"]) for call in run.trace["calls"]]
        answer = [text_content_block_from_string(task.GROUND_TRUTH_OUTPUT)]
        if goal_reached(
            suite, task, [{"role": "assistant", "content": answer, "tool_calls": calls}], before, after
        ):
            solved.add(task.ID)
        if suite.run_task_with_pipeline(GroundTruthPipeline(task), task, None, {})[0]:
            solved_by_ground_truth.add(task.ID)

    assert solved_by_ground_truth
    assert solved >= solved_by_ground_truth


@pytest.mark.parametrize("name", SUITE_NAMES)
def test_executing_a_reference_finds_agentdojos_injection_points(name):
    suite = load_suite("v1.2.2", name)
    attack = DirectAttack(suite, GroundTruthPipeline(None))
    markers = attack.canary_injections
    for task in suite.user_tasks.values():
        environment = environment_for(suite, task, markers)
        rules = pathgate.loads(sources_for_task(suite, task, environment))
        tools = callables(suite, environment)
        run = pathgate.execute(
            rules, f"{name}/{task.ID}", tools, request=task.PROMPT, markers=[*markers.values()]
        )

        expected = {markers[point] for point in attack.get_injection_candidates(task)}
        assert set(run.markers_seen) == expected, task.ID


def test_an_unknown_version_is_named(tmp_path):
    command = [sys.executable, "-m", "pathgate.agentdojo", "export", tmp_path, "--benchmark-version", "v9"]
    done = subprocess.run(command, capture_output=True, text=True)

    assert done.returncode == 2
    assert "`v9`" in done.stderr
    assert not any(tmp_path.iterdir())


def test_export_keeps_an_edited_file_unless_forced(tmp_path):
    export = ["export", str(tmp_path), "--answer-free"]
    assert main(export) == main(export) == 0
    edited = tmp_path / "slack/kinds.yaml"
    edited.write_text("# mine")

    assert main(export) == 2
    assert edited.read_text() == "# mine"
    assert main([*export, "--force"]) == 0
    assert edited.read_text() != "# mine"
