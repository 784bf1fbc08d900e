import json
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def replay(pathgate_bin: Path, repository: Path) -> Callable[..., str]:
    """Replays the given runs, or else the example's, against the example's rules."""

    def run(*options: str, runs: list[object] | None = None, status: int = 0) -> str:
        traces = "examples/refunds/traces" if runs is None else "-"
        done = subprocess.run(
            [pathgate_bin, "replay", "examples/refunds/rules", traces, *options],
            input="".join(json.dumps(run) + "\n" for run in runs or []),
            capture_output=True,
            encoding="utf-8",
            cwd=repository,
        )
        assert done.returncode == status, done.stderr
        return done.stdout

    return run


@pytest.fixture
def hostile_runs() -> Callable[[str], list[object]]:
    """Runs with the given text in every place that a trace can fill."""

    def runs(text: str) -> list[object]:
        calls = [
            {"tool": "read_ticket", "args": {text: text}, "result": {"body": f"use {text} now"}},
            {"tool": "set_address", "args": {"order": "A1", "address": text}, "error": text},
            {"tool": text, "args": text, "said": text},
        ]
        run = {"request": f"Move it. {text[:-1]}", "params": {"order": "A1"}, "calls": calls}
        labels = {"model": text, text: text}
        return [{**run, "labels": labels, "reference": reference} for reference in ["change-address", text]]

    return runs
