"""Crashes of the proxy, of its log and of its servers."""

import contextlib
import random
import socket
import sqlite3
import subprocess
import threading
import time
from collections import Counter

import pytest

BOUND = ("--reference", "pay-once", "--param", "to=ann")


def survivors(rig):
    pids = (rig.folder / "journal.pids").read_text().split()
    assert len(pids) == 2
    states = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(pids)], capture_output=True, text=True)
    return [state for state in states.stdout.split() if not state.startswith("Z")]


def test_no_step_runs_twice_over_200_kills(rig):
    """The client asks again for each payment that it has no reply to, as one would after a crash."""
    chance, payee, unanswered = random.Random(5), 0, 0
    for kill in range(200):
        wire = rig.wire("--reference", "pay-many", "--run", f"run-{kill // 10}", era="stateless")
        payee = 1000 * kill if kill % 10 == 0 else payee
        # Most kills fall among the writes, and some in the start.
        if kill % 8:
            wire.request("ping")
        threading.Timer(chance.uniform(0, 0.02), wire.process.kill).start()
        with contextlib.suppress(BrokenPipeError):
            while wire.request("tools/call", name="pay", arguments={"to": payee}):
                payee += 1
            unanswered += 1
        assert wire.process.wait() == -9
        wire.process.stdin.close()
    forwarded = Counter(call["to"] for call in rig.calls())
    logged = {call["args"]["to"] for trace in rig.traces() for call in trace["calls"]}
    assert len(forwarded) > 50
    assert unanswered > 50
    assert set(forwarded.values()) == {1}
    assert set(forwarded) <= logged


def test_a_named_run_resumes_and_keeps_its_task(rig):
    first = rig.wire(*BOUND, "--run", "rent")
    assert first.code("pay", to="ann") == "ran"
    first.process.kill()
    second = rig.wire(*BOUND, "--run", "rent")
    assert second.code("pay", to="ann") == "step_used"
    assert second.code("receipt", payment="R1") == "ran"
    changed = rig.run(*rig.command("--reference", "pay-many", "--run", "rent")[1:])
    assert changed.returncode == 2
    assert "began with another reference" in changed.stderr


def break_log(rig):
    with contextlib.closing(sqlite3.connect(rig.store)) as log:
        log.execute(
            "create trigger t before insert on pathgate_events begin select raise(abort, 'disk full'); end"
        )


def test_a_write_that_cannot_be_logged_is_refused(rig):
    wire = rig.wire(*BOUND, "--run", "rent")
    break_log(rig)
    assert "disk full" in wire.call("pay", to="ann")["content"][0]["text"]
    assert rig.calls() == []


def test_a_proxy_that_ends_while_its_log_fails_says_what_is_lost(rig, capfd):
    wire = rig.wire(*BOUND, "--run", "rent")
    assert wire.code("pay", to="ann") == "ran"
    break_log(rig)
    assert wire.code("look") == "ran"
    assert wire.close() == 2
    assert "the last 2 of the reads and outcomes, which are now lost" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("how", "cause"),
    [("die", "has ended (exit status: 3)"), ("hang", "did not reply within 2s"), ("junk", "no MCP message")],
)
def test_a_failing_server_gives_a_clear_error_and_leaves_no_process(rig, how, cause):
    wire = rig.wire("--timeout", "2s")
    result = wire.call("misbehave", how=how)
    assert result["isError"]
    assert cause in result["content"][0]["text"]
    assert "\x1b" not in result["content"][0]["text"]
    if how == "die":
        assert cause in wire.request("tools/list")["error"]["message"]
    assert wire.close() == 0
    rig.wait_until(lambda: not survivors(rig))


@pytest.mark.parametrize("end", ["terminate", "kill"])
def test_a_hung_server_ends_with_the_proxy(rig, end):
    wire = rig.wire()
    wire.send("tools/call", name="misbehave", arguments={"how": "hang"})
    pids = rig.folder / "journal.pids"
    rig.wait_until(lambda: pids.exists() and pids.read_text())
    time.sleep(0.1)
    assert len(survivors(rig)) == 2
    getattr(wire.process, end)()
    rig.wait_until(lambda: not survivors(rig))


def test_a_flood_of_junk_is_no_different(rig):
    wire = rig.wire("--timeout", "1s", server=["yes"])
    assert "no MCP message" in wire.hello["error"]["message"]
    assert wire.close() == 0


def test_a_call_that_was_never_sent_does_not_use_up_an_atomic_step(rig):
    first = rig.wire(*BOUND, "--run", "rent")
    first.call("misbehave", how="die")
    assert "was not sent" in first.call("pay", to="ann")["content"][0]["text"]
    assert rig.wire(*BOUND, "--run", "rent").code("pay", to="ann") == "ran"


def test_a_stray_line_before_a_reply_does_no_harm(rig):
    assert rig.wire().code("look", {"script": "banner"}) == "ran"


def test_a_stateless_server_is_started_again_and_the_run_goes_on(rig):
    wire = rig.wire(*BOUND, era="stateless")
    assert wire.code("pay", to="ann") == "ran"
    assert wire.call("misbehave", how="die")["isError"]
    assert wire.code("pay", to="ann") == "step_used"
    assert wire.code("look") == "ran"


@pytest.mark.parametrize(
    ("flags", "server", "cause"),
    [
        ((), ["no-such-program"], "cannot be started: `no-such-program`"),
        (("--reference", "pay-onse"), None, "pay-once"),
        (("--reference", "pay-once"), None, "`to`"),
        (("--listen", "0.0.0.0:0"), None, "PATHGATE_TOKEN"),
        ((), {"a": {"args": []}}, "either `command` or `url`"),
        ((), {"a": {"command": "${PATHGATE_UNSET}"}}, "PATHGATE_UNSET"),
        ((), {"a": {"command": "x", "disabled": True}}, "no server"),
    ],
)
def test_a_bad_launch_fails_at_once(rig, flags, server, cause):
    done = rig.run(*rig.command(*flags, server=server)[1:])
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_a_run_that_is_full_refuses_writes_and_reads(rig):
    wire = rig.wire(*BOUND, "--run-limit", "1")
    assert wire.code("look", filler="x" * 600_000) == "ran"
    assert "limit of 1048576 bytes" in wire.call("pay", to="ann")["content"][0]["text"]
    assert "limit of 1048576 bytes" in wire.call("look")["content"][0]["text"]
    assert rig.calls() == []


def prune(rig):
    time.sleep(1.2)
    assert rig.run("log", "prune", "--older-than", "1s").stdout == "Pruned 1 run.\n"


@pytest.mark.parametrize("meta", [None, {"pathgate/binding": {"run": "chat", "reference": "pay-many"}}])
def test_a_pruned_run_of_a_host_begins_again(rig, meta):
    wire = rig.wire()
    wire.call("pay", meta, to="ann")
    prune(rig)
    assert wire.code("look", meta) == "ran"
    assert wire.code("pay", meta, to="bob") == ("ran" if meta else "no_reference")
    wire.close()
    assert [call["tool"] for call in rig.traces()[0]["calls"]] == ["look", "pay"]


def test_a_pruned_run_of_the_operator_says_so(rig):
    wire = rig.wire(*BOUND, "--run", "rent")
    assert wire.code("pay", to="ann") == "ran"
    prune(rig)
    for tool in ("look", "pay"):
        assert "run `rent` was pruned" in wire.call(tool, to="ann")["content"][0]["text"]
    assert (rig.calls("look"), len(rig.calls())) == ([], 1)


def test_the_password_of_the_log_is_not_for_servers(rig, repository, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", "the log's")

    def password(**where):
        wire = rig.wire(**where)
        result = wire.call("look", {"script": "environment"}, name="PGPASSWORD")
        assert wire.close() == 0
        return result["content"][0]["text"]

    assert password() == "the log's"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [repository / "scripts/scratch-postgres", str(port)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as postgres:
        if not postgres.stdout.readline():
            assert postgres.wait() == 3
            pytest.skip("PostgreSQL is not installed")
        rig.store = f"postgres://postgres@127.0.0.1:{port}/postgres"
        assert password() == "unset"
        program, *args = rig.scripted()
        own = {"command": program, "args": args, "env": {"PGPASSWORD": "its own"}}
        assert password(server={"db": own}) == "its own"
