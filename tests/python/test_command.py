"""The command that the wheel installs. A build without the cargo feature `command` skips these."""

import os
import signal
import subprocess
import sys

import pytest

import pathgate

pytestmark = pytest.mark.skipif(
    not hasattr(pathgate._native, "run_command"), reason="the extension was built without the command"
)
COMMAND = [sys.executable, "-m", "pathgate"]


def test_output_and_exit_status(rules_path):
    version = subprocess.run([*COMMAND, "--version"], capture_output=True, text=True)
    assert (version.returncode, version.stdout) == (0, f"pathgate {pathgate.__version__}\n")
    assert subprocess.run([*COMMAND, "check", rules_path], capture_output=True).returncode == 0
    assert subprocess.run([*COMMAND, "check", "missing.yaml"], capture_output=True).returncode == 2


def test_ctrl_c_ends_it(rules_path, tmp_path):
    os.mkfifo(pipe := tmp_path / "runs.jsonl")
    process = subprocess.Popen(
        [*COMMAND, "replay", rules_path, pipe],
        # A shell starts background jobs with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with process, pipe.open("w"):  # Opens once the command has begun to read.
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == -signal.SIGINT
