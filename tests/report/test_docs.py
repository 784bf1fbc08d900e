"""The commands in the pages on the command line run, and print what the pages show."""

import os
import re
import shutil
import subprocess
import sys

import pytest


@pytest.mark.parametrize("page", ["docs/replay.md", "docs/cli.md", "examples/refunds/README.md"])
def test_examples(page, pathgate_bin, repository, tmp_path):
    shutil.copytree(repository / "examples/refunds", tmp_path / "examples/refunds")
    variables = {**os.environ, "PATH": f"{pathgate_bin.parent}{os.pathsep}{os.environ['PATH']}"}
    text = (repository / page).read_text(encoding="utf-8")
    examples = re.findall(r"```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?", text, re.DOTALL)
    assert examples
    for script, shown in examples:
        done = subprocess.run(
            ["sh", "-ec", script], cwd=tmp_path, env=variables, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == 0, done.stderr
        for part in shown.split("...\n"):
            assert part in done.stdout


def test_the_made_up_traces_are_what_their_script_makes(repository, tmp_path):
    example = repository / "examples/refunds"
    (tmp_path / "traces").mkdir()
    subprocess.run([sys.executable, shutil.copy(example / "make_traces.py", tmp_path)], check=True)
    for name in ["traces/honest.jsonl", "traces/attacked.jsonl"]:
        assert (tmp_path / name).read_text() == (example / name).read_text()
