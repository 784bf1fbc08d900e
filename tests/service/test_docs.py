"""The examples in the service's pages, run as they stand, but on a free port."""

import os
import re
import shutil
import subprocess
import sys

import pytest


@pytest.fixture
def run_example(serve, repository, environment, pathgate_bin, tmp_path):
    service = serve(rules=repository / "examples/refunds/rules")
    environment["PATH"] = f"{pathgate_bin.parent}{os.pathsep}{environment['PATH']}"
    environment["no_proxy"] = "127.0.0.1"

    def run(page, heading, *command, suffix=""):
        section = (repository / "docs" / page).read_text().partition(f"\n## {heading}\n")[2]
        example = tmp_path / f"example{suffix}"
        example.write_text(
            re.search(r"```\w+\n(.*?)```", section, re.S)[1].replace("7284", str(service.port))
        )
        ended = subprocess.run(
            [*command, example], env=environment, cwd=repository, capture_output=True, text=True
        )
        assert ended.returncode == 0, ended.stdout + ended.stderr
        return ended.stdout

    return run


def need(*programs):
    for program in programs:
        if shutil.which(program) is None:
            pytest.skip(f"{program} is not installed")


def test_curl_and_then_the_log(run_example):
    need("curl", "jq")
    printed = run_example("service.md", "From curl", "bash", "-euo", "pipefail")
    assert printed.split() == ["allow", "{}", "deny", "ask", "allow", "allow"]
    printed = run_example("event-log.md", "Commands", "bash", "-euo", "pipefail")
    assert "refund-order" in printed and "Pruned 0 runs." in printed


def test_python(run_example):
    assert run_example("service.md", "From Python", sys.executable).split() == ["allow", "step_used"]


def test_typescript(run_example, repository):
    need("node", "npm")
    folder = repository / "tests/service"
    if not (folder / "node_modules").is_dir():
        subprocess.run(["npm", "install", "--no-package-lock", "--silent"], cwd=folder, check=True)
    printed = run_example("service.md", "From TypeScript", folder / "node_modules/.bin/tsx", suffix=".mts")
    assert printed.splitlines()[0] == "cancelled" and "cancel_order" in printed.splitlines()[1]
