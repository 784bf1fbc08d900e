"""What only shows on a terminal: colour, the width, and progress."""

import contextlib
import os
import subprocess

import pytest

termios = pytest.importorskip("termios")


@pytest.fixture
def on_terminal(pathgate_bin, repository):
    """What `replay` writes to one of its streams when that is a terminal of 72 columns."""

    def run(stream, *options, **variables):
        screen, terminal = os.openpty()
        termios.tcsetwinsize(terminal, (24, 72))
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, stream: terminal}
        command = [pathgate_bin, "replay", "examples/refunds/rules", "examples/refunds/traces", *options]
        written = b""
        with subprocess.Popen(command, cwd=repository, env={"TERM": "xterm", **variables}, **streams):
            os.close(terminal)
            with contextlib.suppress(OSError):  # how Linux reports the end of a terminal's output
                while chunk := os.read(screen, 1 << 16):
                    written += chunk
        os.close(screen)
        return written.decode()

    return run


def test_colour_is_for_terminals_without_no_color(on_terminal, replay):
    assert "\x1b[" in on_terminal("stdout")
    plain = on_terminal("stdout", NO_COLOR="1")
    assert "The ladder" in plain and "\x1b" not in plain
    assert "\x1b" not in replay()


def test_runs_fit_the_terminal(on_terminal):
    lines = [line for line in on_terminal("stdout", "--show=all", NO_COLOR="1").splitlines() if "│" in line]
    assert max(map(len, lines)) == 72


def test_progress_shows_on_a_terminal(on_terminal):
    shown = on_terminal("stderr")
    assert "traces in" in shown and shown.endswith("\r\x1b[2K")
