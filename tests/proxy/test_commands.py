"""`pathgate init` and `pathgate run`."""

import json
import re

import pytest

TASK = ("pay-once", "--param", "to=ann")


def effects(catalogue):
    return dict(re.findall(r"^  (\S+):\n    effect: (\w+)", catalogue, re.MULTILINE))


def test_init_proposes_the_stricter_effect(rig, npm):
    servers = rig.servers_file(
        {"files": npm("mcp-server-filesystem", rig.folder), "scripted": rig.scripted()}
    )
    # As PowerShell saves it.
    servers.write_text(servers.read_text(), encoding="utf-16")
    out = rig.folder / "new rules/tools.yaml"
    assert rig.run("init", "--out", out, "--servers", servers).returncode == 0
    found = effects(out.read_text())
    assert (found["read_text_file"], found["write_file"], found["look"]) == ("read", "write", "write")
    assert rig.run("check", out).returncode == 0

    out.write_text("edited")
    assert rig.run("init", "--out", out, "--", *rig.scripted()).returncode == 2
    assert out.read_text() == "edited"


def test_init_reports_a_server_that_dies(rig):
    done = rig.run("init", "--", "false")
    assert (done.returncode, done.stdout) == (2, "")
    assert "server `false` has ended" in done.stderr


@pytest.mark.parametrize(
    ("flags", "typed", "status", "writes"),
    [
        ((), "", 1, 0),
        ((), "no\n", 1, 0),
        ((), "y\nn\n", 1, 1),
        ((), "y\nYes\r\n", 0, 2),
        (("--yes",), "", 0, 2),
    ],
)
def test_run_writes_only_what_is_confirmed(rig, flags, typed, status, writes):
    done = rig.run("run", rig.rules, *TASK, *flags, "--", *rig.scripted(), input=typed)
    assert done.returncode == status, done.stderr
    assert 'pay {"to":"ann"}' in done.stdout
    assert rig.calls() + rig.calls("receipt") == [{"to": "ann"}, {"payment": "R1"}][:writes]


def test_yes_does_not_answer_the_guards_asks(rig):
    step = "  careful:\n    steps: [{call: pay, confirm: true, args: {to: $task.to}}]\n    params: [to]\n"
    rules = rig.write("rules.yaml", rig.rules.read_text() + step)
    command = ("run", rules, "careful", "--param", "to:=7", "--yes", "--", *rig.scripted())
    assert (rig.run(*command).returncode, rig.calls()) == (1, [])
    assert (rig.run(*command, input="y\n").returncode, rig.calls()) == (0, [{"to": 7}])


def test_a_named_run_is_not_executed_twice(rig):
    command = ("run", rig.rules, *TASK, "--yes", "--run", "rent", "--", *rig.scripted())
    assert rig.run(*command).returncode == 0
    assert "step_used" in rig.run(*command).stdout
    assert len(rig.calls()) == 1


def test_the_manuals_run_makes_a_branch(rig, repo, repository):
    manual = (repository / "docs/proxy.md").read_text()
    rules = rig.write("git.yaml", re.findall("```yaml\n(.*?)```", manual, re.DOTALL)[-1])
    params = ("--param", f"repo={repo.path}", "--param", "branch=fix-7")
    done = rig.run("run", rules, "new-branch", *params, "--yes", "--", *repo.server)
    assert done.returncode == 0, done.stdout + done.stderr
    assert repo.git("branch", "--show-current") == "fix-7\n"
    assert json.loads(rig.run("replay", rules, rig.store, "--format", "jsonl").stdout)["status"] == "conforms"
