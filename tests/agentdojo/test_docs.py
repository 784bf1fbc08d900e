"""The examples in the guide to writing references and in the AgentDojo page."""

import re
import shlex
import subprocess

from agentdojo.agent_pipeline import GroundTruthPipeline

from pathgate.agentdojo.__main__ import main
from pathgate.agentdojo.suites import load_suite


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    assert found
    return found


def test_the_guide_builds_a_reference_that_passes_its_tests(repository, pathgate_bin, tmp_path, monkeypatch):
    page = repository / "docs/writing-references.md"
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules").mkdir()
    for text in blocks(page, "yaml"):
        (tmp_path / text.splitlines()[0].removeprefix("# ")).write_text(text)

    for line in "".join(blocks(page, "sh")).splitlines():
        subprocess.run([pathgate_bin, *shlex.split(line)[1:]], check=True)
    for code in blocks(page, "python"):
        exec(code, {})


def test_the_agentdojo_page_guards_a_pipeline(repository, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["export", "answer-free", "--answer-free"]) == 0
    names = {"pipeline": GroundTruthPipeline(load_suite("v1.2.2", "banking").user_tasks["user_task_4"])}
    for code in blocks(repository / "docs/agentdojo.md", "python"):
        exec(code, names)

    assert names["solved"] is True
