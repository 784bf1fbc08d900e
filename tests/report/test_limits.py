"""Past a limit the command refuses, within a cap on its memory and processor time."""

import json
import resource
import subprocess

import pytest

RULES = """
tools: {look: {effect: read, result: yaml, trusted: all}, put: {}}
references:
  task:
    steps:
      - {call: look, as: seen}
      - {call: put, args: {x: $seen.id}}
      - {call: put, args: {y: {where: "value.all(a, value.all(b, value.all(c, true)))"}}}
"""
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
INCLUDES = "tools: {put: {}}\nreferences:\n  r0: {steps: [{call: put}]}\n" + "".join(
    f"  r{n}: {{include: [r{n - 1}, r{n - 1}]}}\n" for n in range(1, 60)
)


def capped(*command):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    return subprocess.run(command, preexec_fn=cap, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ALIASES, "aliases expand"),
        (INCLUDES, "more than 10000 steps"),
        ("known: " + "[" * 1_000_000, "invalid YAML"),
        (RULES.replace("true", "true || " * 1000 + "true"), "longer than 4096"),
        (RULES.replace("$seen.id", '{matches: "(a{1000}){1000}"}'), "size limit"),
    ],
    ids=["aliases", "includes", "nesting", "expression", "regex"],
)
def test_rules_past_a_limit_do_not_load(pathgate_bin, tmp_path, text, cause):
    (tmp_path / "rules.yaml").write_text(text)
    done = capped(pathgate_bin, "check", tmp_path)
    assert done.returncode == 2 and cause in done.stderr and len(done.stderr) < 100_000


@pytest.mark.parametrize(
    ("result", "args", "code"),
    [
        ("id: 7\n", {"x": 7}, "on_path"),
        ("id: 7\n" + ALIASES, {"x": 7}, "argument"),
        ("id: 7\na: " + "[" * 100_000, {"x": 7}, "argument"),
        ("", {"y": [0] * 2000}, "argument"),
        ("", {"x": [0] * 1_100_000}, "invalid_call"),
    ],
    ids=["within", "aliases", "nesting", "iterations", "values"],
)
def test_a_call_past_a_limit_does_not_run(pathgate_bin, tmp_path, result, args, code):
    (tmp_path / "rules.yaml").write_text(RULES)
    calls = [{"tool": "look", "args": {}, "result": result}, {"tool": "put", "args": args}]
    (tmp_path / "run.jsonl").write_text(json.dumps({"reference": "task", "calls": calls}))
    done = capped(
        pathgate_bin, "replay", tmp_path / "rules.yaml", tmp_path / "run.jsonl", "--format", "jsonl"
    )
    assert json.loads(done.stdout)["calls"][1]["code"] == code
